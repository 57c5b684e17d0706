"""How far the ground slides under the picture, as it does in a crop that follows its subjects."""

import cv2
import numpy as np

from eigenlens.frames import Array
from eigenlens.tracking.registration import Pose, View

_SIDE = 256  # pixels; pictures are reduced to about this
_LEAST_SHIFT, _LEAST_PEAK = 0.3, 0.1  # reduced pixels, and the share of the correlation in its peak
_PAUSES = (4, 24, 250)  # frames
_REACH = 0.9  # lengths from an object's centre, within which its legs and wings lie


class Drift:
    """Measures the ground's shift from frame to frame. While there is none it looks ever more rarely."""

    def __init__(self) -> None:
        self._detail: Array | None = None
        self._stills = self._wait = 0

    def shift(self, luma: Array, sightings: Array) -> complex:
        """Take the next frame with its objects, and return the shift since the one before, as ``x + iy``."""
        self._wait -= 1
        if self._wait >= 0 or min(luma.shape) < _SIDE // 8:
            return 0j
        step = max(min(luma.shape) // _SIDE, 1)
        earlier, self._detail = self._detail, _ground_detail(luma, sightings, step)
        if earlier is None:
            return 0j
        (x, y), peak = cv2.phaseCorrelate(earlier, self._detail)
        if np.hypot(x, y) > _LEAST_SHIFT and peak > _LEAST_PEAK:
            self._stills = 0
            return step * complex(x, y)
        self._wait, self._detail = _PAUSES[min(self._stills, len(_PAUSES) - 1)], None
        self._stills += 1
        return 0j


class Sweep:
    """Measures the same for a camera that is known to move: in every frame, and more surely."""

    def __init__(self) -> None:
        self._view: View | None = None

    def shift(self, luma: Array, sightings: Array) -> complex:
        """Take the next frame, and return the shift at its centre since the one before."""
        earlier, self._view = self._view, View.of(luma, _SIDE)
        turn, shift = (earlier and earlier.pose_in(self._view)) or Pose()
        return shift + (turn - 1) * complex(*luma.shape[::-1]) / 2


def _ground_detail(luma: Array, sightings: Array, step: int) -> Array:
    small = luma[::step, ::step].astype(np.float32)
    detail = small - cv2.blur(small, (7, 7))
    for x, y, length in sightings[["x", "y", "length"]].tolist():
        cv2.circle(detail, (round(x / step), round(y / step)), round(_REACH * length / step) + 3, 0, cv2.FILLED)
    return detail
