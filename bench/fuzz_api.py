"""Has Schemathesis look for server errors, and for answers that the API's description does not allow.

It serves a small painted library, and mixes that library's ids in with the generated values.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from server import Client, serving

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


def settings(client: Client) -> str:
    photos = [photo["id"] for photo in client.ask("photos")["items"]]
    queries = [f"like:id:{photos[0]}{part}" for part in ("", "#1", "@0,0,0.5,1", "#1 NOT name:3", " OR keyword:w")]
    client.ask("keywords", {"word": "w", "query": queries[1]})
    searches = [client.ask("searches", {"query": query})["id"] for query in queries * 4]
    clusters = [cluster["id"] for cluster in client.ask("clusters")["items"]]
    known = {"photos": photos, "searches": searches, "clusters": clusters, "queries": queries}
    text = "".join(f"[dictionaries.{name}]\nvalues = {json.dumps(values)}\n" for name, values in known.items())

    def mixed(parameter: str, name: str) -> str:
        return f'"{parameter}" = {{ dictionary = "{name}", probability = 0.7 }}\n'

    text += "[parameters]\n" + mixed("query.q", "queries") + mixed("body.query", "queries")
    text += mixed("body.judgements[*].photo", "photos")
    for name in ("photos", "searches", "clusters"):
        text += f'[[operations]]\ninclude-path-regex = "^/api/{name}/"\n[operations.parameters]\n'
        text += mixed("path.id", name)
    return text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--examples", type=int, default=30, help="for each operation")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as scratch:
        photos, config = Path(scratch, "photos"), Path(scratch, "schemathesis.toml")
        photos.mkdir()
        for number in range(12):
            blocks = Image.fromarray(rng.integers(256, size=(2, 3, 3), dtype=np.uint8))
            blocks.resize((120, 80), Image.Resampling.NEAREST).save(photos / f"{number}.png")
        options = (photos, "--features", "correlogram")
        with serving(Path(scratch, "library"), *options, binary=arguments.binary.resolve()) as server:
            client = Client(server.url)
            client.wait_until("idle")
            config.write_text(settings(client))
            command: list[object] = [Path(sys.executable).with_name("schemathesis"), "--config-file", config, "run"]
            command += [server.url + "api/openapi.json", "--checks", CHECKS, "--seed", str(arguments.seed)]
            command += ["--max-examples", str(arguments.examples), "--phases", "examples,coverage,fuzzing"]
            sys.exit(subprocess.run(list(map(str, command)), cwd=scratch, check=False).returncode)


if __name__ == "__main__":
    main()
