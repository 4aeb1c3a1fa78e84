"""What a search finds, and how it shows in a notebook."""

import base64
import html
import io
import json
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, SupportsIndex, overload

from . import _native
from ._errors import InputError, PhotoError

if TYPE_CHECKING:
    import PIL.Image

MOST_SHOWN = 60
TILE = (280, 220)
MOST_SIDE = 8192


@dataclass(frozen=True)
class Region:
    """Where a photo met a `term`.

    `id` is the region's number in its photo, from 1. `box` is left, top, right and bottom, in fractions of the upright
    photo.
    """

    id: int
    box: tuple[float, float, float, float]
    term: str


class Hit:
    """A photo that a search found. It can stand wherever a path can."""

    __slots__ = ("_hit",)

    def __init__(self, hit: _native.Hit) -> None:
        self._hit = hit

    @property
    def path(self) -> Path:
        """The photo's file, as an absolute path."""
        return Path(self._hit.path())

    @property
    def score(self) -> float:
        """From 0 to 1. A match has at least 0.5."""
        return self._hit.score()

    @property
    def regions(self) -> list[Region]:
        """The region that met each positive term, in the query's order."""
        return [Region(each["id"], tuple(each["box"]), each["term"]) for each in json.loads(self._hit.regions())]

    @property
    def id(self) -> str:
        """The start of the photo's content hash, which is the same in every library."""
        return self._hit.id()

    @property
    def size(self) -> tuple[int, int]:
        """The upright photo's width and height."""
        return self._hit.size()

    @property
    def is_match(self) -> bool:
        """Whether it lies before the place where matches end."""
        return self._hit.is_match()

    @property
    def judgement(self) -> bool | None:
        """What this search was told of the photo, if anything."""
        return self._hit.judgement()

    @property
    def copies(self) -> list[Path]:
        """Other files with the same content."""
        return [Path(copy) for copy in self._hit.copies()]

    def picture(self, width: int = 640, height: int = 640) -> "PIL.Image.Image":
        """The photo, scaled to fit, with its regions outlined."""
        from PIL import Image

        if not (0 < width <= MOST_SIDE and 0 < height <= MOST_SIDE):
            raise InputError(f"a picture's sides are from 1 to {MOST_SIDE} pixels")
        [jpeg] = _native.pictures([self._hit], width, height)
        if jpeg is None:
            raise PhotoError(f"{self.path} cannot be opened now")
        return Image.open(io.BytesIO(jpeg))

    def __fspath__(self) -> str:
        return self._hit.path()

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Hit):
            return NotImplemented
        return (self.path, self.score, self.regions) == (other.path, other.score, other.regions)

    def __hash__(self) -> int:
        return hash(self.id)

    def __repr__(self) -> str:
        return f"Hit(path={os.fspath(self)!r}, score={self.score:.3f}, regions={[each.id for each in self.regions]})"

    def _caption(self) -> str:
        verdict = {True: "yes", False: "no", None: f"{self.score:.2f}"}[self.judgement]
        return " ".join([verdict, self.path.name, *(f"#{region.id}" for region in self.regions)])

    def _repr_html_(self) -> str:
        return figures([self], [self._caption()], (2 * TILE[0], 2 * TILE[1]))


class Hits(list[Hit]):
    """A list of hits, the best first. A notebook shows the first 60 as pictures.

    `matches` counts the photos that match, listed or not; under `more_matches` there may be more than that. `recalled`
    counts the earlier searches whose judgements shaped the answer.
    """

    def __init__(
        self, hits: Iterable[Hit] = (), matches: int = 0, more_matches: bool = False, recalled: int = 0
    ) -> None:
        super().__init__(hits)
        self.matches, self.more_matches, self.recalled = matches, more_matches, recalled

    @overload
    def __getitem__(self, place: SupportsIndex) -> Hit: ...
    @overload
    def __getitem__(self, place: slice) -> "Hits": ...
    def __getitem__(self, place: SupportsIndex | slice) -> "Hit | Hits":
        if isinstance(place, slice):
            return Hits(super().__getitem__(place), self.matches, self.more_matches, self.recalled)
        return super().__getitem__(place)

    def _repr_html_(self) -> str:
        shown = self[:MOST_SHOWN]
        return figures(shown, [f"[{place}] {hit._caption()}" for place, hit in enumerate(shown)], TILE, len(self))


@dataclass(frozen=True)
class Cluster:
    """Regions or photos that belong together. `cluster:ID` searches for more like them.

    `size` counts its members, `photos` those that they lie in, and `children` the clusters right below it. `names` are
    words that fit it. A semantic cluster has the `term` that it was learnt from, and an outlier group a `degree`.
    """

    id: int
    size: int
    photos: int
    children: int
    names: list[str]
    term: str | None
    degree: float | None
    representative: Hit

    def _caption(self) -> str:
        return f"cluster:{self.id} {self.term or ', '.join(self.names)} ({self.size})"

    def _repr_html_(self) -> str:
        return Clusters([self])._repr_html_()


class Clusters(list[Cluster]):
    """A list of clusters, which a notebook shows by their representatives."""

    def _repr_html_(self) -> str:
        shown = self[:MOST_SHOWN]
        return figures([each.representative for each in shown], [each._caption() for each in shown], TILE, len(self))


def figures(hits: Sequence[Hit], captions: list[str], size: tuple[int, int], total: int = 1) -> str:
    def figure(jpeg: bytes | None, caption: str) -> str:
        # A name that is not UTF-8 could not be saved in the notebook, and a dollar sign would start a formula.
        text = html.escape(caption.encode(errors="replace").decode()).replace("$", "<span>$</span>")
        picture = "cannot be opened now"
        if jpeg is not None:
            picture = f'<img alt="" style="margin:0" src="data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}">'
        return (
            f'<figure style="margin:0;width:{size[0]}px;text-align:center">{picture}'
            f'<figcaption style="font-size:smaller;overflow-wrap:anywhere">{text}</figcaption></figure>'
        )

    tiles = "".join(map(figure, _native.pictures([hit._hit for hit in hits], *size), captions))
    rest = f"<p>and {total - len(hits)} more</p>" if total > len(hits) else ""
    return f'<div style="display:flex;flex-wrap:wrap;align-items:flex-end;gap:8px">{tiles or "nothing"}</div>{rest}'
