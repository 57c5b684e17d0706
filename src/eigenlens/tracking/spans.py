"""Consecutive rows that belong together, such as those of one track."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eigenlens.frames import Array


@dataclass(frozen=True)
class Spans:
    """Rows cut into spans, each from its start to the next one's."""

    starts: Array
    rows: int

    @classmethod
    def of(cls, labels: Array) -> "Spans":
        """Cut wherever the label changes."""
        return cls(np.flatnonzero(np.diff(labels, prepend=labels[:1] - 1)), len(labels))

    def __len__(self) -> int:
        return len(self.starts)

    @cached_property
    def sizes(self) -> Array:
        """The number of rows in each span."""
        return np.diff(self.starts, append=self.rows)

    @cached_property
    def lasts(self) -> Array:
        """The last row of each span."""
        return self.starts + self.sizes - 1

    @cached_property
    def of_row(self) -> Array:
        """The span of each row."""
        return np.repeat(np.arange(len(self)), self.sizes)

    def sum(self, values: Array) -> Array:
        """Add up each span's values."""
        return np.add.reduceat(values, self.starts, dtype=np.float64)

    def mean(self, values: Array, chosen: Array | None = None) -> Array:
        """Average each span's values, over its chosen rows if it has any."""
        weights = np.ones(self.rows) if chosen is None else chosen + 1e-9
        return self.sum(values * weights) / self.sum(weights)

    def neighbours(self, chosen: Array) -> tuple[Array, Array]:
        """Return for each row the nearest chosen rows of its span, at or before it and at or after it.

        Where one side has none, the other's is returned twice. Where neither has, it is the row itself.
        """
        rows = np.arange(self.rows)
        before = np.maximum.accumulate(np.where(chosen, rows, -1))
        after = np.minimum.accumulate(np.where(chosen, rows, self.rows)[::-1])[::-1]
        has_before, has_after = before >= self.starts[self.of_row], after <= self.lasts[self.of_row]
        before = np.where(has_before, before, np.where(has_after, after, rows))
        return before, np.where(has_after, after, before)

    def around(self, reach: int) -> tuple[Array, Array]:
        """Return for each row the rows `reach` before and after it, or the ends of its span if those come sooner."""
        rows = np.arange(self.rows)
        return np.maximum(rows - reach, self.starts[self.of_row]), np.minimum(rows + reach, self.lasts[self.of_row])


def ranges(starts: Array, stops: Array) -> Array:
    """Return the ranges from each start up to its stop, one after another."""
    sizes = (stops - starts).clip(0)
    return np.repeat(starts - (sizes.cumsum() - sizes), sizes) + np.arange(sizes.sum())


def strung(seen: Array, firsts: Array, lasts: Array, ids: Array) -> Array:
    """Return stretches of sightings, both ends included, one after another and each under a new id."""
    joined = seen[ranges(firsts, lasts + 1)]
    joined["id"] = np.repeat(ids, lasts + 1 - firsts)
    return joined


def places(sightings: Array) -> Array:
    """Return positions as complex numbers, ``x + iy``."""
    return sightings["x"] + 1j * sightings["y"].astype(np.float64)


def ramp(values: Array | float, low: float, high: float) -> Array:
    """Return 0 up to `low` and 1 from `high` on, with a straight line between."""
    return np.clip((np.asarray(values) - low) / (high - low), 0, 1)
