import pytest

import findspot
from scenes import paint


@pytest.fixture
def photos(tmp_path):
    return paint(tmp_path.resolve() / "my photos", range(6))


@pytest.fixture
def library(tmp_path, photos):
    library = findspot.Library(tmp_path / "library", "correlogram")
    library.index(photos)
    return library
