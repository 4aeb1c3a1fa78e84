"""Indexing and search as whole processes, beside rclip and ONNX Runtime, in one run."""

import argparse
import os
import shutil
import sqlite3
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


class Rclip:
    def __init__(self, program: Path, data: Path) -> None:
        self.program, self.data = str(program.resolve()), data.resolve()

    def index(self, photos: Path) -> Cost:
        for file in self.data.glob("db.sqlite3*"):
            file.unlink()
        return measure([self.program, f"./{min(photos.iterdir()).name}"], photos, RCLIP_DATADIR=str(self.data))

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
        query = f"./{min(photos.iterdir()).name}"
        return median([self.program, "--no-indexing", query], photos, RCLIP_DATADIR=str(self.data))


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


def distinct_copies(originals: Path, count: int, folder: Path) -> Path:
    """Bytes after a JPEG's end make it a new file at the same cost to decode."""
    folder.mkdir()
    sources = [path.read_bytes() for path in sorted(originals.iterdir())]
    for number in range(count):
        (folder / f"{number}.jpg").write_bytes(sources[number % len(sources)] + str(number).encode())
    return folder


def show_rate(name: str, count: int, cost: Cost) -> float:
    print(f"  {name:22}{count / cost.seconds:7.1f} photos/s{cost.peak_mb:7.0f} MB", flush=True)
    return count / cost.seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="a flat folder of ordinary photos")
    parser.add_argument("camera", type=Path, help="a few 12 MP JPEGs")
    parser.add_argument("--large", type=Path, required=True, help="a siglip2 library of about 10,000 photos")
    parser.add_argument("--rclip", type=Path, required=True, help="the rclip program")
    parser.add_argument("--rclip-data", type=Path, required=True, help="its data folder, whose index gets replaced")
    arguments = parser.parse_args()
    build()
    rclip, example = Rclip(arguments.rclip, arguments.rclip_data), min(arguments.photos.iterdir()).resolve()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        library = scratch / "library"
        lines(library, "regions", example)  # prepares the model
        for photos in (distinct_copies(arguments.camera, 200, scratch / "12 MP"), arguments.photos):
            count, rates = len(list(photos.iterdir())), {}
            print(f"indexing {count} photos in {photos.name}")
            for features in ("correlogram", "siglip2"):
                cost = measure(findspot(library, "index", "--features", features, photos))
                rates[features] = show_rate(features, count, cost)
                print(f"  {'':22}{lines(library, 'status')[0]['bytes'] / count / 1000:7.1f} kB a photo")
                shutil.rmtree(library)
            print(f"  siglip2 / rclip: {rates['siglip2'] / show_rate('rclip', count, rclip.index(photos)):.2f}")
        model_only = onnx_int8_rate(scratch)
        print(
            f"  ONNX Runtime int8, model only: {model_only:.1f} photos/s; siglip2 / that: {rates['siglip2'] / model_only:.2f}"
        )

    count = lines(arguments.large, "status")[0]["photos"]
    print(f"one search process on {count} photos")
    for kind, query in (("text", "red car"), ("box", f'like:"{example}"@0.1,0.2,0.5,0.9')):
        print(f"  {kind:22}{median(findspot(arguments.large, 'search', query, '--top', 30)).seconds:7.3f} s")
    print(f"  {'rclip, by photo':22}{rclip.search(arguments.photos, count).seconds:7.3f} s")


if __name__ == "__main__":
    main()
