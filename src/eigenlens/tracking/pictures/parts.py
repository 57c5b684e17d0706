"""From a rough mask to objects: without the surround, and whole."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol, TypeVar

import cv2
import numpy as np

from eigenlens.frames import Array
from eigenlens.tracking.arenas import Arenas
from eigenlens.tracking.census import Census, at_border, steps_at, weighted_quantile
from eigenlens.tracking.foreground import Margins
from eigenlens.tracking.levels import Picture
from eigenlens.tracking.runs import octagon, paint, painted, runs_in, smooth
from eigenlens.tracking.segmenter import Segmenter, parts_of

SPECK = 9
"""Fewer pixels than this are never an object, unless `min_area` says so."""

_SPANNING = 0.9  # of the picture's width or height; a blob at the border that spans this much is the surround
_HUGGING = 0.3  # of a side of the picture; a thin blob that lies along this much of it is a wall
_STAGE = 0.2  # of the picture; a blob this large with things on it is a table, a dish or a sheet
_ROUND = 1.15  # the elongation below which a hole may be a washer's
_LEAST_SHARPNESS = 0.4  # the share of its contrast that lies right at an outline; a stain or a shadow has less
_DETAILED = 5  # times the root of its area, in pixels on sharp edges, that a stain or a shadow stays below
_STAIN = 30  # byte levels; a fainter blob must be sharp even if no other is
_SHADING = 10  # byte levels that a plain ground is taken to vary by


class Method(Protocol):
    """A way to split a picture, fitted to some samples."""

    @property
    def threshold(self) -> float:
        """Its one setting, in byte levels."""

    def __call__(self, picture: Picture) -> Array:
        """Return a boolean mask of all that is not ground."""


M = TypeVar("M", bound=Method)


@dataclass(frozen=True)
class Parts:
    """A `Masker` that tidies what a `Method` finds."""

    method: Method
    closing: int = 0
    opening: int = 0
    filling: bool = True

    def __call__(self, frame: object, picture: Picture) -> Array:
        """Return a mask of a picture's objects."""
        mask = without_surround(self.method(picture))
        mask = smoothed(mask, self.closing, 0)
        return smoothed(filled(mask) if self.filling else mask, 0, self.opening)


def smoothed(mask: Array, closing: int, opening: int) -> Array:
    """Close a mask, then open it."""
    if closing == opening == 0:
        return mask
    runs = smooth(runs_in(mask)[0], octagon(closing), octagon(opening))
    return paint(np.zeros(mask.shape, bool), runs, np.ones(len(runs), bool))


def without_surround(mask: Array) -> Array:
    """Leave out the blobs that run along the picture's border: a dark room, a wall, a film's black bars."""
    (blobs, runs, _), (height, width) = parts_of(mask), mask.shape
    wide, tall = blobs["right"] - blobs["left"] + 1, blobs["bottom"] - blobs["top"] + 1
    surround = at_border(blobs, mask.shape) & (np.maximum(wide / width, tall / height) > _SPANNING)
    for rim in (np.s_[0], np.s_[-1], np.s_[:, 0], np.s_[:, -1]):
        if mask[rim].mean() > _HUGGING:
            touching = np.bincount(painted(blobs, runs, mask.shape)[rim], minlength=len(blobs) + 1)[1:]
            surround |= (touching > _HUGGING * len(mask[rim])) & (touching**2 > 3 * blobs["weight"])
    return painted(blobs[~surround], runs, mask.shape) > 0 if surround.any() else mask


