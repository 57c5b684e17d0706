"""The scatter of a stream of samples, in bounded memory."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from eigenlens.frames import Array
from eigenlens.pca.chunks import Centred, Piece, Stack
from eigenlens.pca.principal import Principal, most_components, principal

_SPARE_ROWS = 256  # so that sets of a few hundred images lose nothing
_SPARE_NUMBERS = 2**24  # but large images get no more spare rows than hold this many numbers


@dataclass(frozen=True)
class Sketch:
    """Stand-in samples, `rows`, with the scatter of all that was added, or nearly so along the `wanted` axes.

    `wanted` is a count, or a share of variance, or None for all axes. Only a count lets the sketch forget anything.
    """

    wanted: int | float | None
    parts: int
    mean: Array
    energy: Array
    samples: int = 0
    rows: tuple[Array, ...] = ()

    @classmethod
    def empty(cls, wanted: int | float | None, shape: tuple[int, ...], parts: int = 1) -> "Sketch":
        """Start on samples of this shape."""
        return cls(wanted, parts, np.zeros(shape), np.zeros(parts))

    @classmethod
    def after(cls, wanted: int | float | None, found: Principal) -> "Sketch":
        """Go on from axes that were found earlier."""
        return cls(wanted, len(found.axes), found.mean, found.energy, found.samples, (found.stand_ins(),))

    def plus(self, batch: Stack) -> "Sketch":
        """Return the sketch with more samples in it."""
        data = Centred.of(batch)
        samples = self.samples + batch.shape[0]
        apart = data.mean - self.mean
        # Moved this far off centre, the batch also carries the scatter between the two means.
        rows = data.samples(Piece()) + np.sqrt(self.samples / samples) * apart
        energy = self.energy + np.square(rows).sum(axis=0).reshape(-1, self.parts).sum(axis=0)
        mean = self.mean + apart * (batch.shape[0] / samples)
        grown = replace(self, mean=mean, energy=energy, samples=samples, rows=(*self.rows, rows))
        if sum(map(len, grown.rows)) <= 2 * self._room():
            return grown
        return replace(grown, rows=(grown._solved(self._room()).stand_ins(),))

    @cached_property
    def principal(self) -> Principal:
        """The wanted axes, or as many as there are samples so far. Found when first asked for."""
        return self._solved(self.wanted or most_components((self.samples, self.mean.size), self.parts))

    def stand_ins(self) -> Array:
        """Return at most the wanted count of samples that have the scatter along the wanted axes."""
        most = min(self._room(), self.wanted) if isinstance(self.wanted, int) else self._room()
        return self._solved(most).stand_ins() if sum(map(len, self.rows)) > most else np.concatenate(self.rows)

    def _room(self) -> int:
        rank = self.mean.size // self.parts
        if not isinstance(self.wanted, int):
            return rank
        return min(rank, self.wanted + max(self.wanted, min(_SPARE_ROWS, _SPARE_NUMBERS // self.mean.size)))

    def _solved(self, wanted: int | float) -> Principal:
        rows = np.concatenate(self.rows)
        data = Centred(rows, np.zeros_like(self.mean), np.einsum("n...,n...->...", rows, rows))
        return replace(principal(data, wanted, self.parts), mean=self.mean, energy=self.energy, samples=self.samples)
