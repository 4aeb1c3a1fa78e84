"""What one task does."""

import functools
import os
import pickle
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .. import _native
from .._errors import FindspotError
from .._progress import Bars

# Ray runs a task again for as long as its worker dies. After this many deaths, its files are under suspicion.
DEATHS = 2
DEADLY = "its worker died each time that it was read"


class Ledger:
    """An actor that counts what has been begun and not ended."""

    def __init__(self) -> None:
        self.begun: Counter[object] = Counter()

    def begin(self, work: object) -> int:
        """Returns how often it was begun before."""
        self.begun[work] += 1
        return self.begun[work] - 1

    def end(self, work: object) -> None:
        del self.begun[work]


@dataclass
class Order:
    """What all tasks of a run share."""

    folders: list[str]
    features: str
    model_dir: str | None
    version: str
    ledger: Any


class Worker:
    def __init__(self, work: Callable[[dict[str, Any], Order], dict[str, Any]], order: Order) -> None:
        self.work, self.order = work, order

    def __call__(self, task: dict[str, Any]) -> dict[str, Any]:
        return self.work(task, self.order)


@functools.cache
def extractor(features: str, model_dir: str | None) -> _native.Extractor:
    return _native.Extractor(features, model_dir, True, Bars(False))


def extract(task: dict[str, Any], order: Order) -> dict[str, Any]:
    """An error goes back as a value, since Ray would bury its message."""
    outcome: object
    try:
        if order.version != _native.VERSION:
            raise FindspotError(f"a node has findspot {_native.VERSION}, and this machine {order.version}")
        if unseen := [folder for folder in order.folders if not os.path.exists(folder)]:
            raise FindspotError(f"a node does not see {unseen[0]}; each needs the photos at that path")
        files = pickle.loads(task["files"])
        is_suspect = deaths(task["number"], order) >= DEATHS
        outcome = shard(files, [file for file in files if is_suspect and is_deadly(file, order)], order)
    except (FindspotError, OSError) as error:
        outcome = error
    return {"number": task["number"], "outcome": pickle.dumps(outcome)}


def shard(files: list[str], deadly: list[str], order: Order) -> tuple[bytes, int, list[tuple[str, str]]]:
    causes = [(file, DEADLY if file in deadly else None) for file in files]
    return extractor(order.features, order.model_dir).shard(order.folders, causes)


def deaths(work: object, order: Order) -> int:
    import ray

    return int(ray.get(order.ledger.begin.remote(work)))


def is_deadly(file: str, order: Order) -> bool:
    """Tries it alone, unless that has ended enough workers already."""
    import ray

    if deaths(os.fsencode(file), order) >= DEATHS:
        return True
    shard([file], [], order)
    ray.get(order.ledger.end.remote(os.fsencode(file)))
    return False
