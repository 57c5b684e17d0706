"""Passes over a set of samples a piece at a time, so that the set need not fit in memory."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import cache, reduce
from operator import iadd
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import DTypeLike
from threadpoolctl import ThreadpoolController

from eigenlens.errors import InputError
from eigenlens.frames import Array
from eigenlens.progress import Progress, reported, silent
from eigenlens.threads import cores, thread_map

R = TypeVar("R")

_PIECE = 2**19  # numbers; a piece stays in the cache between being centred and being multiplied
_MOST_AT_ONCE = 2**25  # numbers on all cores together; larger pieces go one at a time, to BLAS's own threads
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
class Head:
    """The first `count` samples of a stack, left where they are."""

    stack: Stack
    count: int

    @property
    def shape(self) -> tuple[int, ...]:
        """The number of samples, then the shape of one."""
        return (self.count, *self.stack.shape[1:])

    @property
    def dtype(self) -> np.dtype[Any]:
        """The stack's type."""
        return self.stack.dtype

    def __getitem__(self, piece: Piece) -> Array:
        return self.stack[slice(*piece.samples.indices(self.count)), piece.strip]


def is_wide(shape: tuple[int, ...], parts: int = 1) -> bool:
    """Say whether a stack has fewer samples than one of a sample's `parts` has numbers."""
    return shape[0] < math.prod(shape[1:]) // parts


def piecewise(
    work: Callable[[Piece], R],
    shape: tuple[int, ...],
    *,
    strips: bool = False,
    least: int = 1,
    stage: str = "",
    progress: Progress = silent,
) -> Iterator[tuple[Piece, R]]:
    """Yield, in order, each piece of a stack with ``work(piece)``.

    A piece is `least` or more samples or, with `strips`, that many numbers of every sample. The pieces depend on the
    shape alone, so sums over them are the same on any number of cores.
    """
    length = shape[1 if strips else 0]
    each = math.prod(shape) // length
    step = max(_PIECE // each, math.ceil(least / math.prod(shape[2:])) if strips else least)
    spans = [slice(start, min(start + step, length)) for start in range(0, length, step)]
    pieces = [Piece(strip=span) if strips else Piece(span) for span in spans]
    threaded = len(pieces) > 1 and cores() * step * each <= _MOST_AT_ONCE
    with serial_blas(threaded):
        results = thread_map(work, pieces) if threaded else map(work, pieces)
        yield from reported(zip(pieces, results, strict=True), progress, stage, len(pieces))


@contextmanager
def serial_blas(serial: bool = True) -> Iterator[None]:
    """Keep BLAS on the calling thread. Its own threads spin for a while after each call, and hold up ours."""
    with _libraries().limit(limits=1, user_api="blas") if serial else nullcontext():
        yield


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


def split(samples: Array, parts: int) -> Array:
    """View ``(n, ..., parts)`` samples as ``(parts, n, numbers)`` matrices. One part is the whole sample."""
    return samples.reshape(len(samples), -1, parts).transpose(2, 0, 1)


def joined(matrices: Array, shape: tuple[int, ...]) -> Array:
    """Undo `split`, for samples of this shape."""
    return matrices.transpose(1, 2, 0).reshape(-1, *shape)


def check_finite(samples: Array, piece: Piece) -> Array:
    """Return the samples of a piece, or name the first that holds NaN or infinity."""
    if samples.dtype.kind == "f" and not (finite := np.isfinite(samples)).all():
        place = piece.samples.start + int(finite.reshape(len(samples), -1).all(axis=1).argmin())
        raise InputError(f"image {place} (counting from 0): holds NaN or infinity; fill those values or leave it out")
    return samples


def read(stack: Stack, piece: Piece) -> Array:
    """Return a piece of a stack as a plain array."""
    return np.asarray(stack[piece])


def sample(stack: Stack, place: int) -> Array:
    """Return one sample of a stack, in float64."""
    return read(stack, Piece(slice(place, place + 1)))[0].astype(np.float64)


def centred(stack: Stack, mean: Array, piece: Piece) -> Array:
    """Return a piece of a stack less its part of `mean`, in float64."""
    return np.subtract(read(stack, piece), mean[piece.strip], order="C", dtype=np.float64)


@dataclass(frozen=True)
class Centred:
    """A stack that is read with its mean taken off. `spread` is each number's sum of squares about that mean."""

    stack: Stack
    mean: Array
    spread: Array
    progress: Progress = silent

    @classmethod
    def of(cls, stack: Stack, progress: Progress = silent) -> "Centred":
        """Measure a stack in one pass. Sums are taken about its first sample, so an offset costs no precision."""
        origin = sample(stack, 0)
        sums = np.zeros((2, *origin.shape))

        @np.errstate(invalid="ignore", over="ignore")
        def measure(piece: Piece) -> tuple[Array, Array]:
            apart = centred(stack, origin, piece)
            return apart.sum(axis=0), np.einsum("n...,n...->...", apart, apart)

        strips = is_wide(stack.shape)
        with np.errstate(invalid="ignore", over="ignore"):
            for piece, both in piecewise(measure, stack.shape, strips=strips, stage="averaging", progress=progress):
                sums[:, piece.strip] += both
        if not np.isfinite(sums).all():
            list(piecewise(lambda piece: check_finite(read(stack, piece), piece), stack.shape))
            raise InputError("the images hold values whose squares overflow; scale them down")
        shift = sums[0] / stack.shape[0]
        return cls(stack, origin + shift, np.maximum(sums[1] - shift * sums[0], 0), progress)

    @property
    def shape(self) -> tuple[int, ...]:
        """The stack's shape."""
        return self.stack.shape

    def samples(self, piece: Piece) -> Array:
        """Return a piece in float64."""
        return centred(self.stack, self.mean, piece)

    def matrices(self, piece: Piece, parts: int, dtype: DTypeLike) -> Array:
        """Return a piece `split` into contiguous matrices."""
        stored = split(read(self.stack, piece), parts)
        mean = split(self.mean[None, piece.strip], parts).astype(np.result_type(stored, dtype), order="C")
        return np.subtract(stored, mean, out=np.empty(stored.shape, dtype))

    def each(
        self, work: Callable[[Piece], R], stage: str, *, strips: bool = False, least: int = 1
    ) -> Iterator[tuple[Piece, R]]:
        """Make a pass `piecewise`, and report its progress."""
        return piecewise(work, self.shape, strips=strips, least=least, stage=stage, progress=self.progress)

    def total(self, work: Callable[[Piece], Array], stage: str, *, strips: bool = False, least: int = 1) -> Array:
        """Return the sum of ``work(piece)`` over a pass."""
        return reduce(iadd, (term for _, term in self.each(work, stage, strips=strips, least=least)))
