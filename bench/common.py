"""What the benchmarks share."""

import json
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
RELEASE = ROOT / "target" / "release"
MODEL = "google/siglip2-base-patch16-224"


@dataclass
class Cost:
    seconds: float
    peak_mb: float


def build() -> None:
    subprocess.run(
        ["cargo", "build", "--quiet", "--release", "--workspace", "--bins", "--examples"], cwd=ROOT, check=True
    )


def findspot(library: Path, *arguments: object) -> list[str]:
    """The command line that runs findspot on `library`."""
    return [str(RELEASE / "findspot"), "--library", str(library), *map(str, arguments)]


def lines(library: Path, *arguments: object) -> list[dict[str, Any]]:
    """What findspot prints under --json."""
    run = subprocess.run(findspot(library, "--json", *arguments), capture_output=True, text=True, check=False)
    if run.returncode not in (0, 1):
        raise RuntimeError(run.stderr)
    return [json.loads(line) for line in run.stdout.splitlines()]


def measure(command: list[str], folder: Path | None = None, **variables: str) -> Cost:
    """Times a whole process. GNU time reads its memory, since a child of Python would inherit Python's peak."""
    with tempfile.NamedTemporaryFile("r") as peak:
        started = time.perf_counter()
        timed = ["/usr/bin/time", "--quiet", "-f", "%M", "-o", peak.name, *command]
        run = subprocess.run(timed, cwd=folder, env=os.environ | variables, capture_output=True, text=True, check=False)
        seconds = time.perf_counter() - started
        if run.returncode != 0:
            raise RuntimeError(f"{command}: {run.stderr}")
        return Cost(seconds, int(peak.read()) * 1024 / 1e6)


def median(command: list[str], folder: Path | None = None, **variables: str) -> Cost:
    """The middle of seven runs, after one that warms the caches."""
    costs = [measure(command, folder, **variables) for _ in range(8)][1:]
    return sorted(costs, key=lambda cost: cost.seconds)[3]
