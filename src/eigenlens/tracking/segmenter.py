"""From a picture to its blobs."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from eigenlens.frames import Array
from eigenlens.tracking.exposure import Exposure, measure_exposure, probes
from eigenlens.tracking.foreground import Margins, find_runs
from eigenlens.tracking.levels import Picture
from eigenlens.tracking.runs import find_blobs, octagon, smooth

_LONGEST_STRIDE = 8


class Segmented(NamedTuple):
    """A picture's `BLOB` records, their runs, and the exposure under which they were found."""

    blobs: Array
    runs: Array
    exposure: Exposure

    def runs_of(self, index: int | np.intp) -> Array:
        """Return the runs of one blob."""
        return self.runs[self.blobs["first"][index] : self.blobs["last"][index]]


@dataclass(frozen=True)
class Segmenter:
    """Finds what differs from `ground` by more than `margins`, closed and opened by octagons of these radii."""

    ground: Picture
    margins: Margins
    closing: int = 0
    opening: int = 0
    thinnest: int = 1
    """No object is thinner than this, or than the opening, so the rows between need not be searched."""

    def __call__(self, picture: Picture, exposure: Exposure | None = None) -> Segmented:
        """Segment a picture. Its exposure is measured unless given."""
        exposure = exposure or measure_exposure(picture, self._probes)
        stride = min(max(2 * self.opening + 1, self.thinnest), _LONGEST_STRIDE)
        runs = find_runs(picture, self.ground, self.margins, exposure, stride)
        return Segmented(*find_blobs(smooth(runs, *self._octagons)), exposure)

    @cached_property
    def _probes(self) -> tuple[Array, Array, Array]:
        return probes(self.ground)

    @cached_property
    def _octagons(self) -> tuple[Array, Array]:
        return octagon(self.closing), octagon(self.opening)
