"""The coder of coefficients for `--effort fast`: a dead zone, and adaptive cells chosen by the sizes nearby."""

from typing import Any

import numpy as np

from eigenlens.archive.coding.integers import clamp, octaves, rounded
from eigenlens.archive.coding.steps import STEP_BITS
from eigenlens.archive.coding.stream import (
    BINS,
    Stream,
    chance_in,
    code_count,
    code_flag,
    cost,
    is_writing,
    new_cells,
)
from eigenlens.archive.coding.wavelet import bands, synthesise
from eigenlens.frames import Array
from eigenlens.jit import helper, inlined, kernel, plain_kernel

_BIT_WORTH = 0.12  # in squared steps: the error that rounding down may add to save one bit
_LONE_BITS = 6  # about what the first value in an empty run costs, beyond the run's flag

_PAD = 2
_RUN = 16  # values that one flag can declare zero
_QUIET = 96  # a run gets that flag if its neighbourhoods add up to less
_MEMORY = 24  # pictures
_LARGEST = 255  # values are remembered up to this size

_SORTS = 6  # first plane or other, by finest level, next level or coarser
_NEAR, _PAST = 24, 8
_RUN_CELLS = _SORTS * _NEAR * _PAST * BINS
_SIGN_CELLS = _RUN_CELLS + _SORTS * 32
_CELLS = _SIGN_CELLS + _SORTS * 4 * 81


class QuickCoder:
    """A `PictureCoder`."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self._cells = new_cells(_CELLS)
        self._bands = np.array(bands(*shape[1:]))
        self._values = np.zeros((shape[0], shape[1] + 2 * _PAD, shape[2] + 2 * _PAD), np.int16)
        self._past = np.zeros_like(self._values)
        self._count = 0

    def code(self, stream: Stream, residual: Array, guess: Array | None, step: int) -> Array:
        """Code a picture, and return its coefficients as decoded."""
        self._values.fill(0)
        coder = stream.reserve(residual.size)
        _code_picture(
            coder,
            self._cells,
            self._bands,
            residual,
            step,
            self._values,
            self._past,
            np.zeros((3, residual.shape[2]), np.int32),
        )
        return residual if guess is None else np.add(residual, guess, out=residual)

    def planes(self, coded: Array) -> Array:
        """Turn coefficients into planes, in place."""
        return synthesise(coded)

    def keep(self) -> None:
        """Add the sizes just coded to their running means."""
        self._count += 1
        _remember(self._past.reshape(-1), self._values.reshape(-1), 4096 // min(self._count, _MEMORY))

    def end_dictionary(self) -> None:
        """Forget the running means."""
        self._past.fill(0)
        self._count = 0

    def mark(self) -> Any:
        """Return a copy of the cells."""
        return self._cells.copy()

    def rewind(self, mark: Any) -> None:
        """Go back to such a copy."""
        self._cells[:] = mark


@kernel
def _remember(past: Array, values: Array, pace: int) -> None:
    """Update each place's mean size, which is kept in 128ths."""
    for index in range(len(past)):
        past[index] += np.int32((128 * abs(values[index]) - past[index]) * pace) >> 12


@helper
def _add_around(sums: Array, plane: Array, y: int, left: int, centre: int, side: int) -> None:
    """Add the sizes along a row, and those of their four neighbours."""
    above, row, below = plane[y - 1][left:], plane[y][left - 1 :], plane[y + 1][left:]
    for x in range(len(sums)):
        around = abs(above[x]) + abs(below[x]) + abs(row[x]) + abs(row[x + 2])
        sums[x] += centre * abs(row[x + 1]) + side * around


