"""Blocks that lie between pixels, by cubic interpolation."""

import numpy as np

from eigenlens.frames import Array
from eigenlens.jit import helper, kernel

_TAPS = 4


@kernel
def blocks_at(picture: Array, corners: Array, block: int) -> Array:
    """Return, as rows, the blocks of a float32 picture at these y and x. At whole pixels they are exact copies."""
    blocks = np.empty((len(corners), block * block), np.float32)
    line, across = np.empty(block + _TAPS - 1, np.float32), np.empty((block + _TAPS - 1) * block, np.float32)
    for index in range(len(corners)):
        y, x = corners[index, 0], corners[index, 1]
        top, left = int(np.floor(y)), int(np.floor(x))
        weights = _weights(x - left)
        for row in range(len(line)):
            source = picture[min(max(top + row - 1, 0), picture.shape[0] - 1)]
            for column in range(len(line)):
                line[column] = source[min(max(left + column - 1, 0), len(source) - 1)]
            _blend(line, 1, weights, across[row * block : (row + 1) * block])
        _blend(across, block, _weights(y - top), blocks[index])
    return blocks


@helper
def _weights(t: float) -> tuple[np.float32, ...]:
    """Return the Catmull-Rom weights of four samples, for a point `t` of the way from the second to the third."""
    return (
        np.float32(t * (t * (2 - t) - 1) / 2),
        np.float32(t * t * (3 * t - 5) / 2 + 1),
        np.float32(t * (t * (4 - 3 * t) + 1) / 2),
        np.float32(t * t * (t - 1) / 2),
    )


@helper
def _blend(samples: Array, stride: int, weights: tuple[np.float32, ...], out: Array) -> None:
    second, third, fourth = samples[stride:], samples[2 * stride :], samples[3 * stride :]
    for at in range(len(out)):
        out[at] = weights[0] * samples[at] + weights[1] * second[at] + weights[2] * third[at] + weights[3] * fourth[at]
