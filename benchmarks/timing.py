"""Timing, and Markdown tables. Nothing heavy is imported, since a child's peak memory starts from its parent's."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from time import perf_counter, sleep
from typing import Any, NamedTuple

REST = 0.3  # seconds; idle BLAS threads spin for a while, and would slow whichever contender came next


class Run(NamedTuple):
    """What a process cost, and the last line that it printed."""

    seconds: float
    megabytes: float
    said: str


def in_process(*arguments: object, one_core: bool = False) -> Run:
    """Run Python in a process of its own. If that fails, raise a `ChildProcessError` with its last line."""
    confine = (lambda: os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])) if one_core else None
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        start = perf_counter()
        process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=log, stderr=log, preexec_fn=confine)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = perf_counter() - start, status
        log.seek(0)
        said = log.read().rstrip().rpartition("\n")[2]
    if status:
        raise ChildProcessError(said)
    return Run(seconds, usage.ru_maxrss * 1024 / 1e6, said)


def best_of(repeats: int, work: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[float, Any]:
    """Return the best time of several calls in this process, and the result."""
    sleep(REST)
    times = []
    for _ in range(repeats):
        start = perf_counter()
        result = work(*arguments, **options)
        times.append(perf_counter() - start)
    return min(times), result


def row(*cells: object) -> None:
    """Print a row of a table."""
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*cells: object) -> None:
    """Start a table."""
    print()
    row(*cells)
    print("|---" * len(cells) + "|")
