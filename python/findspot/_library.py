"""A library: what the command line does, as methods."""

import json
import operator
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal, TypeAlias

from . import _inputs, _native
from ._errors import InputError
from ._hits import Cluster, Clusters, Hit, Hits
from ._inputs import AnyImage, AnyPath, Features, Paths
from ._progress import Bars, Progress
from ._reports import (
    CocoReport,
    ExportReport,
    ImportReport,
    IndexReport,
    Keyword,
    LearnReport,
    SavedSearch,
    Skipped,
    Status,
    WorkReport,
    built,
    logged,
    parsed,
)

Top: TypeAlias = int | Literal["matches", "all"] | None
Via: TypeAlias = Literal["auto", "exact", "buckets", "region-tree", "image-tree"]
Shelf: TypeAlias = Literal["regions", "photos", "learnt", "unusual"]

USUAL_HITS = 30


class Library:
    """Photos, their regions and your work on them, kept in one folder. The command line and the web app share it.

    `path` defaults to `FINDSPOT_LIBRARY`, or else to the command line's library. Nothing is written until photos or
    work are added. `features` is the extractor for a new library, and `model_dir` a folder with its files, in place of
    a download. `progress` is True or False for bars or none, or a function of a stage, how much is done and the total;
    by default bars show in a terminal or a notebook.

    Threads may share a library. Every method releases the GIL.
    """

    def __init__(
        self,
        path: "AnyPath | None" = None,
        features: Features | None = None,
        *,
        model_dir: "AnyPath | None" = None,
        progress: Progress = None,
    ) -> None:
        folder = _inputs.optional_path(os.environ.get("FINDSPOT_LIBRARY") or None if path is None else path)
        self._native, self._features = _native.Library(folder, _inputs.optional_path(model_dir)), features
        self.progress = progress
        if features is not None and (own := self._native.features()) not in {None, features}:
            raise InputError(f"{self.path} has the extractor {own}; index(features={features!r}) would change that")

    @property
    def path(self) -> Path:
        """The library's folder."""
        return Path(self._native.folder())

    @property
    def features(self) -> str:
        """The name of its extractor."""
        return self._native.features() or self._features or "siglip2"

    def index(self, *folders: Paths, features: Features | None = None) -> IndexReport:
        """Adds the photos in folders, or with none given brings all known ones up to date.

        Other `features` than the library's index everything anew, and keep your work. Files that cannot be read are
        logged and reported. After Ctrl-C, what was done is kept.
        """
        named = [folder for given in folders for folder in _inputs.paths(given)]
        with Bars(self.progress) as bars:
            report, skipped = self._native.index(named, features or self.features, bars)
        return parsed(IndexReport, report, skipped=logged(skipped))

    def status(self) -> Status:
        """Counts what the library holds."""
        values = json.loads(self._native.status(Bars(False)))
        return built(Status, values, folders=[Path(folder["path"]) for folder in values["folders"]])

    def skipped(self) -> list[Skipped]:
        """The images that could not be read."""
        return [Skipped(Path(path), cause) for path, cause in self._native.skipped()]

    def like(self, image: AnyImage, box: Sequence[float] | None = None, *, region: int | None = None) -> str:
        """The term for a photo, for a `box` in it, or for one `region`, with its path quoted as a query needs.

        `image` is a path, a hit, bytes, a PIL image or an array. A box is left, top, right and bottom, from 0 to 1.
        """
        if box is not None and region is not None:
            raise InputError("give a box or a region, and not both")
        photo = image._hit if isinstance(image, Hit) else _inputs.image(image)
        return self._native.like(photo, region, None if box is None else [*map(float, box)])

    def search(
        self, query: str, top: Top = None, *, via: Via = "auto", memory: bool = True, save: str | None = None
    ) -> Hits:
        """Finds photos by a query such as `red car AND NOT keyword:mine`, the best first.

        By default the hits end where matches do, and after 30 at most. `top` is a number of hits, matches or not, or
        `"matches"` for every match, or `"all"` for every photo. Without `memory`, earlier judgements stay out. `save`
        keeps the search under a name, for `refine`.
        """
        with Bars(self.progress) as bars:
            return hits(self._native.search(query, extent(top), via, not memory, save, bars))

    def refine(
        self, name: str, *, yes: Paths = (), no: Paths = (), clear: Paths = (), top: Top = None, unjudged: bool = False
    ) -> Hits:
        """Judges photos in a saved search, and returns its new hits. The judgements are on disk by then.

        A photo is a hit, a path, or a term from `like` that says where the thing is. `clear` withdraws judgements.
        Yeses come first, unless only the `unjudged` photos are asked for.
        """
        verdicts = ((yes, True), (no, False), (clear, None))
        judgements = [(photo, verdict) for given, verdict in verdicts for photo in _inputs.paths(given)]
        with Bars(self.progress) as bars:
            return hits(self._native.refine(name, judgements, False, extent(top), unjudged, bars))

    def undo(self, name: str, top: Top = None) -> Hits:
        """Takes back a saved search's last round of judgements, and returns its hits."""
        with Bars(self.progress) as bars:
            return hits(self._native.refine(name, [], True, extent(top), False, bars))

    def searches(self) -> list[SavedSearch]:
        """The saved searches, the newest first."""
        return [built(SavedSearch, values) for values in json.loads(self._native.searches())]

    def remove_search(self, name: str) -> None:
        """Forgets a saved search, and all that it taught."""
        self._native.remove_search(name)

    def add_keyword(self, word: str, *terms: str) -> Keyword:
        """Defines a word by examples, or gives it more. A term is one from `like`, `cluster:17` or `keyword:WORD`."""
        with Bars(self.progress) as bars:
            return parsed(Keyword, self._native.add_keyword(word, list(terms), bars))

    def keyword_from_search(self, word: str, search: str) -> Keyword:
        """Adds all that a saved search has been taught to a keyword, new or not."""
        with Bars(self.progress) as bars:
            return parsed(Keyword, self._native.keyword_from(search, word, bars))

    def keywords(self) -> list[Keyword]:
        """Every keyword, in alphabetical order."""
        return [built(Keyword, values) for values in json.loads(self._native.keywords())]

    def rename_keyword(self, old: str, new: str) -> None:
        """Changes a keyword's word."""
        self._native.rename_keyword(old, new)

    def remove_keyword(self, word: str) -> None:
        """Forgets a keyword and its examples."""
        self._native.remove_keyword(word)

    def clusters(
        self, parent: Cluster | int | None = None, *, shelf: Shelf = "regions", top: int | None = None
    ) -> list[Cluster]:
        """The clusters right below `parent`, or else the first ones on a `shelf`; the largest first.

        The shelves are the trees of `"regions"` and of `"photos"`, the clusters `"learnt"` from your judgements, and
        groups of `"unusual"` things.
        """
        with Bars(self.progress) as bars:
            found = self._native.clusters(None if parent is None else cluster_id(parent), shelf, count(top), bars)
        return Clusters(parsed(Cluster, values, representative=Hit(hit)) for values, hit in found)

    def members(self, cluster: Cluster | int, top: int | None = None) -> Hits:
        """The photos in a cluster, the most typical first."""
        with Bars(self.progress) as bars:
            found = self._native.members(cluster_id(cluster), count(top), bars)
        return Hits(map(Hit, found), len(found))

    def learn(self) -> LearnReport:
        """Rebuilds the trees, the codes and the semantic clusters now. They also keep up by themselves."""
        with Bars(self.progress) as bars:
            return parsed(LearnReport, self._native.learn(bars))

    def export_regions(self, out: AnyPath) -> ExportReport:
        """Writes every photo's regions and vectors as a Parquet file."""
        with Bars(self.progress) as bars:
            return parsed(ExportReport, self._native.export_regions(_inputs.path(out), bars))

    def import_regions(self, shards: Paths, *, arrange: bool = True) -> ImportReport:
        """Merges Parquet shards, or folders of them, in any order. A new library takes their extractor.

        It then builds the codes and trees. Without `arrange` that is left to the next `index` or `learn`, and until then
        a large library is slower to search.
        """
        with Bars(self.progress) as bars:
            report = self._native.import_regions(_inputs.paths(shards), self._features, bars)
            if arrange:
                self._native.arrange(bars)
        return parsed(ImportReport, report)

    def export_coco(
        self,
        out: AnyPath,
        queries: str | Iterable[str] = (),
        *,
        searches: str | Iterable[str] = (),
        root: "AnyPath | None" = None,
    ) -> CocoReport:
        """Writes every match as COCO labels, with a category for each query and saved search, or else each keyword.

        File names are absolute, or relative to `root`.
        """
        queries, searches = ([given] if isinstance(given, str) else list(given) for given in (queries, searches))
        with Bars(self.progress) as bars:
            report = self._native.export_coco(_inputs.path(out), queries, searches, _inputs.optional_path(root), bars)
        return parsed(CocoReport, report)

    def export_work(self, out: AnyPath) -> WorkReport:
        """Writes the keywords, saved searches and judgements as JSON Lines."""
        return parsed(WorkReport, self._native.export_work(_inputs.path(out)))

    def import_work(self, files: Paths) -> WorkReport:
        """Merges exported work. A second import changes nothing."""
        with Bars(self.progress) as bars:
            return parsed(WorkReport, self._native.import_work(_inputs.paths(files), self.features, bars))

    def __repr__(self) -> str:
        return f"Library({str(self.path)!r})"


def count(top: int | None) -> int | None:
    if top is not None and operator.index(top) < 1:
        raise InputError(f"top is at least 1, and not {top}")
    return top


def extent(top: Top) -> tuple[bool, int | None]:
    """Whether only matches are listed, and how many hits at most."""
    if isinstance(top, str):
        if top not in {"matches", "all"}:
            raise InputError(f'top is a number, "matches" or "all", and not {top!r}')
        return top == "matches", None
    return top is None, count(top) or USUAL_HITS


def cluster_id(cluster: Cluster | int) -> int:
    return cluster.id if isinstance(cluster, Cluster) else cluster


def hits(results: "_native._Results") -> Hits:
    found, matches, more_matches, recalled = results
    return Hits(map(Hit, found), matches, more_matches, recalled)
