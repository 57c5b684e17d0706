"""Coding every group of a set, each to its share of the error."""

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
from eigenlens.archive.quality import error_scales, peak_of
from eigenlens.archive.survey import Survey
from eigenlens.frames import Array
from eigenlens.progress import Progress, reported
from eigenlens.workers import Workers

_SURVEY_SAMPLES = 1 << 23  # in one task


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


class Packer:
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
        self._cut = np.bincount([piece.image for batch in self.batches for one in batch for piece in one.pieces]) > 1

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

    def to_error(self, mean: float, worst: float, chosen: Sequence[int] | None = None, stretch: float = 1) -> Packing:
        """Code to a mean squared error, of which images get what one step for all of them would give.

        No piece has more than `worst`, or `stretch` times that if it is only a part of its image.
        """
        limits = np.where(self._cut, stretch * worst, worst)
        shares = self._shares(mean, limits)

        def goal(layout: Layout) -> Budget:
            images = [piece.image for piece in layout.pieces]
            size = layout.form.samples / self.scales[images[0]] ** 2
            return Budget(shares[images].sum() * size, limits[images[0]] * size)

        return self._code(goal, chosen)

    def _shares(self, mean: float, limits: Array) -> Array:
        """Return each image's mean squared error."""
        curves = self.curves * self.scales[:, None] ** 2
        if not curves.any():
            curves = np.broadcast_to(np.geomspace(1e-6, 1e10, len(LADDER)), curves.shape)
        # Even a blank image gets a little, since it was seen only in part.
        curves = np.clip(curves, mean / 100, limits[:, None]) * ~self.exact[:, None]
        weights = self.samples / self.samples.sum()
        shares = curves[:, np.searchsorted(LADDER, notch_for(weights @ curves, mean))]
        return np.minimum(shares * mean / max(weights @ shares, 1e-300), limits)

    def _code(self, goal: Callable[[Layout], Budget | int], chosen: Sequence[int] | None) -> Packing:
        taken = self._taken(chosen)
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

    def samples_in(self, chosen: Sequence[int] | None) -> int:
        """Return the number of samples in all batches, or in the chosen ones."""
        return sum(layout.form.samples * len(layout.pieces) for batch in self._taken(chosen) for layout in batch)

    def _taken(self, chosen: Sequence[int] | None) -> list[list[Layout]]:
        return self.batches if chosen is None else [self.batches[index] for index in chosen]

    def mean_error(self, packing: Packing) -> float:
        """Return the pooled mean squared error."""
        return float(packing.squared_errors @ self.scales**2 / self.samples.sum())

    def worst_cut_error(self, packing: Packing) -> float:
        """Return the largest mean squared error among the images that are cut into pieces."""
        return float((packing.squared_errors * self.scales**2 / self.samples).max(where=self._cut, initial=0))
