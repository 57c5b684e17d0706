"""A filter over decoded planes that undoes some of the quantiser's error. The encoder fits and stores its weights."""

import numpy as np

from eigenlens.archive.coding.contexts import UNIT_BITS
from eigenlens.archive.coding.integers import rounded
from eigenlens.archive.coding.planes import smoothed
from eigenlens.archive.coding.shrinkage import noise_in
from eigenlens.archive.coding.stream import Stream
from eigenlens.frames import Array
from eigenlens.jit import kernel

_WEIGHT_BITS = 6
_PICTURE_NOISE, _RESIDUAL_NOISE = 28, 16  # thresholds, in the units of the planes
_PAIRS = ((0, 1), (1, 0), (1, 1), (1, -1), (0, 2), (2, 0))
_TERMS = 3 + len(_PAIRS) + 4
_BUSY = (8, 25, 64)  # the local sizes of the residual that part pixels into classes, each with its own weights
_CLASSES = len(_BUSY) + 1

_MEMORY = 0.97
_RIDGE = 2e4
_BIT_WORTH = 0.3 * 4**UNIT_BITS


class Polisher:
    """The weights for each plane, and the normal equations from which an encoder fits better ones."""

    def __init__(self, planes: int) -> None:
        self.weights = np.zeros((planes, _CLASSES, _TERMS), np.int64)
        self.weights[..., 0] = -1 << (_WEIGHT_BITS - 2)
        self.sums = np.zeros((planes, _CLASSES, _TERMS + 1, _TERMS + 1))

    def change(self, stream: Stream, number: int, plane: Array, residual: Array, miss: Array | None) -> Array:
        """Code any new weights, and return what to add to a plane. An encoder gives what it would like to add."""
        noise = noise_in(plane, _PICTURE_NOISE)
        terms = [noise, noise_in(residual, _RESIDUAL_NOISE), residual, *_bends(plane, len(_PAIRS))]
        table = np.array([*terms, *_bends(residual, 2), *_bends(noise, 2), plane if miss is None else miss], np.int32)
        table, weights = table.reshape(len(table), -1), self.weights[number]
        classes = np.searchsorted(_BUSY, smoothed(4 * np.abs(residual)).reshape(-1))
        moves = np.zeros_like(weights) if miss is None else self._moves(number, table, classes)
        if stream.number("polish", bool(moves.any())):
            for row, move in zip(weights, moves, strict=True):
                if stream.number("polish class", move.any()):
                    row += stream.numbers("polish weights", move)
        return _filtered(table, classes, weights).reshape(plane.shape)

    def _moves(self, number: int, table: Array, classes: Array) -> Array:
        """Return the changes of weights that would have been worth their bits over the last pictures."""
        sums, old = self.sums[number], self.weights[number] / (1 << _WEIGHT_BITS)
        sums *= _MEMORY
        for kind, total in enumerate(sums):
            part = table.compress(classes == kind, axis=1).astype(np.float64)
            total += part @ part.T
        gram = sums[:, :-1, :-1]
        slope = sums[:, :-1, -1] - np.einsum("cij,cj->ci", gram, old)
        ridge = (_RIDGE + 1e-9 * gram.max()) * np.eye(_TERMS)
        moves = np.rint(np.linalg.solve(gram + ridge, slope[..., None])[..., 0] * (1 << _WEIGHT_BITS)).clip(-999, 999)
        change = moves / (1 << _WEIGHT_BITS)
        gain = 2 * (change * slope).sum(1) - np.einsum("ci,cij,cj->c", change, gram, change)
        bits = (2 * np.log2(1 + np.abs(moves)) + 1.5).sum(1)
        return (moves * (gain > _BIT_WORTH * bits)[:, None]).astype(np.int64)


def _bends(plane: Array, count: int) -> list[Array]:
    """Return second differences in several directions."""
    (height, width), twice = plane.shape, 2 * plane
    padded = np.pad(plane, 2, "edge")
    return [
        padded[2 + y :, 2 + x :][:height, :width] + padded[2 - y :, 2 - x :][:height, :width] - twice
        for y, x in _PAIRS[:count]
    ]


@kernel
def _filtered(table: Array, classes: Array, weights: Array) -> Array:
    out = np.empty(len(classes), np.int64)
    for pixel, kind in enumerate(classes):
        total = 0
        for term in range(_TERMS):
            total += weights[kind, term] * table[term, pixel]
        out[pixel] = rounded(total, _WEIGHT_BITS)
    return out
