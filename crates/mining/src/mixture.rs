//! Gaussian mixtures, fitted by expectation maximisation.

use crate::vector::{highest, squared_distance};
use crate::ward;

const STARTING_POINTS: usize = 200;
const MAX_ROUNDS: usize = 12;
/// Fitting stops once the log likelihood gains less than this for each point.
const MIN_GAIN: f32 = 0.01;

/// A mixture of Gaussians with full covariances.
pub struct Mixture<const D: usize>(Vec<Gaussian<D>>);

struct Gaussian<const D: usize> {
    mean: [f32; D],
    /// The inverse of the covariance's Cholesky factor, column by column.
    whitening: [[f32; D]; D],
    /// The logarithm of its weight times its density at the mean, less a constant.
    log_peak: f32,
}

impl<const D: usize> Gaussian<D> {
    /// `None` if next to nothing has a share in it.
    fn fit(points: &[[f32; D]], shares: &[f32], min_variance: f32) -> Option<Self> {
        let total = Some(shares.iter().sum::<f32>()).filter(|&total| total >= 0.5)?;
        let members = || points.iter().zip(shares).filter(|(_, share)| **share > 1e-3);
        let mut mean = [0.0; D];
        for (point, share) in members() {
            mean = std::array::from_fn(|axis| mean[axis] + point[axis] * share / total);
        }
        let mut covariance = [[0f32; D]; D];
        for (point, share) in members() {
            let offset: [f32; D] = std::array::from_fn(|axis| point[axis] - mean[axis]);
            for (row, factor) in covariance.iter_mut().zip(offset.map(|offset| offset * (share / total))) {
                *row = std::array::from_fn(|axis| row[axis] + factor * offset[axis]);
            }
        }
        let (mut factor, mut whitening) = ([[0f32; D]; D], [[0f32; D]; D]);
        for (row, column) in (0..D).flat_map(|row| (0..=row).map(move |column| (row, column))) {
            let rest = covariance[row][column]
                - (0..column).map(|at| factor[row][at] * factor[column][at]).sum::<f32>();
            factor[row][column] = if row == column {
                (rest.max(0.0) + min_variance).sqrt()
            } else {
                rest / factor[column][column]
            };
        }
        for (column, row) in (0..D).flat_map(|column| (column..D).map(move |row| (column, row))) {
            let known: f32 = (column..row).map(|at| factor[row][at] * whitening[column][at]).sum();
            whitening[column][row] = (f32::from(row == column) - known) / factor[row][row];
        }
        let log_peak =
            (total / points.len() as f32).ln() - (0..D).map(|axis| factor[axis][axis].ln()).sum::<f32>();
        Some(Self { mean, whitening, log_peak })
    }

    #[inline]
    fn log_density(&self, point: &[f32; D]) -> f32 {
        let mut white = [0.0; D];
        for ((column, value), mean) in self.whitening.iter().zip(point).zip(self.mean) {
            white = std::array::from_fn(|axis| white[axis] + column[axis] * (value - mean));
        }
        self.log_peak - white.iter().map(|value| value * value).sum::<f32>() / 2.0
    }
}

impl<const D: usize> Mixture<D> {
    /// Of the mixtures of 1 to `most` Gaussians, the one with the minimum description length.
    /// `min_variance` is added on each axis. There is at least one point.
    pub fn shortest(points: &[[f32; D]], most: usize, min_variance: f32) -> Self {
        // Each fit starts from a cut through a Ward tree of a few of the points.
        let few: Vec<[f32; D]> =
            points.iter().step_by(points.len().div_ceil(STARTING_POINTS)).copied().collect();
        let tree = ward(&vec![1.0; few.len()], |a, b| squared_distance(&few[a], &few[b]));
        let fit = |count: usize| {
            let labels = tree.cut(count);
            let shares = |part| labels.iter().map(|&label| f32::from(label == part)).collect::<Vec<_>>();
            let start = (0..count).filter_map(|part| Gaussian::fit(&few, &shares(part), 10.0 * min_variance));
            Self::improve(start.collect(), points, min_variance)
        };
        let mut fits: Vec<(Self, f32)> = (1..=most).map(fit).collect();
        let cost_of_each = (1 + D + D * (D + 1) / 2) as f32 / 2.0 * (points.len() as f32).ln();
        fits.swap_remove(
            highest(fits.iter().map(|(mixture, fit)| fit - cost_of_each * mixture.0.len() as f32)).0,
        )
        .0
    }

    /// The Gaussian that `point` most likely comes from.
    pub fn component_of(&self, point: &[f32; D]) -> usize {
        highest(self.0.iter().map(|gaussian| gaussian.log_density(point))).0
    }

    /// Also returns the log likelihood.
    fn improve(mut gaussians: Vec<Gaussian<D>>, points: &[[f32; D]], min_variance: f32) -> (Self, f32) {
        let mut likelihood = f32::MIN;
        for _ in 0..MAX_ROUNDS {
            let mut shares: Vec<Vec<f32>> = gaussians
                .iter()
                .map(|gaussian| points.iter().map(|point| gaussian.log_density(point)).collect())
                .collect();
            let before = std::mem::take(&mut likelihood);
            for point in 0..points.len() {
                let peak = highest(shares.iter().map(|shares| shares[point])).1;
                shares.iter_mut().for_each(|shares| shares[point] = (shares[point] - peak).max(-30.0).exp());
                let total: f32 = shares.iter().map(|shares| shares[point]).sum();
                shares.iter_mut().for_each(|shares| shares[point] /= total);
                likelihood += peak + total.ln();
            }
            if likelihood - before < MIN_GAIN * points.len() as f32 {
                break;
            }
            gaussians =
                shares.iter().filter_map(|shares| Gaussian::fit(points, shares, min_variance)).collect();
        }
        (Self(gaussians), likelihood)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_density_is_that_of_the_closed_form() {
        let points = [[2.0, 1.0], [-2.0, -1.0], [0.0, 1.0], [0.0, -1.0]];
        // Their covariance is [[2, 1], [1, 1]], whose determinant is 1 and inverse [[1, -1], [-1, 2]].
        let gaussian = Gaussian::fit(&points, &[1.0; 4], 0.0).unwrap();
        for [x, y] in [[0.0, 0.0], [1.0, -2.0], [3.0, 0.5f32]] {
            assert!((gaussian.log_density(&[x, y]) + (x * x - 2.0 * x * y + 2.0 * y * y) / 2.0).abs() < 1e-5);
        }
    }

    #[test]
    fn finds_the_number_and_members_of_planted_gaussians() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut bell = || (0..12).map(|_| rng.f32()).sum::<f32>() - 6.0;
        for count in 1..=4 {
            let point = |at: usize| {
                let (along, part) = (bell(), (at / 300) as f32);
                [along + 9.0 * part, along * (part - 1.0) + 0.3 * bell(), bell() + 7.0 * (part % 2.0)]
            };
            let points: Vec<[f32; 3]> = (0..300 * count).map(point).collect();
            let mixture = Mixture::shortest(&points, 5, 1e-3);
            assert_eq!(mixture.0.len(), count);
            assert!(points.chunks(300).all(|part| {
                part.iter().all(|point| mixture.component_of(point) == mixture.component_of(&part[0]))
            }));
        }
        assert_eq!(Mixture::shortest(&[[1.0, 2.0]], 5, 1e-3).0.len(), 1);
    }
}
