"""The principal axes of samples taken as vectors, whole or a channel at a time."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
from numpy.typing import DTypeLike

from eigenlens.errors import InputError
from eigenlens.frames import Array
from eigenlens.pca.basis import Basis
from eigenlens.pca.chunks import Centred, is_wide, joined, read, split
from eigenlens.pca.devices import cast, moved, namespace, reshaped, size, type_of, zeros
from eigenlens.pca.eigen import check_side, count_for, eigenpairs, fix_signs, leading_eigenpairs
from eigenlens.pca.passes import Pass, Piece

MAX_NUMBERS = 2**31
"""The most numbers in all axes together, which take 8.6 GB in float32."""

_ALWAYS_EXACT = 1000  # side of a scatter matrix that is solved whole in a fraction of a second
_EXACT_PER_COMPONENT = 12  # with a side under this many times the count, iterating saves no work
_FIRST_GUESS = 50  # components, where a share of variance decides their number
_LEAST_DEPTH = 128  # of a block; a shallower product costs more to add up than to compute
_SINGLE_RANGE = 1e-5  # an eigenvalue this far below the first is no longer good to 0.1% in float32
_SINGLE_ENERGIES = (1e-20, 1e30)  # outside these, float32 products underflow or overflow
_ORTHOGONAL_RANGE = 1e-6  # axes whose eigenvalue is this far below the first have lost 1e-10 of their orthogonality
_MOST_DOUBLES = 2**24  # larger dictionaries of 8- and 16-bit images are kept in float32


@dataclass(frozen=True)
class Principal(Basis):
    """Orthonormal `axes` of shape ``(parts, count, numbers)``, where a part is a channel or the whole sample.

    `scatter` is the sum of squares along each axis, and `energy` that of each part, over all `samples`.
    """

    axes: Array
    scatter: Array
    energy: Array
    samples: int

    @property
    def count(self) -> int:
        """The number of axes in each part."""
        return self.axes.shape[1]

    @property
    def code_shape(self) -> tuple[int, ...]:
        """One row, with the parts of each component next to each other."""
        return (size(self.scatter),)

    @property
    def numbers(self) -> int:
        """An image for each component, and the mean."""
        return size(self.axes) + size(self.mean)

    def encode(self, centred: Array) -> Array:
        """Project on the axes."""
        return joined(self._in_parts(centred) @ self.axes.mT, self.code_shape)

    def decode(self, codes: Array) -> Array:
        """Add up the axes."""
        return joined(self._in_parts(codes) @ self.axes, self.mean.shape)

    def first(self, count: int) -> Self:
        """Keep the leading axes."""
        return replace(self, axes=self.axes[:, :count, :], scatter=self.scatter[:, :count])

    def atoms(self, most: int) -> Array:
        """Return the eigen-images."""
        return joined(self.axes[:, :most, :], self.mean.shape)

    def stand_ins(self) -> Array:
        """Return the axes as samples, each of such a length that they have the scatter of the real samples."""
        return joined(self.axes * self.scatter[..., None] ** 0.5, self.mean.shape)

    def _in_parts(self, rows: Array) -> Array:
        return cast(split(rows, self.axes.shape[0]), type_of(self.axes))


def channels_of(shape: tuple[int, ...]) -> int:
    """Return the channels of a sample of this shape: its last mode, if that comes after a height and a width."""
    return shape[-1] if len(shape) > 2 else 1


def most_components(shape: tuple[int, ...], parts: int = 1) -> int:
    """Return along how many axes a stack of this shape can vary, and at least 1."""
    return max(min(shape[0] - 1, math.prod(shape[1:]) // parts), 1)


def principal(data: Centred, wanted: int | float, parts: int = 1) -> Principal:
    """Find a number of axes (an int), or as many as hold a share of the variance (a float), in each of `parts`."""
    scatter = _Scatter(data, parts)
    _check_count(wanted if isinstance(wanted, int) else 1, data)
    values, vectors, dtype = scatter.solve(wanted) if isinstance(wanted, int) else scatter.solve_for_share(wanted)
    _check_count(values.shape[1], data)
    stored = _stored_type(type_of(data.stack), values.shape[1] * data.numbers)
    axes = scatter.axes(values, vectors, dtype, stored) if scatter.wide else cast(vectors.mT, stored)
    for part in range(parts):
        fix_signs(axes[part, ...])
    return Principal(data.mean, axes, values, scatter.energy, data.shape[0])


def _check_count(count: int, data: Centred) -> None:
    if count * data.numbers > MAX_NUMBERS:
        raise InputError(
            f"{count:,} components of {data.numbers:,} numbers each pass the limit of {MAX_NUMBERS:,} in all; "
            f"ask for fewer, make the images smaller, or use MPCA"
        )


def _stored_type(source: np.dtype, numbers: int) -> DTypeLike:
    return np.result_type(source, np.float32) if source.kind == "f" or numbers > _MOST_DOUBLES else np.float64


class _Scatter:
    """The smaller of the matrices X·Xᵀ and Xᵀ·X, which share their eigenvalues, as a sum of B·Bᵀ over blocks B."""

    def __init__(self, data: Centred, parts: int) -> None:
        self.data, self.parts = data, parts
        self.wide = is_wide(data.shape, parts)
        self.side = min(data.shape[0], data.numbers // parts)
        self.energy = namespace(data.mean).sum(reshaped(data.spread, -1, parts), axis=0)

    def solve(self, count: int) -> tuple[Array, Array, DTypeLike]:
        """Return `count` eigenvalues, their vectors, and the precision that was enough to find them."""
        if self._is_exact_for(count):
            values, vectors = self._exact()
            count = min(count, self.side)
            return values[:, :count], vectors[..., :count], np.float64
        if all(_SINGLE_ENERGIES[0] < energy < _SINGLE_ENERGIES[1] for energy in moved(self.energy)):
            values, vectors = self._iterated(count, np.float32)
            if all(part[-1] > _SINGLE_RANGE * part[0] for part in moved(values)):
                return values, vectors, np.float32
        return *self._iterated(count, np.float64), np.float64

    def solve_for_share(self, share: float) -> tuple[Array, Array, DTypeLike]:
        """Solve for more and more eigenvalues, until they hold `share` of the energy of all parts together."""
        count = _FIRST_GUESS
        while True:
            count = self.side if self._is_exact_for(count) else count
            values, vectors, dtype = self.solve(count)
            found = moved(values).sum(axis=0)
            needed = count_for(share, found, found.sum() if count == self.side else moved(self.energy).sum())
            if needed <= count:
                return values[:, :needed], vectors[..., :needed], dtype
            count *= 3

    def axes(self, values: Array, vectors: Array, dtype: DTypeLike, stored: DTypeLike) -> Array:
        """Turn eigenvectors over the samples into orthonormal axes over their numbers."""
        xp = namespace(values)
        mixes = cast((vectors / xp.sqrt(xp.where(values > 0, values, math.inf))[:, None, :]).mT, dtype)
        axes = zeros((*values.shape, self.data.shape[1], math.prod(self.data.shape[2:]) // self.parts), values, stored)

        def put(piece: Piece, strip: Array) -> None:
            axes[:, :, piece.strip, :] = reshaped(strip, *values.shape, -1, axes.shape[-1])

        reading = self.data.reading("forming components", strips=True, least=_LEAST_DEPTH)
        reading.into(put, partial(self._mixed, mixes, stored))
        axes = reshaped(axes, *values.shape, -1)
        for part, scatter in enumerate(moved(values)):
            if dtype == np.float32 or scatter[-1] <= _ORTHOGONAL_RANGE * scatter[0]:
                _complete(axes[part, ...], int(np.count_nonzero(scatter)))
        return axes

    def _is_exact_for(self, count: int) -> bool:
        return self.side <= max(_ALWAYS_EXACT, _EXACT_PER_COMPONENT * count)

    def _block(self, piece: Piece, dtype: DTypeLike) -> Array:
        matrices = self.data.matrices(piece, self.parts, dtype)
        return matrices if self.wide else matrices.mT

    def _mixed(self, mixes: Array, stored: DTypeLike, piece: Piece) -> Array:
        return cast(mixes @ self._block(piece, type_of(mixes)), stored)

    def _square(self, piece: Piece) -> list[Array]:
        block = self._block(piece, np.float64)
        return [block @ block.mT]

    def _product(self, rows: Array, piece: Piece) -> list[Array]:
        block = self._block(piece, type_of(rows))
        return [rows @ block @ block.mT]

    def _exact(self) -> tuple[Array, Array]:
        check_side(self.side, "ask for fewer components")
        least = self.side * (self.parts if self.wide else 1)
        return eigenpairs(*self.data.reading("correlating", strips=self.wide, least=least).totals(self._square))

    def _iterated(self, count: int, dtype: DTypeLike) -> tuple[Array, Array]:
        reading = self.data.reading("iterating", strips=self.wide, least=_LEAST_DEPTH)

        def times(vectors: Array) -> Array:
            return reading.totals(partial(self._product, cast(vectors.mT, dtype)))[0].mT

        return leading_eigenpairs(times, (self.parts, self.side), count, np.finfo(dtype).eps, self.energy)


def _complete(rows: Array, found: int) -> None:
    """Make nearly orthonormal rows wholly so, in place. Those after the first `found` are empty, and are made up."""
    (count, length), xp, random = rows.shape, namespace(rows), np.random.default_rng(0)
    for place in range(found, count):
        rows[place, :] = cast(moved(random.standard_normal(length) / math.sqrt(length), rows), type_of(rows))

    def square(piece: Piece) -> list[Array]:
        strip = cast(read(rows, piece))
        return [strip @ strip.T]

    reading = Pass(rows, strips=True, least=count)
    unmix = xp.linalg.inv(xp.linalg.cholesky(*reading.totals(square)))
    for piece, strip in reading.each(lambda piece: unmix @ cast(read(rows, piece))):
        rows[*piece] = cast(strip, type_of(rows))
