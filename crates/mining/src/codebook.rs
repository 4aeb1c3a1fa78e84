//! Compact codes for unit vectors, from which dot products can be estimated.
//!
//! A vector is projected on the principal subspace, under a random rotation. It goes into the list of
//! its nearest centre, and is stored as the signs of its difference from that, with one scale. This is
//! the estimator of RaBitQ (Gao and Long, 2024).
//!
//! Its error grows with the query's length. Some queries lie mostly along one direction, the pole, so
//! a vector's height along that is kept apart.

use rayon::prelude::*;

use crate::centres::{Centres, Means, Seeker};
use crate::matrix::{products, transposed};
use crate::principal::orthonormalize;
use crate::probe::{ByteMatrix, ByteVectors, Probe};
use crate::signs::{BITS, Signs, signs_of};
use crate::top_places;
use crate::vector::{add_scaled, dot, manhattan_distance};

const SUBSPACE_ROUNDS: usize = 8;
const SUBSPACE_SAMPLE: usize = 16_384;

/// What codes are made and read with. It borrows, so that it can be used where it lies on disk.
#[derive(Clone, Copy)]
pub struct Codebook<'a> {
    /// A unit vector, or zeros.
    pub pole: &'a [f32],
    /// [`BITS`] of them.
    pub axes: ByteVectors<'a>,
    /// One for each list, on those axes.
    pub centres: Centres<'a>,
}

/// A [`Codebook`] that owns its values.
pub struct TrainedCodebook {
    pole: Vec<f32>,
    axes: ByteMatrix,
    centres: Means,
}

/// One vector. A query's product with it is about the product of their heights, plus that with the centre,
/// plus the scale times that with the signs.
pub struct Code {
    /// Its centre.
    pub list: usize,
    /// Of its difference from that.
    pub signs: Signs,
    /// What one sign stands for.
    pub scale: f32,
    /// Along the pole.
    pub height: f32,
}

impl TrainedCodebook {
    /// From a `sample` of at least `lists` things in no particular order, whose vectors have at least [`BITS`] values.
    pub fn new<T: Sync>(
        sample: &[T],
        vector: impl Fn(&T) -> Vec<f32> + Sync,
        pole: Vec<f32>,
        lists: usize,
    ) -> Self {
        let level: Vec<f32> =
            sample.iter().take(SUBSPACE_SAMPLE).flat_map(|thing| apart(&vector(thing), &pole).1).collect();
        let axes: ByteMatrix = subspace(&level, pole.len()).chunks_exact(pole.len()).collect();
        let point = |thing| project(axes.borrowed(), &apart(&vector(thing), &pole).1);
        // In bytes and by stretches, or a large sample would take a gigabyte.
        let points: ByteMatrix = sample
            .chunks(4096)
            .flat_map(|stretch| stretch.par_iter().map(point).collect::<Vec<_>>())
            .collect();
        Self { centres: Means::of(points.borrowed(), lists), pole, axes }
    }

    /// For use.
    pub fn borrowed(&self) -> Codebook<'_> {
        Codebook { pole: &self.pole, axes: self.axes.borrowed(), centres: self.centres.borrowed() }
    }
}

impl Codebook<'_> {
    /// The height of `vector`, and the rest of it.
    pub fn query(&self, vector: &[f32]) -> (f32, Seeker) {
        let (height, level) = apart(vector, self.pole);
        (height, Seeker::new(&project(self.axes, &level)))
    }

    /// The code of `vector`.
    pub fn encode(&self, vector: &[f32]) -> Code {
        let (height, level) = apart(vector, self.pole);
        let mut rest = project(self.axes, &level);
        let list = self.centres.nearest(&rest);
        let direction = self.centres.directions.vector(list);
        add_scaled(&mut rest, &direction, -self.centres.lengths[list]);
        let scale = dot(&rest, &rest) / manhattan_distance(&rest, &[0.0; BITS]).max(1e-20);
        Code { list, signs: signs_true_along(&rest, scale, &direction), scale, height }
    }
}

/// The height of `vector` along `pole`, and what is left without it.
fn apart(vector: &[f32], pole: &[f32]) -> (f32, Vec<f32>) {
    let (height, mut level) = (dot(vector, pole), vector.to_vec());
    add_scaled(&mut level, pole, -height);
    (height, level)
}

fn project(axes: ByteVectors, vector: &[f32]) -> Vec<f32> {
    axes.products(&Probe::new(vector), 0..BITS)
}

