"""SSIM, the structural similarity of two pictures."""

import cv2
import numpy as np

from eigenlens.frames import Array

# As Wang, Bovik, Sheikh and Simoncelli define it.
_WINDOW, _WIDTH = 11, 1.5
_K1, _K2 = 0.01, 0.03


def ssim(first: Array, second: Array, peak: float) -> float:
    """Return the mean SSIM over all channels, and over all windows that lie inside the picture if any do."""
    margin = _WINDOW // 2 if min(first.shape[:2]) >= _WINDOW else 0
    inside = np.s_[margin : first.shape[0] - margin, margin : first.shape[1] - margin]
    a, b = (np.asarray(picture, np.float64) / peak for picture in (first, second))
    mean_a, mean_b, squares, products = (
        cv2.GaussianBlur(moment, (_WINDOW, _WINDOW), _WIDTH)[inside] for moment in (a, b, a * a + b * b, a * b)
    )
    cross, own = mean_a * mean_b, mean_a**2 + mean_b**2
    return float(
        np.mean((2 * cross + _K1**2) * (2 * (products - cross) + _K2**2) / ((own + _K1**2) * (squares - own + _K2**2)))
    )
