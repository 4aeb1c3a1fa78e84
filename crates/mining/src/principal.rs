//! Principal components.

use rayon::prelude::*;

use crate::vector::{add_scaled, dot, mean, normalize};

const ROUNDS: usize = 12;

/// About the `count` directions in which `points` vary most, as orthogonal unit vectors, by
/// subspace iteration. Directions in which nothing varies may come out as zeros.
pub fn principal_axes(points: &[Vec<f32>], count: usize) -> Vec<Vec<f32>> {
    let (centre, mut rng) = (mean(points), fastrand::Rng::with_seed(0));
    let mut axes: Vec<Vec<f32>> =
        (0..count).map(|_| centre.iter().map(|_| rng.f32() - 0.5).collect()).collect();
    for _ in 0..ROUNDS {
        axes.par_iter_mut().for_each(|axis| {
            let (middle, mut sum) = (dot(&centre, axis), vec![0.0; centre.len()]);
            points.iter().for_each(|point| add_scaled(&mut sum, point, dot(point, axis) - middle));
            *axis = sum;
        });
        orthonormalize(&mut axes);
    }
    axes
}

/// By Gram and Schmidt.
pub(crate) fn orthonormalize(axes: &mut [impl AsMut<[f32]>]) {
    for at in 0..axes.len() {
        let (earlier, [axis, ..]) = axes.split_at_mut(at) else { break };
        for other in earlier {
            let overlap = dot(axis.as_mut(), other.as_mut());
            add_scaled(axis.as_mut(), other.as_mut(), -overlap);
        }
        normalize(axis.as_mut());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_planted_directions_in_order_wherever_the_points_lie() {
        let mut rng = fastrand::Rng::with_seed(1);
        let planted = [[0.5, 0.5, 0.5, 0.5], [0.5, -0.5, 0.5, -0.5], [0.5, 0.5, -0.5, -0.5]];
        let point = |_| {
            let mut point = vec![3.0, 0.0, -2.0, 9.0];
            planted
                .iter()
                .zip([9.0, 3.0, 1.0])
                .for_each(|(axis, spread)| add_scaled(&mut point, axis, spread * (rng.f32() - 0.5)));
            point
        };
        let axes = principal_axes(&(0..2000).map(point).collect::<Vec<_>>(), 2);
        assert!(axes.iter().zip(planted).all(|(axis, planted)| dot(axis, &planted).abs() > 0.999));
    }
}
