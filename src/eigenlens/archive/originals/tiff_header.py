"""What an archive keeps of a TIFF file, and writing the file from it."""

from collections.abc import Iterator
from enum import IntEnum
from typing import BinaryIO, NamedTuple

import imagecodecs
import numpy as np

from eigenlens.archive.layout import Form
from eigenlens.archive.originals.base import MOST_IMAGES, Contents, Fetch, Kind, packed_rows, size_of
from eigenlens.archive.originals.tiff_tags import LONG, SHORT, SUB_IMAGES, Dialect, Directory, write_chain
from eigenlens.archive.records import Fields, blob, listed, numbers
from eigenlens.frames import Array

UNCOMPRESSED, DEFLATE = 1, 8
MIN_IS_BLACK, RGB, PALETTE, CMYK, YCBCR = 1, 2, 3, 5, 6
SEPARATE_PLANES = 2

_STRIP_BYTES = 1 << 18
_LEVEL = 1  # three times as fast as the usual 6, for files about a twentieth larger
_CLASSIC_BYTES = (1 << 32) - (1 << 26)  # what 32-bit offsets reach, less room for directories and padding
_LARGEST_TILE = 1 << 12


class Code(IntEnum):
    """The numbers of the tags that eigenlens looks at."""

    WIDTH = 256
    HEIGHT = 257
    BITS = 258
    COMPRESSION = 259
    PHOTOMETRIC = 262
    FILL_ORDER = 266
    DESCRIPTION = 270
    STRIP_OFFSETS = 273
    BANDS = 277
    ROWS_PER_STRIP = 278
    STRIP_BYTES = 279
    PLANAR = 284
    PREDICTOR = 317
    TILE_WIDTH = 322
    TILE_HEIGHT = 323
    TILE_OFFSETS = 324
    TILE_BYTES = 325
    EXTRA_SAMPLES = 338
    SAMPLE_FORMAT = 339
    XMP = 700
    DEPTH = 32997
    ICC = 34675
    NO_DATA = 42113


class TiffHeader(NamedTuple):
    """All of a TIFF file but its samples. A directory holds an image if it has a Compression tag."""

    dialect: Dialect
    chain: list[Directory]
    trailer: bytes = b""
    """What some instruments append to the file."""

    def directories(self) -> list[Directory]:
        """Return the pages, and after them their sub-images, such as a pyramid's levels."""
        found = list(self.chain)
        for directory in found:
            found += directory.children.get(SUB_IMAGES, ())
        return found

    def pages(self) -> list[Directory]:
        """Return the directories that hold images."""
        return [directory for directory in self.directories() if directory.find(Code.COMPRESSION)]

    def to_bytes(self) -> bytes:
        """Return the header as the catalogue holds it."""
        chain = listed(page.to_bytes() for page in self.chain)
        return numbers(self.dialect.order == ">", self.dialect.big) + chain + blob(self.trailer)

    @classmethod
    def from_bytes(cls, data: bytes) -> "TiffHeader":
        """Undo `to_bytes`."""
        fields = Fields(data)
        dialect = Dialect("<>"[fields.number(1)], bool(fields.number(1)))
        return cls(dialect, [Directory.from_fields(fields) for _ in fields.each(MOST_IMAGES)], fields.blob())


def plain_page(dialect: Dialect, form: Form, photometric: int | None = None) -> Directory:
    """Return the least that describes an image."""
    photometric = photometric or (RGB if form.bands in (3, 4) else MIN_IS_BLACK)
    dtype, extra = np.dtype(form.dtype), form.bands - {MIN_IS_BLACK: 1, RGB: 3, CMYK: 4}[photometric]
    values: dict[int, list[int]] = {
        Code.BITS: [8 * dtype.itemsize] * form.bands,
        Code.COMPRESSION: [DEFLATE],
        Code.PHOTOMETRIC: [photometric],
        Code.BANDS: [form.bands],
        Code.EXTRA_SAMPLES: [0] * extra,
        Code.SAMPLE_FORMAT: [2] * form.bands * (dtype.kind == "i"),
    }
    return Directory([dialect.tag(code, SHORT, *items) for code, items in values.items() if items])