/// The signs of `values`, with the cheapest few flipped so that the code's product with `axis` comes
/// out right. The queries that matter to a list lie near its centre, so much of their error goes too.
fn signs_true_along(values: &[f32], scale: f32, axis: &[f32]) -> Signs {
    const MOST_FLIPS: usize = 12;
    let (values, axis) = (&values[..BITS], &axis[..BITS]);
    let mut signs = signs_of(values);
    // What flipping each sign adds to the product.
    let mut changes: [f32; BITS] =
        std::array::from_fn(|at| 2.0 * scale * if values[at] > 0.0 { -axis[at] } else { axis[at] });
    let mut shortfall = dot(values, axis) + changes.iter().sum::<f32>() / 2.0;
    let costs: [f32; BITS] = std::array::from_fn(|at| (values[at].abs() + 0.05 * scale + 1e-20).recip());
    for _ in 0..MOST_FLIPS {
        if shortfall.abs() < 0.05 * scale {
            break;
        }
        let worth: [f32; BITS] =
            std::array::from_fn(|at| changes[at] * (2.0 * shortfall - changes[at]) * costs[at]);
        let [at] = top_places(&worth, 1, 0.0)[..] else { break };
        signs[at / 32] ^= 1 << (at % 32);
        shortfall -= std::mem::take(&mut changes[at]);
    }
    signs
}

/// Orthogonal unit vectors that span the principal subspace, each as good as any other.
fn subspace(sample: &[f32], dimensions: usize) -> Vec<f32> {
    let mut rng = fastrand::Rng::with_seed(0);
    let mut random = |width: usize| (0..BITS * width).map(|_| rng.f32() - 0.5).collect::<Vec<f32>>();
    let columns = transposed(sample, dimensions);
    let mut moments = products(&columns, &columns, sample.len() / dimensions);
    // So that the axes stay independent where the sample spans too few dimensions.
    let ridge = 1e-5 * moments.iter().step_by(dimensions + 1).sum::<f32>();
    moments.iter_mut().step_by(dimensions + 1).for_each(|moment| *moment += ridge);
    let (mut axes, mut rotation) = (random(dimensions), random(BITS));
    for _ in 0..SUBSPACE_ROUNDS {
        axes = products(&axes, &moments, dimensions);
        orthonormalize(&mut axes.chunks_exact_mut(dimensions).collect::<Vec<_>>());
    }
    orthonormalize(&mut rotation.chunks_exact_mut(BITS).collect::<Vec<_>>());
    products(&rotation, &transposed(&axes, dimensions), BITS)
}

#[cfg(test)]
mod tests {
    use bytemuck::Zeroable;

    use super::*;
    use crate::vector::normalize;
    use crate::{SignBlock, with_popcount};

    #[test]
    fn estimates_are_unbiased_and_close_to_the_true_products() {
        const DIMENSIONS: usize = 448;
        let mut rng = fastrand::Rng::with_seed(1);
        let mut noise =
            || (0..DIMENSIONS).map(|at| (rng.f32() - 0.5) / (at as f32 + 9.0)).collect::<Vec<f32>>();
        let kinds: Vec<Vec<f32>> = (0..20).map(|_| noise()).collect();
        let near = |kind: &Vec<f32>| {
            let mut vector = noise();
            add_scaled(&mut vector, kind, 1.5);
            normalize(&mut vector);
            vector
        };
        let mut vectors: Vec<Vec<f32>> = kinds.iter().cycle().take(2001).map(near).collect();
        let pole = vectors.pop().unwrap().into_iter().rev().collect::<Vec<f32>>();
        let trained = TrainedCodebook::new(&vectors, Vec::clone, pole.clone(), 23);
        let book = trained.borrowed();
        let errors_of = |query: &[f32]| {
            let (height, seeker) = book.query(query);
            let error = |vector: &Vec<f32>| {
                let (code, mut block) = (book.encode(vector), SignBlock::zeroed());
                block.set(0, code.signs);
                let by_centre =
                    book.centres.lengths[code.list] * book.centres.products(&seeker, &[code.list])[0];
                height * code.height
                    + by_centre
                    + code.scale * with_popcount(|counter| seeker.signs.products(&block, counter)[0])
                    - dot(query, vector)
            };
            vectors.iter().map(error).collect::<Vec<f32>>()
        };
        let errors = errors_of(&vectors[0]);
        assert!((errors.iter().sum::<f32>() / 2000.0).abs() < 0.005);
        let spread = |errors: &[f32]| (dot(errors, errors) / errors.len() as f32).sqrt();
        let own_kind: Vec<f32> = errors.iter().step_by(kinds.len()).skip(1).copied().collect();
        assert!(
            spread(&errors) < 0.035 && spread(&own_kind) < 0.8 * spread(&errors),
            "{}",
            spread(&own_kind)
        );

        // However far a query lies along the pole, its error stays.
        let mut tall = vectors[0].clone();
        add_scaled(&mut tall, &pole, 10.0);
        assert!(spread(&errors_of(&tall)) < 1.01 * spread(&errors));
    }
}
