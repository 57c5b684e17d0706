"""Telling head from tail as the frames come, from what a calibration clip showed and from how each object moves."""

import cmath
import math
from dataclasses import dataclass

import numpy as np

from eigenlens.frames import Array
from eigenlens.tracking.axes import ROUND
from eigenlens.tracking.heading import LEAST_CONFIDENCE
from eigenlens.tracking.options import Head
from eigenlens.tracking.refine import Refined

_STRIDE, _LEAST_STRIDE = 0.15, 2.0  # in lengths, and in pixels; less is the jitter of one that rests
_STRIDE_WORTH, _LOOKS_WORTH, _TAPER_WORTH = 4.0, 2.5, 0.5  # log odds: of a length travelled, and of one frame's looks
_SUREST = 8.0  # log odds; so that a wrong belief is soon overturned
_CONTACT = 0.8  # the share of a belief that outlasts each frame of contact
_CLEAR_TAPER = 0.05
_TELLING = (0.25, 0.6)  # over this range of mean cosines, looks go from no evidence to full evidence


@dataclass
class Bearing:
    """An object's last axis, the log odds that it points to the head, and where and which way it last strode."""

    axis: complex
    anchor: complex
    odds: float = 0.0
    course: complex = 0j


class Compass:
    """Knows how heads differed from tails in a clip, and updates each object's `Bearing`."""

    def __init__(self, clip: Refined, head: Head | None) -> None:
        seen = clip.seen
        known = (clip.confidence >= LEAST_CONFIDENCE) & ~seen["merged"] & ~seen["at_border"]
        forward = np.sign((clip.heading * np.exp(-1j * seen["angle"])).real)[known, None] * _units(seen[known])
        mean = forward.sum(axis=0) / max(len(forward), 1)
        fit = float(np.linalg.norm(mean))
        self._template = mean / (fit or 1) * _LOOKS_WORTH * np.interp(fit, _TELLING, (0, 1))
        self._by_taper = _TAPER_WORTH * {"narrow": 1, "wide": -1, None: 0}[head] * (fit < _TELLING[0])

    def looks(self, seen: Array) -> list[float]:
        """Return what each sighting's looks say, as log odds that its axis points to the head."""
        odds = _units(seen) @ self._template + self._by_taper * np.tanh(seen["taper"] / _CLEAR_TAPER)
        return (odds * ~seen["at_border"]).tolist()


def _units(seen: Array) -> Array:
    patches = seen["lopsided"].astype(np.float32)
    return patches / (np.sqrt(np.einsum("ij,ij->i", patches, patches))[:, None] + 1e-6)


def steer(
    bearing: Bearing, place: complex, angle: float, size: tuple[float, float], looks: float, merged: bool
) -> tuple[complex, float]:
    """Take in a sighting with this length and width, and return its heading and the confidence in that."""
    axis, stride, (length, width) = cmath.rect(1, angle), place - bearing.anchor, size
    odds = bearing.odds * math.copysign(_CONTACT if merged else 1, (axis * bearing.axis.conjugate()).real) + looks
    if abs(stride) > max(_STRIDE * length, _LEAST_STRIDE):
        along = (stride * axis.conjugate()).real
        odds += _STRIDE_WORTH * along * abs(along / stride) ** 2 / max(length, abs(stride))  # sidesteps say nothing
        bearing.anchor, bearing.course = place, stride / abs(stride)
    bearing.axis, bearing.odds = axis, min(max(odds, -_SUREST), _SUREST)
    if length < ROUND * width:
        return bearing.course or axis, abs(bearing.course)
    return -axis if odds < 0 else axis, math.tanh(abs(bearing.odds) / 2)
