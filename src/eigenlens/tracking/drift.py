"""How far the ground slides under the picture, as it does in a crop that follows its subjects."""

import cv2
import numpy as np

from eigenlens.frames import Array

_SIDE = 256  # pixels; pictures are reduced to about this
_LEAST_SHIFT, _LEAST_PEAK = 0.3, 0.1  # reduced pixels, and the share of the correlation in its peak
_LONGEST_PAUSE = 128  # frames
_REACH = 0.9  # lengths from an object's centre, within which its legs and wings lie


class Drift:
    """Adds up the ground's shifts from frame to frame. While there are none it looks ever more rarely."""

    def __init__(self) -> None:
        self.total = 0j
        """The shift so far, as ``x + iy``."""
        self._detail: Array | None = None
        self._pause, self._wait = 1, 0

    def update(self, luma: Array, sightings: Array) -> None:
        """Take the next frame with its objects."""
        self._wait -= 1
        if self._wait > 0 or min(luma.shape) < _SIDE // 8:
            return
        step = max(min(luma.shape) // _SIDE, 1)
        earlier, self._detail = self._detail, _ground_detail(luma, sightings, step)
        if earlier is not None:
            (x, y), peak = cv2.phaseCorrelate(earlier, self._detail)
            if np.hypot(x, y) > _LEAST_SHIFT and peak > _LEAST_PEAK:
                self.total += step * complex(x, y)
                self._pause = 1
            else:
                self._pause = min(2 * self._pause, _LONGEST_PAUSE)
                self._wait, self._detail = self._pause // 2, self._detail if self._pause < 4 else None


def _ground_detail(luma: Array, sightings: Array, step: int) -> Array:
    small = luma[::step, ::step].astype(np.float32)
    detail = small - cv2.blur(small, (7, 7))
    for x, y, length in sightings[["x", "y", "length"]].tolist():
        cv2.circle(detail, (round(x / step), round(y / step)), round(_REACH * length / step) + 3, 0, cv2.FILLED)
    return detail
