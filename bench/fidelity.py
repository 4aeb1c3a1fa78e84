"""The cosine between findspot's int8 vectors and PyTorch's float ones, for each kernel of this machine."""

import argparse
import json
import os
import subprocess
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image, ImageOps
from transformers import AutoModel, AutoTokenizer

from common import MODEL, RELEASE, ROOT, build

TEXTS = [
    *("red car", "child's 3rd birthday party, 1998", "красный велосипед 🚲 𒀀", "東京タワーの夜景"),
    *("dog", "dining table", "man riding a horse on a beach at sunset", "straßenbahn", "قطة سوداء", "c++ & 50% off!"),
]


class Siglip2:
    name = "siglip2"

    def __init__(self) -> None:
        self.model, self.tokenizer = AutoModel.from_pretrained(MODEL).eval(), AutoTokenizer.from_pretrained(MODEL)

    def photo(self, photo: Image.Image) -> NDArray[np.float32]:
        return unit(self.model.vision_model(batch_of(scaled(photo, (224, 224)) * 2 - 1)).pooler_output)

    def text(self, words: str) -> NDArray[np.float32]:
        tokens = self.tokenizer([f"a photo of a {words}."], padding="max_length", max_length=64, return_tensors="pt")
        return unit(self.model.text_model(tokens["input_ids"]).pooler_output)


class Dinov2:
    name = "dinov2"

    def __init__(self) -> None:
        self.model = AutoModel.from_pretrained("facebook/dinov2-small").eval()

    def photo(self, photo: Image.Image) -> NDArray[np.float32]:
        """The grid and the blend of tokens are those of crates/vision/src/dinov2/mod.rs."""
        short = round((256 / min(max(photo.size) / min(photo.size), 16)) ** 0.5)
        columns, rows = (short, 256 // short) if photo.width < photo.height else (256 // short, short)
        pixels = (scaled(photo, (14 * columns, 14 * rows)) - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
        tokens = self.model(batch_of(pixels)).last_hidden_state
        return unit(tokens[:, 0] + 1.5 * tokens[:, 1:].mean(1))


Reference = Siglip2 | Dinov2


def scaled(photo: Image.Image, size: tuple[int, int]) -> NDArray[np.float64]:
    return np.array(photo.convert("RGB").resize(size, Image.Resampling.BICUBIC), dtype=np.float64) / 255


def batch_of(pixels: NDArray[np.float64]) -> torch.Tensor:
    return torch.from_numpy(pixels).float().permute(2, 0, 1)[None]


def text_vectors(reference: Reference, count: int) -> dict[str, NDArray[np.float32]]:
    return {words: reference.text(words) for words in TEXTS[:count]} if isinstance(reference, Siglip2) else {}


def unit(batch: torch.Tensor) -> NDArray[np.float32]:
    return np.asarray(batch[0] / batch[0].norm())


def pattern(number: int) -> Image.Image:
    """The same formula as in crates/vision/tests/pytorch.rs."""
    y, x = np.mgrid[:200, :300]
    pixels = np.stack([x * 255 // 300, 90 + 100 * ((x + number * y) // 25 % 2), y], axis=-1)
    pixels[(x - 60 - 70 * number) ** 2 + (y - 90) ** 2 < 2500] = (230, 60 * number, 30)
    return Image.fromarray(pixels.astype(np.uint8))


def write_reference(reference: Reference) -> None:
    vectors = [(str(number), reference.photo(pattern(number))) for number in range(3)]
    vectors += text_vectors(reference, 4).items()
    rows = [
        json.dumps([name, [round(float(value), 4) for value in vector]], ensure_ascii=False, separators=(",", ":"))
        for name, vector in vectors
    ]
    (ROOT / f"crates/vision/tests/{reference.name}_reference.json").write_text("[\n" + ",\n".join(rows) + "\n]\n")


def compare(reference: Reference, paths: list[Path]) -> None:
    texts = text_vectors(reference, len(TEXTS))
    photos = [reference.photo(ImageOps.exif_transpose(Image.open(path))) for path in paths]
    expected = np.stack([*photos, *texts.values()])
    requests = "".join([f"photo {path}\n" for path in paths] + [f"text {words}\n" for words in texts])
    program = RELEASE / "examples" / "vectors"
    for kernel in subprocess.check_output([program, "--kernels"], text=True).split():
        output = subprocess.check_output(
            [program, reference.name], input=requests, text=True, env=os.environ | {"FINDSPOT_KERNEL": kernel}
        )
        cosines = (np.array([json.loads(line) for line in output.splitlines()]) * expected).sum(axis=1)
        for kind, part in (("photos", cosines[: len(paths)]), ("texts", cosines[len(paths) :])):
            if len(part):
                figures = f"mean {part.mean():.4f}  least {part.min():.4f}"
                print(f"{reference.name:9}{kernel:12}{len(part):4} {kind:7} {figures}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="*", help="flat folders of photos")
    parser.add_argument("--each", type=int, default=30, help="photos to take from each folder")
    parser.add_argument("--write-reference", action="store_true", help="write the vectors that the tests compare with")
    arguments = parser.parse_args()
    torch.set_grad_enabled(False)
    references: list[Reference] = [Siglip2(), Dinov2()]
    if arguments.write_reference:
        for reference in references:
            write_reference(reference)
        return
    build()
    paths: list[Path] = []
    for folder in arguments.folders:
        files = sorted(folder.iterdir())
        paths += files[:: max(1, len(files) // arguments.each)][: arguments.each]
    for reference in references:
        compare(reference, paths)


if __name__ == "__main__":
    main()
