"""PNG and animated PNG. Every chunk is kept as it is, but for those that hold the samples."""

import logging
import struct
import zlib
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple

import imagecodecs
import numpy as np

from eigenlens.archive.layout import Form
from eigenlens.archive.originals.base import Contents, Fetch, Found, Kind, checked, packed_rows
from eigenlens.archive.records import Fields, blob, listed, numbers
from eigenlens.frames import Array

SIGNATURE = b"\x89PNG\r\n\x1a\n"
PALETTE = 3
COLOUR_TYPES = {1: 0, 2: 4, 3: 2, 4: 6}
"""PNG's name for each number of bands."""

_BANDS = {PALETTE: 1} | {colour: bands for bands, colour in COLOUR_TYPES.items()}
_SAMPLE_CHUNKS = (b"IDAT", b"fdAT")
_ANIMATION_CHUNKS = (b"acTL", b"fcTL")
_APPLE_OFFSETS = b"iDOT"  # an index into the compressed samples, which would be wrong for ours
_LEVEL = 1  # four times as fast as the usual 6, for files about a tenth larger
_CHUNK_BYTES = 1 << 20
_NO_FILTER, _AVERAGE_FILTER = 0, 3

# libpng says this of every interlaced file, and then reads it rightly.
logging.getLogger("imagecodecs").addFilter(lambda record: "Interlace handling" not in record.getMessage())


class Chunk(NamedTuple):
    """A chunk's type and data. An empty IDAT or fdAT stands for the next image."""

    kind: bytes
    data: bytes = b""


class PngHeader(NamedTuple):
    """All of a PNG file but its size and samples."""

    bits: int
    colour_type: int
    chunks: Sequence[Chunk]
    trailer: bytes = b""

    def to_bytes(self) -> bytes:
        """Return the header as the catalogue holds it."""
        chunks = listed(kind + blob(data) for kind, data in self.chunks)
        return numbers(self.bits, self.colour_type) + chunks + blob(self.trailer)

    @classmethod
    def from_bytes(cls, data: bytes) -> "PngHeader":
        """Undo `to_bytes`."""
        fields = Fields(data)
        bits, colour_type = fields.number(16), fields.number(6)
        return cls(bits, colour_type, [Chunk(fields.take(4), fields.blob()) for _ in fields.each()], fields.blob())


def describe_png(path: Path) -> Found:
    """Read a file's chunks, passing over its samples."""
    chunks: list[Chunk] = []
    images: list[tuple[tuple[int, int], list[tuple[int, int]]]] = []
    with path.open("rb") as file:
        found = _walk(file, path.stat().st_size)
        first = next(found)[0]
        if first.kind != b"IHDR":
            raise ValueError("it does not start as the PNG standard says")
        width, height, bits, colour_type, _, _, interlace = struct.unpack(">IIBBBBB", first.data)
        for chunk, span in found:
            if chunk.kind == b"fcTL":
                width, height = struct.unpack_from(">II", chunk.data, 4)
                chunks.append(Chunk(chunk.kind, chunk.data[4:]))
            elif chunk.kind in _SAMPLE_CHUNKS:
                if chunks[-1:] != [chunk]:
                    chunks.append(chunk)
                    images.append(((height, width), []))
                images[-1][1].append(span)
            elif chunk.kind != _APPLE_OFFSETS:
                chunks.append(chunk)
        header = PngHeader(bits, colour_type, chunks, file.read())
    if not images or colour_type not in _BANDS or bits not in (1, 2, 4, 8, 16):
        raise ValueError("it holds no image of a kind that PNG knows")
    kind = (_BANDS[colour_type], "uint16" if bits == 16 else "uint8", _needs_exactness(header))
    forms = tuple(checked(path, Form(height, width, *kind)) for (height, width), _ in images)
    readers = [
        partial(_read, path, spans, form, bits, interlace) for form, (_, spans) in zip(forms, images, strict=True)
    ]
    return Found(Contents(Kind.PNG, header.to_bytes(), forms), readers)


