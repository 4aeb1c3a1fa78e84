"""Indexing and search as whole processes, beside rclip and ONNX Runtime, in one run."""

import argparse
import itertools
import os
import shutil
import sqlite3
import struct
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from transformers import SiglipVisionModel

from common import MODEL, Cost, build, findspot, lines, measure, median

MODELS = ("siglip2", "dinov2")


class Rclip:
    def __init__(self, program: Path, data: Path, example: Path) -> None:
        self.program, self.data, self.query = str(program.resolve()), data.resolve(), str(example)

    def index(self, photos: Path) -> tuple[int, Cost]:
        """The photos that it took in, which may be fewer than findspot's, and the cost."""
        for file in self.data.glob("db.sqlite3*"):
            file.unlink()
        cost = measure([self.program, self.query], photos, RCLIP_DATADIR=str(self.data))
        with sqlite3.connect(self.data / "db.sqlite3") as database:
            return database.execute("SELECT count(*) FROM images").fetchone()[0], cost

    def search(self, photos: Path, count: int) -> Cost:
        """After `index`. Its vectors are repeated up to `count`, which costs its search what real ones would."""
        with sqlite3.connect(self.data / "db.sqlite3") as database:
            columns = [
                row[1] for row in database.execute("PRAGMA table_info(images)") if row[1] not in ("id", "filepath")
            ]
            names = ", ".join(columns)
            while missing := count - database.execute("SELECT count(*) FROM images").fetchone()[0]:
                copies = f"SELECT filepath || random() || '.jpg', {names} FROM images LIMIT ?"
                database.execute(f"INSERT INTO images (filepath, {names}) {copies}", [missing])
        return median([self.program, "--no-indexing", self.query], photos, RCLIP_DATADIR=str(self.data))


def onnx_int8_rate(scratch: Path) -> float:
    """Photos a second through the vision tower alone, in the faster of two ways to use all cores."""
    model = SiglipVisionModel.from_pretrained(MODEL).eval()
    torch.onnx.export(model, (torch.zeros(1, 3, 224, 224),), scratch / "f32.onnx", input_names=["pixels"], dynamo=False)
    quantize_dynamic(
        scratch / "f32.onnx",
        scratch / "int8.onnx",
        op_types_to_quantize=["MatMul"],
        per_channel=True,
        weight_type=QuantType.QInt8,
    )
    pixels = {"pixels": np.random.default_rng(0).uniform(-1, 1, (1, 3, 224, 224)).astype(np.float32)}

    def rate(threads: int, callers: int) -> float:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        session = onnxruntime.InferenceSession(scratch / "int8.onnx", options)
        session.run(None, pixels)
        started, count = time.perf_counter(), 24 * threads * callers
        with ThreadPoolExecutor(callers) as pool:
            list(pool.map(lambda _: session.run(None, pixels), range(count)))
        return count / (time.perf_counter() - started)

    cores = len(os.sched_getaffinity(0))
    return max(rate(cores, 1), rate(1, cores))


def files_in(folder: Path) -> list[Path]:
    return sorted(path.resolve() for path in folder.rglob("*") if path.is_file())


def at_least(count: int, originals: Path, scratch: Path) -> Path:
    """A folder with fewer files is repeated. Bytes after a file's end make it a new one at the same cost to decode."""
    sources = files_in(originals)
    if len(sources) >= count:
        return originals.resolve()
    folder = Path(tempfile.mkdtemp(dir=scratch))
    for number, source in zip(range(count), itertools.cycle(sources)):
        # An empty box, which keeps HEIC and AVIF well formed.
        ending = struct.pack(">I4sI", 12, b"free", number)
        (folder / f"{number}{source.suffix}").write_bytes(source.read_bytes() + ending)
    return folder


def show_rate(name: str, count: int, cost: Cost, remark: str = "") -> float:
    rate = count / cost.seconds
    print(f"  {name:14}{count:7} photos{rate:7.1f} a second{cost.peak_mb:7.0f} MB  {remark}".rstrip(), flush=True)
    return rate


def compare_indexing(photos: Path, rclip: Rclip, scratch: Path, kernels: list[str]) -> float:
    """Returns the rate of siglip2 on the fastest kernel."""
    library, peer, rates = scratch / "library", show_rate("rclip", *rclip.index(photos)), {}
    runs = [(features, kernel) for kernel in ["", *kernels] for features in MODELS]
    for features, kernel in [*runs, ("correlogram", "")]:
        cost = measure(findspot(library, "index", "--features", features, photos), FINDSPOT_KERNEL=kernel)
        [status] = lines(library, "status")
        shutil.rmtree(library)
        count = status["photos"]
        ratio = f"{count / cost.seconds / peer:.2f} × rclip" if peer else "no ratio"
        remark = f"{status['bytes'] / max(count, 1) / 1000:4.1f} kB a photo  {ratio}  {kernel}"
        rates[features, kernel] = show_rate(features, count, cost, remark)
    return rates["siglip2", ""]


def compare_searching(library: Path, rclip: Rclip, indexed: Path) -> None:
    count = lines(library, "status")[0]["photos"]
    print(f"one search process on {count} photos")
    for kind, query in (("text", "red car"), ("box", f'like:"{rclip.query}"@0.1,0.2,0.5,0.9')):
        print(f"  {kind:22}{median(findspot(library, 'search', query, '--top', 30)).seconds:7.3f} s")
    print(f"  {'rclip, by photo':22}{rclip.search(indexed, count).seconds:7.3f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+", help="folders of photos; the first holds ordinary JPEGs")
    parser.add_argument("--at-least", type=int, default=200, help="repeat a smaller folder up to this many photos")
    parser.add_argument("--kernel", action="append", default=[], help="time this kernel too, on the first folder")
    parser.add_argument("--onnx", action="store_true", help="time SigLIP 2's vision tower in ONNX Runtime too")
    parser.add_argument("--large", type=Path, help="time searches too, in this siglip2 library of about 10,000 photos")
    parser.add_argument("--rclip", type=Path, required=True, help="the rclip program")
    parser.add_argument("--rclip-data", type=Path, required=True, help="its data folder, whose index gets replaced")
    arguments = parser.parse_args()
    build()
    example = files_in(arguments.folders[0])[0]
    rclip = Rclip(arguments.rclip, arguments.rclip_data, example)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        one = tempfile.mkdtemp(dir=scratch)
        shutil.copy(example, one)
        for features in MODELS:  # prepares the models
            lines(scratch / features, "index", "--features", features, one)
        for number, folder in enumerate(arguments.folders):
            photos = at_least(arguments.at_least, folder, scratch)
            print(f"indexing {folder}")
            rate = compare_indexing(photos, rclip, scratch, arguments.kernel if number == 0 else [])
            if number == 0 and arguments.onnx:
                peer = onnx_int8_rate(scratch)
                print(f"  ONNX Runtime int8, model only: {peer:.1f} photos/s; siglip2 / that: {rate / peer:.2f}")
            if number == 0 and arguments.large:
                compare_searching(arguments.large, rclip, photos)


if __name__ == "__main__":
    main()
