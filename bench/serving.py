"""Times the HTTP API on a siglip2 library, and checks its default search against the exact one.

No query is asked twice, so no answer comes from a cache. Feedback is simulated. What it logs is removed again.
"""

import argparse
import itertools
import random
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from common import ROOT, build, lines
from scale_set import held_out
from server import Client, Server, serving

WORDS = (ROOT / "crates/vision/src/siglip2/words.txt").read_text().split("\n")[:-1]
QUALITIES = ["red", "old", "small", "white", "wet", "large", "distant", "dark"]
CLIENTS = 32
TOP = 30

Queries = dict[str, Callable[[], str]]


def queries(library: Path) -> Queries:
    rng, photos = random.Random(0), held_out(library)

    def shuffled(items: list[str]) -> Iterator[str]:
        return itertools.cycle(rng.sample(items, len(items)))

    regions = shuffled([f"like:id:{id}#{at + 1}" for id, _, count in photos for at in range(count)])
    wholes, words = shuffled([f"like:id:{id}" for id, _, _ in photos]), shuffled(WORDS)
    phrases = shuffled([f"{quality} {word}" for quality in QUALITIES for word in WORDS])

    def box() -> str:
        left, top, side = rng.uniform(0, 0.4), rng.uniform(0, 0.4), rng.uniform(0.2, 0.6)
        return f"{next(wholes)}@{left:.3f},{top:.3f},{left + side:.3f},{top + side:.3f}"

    shapes = itertools.cycle(["{} AND {} AND NOT {}", "({} OR {}) AND {}"])
    return {
        "region": lambda: next(regions),
        "whole photo": lambda: next(wholes),
        "box": box,
        "text": lambda: next(words),
        "three texts": lambda: next(shapes).format(*itertools.islice(phrases, 3)),
        "region, filter": lambda: f"{next(regions)} AND name:*7.jpg",
    }


def ids(results: dict[str, Any]) -> list[str]:
    return [hit["photo"]["id"] for hit in results["hits"]]


def judge(client: Client, search: int, results: dict[str, Any]) -> dict[str, Any]:
    """Yes to the first seven hits, and no to the next three."""
    verdicts = zip(ids(results), ["yes"] * 7 + ["no"] * 3, strict=False)
    judgements = [{"photo": photo, "judgement": verdict} for photo, verdict in verdicts]
    return client.ask(f"searches/{search}/judgements", {"judgements": judgements}, unjudged="true")


def show(name: str, seconds: list[float]) -> None:
    median, p95 = np.percentile(seconds, [50, 95]) * 1000
    print(f"  {name:28}{median:7.1f}{p95:7.1f}", flush=True)


def latencies(client: Client, kinds: Queries, count: int) -> None:
    def time_searches(name: str, query: Callable[[], str]) -> None:
        show(name, [client.ask("search", q=query()) and client.seconds or 0 for _ in range(count)])

    print(f"  {'ms, for 60 hits':28}{'median':>7}{'p95':>7}")
    for name, query in kinds.items():
        time_searches(name, query)
    rounds = []
    for _ in range(count // 4):
        search = client.ask("searches", {"query": kinds["region"]()})["id"]
        results = client.ask(f"searches/{search}/hits")
        for _ in range(4):
            results = judge(client, search, results)
            rounds.append(client.seconds)
    show("a round of ten judgements", rounds)
    time_searches("region, with that memory", kinds["region"])


def recalls(client: Client, kinds: Queries, count: int) -> None:
    plain = {"limit": TOP, "stack": "false"}

    def recall(found: dict[str, Any], exact: dict[str, Any]) -> float:
        return len(set(ids(found)) & set(ids(exact))) / len(ids(exact))

    print(f"  recall@{TOP} against --via exact")
    for name, query in kinds.items():
        asked = [query() for _ in range(count)]
        pairs = [[client.ask("search", q=q, via=via, **plain) for via in ("auto", "exact")] for q in asked]
        print(f"  {name:28}{np.mean([recall(*pair) for pair in pairs]):7.3f}", flush=True)
    after = []
    for _ in range(count):
        wanted = {"query": kinds["region"](), "no_memory": True}
        searches = [client.ask("searches", wanted | {"via": via})["id"] for via in ("auto", "exact")]
        results = client.ask(f"searches/{searches[1]}/hits")
        for _ in range(2):
            results = [judge(client, search, results) for search in searches][1]
        after.append(recall(*(client.ask(f"searches/{at}/hits", unjudged="true", **plain) for at in searches)))
    print(f"  {'after two rounds':28}{np.mean(after):7.3f}")


def crowd(server: Server, library: Path, kinds: Queries, seconds: float) -> None:
    """Any error ends the run."""
    end = time.monotonic() + seconds

    def work(_: int) -> tuple[int, dict[int, int]]:
        client, requests, acknowledged = Client(server.url), 0, {}
        while time.monotonic() < end:
            query = kinds[random.choice(["region", "text", "box"])]()
            results, search = client.ask("search", q=query), client.ask("searches", {"query": query})["id"]
            judge(client, search, judge(client, search, results))
            requests, acknowledged[search] = requests + 4, 20
        return requests, acknowledged

    with ThreadPoolExecutor(CLIENTS) as pool:
        outcomes = list(pool.map(work, range(CLIENTS)))
    names = {search["id"]: search["name"] for search in Client(server.url).ask("searches")["items"]}
    stored = {search["name"]: search["yes"] + search["no"] for search in lines(library, "searches")}
    sent = {names[search]: count for _, acknowledged in outcomes for search, count in acknowledged.items()}
    lost = sum(count - stored[name] for name, count in sent.items())
    requests = sum(count for count, _ in outcomes)
    print(f"  {CLIENTS} clients: {requests} requests without error, {lost} of {sum(sent.values())} judgements lost")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path, help="a scratch copy without saved searches")
    parser.add_argument("--count", type=int, default=200, help="queries of each kind to time")
    parser.add_argument("--recall", type=int, default=0, help="queries of each kind to compare")
    parser.add_argument("--crowd", type=float, default=0, help=f"seconds for {CLIENTS} clients at once")
    parser.add_argument("--while-indexing", type=Path, help="a folder of new photos, which stay in the library")
    arguments = parser.parse_args()
    build()
    library, kinds = arguments.library, queries(arguments.library)
    if lines(library, "searches"):
        parser.error("the library has saved searches")
    for path in filter(Path.is_file, library.iterdir()):  # into the page cache
        with path.open("rb") as file:
            while file.read(1 << 24):
                pass
    with serving(library, *filter(None, [arguments.while_indexing])) as server:
        client = Client(server.url)
        try:
            photos = client.ask("search", q=kinds["region"]())["photos"]
            print(
                f"{photos} photos; the first answer came {time.perf_counter() - server.started:.2f} s after the start"
            )
            client.wait_until("indexing" if arguments.while_indexing else "idle")
            if arguments.count:
                latencies(client, kinds, arguments.count)
                print(f"  the server is {client.ask('activity')['state']}, and has {server.own_mb():.0f} MB of its own")
            if arguments.recall:
                recalls(client, kinds, arguments.recall)
            if arguments.crowd:
                crowd(server, library, kinds, arguments.crowd)
        finally:
            for search in lines(library, "searches"):
                lines(library, "searches", "remove", search["name"])


if __name__ == "__main__":
    main()
