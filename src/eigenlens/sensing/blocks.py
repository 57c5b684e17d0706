"""Cutting pictures into blocks, and putting them together again."""

import numpy as np

from eigenlens.frames import Array


def grid_of(height: int, width: int, block: int) -> tuple[int, int]:
    """Return how many blocks cover a frame, down and across."""
    return -(-height // block), -(-width // block)


def covered(planes: Array, block: int) -> Array:
    """Extend ``(..., height, width)`` to whole blocks, by repeating the last row and column."""
    margins = [(0, -side % block) for side in planes.shape[-2:]]
    return np.pad(planes, [(0, 0)] * (planes.ndim - 2) + margins, "edge")


def to_blocks(planes: Array, block: int) -> Array:
    """Turn ``(..., height, width)`` in whole blocks into ``(..., blocks, block²)``, both in row-major order.

    Examples
    --------
    >>> to_blocks(np.arange(8).reshape(2, 4), 2).tolist()
    [[0, 1, 4, 5], [2, 3, 6, 7]]
    """
    *leading, height, width = planes.shape
    tiles = planes.reshape(*leading, height // block, block, width // block, block)
    return tiles.swapaxes(-3, -2).reshape(*leading, -1, block * block)


def from_blocks(blocks: Array, grid: tuple[int, int]) -> Array:
    """Undo `to_blocks`."""
    leading, block = blocks.shape[:-2], round(blocks.shape[-1] ** 0.5)
    tiles = blocks.reshape(*leading, *grid, block, block)
    return tiles.swapaxes(-3, -2).reshape(*leading, grid[0] * block, grid[1] * block)
