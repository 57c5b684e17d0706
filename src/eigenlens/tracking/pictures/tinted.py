"""Cutting blobs down to the part that has a wanted hue, so that a red tractor is rid of its trailer and shadow."""

from dataclasses import dataclass

import cv2
import numpy as np

from eigenlens.frames import Array
from eigenlens.tracking.census import Census, colours_at
from eigenlens.tracking.levels import Picture
from eigenlens.tracking.picking.colours import of_colour
from eigenlens.tracking.pictures.parts import SPECK, plain_ground, smoothed
from eigenlens.tracking.runs import pixels_of
from eigenlens.tracking.segmenter import Masker, parts_of

_LEAST_TINT = 0.04  # of a blob, for the part with the hue to be an object; tail lights are less
_PLAIN_TINT = 0.2  # of a blob, for the whole to go by that hue
_DULL = 0.5  # of a blob's most vivid colour; duller patches are rust, or the hue's glow on something else
_REACH = 0.55  # times the root of the tinted area: patches are joined across twice this
_MINOR = 0.35  # of a blob's largest tinted part
_UNLIKE = 40  # byte levels from the ground, at which a pixel between two patches is a cab, a window or a stripe


@dataclass(frozen=True)
class Tinted:
    """A `Masker` that keeps the parts of another's mask that have one of the `hues`, or all of it if none has."""

    masker: Masker
    hues: tuple[str, ...]

    def __call__(self, frame: object, picture: Picture) -> Array:
        """Return the mask."""
        mask = self.masker(frame, picture)  # type: ignore[arg-type]
        blobs, _, tinted = self._tints(mask, picture)
        if not (tinted > _LEAST_TINT * blobs["weight"]).any():
            return mask
        mask = _bridged(mask, picture, self._patches(mask, picture), round(tinted.max() ** 0.5 / 2))
        (blobs, runs, tinted), kept = self._tints(mask, picture), np.zeros_like(mask)
        plain = tinted > _PLAIN_TINT * blobs["weight"]
        chosen = plain | (tinted > np.maximum(_LEAST_TINT * blobs["weight"], tinted[plain].max(initial=0)))
        for blob in blobs[chosen]:
            y, x = pixels_of(runs[blob["first"] : blob["last"]])
            kept[y, x] = self._part(picture, y, x)
        return kept

    def _tints(self, mask: Array, picture: Picture) -> tuple[Array, Array, Array]:
        """Return a mask's blobs and runs, and each blob's area of the hues, which is 0 if that is a speck."""
        blobs, runs, _ = parts_of(mask)
        owners = np.repeat(np.arange(len(blobs)), blobs["weight"].astype(int))
        tinted = np.bincount(owners, self._patches(mask, picture)[pixels_of(runs)])
        return blobs, runs, tinted * (tinted > SPECK)

    def _patches(self, mask: Array, picture: Picture) -> Array:
        patches, (y, x) = np.zeros_like(mask), np.nonzero(mask)
        patches[y, x] = of_colour(picture.rgb_at(y, x), self.hues) if len(y) else False
        return patches

    def _part(self, picture: Picture, y: Array, x: Array) -> Array:
        """Return which of one blob's pixels are in its tinted part."""
        rgb, where = picture.rgb_at(y, x), (y - y.min(), x - x.min())
        vividness = np.ptp(rgb, axis=1) * of_colour(rgb, self.hues)
        patches = np.zeros((np.ptp(y) + 1, np.ptp(x) + 1), bool)
        plain = np.mean(vividness > 0) > _PLAIN_TINT
        patches[where] = vividness > (0 if plain else _DULL * np.quantile(vividness[vividness > 0], 0.8))
        reach = round(_REACH * patches.sum() ** 0.5)
        patches = smoothed(patches, 0, min(reach // 15, 1))
        count, groups = cv2.connectedComponents(_grown(patches, reach))
        areas, hulls = np.bincount(groups[patches], minlength=count), np.zeros(patches.shape, np.uint8)
        for group in np.flatnonzero(areas > _MINOR * areas.max()):
            cv2.fillConvexPoly(hulls, cv2.convexHull(cv2.findNonZero((patches & (groups == group)).view(np.uint8))), 1)
        return hulls[where] > 0


def _grown(mask: Array, reach: int) -> Array:
    return cv2.dilate(mask.view(np.uint8), np.ones((2 * reach + 1,) * 2, np.uint8))


def only_in_parts(census: Census, hues: tuple[str, ...]) -> bool:
    """Return whether most samples show the hues as a small part of a large blob, and none as an object of its own."""
    pixels = census.pixels
    if len(pixels.seen) == 1 or not census:
        return False
    rgb = cv2.cvtColor(pixels.seen[[0, 2, 1]].T[None].astype(np.uint8, order="C"), cv2.COLOR_YCrCb2RGB)[0]
    shares = census.mean_by_blob(of_colour(rgb, hues)) * (census.areas > census.area / 3)
    return bool(shares.max() < _PLAIN_TINT and np.mean(census.by_sample(shares > _LEAST_TINT) > 0) > 0.5)


def _bridged(mask: Array, picture: Picture, patches: Array, reach: int) -> Array:
    """Add to a mask what lies beside the patches and is plainly no ground, though the segmenter took it for that."""
    y, x = np.nonzero(_grown(patches, reach).view(bool) & ~mask)
    bridged, around = mask.copy(), colours_at(plain_ground(picture, mask).ground, y, x)
    bridged[y, x] = np.linalg.norm(colours_at(picture, y, x) - around, axis=0) > _UNLIKE
    return bridged
