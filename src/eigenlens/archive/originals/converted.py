"""Formats that can't be written again from their samples, such as JPEG. They return as PNG, and CMYK as TIFF."""

import io
import re
import struct
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, suppress
from functools import lru_cache, partial
from pathlib import Path

import imagecodecs
import numpy as np
from PIL import Image, ImageSequence

from eigenlens.archive.layout import Form
from eigenlens.archive.originals.base import MOST_IMAGE_BYTES, Contents, Found, Kind, Reader, checked, size_of
from eigenlens.archive.originals.leftovers import EXIF_MARK, check_no_layers, leftovers, previews_of
from eigenlens.archive.originals.png import COLOUR_TYPES, PALETTE, Chunk, PngHeader
from eigenlens.archive.originals.tiff_header import CMYK, Code, TiffHeader, plain_page
from eigenlens.archive.originals.tiff_tags import UNDEFINED, Dialect, DirectoryReader, Tag
from eigenlens.errors import InputError
from eigenlens.frames import Array
from eigenlens.media.pictures import check_size
from eigenlens.media.stills import kind_of, opened_image

_MODES = {"1": 1, "L": 1, "P": 1, "LA": 2, "RGB": 3, "RGBA": 4, "CMYK": 4}
_REST_TAG = 65000
"""A private tag for a file's `leftovers`."""
_EXIF_STORAGE_TAGS = (*range(256, 260), 262, 273, 277, 278, 279, 284, *range(529, 533))
_WIDE_COLOURS = re.compile(rb"colrnclx\0([\4-\26])\0([^\0\2])")
"""The primaries and the transfer curve of AVIF or HEIC that is not sRGB."""
_METRES_AN_INCH = 0.0254


def describe_converted(path: Path) -> Found:
    """Describe a file that Pillow reads."""
    with _opened(path) as image:
        if image.format in ("AVIF", "HEIF"):
            check_no_layers(path)
        if getattr(image, "n_frames", 1) > 1 and image.format != "MPO":
            return _describe_animation(path, image)
        (form, reader), previews = _samples_of(path, image), bool(previews_of(image))
        if image.mode == "CMYK":
            return Found(Contents(Kind.TIFF, _tiff_header(path, image, form), (form,), True), [reader], previews)
        chunks = [*_metadata(path, image), *_colours(image), Chunk(b"IDAT")]
        bits = 1 if image.mode == "1" else 8 * np.dtype(form.dtype).itemsize
        header = PngHeader(bits, PALETTE if image.mode == "P" else COLOUR_TYPES[form.bands], chunks)
        return Found(Contents(Kind.PNG, header.to_bytes(), (form,), True), [reader], previews)


def _opened(path: Path) -> AbstractContextManager[Image.Image]:
    if kind_of(path) != "heic":
        return opened_image(path)
    from pillow_heif import HeifImageFile

    image = HeifImageFile(path)  # type: ignore[no-untyped-call]
    check_size(str(path), image.height, image.width)
    return image


def _samples_of(path: Path, image: Image.Image) -> tuple[Form, Reader]:
    """Return the form and the reader. Pillow cuts some deep samples to 8 bits, and those must not pass unseen."""
    if image.format == "JPEG2000" and image.mode not in ("P", "PA", "CMYK"):
        samples = np.atleast_3d(_decode_jpeg2000(path))
        if samples.dtype.kind == "u":
            form = Form(image.height, image.width, samples.shape[2], samples.dtype.name)
            return checked(path, form), partial(_decode_jpeg2000, path)
    elif image.mode in _MODES and not _is_cut(path, image):
        exact = image.mode in ("1", "P") or "transparency" in image.info
        return Form(image.height, image.width, _MODES[image.mode], "uint8", exact), partial(_decode, path)
    raise InputError(f"{path}: has samples that can't be kept as this {image.format} stores them; save it as TIFF")


def _is_cut(path: Path, image: Image.Image) -> bool:
    if image.format == "AVIF":
        depth = re.search(rb"pixi\0{4}[\1-\4](.)", path.read_bytes(), re.DOTALL)
        return bool(depth and depth[1] != b"\x08")
    if image.format == "PPM":  # as text, which Pillow rescales
        return image.mode != "1" and image.tile[0].args[-1] != 255  # type: ignore[attr-defined]
    return image.info.get("bit_depth", 8) > 8


def _decode(path: Path) -> Array:
    with _opened(path) as image:
        return np.asarray(image)


def _decode_jpeg2000(path: Path) -> Array:
    return imagecodecs.jpeg2k_decode(path.read_bytes())


def _colours(image: Image.Image) -> Iterator[Chunk]:
    """Yield the palette and the transparent colour."""
    clear = image.info.get("transparency")
    if image.mode == "P":
        yield Chunk(b"PLTE", bytes(image.getpalette() or ()).ljust(3 * 256, b"\0"))
        alpha = bytes((image.getpalette("RGBA") or [])[3::4])
        if clear is not None or min(alpha, default=255) < 255:
            yield Chunk(b"tRNS", b"\xff" * clear + b"\0" if isinstance(clear, int) else clear or alpha)
    elif image.mode == "L" and isinstance(clear, int):
        yield Chunk(b"tRNS", clear.to_bytes(2))


