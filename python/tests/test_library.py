import base64
import io
import os
import re
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

import findspot
from scenes import LEFT, RED, RIGHT, command, kinds, paint, scene


def test_hits_are_those_of_the_command_line(library, photos):
    query = f"{library.like(photos / 'red-0.png', LEFT)} AND NOT {library.like(photos / 'blue-0.png', RIGHT)}"
    for top, options in [(None, []), (5, ["--top", "5"]), ("matches", ["--matches"]), ("all", ["--all"])]:
        hits, printed = library.search(query, top), command(library.path, "search", query, *options)
        assert [str(hit.path) for hit in hits] == [line["path"] for line in printed]
        assert [hit.score for hit in hits] == pytest.approx([line["score"] for line in printed])
        assert [list(hit.regions[0].box) for hit in hits] == [line["regions"][0]["box"] for line in printed]
    assert kinds(library.search(query)) == ["red"]
    assert (hits.matches, len(hits), hits[:2].matches, sum(hit.is_match for hit in hits)) == (6, 24, 6, 6)


def test_nothing_is_written_before_photos_are_added_and_other_processes_are_followed(tmp_path, photos):
    library = findspot.Library(tmp_path / "new")
    with pytest.raises(FileNotFoundError):
        library.index(tmp_path / "nowhere")
    with pytest.raises(findspot.FindspotError, match="no photos yet"):
        library.search("name:a")
    assert library.status().photos == 0 and not library.path.exists()
    for features, count in [("correlogram", 24), ("correlogram", 28), ("blobworld", 28)]:
        paint(photos, range(count // 4))
        command(library.path, "index", photos, "--features", features)
        assert (library.features, len(library.search("name:png", "all"))) == (features, count)
    with pytest.raises(findspot.InputError, match="has the extractor blobworld"):
        findspot.Library(library.path, "correlogram")


def test_bad_files_are_reported_and_odd_names_survive(library, photos, caplog):
    odd = photos / os.fsdecode(b'<b>"$\xff#1.png')
    scene(9, RED, None).save(odd, "PNG")
    (photos / "cut.png").write_bytes((photos / "red-0.png").read_bytes()[:60])
    report = library.index()
    assert (report.added, report.unchanged, [file.path.name for file in report.skipped]) == (1, 24, ["cut.png"])
    assert "cut.png" in caplog.text and library.skipped() == report.skipped
    hits = library.search(library.like(odd), 1, save="odd")
    assert hits[0].path == odd and library.refine("odd", yes=hits)[0].judgement is True
    page = hits._repr_html_()
    assert "&lt;b&gt;" in page and "<b>" not in page and page.encode()


def test_an_image_in_memory_finds_what_its_file_does(library, photos):
    outside = scene(40, RED, None)
    outside.save(photos.parent / "outside.png")
    expected = library.search(library.like(photos.parent / "outside.png", LEFT))
    assert kinds(expected) == ["both", "red"]
    for image in (outside, np.asarray(outside)):
        assert [(hit.path, hit.score) for hit in library.search(library.like(image, LEFT))] == [
            (hit.path, hit.score) for hit in expected
        ]


def test_judgements_teach_and_are_on_disk(library, photos):
    first = library.search(library.like(photos / "red-0.png", LEFT), "all", save="reds")
    yellows, blues = ([hit for hit in first if kinds([hit]) == [kind]] for kind in ("yellow", "blue"))
    assert not any(hit.is_match for hit in yellows)
    yeses = [library.like(hit, LEFT) for hit in yellows[:3]]
    hits = library.refine("reds", yes=yeses, no=blues[:3], top="all", unjudged=True)
    taught = [hit.score for hit in hits if kinds([hit]) == ["yellow"]]
    assert len(hits) == 18 and min(taught) > yellows[0].score
    assert [(line["yes"], line["no"]) for line in command(library.path, "searches")] == [(3, 3)]
    assert library.keyword_from_search("rot", "reds").counterexamples == 3
    assert library.refine("reds", clear=yellows[0], no=str(blues[3].path), top="all")[-1].judgement is False
    library.undo("reds")
    assert library.searches() == [findspot.SavedSearch("reds", library.searches()[0].query, 3, 3)]
    assert library.export_work(photos.parent / "work.jsonl") == findspot.WorkReport(1, 1, 6)
    library.remove_search("reds")
    assert library.import_work(photos.parent / "work.jsonl") == findspot.WorkReport(0, 1, 6)


def test_keywords_and_clusters(library, photos):
    assert library.add_keyword("Rød", library.like(photos / "red-0.png", LEFT)) == findspot.Keyword("Rød", 1, 0)
    library.rename_keyword("rød", "red")
    assert kinds(library.search("keyword:red")) == ["both", "red"]
    library.remove_keyword("red")
    assert library.keywords() == [] and library.learn().photos == 24
    clusters = library.clusters()
    assert [(each.id, each.size) for each in clusters] == [
        (line["id"], line["size"]) for line in command(library.path, "clusters")
    ]
    assert len(library.members(clusters[0])) == clusters[0].photos
    assert sum(each.size for each in library.clusters(shelf="photos")) == 24
    assert clusters._repr_html_().count("<img") == len(clusters)


def test_hits_show_as_pictures(library, photos):
    hits = library.search(library.like(photos / "red-1.png", LEFT), 3)
    (photos / hits[2].path.name).unlink()
    page = hits._repr_html_()
    pictures = [Image.open(io.BytesIO(base64.b64decode(data))) for data in re.findall(r'base64,([^"]+)', page)]
    assert len(pictures) == 2 and "cannot be opened now" in page
    for picture in (*pictures, hits[0].picture(400, 400)):
        assert picture.getpixel((picture.width // 4, picture.height // 2)) == pytest.approx(RED, abs=12)
    with pytest.raises(findspot.PhotoError):
        hits[2].picture()


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda library: library.search("a AND"), findspot.QueryError),
        (lambda library: library.search("a dog"), findspot.QueryError),
        (lambda library: library.search("keyword:none"), LookupError),
        (lambda library: library.search("like:/no/such.png"), FileNotFoundError),
        (lambda library: library.search(library.like(__file__)), findspot.PhotoError),
        (lambda library: library.search("name:a", 0), ValueError),
        (lambda library: library.search("name:a", "best"), ValueError),
        (lambda library: library.search("name:a", 2.5), TypeError),
        (lambda library: library.search("name:a", via="guess"), ValueError),
        (lambda library: library.like("a.png", (10, 10, 50, 50)), ValueError),
        (lambda library: library.refine("none"), findspot.NotFoundError),
        (lambda library: library.members(999_999), findspot.NotFoundError),
        (lambda library: library.index(features="clip"), ValueError),
    ],
)
def test_mistakes_raise_pythons_kinds_of_error(library, call, error):
    with pytest.raises(error):
        call(library)


def test_a_model_that_cannot_be_had_is_a_model_error(tmp_path, monkeypatch):
    for name, value in {"FINDSPOT_CACHE": tmp_path, "HF_HUB_CACHE": tmp_path, "HF_HUB_OFFLINE": 1}.items():
        monkeypatch.setenv(name, str(value))
    with pytest.raises(findspot.ModelError, match="cannot get the model"):
        findspot.Extractor("dinov2")


def test_filters_in_turn_each_pass_their_own_files(library, photos):
    library.index(paint(photos / "more", [7]))
    counts = {"name:red": 7, "name:red-1": 1, "in:more": 4, "in:less": 0, "after:2000": 28, "before:2000": 0}
    for query, count in [*counts.items(), (f'in:"{photos / "red-0.png"}"', 1), *counts.items()]:
        assert len(library.search(query, "all")) == count, query


def test_threads_share_a_library(library, photos):
    queries = [library.like(photo) for photo in sorted(photos.iterdir())]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(library.search, queries)) == [library.search(query) for query in queries]


