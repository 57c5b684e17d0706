"""Dense motion between pictures, by Lucas and Kanade's method in whole numbers."""

import numpy as np

from eigenlens.archive.coding.integers import clamp
from eigenlens.archive.coding.planes import FLOW_BITS, smoothed
from eigenlens.frames import Array
from eigenlens.jit import kernel

_CONTRAST_BITS = 6  # a picture is scaled so that its mean slope has this many bits
_STIFFNESS = 6  # in 16ths of the squared mean slope; where slopes are weaker, motion follows that around
_LARGEST = 1 << 11


def refined(flows: Array, target: Array, moved: Array) -> Array:
    """Return better ``(n, 2, height, width)`` flows, given the planes that they brought toward `target`."""
    slope = (np.abs(np.diff(target, axis=0)).sum() + np.abs(np.diff(target, axis=1)).sum()) // target.size
    shift = max(int(slope).bit_length() - _CONTRAST_BITS, 0)
    misses = target - moved
    misses = misses - smoothed(misses, 1, 2)  # lighting is not motion
    terms = smoothed(_terms(flows, target + moved, misses, shift))
    return _solved(terms, smoothed(flows, 1, 2), (int(slope) >> shift) ** 2 * _STIFFNESS // 16 + 1)


@kernel
def _terms(flows: Array, sums: Array, misses: Array, shift: int) -> Array:
    """Return each pixel's share of the normal equations."""
    count, height, width = sums.shape
    terms = np.empty((count, 5, height, width), np.int64)
    for n in range(count):
        for y in range(height):
            for x in range(width):
                across = clamp(
                    (sums[n, y, min(x + 1, width - 1)] - sums[n, y, max(x - 1, 0)]) >> (shift + 1), -_LARGEST, _LARGEST
                )
                down = clamp(
                    (sums[n, min(y + 1, height - 1), x] - sums[n, max(y - 1, 0), x]) >> (shift + 1), -_LARGEST, _LARGEST
                )
                miss = clamp(2 * misses[n, y, x] >> shift, -_LARGEST, _LARGEST) << FLOW_BITS
                miss += across * flows[n, 0, y, x] + down * flows[n, 1, y, x]
                terms[n, 0, y, x], terms[n, 1, y, x], terms[n, 2, y, x] = across * across, across * down, down * down
                terms[n, 3, y, x], terms[n, 4, y, x] = across * miss, down * miss
    return terms


@kernel
def _solved(terms: Array, flows: Array, stiffness: int) -> Array:
    """Move smooth flows as far toward the equations' solution as `stiffness` lets them, and by at most a pixel."""
    for n in range(len(terms)):
        for y in range(terms.shape[2]):
            for x in range(terms.shape[3]):
                xx, xy, yy, u, v = (
                    terms[n, 0, y, x],
                    terms[n, 1, y, x],
                    terms[n, 2, y, x],
                    flows[n, 0, y, x],
                    flows[n, 1, y, x],
                )
                left, right = terms[n, 3, y, x] - xx * u - xy * v, terms[n, 4, y, x] - xy * u - yy * v
                xx, yy = xx + stiffness, yy + stiffness
                scale = max(xx * yy - xy * xy, 1)
                flows[n, 0, y, x] += clamp(
                    (2 * (yy * left - xy * right) + scale) // (2 * scale), -1 << FLOW_BITS, 1 << FLOW_BITS
                )
                flows[n, 1, y, x] += clamp(
                    (2 * (xx * right - xy * left) + scale) // (2 * scale), -1 << FLOW_BITS, 1 << FLOW_BITS
                )
    return flows
