"""Reading still images as a viewer shows them, at their full depth."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import imagecodecs
import numpy as np
import tifffile
from PIL import ExifTags, Image

from eigenlens.errors import EigenlensError, InputError
from eigenlens.frames import Array
from eigenlens.media.pictures import as_picture, check_size, white_of

TIFF_SUFFIXES = {".tif", ".tiff"}
IMAGE_SUFFIXES = TIFF_SUFFIXES | {".avif", ".bmp", ".gif", ".jp2", ".jpeg", ".jpg", ".png", ".webp"}
IMAGE_SUFFIXES |= {".pbm", ".pgm", ".pnm", ".ppm"}

_PNG_DEPTH_BYTE = 24
_PLAIN_MODES = {"1", "L", "LA", "RGB", "RGBA", "I", "I;16", "I;16B", "F"}


def list_images(folder: Path) -> list[Path]:
    """Return a folder's images in natural order, frame2 before frame10. Hidden and other files are passed over."""
    try:
        paths = [path for path in folder.iterdir() if path.suffix.lower() in IMAGE_SUFFIXES and path.name[0] != "."]
    except OSError as error:
        raise InputError(f"{folder}: can't be read: {error.strerror}") from error
    if not paths:
        raise InputError(f"{folder}: holds no images ({', '.join(sorted(IMAGE_SUFFIXES))})")
    return sorted(paths, key=natural_key)


def natural_key(path: Path) -> tuple[list[int | str], str]:
    """Return what sorts frame2 before frame10."""
    parts = re.split(r"(\d+)", path.stem.casefold())
    return [int(part) if place % 2 else part for place, part in enumerate(parts)], path.name


def read_image(path: Path) -> Array:
    """Return one image as ``(height, width)`` grey or ``(height, width, 3)`` RGB samples."""
    with reading_image(path):
        if path.suffix.lower() not in TIFF_SUFFIXES:
            return _read_with_pillow(path)
        with tifffile.TiffFile(path) as tiff:
            page = tiff.pages.first
            check_size(str(path), page.imagelength, page.imagewidth)
            return shown_tiff(str(path), page, page.asarray())


@contextmanager
def reading_image(path: Path) -> Iterator[None]:
    """Turn whatever an image library raises on a bad file into an `InputError`."""
    try:
        yield
    except EigenlensError:
        raise
    except Exception as error:  # the decoders share no base class
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{path}: can't be read as an image: {cause}") from error


def _read_with_pillow(path: Path) -> Array:
    with Image.open(path) as image:
        check_size(str(path), image.height, image.width)
        if image.format == "PNG" and (data := path.read_bytes())[_PNG_DEPTH_BYTE] == 16:
            samples = imagecodecs.png_decode(data)  # Pillow would cut colour to 8 bits
        elif image.mode in _PLAIN_MODES:
            samples = np.asarray(image)
        else:
            samples = np.asarray(image.convert("RGBA" if image.has_transparency_data else "RGB"))
        return upright(as_picture(str(path), samples), image.getexif().get(ExifTags.Base.Orientation, 1))


def shown_tiff(name: str, page: tifffile.TiffPage, samples: Array) -> Array:
    """Apply a TIFF page's tags to samples stored under them."""
    if page.axes.startswith("S"):
        samples = np.moveaxis(samples, 0, -1)
    if page.photometric == tifffile.PHOTOMETRIC.PALETTE:
        samples = (page.colormap.T >> 8).astype(np.uint8)[samples.astype(np.intp)]
    elif page.photometric == tifffile.PHOTOMETRIC.MINISWHITE:
        samples = ~samples if samples.dtype.kind in "bu" else -samples
    elif page.photometric == tifffile.PHOTOMETRIC.SEPARATED:
        paper = white_of(samples) - samples
        samples = (paper[..., :3] * paper[..., 3:4] / white_of(samples)).astype(samples.dtype)
    return upright(as_picture(name, samples), page.tags.valueof("Orientation", 1))


def upright(samples: Array, orientation: int) -> Array:
    """Return a view of stored samples as shown under an EXIF orientation, from 1 to 8."""
    if orientation in (5, 6, 7, 8):
        samples = samples.swapaxes(0, 1)
    return samples[:: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1]
