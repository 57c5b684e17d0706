"""Which way objects travel, apart from the jitter of those that rest."""

import numpy as np

from eigenlens.frames import Array
from eigenlens.jit import kernel
from eigenlens.tracking.spans import Spans

_PURPOSEFUL = 0.7
_STRIDE, _LEAST_STRIDE = 0.1, 1.5  # in lengths, and in pixels


def over_ground(
    where: Array, drift: Array, axes: Array, lengths: Array, tracks: Spans, carried: bool
) -> tuple[Array, Array]:
    """Return places and `strides`: less the ground's drift, if the camera is `carried` or only that makes sense."""

    def purpose(strode: Array) -> float:
        """Return the share of all travel that goes towards one end of each object."""
        return np.abs(tracks.sum((strode * axes.conj()).real)).sum() / (np.abs(strode).sum() + 0.1)

    if carried:
        return where - drift, strides(where - drift, lengths, tracks)
    plain = strides(where, lengths, tracks)
    if drift.any() and purpose(plain) < _PURPOSEFUL:
        corrected = strides(where - drift, lengths, tracks)
        if purpose(corrected) > max(_PURPOSEFUL / 2, purpose(plain)):
            return where - drift, corrected
    return where, plain


def strides(where: Array, lengths: Array, tracks: Spans) -> Array:
    """Return each row's part of its track's travel, as a complex number of lengths.

    A stride counts only once the object is well away from where the last one ended, and goes to the row in which it
    was half done.
    """
    return _strides(where, lengths, tracks.starts, tracks.lasts)


@kernel
def _strides(where: Array, lengths: Array, starts: Array, lasts: Array) -> Array:
    out = np.zeros(len(where), np.complex128)
    for track in range(len(starts)):
        anchor, least = starts[track], max(_STRIDE * lengths[track], _LEAST_STRIDE)
        for row in range(starts[track] + 1, lasts[track] + 1):
            stride = where[row] - where[anchor]
            if abs(stride) >= least:
                middle = row
                while middle - 1 > anchor and abs(where[middle - 1] - where[anchor]) > abs(stride) / 2:
                    middle -= 1
                out[middle], anchor = stride / max(lengths[track], abs(stride)), row  # a leap counts as one length
    return out


def course(where: Array, strode: Array, tracks: Spans) -> Array:
    """Return the direction of travel as unit complex numbers: held while an object rests, and 0 if it never moves."""
    before, after = tracks.neighbours(strode != 0)
    earlier, later = tracks.around(1)
    step = where[later] - where[earlier]
    held = strode[before] + np.where(after - before <= 20, strode[after], 0)
    direction = np.where((np.abs(step) > 2 * _LEAST_STRIDE) & (held != 0), step, held)
    return direction / np.abs(direction).clip(1e-12)
