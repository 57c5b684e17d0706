"""Taking a TIFF file apart into its images and its tags."""

import math
import re
from functools import partial
from itertools import accumulate
from pathlib import Path

import numpy as np
import tifffile

from eigenlens.archive.layout import Form
from eigenlens.archive.originals.base import (
    MOST_IMAGES,
    MOST_METADATA,
    Contents,
    Found,
    Kind,
    Reader,
    checked,
    read_span,
    size_of,
)
from eigenlens.archive.originals.tiff_header import (
    DEFLATE,
    PALETTE,
    RGB,
    SEPARATE_PLANES,
    UNCOMPRESSED,
    YCBCR,
    Code,
    TiffHeader,
)
from eigenlens.archive.originals.tiff_tags import SHORT, Dialect, Directory, DirectoryReader
from eigenlens.archive.originals.verbatim import Block, describe_blocks, read_block
from eigenlens.errors import InputError
from eigenlens.frames import Array
from eigenlens.media.tiff_segments import page_samples

# Where and how the samples were stored: sizes, strips, tiles, free space, and the settings of fax, JPEG and LERC.
_STORAGE_TAGS = (256, 257, 266, 273, 278, 279, 288, 289, 292, 293, 317, 324, 325, 347, *range(512, 522), 50674)
_SUBSAMPLING = 530
_YCBCR_TAGS = (529, _SUBSAMPLING, 531, 532)
_JPEG = (6, 7, 33007, 34892)
_STK_PLANES = 33629
_OFFSET_TAGS = {34412: "Zeiss LSM", _STK_PLANES: "MetaMorph STK", 33560: "Olympus SIS", 65420: "Hamamatsu NDPI"}
"""Tags whose values point into the file, and so hold only if nothing moves."""
_PADDING_BYTES = 1024  # that a writer may leave unused around each page
_MICRO_MANAGER = (54773648).to_bytes(4, "little")
_SCAN_IMAGE = (117637889).to_bytes(4, "little")


class _Page:
    """What a directory's tags say of its samples."""

    def __init__(self, path: Path, dialect: Dialect, directory: Directory) -> None:
        self.path, self.dialect, self.directory = path, dialect, directory
        tiled = directory.find(Code.TILE_OFFSETS) is not None
        self.offsets = dialect.values(directory.find(Code.TILE_OFFSETS if tiled else Code.STRIP_OFFSETS))
        self.sizes = dialect.values(directory.find(Code.TILE_BYTES if tiled else Code.STRIP_BYTES))
        self.bits, self.planar = self[Code.BITS], self[Code.PLANAR] == SEPARATE_PLANES
        kind = {1: "uint", 2: "int", 3: "float", 4: "uint"}.get(self[Code.SAMPLE_FORMAT], "complex")
        dtype = f"{kind}{max(1 << (self.bits - 1).bit_length(), 8)}"
        exact = self[Code.PHOTOMETRIC] == PALETTE or self.bits < 8
        self.form = checked(path, Form(self[Code.HEIGHT], self[Code.WIDTH], self[Code.BANDS], dtype, exact))
        self.block = None if tiled else self._block()
        self.end = max(map(sum, zip(self.offsets, self.sizes, strict=True)))
        if self.block:  # some writers count a whole last strip
            self.end = self.block.offset + size_of(self.form)

    def __getitem__(self, code: int) -> int:
        return self.dialect.values(self.directory.find(code), 1)[0]

    def _block(self) -> Block | None:
        """Return where the samples lie, if they do so plainly and in one stretch."""
        coded = any(self[code] != 1 for code in (Code.COMPRESSION, Code.PREDICTOR, Code.FILL_ORDER, Code.DEPTH))
        if coded or self.bits not in (8, 16) or self[Code.PHOTOMETRIC] == YCBCR or not self.offsets[0]:
            return None
        joined = list(accumulate(self.sizes[:-1], initial=self.offsets[0])) == self.offsets
        whole = sum(self.sizes) >= size_of(self.form)
        return Block(self.offsets[0], self.form, self.dialect.order == ">", self.planar) if joined and whole else None

    def reader(self) -> Reader:
        """Return what reads the samples."""
        if self.block:
            return partial(read_block, self.path, self.block)
        if len(set(self.dialect.values(self.directory.find(Code.BITS)))) > 1 or self[Code.DEPTH] > 1:
            raise InputError(f"{self.path}: has bands of unlike depths, or is tiled in depth; save it as a plain stack")
        if self.bits not in (8, 16) and self.form.dtype.startswith("int"):
            raise InputError(f"{self.path}: has signed samples of {self.bits} bits; save it with 8 or 16")
        return partial(_decode, self.path, self.directory.offset)

    def guarded_form(self, reader: Reader) -> Form:
        """Return the form, with loss barred if some samples have the value that GDAL reserves for missing data."""
        tag = self.directory.find(Code.NO_DATA)
        value = tag and re.fullmatch(rb"\s*(-?\d+)(\.0*)?\s*\0*", tag.value)
        return self.form._replace(exact=True) if value and (reader() == int(value[1])).any() else self.form

    def forget_storage(self) -> None:
        """Leave in the directory only what stays true when the samples are written again."""
        compression = self[Code.COMPRESSION]
        if compression in _JPEG and self[Code.PHOTOMETRIC] == YCBCR and not self.planar:  # the decoder gives RGB
            self.directory.drop(*_YCBCR_TAGS)
            self.directory.put(self.dialect.tag(Code.PHOTOMETRIC, SHORT, RGB))
        if self.directory.find(_SUBSAMPLING):  # every decoder gives whole bands
            self.directory.put(self.dialect.tag(_SUBSAMPLING, SHORT, 1, 1))
        self.directory.put(self.dialect.tag(Code.COMPRESSION, SHORT, UNCOMPRESSED if compression == 1 else DEFLATE))
        self.directory.drop(*_STORAGE_TAGS)


