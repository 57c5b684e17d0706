"""Measuring an object that is seen alone: its ellipse, its outline, and how its two ends differ."""

from typing import NamedTuple

import numpy as np

from eigenlens.frames import Array
from eigenlens.jit import helper, kernel
from eigenlens.pca.plane import Record
from eigenlens.tracking.bodies import ACROSS, ALONG, LOOKS, SIGHTING, cell_place
from eigenlens.tracking.exposure import Exposure
from eigenlens.tracking.foreground import Margins
from eigenlens.tracking.latent import Readable, develop
from eigenlens.tracking.levels import COLOUR_WEIGHT, Picture
from eigenlens.tracking.runs import unpack

LOPSIDED_UNIT = 64
"""What `lopsided` holds where one end has the object's mean contrast and the other has none."""

_FAINTEST = 0.4  # of the margin; less than this is noise, or a shadow that the margin shuts out


class Detected(NamedTuple):
    """A frame's `BLOB` records and runs, and for each blob its sighting and the cells of its patch that it covers."""

    blobs: Array
    runs: Array
    sightings: Array
    covers: Array


@kernel
def measure_blobs(
    blobs: Array, runs: Array, least: float, picture: Readable, ground: Picture, margins: Margins, exposure: Exposure
) -> Detected:
    """Measure each blob that has at least this area, and leave out the others."""
    count = 0
    for place in range(len(blobs)):
        blobs[count] = blobs[place]
        count += blobs[count].weight >= least
    sightings, covers = np.zeros(count, SIGHTING), np.zeros((count, ALONG, ACROSS), np.uint8)
    strength, row_starts = np.empty((ALONG, ACROSS), np.float32), np.empty(len(ground.luma) + 1, np.int64)
    for place in range(count):
        blob, seen = blobs[place], sightings[place]
        seen.x, seen.y, seen.area, seen.arena = blob.x, blob.y, blob.weight, blob.arena
        seen.length, seen.width, seen.angle = blob.length, blob.width, blob.angle
        _trace(seen, covers[place], blob, runs, row_starts)
        _describe(seen, covers[place], strength, picture, ground, margins, exposure)
    return Detected(blobs[:count], runs, sightings, covers)


@helper
def _trace(seen: Record, cover: Array, blob: Record, runs: Array, row_starts: Array) -> None:
    """Find a blob's taper, and mark the cells of its patch that lie on it."""
    cos, sin = np.cos(seen.angle), np.sin(seen.angle)
    cubes, below, row_starts[blob.bottom + 1] = 0.0, blob.bottom, blob.last
    for run in range(blob.last - 1, blob.first - 1, -1):
        y, start, stop = unpack(runs, run)
        for empty in range(y + 1, below):  # an object of a label image may be in pieces
            row_starts[empty] = run + 1
        row_starts[y], below = run, y
        count, along = stop - start, ((start + stop - 1) / 2 - seen.x) * cos + (y - seen.y) * sin
        cubes += count * along * (along * along + (cos * count) ** 2 / 4)
    seen.taper = cubes / seen.area / (seen.length / 4) ** 3
    for row in range(ALONG):
        for column in range(ACROSS):
            x, y = _pixel_of(seen, row, column, cos, sin)
            if blob.top <= y <= blob.bottom:
                for run in range(row_starts[y], row_starts[y + 1]):
                    _, start, stop = unpack(runs, run)
                    cover[row, column] += (start <= x) & (x < stop)


@helper
def _pixel_of(seen: Record, row: int, column: int, cos: float, sin: float) -> tuple[int, int]:
    along, across = cell_place(row, column)
    along, across = along * seen.length, across * seen.width
    x, y = seen.x + along * cos - across * sin, seen.y + along * sin + across * cos
    return int(np.floor(x + 0.5)), int(np.floor(y + 0.5))


@helper
def _describe(
    seen: Record,
    cover: Array,
    strength: Array,
    picture: Readable,
    ground: Picture,
    margins: Margins,
    exposure: Exposure,
) -> None:
    """Fill in a sighting's contrast, looks and lopsidedness. `strength` is a patch to work in."""
    height, width = ground.luma.shape
    cos, sin = np.cos(seen.angle), np.sin(seen.angle)
    looks, cells, contrast, lowness = seen.looks, 1e-6, 0.0, 0.0
    for row in range(ALONG):
        for column in range(ACROSS):
            x, y = _pixel_of(seen, row, column, cos, sin)
            x, y = min(max(x, 0), width - 1), min(max(y, 0), height - 1)
            develop(picture, y, x, x + 1)
            luma, blue, red = picture.luma[y, x] * exposure.scale + exposure.shift, 0.0, 0.0
            change = luma - ground.luma[y, x]
            margin = margins.lighter if change > 0 else margins.darker
            change = abs(change) if abs(change) > _FAINTEST * margin[min(y, len(margin) - 1), x] else 0.0
            if picture.blue.size:
                blue = picture.blue[y // 2, x // 2] * exposure.scale + exposure.blue_shift
                red = picture.red[y // 2, x // 2] * exposure.scale + exposure.red_shift
                bluer, redder = blue - ground.blue[y // 2, x // 2], red - ground.red[y // 2, x // 2]
                change = np.sqrt(change**2 + COLOUR_WEIGHT**2 * (bluer**2 + redder**2))
            strength[row, column] = change
            if cover[row, column]:
                low = (y - seen.y) / seen.length
                cells, contrast, lowness = cells + 1, contrast + change, lowness + low
                for channel, value in enumerate((luma, blue, red)):
                    looks[channel] += value
                    looks[3 + channel] += value * low
                looks[6] += luma * luma
    for index in range(LOOKS):
        looks[index] /= cells
    for channel in range(3):
        looks[3 + channel] -= looks[channel] * lowness / cells
    looks[6] = np.sqrt(max(looks[6] - looks[0] ** 2, 0.0))
    seen.contrast = contrast / cells
    _fold(seen, strength)


@helper
def _fold(seen: Record, strength: Array) -> None:
    scale = LOPSIDED_UNIT / 2 / max(seen.contrast, 1.0)
    for row in range(ALONG // 2):
        for column in range(ACROSS // 2):
            front = strength[-1 - row, column] + strength[-1 - row, -1 - column]
            back = strength[row, column] + strength[row, -1 - column]
            seen.lopsided[row * (ACROSS // 2) + column] = np.rint(min(max((front - back) * scale, -127.0), 127.0))


@helper
def agreement(cover: Array, outline: Array) -> float:
    """Return from -1 to 1: whether a patch looks more like an outline turned round, or like the outline itself."""
    product, square = 0.0, 3.0  # a nearly symmetric outline has little to say
    for row in range(ALONG // 2):
        for column in range(ACROSS):
            known = outline[row, column] - outline[-1 - row, -1 - column]
            product += known * (float(cover[row, column]) - float(cover[-1 - row, -1 - column]))
            square += known * known
    return min(max(product / square, -1.0), 1.0)


@helper
def turn_round(seen: Record, cover: Array) -> None:
    """Point a sighting, and its patch, the other way."""
    seen.angle += np.pi
    seen.taper = -seen.taper
    for index in range(len(seen.lopsided)):
        seen.lopsided[index] = -seen.lopsided[index]
    for row in range(ALONG // 2):
        for column in range(ACROSS):
            cover[row, column], cover[-1 - row, -1 - column] = cover[-1 - row, -1 - column], cover[row, column]