def _holes(mask: Array) -> list[tuple[Array, list[Array]]]:
    """Return the outline of each blob that has holes, with theirs."""
    outlines, family = cv2.findContours(mask.view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    holes: dict[int, list[Array]] = {}
    for outline, parent in zip(outlines, family[0, :, 3].tolist() if outlines else (), strict=True):
        if parent >= 0:
            holes.setdefault(parent, []).append(outline)
    return [(outlines[parent], inner) for parent, inner in holes.items()]


def filled(mask: Array) -> Array:
    """Fill the holes, such as windows, that are smaller than the rest of their blob. A ring stays a ring."""
    whole = mask.astype(np.uint8)
    for outline, holes in _holes(mask):
        half = cv2.contourArea(outline) / 2
        cv2.drawContours(whole, [hole for hole in holes if cv2.contourArea(hole) < half], -1, 1, cv2.FILLED)
    return whole.view(bool)


def _is_stage(outline: Array, holes: list[Array], pixels: int) -> bool:
    holes = [hole for hole in holes if cv2.contourArea(hole) > 4 * SPECK]
    if not holes or cv2.contourArea(outline) < _STAGE * pixels:
        return False
    (centre, sides, _), (middle, size, _) = cv2.minAreaRect(holes[0]), cv2.minAreaRect(outline)
    washer = max(sides) < _ROUND * min(sides) and np.hypot(*np.subtract(centre, middle)) < 0.05 * max(size)
    return len(holes) > 1 or not washer


def plain_ground(picture: Picture, mask: Array) -> Segmenter:
    """Return a segmenter whose ground is all of the colour that a picture has around a mask's objects."""
    around = cv2.dilate((mask != 0).view(np.uint8), np.ones((7, 7), np.uint8)).view(bool) & (mask == 0)
    around = around if around.any() else np.ones_like(around)
    rims = (around, *[cv2.resize(around.view(np.uint8), picture.planes[-1].shape[::-1]).view(bool)] * 2)
    ground = Picture.of(
        *(
            np.full_like(plane, np.median(plane[rim] if rim.any() else plane))
            for plane, rim in zip(picture.planes, rims, strict=False)
        )
    )
    return Segmenter(ground, Margins.on(ground, _SHADING, _SHADING))


def census_of(samples: Sequence[Picture], masks: Sequence[Array], arenas: Arenas | None = None) -> Census:
    """Return the parts of each sample's mask."""
    segmenter = replace(plain_ground(samples[0], masks[0]), arenas=arenas)
    return Census(samples, segmenter, [parts_of(mask, arenas) for mask in masks])


def sharply_drawn(mask: Array, picture: Picture, distance: Array | None = None) -> Array:
    """Leave out the blobs that fade into the ground. `distance` is each pixel's from the ground, if that is known."""
    census = census_of([picture], [mask])
    if not (census.areas > SPECK).any():
        return mask
    steps, pixels = census.outlines([picture]), census.pixels
    typical = weighted_quantile(steps, steps**2 * census.areas * (census.areas > SPECK))
    contrast = census.mean_by_blob(pixels.strength if distance is None else distance[pixels.y, pixels.x])
    sharp = steps > _LEAST_SHARPNESS * np.where(contrast < _STAIN, contrast, np.minimum(typical, contrast))
    sharp |= _detailed(census, contrast)
    return painted(census.blobs[sharp], census.found[0].runs, mask.shape) > 0


def _detailed(census: Census, contrast: Array) -> Array:
    """Return whether each blob has long, sharp edges inside it, as a car has whose outline is its soft shadow's."""
    (picture,), pixels = census.samples, census.pixels
    grain = np.median(steps_at(picture, *np.ogrid[: len(picture.luma) : 9, : picture.luma.shape[1] : 9]))
    least = np.maximum(_LEAST_SHARPNESS * contrast, 4 * grain)[pixels.blob]
    edges = census.areas * census.mean_by_blob(steps_at(picture, pixels.y, pixels.x) > least)
    return edges > _DETAILED * np.sqrt(census.areas)


def best_of(methods: Sequence[M], samples: Sequence[Picture]) -> M:
    """Return the method that finds the most of solid, sharply drawn objects. The first wins a tie."""
    return methods[0] if len(methods) == 1 else max(methods, key=lambda method: _merit(method, samples))


def _merit(method: Method, samples: Sequence[Picture]) -> float:
    masks = [without_surround(method(sample)) for sample in samples]
    if any(_is_stage(*blob, mask.size) for mask in masks for blob in _holes(mask)):
        return 1.0  # as good as nothing, unless no other method finds anything
    census = census_of(samples, masks)
    clear = np.where(at_border(census.blobs, masks[0].shape), 0.2, 1) * (census.areas > SPECK)
    return float(np.sum(clear * census.areas**0.75 * census.outlines(samples) ** 2 * census.fills**2))
