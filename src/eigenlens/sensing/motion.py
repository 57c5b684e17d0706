"""Optical flow, and warping by it."""

from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from eigenlens.frames import Array

_LEAST_SIDE = 32  # OpenCV's flow fails on smaller pictures, so they are padded
_PATCH = 8
_DESCENT_STEPS = 12


class Flow(NamedTuple):
    """How finely to estimate motion, by dense inverse search."""

    finest_scale: int
    """0 works down to full size, and 1 to half."""
    stride: int
    smoothing: int
    """Rounds of variational refinement."""

    def __call__(self, planes: Array, reference: Array) -> Array:
        """Return, for each pixel of `planes`, the step in x and y to its place in `reference`."""
        search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
        search.setFinestScale(self.finest_scale)
        search.setPatchSize(_PATCH)
        search.setPatchStride(self.stride)
        search.setVariationalRefinementIterations(self.smoothing)
        search.setGradientDescentIterations(_DESCENT_STEPS)
        height, width = planes.shape[1:]
        return search.calc(_bytes(planes[0]), _bytes(reference[0]), None)[:height, :width]


def warped(reference: Array, steps: Array) -> Array:
    """Return the planes of `reference` sampled a step away from each pixel."""
    places = _places(*reference.shape[1:]) + steps
    return np.stack(
        [cv2.remap(plane, places, None, cv2.INTER_LANCZOS4, borderMode=cv2.BORDER_REPLICATE) for plane in reference]
    )


def _bytes(plane: Array) -> Array:
    below, beside = (max(_LEAST_SIDE - side, 0) for side in plane.shape)
    return cv2.copyMakeBorder(cv2.convertScaleAbs(np.maximum(plane, 0)), 0, below, 0, beside, cv2.BORDER_REPLICATE)


@lru_cache(1)
def _places(height: int, width: int) -> Array:
    return np.dstack(np.meshgrid(np.arange(width), np.arange(height))).astype(np.float32)
