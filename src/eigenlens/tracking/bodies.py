"""What the per-frame step remembers of each object, and what it reports."""

from typing import Any

import numpy as np

from eigenlens.frames import Array
from eigenlens.jit import helper
from eigenlens.pca.plane import Record

ALONG, ACROSS = 16, 8
"""The cells of a patch: a grid laid on an object, turned and scaled with its ellipse."""
SPAN_ALONG, SPAN_ACROSS = 1.3, 1.4
"""A patch's size, in lengths and in widths of that ellipse."""
LOPSIDED = ALONG * ACROSS // 4
LOOKS = 7

POSE = ("x", "y", "angle", "length", "width", "area")

BODY = np.dtype(
    [
        *((name, np.float64) for name in (*POSE, "vx", "vy")),
        ("id", np.int64),
        ("clean", np.int64),  # frames in which it was seen alone
        ("whole", np.int64),  # those of them in which the border did not cut it
        ("shared", np.int64),  # frames since it last had a blob to itself
        ("missed", np.int64),  # frames since it was last seen
        ("blob", np.int64),  # where it is in this frame; -1 for nowhere
        ("arena", np.int64),
        ("outline", np.float32, (ALONG, ACROSS)),  # how often it has covered each cell of its patch
    ],
    align=True,
)
"""An object being followed. Its `angle` turns smoothly, but may point to the tail all along."""

SIGHTING = np.dtype(
    [
        *((name, np.float32) for name in POSE),
        ("frame", np.int32),
        ("id", np.int32),
        ("blob", np.int32),
        ("taper", np.float32),  # the skewness along `angle`: positive if that is the narrow end
        ("contrast", np.float32),
        ("looks", np.float32, LOOKS),  # mean luma, Cb and Cr; how each changes down the picture; luma's spread
        ("lopsided", np.int8, LOPSIDED),  # the patch less the patch turned round, with left and right folded together
        ("arena", np.int16),
        ("merged", np.bool_),
        ("at_border", np.bool_),
    ],
    align=True,
)
"""One object in one frame."""

HABITS = np.dtype([("slip", np.float64), ("turn", np.float64), ("next_id", np.int64)], align=True)
"""How far objects usually are from where they were expected, in pixels and in radians."""

FREE, CROWDED = -1, -2
"""Stand for a blob's owner where it has none, or several."""

TRUSTED = 4
"""Frames that an object must be seen alone before it is more than a fragment."""

_SHAPE_RATE = 0.1
_ALONE_RATE, _SHARED_RATE = 0.6, 0.2  # how quickly velocity follows the steps seen
_HABIT_RATE = 0.03
_COASTING = 0.85


@helper
def cell_place(row: Any, column: Any) -> tuple[float, float]:
    """Return where a cell's centre lies, in lengths along the axis and widths across it."""
    return (row - (ALONG - 1) / 2) * (SPAN_ALONG / ALONG), (column - (ACROSS - 1) / 2) * (SPAN_ACROSS / ACROSS)


ELLIPSE = np.clip(4.5 - 8 * np.hypot(*cell_place(*np.ogrid[:ALONG, :ACROSS])), 0, 1).astype(np.float32)
"""The outline of an object that fills its ellipse."""


@helper
def expected(body: Record) -> tuple[float, float]:
    """Return where an object should be in this frame. One that has gone missing is taken to slow down."""
    frames = (1 - _COASTING ** (body.missed + 1)) / (1 - _COASTING)
    return body.x + frames * body.vx, body.y + frames * body.vy


@helper
def wrapped(angle: float) -> float:
    """Return the same direction within ±π."""
    return angle - 2 * np.pi * np.floor(angle / (2 * np.pi) + 0.5)


@helper
def slip_scale(body: Record, habits: Record) -> float:
    """Return how far from where it is expected an object may be without surprise."""
    return (2 * habits.slip + 0.05 * body.length) * np.sqrt(1.0 + body.missed)


@helper
def move(body: Record, x: float, y: float, angle: float, alone: bool) -> None:
    """Put an object where it was seen."""
    rate = 1.0 if body.clean == 1 and body.shared == 0 else _ALONE_RATE if alone else _SHARED_RATE
    if body.clean + body.shared > 0:
        body.vx += rate * ((x - body.x) / (body.missed + 1) - body.vx)
        body.vy += rate * ((y - body.y) / (body.missed + 1) - body.vy)
    body.x, body.y, body.angle, body.missed = x, y, angle, 0


@helper
def learn_habits(habits: Record, body: Record, x: float, y: float, angle: float) -> None:
    """Learn from how far an object was from where it was expected. One jump changes little."""
    to_x, to_y = expected(body)
    habits.slip += _HABIT_RATE * (min(np.hypot(x - to_x, y - to_y), 3 * habits.slip + 0.05) - habits.slip)
    habits.turn += _HABIT_RATE * (min(abs(wrapped(angle - body.angle)), 3 * habits.turn + 0.01) - habits.turn)


@helper
def learn_size(body: Record, seen: Record) -> float:
    """Update an object's size from a sighting of it alone, and return the weight that the sighting was given."""
    body.clean += 1
    body.shared = 0
    if not seen.at_border:
        body.whole += 1
        rate = max(1 / body.whole, _SHAPE_RATE)
    elif body.whole == 0 or seen.area > body.area:  # still coming into view
        rate = 0.7 if body.clean > 1 else 1.0
    else:
        rate = 0.0
    body.length += rate * (seen.length - body.length)
    body.width += rate * (seen.width - body.width)
    body.area += rate * (seen.area - body.area)
    return rate


@helper
def learn_outline(body: Record, cover: Array, rate: float) -> None:
    """Update an object's outline from the cells of its patch that it covers."""
    for row in range(ALONG):
        for column in range(ACROSS):
            body.outline[row, column] += rate * (cover[row, column] - body.outline[row, column])
