"""Plain results. Their fields are those that the command line prints under `--json`."""

import dataclasses
import json
import logging
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Report = TypeVar("Report", bound="DataclassInstance")


def built(kind: type[Report], values: dict[str, Any], **more: object) -> Report:
    return kind(**{field.name: values.get(field.name) for field in dataclasses.fields(kind)} | more)


def parsed(kind: type[Report], text: str, **more: object) -> Report:
    return built(kind, json.loads(text), **more)


@dataclass(frozen=True)
class Skipped:
    """An image or a folder that could not be read."""

    path: Path
    cause: str


def logged(files: Iterable[tuple[str, str]]) -> list[Skipped]:
    skipped = [Skipped(Path(path), cause) for path, cause in files]
    for file in skipped:
        # As a repr, a name cannot steer the terminal.
        logging.getLogger("findspot").warning("skipped %r: %s", str(file.path), file.cause)
    return skipped


@dataclass(frozen=True)
class IndexReport:
    """Photos `added`; and files that were `copies` or moves, `unchanged`, `removed` or `skipped`."""

    added: int
    copies: int
    unchanged: int
    removed: int
    skipped: list[Skipped]


@dataclass(frozen=True)
class Status:
    """What a library holds. `photos` counts distinct contents, and `bytes` is its size on disk."""

    features: str
    photos: int
    files: int
    regions: int
    offline: int
    skipped: int
    bytes: int
    folders: list[Path]


@dataclass(frozen=True)
class Keyword:
    """A word that stands for examples. `keyword:WORD` searches for it."""

    word: str
    examples: int
    counterexamples: int


@dataclass(frozen=True)
class SavedSearch:
    """A search that takes judgements, and how many it has."""

    name: str
    query: str
    yes: int
    no: int


@dataclass(frozen=True)
class LearnReport:
    """What `Library.learn` built."""

    photos: int
    region_clusters: int
    photo_clusters: int
    semantic_clusters: int
    outlier_groups: int
    seconds: float


@dataclass(frozen=True)
class ExportReport:
    """The files with a photo that were exported, and their regions."""

    files: int
    regions: int


@dataclass(frozen=True)
class ImportReport:
    """Photos `added`, and files whose photo was `known` already."""

    added: int
    known: int


@dataclass(frozen=True)
class CocoReport:
    """What a file of COCO labels holds."""

    categories: int
    photos: int
    annotations: int


@dataclass(frozen=True)
class WorkReport:
    """The user's work that was exported, or that an import added."""

    keywords: int
    searches: int
    judgements: int
