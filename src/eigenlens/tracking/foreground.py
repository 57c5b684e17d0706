"""Comparing a frame with the ground, straight into runs."""

from typing import NamedTuple

import cv2
import numpy as np

from eigenlens.frames import Array
from eigenlens.jit import array_helper, helper, kernel
from eigenlens.tracking.exposure import Exposure
from eigenlens.tracking.latent import Readable, develop
from eigenlens.tracking.levels import Picture, frozen
from eigenlens.tracking.runs import ROW

NEVER = 255
"""A margin that no pixel passes."""

_TILE = 32
_WORD_OF_HITS = np.uint64(0x0101010101010101)
_CLIPPING_SCALE = 0.95  # in a frame this much brighter than the ground, white may stand for more than white
_WHITE = 233  # video's white is 235, less a little for noise


class Margins(NamedTuple):
    """How far a pixel must be from the ground to be part of an object.

    `darker` and `lighter` are byte pictures, or one row that serves for all. `colour` is a distance in the plane of
    Cb and Cr, or 0 to ignore colour.
    """

    darker: Array
    lighter: Array
    colour: float

    @classmethod
    def on(cls, ground: Picture, darker: float | Array, lighter: float | Array, colour: float = 0) -> "Margins":
        """Make margins from single numbers, or from tables of a margin for each of the ground's 256 levels."""
        return cls(_looked_up(darker, ground.luma), _looked_up(lighter, ground.luma), float(colour))

    def at_least(self, darker: Array, lighter: Array) -> "Margins":
        """Return the margins raised to these pictures."""
        return Margins(_raised(self.darker, darker), _raised(self.lighter, lighter), self.colour)


def _raised(margin: Array, least: Array) -> Array:
    return margin if least.max() <= margin.min() else frozen(np.maximum(margin, least))


def _looked_up(margin: float | Array, luma: Array) -> Array:
    table = np.broadcast_to(margin, 256).round().clip(0, NEVER).astype(np.uint8)
    picture = cv2.LUT(luma if np.ptp(table) else luma[:1], table)
    return frozen(picture[:1] if picture.min() == picture.max() else picture)


@helper
def _mark(
    hits: Array, y: int, start: int, stop: int, picture: Readable, ground: Picture, margins: Margins, exposure: Exposure
) -> None:
    """Set ``hits[start:stop]`` to 1 where row `y` shows an object."""
    develop(picture, y, start, stop)
    out, seen, known = hits[start:stop], picture.luma[y, start:stop], ground.luma[y, start:stop]
    darker = margins.darker[min(y, len(margins.darker) - 1), start:stop]
    lighter = margins.lighter[min(y, len(margins.lighter) - 1), start:stop]
    scale, shift = np.float32(exposure.scale), np.float32(exposure.shift)
    white, most = np.uint8(_WHITE if scale < _CLIPPING_SCALE else 255), np.float32(NEVER)
    for x in range(len(out)):
        change = min(max(np.float32(seen[x]) * scale + shift - np.float32(known[x]), -most), most)
        out[x] = (change > np.float32(lighter[x])) | ((-change > np.float32(darker[x])) & (seen[x] <= white))
    if margins.colour == 0:
        return
    row, first, last = y // 2, start // 2, (stop + 1) // 2
    blue, red = picture.blue[row, first:last], picture.red[row, first:last]
    known_blue, known_red = ground.blue[row, first:last], ground.red[row, first:last]
    blue_shift, red_shift = np.float32(exposure.blue_shift), np.float32(exposure.red_shift)
    pairs, least = hits.view(np.uint16)[first:last], np.float32(margins.colour**2)
    for x in range(len(pairs)):
        bluer = np.float32(blue[x]) * scale + blue_shift - np.float32(known_blue[x])
        redder = np.float32(red[x]) * scale + red_shift - np.float32(known_red[x])
        pairs[x] |= np.uint16(0x0101) if bluer * bluer + redder * redder > least else np.uint16(0)
    hits[stop] = 0  # an odd width ends in half a pair


@helper
def _collect(hits: Array, y: int, start: int, stop: int, edges: Array, count: int) -> int:
    """Append where the runs in ``hits[start:stop]`` begin and end to `edges`, passing over eight pixels at a time."""
    words, inside = hits.view(np.uint64), 0
    for word in range(start // 8, (stop + 7) // 8):
        if words[word] != (_WORD_OF_HITS if inside else np.uint64(0)):
            for x in range(8 * word, 8 * word + 8):
                edges[count] = y * ROW + x
                count += hits[x] != inside
                inside = hits[x]
    edges[count] = y * ROW + stop
    return count + inside


@kernel
def find_runs(picture: Readable, ground: Picture, margins: Margins, exposure: Exposure, stride: int) -> Array:
    """Return the runs of the pixels that differ from the ground.

    Only every `stride`-th row is read whole, and the rest just around what those rows hit. So a part fewer than
    `stride` rows tall may be missed.
    """
    height, width = ground.luma.shape
    tiles = (width + _TILE - 1) // _TILE
    hits = np.zeros((tiles + 1) * _TILE, np.uint8)
    words = hits.view(np.uint64)
    near = np.zeros((2, tiles + 2), np.bool_)  # tiles, counted from 1, near hits in the last two rows read whole
    spans = np.empty(tiles + 2, np.int64)
    edges, count = np.empty(16 * (width + 1024), np.int64), 0
    for band in range((height + stride - 1) // stride + 1):
        _mark(hits, min(band * stride, height - 1), 0, width, picture, ground, margins, exposure)
        _note_tiles(words, near[band % 2])
        ends = _spans_of(near, spans, width)
        for y in range(max(band - 1, 0) * stride, min(band * stride, height) if ends else 0):
            if count + width + 16 > len(edges):
                edges = _doubled(edges)
            for span in range(0, ends, 2):
                _mark(hits, y, spans[span], spans[span + 1], picture, ground, margins, exposure)
                count = _collect(hits, y, spans[span], spans[span + 1], edges, count)
    return edges[:count].reshape(count // 2, 2)


@helper
def _note_tiles(words: Array, near: Array) -> None:
    for tile in range(len(near)):
        near[tile] = False
    for word in range((len(near) - 2) * _TILE // 8):
        if words[word]:  # each side reaches on by half a tile
            near[(8 * word - _TILE // 2) // _TILE + 1] = near[(8 * word + _TILE // 2) // _TILE + 1] = True


@helper
def _spans_of(near: Array, spans: Array, width: int) -> int:
    """Write the starts and stops of the stretches of marked tiles to `spans`, and return how many there are."""
    ends, tiles = 0, near.shape[1] - 2
    for tile in range(tiles + 1):
        if (tile < tiles and (near[0, tile + 1] or near[1, tile + 1])) != (ends % 2 == 1):
            spans[ends] = min(tile * _TILE, width)
            ends += 1
    return ends


@array_helper
def _doubled(values: Array) -> Array:
    longer = np.empty(2 * len(values), np.int64)
    for index in range(len(values)):
        longer[index] = values[index]
    return longer
