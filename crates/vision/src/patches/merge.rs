//! Lets tokens that are nearly alike go through the last layers as one.
//!
//! Each patch keeps its own token, and receives whatever those layers add to its group's. So a plain
//! photo takes less work than a busy one, and a small distinct thing keeps its tokens to itself.

use findspot_mining::vector::{add_scaled, dot, mean};
use findspot_mining::ward_among_neighbours;

use super::notes::find_notes;
use crate::nn::{Buffer, COLUMN_STEP, Kernel, Strided};

/// The most variance that one merge may add, as a share of the variance among the photo's tokens.
const MAX_COST: f32 = 0.22;
/// The nearest tokens that each is offered to.
const CANDIDATES: usize = 4;
/// The length of the longest look in 16 bits. By Cauchy–Schwarz, all products then fit 32 bits.
const LONGEST: f32 = 32_000.0;

#[derive(Default)]
pub(super) struct Merger {
    /// One for each group.
    pub tokens: Buffer,
    /// The members of each group.
    pub sizes: Vec<f32>,
    /// The group of each member.
    groups: Vec<usize>,
    /// The groups' tokens when their members were last up to date.
    shared: Vec<f32>,
    pairs: [Buffer; 2],
    products: Buffer,
}

impl Merger {
    /// Groups `members` by their `looks`, which has a row for each and is used as scratch.
    pub fn merge<const WIDTH: usize>(&mut self, members: &[f32], looks: &mut [f32], kernel: Kernel) {
        let centre = mean(looks.chunks_exact(WIDTH));
        looks.chunks_exact_mut(WIDTH).for_each(|look| add_scaled(look, &centre, -1.0));
        // Notes look alike once they are normalised, but the model needs each.
        let (edges, limit) = self.near_pairs(looks, &find_notes(members, WIDTH), kernel);
        let tree = ward_among_neighbours(looks.as_chunks_mut::<WIDTH>().0, edges, 1.0);
        let groups = tree.clusters_within(limit);
        self.groups = tree.cut(groups);
        self.sizes.clear();
        self.sizes.resize(groups, 0.0);
        self.groups.iter().for_each(|&group| self.sizes[group] += 1.0);
        self.shared.clear();
        self.shared.resize(groups * WIDTH, 0.0);
        for (member, &group) in members.chunks_exact(WIDTH).zip(&self.groups) {
            add_scaled(&mut self.shared[group * WIDTH..][..WIDTH], member, self.sizes[group].recip());
        }
        self.tokens.take(self.shared.len()).copy_from_slice(&self.shared);
    }

    /// Adds to each member what its group's token has gained since the last time.
    pub fn update(&mut self, members: &mut [f32]) {
        let width = members.len() / self.groups.len();
        for (member, &group) in members.chunks_exact_mut(width).zip(&self.groups) {
            let (now, before) = (&self.tokens[group * width..], &self.shared[group * width..]);
            member.iter_mut().zip(now).zip(before).for_each(|((value, now), before)| *value += now - before);
        }
        self.shared.copy_from_slice(&self.tokens);
    }

    /// The pairs of centred `looks` that are worth trying to merge, and the cost at which to stop.
    fn near_pairs(
        &mut self,
        looks: &[f32],
        is_note: &[bool],
        kernel: Kernel,
    ) -> (Vec<(usize, usize, f32)>, f32) {
        let (count, width) = (is_note.len(), looks.len() / is_note.len());
        let (columns, depth) = (count.next_multiple_of(COLUMN_STEP), width / 2);
        let longest = looks.chunks_exact(width).map(|look| dot(look, look)).fold(1e-20, f32::max).sqrt();
        let step = longest / LONGEST;
        let [rows, transposed] = &mut self.pairs;
        let (rows, transposed) = (rows.take_words(count * depth), transposed.take_words(depth * columns));
        for (rounded, look) in bytemuck::cast_slice_mut::<_, i16>(rows).iter_mut().zip(looks) {
            // Adding 1.5 × 2²³ leaves the nearest integer in the low bits.
            *rounded = (look * step.recip() + 12_582_912.0).to_bits() as i16;
        }
        for (at, line) in transposed.chunks_exact_mut(columns).enumerate() {
            line.iter_mut().zip(rows.chunks_exact(depth)).for_each(|(pair, row)| *pair = row[at]);
        }
        let products = self.products.take_words(count * columns);
        let left = Strided { pairs: rows, rows: count, row_step: depth, column_step: 1 };
        kernel.multiply_pairs(left, transposed, columns, products);

        let product = |a: usize, b: usize| products[a * columns + b] as f32 * step * step;
        let squares: Vec<f32> = (0..count).map(|token| product(token, token)).collect();
        let limit = MAX_COST * squares.iter().sum::<f32>() / count as f32;
        let ordinary = || (0..count).filter(|&token| !is_note[token]);
        let (mut edges, mut near) = (Vec::new(), Vec::new());
        for a in ordinary() {
            let costs = ordinary().map(|b| ((squares[a] + squares[b]) / 2.0 - product(a, b), b));
            near.extend(costs.filter(|&(cost, b)| cost <= limit && b != a));
            near.sort_by(|a, b| a.0.total_cmp(&b.0));
            edges.extend(near.drain(..).take(CANDIDATES).map(|(_, b)| (a, b, 1.0)));
        }
        (edges, limit)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::nn::{random_values, relative_error};

    const WIDTH: usize = 64;

    fn merged(members: &[f32], looks: &[f32]) -> Merger {
        let mut merger = Merger::default();
        merger.merge::<WIDTH>(members, &mut looks.to_vec(), Kernel::available()[0]);
        merger
    }

    #[test]
    fn near_twins_merge_but_distinct_tokens_and_notes_do_not() {
        let mut looks = random_values(&mut fastrand::Rng::with_seed(1), 20 * WIDTH);
        for (original, twin) in [(2, 7), (2, 19), (4, 5)] {
            looks.copy_within(original * WIDTH..(original + 1) * WIDTH, twin * WIDTH);
            looks[twin * WIDTH] += 0.5;
        }
        let mut members = looks.clone();
        members[5 * WIDTH..6 * WIDTH].iter_mut().for_each(|value| *value *= 10.0);
        let mut merger = merged(&members, &looks);
        assert_eq!((merger.sizes.len(), merger.sizes[2]), (18, 3.0));

        let mut expected = members.clone();
        for _ in 0..2 {
            merger.tokens[2 * WIDTH] += 1.0;
            [2, 7, 19].iter().for_each(|member| expected[member * WIDTH] += 1.0);
            merger.update(&mut members);
            assert!(relative_error(&members, &expected) < 1e-6);
        }
    }

    #[test]
    fn equal_tokens_become_one() {
        let merger = merged(&[1.0; 32 * WIDTH], &[1.0; 32 * WIDTH]);
        assert_eq!((merger.sizes.as_slice(), &*merger.tokens), (&[32.0][..], &[1.0; WIDTH][..]));
    }
}
