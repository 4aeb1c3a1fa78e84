"""Reads a library's vectors. The format is in docs/library.md."""

import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

HEAD_BYTES = 40

Floats = NDArray[np.float32]


def read_rows(library: Path, count: int) -> tuple[NDArray[np.uint8], Floats]:
    """All `count` rows, and their vectors."""
    rows = np.fromfile(library / "regions.bin", np.uint8).reshape(count, -1)
    return rows, rows[:, HEAD_BYTES:].view(np.int8).astype(np.float32) * rows[:, :4].view(np.float32)


class Vectors:
    """Those of each file in a library of one flat folder."""

    def __init__(self, library: Path) -> None:
        with closing(sqlite3.connect(library / "catalog.sqlite")) as database:
            query = "SELECT path, first_row, regions FROM files JOIN photos ON photos.id = photo ORDER BY path"
            files = database.execute(query).fetchall()
        vectors = read_rows(library, max(first + 1 + regions for _, first, regions in files))[1]
        self.images = [Path(path.decode()).name for path, _, _ in files]
        self.wholes = vectors[[first for _, first, _ in files]]
        # Each region's image, as a place in `images`, and its number there.
        self.places = [(at, number) for at, (_, _, regions) in enumerate(files) for number in range(1, regions + 1)]
        self.regions = vectors[[files[at][1] + number for at, number in self.places]]


def region_rows(library: Path) -> NDArray[np.int64]:
    """The number of each region's row."""
    with closing(sqlite3.connect(library / "catalog.sqlite")) as database:
        photos = database.execute("SELECT first_row, regions FROM photos").fetchall()
    return np.concatenate([np.arange(first + 1, first + 1 + regions) for first, regions in photos])
