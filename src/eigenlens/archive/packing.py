"""Coding a whole set: sharing out the error that it may have, and finding the error that fits a size."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import BinaryIO, NamedTuple

import numpy as np

from eigenlens.archive.batches import code_batches
from eigenlens.archive.coding.pacing import Budget
from eigenlens.archive.coding.steps import LADDER, notch_for
from eigenlens.archive.grouping import batches
from eigenlens.archive.layout import MOST_PIECES, MOST_SAMPLES, Images, Layout
from eigenlens.archive.options import CompressOptions
from eigenlens.archive.quality import MOST_DB_UNDER, error_scales, peak_of
from eigenlens.archive.survey import Survey
from eigenlens.errors import OptionError
from eigenlens.frames import Array, evenly
from eigenlens.pca.chunks import serial_blas
from eigenlens.progress import Progress, reported, silent
from eigenlens.workers import Workers

_SURVEY_SAMPLES = 1 << 23  # in one task
_WORST = 0.999 * 10 ** (MOST_DB_UNDER / 10)  # an image's mean squared error, in those of the set
_LEAST_SPENT = 10 ** (-0.08 / 10)  # of the error that a PSNR allows
_LEAST_FILLED = 0.985  # of a size
_MOST_ROUNDS = 8
_SAMPLED_BATCHES = 4  # in a set of many more, the search for a size starts on this many


class Packed(NamedTuple):
    """A group, and where its bytes lie in the scratch file."""

    layout: Layout
    offset: int
    size: int


@dataclass(frozen=True)
class Packing:
    """A coded set: its groups, the peak of its PSNR, and each image's errors as decoded."""

    groups: list[Packed]
    peak: float
    squared_errors: Array
    max_errors: Array

    @property
    def size(self) -> int:
        """The bytes of all groups."""
        return sum(group.size for group in self.groups)


def pack(
    images: Images,
    options: CompressOptions,
    scratch: BinaryIO,
    overhead: Callable[[Sequence[Layout]], int],
    workers: Workers,
    progress: Progress = silent,
) -> Packing:
    """Code images into a scratch file. `overhead` gives the other bytes of an archive with such groups."""
    with serial_blas():
        packer = _Packer(images, options, scratch, workers, progress)
        if options.psnr is not None:
            return _to_error(packer, packer.peak**2 / 10 ** (options.psnr / 10))
        if options.size_bytes is not None:
            fixed = overhead([layout for batch in packer.batches for layout in batch])
            return _to_size(packer, options.size_bytes - fixed, fixed)
        return packer.within(options.tolerance or 0)


class _Packer:
    """Codes a surveyed set, as often as a search needs."""

    def __init__(
        self, images: Images, options: CompressOptions, scratch: BinaryIO, workers: Workers, progress: Progress
    ) -> None:
        self.images, self.scratch, self.workers, self.progress = images, scratch, workers, progress
        self.thorough, self.samples = options.effort == "best", np.array([form.samples for form in images.forms])
        self.exact = np.array([form.exact for form in images.forms])
        survey = self._survey(lossy=options.tolerance is None and self._may_differ())
        self.peak = options.peak or peak_of(survey.magnitudes)
        self.scales = error_scales(images.forms, self.peak)
        self.curves, self.batches = survey.curves, list(batches(images.forms, survey.thumbnails))

    def _may_differ(self) -> bool:
        """Return whether there may be several groups to share the error between."""
        return len(set(self.images.forms)) > 1 or self.samples.sum() > MOST_SAMPLES or len(self.samples) > MOST_PIECES

    def _survey(self, lossy: bool) -> Survey:
        count = len(self.samples)
        each = max(min(int(_SURVEY_SAMPLES / self.samples.mean()), math.ceil(count / self.workers.count), 256), 1)
        parts = [range(start, min(start + each, count)) for start in range(0, count, each)]
        seen = self.workers.map(partial(Survey.of, self.images, lossy=lossy), parts)
        thumbnails, curves, magnitudes = [], [], np.zeros(1 << 16, int)
        for part in reported(seen, self.progress, "reading", len(parts)):
            thumbnails += part.thumbnails
            curves.append(part.curves)
            magnitudes += part.magnitudes
        return Survey(thumbnails, np.concatenate(curves), magnitudes)

    def within(self, tolerance: int, chosen: Sequence[int] | None = None) -> Packing:
        """Code all batches, or the chosen ones, within a tolerance."""
        return self._code(lambda layout: tolerance, chosen)

    def to_error(self, mean: float, worst: float, chosen: Sequence[int] | None = None) -> Packing:
        """Code to a mean squared error, of which images get what one step for all of them would give."""
        shares = self._shares(mean, worst)

        def goal(layout: Layout) -> Budget:
            images = [piece.image for piece in layout.pieces]
            size = layout.form.samples / self.scales[images[0]] ** 2
            return Budget(shares[images].sum() * size, worst * size)

        return self._code(goal, chosen)

    def _shares(self, mean: float, worst: float) -> Array:
        """Return each image's mean squared error."""
        curves = self.curves * self.scales[:, None] ** 2
        if not curves.any():
            curves = np.broadcast_to(np.geomspace(1e-6, 1e10, len(LADDER)), curves.shape)
        # Even a blank image gets a little, since it was seen only in part.
        curves = np.clip(curves, mean / 100, worst) * ~self.exact[:, None]
        weights = self.samples / self.samples.sum()
        shares = curves[:, np.searchsorted(LADDER, notch_for(weights @ curves, mean))]
        return np.minimum(shares * mean / max(weights @ shares, 1e-300), worst)

    def _code(self, goal: Callable[[Layout], Budget | int], chosen: Sequence[int] | None) -> Packing:
        taken = self.batches if chosen is None else [self.batches[index] for index in chosen]
        layouts = [layout for batch in taken for layout in batch]
        goals = ([(layout, 0 if layout.form.exact else goal(layout)) for layout in batch] for batch in taken)
        results = reported(
            code_batches(self.images, goals, self.thorough, self.workers), self.progress, "coding", len(layouts)
        )
        packing = Packing([], self.peak, np.zeros(len(self.samples)), np.zeros(len(self.samples), int))
        for coded, layout in zip(results, layouts, strict=True):
            packing.groups.append(Packed(layout, self.scratch.seek(0, 2), self.scratch.write(coded.data)))
            images = [piece.image for piece in layout.pieces]
            np.add.at(packing.squared_errors, images, coded.squared_errors)
            np.maximum.at(packing.max_errors, images, coded.max_errors.astype(int))
        return packing

    def mean_error(self, packing: Packing) -> float:
        """Return the pooled mean squared error."""
        return float(packing.squared_errors @ self.scales**2 / self.samples.sum())


