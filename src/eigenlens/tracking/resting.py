"""Objects that never leave their place, and so are part of any ground learned over time.

They are found in space instead: as blobs that stand out from the ground around them. Since fixtures stand out too,
a blob must also stir, or resemble the objects that move, or be all there is to see.
"""

import cv2
import numpy as np

from eigenlens.frames import Array
from eigenlens.tracking.census import Census, at_border, weighted_quantile
from eigenlens.tracking.contrast import Contrast, Noise, measure_contrast
from eigenlens.tracking.ground import patched
from eigenlens.tracking.levels import Picture
from eigenlens.tracking.options import Polarity
from eigenlens.tracking.segmenter import Segmenter

_WINDOW = 31  # pixels of a reduced picture, over which the surroundings are taken
_WIDE_VIEW = 0.5  # of the shorter side: the surroundings of an object whose size is unknown
_LEAST_AREA, _LEAST_WIDTH, _MOST_ELONGATION = 30, 3.5, 8  # anything less is a speck or a painted line
_LIKENESS = {"weight": 0.45, "length": 0.25, "width": 0.3}  # the largest log ratios to a moving object


def surroundings(ground: Picture, window: float | None = None) -> Picture:
    """Return the ground with everything much smaller than `window` pixels wiped out."""
    height, width = ground.luma.shape
    shrink = max((window or _WIDE_VIEW * min(height, width)) / _WINDOW, 1)
    small = max(round(width / shrink), 1), max(round(height / shrink), 1)

    def wiped(plane: Array) -> Array:
        step = max(int(shrink / 4), 1)
        reduced = cv2.resize(plane[::step, ::step], small, interpolation=cv2.INTER_AREA)
        mirrored = cv2.copyMakeBorder(reduced, *[_WINDOW] * 4, cv2.BORDER_REFLECT)
        return cv2.resize(cv2.medianBlur(mirrored, _WINDOW)[_WINDOW:-_WINDOW, _WINDOW:-_WINDOW], plane.shape[::-1])

    return Picture.of(*map(wiped, ground.planes))


def without_salient(ground: Picture, polarity: Polarity | None) -> Picture:
    """Clear the ground of the compact blobs that make up most of what stands out in it. For when nothing moves."""
    around = surroundings(ground)
    noise = Noise.of([ground], around)
    contrast = measure_contrast(Census([ground], noise.segmenter(around)), noise, polarity)
    standing = Census([ground], Segmenter(around, contrast.margins(around, *contrast.thresholds(0.5)), 0, 1))
    inside = ~at_border(standing.blobs, ground.luma.shape)
    compact = _compact(standing)
    if contrast.luma < 2 * noise.luma or standing.areas[compact].sum() <= 0.6 * standing.areas[inside].sum():
        return ground
    return _cleared(standing, compact)


def without_stirring(movers: Census, contrast: Contrast) -> Picture:
    """Clear the ground of the cores of objects that shift or twitch, but by less than their own size."""
    ground = movers.segmenter.ground
    around = surroundings(ground)
    standing = Census([ground], Segmenter(around, contrast.margins(around, *contrast.thresholds(0.6)), 0, 1))
    stirring = np.zeros(len(standing.blobs), bool)
    attached = np.zeros(len(movers.blobs), bool)
    for index in np.flatnonzero(_compact(standing)):
        touching = _boxes_meet(standing.blobs[index], movers.blobs)
        stirring[index] = np.mean(movers.by_sample(touching * movers.areas) > 0.02 * standing.areas[index]) > 0.5
        attached |= touching & stirring[index]
    if movers.areas[~attached].sum() > movers.areas[attached].sum():  # so whole objects have been seen
        stirring &= standing.areas < 2 * weighted_quantile(movers.areas[~attached], movers.areas[~attached])
    return _cleared(standing, stirring)


def without_alike(movers: Census, contrast: Contrast, thresholds: tuple[float, float]) -> Picture:
    """Clear the ground of the blobs that stand alone and have the size, shape and contrast of the moving objects."""
    ground, opening = movers.segmenter.ground, movers.segmenter.opening
    around = surroundings(ground, 3 * movers.length)
    standing, halos = (
        Census([ground], Segmenter(around, contrast.margins(around, *np.multiply(thresholds, share)), 0, opening))
        for share in (1, 0.6)
    )
    alike = ~at_border(standing.blobs, ground.luma.shape)
    for field, tolerance in _LIKENESS.items():
        alike &= np.abs(np.log(standing.blobs[field] / movers.of_single(movers.blobs[field]))) < tolerance
    if alike.any():
        for own, moving in zip(standing.pixels.seen, movers.pixels.seen, strict=True):
            usual = movers.of_single(movers.mean_by_blob(moving))
            alike &= np.abs(standing.mean_by_blob(own) - usual) < 0.25 * contrast.luma
    for index in np.flatnonzero(alike):
        halo = halos.areas[_boxes_meet(standing.blobs[index], halos.blobs)]
        alike[index] = halo.max(initial=0) < 2 * standing.areas[index]
    return _cleared(standing, alike)


def _compact(standing: Census) -> Array:
    blobs = standing.blobs
    filled = standing.areas > 0.6 * np.pi / 4 * blobs["length"] * blobs["width"]
    stout = (blobs["width"] > _LEAST_WIDTH) & (blobs["length"] < _MOST_ELONGATION * blobs["width"])
    return filled & stout & (standing.areas > _LEAST_AREA) & ~at_border(blobs, standing.segmenter.ground.luma.shape)


def _boxes_meet(blob: Array, others: Array) -> Array:
    across = (others["left"] <= blob["right"] + 1) & (others["right"] >= blob["left"] - 1)
    return across & (others["top"] <= blob["bottom"] + 1) & (others["bottom"] >= blob["top"] - 1)


def _cleared(standing: Census, chosen: Array) -> Picture:
    """Return the census's one sample with the chosen blobs wiped out, or that very picture if there are none."""
    blobs = [standing.found[0].runs_of(index) for index in np.flatnonzero(chosen)]
    return patched(standing.samples[0], standing.segmenter.ground, blobs) if blobs else standing.samples[0]
