"""How far decoded images are from their originals, and whether that keeps what was promised."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eigenlens.archive.layout import Form
from eigenlens.frames import Array
from eigenlens.pca.quality import psnr

MOST_DB_UNDER = 6.0
"""How far one image may fall under the PSNR of the set."""
_PEAK_SHARE = 0.999


def is_deep(form: Form) -> bool:
    """Return whether samples have 16 bits rather than 8."""
    return np.dtype(form.dtype).itemsize > 1


def peak_of(counts: Array) -> float:
    """Return the default peak, given how many 16-bit samples have each magnitude: 255 if there are none.

    Examples
    --------
    >>> peak_of(np.bincount(np.arange(1001)))
    999.0
    """
    if not counts.any():
        return 255.0
    below = np.cumsum(counts)
    rank, share = divmod(_PEAK_SHARE * (below[-1] - 1), 1)
    low, high = np.searchsorted(below, [rank, min(rank + 1, below[-1] - 1)], side="right")
    # A nearly black set has only its brightest sample to go by.
    return float(low + share * (high - low)) or float(max(np.flatnonzero(counts)[-1], 1))


def error_scale(form: Form, peak: float, mixed: bool) -> float:
    """Return what an image's errors are multiplied by, so that 8-bit images count fully among 16-bit ones."""
    return peak / 255 if mixed and not is_deep(form) else 1.0


def error_scales(forms: Sequence[Form], peak: float) -> Array:
    """Return the `error_scale` of each image of a set."""
    mixed = _is_mixed(forms)
    return np.array([error_scale(form, peak, mixed) for form in forms])


def eight_bit_scale(forms: Sequence[Form], peak: float) -> float:
    """Return the `error_scale` of a set's 8-bit images."""
    return error_scale(Form(1, 1, 1, "uint8"), peak, _is_mixed(forms))


def _is_mixed(forms: Sequence[Form]) -> bool:
    return len({is_deep(form) for form in set(forms)}) > 1


def psnrs(forms: Sequence[Form], squared_errors: Array, peak: float) -> tuple[float, Array]:
    """Return the pooled PSNR and each image's, from each image's sum of squared errors."""
    errors, samples = squared_errors * error_scales(forms, peak) ** 2, np.array([form.samples for form in forms])
    return float(psnr(errors.sum() / samples.sum(), peak)), psnr(errors / samples, peak)


@dataclass(frozen=True)
class Promise:
    """What an archive says of its samples: a PSNR, a largest error (0 for lossless), or neither."""

    peak: float
    psnr: float | None = None
    max_error: int | None = None

    def breaches(self, forms: Sequence[Form], squared_errors: Array, max_errors: Array) -> tuple[bool, list[int]]:
        """Return whether the set as a whole falls short, and the images that do."""
        failed = np.array([form.exact for form in forms]) & (max_errors > 0)
        if self.max_error is not None:
            failed |= max_errors > self.max_error
        pooled, each = psnrs(forms, squared_errors, self.peak)
        if self.psnr is not None:
            failed |= each < self.psnr - MOST_DB_UNDER
        return self.psnr is not None and pooled < self.psnr, np.flatnonzero(failed).tolist()
