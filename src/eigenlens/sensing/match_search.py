"""Ranking every block of a search window by its distance under projection, ‖y − Φh‖.

Neighbouring windows overlap, so each position of the reference is projected once, for all the blocks that can reach it.
"""

import math
from itertools import product
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from eigenlens.frames import Array
from eigenlens.jit import helper, kernel
from eigenlens.sensing.blocks import grid_of
from eigenlens.sensing.match_blocks import area_at, standardised
from eigenlens.sensing.match_subpixel import blocks_at

Overhang: TypeAlias = Literal["edge", "zero"]
"""What was measured where a block overhangs the frame: its outermost pixels again, or zeros."""

_TILE = (32, 128)  # positions projected at once; their pixels and projections stay in the cache
_TIE = 1e-5  # of the reference's standard deviation; distances closer than this differ only by rounding
_SUBPIXEL_STEPS = (1 / 2, 1 / 4, 1 / 8, 1 / 16)  # finer ones are lost in the error of the interpolation
_AROUND = [step for step in product((0, -1, 1), repeat=2) if any(step)]


class Search(NamedTuple):
    """A search for each block's `top` nearest candidates within ±`window` pixels. `subpixel` refines the nearest."""

    window: int
    top: int = 1
    subpixel: bool = False

    def run(self, reference: Array, y: Array, phi: Array, overhang: Overhang = "edge") -> tuple[Array, Array]:
        """Match the blocks of a frame, known only by their ``(blocks, M)`` measurements, in a grey picture.

        Returns the ``(blocks, top, 2)`` offsets as dy and dx, and the ``(blocks, top)`` distances, nearest first.
        Among equals the shortest offset leads, so a flat area stands still.

        Examples
        --------
        >>> picture = np.arange(16).reshape(4, 4)
        >>> Search(window=1).run(picture, picture[1:3, :2].reshape(1, 4).repeat(4, axis=0), np.eye(4))[0][0].tolist()
        [[1.0, 0.0]]
        """
        block = math.isqrt(phi.shape[1])
        picture, mean, spread = standardised(reference)
        y = y.reshape(*grid_of(picture.shape[0], picture.shape[1], block), -1)
        best = np.empty((*y.shape[:2], self.top, 3), np.float32)
        for (rows, height), (columns, width) in product(*(_runs(side, block) for side in picture.shape)):
            matrix = _within(phi.reshape(-1, block, block), height, width, overhang)
            targets = ((y[rows, columns] - mean * matrix.sum(axis=1)) / spread).astype(np.float32, order="C")
            origin = rows.start * block, columns.start * block
            best[rows, columns] = self._part(picture, targets, matrix.astype(np.float32), origin)
        listed = best.reshape(-1, self.top, 3)
        return listed[..., 1:], np.where(listed[..., 0] > _TIE, listed[..., 0], 0) * spread

    def _part(self, picture: Array, targets: Array, matrix: Array, origin: tuple[int, int]) -> Array:
        """Return distance, dy and dx for a rectangle of blocks that share a matrix."""
        grid, block = targets.shape[:2], math.isqrt(matrix.shape[1])
        best = np.full((*grid, self.top, 3), np.inf, np.float32)
        spans = (_spans(count, block, self.window, most) for count, most in zip(grid, _TILE, strict=True))
        for (top, height), (left, width) in product(*spans):
            area = area_at(picture, origin[0] + top, origin[1] + left, height + block - 1, width + block - 1)
            _rank(_projected(area, matrix, block), top, left, targets, block, self.window, best)
        if self.subpixel:
            _refine(picture, targets, matrix, np.moveaxis(np.indices(grid), 0, -1) * block + origin, best[:, :, 0])
        return best


def _runs(side: int, block: int) -> list[tuple[slice, int]]:
    """Part the blocks along one axis into whole ones and one that overhangs, each with its pixels in the frame."""
    whole, rest = divmod(side, block)
    return [(slice(0, whole), block)] * (whole > 0) + [(slice(whole, whole + 1), rest)] * (rest > 0)