@helper
def _gauge_row(near: Array, spare: Array, values: Array, plane: int, layout: Array, number: int, row: int) -> None:
    """Weigh the sizes known around a row: above it, and in the coarser band, the sister bands and the last plane."""
    band, own = layout[number], values[plane]
    kind, y, left = band[1], band[2] + _PAD + row, band[3] + _PAD
    above, higher = own[y - 1][left - 1 :], own[y - 2][left:]
    straight, far = (9, 4) if kind == 1 else (5, 1) if kind == 2 else (6, 2)
    for x in range(len(near)):
        near[x] = straight * abs(above[x + 1]) + 3 * (abs(above[x]) + abs(above[x + 2])) + far * abs(higher[x])
    for sister in range(number - kind + 1, number):
        _add_around(near, own, layout[sister, 2] + _PAD + row, layout[sister, 3] + _PAD, 5 - kind, 1)
    if plane:
        _add_around(near, values[plane - 1], y, left, 4, 1)
    if number > 3:
        parent, half = layout[number - 3], spare[: (len(near) + 1) // 2]
        for x in range(len(half)):
            half[x] = 0
        _add_around(half, own, parent[2] + _PAD + row // 2, parent[3] + _PAD, 2, 1)
        for x in range(len(near) // 2):
            near[2 * x] += half[x]
            near[2 * x + 1] += half[x]


@inlined
def _size_cost(cells: Array, at: int, size: int) -> float:
    """Return the bits of a size up to 3, with its sign."""
    bits = cost(chance_in(cells[at]), min(size, 1))
    if size:
        bits += 1 + cost(chance_in(cells[at + 1]), size >> 1)
    if size > 1:
        bits += cost(chance_in(cells[at + 2]), size >> 2) + cost(chance_in(cells[at + BINS // 2 + 2]), size & 1)
    return bits


@inlined
def _best_size(cells: Array, at: int, steps: float) -> int:
    """Round a coefficient's size, downward where the bits saved are worth the error."""
    size = int(steps + 0.5)
    if 0 < size < 4:
        saved = _size_cost(cells, at, size) - _size_cost(cells, at, size - 1)
        size -= int(2 * (steps - size) + 1 < _BIT_WORTH * saved)
    return size


@inlined
def _run_is_empty(coder: Array, cells: Array, sort: int, run: Array, activity: int, per_step: float) -> bool:
    at, largest = _RUN_CELLS + 32 * sort + octaves(activity + 1, 1), 0
    if is_writing(coder):
        for x in range(len(run)):
            largest = max(largest, abs(run[x]))
    worth = 2 * largest * per_step - 1 > _BIT_WORTH * (cost(chance_in(cells[at]), 1) + _LONE_BITS)
    return not code_flag(coder, cells, at, int(worth))


@plain_kernel
def _code_picture(
    coder: Array, cells: Array, layout: Array, planes: Array, step: int, values: Array, past: Array, rows: Array
) -> None:
    """Code all coefficients, and replace them with what a decoder gets."""
    nears, pasts, spare = rows[0], rows[1], rows[2]
    per_step = (1 << STEP_BITS) / step
    for plane in range(len(planes)):
        for number in range(len(layout)):
            level, kind, top, left, height, width = layout[number]
            sort = 3 * min(plane, 1) + min(level, 2)
            straight, far = (5, 1) if kind == 1 else (9, 4) if kind == 2 else (6, 2)
            near, before = nears[:width], pasts[:width]
            for row in range(height):
                y = top + _PAD + row
                _gauge_row(near, spare, values, plane, layout, number, row)
                before[:] = 0
                _add_around(before, past[plane], y, left + _PAD, 4, 1)
                given = planes[plane, top + row][left : left + width]
                here, above = values[plane, y][left + _PAD :], values[plane, y - 1][left + _PAD :]
                higher, under = values[plane, y - 2][left + _PAD :], values[max(plane - 1, 0), y][left + _PAD :]
                last = second = 0
                for start in range(0, width, _RUN):
                    stop = min(start + _RUN, width)
                    run, activity = given[start:stop], 8 * abs(last)
                    for x in range(np.uint64(start), np.uint64(stop)):
                        activity += near[x] + (before[x] >> 5)
                    if activity < _QUIET and _run_is_empty(coder, cells, sort, run, activity, per_step):
                        run[:] = 0
                        last = second = 0
                        continue
                    for x in range(np.uint64(start), np.uint64(stop)):
                        nearby = near[x] + straight * abs(last) + far * abs(second)
                        nearby = min(octaves(nearby + 2, 1) - 2, _NEAR - 1)
                        earlier = min(octaves((before[x] >> 4) + 1, 0), _PAST - 1)
                        at = ((sort * _NEAR + nearby) * _PAST + earlier) * BINS
                        size = _best_size(cells, at, abs(given[x]) * per_step) if is_writing(coder) else 0
                        value = code_count(coder, cells, at, size)
                        if value:
                            signs = 27 * np.sign(last) + 9 * np.sign(above[x]) + 3 * np.sign(under[x])
                            signs += np.sign(higher[x] if kind == 2 else second)
                            at = _SIGN_CELLS + (4 * sort + kind) * 81 + 40 + signs
                            value = -value if code_flag(coder, cells, at, int(given[x] < 0)) else value
                        given[x] = rounded(value * step, STEP_BITS)
                        last, second = clamp(value, -_LARGEST, _LARGEST), last
                        here[x] = last
