"""Learning the empty ground from samples that have objects in them."""

from collections.abc import Sequence

import cv2
import numpy as np

from eigenlens.frames import Array
from eigenlens.jit import kernel
from eigenlens.tracking.census import CLEAR_PRESENCE, Census
from eigenlens.tracking.contrast import Contrast
from eigenlens.tracking.foreground import NEVER, Margins
from eigenlens.tracking.levels import Picture, frozen
from eigenlens.tracking.runs import pixels_of
from eigenlens.tracking.segmenter import Segmenter
from eigenlens.tracking.surroundings import surroundings

_BAND_PIXELS = 16_384  # all the samples' bands together stay in the processor's cache
_BESIDE = np.ones((5, 5), np.uint8)
_UNEXPLAINED = 30  # byte levels
_THINNEST_GHOST = 4  # pixels
_OUTER_SHARE = 0.1  # of the samples, passed over at the extreme as they may hold a flash or a hand


@kernel
def _sort_columns(stack: Array) -> None:
    """Sort each column in place by odd-even transposition, which works on whole rows at once."""
    for turn in range(len(stack)):
        for row in range(turn % 2, len(stack) - 1, 2):
            upper, lower = stack[row], stack[row + 1]
            for x in range(len(upper)):
                upper[x], lower[x] = min(upper[x], lower[x]), max(upper[x], lower[x])


def _ranked(planes: Sequence[Array], ranks: list[int]) -> Array:
    """Return the pictures that hold each pixel's values of these ranks."""
    flat = [plane.reshape(-1) for plane in planes]
    out = np.empty((len(ranks), planes[0].size), np.uint8)
    for start in range(0, planes[0].size, _BAND_PIXELS):
        band = np.array([values[start : start + _BAND_PIXELS] for values in flat])
        _sort_columns(band)
        out[:, start : start + _BAND_PIXELS] = band[ranks]
    return out.reshape(len(ranks), *planes[0].shape)


class Envelope:
    """Each pixel's median over the samples, and how dark and how light it gets."""

    def __init__(self, samples: Sequence[Picture]) -> None:
        middle, outer = len(samples) // 2, int(_OUTER_SHARE * len(samples))
        lumas, *chromas = zip(*(sample.planes for sample in samples), strict=True)
        ranks = [middle, outer, -1 - outer, outer // 2, -1 - outer // 2]
        median, self.dark, self.light, self.darkest, self.lightest = _ranked(lumas, ranks)
        self.median = Picture.of(median, *(_ranked(planes, [middle])[0] for planes in chromas))

    def ground(self, contrast: Contrast) -> Picture:
        """Return the median, but the far side from the objects wherever they linger enough to have pulled it."""
        if contrast.polarity == "both":
            return self.median
        median, dark = self.median.luma, contrast.polarity == "dark"
        far = self.light if dark else self.dark
        least = max(contrast.noise.luma, 0.2 * contrast.luma)
        # A shaken edge also strays from the median, but never beyond what lies just beside it.
        beyond = (
            cv2.subtract(far, cv2.dilate(median, _BESIDE)) if dark else cv2.subtract(cv2.erode(median, _BESIDE), far)
        )
        near = cv2.dilate(cv2.compare(beyond, least, cv2.CMP_GT), _BESIDE, iterations=2)
        pulled = near & cv2.compare(cv2.absdiff(far, median), least, cv2.CMP_GT)
        if pulled.any():  # the far side may be what is odd, if objects bring shadows or parts of the other shade
            around = surroundings(Picture.of(median), "both").luma
            pulled &= cv2.compare(cv2.absdiff(far, around), cv2.absdiff(median, around), cv2.CMP_LT)
        return Picture.of(cv2.copyTo(far, pulled, median.copy()), *self.median.planes[1:])

    def shake(self, ground: Picture) -> tuple[Array, Array]:
        """Return how much darker, and how much lighter, a trembling camera makes each pixel beside an edge."""
        darker, lighter = nearby_range(ground, len(_BESIDE) // 2)
        return (
            _shaken(darker, cv2.subtract(ground.luma, self.darkest)),
            _shaken(lighter, cv2.subtract(self.lightest, ground.luma)),
        )


def nearby_range(ground: Picture, reach: int) -> tuple[Array, Array]:
    """Return how much darker, and how much lighter, each pixel could become by a shift of up to `reach` pixels."""
    luma, square = ground.luma, np.ones((2 * reach + 1,) * 2, np.uint8)
    return cv2.subtract(luma, cv2.erode(luma, square)), cv2.subtract(cv2.dilate(luma, square), luma)


def _shaken(possible: Array, seen: Array) -> Array:
    """Allow for what was `seen` as far as a small shift makes it `possible`, except where an object has been."""
    shaken = cv2.min(cv2.convertScaleAbs(possible, alpha=1.25), cv2.convertScaleAbs(seen, alpha=3))
    visited = cv2.dilate(cv2.compare(cv2.subtract(seen, shaken), _UNEXPLAINED, cv2.CMP_GT), _BESIDE, iterations=2)
    return cv2.subtract(shaken, visited)


def without_ghosts(ground: Picture, samples: Sequence[Picture], margins: Margins) -> Picture:
    """Mend the places where the ground holds an object that some sample shows to have left."""
    never = frozen(np.full_like(margins.darker[:1], NEVER))
    for sample in samples:
        # One side at a time, or a ghost would join the object that has just stepped out of it.
        for one_way in (margins._replace(lighter=never), margins._replace(darker=never)):
            census = Census([sample], Segmenter(ground, one_way, 0, 1, _THINNEST_GHOST))
            ghosts = [census.found[0].runs_of(index) for index in np.flatnonzero(census.presence < -CLEAR_PRESENCE)]
            ground = patched(ground, sample, ghosts) if ghosts else ground
    return ground


def patched(ground: Picture, source: Picture, blobs: Sequence[Array]) -> Picture:
    """Return `ground` with the pixels in and just around these blobs, each given as runs, taken from `source`."""
    planes = [plane.copy() for plane in ground.planes]
    for runs in blobs:
        y, x = pixels_of(runs)
        rim = 2 + int(np.sqrt(len(y)) / 5)  # for soft edges
        for plane, other, scale in zip(planes, source.planes, (1, 2, 2), strict=False):
            top, left = max(y.min() - rim, 0) // scale, max(x.min() - rim, 0) // scale
            window = np.s_[top : (y.max() + rim) // scale + 1, left : (x.max() + rim) // scale + 1]
            mask = np.zeros_like(plane[window])
            mask[y // scale - top, x // scale - left] = 1
            side = 2 * (rim // scale) + 1
            np.copyto(plane[window], other[window], where=cv2.dilate(mask, np.ones((side, side), np.uint8)) > 0)
    return Picture.of(*planes)
