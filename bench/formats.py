"""Compares findspot's reading of every file with an independent decoder's: formats.py FOLDER...

Both pictures are made upright, sRGB, opaque on white and 32 pixels square. Exits with 1 if any pair differs.
JPEG XL needs djxl, from libjxl's tools.
"""

import argparse
import io
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pillow_heif
import rawpy
import tifffile
from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError

from common import RELEASE, build

SIDE = 32
# In levels of 255. A wrong turn, range, matrix or profile costs more.
MEAN_TOLERANCE = 2.0
# LibRaw's numbers for a turn.
RAW_TURNS = {3: Image.Transpose.ROTATE_180, 5: Image.Transpose.ROTATE_90, 6: Image.Transpose.ROTATE_270}


def raw_preview(path: Path) -> Image.Image:
    with rawpy.imread(str(path)) as raw:
        preview, flip = raw.extract_thumb().data, raw.sizes.flip
    image = Image.open(io.BytesIO(preview)) if isinstance(preview, bytes) else Image.fromarray(preview)
    return image.transpose(RAW_TURNS[flip]) if flip in RAW_TURNS else image


def deep_tiff(path: Path) -> Image.Image:
    """Pillow reads neither colour in floats nor every CMYK."""
    with tifffile.TiffFile(path) as file:
        samples, inks = file.asarray(), file.pages[0].photometric == tifffile.PHOTOMETRIC.SEPARATED
    levels = (samples / (1 if samples.dtype.kind == "f" else np.iinfo(samples.dtype).max)).clip(0, 1)
    if inks:
        opacity = levels[..., 4:].prod(-1, keepdims=True)
        levels = (1 - levels[..., :3] * opacity) * (1 - levels[..., 3:4] * opacity)
    return Image.fromarray((levels * 255).round().astype(np.uint8))


def independent(path: Path, media_type: str | None, scratch: Path) -> Image.Image:
    """The upright picture according to LibRaw, libjxl, Pillow with libheif, or tifffile."""
    if media_type == "image/x-dcraw":
        return raw_preview(path)
    if media_type == "image/jxl":
        subprocess.run(["djxl", path, scratch / "djxl.png"], capture_output=True, check=True)
        return Image.open(scratch / "djxl.png")
    try:
        return ImageOps.exif_transpose(Image.open(path))
    except UnidentifiedImageError:
        return deep_tiff(path)


def as_a_viewer_shows(image: Image.Image) -> Image.Image:
    profile = image.info.get("icc_profile")
    if image.mode.startswith("I;16"):
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.mode == "F":
        image = Image.fromarray((np.asarray(image).clip(0, 1) * 255).round().astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    if image.mode not in ("L", "CMYK"):
        image = image.convert("RGB")
    if profile:
        try:
            srgb = ImageCms.createProfile("sRGB")
            image = ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB") or image
        except ImageCms.PyCMSError:
            pass  # A viewer ignores a broken profile.
    return image.convert("RGB")


def difference(ours: Image.Image, theirs: Image.Image) -> tuple[float, float]:
    first, second = (
        np.asarray(image.resize((SIDE, SIDE), Image.Resampling.BICUBIC), float) for image in (ours, theirs)
    )
    return float(np.abs(first - second).mean()), float(np.abs(first - second).max())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--short-side", default="336")
    parser.add_argument("--decoder", type=Path, help="a build of the decode example, in place of a release build")
    arguments = parser.parse_args()
    if not arguments.decoder:
        build()
    pillow_heif.register_heif_opener()
    files = sorted(path for folder in arguments.folders for path in folder.rglob("*") if path.is_file())
    verdicts = []
    with tempfile.TemporaryDirectory() as folder:
        command = [arguments.decoder or RELEASE / "examples" / "decode", arguments.short_side, "1", folder, *files]
        lines = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.splitlines()
        reports = {Path(report["file"]): report for report in map(json.loads, lines)}
        for number, path in enumerate(files):
            report = reports[path]
            try:
                theirs = as_a_viewer_shows(independent(path, report["type"], Path(folder)))
            except Exception as error:  # noqa: BLE001 (each decoder fails in its own way)
                verdict, detail = "no oracle", f"{report.get('error', 'findspot reads it')}; {error}"
            else:
                if "error" in report:
                    verdict, detail = "DIFFERS", report["error"]
                else:
                    mean, worst = difference(Image.open(Path(folder) / f"{number}.png"), theirs)
                    verdict = "same" if mean <= MEAN_TOLERANCE and tuple(report["size"]) == theirs.size else "DIFFERS"
                    detail = f"mean {mean:.2f}, worst {worst:.0f}, size {report['size']} against {list(theirs.size)}"
            verdicts.append(verdict)
            print(f"{verdict:10}{path}: {detail}")
    print(", ".join(f"{verdicts.count(verdict)} {verdict}" for verdict in sorted(set(verdicts))))
    sys.exit("DIFFERS" in verdicts)


if __name__ == "__main__":
    main()
