"""Judging recovered frames as they pass, and keeping a few to show."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from eigenlens.errors import InputError
from eigenlens.frames import Array, FrameSource, evenly
from eigenlens.pca.quality import psnr, value_range
from eigenlens.pca.similarity import ssim
from eigenlens.sensing.measurements import Measurements
from eigenlens.sensing.measuring import brightness

_PEAK_SAMPLES = 8


class Example(NamedTuple):
    """A recovered frame, and its reference if there is one."""

    frame: int
    picture: Array
    reference: Array | None


class Judge:
    """Scores frames against a reference, if there is one, and keeps up to `examples` of them."""

    def __init__(
        self, measurements: Measurements, reference: FrameSource | None, peak: float | None, examples: int
    ) -> None:
        self.measurements, self.reference, self.peak = measurements, reference, peak
        self.scores: list[tuple[float, float]] = []
        self.examples: list[Example] = []
        self._shown = set(evenly(len(measurements), examples))
        if reference is not None:
            if reference.count is not None and reference.count < len(measurements):
                raise self._too_short(reference)
            samples = np.stack([frame.pixels() for frame in reference.sample(_PEAK_SAMPLES)])
            if self._comparable(samples[0]).shape != measurements.shape[1:]:
                raise InputError(
                    f"{reference.name}: has frames of the shape {samples.shape[1:]}, "
                    f"but those of {measurements.name} have {measurements.shape[1:]}"
                )
            self.peak = peak or value_range(samples)[1] or 1.0

    def watching(self, pictures: Iterable[Array]) -> Iterator[Array]:
        """Pass the pictures on."""
        truths = (frame.pixels() for frame in self.reference or ())
        for number, picture in enumerate(pictures):
            truth = None
            if self.reference is not None:
                if (truth := next(truths, None)) is None:
                    raise self._too_short(self.reference)
                shown = picture.clip(0, 255) if truth.dtype == np.uint8 else picture
                truth, peak = self._comparable(truth), self.peak or 1.0
                error = np.mean(np.square(shown - truth, dtype=np.float64))
                self.scores.append((float(psnr(error, peak)), ssim(shown, truth, peak)))
            if number in self._shown:
                self.examples.append(Example(number, picture, truth))
            yield picture

    def _comparable(self, truth: Array) -> Array:
        return brightness(truth) if self.measurements.channels == 1 else truth

    def _too_short(self, reference: FrameSource) -> InputError:
        return InputError(f"{reference.name}: has fewer frames than the {len(self.measurements)} that were measured")