def _metadata(path: Path, image: Image.Image) -> Iterator[Chunk]:
    if profile := image.info.get("icc_profile"):
        yield Chunk(b"iCCP", b"ICC profile\0\0" + zlib.compress(profile))
    elif image.format in ("AVIF", "HEIF") and (space := _WIDE_COLOURS.search(path.read_bytes())):
        yield Chunk(b"cICP", space[1] + space[2] + b"\0\1")
    if exif := image.info.get("exif"):
        yield Chunk(b"eXIf", exif.removeprefix(EXIF_MARK))
    if (dots := image.info.get("dpi")) and all(0 < count < 2**31 * _METRES_AN_INCH for count in dots):
        yield Chunk(b"pHYs", struct.pack(">IIB", *(round(count / _METRES_AN_INCH) for count in dots), 1))
    if xmp := image.info.get("xmp"):
        yield Chunk(b"iTXt", b"XML:com.adobe.xmp" + bytes(5) + _as_bytes(xmp))
    if comment := image.info.get("comment"):
        yield Chunk(b"tEXt", b"Comment\0" + _as_bytes(comment).replace(b"\0", b""))
    if (rest := Chunk(*leftovers(path, image))).data:
        yield rest


def _as_bytes(text: str | bytes) -> bytes:
    return text.encode() if isinstance(text, str) else text


def _tiff_header(path: Path, image: Image.Image, form: Form) -> bytes:
    """Return the header of a CMYK TIFF, whose tags start from those of the EXIF data."""
    dialect, tags, whole = Dialect(), None, "exif" in image.info
    with suppress(KeyError, ValueError, IndexError):  # then damaged EXIF data is kept among the other segments
        exif = DirectoryReader(io.BytesIO(image.info["exif"].removeprefix(EXIF_MARK)))
        dialect, tags, whole = exif.dialect, exif.chain()[0], False
    page = plain_page(dialect, form, CMYK)
    if tags:
        tags.drop(*_EXIF_STORAGE_TAGS)
        tags.put(*page.tags)
        page = tags
    if "dpi" in image.info and not page.find(282):
        for code, dots in zip((282, 283), image.info["dpi"], strict=True):
            page.put(Tag(code, 5, dialect.pack("II", round(100 * dots), 100)))
    rest = leftovers(path, image, whole=whole or "comment" in image.info)[1]
    for code, value in [
        (Code.ICC, image.info.get("icc_profile")),
        (Code.XMP, image.info.get("xmp")),
        (_REST_TAG, rest),
    ]:
        if value:
            page.put(Tag(code, UNDEFINED, _as_bytes(value)))
    return TiffHeader(dialect, [page]).to_bytes()


def _describe_animation(path: Path, image: Image.Image) -> Found:
    """Describe the frames as they are shown, for an animated PNG with the same timing."""
    count = image.n_frames  # type: ignore[attr-defined]
    if _is_cut(path, image) or image.format not in ("GIF", "WEBP", "AVIF"):
        raise InputError(f"{path}: holds {count:,} images, which can't be kept from {image.format}; save it as TIFF")
    bands = 4 if image.has_transparency_data or image.format == "GIF" else 3
    form = Form(image.height, image.width, bands, "uint8", exact=image.format == "GIF")
    if count * size_of(form) > MOST_IMAGE_BYTES // 2:
        raise InputError(f"{path}: its frames take over {MOST_IMAGE_BYTES // 2:,} bytes; save them as files")
    plays = image.info.get("loop", int(image.format == "GIF"))
    chunks = [*_metadata(path, image), Chunk(b"acTL", struct.pack(">II", count, plays))]
    for place, frame in enumerate(ImageSequence.Iterator(image)):
        frame.load()  # which is when a WebP tells its duration
        milliseconds = round(frame.info.get("duration", 0))
        delay = (milliseconds, 1000) if milliseconds <= 0xFFFF else (min(milliseconds // 100, 0xFFFF), 10)
        chunks.append(Chunk(b"fcTL", struct.pack(">IIIIHHBB", form.width, form.height, 0, 0, *delay, 0, 0)))
        chunks.append(Chunk(b"fdAT" if place else b"IDAT"))
    header, stamp = PngHeader(8, COLOUR_TYPES[bands], chunks).to_bytes(), path.stat().st_mtime_ns
    readers = [partial(_frame, path, stamp, "RGBA"[:bands], place) for place in range(count)]
    return Found(Contents(Kind.PNG, header, (form,) * count, True), readers)


def _frame(path: Path, stamp: int, mode: str, place: int) -> Array:
    return _frames(path, stamp, mode)[place]


@lru_cache(maxsize=4)
def _frames(path: Path, stamp: int, mode: str) -> list[Array]:
    """Decode a whole animation, since each frame builds on the last. `stamp` keeps an edited file from being reused."""
    with _opened(path) as image:
        return [np.asarray(frame.convert(mode)) for frame in ImageSequence.Iterator(image)]
