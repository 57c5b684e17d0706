"""What every kind of original has in common."""

from collections.abc import Callable, Sequence
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np

from eigenlens.archive.layout import Form
from eigenlens.errors import InputError
from eigenlens.frames import Array
from eigenlens.media.pictures import MAX_PIXELS

SAMPLE_TYPES = ("uint8", "int8", "uint16", "int16")
MOST_IMAGE_BYTES = 1 << 31
"""An image is held whole while it is read or written."""
MOST_IMAGE_BANDS = 65535
MOST_IMAGES = 1 << 20
MOST_METADATA = 1 << 29
"""Bytes of names and metadata in one archive, after those that repeat are shared."""

Reader: TypeAlias = Callable[[], Array]
"""Returns one image's samples, in any shape that has their order. It can be pickled."""
Fetch: TypeAlias = Callable[[int], Array]
"""Returns an original's image of that number as ``(height, width, bands)``. Writers ask for each once."""


class Kind(IntEnum):
    """How an original is written back."""

    PNG = 0
    TIFF = 1
    VERBATIM = 2


class Contents(NamedTuple):
    """What a file holds: the forms of its images, and all else as a `header` that its `kind` can write again."""

    kind: Kind
    header: bytes
    forms: tuple[Form, ...]
    converted: bool = False
    """Whether it returns in another format than it came in, and so under another suffix."""


class Original(NamedTuple):
    """A file in an archive. `name` is its path from the input folder, with ``/`` between the parts."""

    name: str
    contents: Contents


class Found(NamedTuple):
    """A file's contents, and a reader for each of its images."""

    contents: Contents
    readers: Sequence[Reader]
    has_previews: bool = False
    """Whether it also holds smaller copies of its image, which are not kept."""


def form_fault(form: Form) -> str | None:
    """Return why an image can't be archived, if it can't."""
    if form.dtype not in SAMPLE_TYPES:
        return f"holds {form.dtype} samples, and an archive keeps only whole numbers of up to 16 bits"
    if not 0 < form.height * form.width <= MAX_PIXELS:
        return f"is {form.width}×{form.height}, and an image must have from 1 to {MAX_PIXELS:,} pixels"
    if not 0 < form.bands <= MOST_IMAGE_BANDS:
        return f"has {form.bands:,} bands, and an image must have from 1 to {MOST_IMAGE_BANDS:,}"
    if size_of(form) > MOST_IMAGE_BYTES:
        return f"takes {size_of(form):,} bytes, and an image may take at most {MOST_IMAGE_BYTES:,}"
    return None


def checked(name: object, form: Form) -> Form:
    """Return `form`, or refuse the image called `name`."""
    if fault := form_fault(form):
        raise InputError(f"{name}: {fault}")
    return form


def size_of(form: Form) -> int:
    """Return the bytes that an image's samples take in memory."""
    return form.samples * np.dtype(form.dtype).itemsize


def read_span(path: Path, offset: int, size: int) -> bytes:
    """Return a stretch of a file, which must be there in full."""
    with path.open("rb") as file:
        file.seek(offset)
        data = file.read(size)
    if len(data) < size:
        raise ValueError("it ends early")
    return data


def packed_rows(samples: Array, bits: int, byte_order: str) -> Array:
    """Return an image as rows of bytes, with `bits` a sample and each row padded to a whole byte.

    Loss can push a sample past what its bits hold, so it is brought back, which only lessens its error.
    """
    rows = samples.reshape(len(samples), -1)
    if bits == 8 * rows.itemsize:
        return np.ascontiguousarray(rows, rows.dtype.newbyteorder(byte_order)).view(np.uint8)  # type: ignore[arg-type]
    words = np.minimum(rows, (1 << bits) - 1).astype(f">u{rows.itemsize}", order="C")
    digits = np.unpackbits(words.view(np.uint8), axis=1).reshape(*rows.shape, -1)
    return np.packbits(digits[..., -bits:].reshape(len(rows), -1), axis=1)
