"""Dictionaries of rank-one tensors, each the outer product of one unit vector a mode: TROD and UMPCA."""

from abc import abstractmethod
from dataclasses import replace
from functools import cached_property, partial, reduce
from operator import itemgetter
from typing import Self

import numpy as np

from eigenlens.frames import Array
from eigenlens.pca.basis import Factored
from eigenlens.pca.chunks import Centred
from eigenlens.pca.eigen import eigenpairs, fix_signs
from eigenlens.pca.passes import Piece, serial_blas
from eigenlens.pca.sketch import Sketch
from eigenlens.pca.tucker import Tucker, multiplied, tucker
from eigenlens.progress import reported
from eigenlens.threads import thread_map

_SPARE_RANK = 32  # HOSVD directions a mode, beyond those that the count of atoms calls for
_LEAST_STAND_INS = 64  # principal images that stand in for the samples while greedy atoms are sought
_MOST_SWEEPS = 50
_SETTLED = 1e-3  # a sweep that adds less than this share to an atom's energy is the last
_NEGLIGIBLE = 1e-10  # of the data's norm; a correlation this small is rounding, and constrains nothing


class RankOnes(Factored):
    """A ``(size, count)`` factor for each mode. Atom p is the outer product of the factors' columns p."""

    @property
    def count(self) -> int:
        """The number of atoms."""
        return self.factors[0].shape[1]

    @property
    def code_shape(self) -> tuple[int, ...]:
        """A coefficient for each atom."""
        return (self.count,)

    def first(self, count: int) -> Self:
        """Keep the first atoms."""
        return replace(self, factors=tuple(factor[:, :count] for factor in self.factors))

    def encode(self, centred: Array) -> Array:
        """Project on the atoms."""
        slabs = centred.reshape(len(centred), len(self.factors[0]), -1)
        return np.einsum("npr,pr->np", self.factors[0].T @ slabs, self._tails)

    def decode(self, codes: Array) -> Array:
        """Add up the atoms."""
        return self._blend(self._weights(codes))

    def atoms(self, most: int) -> Array:
        """Multiply out the first atoms."""
        few = self.first(most)
        return few._blend(np.eye(few.count))

    def _blend(self, weights: Array) -> Array:
        return ((self.factors[0] * weights[:, None]) @ self._tails).reshape(-1, *self.mean.shape)

    @abstractmethod
    def _weights(self, codes: Array) -> Array:
        """Return how much of each atom goes into the reconstruction."""

    @cached_property
    def _tails(self) -> Array:
        """The atoms without their first mode, as rows."""
        return np.array([_outer([factor[:, atom] for factor in self.factors[1:]]) for atom in range(self.count)])

    @cached_property
    def _overlaps(self) -> Array:
        return reduce(np.multiply, (factor.T @ factor for factor in self.factors))


class Greedy(RankOnes):
    """Each coefficient is the projection of what the atoms before it left over."""

    def encode(self, centred: Array) -> Array:
        """Project on the atoms, and take off what earlier atoms have accounted for."""
        return super().encode(centred) @ self._unmixing

    def _weights(self, codes: Array) -> Array:
        return codes

    @cached_property
    def _unmixing(self) -> Array:
        return np.linalg.inv(np.triu(self._overlaps))


class Uncorrelated(RankOnes):
    """Each coefficient is a plain projection. A reconstruction is the nearest sum of atoms."""

    def gains(self, codes: Array) -> Array:
        """Count only the part of each atom that lies outside those before it."""
        return np.square(codes @ self._orthogonalising)

    def _weights(self, codes: Array) -> Array:
        return codes @ self._orthogonalising @ self._orthogonalising.T

    @cached_property
    def _orthogonalising(self) -> Array:
        ridge = self.count * _NEGLIGIBLE**1.5 * np.eye(self.count)  # atoms beyond the data's rank may repeat
        return np.linalg.inv(np.linalg.cholesky(self._overlaps + ridge, upper=True))


def most_uncorrelated(shape: tuple[int, ...]) -> int:
    """Return how many uncorrelated features a stack of this shape allows. A mode of size 1 is no mode."""
    return max(min(shape[0] - 1, min((size for size in shape[1:] if size > 1), default=1)), 1)


