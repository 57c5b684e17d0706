"""The one door through which every kind of image set comes in."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import cv2
import numpy as np

from eigenlens.errors import InputError
from eigenlens.frames import Array
from eigenlens.media.arrays import mapped
from eigenlens.media.layers import check_flat
from eigenlens.media.members import Member, array_members, file_members, input_files, real_numbers
from eigenlens.media.options import LayerOptions
from eigenlens.media.paths import AnyPath, paths_in
from eigenlens.media.pictures import as_rgb, looks_grey
from eigenlens.media.spool import Spool
from eigenlens.media.stretch import Stretch
from eigenlens.progress import Progress, reported, silent

Images: TypeAlias = AnyPath | Iterable[object]
Size: TypeAlias = tuple[int, int]
"""Width and height."""

_MOST_CHANNELS = 4  # that OpenCV resizes at once
_RESIZABLE = (np.uint8, np.uint16, np.int16, np.float32, np.float64)


@dataclass(frozen=True)
class ImageSet:
    """Images of one shape and type along a leading axis. Each has a name: its relative path, or else its number."""

    name: str
    names: Sequence[str]
    stack: Array | Spool


def open_images(
    images: Images,
    size: Size | None = None,
    *,
    colour: bool = False,
    options: LayerOptions | None = None,
    progress: Progress = silent,
) -> ImageSet:
    """Read folders, image files, a TIFF stack, a video, a .npy file, an array, or a sequence of arrays.

    Files make a grey set if all of them look grey and `colour` is not asked for, however each was saved.
    A command's `options` say which of the images to read, and which of their layers.
    """
    files, given, prepare = input_files(images), paths_in(images), partial(_prepared, size)
    name = str(given[0]) if len(given) == 1 else "the images"
    stretch = Stretch.of(options or LayerOptions())
    if len(files) == 1 and files[0].suffix.lower() == ".npy":
        images = mapped(files[0])
    elif files:
        members, count = file_members(name, files, stretch, prepare)
        return _gathered(name, reported(members, progress, "reading", count), colour)
    check_flat(name, stretch.layers)
    if isinstance(images, np.ndarray):
        real_numbers(name, images, least_axes=2)
        wanted = stretch.select(name, len(images))
        if size is None and stretch.layers.channel is None and not np.ma.is_masked(images):
            return ImageSet(
                name, _names(wanted), images if len(wanted) == len(images) else images[wanted.start : wanted.stop]
            )
    return _gathered(name, map(prepare, array_members(name, images, stretch)), None)


def resized(picture: Array, size: Size) -> Array:
    """Return a picture at another size: averaged over areas where it shrinks, and interpolated where it grows."""
    if picture.ndim == 3 and picture.shape[2] > _MOST_CHANNELS:
        return np.stack([resized(band, size) for band in np.moveaxis(picture, 2, 0)], axis=-1)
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


def _names(labels: Sequence[str | int]) -> list[str]:
    return [f"{label:0{len(str(labels[-1]))}}" if isinstance(label, int) else label for label in labels]


def _prepared(size: Size | None, member: Member) -> Member:
    _, name, pixels = member
    if pixels.dtype.kind == "f" and not np.isfinite(pixels).all():
        raise InputError(f"{name}: holds NaN or infinity; fill those values or leave it out")
    if size and pixels.ndim not in (2, 3):
        raise InputError(f"{name}: is {described(pixels.shape)}, and only pictures can be resized")
    return member._replace(pixels=resized(pixels, size)) if size else member


def _gathered(name: str, members: Iterable[Member], colour: bool | None) -> ImageSet:
    """Stack images. Unless `colour` is None, they become all grey or all RGB, as it and their content require."""
    spool, labels, first = None, [], None
    for member in members:
        first, picture = first or member, member.pixels
        _check_alike(member, first, axes=None if colour is None else 2)
        if colour is not None:
            if not colour and not looks_grey(picture):
                colour, spool = True, spool and _coloured(spool)
            picture = as_rgb(picture) if colour else np.atleast_3d(picture)[..., 0]
        spool = spool or Spool(picture.shape, picture.dtype)
        spool.append(picture)
        labels.append(member.label)
    if spool is None:
        raise InputError("there are no images")
    return ImageSet(name, _names(labels), spool.finished())


def _check_alike(member: Member, first: Member, axes: int | None) -> None:
    pixels, due = member.pixels, first.pixels
    if pixels.shape[:axes] != due.shape[:axes]:
        raise InputError(
            f"{member.name}: is {described(pixels.shape)}, but {first.name} is {described(due.shape)}; "
            f"bring them to one size, as --resize WxH does for `fit` and `compare`"
        )
    if pixels.dtype != due.dtype:
        raise InputError(
            f"{member.name}: has {pixels.dtype} samples, but {first.name} has {due.dtype}; save all at one depth"
        )


def _coloured(grey: Spool) -> Spool:
    stack, spool = grey.finished(), Spool((*grey.shape[1:], 3), grey.dtype)
    for place in range(grey.shape[0]):
        spool.append(as_rgb(stack[place : place + 1, :][0]))
    return spool
