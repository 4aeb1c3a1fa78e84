//! The centres of the lists that codes lie in, and the search for those nearest to a point.

use bytemuck::Zeroable;
use rayon::prelude::*;

use crate::probe::{ByteMatrix, ByteVectors, Probe};
use crate::signs::{BITS, LANES, SignBlock, SignQuery, signs_of, with_popcount};
use crate::top_places;
use crate::vector::{add_scaled, dot, highest, normalize};

const ROUNDS: usize = 8;
/// The centres that are compared closely with a point, to find its nearest.
const CONTENDERS: usize = 12;

/// A point of [`BITS`] dimensions, ready to meet centres and codes.
pub struct Seeker {
    probe: Probe,
    /// For its products with codes.
    pub signs: SignQuery,
}

impl Seeker {
    pub(crate) fn new(point: &[f32]) -> Self {
        Self { probe: Probe::new(point), signs: SignQuery::new(point) }
    }
}

/// They borrow, so that they can be used where they lie on disk.
#[derive(Clone, Copy)]
pub struct Centres<'a> {
    /// Unit vectors.
    pub directions: ByteVectors<'a>,
    /// A centre is its direction times its length.
    pub lengths: &'a [f32],
    /// The signs of the directions.
    pub sketches: &'a [SignBlock],
}

impl Centres<'_> {
    /// About the product with each direction, at an eighth of the cost.
    pub fn rough_products(&self, seeker: &Seeker) -> Vec<f32> {
        // RaBitQ's scale for a unit vector of normal values.
        let scale = (std::f32::consts::FRAC_PI_2 / BITS as f32).sqrt();
        let mut products = vec![[0.0; LANES]; self.sketches.len()];
        with_popcount(
            #[inline(always)]
            |counter| {
                for (products, block) in products.iter_mut().zip(self.sketches) {
                    *products = seeker.signs.products(block, counter);
                    products.iter_mut().for_each(|product| *product *= scale);
                }
            },
        );
        let mut products = products.into_flattened();
        products.truncate(self.lengths.len());
        products
    }

    /// The products with the directions of some lists.
    pub fn products(&self, seeker: &Seeker, lists: &[usize]) -> Vec<f32> {
        self.directions.products(&seeker.probe, lists.iter().copied())
    }

    /// By angle, and nearly always.
    pub(crate) fn nearest(&self, point: &[f32]) -> usize {
        let seeker = Seeker::new(point);
        let lists = top_places(&self.rough_products(&seeker), CONTENDERS, f32::MIN);
        lists.get(highest(self.products(&seeker, &lists)).0).copied().unwrap_or_default()
    }
}

/// [`Centres`] that own their values.
pub(crate) struct Means {
    directions: ByteMatrix,
    lengths: Vec<f32>,
    sketches: Vec<SignBlock>,
}

impl Means {
    /// By spherical k-means, whose clusters are of more even sizes than those by distance.
    pub fn of(points: ByteVectors, count: usize) -> Self {
        let total = points.steps.len();
        let mut means: Vec<Vec<f32>> = (0..count).map(|at| points.vector(at * total / count)).collect();
        for _ in 0..ROUNDS {
            let known = Self::new(&means);
            let lists: Vec<usize> =
                (0..total).into_par_iter().map(|at| known.borrowed().nearest(&points.vector(at))).collect();
            let mut sizes = vec![0.0f32; count];
            for &list in &lists {
                sizes[list] += 1.0;
                means[list].fill(0.0);
            }
            for (at, list) in lists.into_iter().enumerate() {
                add_scaled(&mut means[list], &points.vector(at), sizes[list].recip());
            }
        }
        Self::new(&means)
    }

    fn new(means: &[Vec<f32>]) -> Self {
        let mut sketches = vec![SignBlock::zeroed(); means.len().div_ceil(LANES)];
        for (at, mean) in means.iter().enumerate() {
            sketches[at / LANES].set(at % LANES, signs_of(mean));
        }
        let direction = |mean: &Vec<f32>| {
            let mut direction = mean.clone();
            normalize(&mut direction);
            direction
        };
        Self {
            directions: means.iter().map(direction).collect(),
            lengths: means.iter().map(|mean| dot(mean, mean).sqrt()).collect(),
            sketches,
        }
    }

    pub fn borrowed(&self) -> Centres<'_> {
        Centres { directions: self.directions.borrowed(), lengths: &self.lengths, sketches: &self.sketches }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nearest_by_sketches_is_the_nearest_of_all() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut noise = || (0..BITS).map(|_| rng.f32() - 0.5).collect::<Vec<f32>>();
        let centres: Vec<Vec<f32>> = (0..300).map(|_| noise()).collect();
        let means = Means::new(&centres);
        for pair in centres.windows(2) {
            let mut point = noise();
            pair.iter().for_each(|centre| add_scaled(&mut point, centre, 0.5));
            let fits = centres.iter().map(|centre| dot(centre, &point) / dot(centre, centre).sqrt());
            let found = &centres[means.borrowed().nearest(&point)];
            assert!(highest(fits).1 - dot(found, &point) / dot(found, found).sqrt() < 0.05);
        }
    }
}
