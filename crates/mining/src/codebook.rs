//! Compact codes for unit vectors, from which dot products can be estimated.
//!
//! A vector is projected on the principal subspace, under a random rotation. It goes into the list of
//! its nearest centre, and is stored as the signs of its difference from that, with one scale. This is
//! the estimator of RaBitQ (Gao and Long, 2024).

use rayon::prelude::*;

use crate::Probe;
use crate::matrix::{products, transposed};
use crate::principal::orthonormalize;
use crate::signs::{BITS, SignQuery, Signs, signs_where};
use crate::vector::{add_scaled, dot, highest, normalize, quantize};

const SUBSPACE_ROUNDS: usize = 8;
const SUBSPACE_SAMPLE: usize = 16_384;
const MEANS_ROUNDS: usize = 8;
/// Vectors that are multiplied together.
const BATCH: usize = 256;

/// Vectors in bytes, end to end, with a step for each.
#[derive(Clone, Copy)]
pub struct ByteVectors<'a> {
    /// A vector is its bytes times its step.
    pub bytes: &'a [i8],
    /// One for each vector.
    pub steps: &'a [f32],
}

impl ByteVectors<'_> {
    fn products(self, vector: &[f32]) -> Vec<f32> {
        let mut products = vec![0.0; self.steps.len()];
        Probe::new(vector).dot_each(self.bytes, &mut products);
        products.iter_mut().zip(self.steps).for_each(|(product, step)| *product *= step);
        products
    }

    fn floats(self) -> Vec<f32> {
        let vectors = self.bytes.chunks_exact(self.bytes.len() / self.steps.len()).zip(self.steps);
        vectors.flat_map(|(bytes, step)| bytes.iter().map(move |&byte| f32::from(byte) * step)).collect()
    }
}

/// What codes are made and read with. It borrows, so that it can be used where it lies on disk.
#[derive(Clone, Copy)]
pub struct Codebook<'a> {
    /// [`BITS`] of them.
    pub axes: ByteVectors<'a>,
    /// One for each list, on those axes.
    pub centres: ByteVectors<'a>,
}

/// A [`Codebook`] that owns its values.
pub struct TrainedCodebook([(Vec<i8>, Vec<f32>); 2]);

/// One vector.
pub struct Code {
    /// Its centre.
    pub list: usize,
    /// Of its difference from that.
    pub signs: Signs,
    /// A query's product with the vector is about that with the centre, plus this times that with the signs.
    pub scale: f32,
}

impl TrainedCodebook {
    /// From at least `lists` vectors of at least [`BITS`] `dimensions`, end to end, in no particular order.
    pub fn new(sample: &[f32], dimensions: usize, lists: usize) -> Self {
        let in_bytes = |values: &[f32], width| {
            let mut bytes = Vec::new();
            let steps =
                values.chunks_exact(width).map(|vector| quantize(vector, &mut bytes)).collect::<Vec<f32>>();
            (bytes, steps)
        };
        let axes = subspace(&sample[..sample.len().min(SUBSPACE_SAMPLE * dimensions)], dimensions);
        let points: Vec<f32> = sample
            .par_chunks(BATCH * dimensions)
            .flat_map_iter(|batch| products(batch, &axes, dimensions))
            .collect();
        Self([in_bytes(&axes, dimensions), in_bytes(&means(&points, lists), BITS)])
    }

    /// For use.
    pub fn borrowed(&self) -> Codebook<'_> {
        let [axes, centres] = self.0.each_ref().map(|(bytes, steps)| ByteVectors { bytes, steps });
        Codebook { axes, centres }
    }
}

impl Codebook<'_> {
    /// The product of `vector` with each centre, and what gives its products with signs.
    pub fn query(&self, vector: &[f32]) -> (Vec<f32>, SignQuery) {
        let projected = self.axes.products(vector);
        (self.centres.products(&projected), SignQuery::new(&projected))
    }

    /// A function from vectors, end to end, to their codes. It is fastest on a few hundred at a time.
    pub fn encoder(&self) -> impl Fn(&[f32]) -> Vec<Code> + Sync + use<> {
        let (axes, centres) = (self.axes.floats(), self.centres.floats());
        let (dimensions, mut directions) = (axes.len() / BITS, centres.clone());
        directions.chunks_exact_mut(BITS).for_each(normalize);
        move |vectors| {
            let mut points = products(vectors, &axes, dimensions);
            let lists = nearest(&points, &directions);
            let encode = |(rest, list): (&mut [f32], usize)| {
                add_scaled(rest, &centres[list * BITS..][..BITS], -1.0);
                let scale = dot(rest, rest) / rest.iter().map(|value| value.abs()).sum::<f32>().max(1e-20);
                Code { list, signs: signs_true_along(rest, scale, &directions[list * BITS..][..BITS]), scale }
            };
            points.chunks_exact_mut(BITS).zip(lists).map(encode).collect()
        }
    }
}

