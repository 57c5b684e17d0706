"""``auto`` for a single picture: what stands out from a ground that may shade, but only gradually."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from eigenlens.frames import Array
from eigenlens.tracking.contrast import otsu
from eigenlens.tracking.levels import COLOUR_WEIGHT, Picture
from eigenlens.tracking.options import Polarity
from eigenlens.tracking.pictures.parts import best_of, sharply_drawn, smoothed, without_surround
from eigenlens.tracking.runs import painted, pixels_of
from eigenlens.tracking.segmenter import parts_of

WEIGHTS = np.array([1, COLOUR_WEIGHT, COLOUR_WEIGHT], np.float32)
"""What luma, Cb and Cr are multiplied by before distances are taken."""

_SIDE = 96  # pixels; the ground is worked out at this size
_GENTLE = 8  # byte levels between neighbours at that size, across which the ground spreads
_SMOOTHNESS = (8, 6, 4, 3, 3)  # of those pixels; the ground's blur in each round
_LEAST_TOLERANCE = 10  # byte levels
_LEAST_CONTRAST = 10
_GRAIN_TIMES = 3.5  # the 68th percentile of the ground's own differences, below which nothing counts
_FAINTEST = 0.2  # of the typical contrast
_EDGE = 0.42  # of an object's own contrast; a little under half, as few objects are of one shade
_BEYOND_WALL = 1.4  # times the wall's distance from the ground, that an object must have to be told from it
_SOLID = 0.8  # of its ellipse, that such an object fills
_LEAST_GROUND = 0.1  # of the picture


def reduced(picture: Picture, side: int = _SIDE) -> Array:
    """Return a small copy, as ``(height, width, planes)`` weighted colours."""
    height, width = picture.luma.shape
    shrink = max(max(height, width) / side, 1)
    size, step = (max(round(width / shrink), 1), max(round(height / shrink), 1)), max(int(shrink / 4), 1)
    planes = [cv2.resize(plane[::step, ::step], size, interpolation=cv2.INTER_AREA) for plane in picture.planes]
    return np.dstack(planes) * WEIGHTS[: len(planes)]


@dataclass(frozen=True)
class Standing:
    """Finds what is at least `threshold` from the ground, which is the part of the picture that is most like `seed`."""

    seed: Array
    polarity: Polarity
    colour: bool
    threshold: float = 0.0
    clarity: float = 0.0
    """How many times the ground's grain the objects' contrast is."""
    walls: bool = False
    """Whether to look for objects that touch the surround."""

    def __call__(self, picture: Picture) -> Array:
        """Return a mask in which each object is outlined at a share of its own contrast."""
        distance = self.distance(picture)[0]
        mask = _outlined(distance > self.threshold, distance)
        inner = without_surround(mask)
        if self.walls and (surround := mask & ~inner).any():
            inner |= _against_walls(surround, distance)
        return sharply_drawn(inner, picture, distance)

    def distance(self, picture: Picture) -> tuple[Array, Array]:
        """Return how far each pixel is from the ground, and for a smaller picture whether it is ground."""
        ground, plain = _ground_like(reduced(picture), self.seed)
        change, *tints = (
            plane * weight - cv2.resize(ground[..., index], plane.shape[::-1])
            for index, (plane, weight) in enumerate(zip(picture.planes, WEIGHTS, strict=False))
        )
        change = (
            {"dark": np.minimum, "light": np.maximum}[self.polarity](change, 0) if self.polarity != "both" else change
        )
        if tints and self.colour:
            change = cv2.magnitude(change, cv2.resize(cv2.magnitude(*tints), change.shape[::-1]))
        return cv2.convertScaleAbs(change), plain

    def fitted(self, samples: Sequence[Picture]) -> "Standing":
        """Return this with a threshold above the ground's grain and well below the objects' contrast."""
        grains, contrasts = [], []
        for distance, plain in map(self.distance, samples):
            plain = cv2.resize(plain.view(np.uint8), distance.shape[::-1], interpolation=cv2.INTER_NEAREST) > 0
            grains.append(np.quantile(distance[plain][::5], 0.68) if plain.any() else 0)
            clear = distance > max(_GRAIN_TIMES * grains[-1], _LEAST_CONTRAST)
            contrasts.append(distance[without_surround(smoothed(clear, 0, 1))])
        grain, contrast = float(np.median(grains)), np.concatenate(contrasts)
        typical = float(np.median(contrast[contrast >= otsu(contrast)])) if len(contrast) else 0.0
        least = max(_GRAIN_TIMES * grain, _LEAST_CONTRAST, _FAINTEST * typical)
        return replace(self, threshold=least, clarity=typical / max(grain, 1))


def fit_standing(samples: Sequence[Picture], polarity: Polarity | None, colour: bool = True) -> Standing:
    """Try the commonest colour as the ground, and the darker and the lighter part of the picture."""
    colours = np.concatenate([reduced(sample).reshape(-1, len(sample.planes)) for sample in samples])
    lighter = colours[:, 0] >= otsu(colours[:, 0])
    sides = {"dark": [lighter], "light": [~lighter]}.get(polarity or "", [lighter, ~lighter])
    sides = sorted((side for side in sides if side.mean() > _LEAST_GROUND), key=np.sum, reverse=True)
    seeds = [np.median(colours[side], axis=0) for side in sides] or [np.median(colours, axis=0)]
    best = best_of([Standing(seed, polarity or "both", colour).fitted(samples) for seed in seeds], samples)
    return replace(best, walls=True)


def _ground_like(colours: Array, seed: Array) -> tuple[Array, Array]:
    """Grow the ground from the pixels most like `seed`. It follows gentle shading, and stops at edges."""
    misses = np.linalg.norm(colours - seed, axis=2)
    plain, ground = misses <= max(np.quantile(misses, _LEAST_GROUND), _LEAST_TOLERANCE), colours
    steps = cv2.morphologyEx(colours.astype(np.float32), cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))
    count, regions = cv2.connectedComponents(
        (np.atleast_3d(steps).max(axis=2) < _GENTLE).view(np.uint8), connectivity=4
    )
    seeded = np.bincount(regions[plain], minlength=count) > 0.2 * plain.sum()
    plain |= seeded[regions] & (regions > 0)
    for smoothness in _SMOOTHNESS:
        weighted = np.dstack([colours * plain[..., None], plain]).astype(np.float32)
        spread = cv2.GaussianBlur(weighted, None, smoothness) + 1e-3 * weighted.mean(axis=(0, 1))
        ground = spread[..., :-1] / spread[..., -1:]
        misses = np.linalg.norm(colours - ground, axis=2)
        plain = misses <= max(4 * np.median(misses[plain]), _LEAST_TOLERANCE)
    return ground, plain


def _outlined(mask: Array, distance: Array) -> Array:
    """Trim each blob to the pixels that have a share of its contrast."""
    blobs, runs, _ = parts_of(mask)
    where = pixels_of(runs)
    values, blob = distance[where].astype(np.float32), np.repeat(np.arange(len(blobs)), blobs["weight"].astype(int))
    contrast = np.bincount(blob, values**2) / np.bincount(blob, values)
    mask[where] = values > _EDGE * contrast[blob]
    return mask


def _against_walls(surround: Array, distance: Array) -> Array:
    """Return the solid parts of the surround that are much further from the ground than the rest of it."""
    level = _BEYOND_WALL * np.quantile(distance[surround][::7], 0.7)
    blobs, runs, _ = parts_of(without_surround(smoothed(surround & (distance > level), 0, 2)))
    solid = blobs["weight"] > _SOLID * np.pi / 4 * blobs["length"] * blobs["width"]
    return painted(blobs[solid], runs, surround.shape) > 0
