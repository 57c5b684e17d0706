"""TIFF directories as raw tags, so that those of any vendor return bit for bit.

tifffile parses values into Python objects, and can't write the directories that EXIF and GPS tags point to.
"""

import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import BinaryIO, NamedTuple

import numpy as np

from eigenlens.archive.originals.base import MOST_IMAGES, MOST_METADATA
from eigenlens.archive.records import Fields, blob, listed, number, numbers

SHORT, LONG, UNDEFINED, LONG8 = 3, 4, 7, 16
SUB_IMAGES = 330

_ITEM_BYTES = {1: 1, 2: 1, 3: 2, 4: 4, 5: 8, 6: 1, 7: 1, 8: 2, 9: 4, 10: 8, 11: 4, 12: 8, 13: 4, 16: 8, 17: 8, 18: 8}
_ITEM_BYTES[129] = 1  # UTF-8, from EXIF 3
_POINTER_TAGS = {SUB_IMAGES, 400, 34665, 34853, 40965}  # also global parameters, EXIF, GPS and interoperability
_POINTER_TYPES = {13, 18}
_DEEPEST = 8


class Tag(NamedTuple):
    """A tag's number, type and value, which is in the file's byte order."""

    code: int
    type: int
    value: bytes


@dataclass
class Directory:
    """Tags, and by tag number the directories that hang from them."""

    tags: list[Tag]
    children: dict[int, list["Directory"]] = field(default_factory=dict)
    offset: int = 0
    """Where it was read from."""

    def find(self, code: int) -> Tag | None:
        """Return the first tag of that number."""
        return next((tag for tag in self.tags if tag.code == code), None)

    def drop(self, *codes: int) -> None:
        """Remove tags."""
        self.tags = [tag for tag in self.tags if tag.code not in codes]

    def put(self, *tags: Tag) -> None:
        """Add tags in place of any with their numbers."""
        self.drop(*(tag.code for tag in tags))
        self.tags += tags

    def to_bytes(self) -> bytes:
        """Return the directory as the catalogue holds it."""
        tags = listed(numbers(tag.code, tag.type) + blob(tag.value) for tag in sorted(self.tags, key=_code))
        return tags + listed(
            number(code) + listed(child.to_bytes() for child in children)
            for code, children in sorted(self.children.items())
        )

    @classmethod
    def from_fields(cls, fields: Fields, depth: int = 0) -> "Directory":
        """Undo `to_bytes`."""
        tags = [Tag(fields.number(0xFFFF), fields.number(0xFFFF), fields.blob()) for _ in fields.each(0xFFFF)]
        children = {
            fields.number(0xFFFF): [cls.from_fields(fields, depth + 1) for _ in fields.each(MOST_IMAGES)]
            for _ in fields.each(0xFFFF * (depth < _DEEPEST))
        }
        return cls(tags, children)


class Dialect(NamedTuple):
    """A file's byte order, and whether it is a BigTIFF."""

    order: str = "<"
    big: bool = False

    @property
    def offset_type(self) -> int:
        """The type of a tag that holds offsets."""
        return LONG8 if self.big else LONG

    def tag(self, code: int, type_: int, *values: int) -> Tag:
        """Make a tag of whole numbers."""
        return Tag(code, type_, np.array(values, f"{self.order}u{_ITEM_BYTES[type_]}").tobytes())

    def values(self, tag: Tag | None, default: int = 0) -> list[int]:
        """Return a tag's whole numbers, or only `default` if it is absent."""
        return np.frombuffer(tag.value, f"{self.order}u{_ITEM_BYTES[tag.type]}").tolist() if tag else [default]

    def opening(self, first: int) -> bytes:
        """Return the bytes that start a file whose first directory lies at `first`."""
        mark = b"II" if self.order == "<" else b"MM"
        return mark + (self.pack("HHHQ", 43, 8, 0, first) if self.big else self.pack("HI", 42, first))

    def pack(self, layout: str, *values: int | bytes) -> bytes:
        """Do `struct.pack` in this byte order."""
        return struct.pack(self.order + layout, *values)

    @property
    def layouts(self) -> tuple[struct.Struct, struct.Struct, struct.Struct]:
        """The layouts of a directory's count of tags, of a tag, and of an offset."""
        count, tag, offset = ("Q", "HHQ8s", "Q") if self.big else ("H", "HHI4s", "I")
        return struct.Struct(self.order + count), struct.Struct(self.order + tag), struct.Struct(self.order + offset)


