"""The archive file: a checksummed catalogue, the groups, and in large files a spare catalogue."""

import math
import struct
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import BinaryIO, NamedTuple

from eigenlens.archive.catalogue import layouts_to_bytes, originals_to_bytes, read_layouts, read_originals
from eigenlens.archive.layout import MOST_SAMPLES, Form, Layout
from eigenlens.archive.originals.base import MOST_METADATA, Original
from eigenlens.archive.records import Fields
from eigenlens.errors import InputError

SUFFIX = ".eig"
VERSION = 1
MODES = ("lossless", "max_error", "psnr", "size")

_MAGIC = b"\x89EIG"
_OPENING = struct.Struct("<4sBI")  # magic, version, the catalogue's size
_TERMS = struct.Struct("<BddfH6s?")  # the fields of `Terms`, and whether there is a spare catalogue
_GROUP = struct.Struct("<II")  # size, checksum
_WORD = struct.Struct("<I")
_MOST_CATALOGUE_BYTES = MOST_METADATA + (1 << 27)
_MOST_GROUP_BYTES = 8 * MOST_SAMPLES
# A spare catalogue is worth a thousandth of any archive that has several groups, and a twentieth of a large one.
_SPARE_SHARE, _LARGE_SPARE_SHARE, _LARGE_BYTES = 1e-3, 0.05, 1 << 20


class Terms(NamedTuple):
    """What was asked of an archive, and what was measured when it was made."""

    mode: str
    target: float
    peak: float
    mean_squared_error: float
    max_error: int
    source_bytes: int


class Group(NamedTuple):
    """What a group holds, and where its bytes are."""

    layout: Layout
    offset: int
    size: int
    checksum: int


class ContainerWriter:
    """Tells what a file will cost besides its groups, and then writes it. `limit` is the most that it may take."""

    def __init__(self, originals: Sequence[Original], limit: int | None = None) -> None:
        self._originals, self._limit = originals_to_bytes(originals), limit

    def overhead(self, layouts: Sequence[Layout]) -> int:
        """Return the bytes that are not group data. They are exact, given a `limit`; else a spare may add to them."""
        front = self._front_size(layouts_to_bytes(layouts), len(layouts))
        return front + (front + _WORD.size) * _affords_spare(front, len(layouts), self._limit or 0)

    def write(self, path: Path, terms: Terms, store: BinaryIO, spans: Sequence[tuple[Layout, int, int]]) -> None:
        """Write the file. Each group comes with the offset and size of its data in `store`."""
        listed, table = layouts_to_bytes([layout for layout, _, _ in spans]), []
        with path.open("wb") as file:
            start = file.seek(self._front_size(listed, len(spans)))
            for _, offset, size in spans:
                store.seek(offset)
                data = store.read(size)
                table.append(_GROUP.pack(file.write(data), zlib.crc32(data)))
            spare = _affords_spare(start, len(spans), self._limit or file.tell())
            fixed = _TERMS.pack(MODES.index(terms.mode), *terms[1:-1], terms.source_bytes.to_bytes(6, "little"), spare)
            front = framed(b"".join([fixed, self._originals, listed, *table]))
            if spare:
                file.write(front + _WORD.pack(start))
            file.seek(0)
            file.write(front)

    def _front_size(self, listed: bytes, groups: int) -> int:
        return _OPENING.size + _TERMS.size + len(self._originals) + len(listed) + groups * _GROUP.size + _WORD.size


def framed(catalogue: bytes) -> bytes:
    """Return the front of a file: a catalogue between the opening and the checksum."""
    front = _OPENING.pack(_MAGIC, VERSION, len(catalogue)) + catalogue
    return front + _WORD.pack(zlib.crc32(front))


def _affords_spare(front: int, groups: int, whole: int) -> bool:
    return groups > 1 and front <= whole * (_LARGE_SPARE_SHARE if whole >= _LARGE_BYTES else _SPARE_SHARE)


