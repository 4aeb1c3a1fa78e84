"""A running `findspot serve`, and a client of it."""

import http.client
import json
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlencode, urlsplit

from common import findspot


class Client:
    """One connection. `seconds` is what the last request took, from sending to the last byte."""

    def __init__(self, url: str) -> None:
        self.connection = http.client.HTTPConnection(urlsplit(url).netloc)
        self.seconds = 0.0

    def ask(self, path: str, body: object = None, **parameters: object) -> dict[str, Any]:
        method, target = "GET" if body is None else "POST", f"/api/{path}?{urlencode(parameters)}"
        payload = None if body is None else json.dumps(body).encode()
        started = time.perf_counter()
        self.connection.request(method, target, payload, {"Content-Type": "application/json"})
        response = self.connection.getresponse()
        text = response.read()
        self.seconds = time.perf_counter() - started
        if response.status >= 300:
            raise RuntimeError(f"{target}: {response.status} {text!r}")
        answer: dict[str, Any] = json.loads(text)
        return answer

    def wait_until(self, state: str) -> None:
        while self.ask("activity")["state"] != state:
            time.sleep(0.1)


@dataclass
class Server:
    url: str
    pid: int
    started: float

    def own_mb(self) -> float:
        """Its memory without the files that it has mapped. Linux only."""
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(status.split("RssAnon:")[1].split()[0]) * 1024 / 1e6


@contextmanager
def serving(library: Path, *arguments: object, binary: Path | None = None) -> Iterator[Server]:
    command, started = findspot(library, "--json", "serve", "--port", 0, *arguments), time.perf_counter()
    command[0] = str(binary or command[0])
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        try:
            assert process.stdout
            yield Server(json.loads(process.stdout.readline())["url"], process.pid, started)
        finally:
            process.kill()
