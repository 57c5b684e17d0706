"""What overlapping 8×8 cosine transforms take for noise in a plane, in whole numbers."""

import numpy as np

from eigenlens.archive.coding.integers import clamp, rounded
from eigenlens.archive.coding.products import ROWS, multiply
from eigenlens.frames import Array
from eigenlens.jit import kernel

_SIDE, _AREA = 8, 64
_BASIS_BITS = 12
_LARGEST = 1 << 15  # so that no sum of products leaves 32 bits

# 1024 cos(nπ/16), for a quarter turn and then for a whole one.
_QUARTER = np.array([1024, 1004, 946, 851, 724, 569, 392, 200, 0])
_COSINES = np.concatenate([_QUARTER[:-1], -_QUARTER[:0:-1], -_QUARTER[:-1], _QUARTER[:0:-1]])
_LINE = np.vstack([np.full(_SIDE, _QUARTER[4]), _COSINES[np.outer(range(1, _SIDE), range(1, 2 * _SIDE, 2)) % 32]])
_BASIS = ((np.kron(_LINE, _LINE) + (1 << (21 - _BASIS_BITS))) >> (22 - _BASIS_BITS)).astype(np.int32)
_BASES = np.array([_BASIS.T, _BASIS])


def noise_in(plane: Array, threshold: int) -> Array:
    """Return the part of a plane that lies in coefficients about as small as `threshold`, or smaller."""
    height, width = plane.shape
    padded = np.pad(
        plane.astype(np.int32), ((_SIDE, _SIDE + -height % _SIDE), (_SIDE, _SIDE + -width % _SIDE)), "symmetric"
    )
    sizes = np.arange(8 * threshold)
    small = (sizes * threshold**4 + (sizes**4 + threshold**4) // 2) // (sizes**4 + threshold**4)
    return _noise(padded, small.astype(np.int32), _BASES)[_SIDE : _SIDE + height, _SIDE : _SIDE + width]


@kernel
def _noise(plane: Array, small: Array, bases: Array) -> Array:
    out, count = np.zeros_like(plane), plane.shape[1] // _SIDE - 1
    blocks = np.zeros(((count + ROWS - 1) // ROWS * ROWS, _AREA), np.int32)
    spectra = np.zeros_like(blocks)
    # Each row of blocks starts one line lower and three columns further on, so every pixel is in eight blocks.
    for top in range(1, len(plane) - _SIDE + 1):
        left = 3 * top % _SIDE
        for block in range(count):
            middle = plane[top + 4, left + block * _SIDE + 4]
            for y in range(_SIDE):
                for x in range(_SIDE):
                    blocks[block, y * _SIDE + x] = clamp(
                        plane[np.uint64(top + y), np.uint64(left + block * _SIDE + x)] - middle, -_LARGEST, _LARGEST
                    )
        multiply(spectra, blocks, bases[0])
        for block in range(count):
            for index in range(_AREA):
                value = rounded(spectra[block, index], _BASIS_BITS)
                spectra[block, index] = np.sign(value) * small[min(abs(value), len(small) - 1)]
            spectra[block, 0] = 0
        multiply(blocks, spectra, bases[1])
        for block in range(count):
            for y in range(_SIDE):
                for x in range(_SIDE):
                    out[np.uint64(top + y), np.uint64(left + block * _SIDE + x)] += blocks[block, y * _SIDE + x]
    for y in range(len(out)):
        for x in range(out.shape[1]):
            out[y, x] = rounded(out[y, x], _BASIS_BITS + 3)
    return out
