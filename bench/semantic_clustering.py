"""The experiment of Liu, Chen and Zhang against their three baselines, as a table and a plot."""

import argparse
import csv
import json
import tempfile
from collections import defaultdict
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

from baselines import BLOBWORLD_WEIGHTS, ROUNDS, SCOPES, centred, clustering_points, genetic_centres, mars
from common import build, lines
from library import Vectors

Curves = dict[str, list[list[float]]]

STYLES = {
    "one-class, semantic": ("semantic clusters", "#d1495b", "o-"),
    "one-class, by distance": ("clusters by distance", "#00798c", "s-"),
    "one-class, everything": ("everything", "#edae49", "^-"),
    "MARS": ("MARS, whole image", "#8d96a3", "v-"),
    "linear, semantic": ("semantic clusters, default learner", "#222222", "o--"),
}


def best_mars(folder: Path, vectors: Vectors, features: str) -> list[list[float]]:
    """With the best of a few floors, chosen on the scored queries themselves."""
    wholes = vectors.wholes * BLOBWORLD_WEIGHTS if features == "blobworld" else centred(vectors.wholes)
    holders = defaultdict(set)
    for row in csv.DictReader((folder / "objects.csv").read_text().splitlines()):
        holders[row["label"]].add(row["image"])
    queries = [
        (vectors.images.index(row["image"]), np.array([image in holders[row["label"]] for image in vectors.images]))
        for row in csv.DictReader((folder / "queries.csv").read_text().splitlines())
    ]
    tries = [np.mean([mars(wholes, *query, floor) for query in queries], axis=0) for floor in (0.03, 0.3, 3)]
    return [[float(value) for value in row] for row in max(tries, key=lambda figures: figures[-1, -1])]


def plot(curves: Curves, title: str, out: Path) -> None:
    figure, axes = plt.subplots(1, ROUNDS + 1, figsize=(12, 3.4), sharey=True, layout="constrained")
    for number, panel in enumerate(axes):
        for name, (label, colour, marks) in STYLES.items():
            panel.plot(SCOPES, curves[name][number], marks, color=colour, label=label, markersize=4, linewidth=1.2)
        panel.set(title=f"round {number}" if number else "first answer", xticks=SCOPES, xlabel="photos")
        panel.grid(alpha=0.25)
    axes[0].set_ylabel(f"precision, {title}")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=len(STYLES), frameon=False)
    figure.savefig(out, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path, help="a labelled set of whole-photo queries, such as Corel-10K")
    parser.add_argument("features", choices=("siglip2", "blobworld"))
    parser.add_argument("--keep", type=Path, required=True, help="the scratch library")
    parser.add_argument("--log", type=int, default=1200, help="simulated searches")
    parser.add_argument("--plot", type=Path, required=True)
    arguments = parser.parse_args()
    build()
    evaluation = ("eval", arguments.set, "--features", arguments.features, "--keep", arguments.keep)
    rows = lines(arguments.keep, *evaluation, "--log", arguments.log)
    vectors, count = Vectors(arguments.keep), next(int(row["clusters"]) for row in rows if row["query"] == "log")
    centres = genetic_centres(clustering_points(vectors, arguments.features), count, np.random.default_rng(0))
    with tempfile.NamedTemporaryFile("w") as file:
        json.dump([(vectors.images[vectors.places[at][0]], vectors.places[at][1]) for at in centres], file)
        file.flush()
        rows += lines(arguments.keep, *evaluation, "--centres", file.name)

    curves: Curves = defaultdict(list, MARS=best_mars(arguments.set, vectors, arguments.features))
    shares = {"MARS": 1.0}
    for row in rows:
        name = f"{row['query']}, {row['method']}"
        if "round" in row:
            curves[name].append([row[f"P@{scope}"] for scope in SCOPES])
            shares[name] = row["share"]
        elif row["query"] in ("log", "buckets"):
            print(row)
    for name, rounds in curves.items():
        print(f"{name:24}searched {shares[name]:6.1%}  P@30 by round", *(f"{figures[-1]:.3f}" for figures in rounds))
    plot(curves, arguments.features, arguments.plot)


if __name__ == "__main__":
    main()
