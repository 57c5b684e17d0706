"""What a file holds besides its picture and the metadata that PNG has a place for."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from PIL import Image

from eigenlens.errors import InputError

EXIF_MARK = b"Exif\0\0"

_JPEG_CARRIED_OVER = (EXIF_MARK, b"JFIF\0", b"ICC_PROFILE\0", b"http://ns.adobe.com/xap/1.0/\0", b"Adobe")
"""JPEG segments that have a place in PNG, or that say only how the samples were coded."""
_JPEG_END, _JPEG_INDEX_MARK, _JPEG_PICTURES = b"\xff\xd9", b"MPF\0", 0xB002
_WEBP_CARRIED_OVER = (b"VP8 ", b"VP8L", b"VP8X", b"ALPH", b"ANIM", b"ANMF", b"ICCP", b"EXIF", b"XMP ")
_JP2_CARRIED_OVER = (b"jP  ", b"ftyp", b"jp2c")
_JP2_PLAIN_HEADER_BYTES = 45  # of a box that holds only the size and the name of a colour space
_GIF_CARRIED_OVER = (b"!\xf9", b"!\xfe", b"!\xff\x0bNETSCAPE2.0", b",")
_HEIF_LAYER = re.compile(rb"auxC\0{4}(?![^\0]*(?:alpha|auxid:1)\0)|infe[\2\3]\0\0.{5,7}tmap", re.DOTALL)
"""An auxiliary image that is not alpha, or a gain map."""


def check_no_layers(path: Path) -> None:
    """Refuse AVIF or HEIC with a further image that belongs to the picture."""
    if _HEIF_LAYER.search(path.read_bytes()):
        raise InputError(f"{path}: holds a gain map or a depth map, which can't be kept; export it as JPEG or TIFF")


def leftovers(path: Path, image: Image.Image, *, whole: bool = False) -> tuple[bytes, bytes]:
    """Return the type of a private PNG chunk, and the parts of the file for it. `whole` adds a JPEG's metadata."""
    if image.format in ("JPEG", "MPO"):
        return b"jpEg", _jpeg_segments(image, whole) + _jpeg_trailer(path.read_bytes(), image)
    if image.format not in _WALKS:
        return b"", b""
    kind, walk = _WALKS[image.format]
    return kind, b"".join(walk(path.read_bytes()))


def previews_of(image: Image.Image) -> list[dict[str, Any]]:
    """Return a JPEG's entries for its further pictures, if all of those are smaller copies of the first."""
    others = getattr(image, "mpinfo", {}).get(_JPEG_PICTURES, [])[1:]
    return others if all("Thumbnail" in other["Attribute"]["MPType"] for other in others) else []


def _jpeg_segments(image: Any, whole: bool) -> bytes:
    return b"".join(
        bytes([0xFF, 0xFE if name == "COM" else 0xE0 + int(name[3:])]) + (len(data) + 2).to_bytes(2) + data
        for name, data in image.applist
        if whole or not (data.startswith(_JPEG_CARRIED_OVER) or data == image.info.get("comment"))
    )


def _jpeg_trailer(data: bytes, image: Image.Image) -> bytes:
    """Return what follows the picture, such as a depth map or a clip, less the previews."""
    for preview in sorted(previews_of(image), key=lambda entry: -entry["DataOffset"]):
        start = data.index(_JPEG_INDEX_MARK + image.info["mp"]) + len(_JPEG_INDEX_MARK) + preview["DataOffset"]
        if data.startswith(b"\xff\xd8", start):  # an editor may have left an index that is no longer true
            data = data[:start] + data[start + preview["Size"] :]
    place = 2
    while data[place + 1] != 0xDA:  # up to the first scan, since a thumbnail has an end marker too
        place += 2 + int.from_bytes(data[place + 2 : place + 4]) if data[place] == 0xFF != data[place + 1] else 1
    trailer = data[place:].partition(_JPEG_END)[2]
    return _JPEG_END + trailer if trailer.strip(b"\0\xff") else b""


def _webp_chunks(data: bytes) -> Iterator[bytes]:
    place, end = 12, min(8 + int.from_bytes(data[4:8], "little"), len(data))
    while place < end:
        size = int.from_bytes(data[place + 4 : place + 8], "little")
        start, place = place, place + 8 + size + size % 2
        if not data.startswith(_WEBP_CARRIED_OVER, start):
            yield data[start:place]
    yield data[place:]


def _jp2_boxes(data: bytes) -> Iterator[bytes]:
    place = 0 if data.startswith(_JP2_CARRIED_OVER, 4) else len(data)  # a bare code stream has no boxes
    while place < len(data):
        size, kind = int.from_bytes(data[place : place + 4]), data[place + 4 : place + 8]
        size = (int.from_bytes(data[place + 8 : place + 16]) if size == 1 else size) or len(data)
        if kind not in _JP2_CARRIED_OVER and (kind, size) != (b"jp2h", _JP2_PLAIN_HEADER_BYTES):
            yield data[place : place + size]
        place += size


def _gif_extensions(data: bytes) -> Iterator[bytes]:
    place = 13 + _gif_palette_bytes(data[10])
    while data.startswith((b"!", b","), place):
        start = place
        place += 11 + _gif_palette_bytes(data[place + 9]) if data.startswith(b",", place) else 2
        while place < len(data) and data[place]:
            place += 1 + data[place]
        place += 1
        if not data.startswith(_GIF_CARRIED_OVER, start):
            yield data[start:place]
    if data.startswith(b";", place):
        yield data[place + 1 :]


def _gif_palette_bytes(flags: int) -> int:
    return 6 << (flags & 7) if flags & 0x80 else 0


_WALKS: dict[str | None, tuple[bytes, Callable[[bytes], Iterator[bytes]]]] = {
    "WEBP": (b"weBp", _webp_chunks),
    "JPEG2000": (b"jpTk", _jp2_boxes),
    "GIF": (b"giFx", _gif_extensions),
}
