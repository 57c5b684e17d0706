"""What every fitted dictionary can do, whichever method found it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any, Self

from eigenlens.frames import Array
from eigenlens.pca.chunks import centred, check_finite
from eigenlens.pca.devices import cast, moved, namespace, reshaped, size, squares, zeros
from eigenlens.pca.passes import Pass, Piece, Stack
from eigenlens.progress import Progress, silent
from eigenlens.workers import LOCAL, Workers

_TOGETHER = 4  # samples; large ones would otherwise each fetch the whole dictionary from memory


@dataclass(frozen=True)
class Basis(ABC):
    """A mean, and a way between samples with that mean taken off and their coefficients."""

    mean: Array

    @property
    @abstractmethod
    def count(self) -> int:
        """The number of components."""

    @property
    @abstractmethod
    def code_shape(self) -> tuple[int, ...]:
        """The shape of one sample's coefficients."""

    @property
    @abstractmethod
    def numbers(self) -> int:
        """How many numbers it takes to store, with the mean."""

    @abstractmethod
    def encode(self, centred: Array) -> Array:
        """Return the coefficients of samples."""

    @abstractmethod
    def decode(self, codes: Array) -> Array:
        """Return the samples, still centred, that coefficients stand for."""

    @abstractmethod
    def first(self, count: int) -> Self:
        """Return the dictionary of the first `count` components."""

    @abstractmethod
    def atoms(self, most: int) -> Array:
        """Return the first few elements of the dictionary, as samples."""

    def gains(self, codes: Array) -> Array:
        """Return, as ``(samples, count)``, the squared error that each component takes off each sample."""
        return squares(reshaped(cast(codes), codes.shape[0], self.count, -1), axis=2)

    def beside(self, array: Any) -> Self:
        """Return the basis in the library and on the device of `array`."""
        if moved(self.mean, array) is self.mean:
            return self
        return replace(self, **{field.name: _moved(getattr(self, field.name), array) for field in fields(self)})

    def codes(self, stack: Stack, progress: Progress = silent) -> Array:
        """Return the coefficients of a whole stack."""
        return self._over(Pass(stack, "projecting", progress, least=_TOGETHER), self.encode, self.code_shape)

    def energies(self, stack: Stack, progress: Progress = silent, workers: Workers = LOCAL) -> Array:
        """Return, as ``(samples, 1 + count)``, each sample's energy about the mean and then its `gains`."""
        reading = Pass(stack, "projecting", progress, workers, least=_TOGETHER)
        return self._over(reading, self._energies, (1 + self.count,))

    def kept_share(self, stack: Stack, progress: Progress = silent, workers: Workers = LOCAL) -> float:
        """Return the share of a stack's energy about the mean that its reconstruction keeps."""
        totals = moved(namespace(stack).sum(self.energies(stack, progress, workers), axis=0))
        return share(totals[1:], totals[:1])

    def _energies(self, samples: Array) -> Array:
        whole = squares(reshaped(samples, samples.shape[0], 1, -1), axis=2)
        return namespace(samples).concat([whole, self.gains(self.encode(samples))], axis=1)

    def _over(self, reading: Pass, work: Callable[[Array], Array], shape: tuple[int, ...]) -> Array:
        results = zeros((reading.stack.shape[0], *shape), self.mean)
        for piece, result in reading.each(partial(self._checked, reading.stack, work)):
            results[piece.samples, ...] = result
        return results

    def _checked(self, stack: Stack, work: Callable[[Array], Array], piece: Piece) -> Array:
        return work(check_finite(centred(stack, self.mean, piece), piece))


@dataclass(frozen=True)
class Factored(Basis):
    """A basis that is a matrix for each mode of the samples, with a row for each of the mode's entries."""

    factors: tuple[Array, ...]

    @property
    def numbers(self) -> int:
        """The factors and the mean."""
        return sum(map(size, self.factors)) + size(self.mean)


def share(kept: Array, energy: Array) -> float:
    """Return the share of the sum of `energy` that that of `kept` is, which is all of it if there is none."""
    part, whole = (float(namespace(terms).sum(terms)) for terms in (kept, energy))
    return min(part / whole, 1.0) if whole else 1.0


def _moved(field: Any, to: Any) -> Any:
    if isinstance(field, tuple):
        return tuple(moved(array, to) for array in field)
    return field if isinstance(field, int) else moved(field, to)