def _within(rows: Array, height: int, width: int, overhang: Overhang) -> Array:
    """Return the matrix that gives the same measurements from only a block's first `height` and `width` pixels."""
    rows = rows.astype(np.float64)
    if overhang == "edge":
        rows[:, height - 1] += rows[:, height:].sum(axis=1)
        rows[:, :, width - 1] += rows[:, :, width:].sum(axis=2)
    rows[:, height:], rows[:, :, width:] = 0, 0
    return rows.reshape(len(rows), -1)


def _spans(blocks: int, block: int, window: int, most: int) -> list[tuple[int, int]]:
    """Cut the positions that the windows cover along one axis into runs, each a start and a length."""
    if 2 * window + 1 < block:  # the windows don't meet
        return [(place * block - window, 2 * window + 1) for place in range(blocks)]
    stop = (blocks - 1) * block + window + 1
    return [(start, min(most, stop - start)) for start in range(-window, stop, most)]


def _projected(area: Array, matrix: Array, block: int) -> Array:
    """Return Φh for the block at every position of an area, as ``(y, measurements, x)``.

    With each line stored at `block` shifts, any `block` lines in a row are already the matrix of their blocks.
    """
    width = area.shape[1] - block + 1
    shifted = sliding_window_view(area, width, axis=1).reshape(-1, width).copy()
    return matrix @ sliding_window_view(shifted, block * block, axis=0)[::block].mT


@kernel
def _rank(projected: Array, top: int, left: int, targets: Array, block: int, window: int, best: Array) -> None:
    """Offer the positions of one tile, which begins at `top` and `left`, to every block that can reach them."""
    height, count, width = projected.shape
    squares = np.empty(width, np.float32)
    for row in _reaching(top, height, targets.shape[0], block, window):
        for column in _reaching(left, width, targets.shape[1], block, window):
            home_y, home_x, leaders = row * block - top, column * block - left, best[row, column]
            start, stop = max(home_x - window, 0), min(home_x + window + 1, width)
            for y in range(max(home_y - window, 0), min(home_y + window + 1, height)):
                squares[: stop - start] = 0
                for m in range(count):
                    line, target = projected[y, m, start:stop], targets[row, column, m]
                    for x in range(stop - start):
                        squares[x] += (line[x] - target) ** 2
                for x in range(stop - start):
                    _offer(leaders, np.sqrt(squares[x]), y - home_y, start + x - home_x)


@helper
def _reaching(start: int, length: int, blocks: int, block: int, window: int) -> range:
    """Return the blocks along one axis whose windows meet a run of positions."""
    return range(max(-((window - start) // block), 0), min((start + length - 1 + window) // block + 1, blocks))


@helper
def _offer(leaders: Array, distance: float, dy: int, dx: int) -> None:
    """Insert a candidate among the rows of distance, dy and dx, unless all of them are better."""
    for place in range(len(leaders) - 1, -1, -1):
        rival, rival_y, rival_x = leaders[place, 0], leaders[place, 1], leaders[place, 2]
        if distance > rival + _TIE or (distance > rival - _TIE and dy**2 + dx**2 >= rival_y**2 + rival_x**2):
            return
        if place + 1 < len(leaders):
            leaders[place + 1, 0], leaders[place + 1, 1], leaders[place + 1, 2] = rival, rival_y, rival_x
        leaders[place, 0], leaders[place, 1], leaders[place, 2] = distance, dy, dx


def _refine(picture: Array, targets: Array, matrix: Array, corners: Array, best: Array) -> None:
    """Move each block's distance, dy and dx downhill in ever smaller steps."""
    block = math.isqrt(matrix.shape[1])
    for step in _SUBPIXEL_STEPS:
        for offsets in best[..., 1:] + step * np.array(_AROUND)[:, None, None]:
            measured = blocks_at(picture, (corners + offsets).reshape(-1, 2), block) @ matrix.T
            distances = np.linalg.norm(measured.reshape(targets.shape) - targets, axis=-1)
            better = distances < best[..., 0] - _TIE
            best[better, 0], best[better, 1:] = distances[better], offsets[better]