def describe_tiff(path: Path) -> Found:
    """Read a file's directories."""
    with path.open("rb") as file:
        start, directories = file.read(20), DirectoryReader(file)
        header = TiffHeader(directories.dialect, directories.chain())
    pages, size = _pages_of(path, header), path.stat().st_size
    vendor = next((name for code, name in _OFFSET_TAGS.items() if pages[0].directory.find(code)), None)
    unclaimed = size - directories.used - sum(sum(page.sizes) for page in pages)
    hides_images = unclaimed >= size_of(pages[0].form) and all(page.block for page in pages)
    planes = _planes_claimed(pages[0]) if hides_images else 1
    hides_more = hides_images and (planes > len(pages) or unclaimed > _PADDING_BYTES * len(pages))
    if vendor or hides_more or start[8:12] == _MICRO_MANAGER or start[16:20] == _SCAN_IMAGE:
        return _describe_in_place(path, pages, planes, vendor or "microscope's")
    end = max(directories.end, *(page.end for page in pages))
    if not 0 <= size - end <= MOST_METADATA:
        raise ValueError("it ends early" if size < end else f"{size - end:,} bytes follow its last image")
    readers, trailer = [page.reader() for page in pages], read_span(path, end, size - end)
    forms = tuple(page.guarded_form(reader) for page, reader in zip(pages, readers, strict=True))
    for page in pages:
        page.forget_storage()
    return Found(Contents(Kind.TIFF, header._replace(trailer=trailer * any(trailer)).to_bytes(), forms), readers)


def _pages_of(path: Path, header: TiffHeader) -> list[_Page]:
    pages = []
    for directory in header.directories():
        if directory.find(Code.STRIP_OFFSETS) or directory.find(Code.TILE_OFFSETS):
            pages.append(_Page(path, header.dialect, directory))
        elif directory.find(Code.COMPRESSION):
            raise ValueError("a page does not say where its samples are")
    if not pages:
        raise ValueError("it has no pages")
    return pages


def _planes_claimed(first: _Page) -> int:
    """Count the images that the first directory speaks for, as ImageJ, MetaMorph and tifffile write large stacks."""
    text = getattr(first.directory.find(Code.DESCRIPTION), "value", b"")
    if tag := first.directory.find(_STK_PLANES):
        return len(tag.value) // 8
    if images := re.match(rb"ImageJ=.*?\bimages=(\d+)", text, re.DOTALL):
        return int(images[1])
    if b'"truncated": true' in text and (shape := re.search(rb'"shape": \[([\d, ]+)\]', text)):
        return math.prod(map(int, shape[1].split(b","))) // first.form.samples
    return 1


def _describe_in_place(path: Path, pages: list[_Page], planes: int, vendor: str) -> Found:
    """Keep the whole layout of a file that holds more than its tags tell."""
    if not (first := pages[0].block):
        raise InputError(f"{path}: is a compressed {vendor} file, whose metadata can't be kept; export it as OME-TIFF")
    if planes > MOST_IMAGES:
        raise InputError(f"{path}: claims {planes:,} images, and the limit is {MOST_IMAGES:,}")
    blocks = {page.block for page in pages if page.block}
    if planes > len(pages):
        blocks |= {first._replace(offset=first.offset + place * size_of(first.form)) for place in range(planes)}
    return describe_blocks(path, sorted(blocks))


def _decode(path: Path, offset: int) -> Array:
    with tifffile.TiffFile(path, is_ome=False, is_scanimage=False) as tiff:
        tiff.filehandle.seek(offset)
        samples = page_samples(tifffile.TiffPage(tiff, index=0), squeeze=False, maxworkers=1)
    return np.moveaxis(samples, 0, -1)  # separate planes come first