def _to_error(packer: _Packer, allowed: float) -> Packing:
    """Code to a mean squared error. What some groups can't use, being too plain, is offered to the others."""
    offered, best = allowed, packer.to_error(allowed, _WORST * allowed)
    packing = best
    for _ in range(_MOST_ROUNDS // 2):
        if packer.mean_error(best) >= _LEAST_SPENT * allowed or not packer.mean_error(packing):
            break
        offered *= min(0.993 * allowed / packer.mean_error(packing), _WORST)
        packing = packer.to_error(offered, _WORST * allowed)
        if packer.mean_error(packing) <= allowed:
            if packer.mean_error(packing) <= 1.002 * packer.mean_error(best):
                break
            best = packing
    return best


def _to_size(packer: _Packer, room: int, fixed: int) -> Packing:
    """Return the most faithful packing that is no larger than `room`."""
    error = packer.peak**2 / 10**3.6
    if len(packer.batches) > 3 * _SAMPLED_BATCHES:
        chosen = evenly(len(packer.batches), _SAMPLED_BATCHES)
        sizes = [sum(layout.form.samples * len(layout.pieces) for layout in batch) for batch in packer.batches]
        error, _ = _search(packer, room * sum(sizes[index] for index in chosen) / sum(sizes), error, list(chosen))
    _, packing = _search(packer, room, error, None)
    if packing.size > room:
        raise OptionError(
            f"--size must be at least about {packing.size + fixed:,} bytes for these images, not {room + fixed:,}"
        )
    return packing


def _search(packer: _Packer, room: float, error: float, chosen: Sequence[int] | None) -> tuple[float, Packing]:
    """Return the mean squared error that fills `room`, and its packing; or the smallest packing, if none fits."""
    tried: dict[float, Packing] = {}
    aim, blank = max(room, 1) * (1 + _LEAST_FILLED) / 2, 4 * 65536.0**2
    samples = packer.samples.sum() * (1 if chosen is None else len(chosen) / len(packer.batches))
    while True:
        packing = tried[error] = packer.to_error(error, _WORST * error, chosen)
        fitting = [found for found in tried if tried[found].size <= room]
        # Near the noise of rounding, leaving every sample as it is may take no more.
        if fitting and min(fitting) < 1 and 0 not in tried:
            tried[0] = packer.within(0, chosen)
            if tried[0].size <= room:
                return 0, tried[0]
        if fitting and (tried[min(fitting)].size >= _LEAST_FILLED * room or len(tried) >= _MOST_ROUNDS):
            return min(fitting), tried[min(fitting)]
        if error >= blank and not fitting:
            return error, packing
        over = [found for found in tried if found and tried[found].size > room]
        if fitting and over:
            ends = min(fitting), max(over)
            share = np.interp(math.log(aim), [math.log(tried[end].size) for end in ends], [0, 1])
            error = ends[0] * (ends[1] / ends[0]) ** float(np.clip(share, 0.02, 0.98))
        else:
            # At low rates the size goes with a power of the error; at high ones, a bit a sample buys a factor of 4.
            by_power, by_bits = 1.5 * math.log2(packing.size / aim), 16 * (packing.size - aim) / samples
            move = max(by_power, by_bits, key=abs) * 1.3 ** (len(tried) - 1)
            error = min(error * 2 ** float(np.clip(move, -12, 12)), blank)
        error *= 1.0001 if error in tried else 1
