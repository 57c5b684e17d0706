"""Masks as horizontal runs of pixels, so that work grows with the objects and not with the frame.

Runs are the rows of an ``(n, 2)`` array: a start and a stop, sorted, each as ``y * ROW + x``. Moving a mask is then
adding one number, and morphology is merging sorted intervals.
"""

import numpy as np

from eigenlens.frames import Array
from eigenlens.jit import array_helper, helper, kernel
from eigenlens.pca.plane import CLOUD, ellipse, merge_run
from eigenlens.tracking.spans import ranges

ROW_BITS = 30
ROW = 1 << ROW_BITS

_SHAPE = [(name, np.float64) for name in ("length", "width", "angle")]
_EXTENT = [(name, np.int64) for name in ("first", "last", "left", "right", "top", "bottom")]
BLOB = np.dtype([*CLOUD.descr, *_SHAPE, *_EXTENT, ("arena", np.int64), ("label", np.int64)], align=True)
"""A part of a mask: its cloud, its ellipse, its runs ``first:last``, its box with both ends included, the arena that
it lies in, and its value if it comes from a label image."""

_DIAGONAL_SHARE = 0.29  # of a regular octagon's width, spanned by each of its slanted sides


@helper
def unpack(runs: Array, index: int) -> tuple[int, int, int]:
    """Return a run's y, start and stop."""
    return runs[index, 0] >> ROW_BITS, runs[index, 0] & (ROW - 1), runs[index, 1] & (ROW - 1)


@array_helper
def _spread(runs: Array, shift: int) -> Array:
    """Return the union of a mask and its copy moved by `shift`."""
    out = np.empty((2 * len(runs), 2), np.int64)
    plain = moved = count = 0
    while moved < len(runs):
        if plain < len(runs) and runs[plain, 0] < runs[moved, 0] + shift:
            start, stop = runs[plain, 0], runs[plain, 1]
            plain += 1
        else:
            start, stop = runs[moved, 0] + shift, runs[moved, 1] + shift
            moved += 1
        if count and start <= out[count - 1, 1]:
            out[count - 1, 1] = max(out[count - 1, 1], stop)
        else:
            out[count, 0], out[count, 1] = start, stop
            count += 1
    return out[:count]


@kernel
def intersect(runs: Array, others: Array, shift: int) -> Array:
    """Return the intersection of a mask and another that is moved back by `shift`."""
    out = np.empty((len(runs) + len(others) + 1, 2), np.int64)
    plain = moved = count = 0
    while plain < len(runs) and moved < len(others):
        own, other = runs[plain, 1], others[moved, 1] - shift
        start, stop = max(runs[plain, 0], others[moved, 0] - shift), min(own, other)
        out[count, 0], out[count, 1] = start, stop
        count += start < stop
        plain += own <= other
        moved += other <= own
    return out[:count]


def octagon(radius: int) -> Array:
    """Return the shifts that, applied in turn, grow a pixel into an octagon ``2 * radius + 1`` wide."""
    slanted = int(2 * radius * _DIAGONAL_SHARE + 0.25)
    straight = 2 * (radius - slanted)
    shifts = []
    for direction, length in ((1, straight), (ROW, straight), (ROW + 1, slanted), (ROW - 1, slanted)):
        covered = 0
        while covered < length:  # a line doubles with each shift
            step = min(covered + 1, length - covered)
            shifts.append(direction * step)
            covered += step
    return np.array(shifts, np.int64)


@kernel
def smooth(runs: Array, closing: Array, opening: Array) -> Array:
    """Fill the gaps narrower than one `octagon`, then cut off the parts thinner than another."""
    for shift in closing:
        runs = _spread(runs, shift)
    for shift in closing:
        runs = intersect(runs, runs, shift)
    for shift in opening:
        runs = intersect(runs, runs, shift)
    for shift in opening:
        runs = _spread(runs, shift)
    return runs


@helper
def _root(parents: Array, index: int) -> int:
    while parents[index] != index:
        parents[index] = parents[parents[index]]
        index = parents[index]
    return index


@kernel
def _label(runs: Array) -> tuple[Array, int]:
    """Number the 8-connected parts in the order of their first runs."""
    parents = np.empty(len(runs), np.int64)
    above = 0
    for run in range(len(runs)):
        parents[run] = run
        while runs[above, 1] + ROW < runs[run, 0]:
            above += 1
        other = above
        while runs[other, 0] + ROW <= runs[run, 1]:
            one, two = _root(parents, run), _root(parents, other)
            parents[max(one, two)] = min(one, two)
            other += 1
    count = 0
    for run in range(len(runs)):  # a parent comes before its children, so it already holds its label
        if parents[run] == run:
            parents[run] = count
            count += 1
        else:
            parents[run] = parents[parents[run]]
    return parents, count


def find_blobs(runs: Array) -> tuple[Array, Array]:
    """Return a mask's connected parts as `BLOB` records, and its runs regrouped part by part."""
    return gather(runs, *_label(runs))


@kernel
def gather(runs: Array, labels: Array, count: int) -> tuple[Array, Array]:
    """Return a `BLOB` for each of the labels below `count`, which all occur, and the runs regrouped by label."""
    blobs: Array = np.zeros(count, BLOB)
    for run in range(len(runs)):
        blob = blobs[labels[run]]
        y, start, stop = unpack(runs, run)
        if blob.last == 0:
            blob.left, blob.top = start, y
        blob.left, blob.right, blob.bottom = min(blob.left, start), max(blob.right, stop - 1), y
        blob.last += 1
        merge_run(blob, y, start, stop)
    taken = 0
    for blob in blobs:
        blob.length, blob.width, blob.angle = ellipse(blob)
        blob.first, taken = taken, taken + blob.last
        blob.last = blob.first
    grouped = np.empty((len(runs), 2), np.int64)
    for run in range(len(runs)):
        blob = blobs[labels[run]]
        grouped[blob.last, 0], grouped[blob.last, 1] = runs[run, 0], runs[run, 1]
        blob.last += 1
    return blobs, grouped


def pixels_of(runs: Array) -> tuple[Array, Array]:
    """Return the y and the x of every pixel, run by run."""
    places = ranges(runs[:, 0], runs[:, 1])
    return places >> ROW_BITS, places & (ROW - 1)


def runs_in(image: Array) -> tuple[Array, Array]:
    """Return an image's runs of one value other than 0, and the value of each."""
    height, width = image.shape
    changes = np.ones((height, width + 1), bool)
    np.not_equal(image[:, 1:], image[:, :-1], out=changes[:, 1:-1])
    y, x = np.divmod(np.flatnonzero(changes), width + 1)
    starts = np.flatnonzero(x < width)
    values = image[y[starts], x[starts]]
    starts, places = starts[values != 0], y * ROW + x
    return np.column_stack([places[starts], places[starts + 1]]), values[values != 0]


def painted(blobs: Array, runs: Array, shape: tuple[int, ...]) -> Array:
    """Return an image in which these blobs' pixels are numbered from 1."""
    image, own = np.zeros(shape[:2], np.int32), runs[ranges(blobs["first"], blobs["last"])]
    return paint(image, own, np.repeat(np.arange(1, len(blobs) + 1), blobs["last"] - blobs["first"]))


@kernel
def paint(image: Array, runs: Array, values: Array) -> Array:
    """Set each run's pixels to its value, and return the image."""
    for run in range(len(runs)):
        start, stop = runs[run, 0], runs[run, 1]
        left = start & (ROW - 1)
        image[start >> ROW_BITS, left : left + stop - start] = values[run]
    return image
