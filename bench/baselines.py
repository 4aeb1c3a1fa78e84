"""The two baselines of Liu, Chen and Zhang that are no part of findspot."""

import numpy as np
from numpy.typing import NDArray

from library import Floats, Vectors

SCOPES = (6, 12, 18, 24, 30)
ROUNDS = 4
SAMPLE, POPULATION, GENERATIONS = 20_000, 8, 25
BLOBWORLD_WEIGHTS = np.array([0.7] * 27 + [1.8, 1.8, 1.8, 0.25, 0.25], np.float32)
CONTEXT = 0.6

Indices = NDArray[np.intp]


def centred(vectors: Floats) -> Floats:
    offsets = vectors - vectors.mean(axis=0)
    return np.asarray(offsets / np.linalg.norm(offsets, axis=1, keepdims=True))


def clustering_points(vectors: Vectors, features: str) -> Floats:
    """Regions under the distance that findspot clusters by, in at most 96 principal components."""
    if features == "blobworld":
        return vectors.regions * BLOBWORLD_WEIGHTS
    points = centred(centred(vectors.regions) + CONTEXT * centred(vectors.wholes)[[at for at, _ in vectors.places]])
    return np.asarray(points @ np.linalg.eigh(points.T @ points)[1][:, -96:])


def genetic_centres(points: Floats, count: int, rng: np.random.Generator) -> Indices:
    """Picks `count` of the points so as to minimise the summed distance to the nearest."""
    sample = rng.choice(len(points), min(SAMPLE, len(points)), replace=False)
    points = points[sample]
    squares = (points**2).sum(axis=1)

    def nearest(centres: Indices) -> tuple[Indices, Floats]:
        gaps = squares[centres] - 2 * points @ points[centres].T
        choices = gaps.argmin(axis=1)
        return choices, np.sqrt(np.maximum(gaps[np.arange(len(points)), choices] + squares, 0))

    def child(mother: Indices, father: Indices) -> Indices:
        # Each parent gives the centres on its side of a random plane.
        sides = points @ rng.standard_normal((points.shape[1],), np.float32)
        low = sides < np.median(sides)
        centres = rng.permutation(np.concatenate([mother[low[mother]], father[~low[father]]]))[: count - count // 50]
        # Mutations: new centres where points are badly served, and each moves to the middle of its cluster.
        distances = np.asarray(nearest(centres)[1], np.float64)
        fresh = rng.choice(len(points), count - len(centres), replace=False, p=distances / distances.sum())
        centres = np.concatenate([centres, fresh])
        choices, sums = nearest(centres)[0], np.zeros((count, points.shape[1]), np.float32)
        np.add.at(sums, choices, points)
        means = sums[choices] / np.bincount(choices)[choices, None]
        outermost_first = np.argsort(-((points - means) ** 2).sum(axis=1))
        centres[choices[outermost_first]] = outermost_first
        return centres

    def rated(centres: Indices) -> tuple[float, Indices]:
        return float(nearest(centres)[1].sum()), centres

    population = [rated(rng.choice(len(points), count, replace=False)) for _ in range(POPULATION)]
    for _ in range(GENERATIONS):
        parents = rng.integers(POPULATION, size=(POPULATION, 2))
        population += [rated(child(population[a][1], population[b][1])) for a, b in parents]
        population = sorted(population, key=lambda member: member[0])[:POPULATION]
    return sample[population[0][1]]


def mars(wholes: Floats, query: int, relevant: NDArray[np.bool_], floor: float) -> list[list[float]]:
    """Precision by round and scope. `floor` is added to each spread, as a share of the library's own.

    As in findspot, photos with a yes come first and those with a no last.
    """
    votes, usual = np.zeros(len(wholes)), wholes.std(axis=0) + 1e-6
    centre, weights, figures = wholes[query], np.ones_like(usual), []
    for _ in range(ROUNDS + 1):
        ranking = np.lexsort((((wholes - centre) ** 2) @ weights, -votes))
        shown = ranking[ranking != query][: SCOPES[-1]]
        figures.append([float(relevant[shown[:scope]].mean()) for scope in SCOPES])
        votes[shown] = np.where(relevant[shown], 1, -1)
        positives = wholes[[query, *np.flatnonzero(votes > 0)]]
        centre, weights = positives.mean(axis=0), 1 / (positives.std(axis=0) + floor * usual.mean())
    return figures
