"""Finding the images that are to be archived, and reading them as they are stored."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from eigenlens.archive.layout import Form
from eigenlens.archive.names import check_names, in_brief
from eigenlens.archive.originals.base import MOST_IMAGES, Found, Original, Reader, size_of
from eigenlens.archive.originals.converted import describe_converted
from eigenlens.archive.originals.png import SIGNATURE, describe_png
from eigenlens.archive.originals.tiff import describe_tiff
from eigenlens.archive.originals.verbatim import describe_array, describe_netpbm, describe_npy
from eigenlens.errors import InputError, warn
from eigenlens.frames import Array
from eigenlens.media.paths import IMAGE_SUFFIXES, input_path, paths_in
from eigenlens.media.pictures import check_mode, reading_image
from eigenlens.media.stills import TIFF_STARTS, natural_key
from eigenlens.progress import Progress, reported, silent
from eigenlens.threads import thread_map

_BY_OPENING: dict[tuple[bytes, ...], Callable[[Path], Found]] = {
    (SIGNATURE,): describe_png,
    TIFF_STARTS: describe_tiff,
    (b"\x93NUMPY",): describe_npy,
    tuple(kind + space for kind in (b"P5", b"P6") for space in (b"\n", b"\r", b" ")): describe_netpbm,
    (b"\xff\xd8\xff", b"GIF87a", b"GIF89a"): describe_converted,
}
_READ_SUFFIXES = {*IMAGE_SUFFIXES, ".j2k", ".jpe", ".jpf", ".jpx", ".mpo", ".npy"}
_CAMERA_RAW = {".arw", ".cr2", ".cr3", ".dng", ".nef", ".orf", ".pef", ".raf", ".rw2", ".srw"}
_UNREAD_SUFFIXES = {*_CAMERA_RAW, ".czi", ".dcm", ".exr", ".fits", ".jxl", ".lif", ".nd2", ".pfm", ".psd"}
_UNREAD_SUFFIXES |= {".dm3", ".dm4", ".ims", ".mrc", ".oib", ".oir", ".pcx", ".qoi", ".sgi", ".vsi"}
"""Images that hold more than an archive can keep. To leave them out as no images would invite their deletion."""


@dataclass
class Sources:
    """The originals of an archive, which are also the `Images` that the coder reads."""

    originals: list[Original] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    size: int = 0
    """Their bytes on disk, or for arrays in memory."""
    _readers: list[tuple[str, Reader]] = field(default_factory=list)
    _stamps: list[tuple[int, int]] = field(default_factory=list)

    def __getstate__(self) -> dict[str, object]:
        return {"forms": self.forms, "_readers": self._readers}  # a worker needs no metadata

    @cached_property
    def forms(self) -> Sequence[Form]:
        """The form of each image."""
        return [form for original in self.originals for form in original.contents.forms]

    def read(self, index: int) -> Array:
        """Return one image's samples, of the shape ``(height, width, bands)``."""
        (name, reader), form = self._readers[index], self.forms[index]
        with reading_image(name):
            return np.ascontiguousarray(reader().reshape(form[:3]).astype(form.dtype, casting="safe", copy=False))

    def add(self, name: str, found: Found, path: Path | None = None) -> None:
        """Add a file, or without `path` an array."""
        self.originals.append(Original(name, found.contents))
        self._readers += [(str(path or name), reader) for reader in found.readers]
        if len(self._readers) > MOST_IMAGES:
            raise InputError(f"an archive holds at most {MOST_IMAGES:,} images; make several")
        if path:
            self.files.append(path)
            self._stamps.append(_stamp(path))
        self.size += self._stamps[-1][0] if path else sum(map(size_of, found.contents.forms))

    def check_unchanged(self) -> None:
        """Refuse files that were written to since they were found, as by a recording that still runs."""
        for path, stamp in zip(self.files, self._stamps, strict=True):
            if _stamp(path) != stamp:
                raise InputError(f"{path}: changed while it was being read; try again when it is complete")


def _stamp(path: Path) -> tuple[int, int]:
    with reading_image(path):
        status = path.stat()
    return status.st_size, status.st_mtime_ns


def find_sources(images: object, progress: Progress = silent) -> Sources:
    """List a path, several paths, an array or several arrays, reading little more than headers."""
    sources = Sources()
    if paths := paths_in(images):
        _add_files(sources, list(map(input_path, paths)), progress)
    elif hasattr(images, "__array__"):
        with reading_image(name := "the array"):
            sources.add("images.npy", describe_array(name, np.asanyarray(images)))
    elif isinstance(images, Iterable) and not isinstance(images, str | bytes) and (items := list(images)):
        if paths_in(items):
            return find_sources(items, progress)
        for place, image in enumerate(items):
            with reading_image(name := f"image {place}"):
                check_mode(name, image)
                sources.add(f"{place}.npy", describe_array(name, np.asanyarray(image), single=True))
    else:
        raise InputError(f"images must be one or more paths or arrays, not {images!r:.80}")
    return sources


def _add_files(sources: Sources, paths: list[Path], progress: Progress) -> None:
    given = dict.fromkeys(Path(os.path.abspath(path)) for path in paths)  # noqa: PTH100 (links keep their names)
    top = Path(os.path.commonpath([path if path.is_dir() else path.parent for path in given]))
    files = list(dict.fromkeys(file for path in given for file in _walk(path)))
    described = thread_map(lambda file: _describe(file, asked=file in given), files)
    previewed = []
    for path, found in zip(files, reported(described, progress, "listing", len(files)), strict=True):
        name = path.relative_to(top).as_posix()
        if found:
            sources.add(name, found, path)
            previewed += [name] * found.has_previews
        else:
            sources.left_out.append(name + "/" * path.is_dir())
    if not sources.originals:
        raise InputError(f"{paths[0]}: holds no images that can be archived, such as PNG, TIFF, JPEG or .npy files")
    try:
        check_names([original.name for original in sources.originals])
    except ValueError as error:
        raise InputError(f"{top}: {error}; rename it") from error
    if previewed:
        warn(f"{in_brief(previewed, 3)}: an archive keeps the picture, but not the camera's large preview of it")


def _walk(path: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Yield the files below `path` in natural order, and the folders that are hidden or lead back up."""
    if not path.is_dir() or (above and path.name[0] == ".") or any(up.is_relative_to(path.resolve()) for up in above):
        yield path
        return
    try:
        inner = sorted(path.iterdir(), key=natural_key)
    except OSError as error:
        raise InputError(f"{path}: can't be read: {error.strerror}") from error
    here = (*above, path.resolve())
    for child in inner:
        yield from _walk(child, here)


def _describe(path: Path, *, asked: bool) -> Found | None:
    """Describe a file by what it holds, whatever its suffix, or return None if it is no image."""
    suffix = path.suffix.lower()
    if path.is_dir() or (path.name[0] == "." and not asked):
        return None
    if suffix in _UNREAD_SUFFIXES:
        raise InputError(f"{path}: is an image that an archive can't keep; convert it to TIFF, or move it away")
    with reading_image(path):
        if not path.is_file():
            if suffix in _READ_SUFFIXES:
                raise ValueError("it is a broken link, or no ordinary file")
            return None
        with path.open("rb") as file:
            opening = file.read(len(SIGNATURE))
        for openings, describe in _BY_OPENING.items():
            if opening.startswith(openings) and (describe is not describe_netpbm or suffix in _READ_SUFFIXES):
                return describe(path)
        return describe_converted(path) if suffix in _READ_SUFFIXES else None
