"""Tracks drawn on their video, and objects on their picture."""

import math
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import cv2
import numpy as np
import pandas as pd

from eigenlens.frames import Array, Frame, as_bytes
from eigenlens.media.pictures import ArrayFrame
from eigenlens.tracking.levels import Levels
from eigenlens.tracking.table import Tracks

# Bright enough for a dark ground and saturated enough for a light one.
_COLOURS = (
    (255, 159, 28),
    (0, 180, 255),
    (46, 213, 115),
    (255, 71, 187),
    (240, 215, 0),
    (150, 110, 255),
    (255, 70, 70),
    (0, 215, 200),
)
_TRAIL_FRAMES = 45
_FRACTION_BITS = 4  # OpenCV draws between pixels when coordinates are scaled by two to this power
_ARROW = 0.8  # lengths, from the centre
_DRAWN = ["id", "x", "y", "length", "width", "axis_deg", "heading_deg"]


def overlaid(
    frames: Iterable[Frame], tracks: pd.DataFrame, levels: Levels, rate: float
) -> Iterator[tuple[float, Array]]:
    """Yield each frame's time from the first, and its RGB bytes with every object's ellipse, arrow, id and trail.

    Frames without times follow each other at `rate`.
    """
    tracks = tracks.in_pixels() if isinstance(tracks, Tracks) else tracks
    numbers, rows = tracks["frame"].to_numpy(), tracks[_DRAWN].to_numpy()
    trails: dict[int, deque[tuple[int, int]]] = {}
    start = None
    for frame in frames:
        seconds = frame.index / rate if math.isnan(frame.time) else frame.time
        start = seconds if start is None else start
        picture = levels.shown(frame)
        earlier, trails = defaultdict(lambda: deque(maxlen=_TRAIL_FRAMES), trails), {}
        for identity, x, y, *pose in rows[slice(*np.searchsorted(numbers, [frame.index, frame.index + 1]))].tolist():
            trail = trails[int(identity)] = earlier[int(identity)]
            trail.append(_point(complex(x, y)))
            _draw(picture, int(identity), trail, complex(x, y), *pose)
        yield seconds - start, picture


def annotated(frame: Frame, objects: Mapping[str, Array]) -> Array:
    """Return a picture's RGB bytes with each object's ellipse, id, and arrow or axis, given columns in pixels."""
    pixels = frame.pixels()
    if pixels.dtype != np.uint8:
        pixels = as_bytes(pixels, float(pixels.min()), float(pixels.max()))
    picture = Levels().shown(ArrayFrame(frame.index, frame.time, pixels))
    for identity, x, y, length, width, axis, heading in zip(*(objects[name].tolist() for name in _DRAWN), strict=True):
        centre, half = complex(x, y), length / 2 * np.exp(1j * math.radians(axis))
        _draw(picture, identity, [_point(centre - half), _point(centre + half)], centre, length, width, axis, heading)
    return picture


def _point(place: complex) -> tuple[int, int]:
    return round(place.real * 2**_FRACTION_BITS), round(place.imag * 2**_FRACTION_BITS)


def _draw(
    picture: Array,
    identity: int,
    trail: Iterable[tuple[int, int]],
    centre: complex,
    length: float,
    width: float,
    axis: float,
    heading: float,
) -> None:
    height, across = picture.shape[:2]
    colour, weight = _COLOURS[identity % len(_COLOURS)], max(round(min(min(height, across) / 300, length / 30, 4)), 1)
    pen: dict[str, Any] = {"color": colour, "thickness": weight, "lineType": cv2.LINE_AA, "shift": _FRACTION_BITS}
    cv2.polylines(picture, [np.array(trail, np.int32)], False, **(pen | {"thickness": 1}))
    cv2.ellipse(picture, _point(centre), _point(complex(length, width) / 2), axis, 0, 360, **pen)
    if not math.isnan(heading):
        tip = centre + _ARROW * length * np.exp(1j * math.radians(heading))
        cv2.arrowedLine(picture, _point(centre), _point(tip), colour, weight, cv2.LINE_AA, _FRACTION_BITS, 0.25)

    size = max(min(height, across) / 1300, 0.3 + 0.15 * weight)
    (wide, tall), _ = cv2.getTextSize(str(identity), cv2.FONT_HERSHEY_SIMPLEX, size, weight)
    beside = centre + (width / 2 + max(wide, tall)) * np.exp(
        1j * math.radians((axis if math.isnan(heading) else heading) - 90)
    )
    corner = (
        int(min(max(beside.real - wide / 2, 0), across - wide)),
        int(min(max(beside.imag + tall / 2, tall), height)),
    )
    cv2.putText(picture, str(identity), corner, cv2.FONT_HERSHEY_SIMPLEX, size, colour, weight, cv2.LINE_AA)
