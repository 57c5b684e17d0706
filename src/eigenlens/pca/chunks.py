"""Reading a set of samples a piece at a time, so that the set need not fit in memory."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from eigenlens.errors import InputError
from eigenlens.frames import Array
from eigenlens.pca.devices import cast, difference, is_foreign, namespace, reshaped, size, squares, zeros
from eigenlens.pca.passes import Pass, Piece, Stack
from eigenlens.progress import Progress, silent
from eigenlens.workers import LOCAL, Workers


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


def split(samples: Array, parts: int) -> Array:
    """View ``(n, ..., parts)`` samples as ``(parts, n, numbers)`` matrices. One part is the whole sample."""
    return namespace(samples).permute_dims(reshaped(samples, samples.shape[0], -1, parts), (2, 0, 1))


def joined(matrices: Array, shape: tuple[int, ...]) -> Array:
    """Undo `split`, for samples of this shape."""
    return reshaped(namespace(matrices).permute_dims(matrices, (1, 2, 0)), -1, *shape)


def check_finite(samples: Array, piece: Piece) -> Array:
    """Return the float samples of a piece, or name the first that holds NaN or infinity."""
    xp = namespace(samples)
    if not xp.all(finite := xp.isfinite(samples)):
        place = piece.samples.start + int(xp.nonzero(~finite)[0][0])
        raise InputError(f"image {place} (counting from 0): holds NaN or infinity; fill those values or leave it out")
    return samples


def read(stack: Stack, piece: Piece) -> Array:
    """Return a piece of a stack as a plain array, on the stack's device."""
    return stack[*piece, ...] if is_foreign(stack) else np.asarray(stack[piece])


def sample(stack: Stack, place: int) -> Array:
    """Return one sample of a stack, in float64."""
    return cast(read(stack, Piece(slice(place, place + 1)))[0, ...]) + 0


def centred(stack: Stack, mean: Array, piece: Piece) -> Array:
    """Return a piece of a stack less its part of `mean`, in float64."""
    return difference(read(stack, piece), mean[piece.strip, ...])


@dataclass(frozen=True)
class Centred:
    """A stack that is read with its mean taken off. `spread` is each number's sum of squares about that mean."""

    stack: Stack
    mean: Array
    spread: Array
    progress: Progress = silent
    workers: Workers = LOCAL

    @classmethod
    @np.errstate(invalid="ignore", over="ignore")
    def of(cls, stack: Stack, progress: Progress = silent, workers: Workers = LOCAL) -> "Centred":
        """Measure a stack in one pass. Sums are taken about its first sample, so an offset costs no precision."""
        origin, xp = sample(stack, 0), namespace(stack)
        reading, measure = Pass(stack, "averaging", progress, workers), partial(_sums_about, stack, origin)
        if is_wide(stack.shape):
            sums, energies = zeros(origin.shape, origin), zeros(origin.shape, origin)
            for piece, both in replace(reading, strips=True).each(measure):
                sums[piece.strip, ...], energies[piece.strip, ...] = both
        else:
            sums, energies = reading.totals(measure)
        if not xp.all(xp.isfinite(energies)):
            list(reading.each(partial(_check_piece, stack)))
            raise InputError("the images hold values whose squares overflow; scale them down")
        shift = sums / stack.shape[0]
        spread = energies - shift * sums
        return cls(stack, origin + shift, xp.where(spread > 0, spread, 0.0), progress, workers)

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return Centred, (self.stack, self.mean, None)  # all that a worker needs to read its pieces

    @property
    def shape(self) -> tuple[int, ...]:
        """The stack's shape."""
        return tuple(self.stack.shape)

    @property
    def numbers(self) -> int:
        """How many numbers a sample has."""
        return size(self.mean)

    def samples(self, piece: Piece) -> Array:
        """Return a piece in float64."""
        return centred(self.stack, self.mean, piece)

    def matrices(self, piece: Piece, parts: int, dtype: DTypeLike) -> Array:
        """Return a piece `split` into contiguous matrices."""
        return difference(split(read(self.stack, piece), parts), split(self.mean[None, piece.strip, ...], parts), dtype)

    def reading(self, stage: str, *, strips: bool = False, least: int = 1) -> Pass:
        """Return a pass over the stack."""
        return Pass(self.stack, stage, self.progress, self.workers, strips, least)


@np.errstate(invalid="ignore", over="ignore")
def _sums_about(stack: Stack, origin: Array, piece: Piece) -> list[Array]:
    apart = centred(stack, origin, piece)
    return [namespace(apart).sum(apart, axis=0), squares(apart, axis=0)]


def _check_piece(stack: Stack, piece: Piece) -> None:
    check_finite(cast(read(stack, piece)), piece)
