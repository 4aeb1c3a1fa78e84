"""Writes the decisions of scikit-learn that the tests of our support vector machines compare with."""

import json

import numpy as np
from sklearn.svm import LinearSVC, OneClassSVM

from common import ROOT

GAMMA, NU = 0.5, 0.3


def case(count: int, dimensions: int, rng: np.random.Generator) -> str:
    points, probes = (rng.uniform(-1, 1, (rows, dimensions)).round(2) for rows in (count, 8))
    classes = np.where(points[:, 0] + rng.normal(0.2, 0.4, count) > 0, 1, -1)
    costs = rng.uniform(0.05, 2, count).round(2)
    linear = LinearSVC(dual=False, tol=1e-10).fit(points, classes, costs).decision_function(probes)
    # libsvm's weights sum to nu times the points, and ours to one.
    one_class = OneClassSVM(gamma=GAMMA, nu=NU, tol=1e-8).fit(points).decision_function(probes) / (NU * count)
    parts = (points, classes * costs, probes, linear.round(5), one_class.round(5))
    return json.dumps([part.tolist() for part in parts], separators=(",", ":"))


def main() -> None:
    rng = np.random.default_rng(0)
    cases = [case(count, dimensions, rng) for count, dimensions in ((7, 2), (12, 20), (41, 3), (64, 6))]
    (ROOT / "crates/mining/tests/svm_reference.json").write_text("[\n" + ",\n".join(cases) + "\n]\n")


if __name__ == "__main__":
    main()
