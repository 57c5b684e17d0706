"""An object cut out of its picture, which is all that a labeller sees."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from eigenlens.frames import Array
from eigenlens.tracking.runs import pixels_of

_MARGIN = 0.08  # of the box's longer side, as a person would crop it


class Cutout(NamedTuple):
    """RGB bytes around an object, which of them are its own, and the share of the whole picture that those are."""

    pixels: Array
    mask: Array
    share: float

    @classmethod
    def of(cls, picture: Array, blob: Array, runs: Array) -> "Cutout":
        """Cut a blob out of an RGB picture."""
        margin = round(_MARGIN * max(blob["right"] - blob["left"], blob["bottom"] - blob["top"])) + 2
        top, left = max(blob["top"] - margin, 0), max(blob["left"] - margin, 0)
        pixels = picture[top : blob["bottom"] + margin + 1, left : blob["right"] + margin + 1].copy()
        mask, (y, x) = np.zeros(pixels.shape[:2], bool), pixels_of(runs[blob["first"] : blob["last"]])
        mask[y - top, x - left] = True
        return cls(pixels, mask, len(y) / picture[..., 0].size)


class Labeller(NamedTuple):
    """The names of some classes, and a function that gives each cutout a row of votes for them."""

    names: Sequence[str]
    vote: Callable[[Sequence[Cutout]], Array]
