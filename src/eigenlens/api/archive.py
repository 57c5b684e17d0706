"""Reading archives: `open_archive`, `extract`, `info` and `verify`."""

import operator
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Self, SupportsIndex, overload

import numpy as np

from eigenlens.archive.container import open_container
from eigenlens.archive.extraction import Extraction, Extractor
from eigenlens.archive.names import Index
from eigenlens.archive.originals.finding import find_sources
from eigenlens.archive.summary import Info, describe
from eigenlens.archive.unpacking import ImageReader, damage_text
from eigenlens.archive.verification import Verification, check
from eigenlens.errors import InputError, OptionError
from eigenlens.frames import Array
from eigenlens.media.output import output_path
from eigenlens.media.paths import AnyPath, input_path
from eigenlens.progress import Progress, silent


class ArchiveError(InputError):
    """An archive is damaged or doesn't match its originals. `result` holds what was found, and what was saved."""

    def __init__(self, message: str, result: Extraction | Verification | None = None) -> None:
        super().__init__(message)
        self.result = result


class _NoSuchImageError(OptionError, IndexError, KeyError):
    __str__ = Exception.__str__  # a KeyError would show its message in quotes


class Archive(Sequence[Array]):
    """The images of an archive, by number or by name. Only the groups that hold an image are decoded for it.

    An image is its samples as they were stored: ``(height, width)``, or ``(height, width, bands)`` if it has
    several. A slice, or the name of a stack, gives them along a leading axis, or as a list if their shapes differ.
    """

    def __init__(self, path: AnyPath) -> None:
        self.path = input_path(path)
        self._container = open_container(self.path)
        self._index, self._reader = Index(self._container.originals), ImageReader(self._container)

    @property
    def names(self) -> list[str]:
        """The name of each image. Those in a stack are called ``stack.tif:0`` and so on."""
        return list(map(self._index.name_of, range(len(self))))

    def __len__(self) -> int:
        return len(self._container.forms)

    @overload
    def __getitem__(self, key: SupportsIndex | AnyPath) -> Array: ...
    @overload
    def __getitem__(self, key: slice) -> Any: ...
    def __getitem__(self, key: SupportsIndex | AnyPath | slice) -> Any:
        if isinstance(key, slice):
            return self._several(range(len(self))[key])
        if isinstance(key, str | os.PathLike):
            images = self._index.find(Path(key).as_posix())
            if not images:
                raise _no_such_name(self.path, self._index, key)
            return self._one(images[0]) if len(images) == 1 else self._several(images)
        if not -len(self) <= (number := operator.index(key)) < len(self):
            raise _NoSuchImageError(f"{self.path}: has the images 0 to {len(self) - 1}, not {number}")
        return self._one(number % len(self))

    def __iter__(self) -> Iterator[Array]:
        return self._each(range(len(self)))

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and bool(self._index.find(name))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(self[:], dtype)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._reader.forget()

    def __reduce__(self) -> tuple[type, tuple[Path]]:
        return Archive, (self._container.path.absolute(),)

    def __repr__(self) -> str:
        return f"<Archive {self.path}: {len(self):,} images in {self._container.size:,} bytes>"

    def _one(self, image: int) -> Array:
        return self._plain(image, self._reader.one(image))

    def _each(self, images: range) -> Iterator[Array]:
        return map(self._plain, images, self._reader.each(images))

    def _several(self, images: range) -> Array | list[Array]:
        found = list(self._each(images))
        return np.stack(found) if len({(image.shape, image.dtype) for image in found}) == 1 else found

    def _plain(self, image: int, samples: Array | str) -> Array:
        if isinstance(samples, str):
            raise ArchiveError(f"{self.path}: is damaged ({samples}), and {self._index.name_of(image)} is lost")
        return samples[..., 0] if samples.shape[2] == 1 else samples


def open_archive(path: AnyPath) -> Archive:
    """Open an archive, to read its images as arrays."""
    return Archive(path)


def extract(
    archive: AnyPath,
    output: AnyPath,
    names: AnyPath | Iterable[AnyPath] = (),
    *,
    force: bool = False,
    progress: Progress | None = None,
) -> Extraction:
    """Write an archive's files into a folder.

    If the archive is damaged, all that can be saved is written, and then an `ArchiveError` is raised.

    Parameters
    ----------
    archive
        The archive to read.
    output
        The folder to write to. It is made if need be.
    names
        Files, folders, or single images of a stack as ``stack.tif:7``. By default, everything.
    force
        Replace files that exist.
    progress
        Called with a stage's name, the steps done, and the steps in all if known.
    """
    container = open_container(input_path(archive))
    index, wanted = Index(container.originals), set[int]()
    for name in [names] if isinstance(names, str | os.PathLike) else names:
        plain = Path(str(name)).as_posix()
        if not (images := index.find(plain) or index.under(plain)):
            raise _no_such_name(archive, index, name)
        wanted.update(images)
    chosen = sorted(wanted) or range(len(container.forms))
    done = Extractor(container, chosen, output_path(output, force), force=force).run(progress or silent)
    if damage := damage_text(container, done.lost):
        raise ArchiveError(f"{archive}: {damage}; {len(done.written):,} files were saved in {output}", done)
    return done


def info(archive: AnyPath) -> Info:
    """Tell what an archive holds, what it promises, and where its bytes went."""
    container = open_container(input_path(archive))
    if container.flaw:
        raise ArchiveError(f"{archive}: {container.flaw}; `extract` saves what it can")
    return describe(container)


def verify(
    archive: AnyPath, against: AnyPath | Iterable[object] | None = None, *, progress: Progress | None = None
) -> Verification:
    """Decode a whole archive, and raise an `ArchiveError` unless all is well.

    Parameters
    ----------
    archive
        The archive to check.
    against
        The originals, as they were given to `compress`. Each must be in the archive with its metadata, and the
        archive's promise must hold for their samples.
    progress
        Called with a stage's name, the steps done, and the steps in all if known.
    """
    container, progress = open_container(input_path(archive)), progress or silent
    found = check(container, None if against is None else find_sources(against, progress), progress)
    if found.faults:
        raise ArchiveError(f"{archive}: {'; it '.join(found.faults)}", found)
    return found


def _no_such_name(archive: AnyPath, index: Index, name: object) -> Exception:
    stack, _, page = str(name).rpartition(":")
    if page.lstrip("-").isdecimal() and (images := index.find(stack)):
        return _NoSuchImageError(f"{archive}: {stack} has the images 0 to {len(images) - 1}, not {page}")
    first = index.name_of(0)
    return _NoSuchImageError(f"{archive}: holds nothing called {str(name)!r}; its names are like {first!r}")
