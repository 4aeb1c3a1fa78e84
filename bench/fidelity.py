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


class Reference:
    def __init__(self) -> None:
        torch.set_grad_enabled(False)
        self.model, self.tokenizer = AutoModel.from_pretrained(MODEL).eval(), AutoTokenizer.from_pretrained(MODEL)

    def photo(self, photo: Image.Image) -> NDArray[np.float32]:
        square = np.array(ImageOps.exif_transpose(photo).convert("RGB").resize((224, 224), Image.Resampling.BICUBIC))
        return unit(self.model.vision_model(torch.from_numpy(square).permute(2, 0, 1)[None] / 127.5 - 1).pooler_output)

    def text(self, words: str) -> NDArray[np.float32]:
        tokens = self.tokenizer([f"a photo of a {words}."], padding="max_length", max_length=64, return_tensors="pt")
        return unit(self.model.text_model(tokens["input_ids"]).pooler_output)


def unit(batch: torch.Tensor) -> NDArray[np.float32]:
    return np.asarray(batch[0] / batch[0].norm())


def pattern(number: int) -> Image.Image:
    """The same formula as in crates/vision/tests/siglip2.rs."""
    y, x = np.mgrid[:200, :300]
    pixels = np.stack([x * 255 // 300, 90 + 100 * ((x + number * y) // 25 % 2), y], axis=-1)
    pixels[(x - 60 - 70 * number) ** 2 + (y - 90) ** 2 < 2500] = (230, 60 * number, 30)
    return Image.fromarray(pixels.astype(np.uint8))


def write_reference(reference: Reference) -> None:
    vectors = [(str(number), reference.photo(pattern(number))) for number in range(3)]
    vectors += [(words, reference.text(words)) for words in TEXTS[:4]]
    rows = [
        json.dumps([name, [round(float(value), 4) for value in vector]], ensure_ascii=False, separators=(",", ":"))
        for name, vector in vectors
    ]
    (ROOT / "crates/vision/tests/siglip2_reference.json").write_text("[\n" + ",\n".join(rows) + "\n]\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="*", help="flat folders of photos")
    parser.add_argument("--each", type=int, default=30, help="photos to take from each folder")
    parser.add_argument("--write-reference", action="store_true", help="write the vectors that the tests compare with")
    arguments = parser.parse_args()
    reference = Reference()
    if arguments.write_reference:
        write_reference(reference)
        return
    build()
    paths: list[Path] = []
    for folder in arguments.folders:
        files = sorted(folder.iterdir())
        paths += files[:: max(1, len(files) // arguments.each)][: arguments.each]
    expected = np.stack(
        [reference.photo(Image.open(path)) for path in paths] + [reference.text(words) for words in TEXTS]
    )
    requests = "".join([f"photo {path}\n" for path in paths] + [f"text {words}\n" for words in TEXTS])
    program = RELEASE / "examples" / "vectors"
    for kernel in subprocess.check_output([program, "--kernels"], text=True).split():
        output = subprocess.check_output(
            [program], input=requests, text=True, env=os.environ | {"FINDSPOT_KERNEL": kernel}
        )
        cosines = (np.array([json.loads(line) for line in output.splitlines()]) * expected).sum(axis=1)
        for kind, part in (("photos", cosines[: len(paths)]), ("texts", cosines[len(paths) :])):
            print(f"{kernel:12}{len(part):4} {kind:7} mean {part.mean():.4f}  least {part.min():.4f}", flush=True)


if __name__ == "__main__":
    main()
