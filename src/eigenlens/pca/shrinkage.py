"""Denoising by PCA within groups of similar patches, with no eigendecomposition.

For a group's centred patches X, in units of their noise, (I + XXᵀ/64)⁻¹ has the eigenvalues 1 / (1 + λ/64): near 1
for a component that is noise, and near 0 for one that is signal. So it picks the noise out of X.
"""

import numpy as np

from eigenlens.frames import Array
from eigenlens.jit import helper, kernel
from eigenlens.pca.lanes import ROW, SIDE, add_patch, load_patch, load_row, store, total

_PIXELS = SIDE * SIDE
_WINDOW = np.outer(np.kaiser(SIDE, 2), np.kaiser(SIDE, 2)).astype(np.float32)  # softens the seams of patches
_OTHER_LANES = 1 - np.eye(ROW, dtype=np.float32)
_LEAST_THRESHOLD = 2e-6  # of a group's energy; below it float32 could not invert the matrix
_SHARPENINGS = 2  # each brings the filter nearer to a hard threshold
_ALIGNMENT = 16  # floats in a cache line


def denoised(video: Array, groups: Array, levels: Array, power: float = 0.0) -> Array:
    """Return a float32 video with each group's weak principal components taken out.

    `levels` is each frame's noise. Where groups overlap, each counts as the number of components that it keeps,
    raised to `power`.
    """
    noise, weights = np.zeros(video.shape, np.float32), np.zeros(video.shape, np.float32)
    patches, found, matrices = _aligned(ROW, _PIXELS), _aligned(ROW, _PIXELS), _aligned(3, ROW, ROW)
    _gather_noise(video, groups, levels, power, patches, found, matrices, _aligned(ROW), noise, weights)
    noise /= np.maximum(weights, 1e-9, out=weights)
    return np.subtract(video, noise, out=noise)


def _aligned(*shape: int) -> Array:
    spare = np.zeros(np.prod(shape) + _ALIGNMENT, np.float32)
    return spare[-spare.ctypes.data // 4 % _ALIGNMENT :][: np.prod(shape)].reshape(shape)


@kernel
def _gather_noise(
    video: Array,
    groups: Array,
    levels: Array,
    power: float,
    patches: Array,
    found: Array,
    matrices: Array,
    own_levels: Array,
    noise: Array,
    weights: Array,
) -> None:
    _, height, width = video.shape
    sieve = matrices[0]
    for number in range(len(groups)):
        group = groups[number]
        for member in range(ROW):
            own_levels[member] = levels[group[member] // (height * width)]
        _standardise(video, group, own_levels, patches)
        _regularised_gram(patches, sieve)
        invert(sieve)
        for _ in range(_SHARPENINGS):
            _sharpen(sieve, matrices[1], matrices[2])
        _multiply(sieve, patches, found)
        rank = ROW + 1.0
        for member in range(ROW):
            rank -= sieve[member, member]
        window = load_patch(_WINDOW, 0, SIDE) * max(rank, 1.0) ** power
        for member in range(ROW):
            patch = load_patch(found, member * _PIXELS, SIDE) * own_levels[member]
            add_patch(noise, group[member], width, patch * window)
            add_patch(weights, group[member], width, window)


@helper
def _standardise(video: Array, group: Array, levels: Array, patches: Array) -> None:
    """Take the group's mean from its patches, trusting each by its noise, and divide them by their noise."""
    width = video.shape[2]
    mean, trust = load_patch(video, group[0], width) * 0, np.float32(0)
    for member in range(ROW):
        weight = np.float32(1) / (levels[member] * levels[member])
        mean, trust = mean + load_patch(video, group[member], width) * weight, trust + weight
    mean = mean * (1 / trust)
    for member in range(ROW):
        store(patches, member * _PIXELS, (load_patch(video, group[member], width) - mean) * (1 / levels[member]))


@helper
def _regularised_gram(patches: Array, gram: Array) -> None:
    energy = 0.0
    for i in range(ROW):
        patch = load_patch(patches, i * _PIXELS, SIDE) * (1 / _PIXELS)
        for j in range(i + 1):
            gram[i, j] = gram[j, i] = total(patch * load_patch(patches, j * _PIXELS, SIDE))
        energy += gram[i, i]
    scale = 1 / max(1.0, energy * _LEAST_THRESHOLD)
    for i in range(ROW):
        store(gram, i * ROW, load_row(gram, i * ROW) * scale)
        gram[i, i] += 1


@helper
def invert(matrix: Array) -> None:
    """Invert a positive definite 32×32 matrix in place, by Gauss-Jordan elimination, which needs no pivoting for it."""
    for k in range(ROW):
        pivot, matrix[k, k] = matrix[k, k], 1
        row, others = load_row(matrix, k * ROW) * (np.float32(1) / pivot), load_row(_OTHER_LANES, k * ROW)
        for i in range(ROW):
            store(matrix, i * ROW, load_row(matrix, i * ROW) * others - row * matrix[i, k])
        store(matrix, k * ROW, row)


@helper
def _sharpen(sieve: Array, square: Array, cube: Array) -> None:
    """Replace each eigenvalue s by 3s² - 2s³, which pushes it towards 0 or 1."""
    _multiply(sieve, sieve, square)
    _multiply(sieve, square, cube)
    for i in range(ROW):
        store(sieve, i * ROW, load_row(square, i * ROW) * 3 - load_row(cube, i * ROW) * 2)


@helper
def _multiply(left: Array, right: Array, product: Array) -> None:
    """Four rows at a time, so that each row of `right` is loaded once for four sums."""
    width = right.shape[1]
    for column in range(0, width, ROW):
        for i in range(0, ROW, 4):
            a = b = c = d = load_row(right, column) * 0
            for k in range(ROW):
                row = load_row(right, k * width + column)
                a, b = a + row * left[i, k], b + row * left[i + 1, k]
                c, d = c + row * left[i + 2, k], d + row * left[i + 3, k]
            store(product, i * width + column, a)
            store(product, (i + 1) * width + column, b)
            store(product, (i + 2) * width + column, c)
            store(product, (i + 3) * width + column, d)
