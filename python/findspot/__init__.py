"""Point at a thing in one photo; find it in all of them.

    library = findspot.Library("my-library")
    library.index("~/Pictures")
    for hit in library.search("bicycle AND NOT person"):
        print(hit.score, hit.path, hit.regions[0].box)

`Extractor` gives regions and vectors without a library, and `findspot.ray` indexes on many machines.
"""

from . import _native
from ._errors import FindspotError, InputError, ModelError, NotFoundError, PhotoError, QueryError
from ._extractor import Extraction, Extractor
from ._hits import Cluster, Hit, Hits, Region
from ._library import Library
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
)

__version__ = _native.VERSION
__all__ = [
    "Cluster",
    "CocoReport",
    "ExportReport",
    "Extraction",
    "Extractor",
    "FindspotError",
    "Hit",
    "Hits",
    "ImportReport",
    "IndexReport",
    "InputError",
    "Keyword",
    "LearnReport",
    "Library",
    "ModelError",
    "NotFoundError",
    "PhotoError",
    "QueryError",
    "Region",
    "SavedSearch",
    "Skipped",
    "Status",
    "WorkReport",
]