def _code(tag: Tag) -> int:
    return tag.code


class DirectoryReader:
    """Reads the directories of a TIFF file, or of EXIF data, which has the same structure."""

    def __init__(self, file: BinaryIO) -> None:
        self.used, self.end = 0, 0
        """How many bytes the directories and their values take, and where the last of them ends."""
        self._file, self._size = file, file.seek(0, 2)
        self._seen: set[int] = set()
        start = self._read(0, 8)
        self.dialect = Dialect("<" if start[:2] == b"II" else ">", 43 in start[2:4])
        self._count, self._tag, self._offset = self.dialect.layouts

    def chain(self) -> list[Directory]:
        """Return the file's directories in order."""
        (first,) = self._offset.unpack(self._read(self._offset.size, self._offset.size))
        return list(self._chain(first, 0))

    def _chain(self, offset: int, depth: int) -> Iterator[Directory]:
        while offset and offset not in self._seen:  # sub-images are often both listed and chained
            self._seen.add(offset)
            if len(self._seen) > 4 * MOST_IMAGES or depth > _DEEPEST:
                raise ValueError("it has too many directories")
            (count,) = self._count.unpack(self._read(offset, self._count.size))
            table = self._read(offset + self._count.size, count * self._tag.size + self._offset.size)
            yield self._directory(table[: -self._offset.size], offset, depth)
            (offset,) = self._offset.unpack(table[-self._offset.size :])

    def _directory(self, table: bytes, offset: int, depth: int) -> Directory:
        directory = Directory([], offset=offset)
        for code, type_, count, inline in self._tag.iter_unpack(table):
            if type_ not in _ITEM_BYTES:
                raise ValueError(f"its tag {code} is of no known type")
            size = count * _ITEM_BYTES[type_]
            tag = Tag(
                code, type_, inline[:size] if size <= len(inline) else self._read(self._offset.unpack(inline)[0], size)
            )
            if type_ in _POINTER_TYPES or (code in _POINTER_TAGS and type_ in (LONG, LONG8)):
                chains = [self._chain(start, depth + 1) for start in self.dialect.values(tag)]
                length = None if code == SUB_IMAGES else 1  # what follows an EXIF directory is often no offset
                if children := [child for chain in chains for child in islice(chain, length)]:
                    directory.children[code] = children
            else:
                directory.tags.append(tag)
        return directory

    def _read(self, offset: int, size: int) -> bytes:
        if offset + size > self._size:
            raise ValueError("it ends early, or a tag points past its end")
        self.used, self.end = self.used + size, max(self.end, offset + size)
        if self.used > MOST_METADATA:
            raise ValueError(f"its tags take more than {MOST_METADATA:,} bytes")
        self._file.seek(offset)
        return self._file.read(size)


def write_chain(file: BinaryIO, dialect: Dialect, directories: list[Directory]) -> list[int]:
    """Append directories, each of which points to the next, and return their offsets."""
    count, entry, pointer = dialect.layouts
    tables, offsets = [_entries(file, dialect, directory) for directory in directories], []
    place = _align(file)
    for left, entries in zip(range(len(tables), 0, -1), tables, strict=True):
        offsets.append(place)
        place += count.size + len(entries) * entry.size + pointer.size
        file.write(count.pack(len(entries)) + b"".join(entries) + pointer.pack(place if left > 1 else 0))
    return offsets


def _entries(file: BinaryIO, dialect: Dialect, directory: Directory) -> list[bytes]:
    """Append a directory's children and long values, and return its entries."""
    _, entry, pointer = dialect.layouts
    pointers = [
        dialect.tag(code, dialect.offset_type if code in _POINTER_TAGS else 13 + 5 * dialect.big, *offsets)
        for code, children in directory.children.items()
        if (offsets := write_chain(file, dialect, children))
    ]
    entries = []
    for code, type_, value in sorted(directory.tags + pointers, key=_code):
        inline = value
        if len(value) > pointer.size:
            inline = pointer.pack(_align(file))
            file.write(value)
        entries.append(entry.pack(code, type_, len(value) // _ITEM_BYTES[type_], inline))
    return entries


def _align(file: BinaryIO) -> int:
    file.write(bytes(file.tell() % 2))
    return file.tell()
