"""Reading still images as a viewer shows them, at their full depth."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np
from PIL import ExifTags, Image
from PIL.ImageFile import ImageFile

from eigenlens.errors import InputError
from eigenlens.frames import Array
from eigenlens.media.hdr import HDR_TRANSFERS, standard_range
from eigenlens.media.layers import UnclearError, check_flat
from eigenlens.media.options import LayerOptions
from eigenlens.media.paths import IMAGE_SUFFIXES, is_image
from eigenlens.media.pictures import MAX_PIXELS, as_picture, check_size, reading_image, upright
from eigenlens.media.tiffs import open_tiff

# Pillow picks a decoder by content, and some of its others start programs, such as Ghostscript.
_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "PPM", "WEBP", "AVIF", "JPEG2000", "TGA")
_ANIMATED = ("GIF", "PNG", "WEBP", "AVIF")  # the further pictures in a phone's JPEG are previews and gain maps
_PLAIN_MODES = {"1", "L", "LA", "RGB", "RGBA", "I;16", "I;16B", "F"}
TIFF_STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_HEIC_BRANDS = (b"ftyphei", b"ftyphev", b"ftypmif1", b"ftypmsf1")
_PNG_DEPTH_BYTE = 24

if Image.MAX_IMAGE_PIXELS:  # Pillow's own limit would refuse a phone's 200 megapixels
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)


def list_images(folder: Path) -> list[Path]:
    """Return a folder's images in natural order, frame2 before frame10. Hidden and other files are passed over."""
    try:  # a link that leads nowhere is kept, so that it is reported
        paths = [path for path in folder.iterdir() if is_image(path) and (path.is_file() or not path.exists())]
    except OSError as error:
        raise InputError(f"{folder}: can't be read: {error.strerror}") from error
    if not paths:
        raise InputError(f"{folder}: holds no images ({', '.join(sorted(IMAGE_SUFFIXES))})")
    return sorted(paths, key=natural_key)


def natural_key(path: Path) -> tuple[list[int | str], str]:
    """Return what sorts frame2 before frame10."""
    parts = re.split(r"(\d+)", path.stem.casefold())
    return [int(part) if place % 2 else part for place, part in enumerate(parts)], path.name


def read_image(path: Path, layers: LayerOptions | None = None) -> Array:
    """Return one image as ``(height, width)`` grey or ``(height, width, 3)`` RGB samples.

    A file of several pictures is refused, unless `layers` picks one.
    """
    name, layers, kind = str(path), layers or LayerOptions(), kind_of(path)
    if kind == "tiff":
        with open_tiff(path, layers, alone=True) as frames:
            if len(frames) > 1:
                raise UnclearError(
                    f"{name}: is a stack of {len(frames):,} images; give it alone, or if they are planes in depth, "
                    f"pick one with --plane or project them with --plane max"
                )
            return frames.picture(name, 0)
    check_flat(name, layers)
    if kind == "heic":
        with reading_image(path):
            return as_picture(name, _heic_samples(path), layers.channel)
    with opened_image(path) as image:
        if is_animated(image):
            raise UnclearError(f"{name}: is an animation; give it alone, or save its frames as files")
        return shown_image(name, image, _deep_samples(path, image), layers.channel)


def kind_of(path: Path) -> str:
    """Return "tiff", "heic" or "other" by a file's first bytes, since names often lie."""
    with reading_image(path), path.open("rb") as file:
        start = file.read(32)
    if start.startswith(TIFF_STARTS):
        return "tiff"
    return "heic" if start[4:].startswith(_HEIC_BRANDS) and b"avi" not in start else "other"


@contextmanager
def opened_image(path: Path) -> Iterator[ImageFile]:
    """Open a file with Pillow, and check its size before any of it is decoded."""
    with reading_image(path), _header_of(path) as image:
        check_size(str(path), image.height, image.width)
        yield image


def _header_of(path: Path) -> ImageFile:
    try:
        return Image.open(path, formats=_FORMATS)
    except MemoryError as error:  # Pillow asks for as many bytes as a header says it has
        raise ValueError("its header is damaged") from error


def is_animated(image: Image.Image) -> bool:
    """Return whether an image has frames that follow each other."""
    return image.format in _ANIMATED and getattr(image, "is_animated", False)


def shown_image(name: str, image: Image.Image, samples: Array | None = None, channel: int | None = None) -> Array:
    """Return what an image shows, from `samples` if they have been decoded another way."""
    if samples is None and image.mode == "I":  # which is how Pillow holds 16-bit PGM
        samples = np.asarray(image).astype(np.uint16)
    elif samples is None and image.mode in _PLAIN_MODES and "transparency" not in image.info:
        samples = np.asarray(image)
    elif samples is None:
        colours = "L" if image.mode in ("1", "L") else "RGB"
        samples = np.asarray(image.convert(colours + "A" * image.has_transparency_data))
    return upright(as_picture(name, samples, channel), _orientation(image))


def _orientation(image: Image.Image) -> int:
    try:
        return image.getexif().get(ExifTags.Base.Orientation, 1)
    except (SyntaxError, ValueError):  # viewers show a picture whose EXIF is broken as it is stored
        return 1


def _deep_samples(path: Path, image: ImageFile) -> Array | None:
    """Decode what has more than the 8 bits a colour that Pillow would keep."""
    if image.format == "PNG" and (data := path.read_bytes())[_PNG_DEPTH_BYTE] == 16:
        return imagecodecs.png_decode(data)
    if image.format == "JPEG2000" and image.mode in ("RGB", "RGBA"):
        return imagecodecs.jpeg2k_decode(path.read_bytes())
    if image.format == "PPM" and image.mode == "RGB" and image.tile[0].codec_name == "ppm":
        tile: Any = image.tile[0]
        shape, start, white = (image.height, image.width, 3), tile.offset, tile.args[-1]
        return np.fromfile(path, ">u2", np.prod(shape), offset=start).reshape(shape) if white > 255 else None
    return None


def _heic_samples(path: Path) -> Array:
    """Decode the main picture. libheif turns it as the file says, which EXIF's orientation only repeats."""
    import pillow_heif

    image = pillow_heif.open_heif(path, convert_hdr_to_8bit=False)
    check_size(str(path), *image.size[::-1])
    samples, profile = np.array(image), image.info.get("nclx_profile") or {}
    transfer = profile.get("transfer_characteristics")
    if transfer in HDR_TRANSFERS and samples.dtype == np.uint16:
        return standard_range(as_picture(str(path), samples), transfer, profile["color_primaries"])
    return samples
