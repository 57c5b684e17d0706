"""A group coded sample by sample, without loss or within a tolerance.

Each plane is a linear function of what is decoded around it: its own earlier samples, the picture's earlier bands,
the pictures before it, and their running mean. The encoder fits the weights and stores them.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from eigenlens.archive.coding.coded import Coded, bands_first, differences
from eigenlens.archive.coding.integers import rounded
from eigenlens.archive.coding.residuals import FRACTION, OWN, PAD, WEIGHT_BITS, Predictor, ResidualCoder
from eigenlens.archive.coding.stream import Stream
from eigenlens.errors import InputError
from eigenlens.frames import Array
from eigenlens.jit import kernel

_AROUND = ((0, 0), (0, -1), (-1, 0), (0, 1), (1, 0), (-1, -1), (-1, 1), (1, -1), (1, 1))
_CROSS = _AROUND[:5]
MOST_NEIGHBOURS = 24

_MEMORY = 32  # pictures in the running mean
_FITTED = 3000  # samples that a plane's weights are fitted to
_WEIGHT_COST = 10  # bits
_SPARSE = 0.3  # the share of samples beside an unused value, above which values are replaced by their ranks


class Scheme(NamedTuple):
    """What an encoder has decided on for a group."""

    tolerance: int
    neighbours: int = 0
    """How many earlier pictures predict each one."""
    thorough: bool = False
    """Whether the encoder fits weights with more care. A decoder has no need to know."""


class _Group:
    """The syntax of a group, for writing `samples` and, without them, for reading."""

    def __init__(
        self, stream: Stream, count: int, shape: tuple[int, ...], scheme: Scheme, samples: Array | None
    ) -> None:
        self.stream, self.thorough = stream, scheme.thorough
        self.tolerance, self.neighbours = stream.numbers("scheme", scheme[:2]).tolist()
        self.values = _coded_values(stream, samples, self.tolerance)
        if not (0 <= self.tolerance < 1 << 16 and 0 <= self.neighbours <= min(count - 1, MOST_NEIGHBOURS)):
            raise InputError("a group's scheme is out of range")
        # Slots take the pictures in turn, and the last one holds their running mean.
        self.planes = np.zeros((self.neighbours + 2, shape[0], shape[1] + 2 * PAD, shape[2] + 2 * PAD), np.int32)
        self.coder = ResidualCoder(self.planes.shape[1:], self.tolerance, len(self.values) - 1)
        self.weights = [np.array([1, 0, 1]) << (WEIGHT_BITS - 1)] * shape[0]

    def code_picture(self, index: int, ranks: Array | None) -> Array:
        """Code a picture, given as places in `values` with its bands first, and return it as decoded."""
        slot = self._slot(index)
        inner = self.planes[slot, :, PAD:-PAD, PAD:-PAD]
        if ranks is not None:
            np.left_shift(ranks, FRACTION, out=inner)
        for band in range(len(inner)):
            start, taps = self._start(slot, band), self._taps(index, band)
            if ranks is not None:
                _repeat_edges(self.planes[slot, band])
            self.coder.code(self.stream, self.planes.reshape(-1), start, band, self._code_weights(band, start, taps))
            _repeat_edges(self.planes[slot, band])
        if self.neighbours:
            _approach(self.planes[-1].reshape(-1), self.planes[slot].reshape(-1), 4096 // min(index + 1, _MEMORY))
        return inner

    def samples(self, decoded: Array) -> Array:
        """Return the samples that a decoded picture stands for."""
        ranks = decoded >> FRACTION
        return ranks + self.values[0] if np.ptp(self.values) < len(self.values) else self.values[ranks]

    def _slot(self, index: int) -> int:
        return index % (self.neighbours + 1)

    def _start(self, slot: int, band: int) -> int:
        return (slot * self.planes.shape[1] + band) * self.planes[0, 0].size

    def _taps(self, index: int, band: int) -> Array:
        """Return where the samples that predict a plane lie, from the sample predicted."""
        own, mean, earlier = self._slot(index), len(self.planes) - 1, range(band - 1, -1, -1)
        sources: list[tuple[int, int, Sequence[tuple[int, int]]]]
        sources = [(own, band, OWN), *((own, other, _AROUND if other == band - 1 else _CROSS) for other in earlier)]
        for back in range(1, min(index, self.neighbours) + 1):
            slot = self._slot(index - back)
            if back < 3:
                sources += [(slot if back == 1 else mean, other, _CROSS) for other in earlier]
                sources += [(slot if back == 1 else mean, band, _AROUND)]
            if back > 1:
                sources += [(slot, band, _CROSS if back == 2 else _CROSS[:1])]
        width, origin = self.planes.shape[3], self._start(own, band)
        return np.array([self._start(s, b) - origin + y * width + x for s, b, places in sources for y, x in places])

    def _code_weights(self, band: int, start: int, taps: Array) -> Predictor:
        """Code a plane's weights as changes to those of the last picture, or only that they stay."""
        weights = np.zeros(len(taps), np.int64)
        weights[: len(self.weights[band])] = self.weights[band]
        fitted, bias = self._fit(start, taps, weights) if self.stream.writing else (weights, 0)
        if self.stream.number("refit", not np.array_equal(fitted, weights)):
            weights = weights + self.stream.numbers("weights", fitted - weights)
        self.weights[band] = weights
        return Predictor(taps, weights.astype(np.int32), self.stream.number("bias", bias))

    def _fit(self, start: int, taps: Array, old: Array) -> tuple[Array, int]:
        """Return the weights that leave the least absolute error, or the old ones if they serve; and the bias."""
        height, width = (side - 2 * PAD for side in self.planes.shape[2:])
        count, random = min(_FITTED * (4 if self.thorough else 1), height * width), np.random.default_rng(start)
        rows, columns = np.divmod(np.sort(random.choice(height * width, count, replace=False)), width)
        places, flat = start + (rows + PAD) * (width + 2 * PAD) + columns + PAD, self.planes.reshape(-1)
        table = _gathered(flat, places, np.append(taps, 0))
        means = table.mean(0)
        table -= means
        # A decoder sees samples that are off by up to the tolerance, which acts on the fit as a ridge.
        noise = ((self.tolerance + 0.25) * (1 << FRACTION)) ** 2 / 6

        def misses(weights: Array) -> Array:
            return table @ np.append(-weights / (1 << WEIGHT_BITS), 1)

        weights = old
        for _ in range(3 if self.thorough or len(old) > np.count_nonzero(old) + 5 else 1):
            sizes = np.abs(misses(weights))
            trust = 1 / (sizes + 0.5 * sizes.mean() + 1)
            gram = (scaled := table * np.sqrt(trust)[:, None]).T @ scaled
            found = np.linalg.solve(gram[:-1, :-1] + noise * trust.sum() * np.eye(len(taps)), gram[:-1, -1])
            # Rounding the running sum keeps the errors of neighbouring weights from adding up.
            weights = np.diff(np.rint(np.cumsum(found) * (1 << WEIGHT_BITS)), prepend=0).astype(np.int64)
        before, after = (np.log2(np.abs(misses(w)) + np.sqrt(noise) + 1).mean() for w in (old, weights))
        if (before - after - len(taps) / count) * height * width < _WEIGHT_COST * len(taps):
            weights = old
        bias = np.median(misses(weights)) + means[-1] - means[:-1] @ weights / (1 << WEIGHT_BITS)
        return weights, round(bias)


