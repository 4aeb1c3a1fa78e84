import ipaddress
import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from unittest import mock

import psutil
import pytest
import ray
from ray.cluster_utils import Cluster

import findspot
import findspot.ray
from findspot.ray import _cluster, _worker
from scenes import LEFT, paint


@pytest.fixture(scope="module")
def two_nodes():
    with _cluster.private():
        cluster = Cluster()
        for _ in range(2):
            cluster.add_node(num_cpus=1, include_dashboard=False, object_store_memory=200 << 20)
        yield cluster.address
        cluster.shutdown()


@pytest.fixture
def many(tmp_path):
    folder = paint(tmp_path.resolve() / "photos", range(30))
    paint(folder / os.fsdecode(b"d\xe9j\xe0 vu"), range(28, 32))
    paint(folder / "@eaDir", [99])
    (folder / "cut.png").write_bytes((folder / "red-0.png").read_bytes()[:60])
    (folder / "notes.txt").write_text("no photo")
    return folder


def assert_as_if_indexed(library, photos):
    expected = findspot.Library(library.path.with_name("expected"), "correlogram")
    expected.index(photos)
    for query in (library.like(photos / "red-0.png", LEFT), library.like(photos / "both-3.png")):
        hits, wanted = library.search(query, "all"), expected.search(query, "all")
        assert hits == wanted and [hit.copies for hit in hits] == [hit.copies for hit in wanted]
    assert library.skipped() == expected.skipped() != []


def make_deadly(monkeypatch, name, marker=None):
    """A worker dies as it reads a file of this name: each time, or only until `marker` exists."""

    def extract(task, order):
        """It runs in the worker, where `_worker.extract` is the usual one."""
        usual = _worker.shard

        def shard(files, deadly, order):
            if any(file.endswith(name) and file not in deadly for file in files) and not (marker and marker.exists()):
                if marker:
                    marker.touch()
                os.kill(os.getpid(), signal.SIGKILL)
            return usual(files, deadly, order)

        with mock.patch.object(_worker, "shard", shard):
            return _worker.extract(task, order)

    monkeypatch.setattr(_worker, "extract", extract)


def test_a_ray_of_its_own_is_private_and_ends_with_the_call(many, tmp_path):
    listening, settings = set(), set()

    def look(stage, done, total):
        if stage == "extracting" and done and not listening:
            for process in [psutil.Process(), *psutil.Process().children(True)]:
                with suppress(psutil.NoSuchProcess):
                    listening.update(each.laddr.ip for each in process.net_connections() if each.status == "LISTEN")
                    if process.name() == "raylet":
                        settings.add(process.environ()["RAY_USAGE_STATS_ENABLED"])

    findspot.ray.index(many, tmp_path / "shards", features="correlogram", progress=look)
    addresses = [ipaddress.ip_address(address.removeprefix("::ffff:")) for address in listening]
    assert addresses and all(address.is_loopback for address in addresses), addresses
    assert settings == {"0"} and not ray.is_initialized()


def test_a_killed_worker_costs_no_photo(two_nodes, many, tmp_path, monkeypatch):
    make_deadly(monkeypatch, "red-15.png", tmp_path / "died")
    library = findspot.Library(tmp_path / "library", "correlogram")
    report = findspot.ray.index(many, tmp_path / "shards", library=library, address=two_nodes)
    assert (tmp_path / "died").exists()
    assert (report.extracted, [file.path.name for file in report.skipped]) == (136, ["cut.png"])
    assert_as_if_indexed(library, many)


def test_a_stopped_run_resumes_and_follows_changes(two_nodes, many, tmp_path):
    def stop(stage, done, total):
        if done > total / 2:
            raise KeyboardInterrupt

    def run(**options):
        return findspot.ray.index(many, tmp_path / "shards", features="correlogram", address=two_nodes, **options)

    with pytest.raises(KeyboardInterrupt):
        run(progress=stop)
    report = run()
    assert 138 / 2 < report.done < 138 and 0 < report.extracted <= 138 - report.done
    (many / "yellow-1.png").unlink()
    (many / "blue-1.png").write_bytes((many / "@eaDir" / "red-99.png").read_bytes())
    report = run(library=tmp_path / "library")
    assert (report.extracted, report.done, len(report.skipped)) == (1, 136, 1)
    assert_as_if_indexed(findspot.Library(tmp_path / "library"), many)
    with pytest.raises(findspot.InputError, match="from the extractor correlogram"):
        findspot.ray.index(many, tmp_path / "shards", features="blobworld")


def test_a_file_that_kills_every_worker_is_skipped_alone(two_nodes, tmp_path, monkeypatch):
    make_deadly(monkeypatch, "blue-1.png")
    photos, library = paint(tmp_path / "photos", range(4)), findspot.Library(tmp_path / "library", "correlogram")
    report = findspot.ray.index(photos, tmp_path / "shards", library=library, address=two_nodes)
    assert (report.extracted, [file.path.name for file in library.skipped()]) == (15, ["blue-1.png"])


def test_a_fault_of_a_node_ends_the_run(two_nodes, many, tmp_path):
    def unmount(stage, done, total):
        if many.exists():
            many.rename(tmp_path / "unmounted")

    with pytest.raises(findspot.FindspotError, match="a node does not see"):
        findspot.ray.index(many, tmp_path / "shards", features="correlogram", address=two_nodes, progress=unmount)


def test_the_command_prints_only_its_report(two_nodes, photos, tmp_path):
    options = ["--shards", tmp_path / "shards", "--features", "correlogram", "--address", two_nodes, "--json"]
    run = subprocess.run([sys.executable, "-m", "findspot.ray", photos, *options], stdout=subprocess.PIPE, check=True)
    assert json.loads(run.stdout) == {"extracted": 24, "done": 0, "skipped": []}


def test_shards_are_not_written_among_photos(many):
    with pytest.raises(findspot.InputError, match="holds photos"):
        findspot.ray.index(many, many, features="correlogram")
