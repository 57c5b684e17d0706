"""Tracks cut at every moment of doubt, and what it would cost to join any two of the pieces."""

from functools import cached_property

import numpy as np

from eigenlens.frames import Array
from eigenlens.pca.moments import Moments
from eigenlens.tracking.bodies import LOOKS
from eigenlens.tracking.sizes import Sizes
from eigenlens.tracking.spans import Spans, places

_LAGS = 2 ** np.arange(9)
_PACE_ROWS = 4
_JUMP = 9.0  # the most that any distance can cost: a fly may be anywhere in the next frame
_LOOK_ROWS = 24  # at each end of a piece
_BLOCK = 8
_MOST_PROBES = 20_000
_LOOKS_WEIGHT = 0.7  # looks drift with the place and the pose, so they are believed less than they claim
_LOOKS_LIMIT = 6.0


class Pieces:
    """The stretches over which an object was seen alone in every frame, so that its identity is beyond doubt.

    `sightings` are sorted by track and frame. A piece holds their rows `first` to `last`, both included. Its track's
    merged rows on either side reach from `lead` to `trail`. A track that was never alone is one piece.
    """

    def __init__(self, sightings: Array, sizes: Sizes) -> None:
        self.sightings, self.sizes = sightings, sizes
        self.tracks = Spans.of(sightings["id"])
        self.frames, self.places = sightings["frame"].astype(np.int64), places(sightings)
        alone = ~sightings["merged"]
        alone = alone | (self.tracks.sum(alone) == 0)[self.tracks.of_row]
        unbroken = alone[1:] & alone[:-1] & (np.diff(self.frames) == 1) & (np.diff(self.tracks.of_row) == 0)
        self.first = np.flatnonzero(alone & np.r_[True, ~unbroken])
        self.last = np.flatnonzero(alone & np.r_[~unbroken, True])
        self.track = self.tracks.of_row[self.first]
        self.goes_on = np.r_[np.diff(self.track) == 0, False]
        """Whether the next piece is of the same track."""
        self.went_before = np.roll(self.goes_on, 1)
        self.lead = np.where(self.went_before, np.roll(self.last, 1) + 1, self.tracks.starts[self.track])
        self.trail = np.where(self.goes_on, np.roll(self.first, -1) - 1, self.tracks.lasts[self.track])

    def __len__(self) -> int:
        return len(self.first)

    def near_border(self, rows: Array) -> Array:
        """Return whether the object in these rows is within a step or so of leaving the picture."""
        seen, sizes = self.sightings[rows], self.sizes
        pace = np.maximum(np.abs(self._pace(rows, _PACE_ROWS)), np.abs(self._pace(rows, -_PACE_ROWS)))
        return seen["at_border"] | (sizes.room(seen) < seen["length"] / 2 + pace)

    def motion_cost(self, end: Array, start: Array) -> Array:
        """Return the surprise that an object last seen in the rows `end` is next seen in the rows `start`."""
        gap = (self.frames[start] - self.frames[end]).clip(1)
        carry, scatter = (np.interp(gap, _LAGS, values) for values in self._wandering)
        pace = (self._pace(end, -_PACE_ROWS) + self._pace(start, _PACE_ROWS)) / 2
        miss = np.abs(self.places[start] - self.places[end] - carry * pace)
        scatter = scatter + 0.15 * self.sizes.length
        return np.minimum(2.5 * np.log1p((miss / scatter) ** 2 / 2), _JUMP) + np.log(gap)

    def looks_cost(self, before: Array, after: Array) -> Array:
        """Return the log odds, from size and colour, against the pieces `before` and `after` being one object."""
        (endings, end_rows), (openings, start_rows), between = self._looks
        few = np.minimum(end_rows[before], start_rows[after]).clip(1e-3)
        within = 1 + _BLOCK / 2 / few[:, None]
        squares = (endings[before] - openings[after]) ** 2
        same, other = (2.5 * np.log1p(squares / v / 4) + np.log(v) / 2 for v in (within, within + between))
        return np.clip(_LOOKS_WEIGHT * (same - other).sum(axis=1), -_LOOKS_LIMIT / 2, _LOOKS_LIMIT)

    def _pace(self, rows: Array, reach: int) -> Array:
        """Return the velocity between each row and the one `reach` away in its track."""
        track = self.tracks.of_row[rows]
        other = np.clip(rows + reach, self.tracks.starts[track], self.tracks.lasts[track])
        frames = self.frames[other] - self.frames[rows]
        return (self.places[other] - self.places[rows]) / np.where(frames, frames, 1)

    @cached_property
    def _wandering(self) -> tuple[Array, Array]:
        """For each of `_LAGS`: how many frames' worth of its pace an object goes, and how far from there it ends up."""
        rows = np.arange(0, len(self.frames), len(self.frames) // _MOST_PROBES + 1)
        carries, scatters = [0.0], [self.sizes.length / 10]
        for lag in _LAGS:
            ends = rows[rows + lag <= self.tracks.lasts[self.tracks.of_row[rows]]]
            if len(ends) < 20:
                carries.append(carries[-1])
                scatters.append(1.5 * scatters[-1])
                continue
            pace = (self._pace(ends, -_PACE_ROWS) + self._pace(ends + lag, _PACE_ROWS)) / 2
            went = self.places[ends + lag] - self.places[ends]
            carries.append(float(np.clip(np.vdot(pace, went).real / (np.vdot(pace, pace).real + 1e-9), 0, lag)))
            scatters.append(float(np.quantile(np.abs(went - carries[-1] * pace), 0.7)))
        return np.array(carries[1:]), np.array(scatters[1:])

    @cached_property
    def _looks(self) -> tuple[tuple[Array, Array], tuple[Array, Array], Array]:
        """Each piece's looks at its end and at its start, with the rows behind each, and the variance among objects.

        Looks are given in the principal components of the differences among objects, scaled so that the differences
        of one object from itself, a little later, have unit variance.
        """
        seen = self.sightings
        plain = ~seen["merged"] & ~seen["at_border"]
        sums = np.zeros((len(seen) + 1, 3 + LOOKS))
        for column, name in enumerate(("area", "length", "width")):
            sums[1:, column] = 50 * np.log(seen[name])  # so that one unit is about as plain as a grey level
        sums[1:, 3:] = seen["looks"]
        sums[1:][~plain] = 0
        np.cumsum(sums, axis=0, out=sums)
        counts = np.r_[0, plain.cumsum()]

        def mean(start: Array, stop: Array) -> tuple[Array, Array]:
            rows = counts[stop] - counts[start]
            return (sums[stop] - sums[start]) / rows.clip(1)[:, None], rows

        rows = np.arange(0, len(seen), len(seen) // _MOST_PROBES + 1)
        rows = rows[rows + 4 * _BLOCK <= self.tracks.lasts[self.tracks.of_row[rows]]]
        (early, early_rows), (late, late_rows) = mean(rows, rows + _BLOCK), mean(rows + 3 * _BLOCK, rows + 4 * _BLOCK)
        full = (early_rows == _BLOCK) & (late_rows == _BLOCK)
        within = Moments.of((early - late)[full]).covariance + np.eye(sums.shape[1])
        values, vectors = np.linalg.eigh(within)
        whiten = vectors / np.sqrt(values)
        spread, axes = np.linalg.eigh(2 * Moments.of(early[full] @ whiten).covariance)
        endings, end_rows = mean(np.maximum(self.first, self.last + 1 - _LOOK_ROWS), self.last + 1)
        openings, start_rows = mean(self.first, np.minimum(self.first + _LOOK_ROWS, self.last + 1))
        basis = whiten @ axes
        return (endings @ basis, end_rows), (openings @ basis, start_rows), (spread - 1).clip(0)
