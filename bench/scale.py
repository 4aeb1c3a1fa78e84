"""The cost of learning, searching and feedback on a library, through the command line."""

import argparse
import shutil
import tempfile
from pathlib import Path

from common import build, findspot, lines, measure, median


def fill_log(library: Path, searches: int) -> None:
    """Each search is for a region of a photo, and says yes to its first 20 hits and no to the next 10."""
    photos = [hit["path"] for hit in lines(library, "search", "name:*", "--all")]
    for number, photo in enumerate(photos[:: max(1, len(photos) // searches)][:searches]):
        query = ("search", f'like:"{photo}"#1', "--no-memory", "--top", 30, "--save", number)
        hits = [hit["path"] for hit in lines(library, *query)]
        lines(library, "refine", number, "--yes", *hits[:20], "--no", *hits[20:])


def report(library: Path, example: Path) -> None:
    learn, status = measure(findspot(library, "learn")), lines(library, "status")[0]
    print(f"{status['photos']} photos, {status['bytes'] / status['photos'] / 1000:.2f} kB each")
    print(f"  {'learn':24}{learn.seconds:7.2f} s{learn.peak_mb:7.0f} MB")
    box = f'like:"{example}"@0.1,0.2,0.5,0.9'
    hits = [hit["path"] for hit in lines(library, "search", box, "--save", "timed", "--top", 2)]
    commands: dict[str, list[object]] = {
        "box": ["search", box, "--top", 30],
        "box, region tree": ["search", box, "--via", "region-tree"],
        "box, buckets": ["search", box, "--via", "buckets", "--top", 30],
        "refine": ["refine", "timed", "--yes", hits[0], "--no", hits[1], "--top", 30],
        "clusters": ["clusters"],
    }
    if status["features"] == "siglip2":
        commands["text"] = ["search", "red car", "--top", 30]
    for name, command in commands.items():
        print(f"  {name:24}{median(findspot(library, *command)).seconds:7.2f} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path, help="it is not changed")
    parser.add_argument("example", type=Path, help="a photo to search by")
    parser.add_argument("--log", type=int, default=0, help="searches to log first")
    arguments = parser.parse_args()
    build()
    with tempfile.TemporaryDirectory() as scratch:
        library = shutil.copytree(arguments.library, Path(scratch) / "library")
        if arguments.log:
            fill_log(library, arguments.log)
            lines(library, "learn")  # waits for any that the log has set off
        report(library, arguments.example)


if __name__ == "__main__":
    main()
