"""Kernels that draw objects straight on planes, which spares each frame of a video two conversions of colour."""

import math
from typing import TypeAlias

import numpy as np

from eigenlens.frames import Array
from eigenlens.jit import helper, kernel

POSE = ("id", "x", "y", "length", "width", "axis_deg", "heading_deg")
"""The columns of the rows that are drawn."""

Pen: TypeAlias = tuple[Array, Array, Array]
"""The luma plane, the two chroma planes, and the colour as Y, Cb and Cr."""

_TRAIL_FRAMES = 45
_ARROW, _BARB = 0.8, 0.2  # lengths: from the centre, and back from the tip
_CORNERS = 24  # of an ellipse
_LONGEST_STROKE = 12  # pixels; a longer line is drawn in pieces, so that few pixels round it are looked at
# Each digit is one line through points in a box 4 wide and 8 high, written as xy.
_DIGITS = (
    "10 30 42 46 38 18 06 02 10",
    "12 30 38",
    "01 10 30 41 43 08 48",
    "01 10 30 41 43 24 45 47 38 18 07",
    "38 30 06 46",
    "40 00 04 13 33 44 47 38 18 07",
    "41 30 10 02 07 18 38 47 44 33 13 05",
    "00 40 18",
    "14 03 01 10 30 41 43 34 14 05 07 18 38 47 45 34",
    "07 18 38 46 41 30 10 01 04 15 35 43",
)
_DIGIT_POINTS = np.array([complex(*divmod(int(xy), 10)) for digit in _DIGITS for xy in digit.split()])
_DIGIT_STARTS = np.cumsum([0, *(len(digit.split()) for digit in _DIGITS)])
_DIGIT_PITCH, _DIGIT_HEIGHT = 6, 8


@kernel
def draw_objects(luma: Array, chroma: Array, poses: Array, earlier: Array, first: int, stop: int, inks: Array) -> None:
    """Draw the trail, ellipse, arrow and id of these rows. `earlier` is each row's forerunner in its trail, or -1."""
    side = min(luma.shape[0], luma.shape[1])
    for row in range(first, stop):
        identity, centre, length, width = int(poses[row, 0]), _place(poses, row), poses[row, 3], poses[row, 4]
        pen, weight = (luma, chroma, inks[identity % len(inks)]), max(min(side / 300, length / 30, 4.0), 1.3)
        _trail(pen, poses, earlier, row)
        forward = _direction(poses[row, 5])
        _ellipse(pen, centre, forward * length / 2, 1j * forward * width / 2, weight)
        if not math.isnan(poses[row, 6]):
            forward = _direction(poses[row, 6])
            _arrow(pen, centre, forward * length, weight)
        _number(pen, identity, centre, -1j * forward, width / 2, max(side / 500, 0.8 + 0.4 * weight))


@helper
def _place(poses: Array, row: int) -> complex:
    return complex(poses[row, 1], poses[row, 2])


@helper
def _direction(degrees: float) -> complex:
    return complex(math.cos(math.radians(degrees)), math.sin(math.radians(degrees)))


@helper
def _trail(pen: Pen, poses: Array, earlier: Array, row: int) -> None:
    reached = _place(poses, row)
    for _ in range(_TRAIL_FRAMES):
        row = earlier[row]
        if row < 0:
            break
        if abs(_place(poses, row) - reached) >= 2:
            _line(pen, reached, _place(poses, row), 1.2)
            reached = _place(poses, row)


@helper
def _ellipse(pen: Pen, centre: complex, along: complex, across: complex, weight: float) -> None:
    turn, step, reached = 1 + 0j, _direction(360 / _CORNERS), centre + along
    for _ in range(_CORNERS):
        turn *= step
        corner = centre + turn.real * along + turn.imag * across
        _line(pen, reached, corner, weight)
        reached = corner


@helper
def _arrow(pen: Pen, centre: complex, body: complex, weight: float) -> None:
    tip = centre + _ARROW * body
    _line(pen, centre, tip, weight)
    for degrees in (145.0, 215.0):
        _line(pen, tip, tip + _BARB * body * _direction(degrees), weight)


@helper
def _number(pen: Pen, number: int, centre: complex, side: complex, away: float, size: float) -> None:
    """Write a number on this side of an object, but inside the picture."""
    digits = int(math.log10(max(number, 1) + 0.5)) + 1
    wide, tall = size * _DIGIT_PITCH * digits, size * _DIGIT_HEIGHT
    middle = centre + side * (away + 0.6 * tall + 0.5 * max(wide, tall))
    left = min(max(middle.real - wide / 2, 1.0), pen[0].shape[1] - wide)
    top = min(max(middle.imag - tall / 2, 1.0), pen[0].shape[0] - tall - 2)
    for place in range(digits - 1, -1, -1):
        corner, digit, number = complex(left + size * _DIGIT_PITCH * place, top), number % 10, number // 10
        for point in range(_DIGIT_STARTS[digit] + 1, _DIGIT_STARTS[digit + 1]):
            _line(pen, corner + size * _DIGIT_POINTS[point - 1], corner + size * _DIGIT_POINTS[point], 1.1 * size)


@helper
def _line(pen: Pen, start: complex, end: complex, weight: float) -> None:
    step = end - start
    pieces = 1 + int(min(max(abs(step.real), abs(step.imag)), 1e5) / _LONGEST_STROKE)
    step *= 1 / pieces
    for piece in range(pieces):
        _stroke(pen, start + piece * step, step, weight / 2 + 0.5)


@helper
def _stroke(pen: Pen, start: complex, step: complex, reach: float) -> None:
    """Blend the ink into each pixel by how far inside `reach` of the segment it lies."""
    luma, chroma, ink = pen
    end, inverse = start + step, 1 / (step.real**2 + step.imag**2 + 1e-9)
    left, right = int(min(start.real, end.real) - reach) + 1, int(max(start.real, end.real) + reach) + 1
    top, bottom = int(min(start.imag, end.imag) - reach) + 1, int(max(start.imag, end.imag) + reach) + 1
    for y in range(max(top, 0), min(bottom, luma.shape[0])):
        for x in range(max(left, 0), min(right, luma.shape[1])):
            dx, dy = x - start.real, y - start.imag
            along = min(max((dx * step.real + dy * step.imag) * inverse, 0.0), 1.0)
            apart = (dx - along * step.real) ** 2 + (dy - along * step.imag) ** 2
            if apart < reach * reach:
                cover = min(reach - math.sqrt(apart), 1.0)
                luma[y, x] += cover * (ink[0] - luma[y, x]) + 0.5
                for plane in range(2):  # four pixels share a sample; each moves it half way, so thin lines keep colour
                    chroma[plane, y >> 1, x >> 1] += (
                        0.5 * cover * (ink[plane + 1] - chroma[plane, y >> 1, x >> 1]) + 0.5
                    )
