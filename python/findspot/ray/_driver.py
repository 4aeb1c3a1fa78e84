"""Hands files to Ray Data, and stores the shards that come back."""

import logging
import pickle
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass
from typing import Any, cast

from .. import _inputs, _native
from .._errors import FindspotError, InputError
from .._inputs import AnyPath, Features, Paths
from .._library import Library
from .._progress import Bars, Progress
from .._reports import Skipped, logged
from . import _worker
from ._cluster import connected

# A task makes one shard. Its files are what a lost worker costs, and what the last one keeps the others waiting for.
FILES_PER_TASK = (8, 1024)
TASKS_PER_CORE = 32


@dataclass
class RayReport:
    """The files whose photos this run `extracted`, the files that were `done` before, and all that are `skipped`."""

    extracted: int
    done: int
    skipped: list[Skipped]


def index(
    folders: Paths,
    shards: AnyPath,
    *,
    library: "Library | AnyPath | None" = None,
    features: Features | None = None,
    address: str | None = None,
    model_dir: "AnyPath | None" = None,
    progress: Progress = None,
) -> RayReport:
    """Extracts the photos in `folders` on a Ray cluster, and writes their regions into the folder `shards`.

    Files that are in a shard already are left out, so a second call resumes a stopped run, or adds what is new. Files
    that cannot be read are logged and reported. With a `library`, the shards are then merged into that.

    `features` defaults to the library's extractor, or else to `siglip2`. `address` defaults to the cluster that Ray is
    connected to, then to `RAY_ADDRESS`; with neither, a Ray starts on this machine, on loopback and without usage
    reports. `model_dir` is a folder with the model's files on every node, in place of a download.
    """
    if library is not None and not isinstance(library, Library):
        library = Library(library, features, model_dir=model_dir, progress=progress)
    name = features or (library.features if library else "siglip2")
    if library and library.features != name:
        raise InputError(f"{library.path} has the extractor {library.features}, and not {name}")
    if not (named := _inputs.paths(folders)):
        raise InputError("name a folder of photos")
    with Bars(progress) as bars:
        roots, files, done, skipped = _native.backlog(named, _inputs.path(shards), name, bars)
        report, finished = RayReport(0, done, logged(skipped)), 0
        if files:
            with connected(address), closing(outcomes(files, roots, name, _inputs.optional_path(model_dir))) as tasks:
                bars("extracting", "file", 0, len(files))
                for count, shard, photos, skipped in tasks:
                    _native.store_shard(shard, _inputs.path(shards))
                    report.extracted, finished = report.extracted + photos, finished + count
                    report.skipped += logged(skipped)
                    bars("extracting", "file", finished, len(files))
    if library and (files or done):
        library.import_regions(shards, arrange=False)
        # Earlier shards may name files that have gone since.
        library.index(roots)
    return report


def outcomes(
    files: list[str], folders: list[str], features: str, model_dir: str | None
) -> Generator[tuple[int, bytes, int, list[tuple[str, str]]], None, None]:
    """For each task as it ends: how many files it had, its shard, its photos, and the files that it skipped."""
    import ray.data

    cores = max(1, int(ray.cluster_resources().get("CPU", 0)))
    size = min(max(len(files) // (TASKS_PER_CORE * cores), FILES_PER_TASK[0]), FILES_PER_TASK[1])
    waiting = dict(enumerate(files[at : at + size] for at in range(0, len(files), size)))
    ledger = ray.remote(num_cpus=0, max_restarts=-1, max_task_retries=-1)(_worker.Ledger).remote()
    order = _worker.Order(folders, features, model_dir, _native.VERSION, ledger)
    logging.getLogger("ray.data").setLevel(logging.ERROR)
    # Names need not be UTF-8, so they travel as bytes.
    tasks = [{"number": number, "files": pickle.dumps(some)} for number, some in waiting.items()]
    dataset = ray.data.from_items(tasks, override_num_blocks=len(tasks))
    dataset.context.enable_progress_bars = False
    try:
        # Each worker has its next task at hand, or it would idle while Ray Data hears of the last.
        pool = ray.data.ActorPoolStrategy(
            min_size=1, initial_size=min(cores, len(tasks)), max_tasks_in_flight_per_actor=2
        )
        results = dataset.map(_worker.Worker, fn_constructor_args=[_worker.extract, order], compute=pool, num_cpus=1)
        for batch in results.iter_batches(prefetch_batches=0, batch_size=1, batch_format="pyarrow"):
            [row] = cast(Any, batch).to_pylist()
            if isinstance(outcome := pickle.loads(row["outcome"]), Exception):
                raise outcome
            shard, photos, skipped = outcome
            yield len(waiting.pop(row["number"])), shard, photos, skipped
    except ray.exceptions.RayError as error:
        raise FindspotError(f"the Ray job has failed, and a second run resumes it: {error}") from error
