"""High dynamic range, as phones record it, brought to what an ordinary screen shows.

The curves and the levels of white are those of ITU-R BT.2100 and BT.2408.
"""

from functools import cache

import cv2
import numpy as np

from eigenlens.frames import Array

_PQ, _HLG, _BT2020 = 16, 18, 9  # as ITU-T H.273 numbers transfers and primaries
HDR_TRANSFERS = (_PQ, _HLG)

_WHITE_NITS, _HLG_PEAK_NITS, _PQ_PEAK_NITS = 203, 1000, 10_000
_KNEE = 0.5  # of white; light below it is left as it is, and all above it shares the rest of the scale
_GAMMA = 2.4
_TOP = 2**16 - 1
_BT2020_TO_BT709 = np.array([[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]])


def standard_range(picture: Array, transfer: int, primaries: int) -> Array:
    """Return 16-bit grey or RGB samples in BT.709, with their highlights compressed and not cut off."""
    if picture.ndim == 2 or primaries != _BT2020:
        return _signal_of_light()[_light_of_signal(transfer)][picture]
    return _signal_of_light()[cv2.transform(_light_of_signal(transfer)[picture], _BT2020_TO_BT709)]


@cache
def _light_of_signal(transfer: int) -> Array:
    signal = np.linspace(0, 1, _TOP + 1)
    light = (_pq_nits(signal) if transfer == _PQ else _hlg_nits(signal)) / _WHITE_NITS
    above = np.maximum(light - _KNEE, 0) / (1 - _KNEE)
    return np.rint(_TOP * (np.minimum(light, _KNEE) + (1 - _KNEE) * above / (1 + above))).astype(np.uint16)


@cache
def _signal_of_light() -> Array:
    return np.rint(_TOP * np.linspace(0, 1, _TOP + 1) ** (1 / _GAMMA)).astype(np.uint16)


def _pq_nits(signal: Array) -> Array:
    root = signal ** (32 / 2523)
    return _PQ_PEAK_NITS * (np.maximum(root - 107 / 128, 0) / (2413 / 128 - 2392 / 128 * root)) ** (8192 / 1305)


def _hlg_nits(signal: Array) -> Array:
    scene = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
    return _HLG_PEAK_NITS * scene**1.2
