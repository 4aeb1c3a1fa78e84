"""The `findspot-ray` command."""

import argparse
import contextlib
import dataclasses
import json
import logging
import sys
from typing import get_args

from .._errors import FindspotError
from .._inputs import Features
from ._driver import index


def main() -> None:
    parser = argparse.ArgumentParser(
        "findspot-ray",
        description="Extract the photos in folders on a Ray cluster. Run it again to resume, or to add what is new.",
    )
    parser.add_argument("folders", nargs="+", metavar="DIR", help="every node sees it at this path")
    parser.add_argument("--shards", required=True, metavar="DIR", help="where this machine keeps the Parquet files")
    parser.add_argument("--library", metavar="DIR", help="a library to merge them into")
    parser.add_argument("--features", choices=get_args(Features), help="default: the library's own, or siglip2")
    parser.add_argument("--address", help="of the cluster; default: RAY_ADDRESS, or a Ray of its own on this machine")
    parser.add_argument("--model-dir", metavar="DIR", help="a folder with the model's files on every node")
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    arguments = vars(parser.parse_args())
    as_json = arguments.pop("json")
    logging.basicConfig(format="%(message)s")
    try:
        # Ray prints its news of workers to stdout.
        with contextlib.redirect_stdout(sys.stderr):
            report = index(**arguments, progress=True)
    except (FindspotError, OSError, ModuleNotFoundError) as error:
        print(f"findspot-ray: {error}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        print("findspot-ray: stopped; the same command resumes", file=sys.stderr)
        sys.exit(130)
    if as_json:
        print(json.dumps(dataclasses.asdict(report), default=str))
    else:
        print(f"extracted {report.extracted}, {report.done} done before, {len(report.skipped)} skipped")