def tiff_pages(contents: Contents) -> Iterator[Contents]:
    """Yield each image of a file as a TIFF of its own, with its tags but for the description of the whole stack."""
    if contents.kind == Kind.TIFF:
        header = TiffHeader.from_bytes(contents.header)
        dialect, pages = header.dialect, iter(header.pages())
    else:
        dialect, pages = Dialect(), (plain_page(Dialect(), form) for form in contents.forms)
    for place, (page, form) in enumerate(zip(pages, contents.forms, strict=True)):
        page.children.pop(SUB_IMAGES, None)
        if place == 0:
            page.drop(Code.DESCRIPTION)
        yield Contents(Kind.TIFF, TiffHeader(dialect, [page]).to_bytes(), (form,))


def write_tiff(file: BinaryIO, contents: Contents, fetch: Fetch) -> None:
    """Write all samples without a gap, as ImageJ needs them, and then the directories."""
    header = TiffHeader.from_bytes(contents.header)
    large = sum(map(size_of, contents.forms)) + len(contents.header) > _CLASSIC_BYTES
    dialect = Dialect(header.dialect.order, header.dialect.big or large)
    file.write(dialect.opening(0))
    for place, (page, _) in enumerate(zip(header.pages(), contents.forms, strict=True)):
        _write_samples(file, dialect, page, fetch(place))
    first = write_chain(file, dialect, header.chain)[0]
    file.write(header.trailer)
    file.seek(0)
    file.write(dialect.opening(first))


def _write_samples(file: BinaryIO, dialect: Dialect, page: Directory, samples: Array) -> None:
    """Append a page's strips or tiles, and give it the tags that say where they are."""
    bits, compression, planar, *tile = (
        dialect.values(page.find(code), 1)[0]
        for code in (Code.BITS, Code.COMPRESSION, Code.PLANAR, Code.TILE_HEIGHT, Code.TILE_WIDTH)
    )
    if not 0 < bits <= 8 * samples.itemsize:
        raise ValueError("its tags and samples don't match")
    height, width, bands = samples.shape
    tiled = all(1 < side <= _LARGEST_TILE for side in tile) and tile[0] * tile[1] * bands <= 16 * samples.size + 2**22
    rows, columns = tile if tiled else (min(max(_STRIP_BYTES // samples[0].nbytes, 1), height), width)
    differenced = compression == DEFLATE and bits == 8 * samples.itemsize
    offsets, sizes = [], []
    for plane in np.split(samples, bands if planar == SEPARATE_PLANES else 1, axis=2):
        for segment in _segments(plane, rows, columns, padded=tiled):
            data = packed_rows(
                imagecodecs.delta_encode(segment, axis=1) if differenced else segment, bits, dialect.order
            )
            offsets.append(file.tell())
            sizes.append(file.write(imagecodecs.deflate_encode(data, _LEVEL) if compression == DEFLATE else data.data))
    page.put(dialect.tag(Code.WIDTH, LONG, width), dialect.tag(Code.HEIGHT, LONG, height))
    if differenced:
        page.put(dialect.tag(Code.PREDICTOR, SHORT, 2))
    if not tiled:
        page.drop(Code.TILE_HEIGHT, Code.TILE_WIDTH)
        page.put(dialect.tag(Code.ROWS_PER_STRIP, LONG, rows))
    where, how_long = (Code.TILE_OFFSETS, Code.TILE_BYTES) if tiled else (Code.STRIP_OFFSETS, Code.STRIP_BYTES)
    page.put(dialect.tag(where, dialect.offset_type, *offsets), dialect.tag(how_long, dialect.offset_type, *sizes))


def _segments(plane: Array, rows: int, columns: int, *, padded: bool) -> Iterator[Array]:
    for top in range(0, plane.shape[0], rows):
        for left in range(0, plane.shape[1], columns):
            part = plane[top : top + rows, left : left + columns]
            missing = ((0, rows - part.shape[0]), (0, columns - part.shape[1]), (0, 0))
            yield np.ascontiguousarray(np.pad(part, missing) if padded else part)
