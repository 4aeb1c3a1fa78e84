"""Grows a library of real photos to any size, with photos that exist only as vectors.

Each synthetic photo mixes two real ones: 0.7 of one and 0.3 of the other, for the whole and for each of 12 regions.
Every tenth real photo is mixed into nothing, so that a search by it finds no variant of itself.
"""

import argparse
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from common import lines
from library import HEAD_BYTES, read_rows

OWN_SHARE = 0.7
REGIONS = 12
HELD_OUT = 10
BATCH = 2000
PER_FOLDER = 500
# Where a row has its text floor, its area and its colours.
FLOOR, AREA, PALETTE = slice(4, 6), slice(6, 8), slice(8, HEAD_BYTES)


def real_photos(library: Path) -> list[tuple[int, int, int]]:
    """Each one's id, first row and number of regions."""
    with closing(sqlite3.connect(library / "catalog.sqlite")) as database:
        return database.execute("SELECT id, first_row, regions FROM photos WHERE width > 1 ORDER BY id").fetchall()


def held_out(library: Path) -> list[tuple[str, int, int]]:
    """Each one's id as queries give it, first row and number of regions."""
    with closing(sqlite3.connect(library / "catalog.sqlite")) as database:
        query = "SELECT lower(hex(substr(hash, 1, 8))), first_row, regions FROM photos WHERE width > 1 AND id % ? = 0"
        return database.execute(query, (HELD_OUT,)).fetchall()


def mixed_palettes(own: NDArray[np.uint8], other: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Each byte holds the square roots of two colours' shares."""
    halves = [
        np.sqrt(OWN_SHARE * (own >> shift & 15) ** 2 + (1 - OWN_SHARE) * (other >> shift & 15) ** 2) for shift in (0, 4)
    ]
    palettes: NDArray[np.uint8] = (np.rint(halves[0]) + 16 * np.rint(halves[1])).astype(np.uint8)
    return palettes


def grow(library: Path, size: int) -> None:
    rng, real = np.random.default_rng(0), real_photos(library)
    count = real[-1][1] + 1 + real[-1][2]
    rows, vectors = read_rows(library, count)
    floors = rows[:, FLOOR].copy().view(np.int16)
    firsts, regions = np.array([photo[1:] for photo in real if photo[0] % HELD_OUT]).T
    with closing(sqlite3.connect(library / "catalog.sqlite")) as database, (library / "regions.bin").open("ab") as file:
        query = "SELECT first_row, masks FROM photos JOIN masks ON photo = id WHERE regions = ? LIMIT 1"
        shape, masks = database.execute(query, (REGIONS,)).fetchone()
        for done in range(len(real), size, BATCH):
            batch = min(BATCH, size - done)
            sources = []
            for chosen in rng.integers(len(firsts), size=(2, batch, 1)):
                parts = 1 + (np.arange(REGIONS) + rng.integers(REGIONS, size=(batch, 1))) % regions[chosen]
                sources.append((firsts[chosen] + np.pad(parts, ((0, 0), (1, 0)))).ravel())
            own, other = sources
            mixed = OWN_SHARE * vectors[own] + (1 - OWN_SHARE) * vectors[other]
            lengths = np.linalg.norm(mixed, axis=1, keepdims=True)
            peaks = np.abs(mixed).max(axis=1, keepdims=True) / 127
            new = rows[own]
            new[:, :4] = (peaks / lengths).view(np.uint8)
            floor = (OWN_SHARE * floors[own] + (1 - OWN_SHARE) * floors[other]) / lengths
            new[:, FLOOR] = floor.astype(np.int16).view(np.uint8)
            new[:, AREA] = np.tile(rows[shape : shape + 1 + REGIONS, AREA], (batch, 1))
            new[:, PALETTE] = mixed_palettes(rows[own, PALETTE], rows[other, PALETTE])
            new[:, HEAD_BYTES:] = np.rint(mixed / peaks).astype(np.int8).view(np.uint8)
            new.tofile(file)
            for number in range(done, done + batch):
                insert = "INSERT INTO photos (hash, first_row, regions, width, height) VALUES (?, ?, ?, 1, 1)"
                photo = database.execute(insert, (rng.bytes(32), count, REGIONS)).lastrowid
                count += 1 + REGIONS
                path = f"/synthetic/{number // PER_FOLDER}/IMG_{number}.jpg".encode()
                database.execute("INSERT INTO masks VALUES (?, ?)", (photo, masks))
                insert = "INSERT INTO files (path, size, modified_ns, photo) VALUES (?, 0, ?, ?)"
                database.execute(insert, (path, int((1e9 + 8e8 * number / size) * 1e9), photo))
        database.commit()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("real", type=Path, help="a siglip2 library; it is not changed")
    parser.add_argument("photos", type=int)
    parser.add_argument("out", type=Path, help="a new folder; run `findspot learn` on it next")
    arguments = parser.parse_args()
    shutil.copytree(arguments.real, arguments.out)
    grow(arguments.out, arguments.photos)
    print(lines(arguments.out, "status")[0])


if __name__ == "__main__":
    main()
