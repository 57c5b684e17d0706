"""The scatter of a stream of samples, in bounded memory."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

from eigenlens.frames import Array
from eigenlens.pca.chunks import Centred
from eigenlens.pca.devices import moved, namespace, reshaped, size, squares, zeros
from eigenlens.pca.passes import Piece, Stack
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
    def empty(cls, wanted: int | float | None, shape: tuple[int, ...], parts: int = 1, like: object = None) -> "Sketch":
        """Start on samples of this shape, on the device of `like`."""
        return cls(wanted, parts, zeros(shape, like), zeros((parts,), like))

    @classmethod
    def after(cls, wanted: int | float | None, found: Principal) -> "Sketch":
        """Go on from axes that were found earlier."""
        return cls(wanted, found.axes.shape[0], found.mean, found.energy, found.samples, (found.stand_ins(),))

    def plus(self, batch: Stack) -> "Sketch":
        """Return the sketch with more samples in it."""
        data = Centred.of(batch)
        samples = self.samples + batch.shape[0]
        apart = moved(data.mean, self.mean) - self.mean
        # Moved this far off centre, the batch also carries the scatter between the two means.
        rows = moved(data.samples(Piece()), apart) + math.sqrt(self.samples / samples) * apart
        energy = self.energy + namespace(rows).sum(reshaped(squares(rows, axis=0), -1, self.parts), axis=0)
        mean = self.mean + apart * (batch.shape[0] / samples)
        grown = replace(self, mean=mean, energy=energy, samples=samples, rows=(*self.rows, rows))
        if grown._held() <= 2 * self._room():
            return grown
        return replace(grown, rows=(grown._solved(self._room()).stand_ins(),))

    @cached_property
    def principal(self) -> Principal:
        """The wanted axes, or as many as there are samples so far. Found when first asked for."""
        return self._solved(self.wanted or most_components((self.samples, size(self.mean)), self.parts))

    def stand_ins(self) -> Array:
        """Return at most the wanted count of samples that have the scatter along the wanted axes."""
        most = min(self._room(), self.wanted) if isinstance(self.wanted, int) else self._room()
        return self._solved(most).stand_ins() if self._held() > most else namespace(self.mean).concat(self.rows)

    def _held(self) -> int:
        return sum(rows.shape[0] for rows in self.rows)

    def _room(self) -> int:
        rank = size(self.mean) // self.parts
        if not isinstance(self.wanted, int):
            return rank
        return min(rank, self.wanted + max(self.wanted, min(_SPARE_ROWS, _SPARE_NUMBERS // size(self.mean))))

    def _solved(self, wanted: int | float) -> Principal:
        rows = namespace(self.mean).concat(self.rows)
        data = Centred(rows, zeros(self.mean.shape, rows), squares(rows, axis=0))
        return replace(principal(data, wanted, self.parts), mean=self.mean, energy=self.energy, samples=self.samples)
