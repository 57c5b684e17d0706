"""Work on all cores, with a bounded amount in flight."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def cores() -> int:
    """Return the number of cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def bounded_map(
    submit: Callable[[T], Future[R]], items: Iterable[T], most: Callable[[], int]
) -> Generator[R, None, None]:
    """Submit each item and yield the results in order, with at most ``most()`` of them under way or waiting."""
    pending: deque[Future[R]] = deque()
    try:
        for item in items:
            pending.append(submit(item))
            while len(pending) >= most():
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


def thread_map(function: Callable[[T], R], items: Iterable[T], most: int | None = None) -> Generator[R, None, None]:
    """Yield ``function(item)`` in order, working only a few items ahead of the consumer, and on `most` at most."""
    count = cores()
    ahead = min(count + 2, most or count + 2)
    with ThreadPoolExecutor(count) as pool:
        yield from bounded_map(lambda item: pool.submit(copy_context().run, function, item), items, lambda: ahead)
