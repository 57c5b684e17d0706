"""Finding the members of an image set, and reading them one after another."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import tifffile

from eigenlens.errors import InputError
from eigenlens.frames import Array
from eigenlens.media.sequences import TiffStack
from eigenlens.media.sources import open_frames
from eigenlens.media.stills import IMAGE_SUFFIXES, TIFF_SUFFIXES, list_images, natural_key, read_image, reading_image
from eigenlens.media.stretch import Stretch
from eigenlens.threads import thread_map


class Member(NamedTuple):
    """One image of a set. `label` is its relative path or its number, and `name` is what messages call it."""

    label: str | int
    name: str
    pixels: Array


def paths_in(images: object) -> list[Path]:
    """Return the paths that were given, which are none unless `images` is a path or a list of them."""
    given: Sequence[Any] = images if isinstance(images, list | tuple) else [images]
    return list(map(Path, given)) if all(isinstance(path, str | PathLike) for path in given) else []


def input_files(images: object) -> list[Path]:
    """Return the files that `images` stands for."""
    return [file for path in paths_in(images) for file in _files_at(path)]


def _files_at(path: Path) -> list[Path]:
    """Return a file itself, or a folder's images, or, if it has none of its own, those in its subfolders."""
    if not os.path.exists(path):  # noqa: PTH110 (Path.exists raises on a name that is too long)
        raise InputError(f"{path}: there is no such file or folder")
    if not path.is_dir():
        return [path]
    found: list[Path] = []
    for folder, inner, names in os.walk(path, onerror=_refuse_folder, followlinks=True):
        here = Path(folder).resolve()
        onward = (name for name in inner if name[0] != "." and not here.is_relative_to((here / name).resolve()))
        inner[:] = sorted(onward, key=lambda name: natural_key(Path(name)))
        if any(Path(name).suffix.lower() in IMAGE_SUFFIXES and name[0] != "." for name in names):
            found += list_images(Path(folder))
            inner.clear()
    return found or list_images(path)


def _refuse_folder(error: OSError) -> None:
    raise InputError(f"{error.filename}: can't be read: {error.strerror}") from error


def file_members(files: list[Path], prepare: Callable[[Member], Member]) -> Iterator[Member]:
    """Read still images on all cores, or the frames of one stack or video, and `prepare` each."""
    if len(files) == 1 and (files[0].suffix.lower() not in IMAGE_SUFFIXES - {".gif"} or _is_stack(files[0])):
        return map(prepare, _frames(files[0]))

    def read(task: tuple[str, Path]) -> Member:
        label, path = task
        if _is_stack(path):
            raise InputError(f"{path}: is a stack of images; give it alone, or save its pages as files")
        return prepare(Member(label, str(path), read_image(path)))

    return thread_map(read, zip(_labels(files), files, strict=True))


def _labels(files: list[Path]) -> list[str]:
    paths = [Path(os.path.normpath(file.absolute())) for file in files]
    top = os.path.commonpath({path.parent for path in paths})
    return [os.fsencode(path.relative_to(top).as_posix()).decode(errors="replace") for path in paths]


def _is_stack(path: Path) -> bool:
    if path.suffix.lower() not in TIFF_SUFFIXES:
        return False
    with reading_image(path), tifffile.TiffFile(path) as tiff:
        return sum(series.size for series in tiff.series) >= 2 * tiff.pages.first.size  # thumbnails add less


def _frames(path: Path) -> Iterator[Member]:
    frames = open_frames(path, Stretch(timed=False))
    if isinstance(frames, TiffStack):  # as frames, its pages would have their NaN filled in
        numbered = frames.pictures_at(frames.wanted)
    else:
        numbered = ((frame.index, frame.pixels()) for frame in frames)
    return (Member(index, f"frame {index} of {path}", pixels) for index, pixels in numbered)


def array_members(images: object) -> Iterator[Member]:
    """Go through arrays. Masked values become NaN, so that they are refused and not taken for data."""
    if not isinstance(images, Iterable):
        raise InputError(f"images must be paths or arrays, not {type(images).__name__}")
    for place, image in enumerate(images):
        name = f"image {place} (counting from 0)"
        pixels = image.astype(np.float64).filled(np.nan) if np.ma.is_masked(image) else np.asarray(image)
        yield Member(place, name, real_numbers(name, pixels, least_axes=1))


def real_numbers(name: str, array: Array, least_axes: int) -> Array:
    """Return an array if it holds real numbers, and refuse it otherwise."""
    if array.dtype.kind not in "buif" or array.ndim < least_axes or array.size == 0:
        raise InputError(f"{name}: must be an array of real numbers, not {array.dtype} of shape {array.shape}")
    return array
