"""Pictures held as arrays: checking them, and taking them apart into planes."""

from dataclasses import dataclass

import cv2
import numpy as np

from eigenlens.errors import InputError
from eigenlens.frames import Array, Frame, Planes

MAX_PIXELS = 2**28
"""The most pixels that a frame may have: eight times 8K."""

_NATIVE_TYPES = (np.uint8, np.uint16, np.float32)


def check_size(name: str, height: int, width: int) -> None:
    """Refuse a picture that is empty or past the limit."""
    if not 0 < height * width <= MAX_PIXELS:
        raise InputError(f"{name}: is {width}×{height}, and a picture must have from 1 to {MAX_PIXELS:,} pixels")


def as_picture(name: str, samples: object) -> Array:
    """Return grey or RGB samples in the machine's byte order, with any alpha laid over white."""
    array = np.asarray(samples)
    if array.dtype.kind not in "buif" or not (array.ndim == 2 or (array.ndim == 3 and 1 <= array.shape[2] <= 4)):
        raise InputError(
            f"{name}: a picture must be numbers of shape (height, width) or (height, width, 1 to 4 channels), "
            f"not {array.dtype} of shape {array.shape}"
        )
    check_size(name, *array.shape[:2])
    if array.dtype == bool:
        array = array * np.uint8(255)
    array = array.astype(array.dtype.newbyteorder("="), copy=False)
    if array.ndim == 3 and array.shape[2] in (2, 4):
        array = _over_white(array[..., :-1], array[..., -1:])
    return array[..., 0] if array.ndim == 3 and array.shape[2] == 1 else array


def white_of(array: Array) -> float:
    """Return the sample value that stands for white: the type's own, or the usual scale that holds the data."""
    if array.dtype in (np.uint8, np.uint16):
        return float(np.iinfo(array.dtype).max)
    top = float(np.nanmax(array, initial=0))
    return next((white for white in (1.0, 255.0, 65535.0) if top <= white), top)


def _over_white(colours: Array, alpha: Array) -> Array:
    white = white_of(alpha)
    if alpha.min() == white:
        return colours
    shown = white - (white - colours.astype(np.float32)) * (alpha / np.float32(white))
    return (shown if colours.dtype.kind == "f" else shown.round()).astype(colours.dtype)


def half_size(plane: Array, shape: tuple[int, ...]) -> Array:
    """Return `plane` at half of `shape`, rounded up."""
    height, width = (shape[0] + 1) // 2, (shape[1] + 1) // 2
    return plane if plane.shape[:2] == (height, width) else cv2.resize(plane, (width, height))


def planes_of(pixels: Array, colour: bool) -> Planes:
    """Take a grey or RGB picture apart."""
    pixels = np.ascontiguousarray(pixels, None if pixels.dtype in _NATIVE_TYPES else np.float32)
    if pixels.ndim == 2:
        return Planes(pixels)
    luma = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    if not colour:
        return Planes(luma)
    small = half_size(pixels, pixels.shape)
    if small.dtype != np.uint8:  # deep data seldom fills its type, so colour is judged against the brightest sample
        small = cv2.convertScaleAbs(small, alpha=255 / (float(np.nanmax(small, initial=0)) or 1))
    _, red, blue = cv2.split(cv2.cvtColor(small, cv2.COLOR_RGB2YCrCb))
    return Planes(luma, (blue, red))


@dataclass
class ArrayFrame(Frame):
    """A frame whose pixels are at hand."""

    index: int
    time: float
    array: Array

    def pixels(self) -> Array:
        """Return the array itself."""
        return self.array

    def planes(self, colour: bool = True) -> Planes:
        """Return the array taken apart."""
        return planes_of(self.array, colour)
