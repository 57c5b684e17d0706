"""A pass over a stack of samples: cut into pieces, and worked on by this machine's cores or by a cluster."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain, starmap
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from eigenlens.frames import Array
from eigenlens.pca.devices import cast, is_foreign, size
from eigenlens.progress import Progress, reported, silent
from eigenlens.workers import LOCAL, Workers

R = TypeVar("R")

_PIECE = 2**19  # numbers; a piece stays in the cache between being centred and being multiplied
_FOREIGN_PIECE = 2**24  # another library spreads each step over its own cores, which need far more to be busy
_MOST_AT_ONCE = 2**25  # numbers on all cores together; larger pieces go one at a time, to BLAS's own threads
_LONGEST_RUN = 2**30  # numbers in a cluster's task: some seconds of work, which is all that a lost worker costs
_ALL = slice(None)


class Stack(Protocol):
    """Samples along a leading axis that can be read by slices: an array, a memory map, an HDF5 or Zarr dataset."""

    @property
    def shape(self) -> tuple[int, ...]:
        """The number of samples, then the shape of one."""

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of the numbers."""

    def __getitem__(self, piece: Any, /) -> Any: ...


class Piece(NamedTuple):
    """An index into a stack: some whole samples, or the same strip of every sample."""

    samples: slice = _ALL
    strip: slice = _ALL


@dataclass(frozen=True)
class Pass:
    """One reading of a stack, in pieces of `least` or more samples or, with `strips`, that many numbers of every one.

    The pieces depend on the shape alone, so results are the same on any number of cores. On a cluster, a task is a
    run of pieces, and the work must be picklable, as must the stack that it reads.
    """

    stack: Stack
    stage: str = ""
    progress: Progress = silent
    workers: Workers = LOCAL
    strips: bool = False
    least: int = 1

    def each(self, work: Callable[[Piece], R]) -> Iterator[tuple[Piece, R]]:
        """Yield, in order, each piece with ``work(piece)``."""
        results = chain.from_iterable(self._by_runs(partial(_listed, work)))
        return zip(self._pieces(), results, strict=True)

    def into(self, put: Callable[[Piece, R], None], work: Callable[[Piece], R]) -> None:
        """Call ``put(piece, work(piece))`` for each piece: on this machine, while the result is still in the cache."""
        if self.workers.remote:
            list(starmap(put, self.each(work)))
        else:
            list(self.each(lambda piece: put(piece, work(piece))))

    def totals(self, work: Callable[[Piece], list[Array]]) -> list[Array]:
        """Return, in float64, the sums of the arrays that `work` gives for each piece."""
        return _added(self._by_runs(partial(_summed, work)))

    def _step(self) -> int:
        """Return the length of a piece along the axis that is cut."""
        shape = self.stack.shape
        usual = (_FOREIGN_PIECE if is_foreign(self.stack) else _PIECE) * shape[self.strips] // size(self.stack)
        return max(usual, math.ceil(self.least / math.prod(shape[2:])) if self.strips else self.least)

    def _pieces(self) -> list[Piece]:
        length, step = self.stack.shape[self.strips], self._step()
        spans = [slice(start, min(start + step, length)) for start in range(0, length, step)]
        return [Piece(strip=span) if self.strips else Piece(span) for span in spans]

    def _by_runs(self, work: Callable[[list[Piece]], R]) -> Iterator[R]:
        pieces, workers, length = self._pieces(), self.workers, 1
        numbers = self._step() * size(self.stack) // self.stack.shape[self.strips]
        if workers.remote:
            length = max(min(math.ceil(len(pieces) / (2 * workers.count)), _LONGEST_RUN // numbers), 1)
        elif len(pieces) == 1 or workers.count * numbers > _MOST_AT_ONCE or is_foreign(self.stack):
            workers = Workers(one_at_a_time=True)
        runs = [pieces[start : start + length] for start in range(0, len(pieces), length)]
        with serial_blas(not workers.one_at_a_time):
            results = workers.map(partial(_serially, work) if workers.remote else work, runs)
            yield from reported(results, self.progress, self.stage, len(runs))


def _serially(work: Callable[[list[Piece]], R], run: list[Piece]) -> R:
    with serial_blas():
        return work(run)


def _listed(work: Callable[[Piece], R], run: list[Piece]) -> list[R]:
    return [work(piece) for piece in run]


def _summed(work: Callable[[Piece], list[Array]], run: list[Piece]) -> list[Array]:
    return _added(map(work, run)) if len(run) > 1 else work(run[0])


def _added(rows: Iterable[list[Array]]) -> list[Array]:
    totals: list[Array] = []
    for terms in rows:
        for total, term in zip(totals, terms, strict=False):
            total += term
        totals = totals or [cast(term) + 0 for term in terms]  # a copy, as what a worker sent may be read-only
    return totals


@contextmanager
def serial_blas(serial: bool = True) -> Iterator[None]:
    """Keep BLAS on the calling thread. Its own threads spin for a while after each call, and hold up ours."""
    with _libraries().limit(limits=1, user_api="blas") if serial else nullcontext():
        yield


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()
