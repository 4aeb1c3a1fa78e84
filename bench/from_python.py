"""Times the Python package beside the engine that it wraps, on the same photos and queries."""

import argparse
import json
import random
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import findspot
from common import RELEASE, build, measure
from common import findspot as command
from scale_set import held_out
from serving import WORDS

ROUNDS = 3


def indexing(folder: Path) -> None:
    engine, python = [], []
    for _ in range(ROUNDS):
        with tempfile.TemporaryDirectory() as scratch:
            engine.append(measure(command(Path(scratch, "engine"), "index", folder)).seconds)
            started = time.perf_counter()
            added = findspot.Library(Path(scratch, "python"), progress=False).index(folder).added
            python.append(time.perf_counter() - started)
    show(f"indexing {added} photos, s", engine, python)


def searching(path: Path, count: int) -> None:
    """Each query goes to one side and then to the other, in turns, so that both meet the same machine."""
    rng, library = random.Random(0), findspot.Library(path, progress=False)
    regions = [f"like:id:{id}#{at + 1}" for id, _, regions in held_out(path) for at in range(regions)]
    timer = [RELEASE / "examples" / "search", path]
    with subprocess.Popen(timer, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:

        def in_engine(query: str) -> float:
            assert process.stdin and process.stdout
            print(query, file=process.stdin, flush=True)
            return 1000 * float(json.loads(process.stdout.readline()))

        def in_python(query: str) -> float:
            started = time.perf_counter()
            library.search(query, 30)
            return 1000 * (time.perf_counter() - started)

        for name, queries in (("a region", regions), ("text", WORDS)):
            times: list[list[float]] = [[], []]
            for at, query in enumerate(rng.sample(queries, min(count, len(queries)))):
                for side in (at % 2, 1 - at % 2):
                    time.sleep(0.002)
                    times[side].append((in_engine, in_python)[side](query))
            show(f"{name}, ms", *times)


def show(name: str, engine: list[float], python: list[float]) -> None:
    own, wrapped = statistics.median(engine), statistics.median(python)
    print(f"{name:28} engine {own:7.2f}  Python {wrapped:7.2f}  {100 * (wrapped / own - 1):+.1f}%", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--index", type=Path, metavar="FOLDER", help="photos to index")
    parser.add_argument("--search", type=Path, nargs="*", default=[], metavar="LIBRARY", help="siglip2 libraries")
    parser.add_argument("--count", type=int, default=300, help="queries of each kind")
    arguments = parser.parse_args()
    build()
    if arguments.index:
        indexing(arguments.index)
    for library in arguments.search:
        searching(library, arguments.count)


if __name__ == "__main__":
    main()
