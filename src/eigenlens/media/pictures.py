"""Pictures held as arrays: checking them, and taking them apart into planes."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import cv2
import numpy as np

from eigenlens.errors import EigenlensError, InputError
from eigenlens.frames import Array, Frame, Planes
from eigenlens.media.layers import chosen

MAX_PIXELS = 2**28
"""The most pixels that a frame may have: eight times 8K."""
MAX_SAMPLES = 4 * MAX_PIXELS
"""The most samples that a frame may have in all its channels."""
MOST_COLOURS = 4
"""The most channels that a picture has, with alpha. A longer axis is something else."""

_NATIVE_TYPES = (np.uint8, np.uint16, np.float32)
_CODED_MODES = ("P", "PA", "CMYK", "YCbCr", "LAB", "HSV")


def check_mode(name: str, image: object) -> None:
    """Refuse a Pillow image whose array would be mistaken for grey or RGB."""
    if isinstance(mode := getattr(image, "mode", None), str) and mode in _CODED_MODES:
        raise InputError(f'{name}: is a Pillow image in mode {mode}; call .convert("RGB"), or np.asarray for its codes')


def check_size(name: str, height: int, width: int, channels: int = 1) -> None:
    """Refuse a picture that is empty or past the limit."""
    if not 0 < height * width <= MAX_PIXELS:
        raise InputError(f"{name}: is {width}×{height}, and a picture must have from 1 to {MAX_PIXELS:,} pixels")
    if height * width * channels > MAX_SAMPLES:
        raise InputError(f"{name}: is {width}×{height}×{channels}, past the limit of {MAX_SAMPLES:,} samples")


@contextmanager
def reading_image(name: object) -> Iterator[None]:
    """Turn whatever an image library raises on a bad file into an `InputError`."""
    try:
        yield
    except (EigenlensError, MemoryError, Warning):
        raise
    except Exception as error:  # the decoders share no base class
        known = {
            "DecompressionBombError": f"it is past the limit of {MAX_PIXELS:,} pixels",
            "UnidentifiedImageError": "it is damaged, or in no format that is known",
        }
        cause = known.get(type(error).__name__) or getattr(error, "strerror", None) or error
        raise InputError(f"{name}: can't be read as an image: {cause}") from error


def as_array(name: str, samples: object) -> Array:
    """Return anything that NumPy takes for an array as one. Masked values become NaN."""
    check_mode(name, samples)
    try:
        if np.ma.is_masked(samples):
            return np.ma.filled(np.ma.asarray(samples, np.float64), np.nan)
        return np.asarray(samples)
    except (ValueError, TypeError) as error:
        raise InputError(f"{name}: is no array of numbers: {error}") from error


def as_picture(name: str, samples: object, channel: int | None = None) -> Array:
    """Return grey or RGB samples in the machine's byte order: one `channel`, or all with any alpha laid over white."""
    array = as_array(name, samples)
    if array.dtype.kind not in "buif" or array.ndim not in (2, 3) or array.shape[2:] == (0,):
        raise InputError(
            f"{name}: a picture must be numbers of shape (height, width) or (height, width, channels), "
            f"not {array.dtype} of shape {array.shape}"
        )
    check_size(name, *array.shape[:2])
    if channel is not None or array.shape[2:] > (MOST_COLOURS,):
        layers = np.atleast_3d(array)
        array = layers[..., chosen(name, "channel", channel, layers.shape[2])]
    if array.dtype == bool:
        array = array * np.uint8(255)
    array = array.astype(array.dtype.newbyteorder("=") if array.itemsize <= 8 else np.float64, copy=False)
    if array.ndim == 3 and array.shape[2] in (2, 4):
        array = _over_white(array[..., :-1], array[..., -1:])
    return array[..., 0] if array.ndim == 3 and array.shape[2] == 1 else array


def looks_grey(picture: Array) -> bool:
    """Return whether a picture has no colour, however it is stored."""
    return picture.ndim == 2 or all(np.array_equal(picture[..., 0], picture[..., other]) for other in (1, 2))


def as_rgb(picture: Array) -> Array:
    """Return a grey or RGB picture as RGB."""
    return picture if picture.ndim == 3 else np.stack([picture] * 3, axis=-1)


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


def upright(samples: Array, orientation: int) -> Array:
    """Return a view of stored samples as shown under an EXIF orientation, from 1 to 8."""
    if orientation in (5, 6, 7, 8):
        samples = samples.swapaxes(0, 1)
    return samples[:: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1]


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
