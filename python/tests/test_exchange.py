"""Shards against pyarrow and pandas, and labels against pycocotools."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pycocotools import mask as coco_mask
from pycocotools.coco import COCO

import findspot
from scenes import LEFT, LEFT_THING, RIGHT, command


@pytest.fixture
def shard(library, tmp_path):
    library.export_regions(tmp_path / "all.parquet")
    return tmp_path / "all.parquet"


def test_a_shard_holds_what_the_extractor_gives(shard, photos):
    table, expected = pd.read_parquet(shard), findspot.Extractor("correlogram")(photos / "both-2.png")
    rows = table[table.path == str(photos / "both-2.png")]
    assert list(rows.region) == list(range(1 + len(expected.masks))) and set(table.extractor) == {"correlogram"}
    scales = rows.scale.to_numpy()[:, None]
    errors = np.stack(rows.vector) * scales - np.vstack([expected.whole, expected.vectors])
    assert (np.abs(errors) <= 0.501 * scales).all()
    assert np.array_equal(rows[["x0", "y0", "x1", "y1"]], np.vstack([(0, 0, 1, 1), expected.boxes]))
    for row, mask in zip(rows[1:].itertuples(), expected.masks, strict=True):
        cells = np.unpackbits(np.frombuffer(row.mask, np.uint8), count=mask.size, bitorder="little")
        assert np.array_equal(cells.reshape(row.mask_rows, row.mask_columns), mask)


def widened(table):
    wider = {pa.int32(): pa.int64(), pa.float32(): pa.float64(), pa.string(): pa.large_string()}
    fields = [(field.name, wider.get(field.type, field.type)) for field in table.schema]
    return table.cast(pa.schema(fields))


SAVES = {
    "pandas": lambda shard, out: pd.read_parquet(shard).to_parquet(out),
    "from lists": lambda shard, out: pq.write_table(pa.Table.from_pylist(pq.read_table(shard).to_pylist()), out),
    "widened": lambda shard, out: pq.write_table(widened(pq.read_table(shard)), out, compression="zstd"),
    "small groups": lambda shard, out: pq.write_table(pq.read_table(shard), out, 7, data_page_version="2.0"),
    "reordered": lambda shard, out: pd.read_parquet(shard).iloc[:, ::-1].assign(note="mine").to_parquet(out),
    "gzip": lambda shard, out: pd.read_parquet(shard).to_parquet(out, compression="gzip"),
    "sorted": lambda shard, out: pd.read_parquet(shard).sort_values(["path", "region"]).to_parquet(out),
}


@pytest.mark.parametrize("save", SAVES)
def test_a_shard_that_another_tool_has_saved_gives_the_same_hits(library, shard, photos, tmp_path, save):
    SAVES[save](shard, tmp_path / "saved.parquet")
    other, query = findspot.Library(tmp_path / "other"), library.like(photos / "red-0.png", region=2)
    assert other.import_regions(tmp_path / "saved.parquet") == findspot.ImportReport(24, 0)
    assert other.search(query, "all") == library.search(query, "all")
    assert (other.status().folders, other.index().unchanged) == ([photos], 24)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: table.drop(columns="vector"), "no column vector"),
        (lambda table: table[table.region > 0], "have to follow each other"),
        (lambda table: table[:-1], "cut short"),
        (lambda table: table.sort_values("region"), "have to follow each other"),
        (lambda table: table.assign(extractor_version=2), "correlogram 2, which this findspot does not have"),
        (lambda table: table.assign(extractor=table.extractor.where(table.index < 9, "dinov2")), "row 10"),
        (lambda table: table.assign(path="a.png"), "not absolute"),
        (lambda table: table.assign(scale=table.scale * 2), "checksum"),
        (lambda table: table.assign(vector=[vector * 0.5 for vector in table.vector]), "its vector"),
        (lambda table: table.assign(mask_rows=200), "its mask"),
    ],
)
def test_a_spoilt_shard_is_refused_with_the_cause(shard, tmp_path, change, message):
    change(pd.read_parquet(shard)).to_parquet(shard)
    other = findspot.Library(tmp_path / "other")
    with pytest.raises(findspot.InputError, match=message):
        other.import_regions(shard)
    assert other.status().photos == 0


def test_pycocotools_reads_the_labels_and_they_lie_on_the_things(library, photos, tmp_path):
    library.add_keyword("red", library.like(photos / "red-0.png", LEFT))
    library.search(library.like(photos / "blue-0.png", RIGHT), save="blues")
    library.refine("blues", yes=photos / "blue-1.png", no=photos / "both-1.png")
    report = library.export_coco(tmp_path / "labels.json", "keyword:red", searches="blues", root=photos)
    labels = COCO(tmp_path / "labels.json")
    assert report == findspot.CocoReport(2, len(labels.imgs), len(labels.anns))
    for name, hits in [("red", library.search("keyword:red", "matches")), ("blues", library.refine("blues"))]:
        images = labels.loadImgs(labels.getImgIds(catIds=labels.getCatIds([name])))
        assert sorted(photos / image["file_name"] for image in images) == sorted(hit.path for hit in hits)
    for label in labels.loadAnns(labels.getAnnIds(catIds=labels.getCatIds(["red"]))):
        outline = labels.annToRLE(label)
        assert coco_mask.iou([label["bbox"]], [list(LEFT_THING)], [0]) > 0.8
        assert coco_mask.area(outline) == pytest.approx(label["area"], rel=0.03)
        assert coco_mask.toBbox(outline) == pytest.approx(label["bbox"], abs=1.5)
    confirmed = [labels.imgs[label["image_id"]]["file_name"] for label in labels.anns.values() if label["confirmed"]]
    assert confirmed == ["blue-1.png"]

    command(library.path, "export", "coco", tmp_path / "keywords.json")
    assert [category["name"] for category in COCO(tmp_path / "keywords.json").cats.values()] == ["red"]