def _coded_values(stream: Stream, samples: Array | None, tolerance: int) -> Array:
    """Code the values that samples can have: a whole range or, where few of those occur, only them."""
    low, high = stream.numbers("range", (0, 0) if samples is None else (samples.min(), samples.max())).tolist()
    if not 0 <= high - low < 1 << 16:
        raise InputError("a group's values are out of range")
    used = np.ones(high - low + 1, bool)
    if samples is not None and not tolerance:
        counts = np.zeros(len(used), np.int64)
        for piece in samples:
            counts += np.bincount(piece.ravel().astype(np.int64) - low, minlength=len(used))
        if counts[:-1][counts[1:] == 0].sum() > _SPARSE * counts.sum():
            used = counts > 0
    values = np.flatnonzero(used) + low
    if count := stream.number("range", 0 if used.all() else len(values) - 1):
        gaps = np.cumsum(stream.numbers("gaps", np.diff(np.diff(values), prepend=0)[: max(count, 0)]))
        values = low + np.cumsum(np.append(0, gaps))
    return values.astype(np.int32)


def encode(samples: Array, scheme: Scheme) -> Coded:
    """Code ``(pieces, height, width, bands)`` samples."""
    stream, errors = Stream(), np.zeros((2, len(samples)))
    group = _Group(stream, len(samples), (samples.shape[3], *samples.shape[1:3]), scheme, samples)
    low, span = int(group.values[0]), int(np.ptp(group.values)) + 1
    ranks = np.searchsorted(group.values, np.arange(low, low + span)).astype(np.int32)
    for index, piece in enumerate(samples):
        original = bands_first(piece)
        decoded = group.code_picture(index, original - low if span == len(group.values) else ranks[original - low])
        if scheme.tolerance:
            errors[:, index] = differences(original, group.samples(decoded))
    return Coded(stream.finish(), *errors)


def decode(data: bytes, count: int, shape: tuple[int, ...], members: Sequence[int]) -> Iterator[tuple[int, Array]]:
    """Yield the index and the samples, bands first, of each wanted one among `count` pictures."""
    group, wanted = _Group(Stream(data), count, shape, Scheme(0), None), set(members)
    for index in range(max(wanted, default=-1) + 1):
        decoded = group.code_picture(index, None)
        if index in wanted:
            yield index, group.samples(decoded)


def _repeat_edges(plane: Array) -> None:
    plane[:PAD], plane[-PAD:] = plane[PAD], plane[-PAD - 1]
    plane[:, :PAD], plane[:, -PAD:] = plane[:, PAD, None], plane[:, -PAD - 1, None]


@kernel
def _gathered(planes: Array, places: Array, taps: Array) -> Array:
    table = np.empty((len(places), len(taps)))
    for row, place in enumerate(places):
        for column, tap in enumerate(taps):
            table[row, column] = planes[place + tap]
    return table


@kernel
def _approach(mean: Array, picture: Array, pace: int) -> None:
    for index in range(len(mean)):
        mean[index] += rounded((picture[index] - mean[index]) * pace, 12)
