//! Ward's clustering of weighted points under any dissimilarity.

use rayon::prelude::*;

use crate::{Dendrogram, Merge};

/// Agglomerates points that each stand for `weights[point]` equal ones. `dissimilarity` plays the
/// part of the squared Euclidean distance. Time and memory are quadratic in the points.
pub fn ward(weights: &[f32], dissimilarity: impl Fn(usize, usize) -> f32 + Sync) -> Dendrogram {
    let count = weights.len();
    let first_cost =
        |a: usize, b: usize| weights[a] * weights[b] / (weights[a] + weights[b]) * dissimilarity(a, b);
    // A triangle: the cost of merging `a` with any `b` below it.
    let mut costs: Vec<Vec<f32>> =
        (0..count).into_par_iter().map(|a| (0..a).map(|b| first_cost(a, b)).collect()).collect();
    let cost = |costs: &[Vec<f32>], a: usize, b: usize| costs[a.max(b)][a.min(b)];
    let (mut weights, mut alive) = (weights.to_vec(), (0..count).collect::<Vec<usize>>());
    let (mut merges, mut chain) = (Vec::new(), Vec::new());
    let mut heights = vec![f32::MIN; count];
    // Following nearest neighbours ends at two that are each other's, and Ward's rule merges those.
    while alive.len() > 1 {
        let tip = chain.pop().unwrap_or(alive[0]);
        let previous = chain.last().copied();
        let others = previous.into_iter().chain(alive.iter().copied().filter(|&other| other != tip));
        let nearest =
            others.min_by(|&a, &b| cost(&costs, tip, a).total_cmp(&cost(&costs, tip, b))).unwrap_or(tip);
        if Some(nearest) != previous {
            chain.extend([tip, nearest]);
            continue;
        }
        chain.pop();
        let (kept, absorbed, joint) = (tip.min(nearest), tip.max(nearest), cost(&costs, tip, nearest));
        alive.retain(|&point| point != absorbed);
        for &other in alive.iter().filter(|&&other| other != kept) {
            let [a, b, c] = [kept, absorbed, other].map(|point| weights[point]);
            let sum =
                (a + c) * cost(&costs, kept, other) + (b + c) * cost(&costs, absorbed, other) - c * joint;
            costs[kept.max(other)][kept.min(other)] = sum / (a + b + c);
        }
        weights[kept] += weights[absorbed];
        // Rounding must not sort a merge before those that it builds on.
        heights[kept] = joint.max(heights[kept]).max(heights[absorbed]);
        merges.push(Merge { kept, absorbed, cost: heights[kept] });
    }
    merges.sort_by(|a, b| a.cost.total_cmp(&b.cost));
    Dendrogram { points: count, merges }
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;
    use crate::vector::squared_distance;

    /// kodama's merges of `points`, in rows of three, named and costed like ours.
    pub fn kodama_merges(points: &[f32]) -> Vec<Merge> {
        let points: Vec<&[f32]> = points.chunks(3).collect();
        let mut distances = Vec::new();
        for (at, a) in points.iter().enumerate() {
            distances.extend(points[at + 1..].iter().map(|b| squared_distance(a, b).sqrt()));
        }
        let mut lowest: Vec<usize> = (0..points.len()).collect();
        let merge = |step: &kodama::Step<f32>| {
            let (a, b) = (lowest[step.cluster1], lowest[step.cluster2]);
            lowest.push(a.min(b));
            Merge { kept: a.min(b), absorbed: a.max(b), cost: step.dissimilarity.powi(2) / 2.0 }
        };
        kodama::linkage(&mut distances, points.len(), kodama::Method::Ward)
            .steps()
            .iter()
            .map(merge)
            .collect()
    }

    pub fn assert_same_merges(got: &[Merge], expected: &[Merge]) {
        assert_eq!(got.len(), expected.len());
        for (got, expected) in got.iter().zip(expected) {
            assert_eq!((got.kept, got.absorbed), (expected.kept, expected.absorbed));
            assert!((got.cost - expected.cost).abs() < 1e-3);
        }
    }

    #[test]
    fn agrees_with_kodama_on_points_repeated_by_their_weights() {
        for seed in 0..30 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let points: Vec<[f32; 3]> =
                (0..2 + seed * 3).map(|_| [rng.f32(), rng.f32(), rng.f32()]).collect();
            let weights: Vec<f32> = points.iter().map(|_| rng.u8(1..4).into()).collect();
            let repeats =
                points.iter().zip(&weights).flat_map(|(point, &weight)| vec![*point; weight as usize - 1]);
            let repeated: Vec<f32> = points.iter().copied().chain(repeats).flatten().collect();
            let expected = kodama_merges(&repeated);
            let got = ward(&weights, |a, b| squared_distance(&points[a], &points[b]));
            assert_same_merges(&got.merges, &expected[expected.len() + 1 - points.len()..]);
        }
    }

    #[test]
    fn equal_points_and_tiny_inputs_still_give_a_tree() {
        for count in 0..20 {
            assert_eq!(ward(&vec![1.0; count], |_, _| 0.0).cut(1), vec![0; count]);
        }
    }
}
