"""Outliers by network flow against the local outlier factor, on planted two-dimensional data."""

import argparse
import json
import subprocess
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import NDArray
from sklearn.neighbors import LocalOutlierFactor

from common import RELEASE, build

BODY = 600
GROUPS = (1, 1, 1, 1, 3, 6, 12, 25)
FLOW_NEIGHBOURS = 15
LOF_NEIGHBOURS = (10, 20, 40)

Points = NDArray[np.float64]


def planted(rng: np.random.Generator) -> Points:
    """A ring that is denser on one side, then the groups, each at its own angle well outside it."""

    def polar(radii: Points, angles: Points) -> Points:
        return np.stack([radii * np.cos(angles), radii * np.sin(angles)], axis=1)

    ring = polar(rng.uniform(0.55, 1, BODY), rng.vonmises(0, 0.7, BODY))
    angles = (rng.permutation(len(GROUPS)) + rng.uniform(0, 0.4, len(GROUPS))) * 2 * np.pi / len(GROUPS)
    places = polar(rng.uniform(1.3, 1.6, len(GROUPS)), angles)
    return np.concatenate([ring, *(rng.normal(at, 0.035, (size, 2)) for at, size in zip(places, GROUPS, strict=True))])


def suspects(points: Points) -> dict[str, list[int]]:
    """For each method, as many points as were planted, the most outlying first."""
    request = json.dumps([FLOW_NEIGHBOURS, points.tolist()])
    groups = json.loads(subprocess.check_output([RELEASE / "examples" / "outliers"], input=request, text=True))
    found = {f"network flow, k = {FLOW_NEIGHBOURS}": [member for _, members in groups for member in members]}
    for count in LOF_NEIGHBOURS:
        factors = LocalOutlierFactor(count).fit(points).negative_outlier_factor_
        found[f"local outlier factor, k = {count}"] = np.argsort(factors).tolist()
    return {name: ranking[: sum(GROUPS)] for name, ranking in found.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plot", type=Path, help="draws the first of the sets")
    arguments = parser.parse_args()
    build()
    sets = [planted(np.random.default_rng(seed)) for seed in range(30)]
    results, sizes = [suspects(points) for points in sets], np.repeat(GROUPS, GROUPS)
    print(f"{'share found, by size of group':32}", *(f"{size:>5}" for size in np.unique(sizes)))
    for name in results[0]:
        caught = np.array([np.isin(BODY + np.arange(len(sizes)), result[name]) for result in results])
        print(f"{name:32}", *(f"{caught[:, sizes == size].mean():5.2f}" for size in np.unique(sizes)))
    if arguments.plot:
        figure, axes = plt.subplots(1, len(results[0]), figsize=(12, 3.2), layout="constrained")
        for panel, (name, found) in zip(axes, results[0].items(), strict=True):
            panel.scatter(*sets[0].T, s=5, color="#8d96a3")
            panel.scatter(*sets[0][found].T, s=10, color="#d1495b")
            panel.set(title=name, xticks=[], yticks=[], aspect="equal")
        figure.savefig(arguments.plot, dpi=90)


if __name__ == "__main__":
    main()
