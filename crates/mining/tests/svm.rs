//! Both machines against scikit-learn. `bench/svm_reference.py` makes the reference.

use findspot_mining::vector::dot;
use findspot_mining::{LinearSvm, OneClassSvm};

/// Points, signed costs, probes, and the linear and the one-class decision on each probe.
type Case = (Vec<Vec<f32>>, Vec<f32>, Vec<Vec<f32>>, Vec<f32>, Vec<f32>);

#[test]
fn decisions_agree_with_scikit_learn() {
    let cases: Vec<Case> = serde_json::from_str(include_str!("svm_reference.json")).unwrap();
    assert_eq!(cases.len(), 4);
    for (points, costs, probes, linear, one_class) in cases {
        let (plane, class) = (LinearSvm::fit(&points, &costs), OneClassSvm::fit(&points, 0.5, 0.3));
        for ((probe, linear), one_class) in probes.iter().zip(linear).zip(one_class) {
            assert!((dot(&plane.weights, probe) + plane.bias - linear).abs() < 5e-3);
            assert!((class.density(probe) - class.boundary - one_class).abs() < 1e-3);
        }
    }
}

#[test]
fn one_point_or_many_equal_ones_lie_on_the_boundary() {
    for count in [1, 9] {
        let class = OneClassSvm::fit(&vec![vec![1.0, 2.0]; count], 1.0, 0.5);
        assert!(
            (class.density(&[1.0, 2.0]) - class.boundary).abs() < 1e-5 && class.density(&[3.0, 2.0]) < 0.02
        );
    }
}
