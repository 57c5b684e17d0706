"""Telling objects apart by size and colour, as far as this video shows them to differ."""

from typing import NamedTuple

import numpy as np

from eigenlens.frames import Array
from eigenlens.pca.moments import Moments
from eigenlens.tracking.bodies import LOOKS
from eigenlens.tracking.spans import Spans

_BLOCK = 4  # rows that are averaged to compare an object with itself
_MOST_PROBES = 20_000
_LOOKS_LIMIT = 8.0  # looks drift with the place and the pose, so they are never believed more than this


class Glimpse(NamedTuple):
    """The mean looks over each of some stretches, and the number of rows behind each."""

    mean: Array
    rows: Array


class Looks:
    """The looks of sightings that are sorted by track and frame. Only those seen whole and alone count.

    They are compared in the principal components of the differences among objects, scaled so that the differences
    of one object from itself, a little later, have unit variance.
    """

    def __init__(self, seen: Array, tracks: Spans) -> None:
        plain = ~seen["merged"] & ~seen["at_border"]
        self._counts = np.r_[0, plain.cumsum()]
        self._sums = np.zeros((self._counts[-1] + 1, 3 + LOOKS))
        for column, name in enumerate(("area", "length", "width")):
            self._sums[1:, column] = 50 * np.log(seen[name][plain])  # one unit is about as plain as a grey level
        self._sums[1:, 3:] = seen["looks"][plain]
        np.cumsum(self._sums, axis=0, out=self._sums)

        rows = np.arange(0, len(seen), len(seen) // _MOST_PROBES + 1)
        rows = rows[rows + 4 * _BLOCK <= tracks.lasts[tracks.of_row[rows]]]
        early, late = (self.opening(rows + skip, rows + skip + _BLOCK - 1, _BLOCK) for skip in (0, 3 * _BLOCK))
        full = (early.rows == _BLOCK) & (late.rows == _BLOCK)
        values, vectors = np.linalg.eigh(Moments.of((early.mean - late.mean)[full]).covariance + np.eye(3 + LOOKS))
        whiten = vectors / np.sqrt(values)
        spread, axes = np.linalg.eigh(2 * Moments.of(early.mean[full] @ whiten).covariance)
        self._basis, self._between = whiten @ axes, (spread - 1).clip(0)

    def opening(self, first: Array, last: Array, most: int) -> Glimpse:
        """Average the earliest `most` rows that count, among those from `first` to `last`."""
        return self._mean(self._counts[first], np.minimum(self._counts[first] + most, self._counts[last + 1]))

    def ending(self, first: Array, last: Array, most: int) -> Glimpse:
        """Average the latest `most` rows that count, among those from `first` to `last`."""
        return self._mean(np.maximum(self._counts[last + 1] - most, self._counts[first]), self._counts[last + 1])

    def cost(self, one: Glimpse, other: Glimpse) -> Array:
        """Return the log odds against each two glimpses being of the same object."""
        within = 1 + _BLOCK / 2 / np.minimum(one.rows, other.rows).clip(1e-3)[:, None]
        squares = ((one.mean - other.mean) @ self._basis) ** 2
        same, apart = (2.5 * np.log1p(squares / v / 4) + np.log(v) / 2 for v in (within, within + self._between))
        return np.clip((same - apart).sum(axis=1), -_LOOKS_LIMIT / 2, _LOOKS_LIMIT)

    def _mean(self, start: Array, stop: Array) -> Glimpse:
        return Glimpse((self._sums[stop] - self._sums[start]) / (stop - start).clip(1)[:, None], stop - start)
