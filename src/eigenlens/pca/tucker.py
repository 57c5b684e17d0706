"""Multilinear PCA: one orthonormal factor for each mode of a tensor sample."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Self, TypeAlias

import numpy as np

from eigenlens.frames import Array
from eigenlens.pca.basis import Factored
from eigenlens.pca.chunks import Centred, read
from eigenlens.pca.devices import cast, moved, namespace, reshaped, squares, zeros
from eigenlens.pca.eigen import check_side, count_for, eigenpairs, fix_signs
from eigenlens.pca.passes import Piece, Stack, serial_blas

Rank: TypeAlias = int | float | None
"""How much of a mode to keep: a count, a share of its variance, or None to leave it as it is."""

_SETTLED = 1e-9  # a sweep that adds less than this share to the kept energy is the last
_NARROW = 8  # columns; many products with narrower matrices are slower than one with a transposed copy
_PICTURE_MODES = 2  # height and width, which `Tucker.first` cuts


class Tucker(Factored):
    """A ``(size, rank)`` factor for each mode. The first k components are ranks k × k, and all of any further mode."""

    @property
    def count(self) -> int:
        """The larger of the first two ranks."""
        return max(self.code_shape[:_PICTURE_MODES])

    @property
    def code_shape(self) -> tuple[int, ...]:
        """The ranks."""
        return tuple(factor.shape[1] for factor in self.factors)

    def encode(self, centred: Array) -> Array:
        """Project every mode."""
        return multiplied(centred, self.factors)

    def decode(self, codes: Array) -> Array:
        """Expand every mode."""
        return multiplied(codes, [factor.T for factor in self.factors])

    def first(self, count: int) -> Self:
        """Cut the first two factors."""
        cut = tuple(factor[:, :count] for factor in self.factors[:_PICTURE_MODES])
        return replace(self, factors=cut + self.factors[_PICTURE_MODES:])

    def atoms(self, most: int) -> Array:
        """Multiply columns of the first two factors, coarsest first."""
        small = self.first(most)
        pairs = sorted(np.ndindex(small.code_shape[:_PICTURE_MODES]), key=lambda pair: (max(pair), sum(pair)))[:most]
        codes = np.zeros((len(pairs), *small.code_shape))
        for code, pair in zip(codes, pairs, strict=True):
            code[pair] = 1
        return small.decode(codes)

    def gains(self, codes: Array) -> Array:
        """Add up the row and the column that each step from ranks k × k to the next brings in."""
        xp = namespace(codes)
        cells = squares(reshaped(codes, *codes.shape[: 1 + _PICTURE_MODES], *[1] * (codes.ndim == 2), -1), axis=3)
        rows, columns = xp.sum(xp.tril(cells), axis=2), xp.sum(xp.triu(cells, k=1), axis=1)
        gains = zeros((codes.shape[0], self.count), codes)
        gains[:, : rows.shape[1]] += rows
        gains[:, : columns.shape[1]] += columns
        return gains


def multiplied(samples: Array, factors: Sequence[Array | None]) -> Array:
    """Multiply each mode of the samples by its ``(size, rank)`` factor, or leave it as it is for None."""
    for axis, factor in reversed(list(enumerate(factors, 1))):
        if factor is not None:
            samples = _mode_product(samples, factor, axis)
    return samples


def _mode_product(samples: Array, factor: Array, axis: int) -> Array:
    before, (size, *after) = samples.shape[:axis], samples.shape[axis:]
    slabs = reshaped(samples, math.prod(before), size, -1)
    if slabs.shape[2] < _NARROW:
        product = reshaped(reshaped(slabs.mT, -1, size) @ factor, slabs.shape[0], slabs.shape[2], -1).mT
    else:
        product = factor.T @ slabs
    return reshaped(product, *before, factor.shape[1], *after)


def mode_scatter(samples: Array, mode: int) -> Array:
    """Return the sum of the outer products of all fibres along a mode."""
    size = samples.shape[mode + 1]
    slabs = reshaped(samples, -1, size, math.prod(samples.shape[mode + 2 :]))
    if slabs.shape[2] >= size:
        return namespace(slabs).sum(slabs @ slabs.mT, axis=0)
    fibres = reshaped(slabs.mT, -1, size)
    return fibres.T @ fibres


def tucker(data: Centred, ranks: Sequence[Rank], sweeps: int = 0) -> tuple[Tucker, list[float]]:
    """Return the truncated HOSVD after up to `sweeps` of refinement, and the energy kept after each sweep made."""
    modes, sizes = _Modes(data), data.mean.shape
    check_side(max(sizes), "give images unflattened, or smaller")
    cut = {mode: rank for mode, rank in enumerate(ranks) if rank is not None}
    factors: dict[int, Array] = {}
    # A sweep needs no start for the mode that it begins with, nor for one that loses nothing.
    spared = {mode for mode, rank in cut.items() if isinstance(rank, int) and (mode == min(cut) or rank == sizes[mode])}
    started = [mode for mode in cut if not (sweeps and mode in spared)]
    for mode, scatter in zip(started, modes.scatters(started, {}), strict=True):
        factors[mode], _ = _leading(scatter, cut[mode])
        cut[mode] = factors[mode].shape[1]
    kept: list[float] = []
    while len(kept) < sweeps and (len(kept) < 2 or kept[-1] - kept[-2] > _SETTLED * kept[-1]):
        energy = float(namespace(data.mean).sum(data.spread))
        for mode, count in cut.items():
            others = {other: factor for other, factor in factors.items() if other != mode and cut[other] < sizes[other]}
            factors[mode], energy = _leading(modes.scatters([mode], others)[0], count)
        kept.append(energy)
    whole = {mode: moved(np.eye(size), data.mean) for mode, size in enumerate(sizes) if mode not in cut}
    return Tucker(data.mean, tuple((factors | whole)[mode] for mode in range(len(sizes)))), kept


def _leading(scatter: Array, rank: int | float) -> tuple[Array, float]:
    values, vectors = eigenpairs(scatter)
    values = moved(values)
    count = rank if isinstance(rank, int) else count_for(rank, values, values.sum())
    return fix_signs(cast(vectors[:, :count].T)).T, float(values[:count].sum())


class _Modes:
    """Samples with their shortest mode put first, since products are slow where the last mode is three colours."""

    def __init__(self, data: Centred) -> None:
        self.data = data
        shortest = int(np.argmin(data.mean.shape))
        self.order = sorted(range(data.mean.ndim), key=lambda mode: mode != shortest)

    def scatters(self, modes: list[int], factors: dict[int, Array]) -> list[Array]:
        """Return the scatter along each of `modes`, once the samples are multiplied by the factors of some modes."""
        if not modes:
            return []
        project = partial(_projected, self.order, [factors.get(mode) for mode in self.order])
        with serial_blas():
            mean = project(self.data.mean[None, ...])  # taken off afterwards, when there are far fewer numbers
        longest = max(self.data.mean.shape[mode] for mode in modes)
        least = max(longest**2 // self.data.numbers, 1)  # or adding up would cost more than multiplying
        measure = partial(_scatters, self.data.stack, project, mean, [self.order.index(mode) for mode in modes])
        return self.data.reading("correlating", least=least).totals(measure)


def _projected(order: list[int], factors: list[Array | None], samples: Array) -> Array:
    return multiplied(cast(namespace(samples).permute_dims(samples, (0, *(mode + 1 for mode in order)))), factors)


def _scatters(
    stack: Stack, project: Callable[[Array], Array], mean: Array, modes: list[int], piece: Piece
) -> list[Array]:
    samples = project(read(stack, piece)) - mean
    return [mode_scatter(samples, mode) for mode in modes]
