"""The cost of learning, searching and feedback on a library, and on one ten times its size.

The larger library is synthetic: each photo comes ten times, with its vectors mixed with those of others.
"""

import argparse
import shutil
import sqlite3
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from common import RELEASE, build, findspot, lines, measure, median
from library import HEAD_BYTES, read_rows

FACTOR = 10
OWN_SHARE = 0.7


def multiply(library: Path) -> None:
    rng = np.random.default_rng(0)
    with sqlite3.connect(library / "catalog.sqlite") as database:
        photos = database.execute("SELECT first_row, regions, masks FROM photos JOIN masks ON photo = id").fetchall()
        count = max(first + 1 + regions for first, regions, _ in photos)
        rows, vectors = read_rows(library, count)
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


def fill_log(library: Path, searches: int) -> None:
    """Each search is for a region of a photo, and says yes to its first 20 hits and no to the next 10."""
    photos = [hit["path"] for hit in lines(library, "search", "name:*", "--all")]
    for number, photo in enumerate(photos[:: max(1, len(photos) // max(1, searches))][:searches]):
        query = ("search", f'like:"{photo}"#1', "--no-memory", "--top", 30, "--save", number)
        hits = [hit["path"] for hit in lines(library, *query)]
        lines(library, "refine", number, "--yes", *hits[:20], "--no", *hits[20:])


def report(library: Path, example: Path) -> None:
    # The first run waits for any that the log has set off.
    status, _, learn = lines(library, "status")[0], lines(library, "learn"), measure(findspot(library, "learn"))
    print(f"{status['photos']} photos\n  {'learn':24}{learn.seconds:7.2f} s{learn.peak_mb:7.0f} MB")
    print(f"  {'of that, the trees':24}{lines(library, 'learn')[0]['tree_seconds']:7.2f} s")
    box = f'like:"{example}"@0.1,0.2,0.5,0.9'
    hits = [hit["path"] for hit in lines(library, "search", box, "--save", "timed", "--top", 2)]
    commands: dict[str, list[object]] = {
        "box": ["search", box, "--top", 30],
        "box, region tree": ["search", box, "--via", "region-tree"],
        "box, buckets": ["search", box, "--via", "buckets", "--top", 30],
        "refine": ["refine", "timed", "--yes", hits[0], "--no", hits[1], "--top", 30],
        "clusters": ["clusters"],
    }
    if status["features"] == "siglip2":
        commands["text"] = ["search", "red car", "--top", 30]
    for name, command in commands.items():
        print(f"  {name:24}{median(findspot(library, *command)).seconds:7.2f} s", flush=True)
    rounds = subprocess.check_output([RELEASE / "examples" / "rounds", library, box], text=True)
    print(f"  {'a round, in the process':24}{float(rounds):7.3f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path, help="it is not changed")
    parser.add_argument("example", type=Path, help="a photo to search by")
    parser.add_argument("--log", type=int, default=300, help="searches to log first")
    arguments = parser.parse_args()
    build()
    with tempfile.TemporaryDirectory() as scratch:
        library = shutil.copytree(arguments.library, Path(scratch) / "library")
        fill_log(library, arguments.log)
        report(library, arguments.example)
        multiply(library)
        report(library, arguments.example)


if __name__ == "__main__":
    main()
