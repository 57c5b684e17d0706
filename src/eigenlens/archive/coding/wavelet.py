"""The CDF 9/7 wavelet in fixed point, scaled to be nearly orthonormal.

Planes are int32 arrays of the shape ``(planes, height, width)``. A level turns the top left corner of each into four
bands, with the low-pass one top left again.
"""

from functools import cache
from typing import NamedTuple, TypeAlias

import numpy as np

from eigenlens.archive.coding.integers import int32, rounded
from eigenlens.frames import Array
from eigenlens.jit import helper, kernel

Size: TypeAlias = tuple[int, int]

_MOST_LEVELS = 6  # each level doubles the low-pass band, which has to stay within 32 bits
_LIFTS = (-103949, -3472, 57862, 29066)  # out of 65536, as are the gains
_LOW_GAIN, _HIGH_GAIN = 75340, 57007


class Band(NamedTuple):
    """Where a band lies. Level 0 is the finest; kinds 0 to 3 are low-pass, and detail in x, in y and in both."""

    level: int
    kind: int
    top: int
    left: int
    height: int
    width: int

    def of(self, planes: Array) -> Array:
        """Return a view of this band."""
        return planes[..., self.top : self.top + self.height, self.left : self.left + self.width]


@cache
def sizes(height: int, width: int) -> tuple[Size, ...]:
    """Return the size of the picture, and then of the low-pass band that each level leaves."""
    found = [(height, width)]
    while len(found) <= _MOST_LEVELS and max(found[-1]) > 2:
        found.append(((found[-1][0] + 1) // 2, (found[-1][1] + 1) // 2))
    return tuple(found)


def quarters(level: int, height: int, width: int) -> list[Band]:
    """Return the four bands that a level makes of a corner of this size."""
    rows, columns = ([(0, (side + 1) // 2), ((side + 1) // 2, side // 2)] for side in (height, width))
    return [
        Band(level, 2 * down + across, top, left, tall, wide)
        for down, (top, tall) in enumerate(rows)
        for across, (left, wide) in enumerate(columns)
    ]


@cache
def bands(height: int, width: int) -> tuple[Band, ...]:
    """Return all bands, from coarse to fine."""
    *split, last = sizes(height, width)
    details = [band for level, size in reversed(list(enumerate(split))) for band in quarters(level, *size)[1:]]
    return (Band(len(split), 0, 0, 0, *last), *details)


def analyse(planes: Array) -> Array:
    """Turn pictures into coefficients, in place."""
    for size in sizes(*planes.shape[1:])[:-1]:
        split(planes, *size)
    return planes


def synthesise(planes: Array) -> Array:
    """Turn coefficients into pictures, in place."""
    for size in reversed(sizes(*planes.shape[1:])[:-1]):
        merge(planes, *size)
    return planes


@helper
def _add(target: Array, first: Array, second: Array, weight: int) -> None:
    for index in range(len(target)):
        target[index] += rounded(int32(first[index] + second[index]) * weight, 16)


@helper
def _lift(line: Array, stride: int, forward: bool) -> None:
    """Run the lifting steps on a line that holds its even entries and then its odd ones, each `stride` numbers long."""
    middle = (len(line) // stride + 1) // 2 * stride
    even, odd = line[:middle], line[middle:]
    for number in range(4 if len(odd) else 0):
        step = number if forward else 3 - number
        weight = _LIFTS[step] if forward else -_LIFTS[step]
        # An odd entry lies between the even ones of its own and the next index; an even one, between the odd ones of
        # the last and its own. Past an end, the line is mirrored.
        target, source, start = (even, odd, stride) if step % 2 else (odd, even, 0)
        stop = start + len(source) - stride
        _add(target[:start], source, source, weight)
        _add(target[start:stop], source, source[stride:], weight)
        _add(target[stop:], source[-stride:], source[-stride:], weight)


@helper
def _scale(target: Array, source: Array, row: int, height: int, forward: bool) -> None:
    """Copy a row of bands, times their gains or the inverses of those."""
    low, high = (_LOW_GAIN, _HIGH_GAIN) if forward else (_HIGH_GAIN, _LOW_GAIN)
    middle = (len(target) + 1) // 2
    down = 65536 if height == 1 else low if row < (height + 1) // 2 else high
    for start, stop, across in ((0, middle, low if len(target) > 1 else 65536), (middle, len(target), high)):
        gain, into, given = int32(rounded(down * across, 16)), target[start:stop], source[start:stop]
        for index in range(len(into)):
            into[index] = rounded(given[index] * gain, 16)


@helper
def _sorted_start(row: int, height: int, width: int) -> int:
    """Return where a row starts, once the even rows have been put before the odd ones."""
    return (row // 2 + row % 2 * ((height + 1) // 2)) * width


@kernel
def split(planes: Array, height: int, width: int) -> None:
    """Run one level on a corner of this size."""
    work, forward = np.empty(height * width, np.int32), height > 0
    for number in range(len(planes)):
        plane = planes[number]
        for row in range(height):
            line, given = work[_sorted_start(row, height, width) :][:width], plane[row]
            odd = line[(width + 1) // 2 :]
            for index in range(width // 2):
                line[index], odd[index] = given[2 * index], given[2 * index + 1]
            if width % 2:
                line[width // 2] = given[width - 1]
            _lift(line, 1, forward)
        _lift(work, width, forward)
        for row in range(height):
            _scale(plane[row][:width], work[row * width : (row + 1) * width], row, height, forward)


@kernel
def merge(planes: Array, height: int, width: int) -> None:
    """Undo `split`, to within rounding."""
    work, forward = np.empty(height * width, np.int32), height < 0
    for number in range(len(planes)):
        plane = planes[number]
        for row in range(height):
            _scale(work[row * width : (row + 1) * width], plane[row][:width], row, height, forward)
        _lift(work, width, forward)
        for row in range(height):
            line, result = work[_sorted_start(row, height, width) :][:width], plane[row]
            _lift(line, 1, forward)
            odd = line[(width + 1) // 2 :]
            for index in range(width // 2):
                result[2 * index], result[2 * index + 1] = line[index], odd[index]
            if width % 2:
                result[width - 1] = line[width // 2]
