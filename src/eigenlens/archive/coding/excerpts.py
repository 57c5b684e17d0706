"""Small parts of a group's ``(pieces, height, width, bands)`` samples, to try things on."""

import math

import numpy as np

from eigenlens.frames import Array

_PATCH = 32
_LEAST_MIDDLE = 48  # a side; in less, pictures can hardly be aligned


def patches_of(samples: Array, share: float, least: int) -> Array:
    """Return a share of each piece, and at least `least` samples in all, as the same patches side by side.

    If that would be most of them, the samples themselves are returned.
    """
    height, width = samples.shape[1:3]
    tall, wide = min(_PATCH, height), min(_PATCH, width)
    count = math.ceil(max(share, least / samples.size) * height * width / (tall * wide))
    if 2 * count * tall * wide > height * width:
        return samples
    rows, columns = math.isqrt(count), count // math.isqrt(count)
    number = np.arange(rows * columns) + 0.5
    tops = (number / len(number) * (height - tall)).astype(int)
    lefts = (number * 0.618 % 1 * (width - wide)).astype(int)  # the golden ratio spreads any number of them evenly
    patches = np.array([samples[:, y : y + tall, x : x + wide] for y, x in zip(tops, lefts, strict=True)])
    grid = patches.reshape(rows, columns, *patches.shape[1:]).transpose(2, 0, 3, 1, 4, 5)
    return grid.reshape(len(samples), rows * tall, columns * wide, -1)


def middle_of(samples: Array, share: float, least: int) -> Array:
    """Return as much as `patches_of` would, but in one part, in which motion can be followed."""
    scale, (height, width) = math.sqrt(max(share, least / samples.size)), samples.shape[1:3]
    tall, wide = (min(max(round(scale * side), _LEAST_MIDDLE), side) for side in (height, width))
    if 2 * tall * wide > height * width:
        return samples
    return samples[:, (height - tall) // 2 : (height + tall) // 2, (width - wide) // 2 : (width + wide) // 2]
