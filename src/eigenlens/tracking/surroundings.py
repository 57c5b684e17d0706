"""The ground as guessed from one picture, by wiping out all that is small."""

import cv2
import numpy as np

from eigenlens.frames import Array
from eigenlens.tracking.levels import Picture
from eigenlens.tracking.options import Polarity

_WINDOW = 31  # pixels of a reduced picture
_WIDE_VIEW = 0.5  # of the shorter side: the surroundings of an object whose size is unknown


def surroundings(ground: Picture, polarity: Polarity, window: float | None = None) -> Picture:
    """Return the ground with everything much smaller than `window` pixels wiped out.

    Where objects are known to be dark or light, only such things are wiped, which leaves walls and corners in place.
    """
    height, width = ground.luma.shape
    shrink = max((window or _WIDE_VIEW * min(height, width)) / _WINDOW, 1)
    small = max(round(width / shrink), 1), max(round(height / shrink), 1)

    def wiped(plane: Array, polarity: Polarity) -> Array:
        step = max(int(shrink / 4), 1)
        reduced = cv2.resize(plane[::step, ::step], small, interpolation=cv2.INTER_AREA)
        padded = cv2.copyMakeBorder(reduced, *[_WINDOW] * 4, cv2.BORDER_REPLICATE)
        if polarity == "both":
            padded = cv2.medianBlur(padded, _WINDOW)
        else:
            operation = cv2.MORPH_CLOSE if polarity == "dark" else cv2.MORPH_OPEN
            padded = cv2.morphologyEx(padded, operation, np.ones((_WINDOW, _WINDOW), np.uint8))
        return cv2.resize(padded[_WINDOW:-_WINDOW, _WINDOW:-_WINDOW], plane.shape[::-1])

    return Picture.of(*map(wiped, ground.planes, (polarity, "both", "both")))
