"""The one door through which every kind of image set comes in."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import cv2
import numpy as np
import tifffile

from eigenlens.errors import InputError
from eigenlens.frames import Array
from eigenlens.media.output import AnyPath
from eigenlens.media.sequences import TiffStack
from eigenlens.media.sources import open_frames
from eigenlens.media.spool import Spool
from eigenlens.media.stills import IMAGE_SUFFIXES, TIFF_SUFFIXES, _natural_key, list_images, read_image, reading_image
from eigenlens.progress import Progress, reported, silent
from eigenlens.threads import thread_map

Images: TypeAlias = AnyPath | Iterable[object]
Size: TypeAlias = tuple[int, int]
"""Width and height."""

_Named: TypeAlias = Iterable[tuple[str, Array]]  # pictures, each with what messages call it
_RESIZABLE = (np.uint8, np.uint16, np.int16, np.float32, np.float64)


@dataclass(frozen=True)
class ImageSet:
    """Images of one shape and type along a leading axis. Each has a name: its relative path, or else its number."""

    name: str
    names: Sequence[str]
    stack: Array | Spool


def input_files(images: object) -> list[Path]:
    """Return the files that `images` stands for, which are none if it is no path or list of paths."""
    return [file for path in _paths_in(images) for file in _files_at(path)]


def _paths_in(images: object) -> list[Path]:
    given: Sequence[Any] = images if isinstance(images, list | tuple) else [images]
    return list(map(Path, given)) if all(isinstance(path, str | PathLike) for path in given) else []


def _files_at(path: Path) -> list[Path]:
    """Return a file itself, or a folder's images, or, if it has none of its own, those in its subfolders."""
    if not os.path.exists(path):  # noqa: PTH110 (Path.exists raises on a name that is too long)
        raise InputError(f"{path}: there is no such file or folder")
    if not path.is_dir():
        return [path]
    found: list[Path] = []
    for folder, inner, names in os.walk(path):
        inner[:] = sorted((name for name in inner if name[0] != "."), key=lambda name: _natural_key(Path(name)))
        if any(Path(name).suffix.lower() in IMAGE_SUFFIXES and name[0] != "." for name in names):
            found += list_images(Path(folder))
            inner.clear()
    return found or list_images(path)


def open_images(
    images: Images, size: Size | None = None, *, colour: bool = False, progress: Progress = silent
) -> ImageSet:
    """Read folders, image files, a TIFF stack, a video, a .npy file, an array, or a sequence of arrays.

    Files make a grey set if all of them look grey and `colour` is not asked for, however each was saved.
    """
    files, given = input_files(images), _paths_in(images)
    name = str(given[0]) if len(given) == 1 else "the images"
    if len(files) == 1 and files[0].suffix.lower() == ".npy":
        images, files = _mapped(files[0]), []
    if files:
        named = _stills(files, size) if len(files) > 1 else _resized(_pictures_in(files[0]), size)
        stack = _gathered(reported(named, progress, "reading", len(files) if len(files) > 1 else None), colour)
    elif isinstance(images, np.ndarray) and size is None and not np.ma.is_masked(images):
        stack = _checked(name, images, 2)
    else:
        stack = _gathered(_resized(_arrays_in(images), size), None)
    return ImageSet(name, _names(files, stack.shape[0]), stack)


def resized(picture: Array, size: Size) -> Array:
    """Return a picture at another size: averaged over areas where it shrinks, and interpolated where it grows."""
    source = picture if picture.dtype in _RESIZABLE else picture.astype(np.float64)
    smaller = (min(size[0], picture.shape[1]), min(size[1], picture.shape[0]))
    shrunk = cv2.resize(source, smaller, interpolation=cv2.INTER_AREA)
    return cv2.resize(shrunk, size).reshape(*size[::-1], *picture.shape[2:])


def described(shape: tuple[int, ...]) -> str:
    """Return the shape of an image as messages give it, width first."""
    if len(shape) not in (2, 3):
        return f"of shape {shape}"
    channels = "grey" if len(shape) == 2 else "RGB" if shape[2] == 3 else f"with {shape[2]} channels"
    return f"{shape[1]}×{shape[0]} {channels}"


def _names(files: list[Path], count: int) -> list[str]:
    if len(files) != count:
        return [str(place).zfill(len(str(count - 1))) for place in range(count)]
    paths = [Path(os.path.normpath(file.absolute())) for file in files]
    top = os.path.commonpath({path.parent for path in paths})
    return [os.fsencode(path.relative_to(top).as_posix()).decode(errors="replace") for path in paths]


