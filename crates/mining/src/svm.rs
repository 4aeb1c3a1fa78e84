//! Support vector machines.

use crate::vector::{add_scaled, dot, highest, squared_distance};

const TOLERANCE: f32 = 1e-3;
const MAX_PASSES: usize = 200;

/// A plane between points of two classes.
pub struct LinearSvm {
    /// Points towards the positive class.
    pub weights: Vec<f32>,
    /// The decision value at the origin.
    pub bias: f32,
}

impl LinearSvm {
    /// Minimises `(|weights|² + bias²) / 2 + Σ |cost| × hinge²` by coordinate descent on the dual.
    /// The sign of a point's cost is its class.
    pub fn fit(points: &[Vec<f32>], costs: &[f32]) -> Self {
        let mut svm = Self { weights: vec![0.0; points.first().map_or(0, Vec::len)], bias: 0.0 };
        let squares: Vec<f32> = points.iter().map(|point| dot(point, point) + 1.0).collect();
        let (mut duals, mut rng) = (vec![0f32; points.len()], fastrand::Rng::with_seed(0));
        let mut order: Vec<usize> = (0..points.len()).filter(|&at| costs[at] != 0.0).collect();
        for _ in 0..MAX_PASSES {
            rng.shuffle(&mut order);
            let mut steepest = 0f32;
            for &at in &order {
                let (class, softness) = (costs[at].signum(), 0.5 / costs[at].abs());
                let slope = class * (dot(&svm.weights, &points[at]) + svm.bias) - 1.0 + softness * duals[at];
                let change = (-slope / (squares[at] + softness)).max(-duals[at]);
                if change != 0.0 {
                    steepest = steepest.max(slope.abs());
                    duals[at] += change;
                    add_scaled(&mut svm.weights, &points[at], class * change);
                    svm.bias += class * change;
                }
            }
            if steepest < TOLERANCE {
                break;
            }
        }
        svm
    }
}

/// The one-class machine of Schölkopf et al., with a Gaussian kernel.
pub struct OneClassSvm {
    /// With weights that sum to one.
    supports: Vec<(f32, Vec<f32>)>,
    gamma: f32,
    /// The [density](Self::density) on the boundary of the class.
    pub boundary: f32,
}

impl OneClassSvm {
    /// The kernel is `exp(-gamma × distance²)`. At most the share `nu` of the points, of which there
    /// is at least one, end up outside.
    pub fn fit(points: &[Vec<f32>], gamma: f32, nu: f32) -> Self {
        let row = |a: &Vec<f32>| points.iter().map(|b| (-gamma * squared_distance(a, b)).exp()).collect();
        let (kernel, count): (Vec<Vec<f32>>, _) = (points.iter().map(row).collect(), points.len());
        let (cap, mut weights) = (1.0 / (nu * count as f32), vec![1.0 / count as f32; count]);
        let mut densities: Vec<f32> = kernel.iter().map(|row| dot(row, &weights)).collect();
        let mut boundary = 1.0;
        // Weight moves from the densest point that has some to the loneliest that has room.
        for _ in 0..MAX_PASSES * count {
            let (from, high) =
                highest((0..count).map(|at| if weights[at] > 0.0 { densities[at] } else { -2.0 }));
            let (to, low) =
                highest((0..count).map(|at| if weights[at] < cap { -densities[at] } else { -2.0 }));
            boundary = (high - low.max(-1.0)) / 2.0;
            if high + low < TOLERANCE / 10.0 {
                break;
            }
            let amount = ((high + low) / (2.0 - 2.0 * kernel[from][to]).max(1e-9))
                .min(weights[from])
                .min(cap - weights[to]);
            (weights[from], weights[to]) = (weights[from] - amount, weights[to] + amount);
            add_scaled(&mut densities, &kernel[from], -amount);
            add_scaled(&mut densities, &kernel[to], amount);
        }
        let supports = weights.into_iter().zip(points.iter().cloned()).filter(|(weight, _)| *weight > 0.0);
        Self { supports: supports.collect(), gamma, boundary }
    }

    /// From zero far from the class to at most one.
    pub fn density(&self, point: &[f32]) -> f32 {
        self.supports
            .iter()
            .map(|(weight, support)| weight * (-self.gamma * squared_distance(support, point)).exp())
            .sum()
    }
}
