"""Files whose samples lie in them uncompressed, and whose other bytes all return to their old places."""

import io
import math
import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
from numpy.lib import format as npy

from eigenlens.archive.layout import MOST_BANDS, Form
from eigenlens.archive.originals.base import (
    MOST_IMAGES,
    MOST_METADATA,
    Contents,
    Fetch,
    Found,
    Kind,
    checked,
    read_span,
    size_of,
)
from eigenlens.archive.records import Fields, blob, numbers
from eigenlens.errors import InputError
from eigenlens.frames import Array
from eigenlens.media.arrays import npy_header

_GAP = rb"(?:\s|#[^\r\n]*[\r\n])+"
_NETPBM = re.compile(rb"P([56])" + (_GAP + rb"(\d{1,9})") * 3 + rb"\s")
_NETPBM_HEADER_BYTES = 1 << 16


class Block(NamedTuple):
    """Where and how one image's samples lie in a file."""

    offset: int
    form: Form
    big_endian: bool = False
    planar: bool = False
    ceiling: int = 0
    """The largest sample that the file allows, or 0 if its type sets the limit."""

    @property
    def stored_type(self) -> np.dtype[np.integer]:
        """The samples' type, in the file's byte order."""
        return np.dtype(self.form.dtype).newbyteorder(">" if self.big_endian else "<")


def read_block(path: Path, block: Block) -> Array:
    """Return the samples of a block."""
    samples = np.frombuffer(read_span(path, block.offset, size_of(block.form)), block.stored_type)
    return samples.reshape(block.form.bands, -1).T if block.planar else samples


def describe_blocks(path: Path, blocks: Sequence[Block]) -> Found:
    """Describe a file as `blocks`, given in its order, and the bytes around them."""
    size = path.stat().st_size
    starts = [0, *(block.offset + size_of(block.form) for block in blocks)]
    gaps = [stop - start for start, stop in zip(starts, [*(block.offset for block in blocks), size], strict=True)]
    if min(gaps) < 0:
        raise ValueError("it ends early" if gaps[-1] < 0 else "its images overlap")
    if sum(gaps) > MOST_METADATA:
        raise InputError(f"{path}: holds {sum(gaps):,} bytes besides its images; the limit is {MOST_METADATA:,}")
    around = [read_span(path, start, gap) if gap else b"" for start, gap in zip(starts, gaps, strict=True)]
    return Found(_contents(blocks, around), [partial(read_block, path, block) for block in blocks])


def _contents(blocks: Sequence[Block], around: Sequence[bytes]) -> Contents:
    fields = (
        numbers(block.big_endian, block.planar, block.ceiling) + blob(after)
        for block, after in zip(blocks, around[1:], strict=True)
    )
    return Contents(Kind.VERBATIM, blob(around[0]) + b"".join(fields), tuple(block.form for block in blocks))


def write_verbatim(file: BinaryIO, contents: Contents, fetch: Fetch) -> None:
    """Write a file from its header and images."""
    fields = Fields(contents.header)
    file.write(fields.blob())
    for place, form in enumerate(contents.forms):
        block = Block(0, form, bool(fields.number(1)), bool(fields.number(1)), fields.number(np.iinfo(form.dtype).max))
        samples = np.minimum(fetch(place), block.ceiling) if block.ceiling else fetch(place)
        file.write(
            np.ascontiguousarray(np.moveaxis(samples, 2, 0) if block.planar else samples, block.stored_type).data
        )
        file.write(fields.blob())


def describe_netpbm(path: Path) -> Found:
    """Describe a binary PGM or PPM file, which may hold several images."""
    blocks, offset = [], 0
    with path.open("rb") as file:
        while header := _NETPBM.match(file.read(_NETPBM_HEADER_BYTES)):
            kind, width, height, top = map(int, header.groups())
            form = checked(path, Form(height, width, 3 if kind == 6 else 1, "uint8" if top < 256 else "uint16"))
            block = Block(offset + header.end(), form, big_endian=True)
            if top < np.iinfo(form.dtype).max and block.offset + size_of(form) <= path.stat().st_size:
                block = block._replace(ceiling=max(top, int(read_block(path, block).max())))
            blocks.append(block)
            offset = file.seek(block.offset + size_of(form))
    if not blocks:
        raise ValueError("its header is damaged")
    return describe_blocks(path, blocks)


def describe_npy(path: Path) -> Found:
    """Describe a NumPy file. One in Fortran's order returns in C's."""
    with path.open("rb") as file:
        shape, fortran, dtype = npy_header(file)
        start = file.tell()
    if not fortran:
        return describe_blocks(path, _array_blocks(path, shape, dtype, start))
    places = list(np.ndindex(shape[: _leading_axes(shape)])) if _array_blocks(path, shape, dtype, start) else []
    return Found(_array_contents(path, shape, dtype), [partial(_read_mapped, path, place) for place in places])


def _read_mapped(path: Path, place: tuple[int, ...]) -> Array:
    return np.array(npy.open_memmap(path, "r")[place])


def describe_array(name: str, array: Array, *, single: bool = False) -> Found:
    """Describe an array as the .npy file that would hold it. `single` says that it is one image."""
    if np.ma.is_masked(array):
        raise InputError(f"{name}: has masked values, which an archive can't keep; fill them first")
    contents = _array_contents(name, array.shape, array.dtype, single)
    places = np.ndindex(array.shape[: _leading_axes(array.shape, single)])
    return Found(contents, [partial(np.asarray, array[place]) for place in places])


def _array_contents(
    name: object, shape: tuple[int, ...], dtype: np.dtype[np.generic], single: bool = False
) -> Contents:
    blocks, header = _array_blocks(name, shape, dtype, 0, single), io.BytesIO()
    npy.write_array_header_1_0(header, {"descr": dtype.str, "fortran_order": False, "shape": shape})
    return _contents(blocks, [header.getvalue()] + [b""] * len(blocks))


def _array_blocks(
    name: object, shape: tuple[int, ...], dtype: np.dtype[np.generic], start: int, single: bool = False
) -> list[Block]:
    leading = _leading_axes(shape, single)
    count = math.prod(shape[:leading])
    if len(shape) - leading not in (2, 3) or not 0 < count <= MOST_IMAGES:
        raise InputError(f"{name}: must hold from 1 to {MOST_IMAGES:,} images of 2 or 3 axes, not the shape {shape}")
    height, width, bands = (*shape[leading:], 1)[:3]
    form = checked(name, Form(height, width, bands, "uint8" if dtype.kind == "b" else dtype.name, dtype.kind == "b"))
    return [Block(start + place * size_of(form), form, dtype.str[0] == ">") for place in range(count)]


def _leading_axes(shape: tuple[int, ...], single: bool = False) -> int:
    """Return how many axes count images. The last holds bands if it is short, or is the fourth of four."""
    if single or len(shape) < 3:
        return 0
    return len(shape) - (3 if shape[-1] <= MOST_BANDS or len(shape) == 4 else 2)
