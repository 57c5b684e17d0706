"""How large objects are, and how far one can be followed from a frame to the next."""

from typing import NamedTuple

import numpy as np

from eigenlens.frames import Array
from eigenlens.tracking.bodies import ELLIPSE
from eigenlens.tracking.census import Census, at_border
from eigenlens.tracking.options import TrackOptions
from eigenlens.tracking.patches import measure_blobs

_SMALLEST, _CRUMB = 0.15, 0.02  # of the typical area
_LEAST_SPREAD = 1.25  # the largest single object is at least this many times the typical one
_FEWEST_PIXELS, _FEWEST_OUTLINES = 3, 5


class Sizes(NamedTuple):
    """A typical object's length and area, the limits that `TrackOptions` describes, and the frame's size, in pixels."""

    length: float
    area: float
    min_area: float
    max_area: float
    max_step: float
    frame_height: int
    frame_width: int

    @property
    def thinnest(self) -> int:
        """A thickness that every object has somewhere, be it a small one or a slender one."""
        return int(min(self.min_area**0.5 / 1.5, self.area / self.length / 2))

    def room(self, seen: Array) -> Array:
        """Return how far each sighting's centre is from the nearest border."""
        return np.min(
            [seen["x"], seen["y"], self.frame_width - 1 - seen["x"], self.frame_height - 1 - seen["y"]], axis=0
        )


def measure_sizes(census: Census, options: TrackOptions) -> Sizes:
    """Estimate the sizes that `options` leaves open."""
    shape, arenas = census.segmenter.ground.luma.shape, census.segmenter.arenas
    count = options.count and options.count * (arenas.count if arenas else 1)
    length, area, spread = min(shape) / 20, (min(shape) / 40) ** 2, 2.0  # for a scene with nothing to measure
    if census:
        length, area = census.length, census.of_single(census.areas)
        spread = _spread(census, area)
    if census and count and options.count != 1 and not at_border(census.blobs, shape).any():
        each = np.median(census.by_sample(census.areas)) / count
        if _SMALLEST * area < each < 0.58 * area and np.median(_separate(census, area)) < count:
            length, area, spread = length * (each / area) ** 0.5, each, _LEAST_SPREAD  # they touch nearly all the time
    length = options.length or max(round(length, 1), 1)
    if census and options.length and not 0.8 < length / census.length < 1.25:
        area = census.area * (length / census.length) ** 2

    min_area = options.min_area or round(max(min(_SMALLEST * area, _smallest(census, count)), _FEWEST_PIXELS))
    max_area = options.max_area or round(max(spread * area, min_area))
    spacing = np.sqrt(shape[0] * shape[1] / max(census.by_sample(census.areas >= min_area).max(), 1))
    max_step = options.max_step or round(max(1.5 * length, spacing / 2))
    area, min_area = min(area, max_area), min(min_area, max_area)
    return Sizes(float(length), float(area), float(min_area), float(max_area), float(max_step), shape[0], shape[1])


def typical_outline(census: Census, sizes: Sizes) -> Array:
    """Return how often a typical object covers each cell of its patch, with its wide end first."""
    segmenter, covers = census.segmenter, []
    for sample, (blobs, runs, exposure) in zip(census.samples, census.found, strict=True):
        typical = blobs[np.abs(np.log(blobs["weight"] / sizes.area)) < 0.1]
        found = measure_blobs(typical, runs, 0.0, sample, segmenter.ground, segmenter.margins, exposure)
        covers += [
            cover[::-1, ::-1] if taper > 0 else cover
            for cover, taper in zip(found.covers, found.sightings["taper"], strict=True)
        ]
    return np.array(covers, np.float32).mean(axis=0) if len(covers) >= _FEWEST_OUTLINES else ELLIPSE


def _separate(census: Census, area: float) -> list[int]:
    """Return how many objects each sample shows apart: the large blobs, and the small that are no bits of those."""
    counts = []
    for blobs, *_ in census.found:
        where, large = blobs["x"] + 1j * blobs["y"], blobs["weight"] > _SMALLEST * area
        small = where[~large & (blobs["weight"] > _CRUMB * area)]
        counts.append(large.sum() + (np.abs(small[:, None] - where[large]) > census.length).all(axis=1).sum())
    return counts


def _spread(census: Census, area: float) -> float:
    """Return how many times the typical area a single object may have."""
    scatter = census.typical(np.abs(np.log(census.areas / area)), 0.4)
    shapely = (census.fills > census.of_single(census.fills) - 0.03) & (census.areas > 0.7 * area)  # unlike a clump
    return float(
        max(np.exp(4 * scatter), _LEAST_SPREAD * np.quantile(census.areas[shapely], 0.8) / area, _LEAST_SPREAD)
    )


def _smallest(census: Census, count: int | None) -> float:
    """Return an area safely below that of the smallest of `count` objects."""
    if count is None or not census:
        return np.inf
    lasts = []
    for found, held in zip(census.found, census.in_view, strict=True):
        smaller = np.sort(found.blobs["weight"][found.blobs["weight"] < _SMALLEST * census.area])
        if 0 < count - held <= len(smaller):
            lasts.append(smaller[held - count])
    return 0.4 * float(np.median(lasts)) if len(lasts) > 0.7 * len(census.found) else np.inf
