"""The way to a Dask cluster. Dask is imported only when there is one."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from importlib.util import find_spec
from time import monotonic
from types import SimpleNamespace
from typing import Any
from urllib.parse import urlsplit

from eigenlens.errors import EigenlensError, OptionError
from eigenlens.extras import import_extra

_CONNECT_SECONDS = 3
_JOIN_SECONDS = 30  # for the first worker, which may have been started a moment ago
_RECOUNT_SECONDS = 2  # workers that join in mid-run are given work within this time


class ClusterError(EigenlensError):
    """A cluster can't be reached, or has lost work for good."""


def lost_work(cause: BaseException) -> ClusterError:
    """Return the error for a task that its cluster has given up on."""
    return ClusterError(
        f"the cluster lost work for good ({type(cause).__name__}); "
        "see that its scheduler is running and that its workers have enough memory"
    )


@contextmanager
def connected(address: str) -> Iterator[Any]:
    """Give a client of the scheduler at `address`, once that has a worker."""
    distributed = import_extra("distributed", "cluster", "--cluster")
    # A lost scheduler would print tracebacks beside our one line. Dask gives its client's logger a level of its own.
    with _unlogged("distributed"), _unlogged("distributed.client"):
        try:
            _ = urlsplit(address if "//" in address else f"//{address}").port  # past 65535, it would wrap round
            client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except ValueError as error:
            raise OptionError(f"--cluster must be an address such as tcp://HOST:8786, not {address!r}") from error
        except OSError as error:
            raise ClusterError(f"no Dask scheduler answers at {address}; start one with `dask scheduler`") from error
        with client:
            _check_ready(client, address)
            yield client


def _check_ready(client: Any, address: str) -> None:
    try:
        client.wait_for_workers(1, timeout=_JOIN_SECONDS)
    except TimeoutError as error:
        raise ClusterError(f"the scheduler at {address} has no workers; run `dask worker {address}`") from error
    found = {address: client.run_on_scheduler(find_spec, __package__)}
    found |= client.run(find_spec, __package__, on_error="ignore")
    if lacking := [place for place, spec in found.items() if spec is None]:
        raise ClusterError(f'{lacking[0]} has no eigenlens; run `pip install "eigenlens[cluster]"` on every machine')


@contextmanager
def _unlogged(name: str) -> Iterator[None]:
    logger = logging.getLogger(name)
    before = logger.level
    logger.setLevel(logging.CRITICAL + 1)
    try:
        yield
    finally:
        logger.setLevel(before)


class Link:
    """Submits tasks through a client. A result stays on its worker until it is asked for."""

    def __init__(self, client: Any) -> None:
        if client.status != "running":
            raise ClusterError(f"the Dask client is {client.status}; pass one that is connected")
        self._client = client
        self._threads = lru_cache(1)(lambda period: self._asked(client.nthreads))

    def slots(self) -> int:
        """Return how many tasks the workers run at once."""
        return sum(self._threads(monotonic() // _RECOUNT_SECONDS).values())

    def submit(self, task: Callable[[], object]) -> Any:
        """Start a task, and return its future."""
        import dask

        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
            future = self._asked(lambda: self._client.submit(task, pure=False))
        return SimpleNamespace(result=lambda: self._asked(future.result), cancel=future.release)

    def _asked(self, request: Callable[[], Any]) -> Any:
        from distributed import KilledWorker
        from distributed.comm.core import CommClosedError

        try:
            return request()
        except Exception as error:  # a client that has lost its scheduler fails in many ways
            if isinstance(error, KilledWorker | CommClosedError) or self._client.status != "running":
                raise lost_work(error) from error
            raise
