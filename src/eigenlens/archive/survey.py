"""A first look at each image: enough to sort it among its like, and to give it its share of the error."""

from dataclasses import dataclass

import numpy as np

from eigenlens.archive.coding.colours import Colours
from eigenlens.archive.coding.excerpts import patches_of
from eigenlens.archive.coding.steps import LADDER, expected_errors, some_places
from eigenlens.archive.coding.wavelet import analyse
from eigenlens.archive.layout import MOST_BANDS, Images
from eigenlens.archive.quality import is_deep
from eigenlens.frames import Array

_SIDE = 24  # of a thumbnail
_SEEN_A_CELL = 8  # rows and columns
_PATCH_SAMPLES = 1 << 15


@dataclass(frozen=True)
class Survey:
    """What was seen of some images."""

    thumbnails: list[Array]
    """For each image, a row for each band if its bands are coded apart, and otherwise one row."""
    curves: Array
    """For each image, the mean squared error that each step of the ladder would leave without a predictor."""
    magnitudes: Array
    """How many 16-bit samples have each magnitude."""

    @classmethod
    def of(cls, images: Images, indices: range, lossy: bool) -> "Survey":
        """Read some images. Their curves are needed only for `lossy` coding."""
        thumbnails, curves, magnitudes = [], np.zeros((len(indices), len(LADDER)), np.float32), np.zeros(1 << 16, int)
        for index, curve in zip(indices, curves, strict=True):
            image = images.read(index)
            thumbnails.append(_thumbnails(image))
            if lossy:
                curve[:] = _curve(image)
            for start in range(0, len(image) if is_deep(images.forms[index]) else 0, 256):
                counts = np.bincount(np.abs(image[start : start + 256].ravel(), dtype=np.int32))
                magnitudes[: len(counts)] += counts
        return cls(thumbnails, curves, magnitudes)


def _thumbnails(image: Array) -> Array:
    for axis in (0, 1):
        cells = min(_SIDE, image.shape[axis])
        each = min(_SEEN_A_CELL, image.shape[axis] // cells)
        taken = image.take(np.arange(cells * each) * image.shape[axis] // (cells * each), axis)
        image = taken.reshape(*image.shape[:axis], cells, each, *image.shape[axis + 1 :]).mean(axis + 1, np.float32)
    bands = image.reshape(-1, image.shape[2]).T
    return bands if len(bands) > MOST_BANDS else bands.mean(0, keepdims=True)


def _curve(image: Array) -> Array:
    some = image[..., image.shape[2] // 2, None] if image.shape[2] > MOST_BANDS else image
    patches = patches_of(some[None], 0, _PATCH_SAMPLES)[0]
    colours = Colours.fit(patches[::4])
    planes = np.empty((patches.shape[2], *patches.shape[:2]), np.int32)
    colours = Colours(np.zeros(1, int), np.full(1, 65535), colours.mean, colours.axes)
    coefficients = analyse(colours.planes(patches, planes)).reshape(-1)
    return expected_errors(coefficients[some_places(len(coefficients))]) / 4**colours.shift
