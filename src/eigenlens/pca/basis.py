"""What every fitted dictionary can do, whichever method found it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from eigenlens.frames import Array
from eigenlens.pca.chunks import Piece, Stack, centred, check_finite, piecewise
from eigenlens.progress import Progress, silent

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
        return np.square(codes, dtype=np.float64).reshape(len(codes), self.count, -1).sum(axis=2)

    def codes(self, stack: Stack, progress: Progress = silent) -> Array:
        """Return the coefficients of a whole stack."""
        return self._over(stack, self.encode, self.code_shape, progress)

    def energies(self, stack: Stack, progress: Progress = silent) -> Array:
        """Return, as ``(samples, 1 + count)``, each sample's energy about the mean and then its `gains`."""

        def measure(samples: Array) -> Array:
            rows = samples.reshape(len(samples), -1)
            return np.column_stack([np.einsum("nd,nd->n", rows, rows), self.gains(self.encode(samples))])

        return self._over(stack, measure, (1 + self.count,), progress)

    def kept_share(self, stack: Stack, progress: Progress = silent) -> float:
        """Return the share of a stack's energy about the mean that its reconstruction keeps."""
        totals = self.energies(stack, progress).sum(axis=0)
        return share(totals[1:].sum(), totals[0])

    def _over(self, stack: Stack, work: Callable[[Array], Array], shape: tuple[int, ...], progress: Progress) -> Array:
        def checked(piece: Piece) -> Array:
            return work(check_finite(centred(stack, self.mean, piece), piece))

        results = np.empty((stack.shape[0], *shape))
        for piece, result in piecewise(checked, stack.shape, least=_TOGETHER, stage="projecting", progress=progress):
            results[piece.samples] = result
        return results


@dataclass(frozen=True)
class Factored(Basis):
    """A basis that is a matrix for each mode of the samples, with a row for each of the mode's entries."""

    factors: tuple[Array, ...]

    @property
    def numbers(self) -> int:
        """The factors and the mean."""
        return sum(factor.size for factor in self.factors) + self.mean.size


def share(kept: float, energy: float) -> float:
    """Return the share of `energy` that is kept, which is all of it if there is none."""
    return min(float(kept / energy), 1.0) if energy else 1.0