def greedy(data: Centred, count: int) -> Greedy:
    """Find each atom in turn as the one that takes the most energy from what is left (TROD)."""
    across = [data.mean.size // size for size in data.mean.shape]
    ranks = [max(count // 3, count // others) + _SPARE_RANK for others in across]
    frame, left = _core(data, ranks, max(count, _LEAST_STAND_INS))
    rows, atoms = left.reshape(len(left), -1), []
    with serial_blas():  # on a busy machine, its threads would wait for each other at thousands of small products
        for _ in reported(range(count), data.progress, "finding atoms", count):
            atoms.append(_strongest(rows, left.shape[1:]))
            atom = _outer(atoms[-1])
            for row, code in zip(rows, rows @ atom, strict=True):
                row -= code * atom
    return Greedy(data.mean, _lifted(frame, atoms))


def uncorrelated(data: Centred, count: int) -> Uncorrelated:
    """Find each atom in turn as the one of most variance whose feature is uncorrelated with those before (UMPCA)."""
    frame, core = _core(data, [2 * count + _SPARE_RANK] * data.mean.ndim, None)
    rows, atoms = core.reshape(len(core), -1), []
    core /= np.linalg.norm(rows) or 1
    features, unexplained = np.empty((len(core), 0)), np.einsum("nd,nd->d", rows, rows)
    # The search ends in a local optimum, and on real images neither start always finds the better one.
    uniform = [factor.sum(axis=0) / np.sqrt(len(factor)) for factor in frame.factors]
    with serial_blas():
        for _ in reported(range(count), data.progress, "finding atoms", count):
            starts = [_unit_atom(unexplained, core.shape[1:]), uniform.copy()]
            atoms.append(max(thread_map(partial(_strongest_apart, core, features), starts), key=itemgetter(0))[1])
            feature = rows @ _outer(atoms[-1])
            if (length := np.linalg.norm(feature)) > _NEGLIGIBLE:
                features = np.column_stack([features, feature / length])
                unexplained -= np.square(features[:, -1] @ rows)
    return Uncorrelated(data.mean, _lifted(frame, atoms))


def _core(data: Centred, ranks: list[int], stand_ins: int | None) -> tuple[Tucker, Array]:
    """Shrink the problem to fit in memory, since each atom takes dozens of passes.

    Atoms are sought among the leading HOSVD directions of each mode, and among stand-ins with the samples' scatter:
    all of it, or that along the first `stand_ins` principal axes.
    """
    frame, _ = tucker(data, [min(rank, size) for rank, size in zip(ranks, data.mean.shape, strict=True)])
    sketch = Sketch.empty(stand_ins, frame.code_shape)
    for _, codes in data.reading("projecting").each(partial(_encoded, frame, data)):
        sketch = sketch.plus(codes)
    return frame, sketch.stand_ins()


def _encoded(frame: Tucker, data: Centred, piece: Piece) -> Array:
    return frame.encode(data.samples(piece))


def _strongest(rows: Array, shape: tuple[int, ...]) -> list[Array]:
    """Return the vectors of the atom along which `rows` have the most energy, by alternating least squares."""
    vectors, before = _unit_atom(np.einsum("nd,nd->d", rows, rows), shape), 0.0
    for _ in range(_MOST_SWEEPS):
        codes = rows @ _outer(vectors)
        if (energy := codes @ codes) - before <= _SETTLED * energy:
            break
        before, blend = energy, (codes / energy @ rows).reshape(1, *shape)
        for mode in range(len(shape)):
            fibre = _fibres(blend, vectors, mode)[0]
            vectors[mode] = fibre / np.linalg.norm(fibre)
    return vectors


def _strongest_apart(core: Array, features: Array, vectors: list[Array]) -> tuple[float, list[Array]]:
    """Improve an atom while its feature stays orthogonal to the unit `features`. Return its energy and vectors."""
    modes = [mode for mode, size in enumerate(core.shape[1:]) if size > 1]
    energy = 0.0
    for _ in range(_MOST_SWEEPS):
        before = energy
        for mode in modes:
            fibres = _fibres(core, vectors, mode)
            _, strengths, directions = np.linalg.svd(features.T @ fibres)
            allowed = directions[np.count_nonzero(strengths > _NEGLIGIBLE) :].T
            within = fibres @ allowed
            energies, mixes = eigenpairs(within.T @ within)
            energy, vectors[mode] = energies[0], allowed @ mixes[:, 0]
        if energy - before <= _SETTLED * energy:
            break
    return energy, vectors


def _unit_atom(energies: Array, shape: tuple[int, ...]) -> list[Array]:
    """Return the atom that picks out the one entry with the most energy, which is a good start in HOSVD axes."""
    places = np.unravel_index(energies.argmax(), shape)
    return [np.eye(1, size, int(place))[0] for size, place in zip(shape, places, strict=True)]


def _fibres(samples: Array, vectors: list[Array], mode: int) -> Array:
    """Project samples on the vectors of every mode but one."""
    factors = [None if other == mode else vector[:, None] for other, vector in enumerate(vectors)]
    return multiplied(samples, factors).reshape(len(samples), -1)


def _outer(vectors: list[Array]) -> Array:
    return reduce(np.multiply.outer, vectors, np.ones(1)).ravel()


def _lifted(frame: Tucker, atoms: list[list[Array]]) -> tuple[Array, ...]:
    """Turn atoms in HOSVD axes into factors over the pixels."""
    by_mode = zip(frame.factors, zip(*atoms, strict=True), strict=True)
    return tuple(fix_signs(np.array(vectors) @ axes.T).T for axes, vectors in by_mode)
