"""Tracks cut at every moment of doubt, and what it would cost to join any two of the pieces."""

from functools import cached_property

import numpy as np

from eigenlens.frames import Array
from eigenlens.tracking.looks import Looks
from eigenlens.tracking.sizes import Sizes
from eigenlens.tracking.spans import Spans, places

_LAGS = 2 ** np.arange(9)
_PACE_ROWS = 6
_JUMP = 8.0  # the most that any distance can cost: a fly may be anywhere in the next frame
_LOOK_ROWS = 24  # at each end of a piece
_MOST_PROBES = 20_000


class Pieces:
    """The stretches over which an object was seen alone in every frame, so that its identity is beyond doubt.

    `sightings` are sorted by track and frame. A piece holds their rows `first` to `last`, both included. Its track's
    merged rows on either side reach from `lead` to `trail`. A track that was never alone is one piece.
    """

    def __init__(self, sightings: Array, sizes: Sizes) -> None:
        self.sightings, self.sizes = sightings, sizes
        self.tracks = Spans.of(sightings["id"])
        self.frames, self.places = sightings["frame"].astype(np.int64), places(sightings)
        self._probes = np.arange(0, len(sightings), len(sightings) // _MOST_PROBES + 1)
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

    def kink_cost(self, end: Array, start: Array) -> Array:
        """Return the surprise that the velocity up to the rows `end` becomes that from the rows `start` on."""
        usual = np.quantile(self._kinks(self._probes, self._probes), 0.7) + self.sizes.length / 200
        return 2 * np.log1p((self._kinks(end, start) / usual) ** 2 / 2)

    def looks_cost(self, before: Array, after: Array) -> Array:
        """Return the log odds, from size and colour, against the pieces `before` and `after` being one object."""
        ending = self.looks.ending(self.first[before], self.last[before], _LOOK_ROWS)
        return self.looks.cost(ending, self.looks.opening(self.first[after], self.last[after], _LOOK_ROWS))

    @cached_property
    def looks(self) -> Looks:
        """The looks of the sightings."""
        return Looks(self.sightings, self.tracks)

    def _kinks(self, end: Array, start: Array) -> Array:
        return np.abs(self._pace(start, _PACE_ROWS) - self._pace(end, -_PACE_ROWS))

    def _pace(self, rows: Array, reach: int) -> Array:
        """Return the velocity between each row and the one `reach` away in its track."""
        track = self.tracks.of_row[rows]
        other = np.clip(rows + reach, self.tracks.starts[track], self.tracks.lasts[track])
        frames = self.frames[other] - self.frames[rows]
        return (self.places[other] - self.places[rows]) / np.where(frames, frames, 1)

    @cached_property
    def _wandering(self) -> tuple[Array, Array]:
        """For each of `_LAGS`: how many frames' worth of its pace an object goes, and how far from there it ends up."""
        rows = self._probes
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
