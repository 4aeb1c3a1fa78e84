"""How much must be read to meet 95% of the 30 nearest regions: of the codes' own lists, or of the region tree's leaves."""

import argparse
import sqlite3
from contextlib import closing
from pathlib import Path

import faiss
import numpy as np
from numpy.typing import NDArray

from library import Floats, read_rows, region_rows

TOP, QUERIES = 30, 500


def share_read(vectors: Floats, lists: NDArray[np.int64], queries: Floats, nearest: NDArray[np.int64]) -> float:
    sizes = np.bincount(lists)
    centres = np.zeros((len(sizes), vectors.shape[1]), np.float32)
    np.add.at(centres, lists, vectors)
    order = np.argsort(-queries @ (centres / np.maximum(sizes, 1)[:, None]).T, axis=1)
    read = np.empty_like(order)
    np.put_along_axis(read, order, np.cumsum(sizes[order], axis=1), axis=1)
    return float(np.percentile(np.take_along_axis(read, lists[nearest], axis=1), 95) / len(vectors))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path, help="after `findspot learn`")
    library = parser.parse_args().library
    with closing(sqlite3.connect(library / "catalog.sqlite")) as database:
        placements = database.execute("SELECT leaves FROM placements ORDER BY photo").fetchall()
    leaves = np.concatenate([np.frombuffer(blob, np.uint16)[1:] for (blob,) in placements]).astype(np.int64)
    numbers = region_rows(library)
    vectors = read_rows(library, numbers[-1] + 1)[1][numbers]
    vectors -= vectors.mean(axis=0)
    faiss.normalize_L2(vectors)
    queries = np.random.default_rng(0).choice(vectors, QUERIES)
    nearest = faiss.knn(queries, vectors, TOP + 1, faiss.METRIC_INNER_PRODUCT)[1][:, 1:]
    means = faiss.Kmeans(vectors.shape[1], len(np.unique(leaves)), niter=8, spherical=True, max_points_per_centroid=40)
    means.train(vectors)
    for name, lists in {"leaves": leaves, "as many by spherical k-means": means.assign(vectors)[1]}.items():
        print(f"{name:32}{share_read(vectors, lists, queries, nearest):.1%}")


if __name__ == "__main__":
    main()
