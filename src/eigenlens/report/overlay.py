"""Objects drawn on their picture."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import cv2
import numpy as np

from eigenlens.frames import Array, Frame, as_bytes
from eigenlens.media.pictures import ArrayFrame
from eigenlens.tracking.levels import Levels

# Bright enough for a dark ground and saturated enough for a light one.
COLOURS = (
    (255, 159, 28),
    (0, 180, 255),
    (46, 213, 115),
    (255, 71, 187),
    (240, 215, 0),
    (150, 110, 255),
    (255, 70, 70),
    (0, 215, 200),
)
_FRACTION_BITS = 4  # OpenCV draws between pixels when coordinates are scaled by two to this power
_ARROW = 0.8  # lengths, from the centre
_DRAWN = ["id", "x", "y", "length", "width", "axis_deg", "heading_deg"]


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
    colour, weight = COLOURS[identity % len(COLOURS)], max(round(min(min(height, across) / 300, length / 30, 4)), 1)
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
