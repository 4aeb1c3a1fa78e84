"""Painted photos, and the command line to compare with."""

import json
import subprocess
import sys

import numpy as np
from PIL import Image

RED, BLUE, YELLOW = (215, 25, 25), (25, 40, 215), (225, 215, 25)
GROUNDS = [(30, 130, 40), (128, 128, 128), (15, 15, 15)]
KINDS = {"red": (RED, None), "blue": (None, BLUE), "both": (RED, BLUE), "yellow": (YELLOW, None)}
# Boxes inside the left and the right thing of a scene.
LEFT, RIGHT = (0.1, 0.3, 0.4, 0.7), (0.6, 0.3, 0.9, 0.7)
# The left thing in pixels, as COCO gives a box.
LEFT_THING = (12, 24, 56, 68)


def scene(seed, left, right):
    pixels = np.full((120, 160, 3), GROUNDS[seed % 3], np.uint8)
    for colour, x in ((left, 12), (right, 92)):
        if colour:
            pixels[24:92, x : x + 56] = colour
    return Image.fromarray(pixels + np.random.default_rng(seed).integers(6, size=(120, 160, 1), dtype=np.uint8))


def paint(folder, seeds):
    folder.mkdir(parents=True, exist_ok=True)
    for kind, things in KINDS.items():
        for seed in seeds:
            scene(seed, *things).save(folder / f"{kind}-{seed}.png")
    return folder


def kinds(hits):
    return sorted({hit.path.name.split("-")[0] for hit in hits})


def command(library, *arguments):
    line = [sys.executable, "-m", "findspot", "--library", library, "--json", *arguments]
    run = subprocess.run(line, capture_output=True, text=True, timeout=120, check=False)
    assert run.returncode == 0, run.stderr
    return [json.loads(line) for line in run.stdout.splitlines()]
