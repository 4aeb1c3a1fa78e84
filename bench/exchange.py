"""Times `export regions` of a library and `import regions` into a new one, as whole processes."""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path

from common import build, findspot, lines, measure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path)
    library = parser.parse_args().library
    build()
    photos = lines(library, "status")[0]["photos"]
    with tempfile.TemporaryDirectory(dir=library.parent) as scratch:
        shard, new = Path(scratch, "all.parquet"), Path(scratch, "new")
        export = measure(findspot(library, "export", "regions", shard))
        print(f"{photos} photos, {shard.stat().st_size / photos / 1000:.1f} kB each")
        print(f"export: {photos / export.seconds:.0f} photos/s, {export.peak_mb:.0f} MB with the mapped vectors")
        started, first = time.perf_counter(), measure(findspot(new, "import", "regions", shard))
        print(f"import: {photos / first.seconds:.0f} photos/s, {first.peak_mb:.0f} MB")
        subprocess.run(findspot(new, "learn", "--if-due"), check=True)
        # What the import has started in the background holds this lock to its end.
        subprocess.run(["flock", new / "use.lock", "true"], check=True)
        print(f"  with its codes, trees and clusters: {photos / (time.perf_counter() - started):.0f} photos/s")
        print(f"again: {photos / measure(findspot(new, 'import', 'regions', shard)).seconds:.0f} photos/s")


if __name__ == "__main__":
    main()