def _mapped(path: Path) -> Array:
    try:
        return np.lib.format.open_memmap(path, "r")
    except (OSError, ValueError, EOFError) as error:
        raise InputError(f"{path}: can't be read as an array of numbers: {error}") from error


def _checked(name: str, array: Array, least_axes: int) -> Array:
    if array.dtype.kind not in "buif" or array.ndim < least_axes or array.size == 0:
        raise InputError(f"{name}: must be an array of real numbers, not {array.dtype} of shape {array.shape}")
    return array


def _arrays_in(images: object) -> _Named:
    if not isinstance(images, Iterable):
        raise InputError(f"images must be paths or arrays, not {type(images).__name__}")
    for place, image in enumerate(images):
        name = f"image {place} (counting from 0)"
        yield name, _checked(name, _unmasked(image), 1)


def _unmasked(image: Any) -> Array:
    """Turn masked values into NaN, so that they are refused and not taken for data."""
    return image.astype(np.float64).filled(np.nan) if np.ma.is_masked(image) else np.asarray(image)


def _stills(files: list[Path], size: Size | None) -> _Named:
    def read(path: Path) -> tuple[str, Array]:
        if _is_stack(path):
            raise InputError(f"{path}: is a stack of images; give it alone, or save its pages as files")
        return _prepared(str(path), read_image(path), size)

    return thread_map(read, files)


def _is_stack(path: Path) -> bool:
    if path.suffix.lower() not in TIFF_SUFFIXES:
        return False
    with reading_image(path), tifffile.TiffFile(path) as tiff:
        return sum(series.size for series in tiff.series) >= 2 * tiff.pages.first.size  # thumbnails add less


def _pictures_in(path: Path) -> _Named:
    if path.suffix.lower() in IMAGE_SUFFIXES - {".gif"} and not _is_stack(path):
        return [(str(path), read_image(path))]
    frames = open_frames(path)
    # A stack's frames would have their NaN filled in, and could not differ in size until they are resized.
    numbered = (
        frames._pictures(frames.wanted) if isinstance(frames, TiffStack) else ((f.index, f.pixels()) for f in frames)
    )
    return ((f"frame {index} of {path}", picture) for index, picture in numbered)


def _resized(named: _Named, size: Size | None) -> _Named:
    return (_prepared(name, picture, size) for name, picture in named)


def _prepared(name: str, picture: Array, size: Size | None) -> tuple[str, Array]:
    if picture.dtype.kind == "f" and not np.isfinite(picture).all():
        raise InputError(f"{name}: holds NaN or infinity; fill those values or leave it out")
    if size and picture.ndim not in (2, 3):
        raise InputError(f"{name}: is {described(picture.shape)}, and only pictures can be resized")
    return name, resized(picture, size) if size else picture


def _gathered(named: _Named, colour: bool | None) -> Array | Spool:
    """Stack pictures. Unless `colour` is None, they are all grey or all RGB, as it and their content require."""
    spool = None
    for name, picture in named:
        if colour is not None:
            if not colour and not _looks_grey(picture):
                colour, spool = True, spool and _coloured(spool)
            picture = _as_rgb(picture) if colour else np.atleast_3d(picture)[..., 0]
        spool = spool or Spool(picture.shape, picture.dtype)
        _check_alike(name, picture, spool)
        spool.append(picture)
    if spool is None:
        raise InputError("there are no images")
    return spool.finished()


def _check_alike(name: str, picture: Array, spool: Spool) -> None:
    if picture.shape != spool.shape[1:]:
        raise InputError(
            f"{name}: is {described(picture.shape)}, but the images before it are {described(spool.shape[1:])}; "
            f"bring them to one size, as --resize WxH does"
        )
    if picture.dtype != spool.dtype:
        raise InputError(
            f"{name}: has {picture.dtype} samples, but the images before it have {spool.dtype}; save all at one depth"
        )


def _looks_grey(picture: Array) -> bool:
    return picture.ndim == 2 or all(np.array_equal(picture[..., 0], picture[..., other]) for other in (1, 2))


def _as_rgb(picture: Array) -> Array:
    return picture if picture.ndim == 3 else np.stack([picture] * 3, axis=-1)


def _coloured(grey: Spool) -> Spool:
    stack, spool = grey.finished(), Spool((*grey.shape[1:], 3), grey.dtype)
    for place in range(grey.shape[0]):
        spool.append(_as_rgb(stack[place : place + 1, :][0]))
    return spool