@pytest.fixture
def slow_photos(tmp_path):
    """Enough to take seconds. Each has a byte of its own after its end."""
    folder, file = tmp_path / "slow", io.BytesIO()
    folder.mkdir()
    scene(0, RED, None).resize((2400, 1800), Image.Resampling.NEAREST).save(file, "PNG")
    for number in range(400):
        (folder / f"{number}.png").write_bytes(file.getvalue() + str(number).encode())
    return folder


def test_ctrl_c_from_another_thread_stops_indexing_and_keeps_what_is_done(tmp_path, slow_photos):
    begun, seen = threading.Event(), []

    def progress(stage, done, total):
        seen.append((stage, total))
        if done:
            begun.set()

    # It runs only if indexing has released the GIL.
    threading.Thread(target=lambda: begun.wait(60) and os.kill(os.getpid(), signal.SIGINT), daemon=True).start()
    library = findspot.Library(tmp_path / "library", "correlogram", progress=progress)
    with pytest.raises(KeyboardInterrupt):
        library.index(slow_photos)
    kept = library.status().photos
    assert 0 < kept < 400 and seen[0] == ("indexing", 400)
    assert command(library.path, "check")[0]["repaired"] == []


def test_bars_show_only_where_asked_for(tmp_path, photos, capsys):
    findspot.Library(tmp_path / "quiet", "blobworld").index(photos)
    assert capsys.readouterr().err == ""
    findspot.Library(tmp_path / "shown", "blobworld", progress=True).index(photos)
    assert "24/24" in capsys.readouterr().err


def test_importing_the_package_loads_nothing_heavy():
    check = "import findspot, sys; assert not {'numpy', 'PIL', 'ray', 'tqdm'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)
