"""Indexes a folder on two Ray nodes of this machine, with one worker killed midway, beside `findspot index`.

The nodes share the machine's cores. Ray's rate is counted from its first shard to its last.
"""

import argparse
import os
import random
import tempfile
import time
from pathlib import Path

import psutil
from ray.cluster_utils import Cluster

import findspot
import findspot.ray
from common import build, measure
from common import findspot as command
from findspot.ray._cluster import private
from serving import WORDS


def on_ray(folder: Path, scratch: Path) -> None:
    marks: list[tuple[float, int]] = []
    killed: list[psutil.Process] = []

    def progress(stage: str, done: int, total: int) -> None:
        if stage == "extracting" and done:
            marks.append((time.perf_counter(), done))
            if done >= total / 2 and not killed:
                # So that it dies with work in hand.
                time.sleep(0.5)
                children = psutil.Process().children(recursive=True)
                killed.append(next(child for child in children if child.name().startswith("ray::Map")))
                killed[0].kill()

    with private():
        cluster = Cluster()
        try:
            for _ in range(2):
                cluster.add_node(num_cpus=(os.cpu_count() or 2) // 2, include_dashboard=False)
            started = time.perf_counter()
            findspot.ray.index(folder, scratch / "shards", address=cluster.address, progress=progress)
        finally:
            cluster.shutdown()  # type: ignore[no-untyped-call]
    # When the first shard arrives, each other core has nearly finished one too.
    (first, _), (last, total), begun = marks[0], marks[-1], marks[(os.cpu_count() or 2) - 1][1]
    print(f"Ray: {(total - begun) / (last - first):.1f} files/s, from {first - started:.1f} s after the call")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    build()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        seconds = measure(command(scratch / "alone", "index", folder)).seconds
        alone, merged = findspot.Library(scratch / "alone"), findspot.Library(scratch / "merged")
        print(f"findspot index: {alone.status().files / seconds:.1f} files/s", flush=True)
        on_ray(folder, scratch)
        merged.import_regions(scratch / "shards")
        rng = random.Random(0)
        photos = rng.sample(alone.search("after:1900", "all"), 50)
        queries = [*rng.sample(WORDS, 50), *(alone.like(photo, region=1) for photo in photos)]
        same = sum(alone.search(query, "all") == merged.search(query, "all") for query in queries)
        print(f"{same} of {len(queries)} queries rank every photo alike, with the same scores and regions")


if __name__ == "__main__":
    main()
