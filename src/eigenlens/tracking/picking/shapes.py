"""Telling people from vehicles by dispersedness and size, after Lipton, Fujiyoshi and Patil (1998)."""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy.special import expit

from eigenlens.frames import Array
from eigenlens.tracking.picking.cutouts import Cutout

_AREA = 900  # pixels; every outline is measured at this size, as a finer one would be longer
_BOXY = 21.3  # the dispersedness of a box three times as long as it is wide; vehicles are stouter, people have limbs
_USUAL_SHARE, _SIZE_POWER = 0.01, 0.05  # of the picture; the larger a thing is, the more ragged a vehicle may be
_SPREAD = 0.1  # the log ratio to the limit that gives odds of e


def dispersedness(mask: Array) -> float:
    """Return perimeter² ÷ area of a mask's outer outlines: 4π for a disc, and 16 for a square."""
    zoom = (_AREA / mask.sum()) ** 0.5
    size = [max(round(side * zoom), 1) for side in mask.shape[::-1]]
    cover = cv2.resize(mask.astype(np.float32), size, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR)
    outlines, _ = cv2.findContours((cover > 0.4).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    outlines = [cv2.approxPolyDP(outline, 0.9, closed=True) for outline in outlines]  # without the pixels' staircase
    perimeter, area = sum(cv2.arcLength(outline, True) for outline in outlines), sum(map(cv2.contourArea, outlines))
    return max(perimeter**2 / max(area, 1), 4 * np.pi)


def shape_votes(cutouts: Sequence[Cutout]) -> Array:
    """Return the votes for person and for vehicle."""
    ratios = [dispersedness(one.mask) / (_BOXY * (one.share / _USUAL_SHARE) ** _SIZE_POWER) for one in cutouts]
    person = expit(np.log(ratios) / _SPREAD)
    return np.column_stack([person, 1 - person])
