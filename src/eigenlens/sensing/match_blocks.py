"""Cutting blocks out of a picture at any position. Past its border, a picture repeats its outermost pixels."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from eigenlens.frames import Array
from eigenlens.sensing.blocks import grid_of


def corners_of(shape: tuple[int, ...], block: int) -> Array:
    """Return the y and x of the top left pixel of each block of a picture, in row-major order."""
    return np.indices(grid_of(shape[0], shape[1], block)).reshape(2, -1).T * block


def standardised(pictures: Array) -> tuple[Array, np.float64, np.float64]:
    """Return float32 pixels that lose nothing to their offset or scale, and the mean and deviation taken out."""
    mean, spread = pictures.mean(dtype=np.float64), pictures.std(dtype=np.float64) or np.float64(1)
    return ((pictures - mean) / spread).astype(np.float32), mean, spread


def area_at(picture: Array, top: int, left: int, height: int, width: int) -> Array:
    """Return a rectangle of a picture."""
    if min(top, left) >= 0 and top + height <= picture.shape[0] and left + width <= picture.shape[1]:
        return picture[top : top + height, left : left + width]
    return picture[np.ix_(_clamped(top, height, picture.shape[0]), _clamped(left, width, picture.shape[1]))]


def _clamped(start: int, length: int, size: int) -> Array:
    return np.arange(start, start + length).clip(0, size - 1)


def window_at(picture: Array, top: int, left: int, block: int, window: int) -> Array:
    """Return the pixels that lie within `window` of a block."""
    return area_at(picture, top - window, left - window, block + 2 * window, block + 2 * window)


def differences(picture: Array, reference: Array, top: int, left: int, block: int, window: int) -> Array:
    """Return hᵢ − x as rows, for a block x of `picture` and its candidates in row-major order."""
    candidates = sliding_window_view(window_at(reference, top, left, block, window), (block, block))
    return np.subtract(candidates, area_at(picture, top, left, block, block), order="C").reshape(-1, block**2)


def projected_squares(measured: Array, counts: list[int]) -> Array:
    """Return each row's squared length in its first M entries, for each M of the rising `counts`.

    Examples
    --------
    >>> projected_squares(np.array([[1, 2, 3, 4]]), [1, 3]).tolist()
    [[1.0, 14.0]]
    """
    return np.square(measured) @ (np.arange(measured.shape[1])[:, None] < counts).astype(np.float32)