@dataclass(frozen=True)
class Container:
    """An archive whose catalogue has been read and checked."""

    path: Path
    size: int
    terms: Terms
    originals: Sequence[Original]
    groups: Sequence[Group]
    metadata_size: int
    """The bytes that the list of files takes."""
    flaw: str | None
    """What is wrong with the file outside its groups, if anything."""

    @cached_property
    def forms(self) -> list[Form]:
        """The form of each image."""
        return [form for original in self.originals for form in original.contents.forms]

    @cached_property
    def _places(self) -> list[list[tuple[int, int]]]:
        places: list[list[tuple[int, int]]] = [[] for _ in self.forms]
        for index, group in enumerate(self.groups):
            for member, piece in enumerate(group.layout.pieces):
                places[piece.image].append((index, member))
        return places

    def members(self, images: Iterable[int]) -> dict[int, list[int]]:
        """Return the groups that hold pieces of `images`, in the file's order, each with those pieces' numbers."""
        found: dict[int, list[int]] = {}
        for group, member in sorted(place for image in images for place in self._places[image]):
            found.setdefault(group, []).append(member)
        return found

    def group_bytes(self, index: int) -> bytes:
        """Return a group's data, or raise `ValueError` if it is damaged."""
        group = self.groups[index]
        with self.path.open("rb") as file:
            file.seek(group.offset)
            data = file.read(min(group.size, self.size))
        if len(data) < group.size:
            raise ValueError("the file is cut short")
        if zlib.crc32(data) != group.checksum:
            raise ValueError("a checksum fails")
        return data


def open_container(path: Path) -> Container:
    """Read an archive's catalogue, or its spare if that is damaged."""
    with _reading(path), path.open("rb") as file:
        size = file.seek(0, 2)
        first, spare = _front_at(file, 0, size), _spare(file, size)
        if not (front := first or spare):
            file.seek(0)
            raise InputError(f"{path}: {_why_unreadable(file.read(_OPENING.size), size)}")
        if (version := _OPENING.unpack_from(front)[1]) != VERSION:
            raise InputError(f"{path}: is in format version {version}, and this eigenlens reads {VERSION}; upgrade it")
        parsed, has_spare = _parse(path, size, front)
    end = parsed.groups[-1].offset + parsed.groups[-1].size + has_spare * (len(front) + _WORD.size)
    flaws = {
        "is cut short": size < end,
        "has bytes after its end": size > end,
        "has a damaged catalogue, and its spare was used": not first,
        "has a damaged spare catalogue": has_spare and spare != front,
    }
    return replace(parsed, flaw=next((text for text, found in flaws.items() if found), None))


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{path}: can't be read: {error.strerror or error}") from error
    except ValueError as error:
        raise InputError(f"{path}: is no valid archive: {error}") from error


def _front_at(file: BinaryIO, offset: int, size: int) -> bytes | None:
    """Return the opening, catalogue and checksum that start at `offset`, if they are sound."""
    file.seek(offset)
    opening = file.read(_OPENING.size)
    if len(opening) < _OPENING.size or not opening.startswith(_MAGIC):
        return None
    length = _OPENING.unpack(opening)[2] + _WORD.size
    if length > min(size - file.tell(), _MOST_CATALOGUE_BYTES):
        return None
    front = opening + file.read(length)
    return front if _WORD.pack(zlib.crc32(memoryview(front)[: -_WORD.size])) == front[-_WORD.size :] else None


def _spare(file: BinaryIO, size: int) -> bytes | None:
    end = file.seek(max(size - _WORD.size, 0))
    start = end - int.from_bytes(file.read(_WORD.size), "little")
    front = _front_at(file, start, size) if start > 0 else None
    return front if front and start + len(front) == end else None


def _why_unreadable(opening: bytes, size: int) -> str:
    if not opening.startswith(_MAGIC):
        return "is no eigenlens archive, or its start is damaged"
    if len(opening) < _OPENING.size or _OPENING.size + _OPENING.unpack(opening)[2] + _WORD.size > size:
        return "is cut short or damaged: its catalogue runs past its end, so nothing can be read"
    return "has a damaged catalogue, so nothing can be read"


def _parse(path: Path, file_size: int, front: bytes) -> tuple[Container, bool]:
    """Return what a catalogue says, and whether it has a spare."""
    fields = Fields(front[_OPENING.size : -_WORD.size])
    mode, target, peak, squared, worst, source_bytes, has_spare = _TERMS.unpack(fields.take(_TERMS.size))
    if mode >= len(MODES) or not (2**-32 < peak < 2**32 and 0 <= squared < math.inf and 0 <= target < 2**63):
        raise ValueError("its promise makes no sense")
    terms = Terms(MODES[mode], target, peak, squared, worst, int.from_bytes(source_bytes, "little"))
    left, originals = fields.left, read_originals(fields)
    metadata_size = left - fields.left
    if not originals:
        raise ValueError("it lists no files")
    forms = [form for original in originals for form in original.contents.forms]
    groups, offset = [], len(front)
    for layout in read_layouts(fields, forms, fields.left // _GROUP.size):
        size, checksum = _GROUP.unpack(fields.take(_GROUP.size))
        if size > _MOST_GROUP_BYTES:
            raise ValueError(f"a group claims {size:,} bytes")
        groups.append(Group(layout, offset, size, checksum))
        offset += size
    fields.finish()
    return Container(path, file_size, terms, originals, groups, metadata_size, None), has_spare
