//! Divides points into buckets of equal size.

use crate::vector::highest;

/// A complete binary tree of median splits. Node `n` has the children `2n + 1` and `2n + 2`.
#[derive(Clone, Debug, PartialEq)]
pub struct KdTree {
    /// Each inner node's axis, and the value from which a point goes to its second child.
    pub splits: Vec<(usize, f32)>,
}

impl KdTree {
    /// Halves `members` along their widest axis until none of the buckets, which it also returns,
    /// has more than `bucket_size`. `points` holds `dimensions` values for each.
    pub fn build(
        points: &[f32],
        dimensions: usize,
        members: Vec<usize>,
        bucket_size: usize,
    ) -> (Self, Vec<Vec<usize>>) {
        let value = |member: usize, axis: usize| points[member * dimensions + axis];
        let (mut splits, mut level) = (Vec::new(), vec![members]);
        while level.iter().any(|members| members.len() > bucket_size.max(2)) {
            let halve = |mut members: Vec<usize>| {
                let (mut sums, count) = (vec![(0f64, 0f64); dimensions], members.len() as f64);
                for (axis, value) in members.iter().flat_map(|&member| {
                    (0..dimensions).map(move |axis| (axis, f64::from(value(member, axis))))
                }) {
                    sums[axis] = (sums[axis].0 + value, sums[axis].1 + value * value);
                }
                let axis = highest(sums.iter().map(|(sum, squares)| (squares - sum * sum / count) as f32)).0;
                let middle = members.len() / 2;
                members.select_nth_unstable_by(middle, |&a, &b| value(a, axis).total_cmp(&value(b, axis)));
                splits.push((axis, value(members[middle], axis)));
                let upper = members.split_off(middle);
                [members, upper]
            };
            level = level.into_iter().flat_map(halve).collect();
        }
        (Self { splits }, level)
    }

    /// The bucket that `point` falls in. Buckets with the same ancestor have consecutive numbers.
    pub fn bucket_of(&self, point: &[f32]) -> usize {
        let mut node = 0;
        while let Some(&(axis, from)) = self.splits.get(node) {
            node = 2 * node + 1 + usize::from(point[axis] >= from);
        }
        node - self.splits.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_point_falls_in_its_own_bucket_and_none_is_too_large() {
        let mut rng = fastrand::Rng::with_seed(1);
        for (count, size) in [(0, 5), (1, 1), (3, 1), (100, 7), (1025, 32), (3000, 500)] {
            let points: Vec<f32> = (0..count * 3).map(|at| rng.f32() * [1.0, 5.0, 1.0][at % 3]).collect();
            let (tree, buckets) = KdTree::build(&points, 3, (0..count).collect(), size);
            assert_eq!(buckets.iter().map(Vec::len).sum::<usize>(), count);
            assert!(count < 100 || tree.splits[0].0 == 1);
            for (bucket, members) in buckets.iter().enumerate() {
                assert!(members.len() <= size.max(2) && (count <= size || members.len() >= size / 2));
                assert!(members.iter().all(|member| tree.bucket_of(&points[member * 3..]) == bucket));
            }
        }
    }
}
