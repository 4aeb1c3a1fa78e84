"""Scores `export coco` of a labelled set's labels, as text queries, against its boxes with pycocotools."""

import argparse
import csv
import tempfile
from pathlib import Path

from pycocotools.coco import COCO
from pycocotools.mask import iou

from common import build, lines

OVERLAP = 0.5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path, help="a folder with images/ and objects.csv")
    parser.add_argument("library", type=Path, help="a siglip2 library of its images")
    arguments = parser.parse_args()
    build()
    things: dict[tuple[str, str], list[list[float]]] = {}
    with (arguments.set / "objects.csv").open() as file:
        for row in csv.DictReader(file):
            x0, y0, x1, y1 = (float(row[edge]) for edge in ("x0", "y0", "x1", "y1"))
            things.setdefault((row["image"], row["label"]), []).append([x0, y0, x1 - x0, y1 - y0])
    with tempfile.NamedTemporaryFile() as out:
        names = sorted({label for _, label in things})
        print(lines(arguments.library, "export", "coco", out.name, *names, "--root", arguments.set / "images")[0])
        labels = COCO(out.name)
    in_photo = on_thing = 0
    for label in labels.anns.values():
        image = labels.imgs[label["image_id"]]
        if boxes := things.get((image["file_name"], labels.cats[label["category_id"]]["name"])):
            box = [
                value / side for value, side in zip(label["bbox"], [image["width"], image["height"]] * 2, strict=True)
            ]
            in_photo, on_thing = in_photo + 1, on_thing + (iou([box], boxes, [0] * len(boxes)).max() >= OVERLAP)
    print(f"{in_photo / len(labels.anns):.2f} of the labels are in a photo that shows the thing")
    print(f"{on_thing / len(labels.anns):.2f} have a box that overlaps one of its boxes by {OVERLAP}")


if __name__ == "__main__":
    main()
