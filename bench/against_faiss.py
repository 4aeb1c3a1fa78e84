"""The search for the 30 nearest regions, beside FAISS's indexes on the same vectors and one thread.

Each side tries a grid of settings, and its fastest with a recall of 0.95 counts. FAISS is handed all queries at once,
which favours it. The library is one from scale_set.py, after `findspot learn`.
"""

import argparse
import itertools
import json
import os
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import faiss
import numpy as np
from numpy.typing import NDArray

import findspot
from common import RELEASE, build
from library import HEAD_BYTES, Floats, region_rows
from scale_set import held_out
from serving import QUALITIES, WORDS

TOP, RECALL, QUERIES = 30, 0.95, 200
TRAINING, BATCH = 200_000, 100_000
INDEXES = [
    "IVF2048,SQ8",
    "PCAR320,IVF2048,PQ160x4fs,Refine(SQ8)",
    "PCAR320,IVF2048,RaBitQfs,Refine(SQ8)",
    "PCAR384,IVF2048,PQ192x4fsr,Refine(SQ8)",
    "PCAR384,IVF8192(PQ192x4fs,RFlat),PQ192x4fs,Refine(SQ8)",
    "HNSW16,SQ8",
]
EFFORTS = [int(4 * 1.3**step) for step in range(26)]
RESCORED = [45, 60, 75, 90, 135, 200, 300, 450, 700, 1000, 1500, 2200]

Numbers = NDArray[np.int64]
# From an effort and a number to rescore, to the seconds taken and the regions found.
Search = Callable[[int, int], tuple[float, Numbers]]


class Regions:
    def __init__(self, library: Path, origin: Floats) -> None:
        self.numbers, self.origin = region_rows(library), origin
        self.rows = np.memmap(library / "regions.bin", np.uint8, "r").reshape(-1, HEAD_BYTES + len(origin))

    def vectors(self, numbers: Numbers) -> Floats:
        rows = self.rows[numbers]
        centred: Floats = rows[:, HEAD_BYTES:].view(np.int8) * rows[:, :4].view(np.float32) - self.origin
        faiss.normalize_L2(centred)
        return centred

    def batches(self) -> Iterator[Floats]:
        return (self.vectors(self.numbers[at : at + BATCH]) for at in range(0, len(self.numbers), BATCH))


def fastest(search: Search, truth: Numbers, rescored: list[int]) -> str | tuple[float, str]:
    """Rescores fewer and fewer, each time with the least effort that is enough."""
    best, highest, efforts = (np.inf, ""), 0.0, EFFORTS
    for count in reversed(rescored):
        last = -1.0
        for effort in efforts:
            seconds, found = search(effort, count)
            recall = float(np.mean([np.isin(wanted, got).mean() for wanted, got in zip(truth, found, strict=True)]))
            if recall >= RECALL or seconds > 2 * best[0] or recall - last < 0.001:
                break
            last = recall
        highest, efforts = max(highest, recall), efforts[efforts.index(effort) :]
        if recall < RECALL:
            break
        seconds = min(seconds, *(search(effort, count)[0] for _ in range(2)))
        best = min(best, (seconds, f"recall {recall:.3f}, effort {effort}, {count} rescored"))
    return best if best[1] else f"its recall reached only {highest:.3f}"


def built(name: str, regions: Regions, cache: Path) -> faiss.Index:
    path = cache / f"{name}.faiss"
    if not path.exists():
        faiss.omp_set_num_threads(os.cpu_count())
        index = faiss.index_factory(len(regions.origin), name, faiss.METRIC_INNER_PRODUCT)
        sample = np.random.default_rng(0).choice(regions.numbers, TRAINING, replace=False)
        index.train(regions.vectors(np.sort(sample)))
        for batch in regions.batches():
            index.add(batch)
        faiss.write_index(index, str(path))
    faiss.omp_set_num_threads(1)
    return faiss.read_index(str(path))


def in_faiss(name: str, index: faiss.Index, regions: Regions, queries: Floats) -> Search:
    def search(effort: int, rescored: int) -> tuple[float, Numbers]:
        settings = f"efSearch={8 * effort}" if name.startswith("HNSW") else f"nprobe={effort}"
        settings += ",quantizer_k_factor_rf=2" * ("RFlat" in name)
        faiss.ParameterSpace().set_index_parameters(
            index, settings + f",k_factor_rf={rescored / TOP}" * ("Refine" in name)
        )
        started = time.perf_counter()
        found = index.search(queries, TOP)[1]
        return time.perf_counter() - started, regions.numbers[found]

    return search


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path)
    parser.add_argument("cache", type=Path, help="a folder that keeps FAISS's indexes for the next run")
    parser.add_argument("--indexes", nargs="*", default=INDEXES, help="as FAISS's factory names them")
    arguments = parser.parse_args()
    build()
    arguments.cache.mkdir(exist_ok=True)
    command = [RELEASE / "examples" / "nearest", arguments.library]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as ours:
        answers, asking = ours.stdout, ours.stdin
        assert answers and asking
        regions, rng = (
            Regions(arguments.library, np.array(json.loads(answers.readline()), np.float32)),
            np.random.default_rng(0),
        )
        examples = [first + 1 + at for _, first, count in held_out(arguments.library) for at in range(count)]
        # findspot knows the plain words' vectors, and none of these.
        texts = [f"{rng.choice(QUALITIES)} {word}" for word in rng.choice(WORDS, QUERIES, replace=False)]
        kinds: dict[str, Floats] = {
            "examples": regions.vectors(rng.choice(examples, QUERIES, replace=False)),
            "texts": findspot.Extractor().text(texts),
        }
        heaps = {kind: faiss.ResultHeap(len(queries), TOP, keep_max=True) for kind, queries in kinds.items()}
        for at, batch in zip(itertools.count(0, BATCH), regions.batches()):
            for kind, queries in kinds.items():
                products, places = faiss.knn(queries, batch, TOP, faiss.METRIC_INNER_PRODUCT)
                heaps[kind].add_result(products, regions.numbers[at + places])

        def in_findspot(queries: Floats) -> Search:
            text = json.dumps(queries.tolist())

            def search(effort: int, rescored: int) -> tuple[float, Numbers]:
                print(f"[{text}, {TOP}, {effort * len(regions.numbers) // 2048}, {rescored}]", file=asking, flush=True)
                seconds, found = json.loads(answers.readline())
                return seconds, np.array(found)

            return search

        print(f"{len(regions.numbers)} regions; ms a query")
        for name in ["findspot", *arguments.indexes]:
            index = None if name == "findspot" else built(name, regions, arguments.cache)
            for kind, queries in kinds.items():
                search = in_findspot(queries) if index is None else in_faiss(name, index, regions, queries)
                best = fastest(search, heaps[kind].I, RESCORED if index is None or "Refine" in name else [TOP])
                outcome = best if isinstance(best, str) else f"{1000 * best[0] / len(queries):6.3f}  {best[1]}"
                print(f"{name:56}{kind:10}{outcome}", flush=True)


if __name__ == "__main__":
    main()
