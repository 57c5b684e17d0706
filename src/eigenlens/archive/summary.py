"""What is said of an archive: how it came out, and where its bytes went."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from eigenlens.archive.codec import describe_group
from eigenlens.archive.container import VERSION, Container, Terms
from eigenlens.archive.layout import Form
from eigenlens.archive.names import Index
from eigenlens.archive.options import CompressOptions
from eigenlens.archive.quality import Promise, eight_bit_scale, error_scales, psnrs
from eigenlens.errors import InputError
from eigenlens.frames import Array
from eigenlens.pca.quality import psnr


@dataclass(frozen=True)
class Quality:
    """How far decoded images are from their originals, in grey levels and in dB against `peak`.

    Among 16-bit images, the errors of 8-bit ones count `eight_bit_scale` times in `psnr` and `rms_error`, but not in
    `max_error`. In any other set that scale is 1.
    """

    peak: float
    psnr: float
    rms_error: float
    max_error: int
    worst_image: str
    worst_psnr: float
    eight_bit_scale: float

    @classmethod
    def of(
        cls, forms: Sequence[Form], index: Index, squared_errors: Array, max_errors: Array, peak: float
    ) -> "Quality":
        """Sum up each image's sum of squared errors and largest error."""
        pooled, each = psnrs(forms, squared_errors, peak)
        mean = (squared_errors * error_scales(forms, peak) ** 2).sum() / sum(form.samples for form in forms)
        worst = int(np.argmin(each))
        found = pooled, math.sqrt(mean), int(max_errors.max()), index.name_of(worst), float(each[worst])
        return cls(peak, *found, eight_bit_scale(forms, peak))


@dataclass(frozen=True)
class Compression:
    """What `compress` did.

    Attributes
    ----------
    size, source_size
        The bytes of the archive and of what it was made from.
    exact_images
        How many images were kept without loss, whatever was asked, because their samples are indices or marks.
    left_out
        The files that are no images, and hidden files and folders.
    """

    path: Path
    files: int
    images: int
    size: int
    source_size: int
    quality: Quality
    exact_images: int
    left_out: list[str]

    @property
    def ratio(self) -> float:
        """How many times as large the sources are."""
        return self.source_size / self.size


@dataclass(frozen=True)
class Info:
    """What an archive holds.

    Attributes
    ----------
    promise
        What was asked for, as on the command line.
    psnr, rms_error, max_error, eight_bit_scale
        As in the `Quality` that was measured when it was made.
    forms
        How many images there are of each size and type.
    predictors
        How many groups use each predictor.
    parts
        The bytes of each part of the file. They add up to `size`.
    """

    path: Path
    version: int
    size: int
    source_size: int
    promise: str
    peak: float
    psnr: float
    rms_error: float
    max_error: int
    eight_bit_scale: float
    names: list[str]
    images: int
    forms: dict[str, int]
    predictors: dict[str, int]
    parts: dict[str, int]


def terms_of(options: CompressOptions, quality: Quality, source_size: int) -> Terms:
    """Return what the catalogue is to say of an archive's making."""
    targets = {"lossless": 0 if options.lossless else None, "max_error": options.max_error, "psnr": options.psnr}
    mode, target = next(pair for pair in [*targets.items(), ("size", options.size_bytes)] if pair[1] is not None)
    return Terms(mode, float(target or 0), quality.peak, quality.rms_error**2, quality.max_error, source_size)


def promise_of(terms: Terms) -> Promise:
    """Return what must hold of the decoded samples."""
    if terms.mode == "psnr":
        return Promise(terms.peak, psnr=terms.target)
    return Promise(terms.peak, max_error=None if terms.mode == "size" else int(terms.target))


def promise_text(terms: Terms) -> str:
    """Return the promise as it was typed."""
    return "--lossless" if terms.mode == "lossless" else f"--{terms.mode.replace('_', '-')} {terms.target:.15g}"


def error_text(found: Quality | Info) -> str:
    """Return the errors in words."""
    if not found.max_error:
        return "none: every sample is exact"
    level = f"{found.psnr:.2f} dB at a peak of {found.peak:g}"
    if found.eight_bit_scale == 1:
        return f"{found.rms_error:.3g} grey levels RMS and {found.max_error:,} at most; {level}"
    scaled = f"with the errors of 8-bit images scaled by {found.eight_bit_scale:.3g}"
    return f"{found.max_error:,} grey levels at most; {scaled}, {found.rms_error:.3g} RMS and {level}"


def form_text(form: Form) -> str:
    """Return a form as messages give it, width first."""
    return f"{form.width}×{form.height}{f'×{form.bands}' * (form.bands > 1)} {form.dtype}"


def describe(container: Container) -> Info:
    """Go through the groups without decoding them."""
    terms, predictors, parts = container.terms, Counter[str](), Counter[str]()
    for group in range(len(container.groups)):
        try:
            predictor, own = describe_group(container.group_bytes(group))
        except ValueError as error:
            raise InputError(f"{container.path}: is damaged: {error}; `verify` tells which images are lost") from error
        predictors[predictor] += 1
        parts.update(own)
    parts["names and metadata"] = container.metadata_size
    parts["index and checksums"] = container.size - parts.total()
    return Info(
        path=container.path,
        version=VERSION,
        size=container.size,
        source_size=terms.source_bytes,
        promise=promise_text(terms),
        peak=terms.peak,
        psnr=float(psnr(terms.mean_squared_error, terms.peak)),
        rms_error=math.sqrt(terms.mean_squared_error),
        max_error=terms.max_error,
        eight_bit_scale=eight_bit_scale(container.forms, terms.peak),
        names=[original.name for original in container.originals],
        images=len(container.forms),
        forms=dict(Counter(map(form_text, container.forms)).most_common()),
        predictors=dict(predictors),
        parts={name: size for name, size in parts.items() if size},
    )
