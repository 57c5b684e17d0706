"""Finding the members of an image set, and reading them one after another."""

import os
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from eigenlens.errors import InputError
from eigenlens.frames import Array, FrameSource
from eigenlens.media.paths import input_path, is_image, paths_in, readable
from eigenlens.media.pictures import as_array, as_picture
from eigenlens.media.sequences import PictureSequence
from eigenlens.media.sources import open_frames
from eigenlens.media.stills import list_images, natural_key, read_image
from eigenlens.media.stretch import Stretch
from eigenlens.threads import thread_map

_JUNK = ("__MACOSX", "@eaDir")  # what unzipping and network drives leave among the images


class Member(NamedTuple):
    """One image of a set. `label` is its relative path or its number, and `name` is what messages call it."""

    label: str | int
    name: str
    pixels: Array


def input_files(images: object) -> list[Path]:
    """Return the files that `images` stands for."""
    return [file for path in paths_in(images) for file in _files_at(path)]


def _files_at(path: Path) -> list[Path]:
    """Return a file itself, or a folder's images, or, if it has none of its own, those in its subfolders."""
    if not input_path(path).is_dir():
        return [path]
    found: list[Path] = []
    for folder, inner, names in os.walk(path, onerror=_refuse_folder, followlinks=True):
        here = Path(folder).resolve()
        onward = (
            name
            for name in inner
            if name[0] != "." and name not in _JUNK and not here.is_relative_to((here / name).resolve())
        )
        inner[:] = sorted(onward, key=lambda name: natural_key(Path(name)))
        if any(is_image(Path(name)) for name in names):
            found += list_images(Path(folder))
            inner.clear()
    return found or list_images(path)


def _refuse_folder(error: OSError) -> None:
    raise InputError(f"{error.filename}: can't be read: {error.strerror}") from error


def file_members(
    name: str, files: list[Path], stretch: Stretch, prepare: Callable[[Member], Member]
) -> tuple[Iterator[Member], int | None]:
    """Read still images on all cores, or the frames of one stack or video, and `prepare` each. Tell their number."""
    if len(files) == 1:
        frames = open_frames(files[0], stretch)
        if not (isinstance(frames, PictureSequence) and frames.length == 1):
            return map(prepare, _frames(frames)), frames.count

    def read(task: tuple[str, Path]) -> Member:
        label, path = task
        return prepare(Member(label, str(path), read_image(path, stretch.layers)))

    wanted = stretch.select(name, len(files))
    return thread_map(read, list(zip(_labels(files), files, strict=True))[wanted.start : wanted.stop]), len(wanted)


def _labels(files: list[Path]) -> list[str]:
    paths = [Path(os.path.normpath(file.absolute())) for file in files]
    top = os.path.commonpath({path.parent for path in paths})
    return [readable(path.relative_to(top).as_posix()) for path in paths]


def _frames(frames: FrameSource) -> Iterator[Member]:
    if isinstance(frames, PictureSequence):  # as frames, its pictures would have their NaN filled in
        numbered = frames.pictures_at(frames.wanted)
    else:
        numbered = ((frame.index, frame.pixels()) for frame in frames)
    return (Member(index, f"frame {index} of {frames.name}", pixels) for index, pixels in numbered)


def array_members(name: str, images: object, stretch: Stretch) -> Iterator[Member]:
    """Go through arrays. Masked values become NaN, so that they are refused and not taken for data."""
    if isinstance(images, str) or not isinstance(images, Iterable):
        raise InputError(f"images must be paths or arrays, not {images!r:.80}")
    wanted = stretch.select(name, None)
    for place, image in islice(enumerate(images), wanted.start, wanted.stop):
        called = f"image {place} (counting from 0)"
        pixels = real_numbers(called, as_array(called, image), least_axes=1)
        channel = stretch.layers.channel
        yield Member(place, called, pixels if channel is None else as_picture(called, pixels, channel))


def real_numbers(name: str, array: Array, least_axes: int) -> Array:
    """Return an array if it holds real numbers, and refuse it otherwise."""
    if array.dtype.kind not in "buif" or array.ndim < least_axes or array.size == 0:
        raise InputError(f"{name}: must be an array of real numbers, not {array.dtype} of shape {array.shape}")
    return array
