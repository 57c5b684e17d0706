"""PSNR, and the peak that it is measured against."""

import math

import numpy as np
from numpy.typing import ArrayLike

from eigenlens.frames import Array, evenly
from eigenlens.pca.chunks import sample
from eigenlens.pca.passes import Stack

_PERCENTILE = 0.1  # left out at each end, so that one hot or dead pixel doesn't set the range
_MOST_NUMBERS = 2**24  # the percentiles of a larger stack are taken from evenly spaced samples


def value_range(stack: Stack) -> tuple[float, float]:
    """Return black and white: 0 and 255 for 8 bits, and otherwise the 0.1th and 99.9th percentiles."""
    if stack.dtype == np.uint8:
        return 0.0, 255.0
    places = evenly(stack.shape[0], math.ceil(_MOST_NUMBERS / math.prod(stack.shape[1:])))
    values = np.array([sample(stack, place) for place in places])
    low, high = np.percentile(np.nan_to_num(values), [_PERCENTILE, 100 - _PERCENTILE])
    return float(low), float(high)


def psnr(mean_squared_error: ArrayLike, peak: float) -> Array:
    """Return the peak signal-to-noise ratio in dB, which is infinite for no error.

    Examples
    --------
    >>> psnr([100, 0], peak=100).tolist()
    [20.0, inf]
    """
    with np.errstate(divide="ignore"):
        return 10 * np.log10(peak**2 / np.asarray(mean_squared_error, np.float64))
