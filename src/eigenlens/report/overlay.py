"""Objects drawn on their picture."""

from collections.abc import Mapping

import numpy as np

from eigenlens.frames import Array, Frame, as_bytes
from eigenlens.media.pictures import as_rgb
from eigenlens.report.strokes import POSE, draw_objects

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
CSS_COLOURS = ["#{:02x}{:02x}{:02x}".format(*colour) for colour in COLOURS]


def annotated(frame: Frame, objects: Mapping[str, Array]) -> Array:
    """Return a picture's RGB bytes with each object's ellipse, axis, arrow and id, given columns in pixels."""
    pixels = frame.pixels()
    if pixels.dtype != np.uint8:
        pixels = as_bytes(pixels, float(pixels.min()), float(pixels.max()))
    planes = np.array(as_rgb(pixels).transpose(2, 0, 1), order="C")
    poses, earlier = _with_axes_as_trails(objects)
    unused_chroma = np.zeros((2, len(pixels) // 2 + 1, pixels.shape[1] // 2 + 1), np.uint8)
    for plane, inks in zip(planes, np.array(COLOURS, float).T, strict=True):
        draw_objects(plane, unused_chroma, poses, earlier, 0, len(objects["id"]), np.column_stack([inks] * 3))
    return np.stack(list(planes), axis=-1)


def _with_axes_as_trails(objects: Mapping[str, Array]) -> tuple[Array, Array]:
    """Return the objects' poses followed by those of their two ends, and each row's forerunner."""
    centres, count = np.column_stack([objects[name] for name in POSE]).astype(float), len(objects["id"])
    half = objects["length"] / 2 * np.exp(1j * np.radians(objects["axis_deg"]))
    steps = np.zeros_like(centres)
    steps[:, POSE.index("x")], steps[:, POSE.index("y")] = half.real, half.imag
    return np.concatenate([centres, centres + steps, centres - steps]), np.r_[count : 3 * count, np.full(count, -1)]
