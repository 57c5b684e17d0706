"""The principal axes of samples taken as vectors, whole or a channel at a time."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import DTypeLike

from eigenlens.errors import InputError
from eigenlens.frames import Array
from eigenlens.pca.basis import Basis
from eigenlens.pca.chunks import Centred, Piece, is_wide, joined, piecewise, split
from eigenlens.pca.eigen import check_side, count_for, eigenpairs, fix_signs, leading_eigenpairs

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
        return (self.scatter.size,)

    @property
    def numbers(self) -> int:
        """An image for each component, and the mean."""
        return self.axes.size + self.mean.size

    def encode(self, centred: Array) -> Array:
        """Project on the axes."""
        matrices = np.ascontiguousarray(split(centred, len(self.axes)), self.axes.dtype)
        return joined(matrices @ self.axes.mT, self.code_shape)

    def decode(self, codes: Array) -> Array:
        """Add up the axes."""
        return joined(np.ascontiguousarray(split(codes, len(self.axes)), self.axes.dtype) @ self.axes, self.mean.shape)

    def first(self, count: int) -> Self:
        """Keep the leading axes."""
        return replace(self, axes=self.axes[:, :count], scatter=self.scatter[:, :count])

    def atoms(self, most: int) -> Array:
        """Return the eigen-images."""
        return joined(self.axes[:, :most], self.mean.shape)

    def stand_ins(self) -> Array:
        """Return the axes as samples, each of such a length that they have the scatter of the real samples."""
        return joined(self.axes * np.sqrt(self.scatter)[..., None], self.mean.shape)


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
    stored = _stored_type(data.stack.dtype, values.shape[1] * data.mean.size)
    axes = scatter.axes(values, vectors, dtype, stored) if scatter.wide else vectors.mT.astype(stored, order="C")
    for part in axes:
        fix_signs(part)
    return Principal(data.mean, axes, values, scatter.energy, data.shape[0])


def _check_count(count: int, data: Centred) -> None:
    if count * data.mean.size > MAX_NUMBERS:
        raise InputError(
            f"{count:,} components of {data.mean.size:,} numbers each pass the limit of {MAX_NUMBERS:,} in all; "
            f"ask for fewer, make the images smaller, or use MPCA"
        )


def _stored_type(source: np.dtype, numbers: int) -> DTypeLike:
    return np.result_type(source, np.float32) if source.kind == "f" or numbers > _MOST_DOUBLES else np.float64


class _Scatter:
    """The smaller of the matrices X·Xᵀ and Xᵀ·X, which share their eigenvalues, as a sum of B·Bᵀ over blocks B."""

    def __init__(self, data: Centred, parts: int) -> None:
        self.data, self.parts = data, parts
        self.wide = is_wide(data.shape, parts)
        self.side = min(data.shape[0], data.mean.size // parts)
        self.energy = data.spread.reshape(-1, parts).sum(axis=0)

    def solve(self, count: int) -> tuple[Array, Array, DTypeLike]:
        """Return `count` eigenvalues, their vectors, and the precision that was enough to find them."""
        if self._is_exact_for(count):
            values, vectors = self._exact()
            return values[:, :count], vectors[..., :count], np.float64
        if np.all((_SINGLE_ENERGIES[0] < self.energy) & (self.energy < _SINGLE_ENERGIES[1])):
            values, vectors = self._iterated(count, np.float32)
            if np.all(values[:, -1] > _SINGLE_RANGE * values[:, 0]):
                return values, vectors, np.float32
        return *self._iterated(count, np.float64), np.float64

    def solve_for_share(self, share: float) -> tuple[Array, Array, DTypeLike]:
        """Solve for more and more eigenvalues, until they hold `share` of the energy of all parts together."""
        count = _FIRST_GUESS
        while True:
            count = self.side if self._is_exact_for(count) else count
            values, vectors, dtype = self.solve(count)
            needed = count_for(share, values.sum(axis=0), values.sum() if count == self.side else self.energy.sum())
            if needed <= count:
                return values[:, :needed], vectors[..., :needed], dtype
            count *= 3

    def axes(self, values: Array, vectors: Array, dtype: DTypeLike, stored: DTypeLike) -> Array:
        """Turn eigenvectors over the samples into orthonormal axes over their numbers."""
        mixes = (vectors / np.sqrt(np.where(values > 0, values, np.inf))[:, None]).mT.astype(dtype, order="C")
        axes = np.empty((*values.shape, self.data.shape[1], self.data.mean[0].size // self.parts), stored)

        def fill(piece: Piece) -> None:
            strip = axes[:, :, piece.strip]
            strip[...] = (mixes @ self._block(piece, dtype)).reshape(strip.shape)

        list(self.data.each(fill, "forming components", strips=True, least=_LEAST_DEPTH))
        axes = axes.reshape(*values.shape, -1)
        for part, scatter in zip(axes, values, strict=True):
            if dtype == np.float32 or scatter[-1] <= _ORTHOGONAL_RANGE * scatter[0]:
                _complete(part, int(np.count_nonzero(scatter)))
        return axes

    def _is_exact_for(self, count: int) -> bool:
        return self.side <= max(_ALWAYS_EXACT, _EXACT_PER_COMPONENT * count)

    def _block(self, piece: Piece, dtype: DTypeLike) -> Array:
        matrices = self.data.matrices(piece, self.parts, dtype)
        return matrices if self.wide else matrices.mT

    def _exact(self) -> tuple[Array, Array]:
        def square(piece: Piece) -> Array:
            block = self._block(piece, np.float64)
            return block @ block.mT

        check_side(self.side, "ask for fewer components")
        least = self.side * (self.parts if self.wide else 1)
        return eigenpairs(self.data.total(square, "correlating", strips=self.wide, least=least))

    def _iterated(self, count: int, dtype: DTypeLike) -> tuple[Array, Array]:
        def times(vectors: Array) -> Array:
            rows = vectors.mT.astype(dtype, order="C")

            def product(piece: Piece) -> Array:
                block = self._block(piece, dtype)
                return rows @ block @ block.mT

            return self.data.total(product, "iterating", strips=self.wide, least=_LEAST_DEPTH).mT.astype(np.float64)

        return leading_eigenpairs(times, (self.parts, self.side), count, np.finfo(dtype).eps)


def _complete(rows: Array, found: int) -> None:
    """Make nearly orthonormal rows wholly so, in place. Those after the first `found` are empty, and are made up."""
    random = np.random.default_rng(0)
    for row in rows[found:]:
        row[:] = random.standard_normal(len(row)) / math.sqrt(len(row))

    def square(piece: Piece) -> Array:
        strip = rows[piece].astype(np.float64)
        return strip @ strip.T

    products = sum(product for _, product in piecewise(square, rows.shape, strips=True, least=len(rows)))
    unmix = np.linalg.inv(np.linalg.cholesky(products))
    for piece, strip in piecewise(lambda piece: unmix @ rows[piece], rows.shape, strips=True, least=len(rows)):
        rows[piece] = strip
