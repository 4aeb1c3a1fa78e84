"""How often a crop, a degraded copy or a pasted object leads to the very same thing."""

import argparse
import random
import shutil
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps
from scipy import ndimage

from common import build, lines

MIN_OBJECT_AREA = 0.03


def crop(photo: Image.Image, rng: random.Random, area: float) -> Image.Image:
    width = min(1.0, max(area, (area * rng.uniform(2 / 3, 3 / 2)) ** 0.5))
    height = area / width
    x, y = rng.uniform(0, 1 - width), rng.uniform(0, 1 - height)
    return photo.crop((x * photo.width, y * photo.height, (x + width) * photo.width, (y + height) * photo.height))


def shrink(photo: Image.Image, rng: random.Random) -> Image.Image:
    scale = rng.uniform(0.3, 0.7)
    return photo.resize((round(photo.width * scale), round(photo.height * scale)))


def copies(library: Path, photos: list[Path], tries: int, scratch: Path, rng: random.Random) -> None:
    for name in ("crop of a quarter", "crop of a quarter or more", "resized and recompressed"):
        first = 0
        for path in rng.sample(photos, tries):
            photo = Image.open(path).convert("RGB")
            if name.startswith("crop"):
                crop(photo, rng, rng.uniform(0.25, 1) if "more" in name else 0.25).save(
                    scratch / "query.jpg", quality=85
                )
            else:
                shrink(photo, rng).save(scratch / "query.jpg", quality=rng.randint(40, 75))
            [hit] = lines(library, "search", f'like:"{scratch}/query.jpg"', "--top", 1)
            first += str(path) in [hit["path"], *hit.get("copies", [])]
        print(f"{name:28}first in {first} of {tries}", flush=True)


def paste(source: Path, mask: Path, ground: Path, out: Path, rng: random.Random) -> str | None:
    """Pastes the largest object, mirrored, at 35% to 70% of the ground's side. Returns its box in the source."""
    classes = np.array(Image.open(mask))
    pieces, _ = ndimage.label((classes > 0) & (classes < 255))
    inside = pieces == np.bincount(pieces.ravel())[1:].argmax() + 1
    stencil = Image.fromarray(inside)
    box = stencil.getbbox()
    if box is None or inside.mean() < MIN_OBJECT_AREA:
        return None
    thing, scene = Image.open(source).convert("RGB"), Image.open(ground).convert("RGB")
    thing.putalpha(stencil)
    share = rng.uniform(0.35, 0.7)
    thing = ImageOps.mirror(
        ImageOps.contain(thing.crop(box), (round(scene.width * share), round(scene.height * share)))
    )
    scene.paste(thing, (rng.randint(0, scene.width - thing.width), rng.randint(0, scene.height - thing.height)), thing)
    scene.save(out, quality=90)
    return ",".join(str(edge / side) for edge, side in zip(box, stencil.size * 2, strict=True))


def pasted_objects(library: Path, photos: list[Path], masks: Path, scratch: Path, rng: random.Random) -> None:
    folder, by_stem, queries = scratch / "pasted", {path.stem: path for path in photos}, []
    folder.mkdir()
    for mask in sorted(masks.iterdir()):
        source, out = by_stem[mask.stem], folder / f"{mask.stem}.jpg"
        if box := paste(source, mask, rng.choice([path for path in photos if path != source]), out, rng):
            queries.append((source, box, out))
    lines(library, "index", folder)
    first = top_ten = 0
    for source, box, out in queries:
        hits = [hit["path"] for hit in lines(library, "search", f'like:"{source}"@{box}', "--top", 11)]
        others = [path for path in hits if path != str(source)][:10]
        first, top_ten = first + (others[0] == str(out)), top_ten + (str(out) in others)
    print(f"{'pasted object':28}first in {first} and in the top 10 in {top_ten} of {len(queries)}")


def taught_objects(library: Path, photos: list[Path], masks: Path, scratch: Path, rng: random.Random) -> None:
    """Teaches "this very one" on three pasted copies, and looks for three more that are added later."""
    by_stem, objects = {path.stem: path for path in photos}, []
    for mask in sorted(masks.iterdir())[::3]:
        outs = [scratch / when / f"{mask.stem}-{at}.jpg" for when in ("taught", "later") for at in range(3)]
        for out in outs:
            out.parent.mkdir(exist_ok=True)
            box = paste(by_stem[mask.stem], mask, rng.choice(photos), out, rng)
        if box:
            objects.append((mask.stem, f'like:"{by_stem[mask.stem]}"@{box}', [str(out) for out in outs]))
    lines(library, "index", scratch / "taught")
    judged = {}
    for stem, query, pasted in objects:
        first = lines(library, "search", query, "--save", stem, "--top", 15, "--no-memory")
        noes = [hit["path"] for hit in first if not Path(hit["path"]).name.startswith(stem)]
        lines(library, "refine", stem, "--yes", *pasted[:3], "--no", *noes, "--keyword", stem)
        judged[stem] = noes
    lines(library, "index", scratch / "later")
    for name in ("box", "keyword"):
        found = 0
        for stem, query, pasted in objects:
            term = query if name == "box" else f"keyword:{stem}"
            hits = [hit["path"] for hit in lines(library, "search", term, "--top", 40, "--no-memory")]
            known = (path for path in hits if Path(path).name.startswith(stem) and path not in pasted[3:])
            seen = {*judged[stem], *known}
            found += len(set([path for path in hits if path not in seen][:3]) & set(pasted[3:]))
        print(f"{'later copies, by ' + name:28}{found} of {3 * len(objects)} among the first three unjudged hits")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path, help="a folder with images/, and perhaps masks/ in the form of PASCAL VOC")
    parser.add_argument("--library", type=Path, help="a library of those images to start from; it is not changed")
    parser.add_argument("--tries", type=int, default=100)
    arguments = parser.parse_args()
    build()
    images, rng = (arguments.set / "images").resolve(), random.Random(2027)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name).resolve()
        library, photos = scratch / "library", sorted(images.iterdir())
        if arguments.library:
            shutil.copytree(arguments.library, library)
        lines(library, "index", images)
        copies(library, photos, arguments.tries, scratch, rng)
        if (arguments.set / "masks").is_dir():
            pasted_objects(library, photos, arguments.set / "masks", scratch, rng)
            taught_objects(library, photos, arguments.set / "masks", scratch, rng)


if __name__ == "__main__":
    main()
