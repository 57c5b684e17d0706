"""Local ridge regression in whole numbers: at each place, the mix of some planes that best gives another."""

import numpy as np

from eigenlens.archive.coding.integers import bit_length, clamp, rounded
from eigenlens.frames import Array
from eigenlens.jit import helper, kernel

_WEIGHT_BITS = 12
_LARGEST_WEIGHT = 2 << _WEIGHT_BITS
_GRAM_BITS = 20  # each place's equations are scaled to this
_INVERSE_BITS = 30
_RIDGE = 3  # times a plane's misfit
_SWEEPS = 5


@helper
def _pair(first: int, second: int) -> int:
    """Return where the product of two planes is kept."""
    return max(first, second) * (max(first, second) + 1) // 2 + min(first, second)


@kernel
def products(planes: Array) -> Array:
    """Return the products of each pair among ``(n, layers, height, width)`` planes, summed over the layers."""
    count, layers, height, width = planes.shape
    flat, out = planes.reshape(count, layers, -1), np.zeros((_pair(count, 0), height * width), np.int64)
    for first in range(count):
        for second in range(first + 1):
            pair = _pair(first, second)
            for layer in range(layers):
                for x in range(height * width):
                    out[pair, x] += flat[first, layer, x] * flat[second, layer, x]
    return out.reshape(-1, height, width)


@kernel
def solved(gram: Array, count: int, noise: int) -> Array:
    """Return the weights of `count` planes, given the smoothed `products` of those and then of the target.

    Each weight's ridge grows with its plane's own misfit, so planes that differ from the target get little say.
    """
    flat, weights = gram.reshape(len(gram), -1), np.zeros((count, gram[0].size), np.int32)
    equations, inverses = np.empty((len(gram), 128), np.int32), np.empty((count, 128), np.int32)
    rests = np.empty(128, np.int64)
    for start in range(0, flat.shape[1], len(rests)):
        rest = rests[: flat.shape[1] - start]
        _scale(equations, flat, start, count, noise, rest)
        for row in range(count):
            diagonal = equations[_pair(row, row)]
            for x in range(len(rest)):
                inverses[row, x] = np.uint32(1 << _INVERSE_BITS) // np.uint32(max(diagonal[x], 1))
        for sweep in range(_SWEEPS * count):
            _relax(weights, start, sweep % count, equations, inverses, rest)
    return weights.reshape(count, gram.shape[1], gram.shape[2])


@helper
def _scale(equations: Array, gram: Array, start: int, count: int, noise: int, shifts: Array) -> None:
    """Copy the equations of some places, scaled to fit 32 bits and with their ridges."""
    for x in range(len(shifts)):
        shifts[x] = noise
    for row in range(count + 1):
        energy = gram[_pair(row, row)][start:]
        for x in range(len(shifts)):
            shifts[x] = max(shifts[x], energy[x])
    for x in range(len(shifts)):
        shifts[x] = max(bit_length(shifts[x]) - _GRAM_BITS, 0)
    for pair in range(len(gram)):
        given = gram[pair][start:]
        for x in range(len(shifts)):
            equations[pair, x] = given[x] >> shifts[x]
    for row in range(count):
        own, shared, target = equations[_pair(row, row)], equations[_pair(count, row)], equations[len(gram) - 1]
        for x in range(len(shifts)):
            misfit = max(own[x] + target[x] - 2 * shared[x], 0) + (noise >> shifts[x])
            own[x] += _RIDGE * misfit + 1


@helper
def _relax(weights: Array, start: int, row: int, equations: Array, inverses: Array, rest: Array) -> None:
    """Solve one equation for its own weight, as in Gauss and Seidel's method."""
    right, own = equations[_pair(len(weights), row)], weights[row][start:]
    for x in range(len(rest)):
        rest[x] = np.int64(right[x]) << _WEIGHT_BITS
    for column in range(len(weights)):
        factor, weight = equations[_pair(row, column)], weights[column][start:]
        for x in range(len(rest)):
            rest[x] -= factor[x] * weight[x]
    for x in range(len(rest)):
        own[x] = clamp(own[x] + rounded(rest[x] * inverses[row, x], _INVERSE_BITS), -_LARGEST_WEIGHT, _LARGEST_WEIGHT)


@kernel
def mixed(planes: Array, weights: Array) -> Array:
    """Return the sum of planes times their weights, which may reach past them."""
    height, width = planes.shape[1:]
    out = np.zeros((height, width), np.int64)
    for y in range(height):
        for number in range(len(planes)):
            for x in range(width):
                out[y, x] += planes[number, y, x] * weights[number, y, x]
        for x in range(width):
            out[y, x] = rounded(out[y, x], _WEIGHT_BITS)
    return out
