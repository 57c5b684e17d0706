"""The names in an archive: which are safe, how they are stored, and what files are called on the way out."""

import re
import sys
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from pathlib import PurePosixPath, PureWindowsPath

from eigenlens.archive.originals.base import MOST_IMAGES, Kind, Original
from eigenlens.archive.records import Fields, blob, number, signed

LONGEST_NAME = 4096
"""In bytes."""

_DIGITS = re.compile(rb"[0-9]{1,9}")
_SLOT = re.compile(rb"\0([\1-\11])")
_SUFFIXES = {Kind.PNG: ".png", Kind.TIFF: ".tif", Kind.VERBATIM: ".tif"}


def check_names(names: Sequence[str]) -> None:
    """Raise `ValueError` unless each name stays inside its folder, and none is in the way of another."""
    for name in names:
        parts = name.split("/")
        climbs = not {"", ".", ".."}.isdisjoint(parts) or ("\\" in name and ".." in PureWindowsPath(name).parts)
        rooted = re.match(r"\\|[A-Za-z]:[/\\]", name) or (sys.platform == "win32" and ":" in name)
        if climbs or rooted or "\0" in name or len(_encoded(name)) > LONGEST_NAME:
            raise ValueError(f"the name {name[:200]!r} is no safe path inside a folder")
    for name, after in pairwise(sorted(f"{name}/" for name in names)):
        if after.startswith(name):
            raise ValueError(f"the name {name[:-1][:200]!r} is used twice")


def names_to_bytes(names: Sequence[str]) -> bytes:
    """Store the names' patterns, and then each run of digits as its step from that of the name before."""
    patterns, steps, last = [], [], list[int]()
    for name in map(_encoded, names):
        patterns.append(blob(_DIGITS.sub(lambda digits: bytes([0, len(digits[0])]), name)))
        values = list(map(int, _DIGITS.findall(name)))
        steps += [signed(value - before) for value, before in zip(values, last + [0] * len(values), strict=False)]
        last = values
    return number(len(names)) + b"".join(patterns + steps)


def read_names(fields: Fields) -> list[str]:
    """Undo `names_to_bytes`."""
    each = fields.each(MOST_IMAGES, "the number of files")
    patterns = [fields.take(fields.number(2 * LONGEST_NAME, "a name's length")) for _ in each]
    names, last = [], list[int]()
    for pattern in patterns:
        parts = _SLOT.split(pattern)
        slots = len(parts) // 2
        last = [before + fields.signed() for before in (last + [0] * slots)[:slots]]
        parts[1::2] = [b"%0*d" % (width[0], value) for width, value in zip(parts[1::2], last, strict=True)]
        names.append(b"".join(parts).decode(errors="surrogateescape"))
    check_names(names)
    return names


def _encoded(name: str) -> bytes:
    return name.encode(errors="surrogateescape")


class Index:
    """Finds images by name. One image of a stack is called ``stack.tif:7``, counting from 0."""

    def __init__(self, originals: Sequence[Original]) -> None:
        self._originals = originals
        self._starts = list(accumulate((len(contents.forms) for _, contents in originals), initial=0))

    def images_of(self, file: int) -> range:
        """Return the numbers of a file's images."""
        return range(self._starts[file], self._starts[file + 1])

    def file_of(self, image: int) -> int:
        """Return the number of the file that holds an image."""
        return bisect_right(self._starts, image) - 1

    def name_of(self, image: int) -> str:
        """Return an image's name."""
        file = self.file_of(image)
        name, images = self._originals[file].name, self.images_of(file)
        return name if len(images) == 1 else f"{name}:{images.index(image)}"

    def find(self, name: str) -> range | None:
        """Return the images of a file, named as it was stored or as it is extracted, or one image of a stack."""
        if name in self._files:
            return self.images_of(self._files[name])
        stack = re.fullmatch(r"(.+):([0-9]{1,9})", name, re.DOTALL)
        images = self.images_of(self._files[stack[1]])[int(stack[2]) :] if stack and stack[1] in self._files else None
        return images[:1] if images else None

    def under(self, folder: str) -> list[int]:
        """Return the images of all files below a folder."""
        files = (file for file, (name, _) in enumerate(self._originals) if name.startswith(f"{folder}/"))
        return [image for file in files for image in self.images_of(file)]

    @cached_property
    def _files(self) -> dict[str, int]:
        extracted = {name: file for file, name in enumerate(OutputNames(self._originals).of_files)}
        return extracted | {name: file for file, (name, _) in enumerate(self._originals)}


def in_brief(names: Sequence[str], most: int = 10) -> str:
    """List names for a one-line message."""
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


class OutputNames:
    """What each original is called when it is extracted. No name that is made here meets another, in any case."""

    def __init__(self, originals: Sequence[Original]) -> None:
        self._originals = originals
        self._taken = {name.casefold() for name, contents in originals if not contents.converted}
        self._sorted = sorted(name.casefold() for name, _ in originals)
        self.of_files = [
            self._unused(name, "", _SUFFIXES[contents.kind]) if contents.converted else name
            for name, contents in originals
        ]

    def of_page(self, file: int, page: int) -> str:
        """Make a name for one image of a stack."""
        name, contents = self._originals[file]
        digits = len(str(len(contents.forms) - 1))
        return self._unused(name, f"-{page:0{digits}}", _SUFFIXES[contents.kind])

    def _unused(self, name: str, mark: str, suffix: str) -> str:
        """Turn a.jpg into a.png, or else a.jpg.png, or else a.jpg-2.png."""
        found, count = name.removesuffix(PurePosixPath(name).suffix) + mark + suffix, 0
        while found.casefold() in self._taken or self._is_folder(found):
            count += 1
            found = name + mark + (f"-{count}" if count > 1 else "") + suffix
        self._taken.add(found.casefold())
        return found

    def _is_folder(self, name: str) -> bool:
        start = f"{name.casefold()}/"
        place = bisect_left(self._sorted, start)
        return place < len(self._sorted) and self._sorted[place].startswith(start)
