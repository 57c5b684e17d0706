"""Measuring how a frame's exposure and white balance differ from the ground's."""

from typing import NamedTuple

import cv2
import numpy as np

from eigenlens.frames import Array
from eigenlens.jit import array_helper, kernel
from eigenlens.tracking.latent import Readable, develop
from eigenlens.tracking.levels import Picture

_GRID_ROWS, _GRID_COLUMNS = 20, 32
_TOLERANCES = (24.0, 12.0, 8.0)  # grey levels; probes further than this from each fit in turn lie on objects
_PLAIN_GROUND = 6.0  # grey levels; a ground with less texture says little about the gain
_DARK_GROUND = 20.0  # grey levels; added to both sides of a ratio, so that noise on black is not taken for gain
_LEAST_GAIN = 0.25


class Exposure(NamedTuple):
    """Under the ground's exposure, luma would be ``luma * scale + shift``, and each chroma so with its own shift."""

    scale: float
    shift: float
    blue_shift: float
    red_shift: float


UNCHANGED = Exposure(1.0, 0.0, 0.0, 0.0)


@array_helper
def _probes(picture: Readable, plane: Array) -> Array:
    values = np.empty(_GRID_ROWS * _GRID_COLUMNS if plane.size else 0)
    for index in range(len(values)):
        row, column = divmod(index, _GRID_COLUMNS)
        y = (2 * row + 1) * plane.shape[0] // (2 * _GRID_ROWS)
        x = (2 * column + 1) * plane.shape[1] // (2 * _GRID_COLUMNS)
        step = len(picture.luma) // len(plane)
        develop(picture, step * y, step * x, step * x + 1)
        values[index] = plane[y, x]
    return values


@kernel
def probes(picture: Readable) -> tuple[Array, Array, Array]:
    """Return each plane's values on a sparse grid."""
    return _probes(picture, picture.luma), _probes(picture, picture.blue), _probes(picture, picture.red)


@array_helper
def _median_excess(seen: Array, known: Array, scale: float) -> float:
    """Return the median of ``known - seen * scale``, to a whole level."""
    counts = np.zeros(1280, np.int64)
    for index in range(len(known)):
        counts[int(min(max(known[index] - seen[index] * scale + 1024.5, 0.0), 1279.0))] += 1
    level = below = 0
    while 2 * (below + counts[level]) < len(known):
        below += counts[level]
        level += 1
    return level - 1024.0


@array_helper
def _fit_gain(seen: Array, known: Array) -> tuple[float, float]:
    """Fit ``seen = gain * known + offset`` robustly. On plain ground the change is taken to be mostly gain."""
    level = 0.0
    for value in known:
        level += value / len(known)
    change = -_median_excess(seen, known, 1.0)
    prior = max(1 + change / (level + _DARK_GROUND), _LEAST_GAIN)
    gain, offset = prior, level + change - prior * level
    for tolerance in _TOLERANCES:
        total = sum_known = sum_seen = square = product = 1e-9
        for index in range(len(known)):
            miss = (seen[index] - gain * known[index] - offset) / tolerance
            weight = max(1 - miss * miss, 0.0) + 1e-6
            total += weight
            sum_known += weight * known[index]
            sum_seen += weight * seen[index]
            square += weight * known[index] * known[index]
            product += weight * known[index] * seen[index]
        mean_known, mean_seen = sum_known / total, sum_seen / total
        variance, covariance = square / total - mean_known**2, product / total - mean_known * mean_seen
        gain = max((covariance + prior * _PLAIN_GROUND**2) / (variance + _PLAIN_GROUND**2), _LEAST_GAIN)
        offset = mean_seen - gain * mean_known
    return gain, offset


@kernel
def measure_exposure(picture: Readable, ground: tuple[Array, Array, Array]) -> Exposure:
    """Compare a picture with the `probes` of the ground."""
    luma, blue, red = probes(picture)
    gain, offset = _fit_gain(luma, ground[0])
    if len(blue) == 0 or len(ground[1]) == 0:
        return Exposure(1 / gain, -offset / gain, 0.0, 0.0)
    blue_shift, red_shift = _median_excess(blue, ground[1], 1 / gain), _median_excess(red, ground[2], 1 / gain)
    return Exposure(1 / gain, -offset / gain, blue_shift, red_shift)


def equalised(pictures: list[Picture], ground: Picture | None = None) -> list[Picture]:
    """Return the pictures under one exposure: that of `ground`, or else their median one."""
    models = map(probes, [ground] if ground else pictures)
    luma, blue, red = (np.median(plane, axis=0) for plane in zip(*models, strict=True))
    return [_corrected(picture, measure_exposure(picture, (luma, blue, red))) for picture in pictures]


def _corrected(picture: Picture, exposure: Exposure) -> Picture:
    def correct(plane: Array, shift: float) -> Array:
        if max(abs(shift), abs(255 * (exposure.scale - 1) + shift)) < 1:
            return plane
        return cv2.addWeighted(plane, exposure.scale, plane, 0, shift)

    return Picture.of(*map(correct, picture.planes, exposure[1:]))
