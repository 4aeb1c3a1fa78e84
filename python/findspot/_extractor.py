"""Regions and vectors as arrays."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

from . import _inputs, _native
from ._inputs import AnyImage, AnyPath, Features
from ._progress import Bars, Progress

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Floats: TypeAlias = "NDArray[np.float32]"


@dataclass(frozen=True, eq=False)
class Extraction:
    """One photo's regions, the largest first. Row `n` of each array is the region that queries call `#n+1`."""

    size: tuple[int, int]
    """The upright photo's width and height."""
    masks: "NDArray[np.bool_]"
    """Regions × rows × columns: a grid over the whole photo, or under `fine_masks` its pixels."""
    boxes: Floats
    """Regions × 4: left, top, right and bottom, in fractions of the photo."""
    vectors: Floats
    """Regions × dimensions."""
    whole: Floats
    """The vector of the photo as a whole."""
    box_vectors: Floats
    """One for each box that was asked about, comparable with `vectors`."""


class Extractor:
    """Cuts images into regions and describes them, as indexing does. The first one fetches its model.

    A call takes all cores, or under `one_core` just one, which is faster when each core has a thread or a process that
    extracts. `model_dir` is a folder with the model's files, in place of a download.
    """

    def __init__(
        self,
        features: Features = "siglip2",
        *,
        one_core: bool = False,
        model_dir: "AnyPath | None" = None,
        progress: Progress = None,
    ) -> None:
        self.features, self._one_core, self._model_dir = features, one_core, _inputs.optional_path(model_dir)
        with Bars(progress) as bars:
            self._native = _native.Extractor(features, self._model_dir, one_core, bars)

    @property
    def dimensions(self) -> int:
        """The length of a vector."""
        return self._native.dimensions()

    def extract(
        self, image: AnyImage, boxes: Iterable[Sequence[float]] = (), *, fine_masks: bool = False
    ) -> Extraction:
        """Describes a path, a file's bytes, a PIL image, or an array of height × width (× 3 or 4) in RGB.

        Each of `boxes` gets a vector too. `fine_masks` follow the photo's edges, at its full size.
        """
        import numpy as np

        found = self._native.extract(_inputs.image(image), [[*map(float, box)] for box in boxes], fine_masks)
        return Extraction(
            size=found["size"],
            masks=np.frombuffer(found["masks"], np.bool_).reshape(-1, *found["grid"]).copy(),
            boxes=floats(found["boxes"], 4),
            vectors=floats(found["vectors"], self.dimensions),
            whole=floats(found["whole"], self.dimensions)[0],
            box_vectors=floats(found["box_vectors"], self.dimensions),
        )

    __call__ = extract

    def text(self, words: str | Iterable[str]) -> Floats:
        """A unit vector for a text, or a row for each of several. Only `siglip2` has them."""
        if isinstance(words, str):
            return self.text([words]).ravel()
        return floats(self._native.describe_texts(list(words)), self.dimensions)

    def __getstate__(self) -> tuple[Features, str | None, bool]:
        return self.features, self._model_dir, self._one_core

    def __setstate__(self, state: tuple[Features, str | None, bool]) -> None:
        self.features, self._model_dir, self._one_core = state
        self._native = _native.Extractor(*state, Bars(False))

    def __repr__(self) -> str:
        return f"Extractor({self.features!r})"


def floats(data: bytes, width: int) -> Floats:
    import numpy as np

    return np.frombuffer(data, np.float32).reshape(-1, width).copy()