def _walk(file: BinaryIO, size: int) -> Iterator[tuple[Chunk, tuple[int, int]]]:
    """Yield the chunks before IEND, each with the offset and size of the compressed samples in it."""
    file.seek(len(SIGNATURE))
    while True:
        length, kind = struct.unpack(">I4s", file.read(8).ljust(8))
        start = file.tell()
        if start + length + 4 > size:
            raise ValueError("it ends early")
        if kind in _SAMPLE_CHUNKS:
            serial = 4 * (kind == b"fdAT")
            file.seek(start + length + 4)
            yield Chunk(kind), (start + serial, max(length - serial, 0))
            continue
        data = file.read(length)
        if zlib.crc32(kind + data) != int.from_bytes(file.read(4)):
            raise ValueError(f"its {kind.decode('latin-1')!r} chunk is damaged")
        if kind == b"IEND":
            return
        yield Chunk(kind, data), (start, 0)


def _needs_exactness(header: PngHeader) -> bool:
    """Tell whether a small error would show as a large one: in indices, in a transparent colour, in blended frames."""
    blended = header.colour_type >= 4 and any(kind == b"fcTL" and data[-1] for kind, data in header.chunks)
    return header.colour_type == PALETTE or header.bits < 8 or blended or b"tRNS" in dict(header.chunks)


def _read(path: Path, spans: Sequence[tuple[int, int]], form: Form, bits: int, interlace: int) -> Array:
    """Decode the samples as a PNG without palette or transparency, so that the decoder has nothing to expand."""
    with path.open("rb") as file:
        data = b"".join(file.read(size) for offset, size in spans if file.seek(offset))
    plain = _opening(form, bits, COLOUR_TYPES[form.bands], interlace) + _chunk(b"IDAT", data) + _chunk(b"IEND", b"")
    samples = imagecodecs.png_decode(plain)
    return samples if bits >= 8 else samples >> (8 - bits)


def write_png(file: BinaryIO, contents: Contents, fetch: Fetch) -> None:
    """Write a file from its header and images."""
    header, images, serial = PngHeader.from_bytes(contents.header), 0, 0
    if sum(kind in _SAMPLE_CHUNKS for kind, _ in header.chunks) != len(contents.forms):
        raise ValueError("its chunks and images don't match")
    file.write(_opening(contents.forms[0], header.bits, header.colour_type))
    for kind, data in header.chunks:
        parts = [data]
        if kind in _SAMPLE_CHUNKS:
            stream = _compressed(fetch(images), header)
            parts = [stream[start : start + _CHUNK_BYTES] for start in range(0, len(stream), _CHUNK_BYTES)]
            images += 1
        for part in parts:
            numbered = kind in (b"fcTL", b"fdAT")
            file.write(_chunk(kind, serial.to_bytes(4) + part if numbered else part))
            serial += numbered
    file.write(_chunk(b"IEND", b"") + header.trailer)


def png_page(contents: Contents, page: int) -> Contents:
    """Return one frame of an animation as a file of its own."""
    header = PngHeader.from_bytes(contents.header)
    chunks = [chunk for chunk in header.chunks if chunk.kind not in (*_ANIMATION_CHUNKS, b"fdAT")]
    return Contents(Kind.PNG, header._replace(chunks=chunks).to_bytes(), (contents.forms[page],))


def _compressed(samples: Array, header: PngHeader) -> bytes:
    rows = packed_rows(samples, header.bits, ">")
    lines = np.empty((len(rows), 1 + rows.shape[1]), np.uint8)
    if header.colour_type == PALETTE or header.bits < 8:
        lines[:, 0], lines[:, 1:] = _NO_FILTER, rows
    else:
        step, left, above = samples.shape[2] * samples.itemsize, np.zeros_like(rows), np.zeros_like(rows)
        left[:, step:], above[1:] = rows[:, :-step], rows[:-1]
        lines[:, 0], lines[:, 1:] = _AVERAGE_FILTER, rows - ((left & above) + ((left ^ above) >> 1))
    return imagecodecs.deflate_encode(lines, _LEVEL)


def _opening(form: Form, bits: int, colour_type: int, interlace: int = 0) -> bytes:
    fields = struct.pack(">IIBBBBB", form.width, form.height, bits, colour_type, 0, 0, interlace)
    return SIGNATURE + _chunk(b"IHDR", fields)


def _chunk(kind: bytes, data: bytes) -> bytes:
    return b"".join((len(data).to_bytes(4), kind, data, zlib.crc32(data, zlib.crc32(kind)).to_bytes(4)))