/// The signs of `values`, with the cheapest few flipped so that the code's product with `axis` comes
/// out right. The queries that matter to a list lie near its centre, so much of their error goes too.
fn signs_true_along(values: &[f32], scale: f32, axis: &[f32]) -> Signs {
    const MOST_FLIPS: usize = 12;
    let mut signs = signs_where(|at| values[at] > 0.0);
    // What flipping each sign adds to the product.
    let mut changes: [f32; BITS] =
        std::array::from_fn(|at| 2.0 * scale * if values[at] > 0.0 { -axis[at] } else { axis[at] });
    let mut shortfall = dot(values, axis) + changes.iter().sum::<f32>() / 2.0;
    for _ in 0..MOST_FLIPS {
        let worth: [f32; BITS] = std::array::from_fn(|at| {
            changes[at] * (2.0 * shortfall - changes[at]) / (values[at].abs() + 0.05 * scale + 1e-20)
        });
        let (at, best) = highest(worth);
        if best <= 0.0 || shortfall.abs() < 0.05 * scale {
            break;
        }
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

/// For each point, the direction that is most its own.
fn nearest(points: &[f32], directions: &[f32]) -> Vec<usize> {
    let fits = products(points, directions, BITS);
    fits.chunks_exact(directions.len() / BITS).map(|fits| highest(fits.iter().copied()).0).collect()
}

/// By spherical k-means, whose clusters are of more even sizes than those by distance.
fn means(points: &[f32], count: usize) -> Vec<f32> {
    let point = |at: usize| &points[at * BITS..][..BITS];
    let mut means: Vec<f32> =
        (0..count).flat_map(|at| point(at * (points.len() / BITS) / count)).copied().collect();
    for _ in 0..MEANS_ROUNDS {
        means.chunks_exact_mut(BITS).for_each(normalize);
        let lists: Vec<usize> =
            points.par_chunks(BATCH * BITS).flat_map_iter(|batch| nearest(batch, &means)).collect();
        let mut sizes = vec![0.0f32; count];
        lists.iter().for_each(|&list| sizes[list] += 1.0);
        means
            .chunks_exact_mut(BITS)
            .zip(&sizes)
            .filter(|(_, size)| **size > 0.0)
            .for_each(|(mean, _)| mean.fill(0.0));
        for (at, list) in lists.into_iter().enumerate() {
            add_scaled(&mut means[list * BITS..][..BITS], point(at), sizes[list].recip());
        }
    }
    means
}

#[cfg(test)]
mod tests {
    use bytemuck::Zeroable;

    use super::*;
    use crate::SignBlock;

    #[test]
    fn estimates_are_unbiased_and_close_to_the_true_products() {
        const DIMENSIONS: usize = 384;
        let mut rng = fastrand::Rng::with_seed(1);
        let mut noise =
            || (0..DIMENSIONS).map(|at| (rng.f32() - 0.5) / (at as f32 + 9.0)).collect::<Vec<f32>>();
        let kinds: Vec<Vec<f32>> = (0..20).map(|_| noise()).collect();
        let mut vectors = Vec::new();
        for kind in kinds.iter().cycle().take(2000) {
            let mut vector = noise();
            add_scaled(&mut vector, kind, 1.5);
            normalize(&mut vector);
            vectors.extend(vector);
        }
        let trained = TrainedCodebook::new(&vectors, DIMENSIONS, 23);
        let (book, query) = (trained.borrowed(), &vectors[..DIMENSIONS]);
        let (by_list, signs) = book.query(query);
        let error = |(code, vector): (Code, &[f32])| {
            let mut block = SignBlock::zeroed();
            block.set(0, code.signs);
            by_list[code.list] + code.scale * signs.products(&block)[0] - dot(query, vector)
        };
        let errors: Vec<f32> =
            book.encoder()(&vectors).into_iter().zip(vectors.chunks(DIMENSIONS)).map(error).collect();
        assert!((errors.iter().sum::<f32>() / 2000.0).abs() < 0.005);
        let spread = |errors: &[f32]| (dot(errors, errors) / errors.len() as f32).sqrt();
        let own_kind: Vec<f32> = errors.iter().step_by(kinds.len()).skip(1).copied().collect();
        assert!(
            spread(&errors) < 0.035 && spread(&own_kind) < 0.8 * spread(&errors),
            "{}",
            spread(&own_kind)
        );
    }
}
