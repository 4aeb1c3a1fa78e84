"""Progress bars, in a terminal or a notebook."""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, NoReturn, TypeAlias

if TYPE_CHECKING:
    from tqdm import tqdm
    from typing_extensions import Self

# True or False for bars or none, None for bars where someone is watching, or a function of a stage, done and total.
Progress: TypeAlias = bool | Callable[[str, int, int], object] | None


class Bars:
    """One for each stage of a job, as the job reports them."""

    def __init__(self, wanted: Progress) -> None:
        self._wanted, self._stage = wanted, ""
        self._bar: tqdm[NoReturn] | None = None

    def __call__(self, stage: str, unit: str, done: int, total: int) -> None:
        if callable(self._wanted):
            self._wanted(stage, done, total)
        elif self._wanted or (self._wanted is None and is_watched()):
            if self._bar is None or stage != self._stage:
                self.__exit__()
                self._bar, self._stage = new_bar(stage, unit, done, total), stage
            self._bar.update(done - self._bar.n)

    def __enter__(self) -> "Self":
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()


def is_watched() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


def new_bar(stage: str, unit: str, done: int, total: int) -> "tqdm[NoReturn]":
    # As text, a bar needs no notebook widgets.
    from tqdm import tqdm

    if not total:
        return tqdm(desc=stage, bar_format="{desc}", leave=False)
    return tqdm(desc=stage, unit=unit, unit_scale=unit in {"B", "row"}, initial=done, total=total)
