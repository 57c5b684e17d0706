"""Where tasks run: on this machine's threads, on a Dask cluster, or in any executor."""

import os
import socket
import sys
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future
from contextlib import closing, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeAlias, TypeVar, Union

from eigenlens.dask_link import Link, connected, lost_work
from eigenlens.errors import EigenlensWarning, OptionError, warn
from eigenlens.threads import bounded_map, cores, thread_map

if TYPE_CHECKING:
    from distributed import Client

T = TypeVar("T")
R = TypeVar("R")
Cluster: TypeAlias = Union[str, "Client", Executor, None]
"""A Dask scheduler's address, a Dask client, any executor, or None for this machine's threads."""

_TASKS_A_SLOT = 2  # one running and one on its way, so that no worker waits for the network

_heard: ContextVar[list[str]] = ContextVar("heard")


@dataclass(frozen=True)
class Workers:
    """This machine's threads; `open_workers` gives these or others."""

    one_at_a_time: bool = False

    @property
    def remote(self) -> bool:
        """Whether tasks may run in other processes, where only what is pickled or in files reaches them."""
        return False

    @property
    def count(self) -> int:
        """The number of tasks that run at once."""
        return 1 if self.one_at_a_time else cores()

    def map(self, function: Callable[[T], R], items: Iterable[T], most: int | None = None) -> Generator[R, None, None]:
        """Yield ``function(item)`` in order, with a few tasks a worker in flight, and never more than `most`.

        A task's warnings and errors arrive here. If its worker dies it is run again, so it must bear repeating.
        """
        return (function(item) for item in items) if self.one_at_a_time else thread_map(function, items, most)

    def reachable(self, given: T) -> T | Path:
        """Return a path in the form that a worker in another folder needs; anything else is returned as it is."""
        return Path(given).absolute() if self.remote and isinstance(given, str | os.PathLike) else given


LOCAL = Workers()


@dataclass(frozen=True, kw_only=True)
class _Remote(Workers):
    submit: Callable[[Any], Future[Any]]
    slots: Callable[[], int]

    @property
    def remote(self) -> bool:
        return True

    @property
    def count(self) -> int:
        return max(self.slots(), 1)

    def map(self, function: Callable[[T], R], items: Iterable[T], most: int | None = None) -> Generator[R, None, None]:
        # Each task is one opaque callable: Dask would search plain arguments for its own keys and graphs.
        tasks = (_Task(function, item, _process()) for item in items)
        outcomes = bounded_map(self.submit, tasks, lambda: min(_TASKS_A_SLOT * self.count, most or sys.maxsize))
        try:
            with closing(outcomes):
                for result, messages in outcomes:
                    for message in messages:
                        warn(message)
                    yield result
        except (BrokenExecutor, CancelledError) as error:
            raise lost_work(error) from error


@dataclass(frozen=True)
class _Task(Generic[T, R]):
    """A call that brings its warnings back from another process."""

    function: Callable[[T], R]
    item: T = field(repr=False)
    origin: tuple[str, int]

    def __call__(self) -> tuple[R, list[str]]:
        messages: list[str] = []
        if _process() != self.origin:
            _overhear_warnings(os.getpid())
        token = _heard.set(messages)
        try:
            return self.function(self.item), messages
        finally:
            _heard.reset(token)


def _process() -> tuple[str, int]:
    return socket.gethostname(), os.getpid()


@cache
def _overhear_warnings(process: int) -> None:
    """Give each warning to the task that caused it. `catch_warnings` can't, since a worker runs several at once."""
    shown = warnings.showwarning

    def route(message: Warning | str, category: type[Warning], *details: Any, **more: Any) -> None:
        if issubclass(category, EigenlensWarning) and (messages := _heard.get(None)) is not None:
            messages.append(str(message))
        else:
            shown(message, category, *details, **more)

    warnings.simplefilter("always", EigenlensWarning)
    warnings.showwarning = route


@contextmanager
def open_workers(cluster: Cluster = None, *, one_at_a_time: bool = False) -> Iterator[Workers]:
    """Give the workers of `cluster`. A client or an executor that was passed in is left open.

    Without a cluster, `one_at_a_time` runs the tasks in turn on the calling thread: for those that use all cores.

    Examples
    --------
    >>> with open_workers() as workers:
    ...     list(workers.map(abs, [-1, 2, -3]))
    [1, 2, 3]
    """
    dask = sys.modules.get("distributed")  # whoever has a client has imported it
    if cluster is None:
        yield Workers(one_at_a_time)
    elif isinstance(cluster, str) and cluster.strip():
        with connected(cluster.strip()) as client:
            yield _on_dask(client)
    elif dask and isinstance(cluster, dask.Client | dask.cfexecutor.ClientExecutor):
        yield _on_dask(getattr(cluster, "_client", cluster))
    elif isinstance(cluster, Executor):
        yield _Remote(submit=cluster.submit, slots=partial(getattr, cluster, "_max_workers", cores()))
    else:
        raise OptionError(
            f"--cluster must be a Dask scheduler's address, a Dask client or an executor, not {cluster!r}"
        )


def _on_dask(client: Any) -> Workers:
    link = Link(client)
    return _Remote(submit=link.submit, slots=link.slots)
