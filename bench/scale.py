"""The cost of the trees and of a search on a library, and on one ten times its size.

The larger library is synthetic: each photo comes ten times, with its vectors mixed with those of others.
"""

import argparse
import shutil
import sqlite3
import tempfile
from pathlib import Path

import numpy as np

from common import build, findspot, lines, measure, median

FACTOR = 10
OWN_SHARE = 0.7
HEAD_BYTES = 40  # of a row; see docs/library.md


def multiply(library: Path) -> None:
    rng = np.random.default_rng(0)
    with sqlite3.connect(library / "catalog.sqlite") as database:
        photos = database.execute("SELECT first_row, regions, masks FROM photos JOIN masks ON photo = id").fetchall()
        count = max(first + 1 + regions for first, regions, _ in photos)
        rows = np.fromfile(library / "regions.bin", np.uint8).reshape(count, -1)
        vectors = rows[:, HEAD_BYTES:].view(np.int8) * rows[:, :4].view(np.float32)
        for copy in range(1, FACTOR):
            mixed = OWN_SHARE * vectors + (1 - OWN_SHARE) * rng.permutation(vectors)
            mixed *= np.linalg.norm(vectors, axis=1, keepdims=True) / np.linalg.norm(mixed, axis=1, keepdims=True)
            steps = np.abs(mixed).max(axis=1, keepdims=True) / 127
            rows[:, :4], rows[:, HEAD_BYTES:] = (
                steps.view(np.uint8),
                (mixed / steps).round().astype(np.int8).view(np.uint8),
            )
            with (library / "regions.bin").open("ab") as file:
                rows.tofile(file)
            for first, regions, masks in photos:
                values = (rng.bytes(32), copy * count + first, regions)
                photo = database.execute("INSERT INTO photos VALUES (NULL, ?, ?, ?, 1, 1, NULL)", values).lastrowid
                database.execute("INSERT INTO masks VALUES (?, ?)", (photo, masks))
                path = f"/synthetic/{photo}.jpg".encode()
                database.execute(
                    "INSERT INTO files (path, size, modified_ns, photo) VALUES (?, 0, 0, ?)", (path, photo)
                )
    database.close()


def report(library: Path, example: Path) -> float:
    status, learn = lines(library, "status")[0], measure(findspot(library, "learn"))
    print(f"{status['photos']} photos\n  {'learn':24}{learn.seconds:7.2f} s{learn.peak_mb:7.0f} MB")
    box = f'like:"{example}"@0.1,0.2,0.5,0.9'
    commands: dict[str, list[object]] = {
        "box": ["search", box, "--top", 30],
        "box, region tree": ["search", box, "--via", "region-tree"],
        "clusters": ["clusters"],
    }
    if status["features"] == "siglip2":
        commands["text"] = ["search", "red car", "--top", 30]
    for name, command in commands.items():
        print(f"  {name:24}{median(findspot(library, *command)).seconds:7.2f} s", flush=True)
    return learn.seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path, help="it is not changed")
    parser.add_argument("example", type=Path, help="a photo to search by")
    arguments = parser.parse_args()
    build()
    with tempfile.TemporaryDirectory() as scratch:
        library = shutil.copytree(arguments.library, Path(scratch) / "library")
        small = report(library, arguments.example)
        multiply(library)
        print(f"the trees cost {report(library, arguments.example) / small:.1f} times as much")


if __name__ == "__main__":
    main()
