"""Joining a cluster, or starting one."""

import logging
import os
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from unittest import mock

PATIENCE_SECONDS = 5


@contextmanager
def private() -> Iterator[None]:
    """A Ray that starts meanwhile listens on loopback, and reports no usage.

    Ray replaces a loopback address with an outward one unless clusters are turned off. It reads that setting once, as
    it is imported, and its other processes read it anew.
    """
    from ray._private import ray_constants

    settings = {"RAY_USAGE_STATS_ENABLED": "0", ray_constants.ENABLE_RAY_CLUSTERS_ENV_VAR: "0"}
    with mock.patch.dict(os.environ, settings), mock.patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False):
        yield


def outlast(earlier: set[threading.Thread]) -> None:
    """A stopped job's threads go on for a moment. After a shutdown, they would start a new Ray or end the process."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    for thread in set(threading.enumerate()) - earlier:
        if type(thread) is threading.Thread:
            thread.join(max(0, deadline - time.monotonic()))


@contextmanager
def connected(address: str | None) -> Iterator[None]:
    """Leaves alone a connection that the caller has made."""
    try:
        import ray
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError("indexing on Ray needs `pip install 'findspot[ray]'`", name="ray") from error
    with ExitStack() as undone:
        if not ray.is_initialized():
            address = address or os.environ.get("RAY_ADDRESS") or "local"
            if address == "local":
                undone.enter_context(private())
            undone.callback(ray.shutdown)
            ray.init(address, include_dashboard=False, logging_level=logging.ERROR)
            undone.callback(outlast, set(threading.enumerate()))
        yield
