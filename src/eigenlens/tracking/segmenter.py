"""From a picture to its blobs."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np

from eigenlens.frames import Array, Frame
from eigenlens.tracking.arenas import Arenas
from eigenlens.tracking.exposure import UNCHANGED, Exposure, measure_exposure, probes
from eigenlens.tracking.foreground import Margins, find_runs
from eigenlens.tracking.latent import Readable
from eigenlens.tracking.levels import Picture
from eigenlens.tracking.runs import find_blobs, gather, intersect, octagon, runs_in, smooth

Masker: TypeAlias = Callable[[Frame, Picture], Array]
"""What stands in for the comparison with a ground: from a frame and its byte planes to a mask or a label image."""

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
    arenas: Arenas | None = None

    def __call__(self, picture: Readable, exposure: Exposure | None = None) -> Segmented:
        """Segment a picture. Its exposure is measured unless given."""
        exposure = exposure or measure_exposure(picture, self._probes)
        stride = min(max(2 * self.opening + 1, self.thinnest), _LONGEST_STRIDE)
        runs = find_runs(picture, self.ground, self.margins, exposure, stride)
        return Segmented(*_connected(smooth(runs, *self._octagons), self.arenas), exposure)

    @cached_property
    def _probes(self) -> tuple[Array, Array, Array]:
        return probes(self.ground)

    @cached_property
    def _octagons(self) -> tuple[Array, Array]:
        return octagon(self.closing), octagon(self.opening)


def parts_of(mask: Array, arenas: Arenas | None = None) -> Segmented:
    """Return the connected parts of a boolean mask, or the objects of a label image."""
    if mask.dtype == bool:
        return Segmented(*_connected(runs_in(mask)[0], arenas), UNCHANGED)
    runs, values = runs_in(mask if arenas is None else mask * arenas.inside)
    labels, places = np.unique(values, return_inverse=True)
    blobs, runs = gather(runs, places, len(labels))
    blobs["label"] = labels
    return Segmented(blobs if arenas is None else arenas.noted(blobs, runs), runs, UNCHANGED)


def _connected(runs: Array, arenas: Arenas | None) -> tuple[Array, Array]:
    if arenas is None:
        return find_blobs(runs)
    blobs, runs = find_blobs(intersect(runs, arenas.runs, 0))
    return arenas.noted(blobs, runs), runs
