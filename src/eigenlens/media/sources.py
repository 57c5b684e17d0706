"""The one door through which every kind of video comes in."""

from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import numpy as np

from eigenlens.errors import InputError
from eigenlens.frames import FrameSource
from eigenlens.media.animations import Animation
from eigenlens.media.layers import check_flat
from eigenlens.media.options import LayerOptions
from eigenlens.media.paths import IMAGE_SUFFIXES, AnyPath, input_path, paths_in
from eigenlens.media.sequences import ArrayFile, FramesInMemory, ImageFiles, TiffStack, frames_in
from eigenlens.media.stills import is_animated, kind_of, list_images, opened_image
from eigenlens.media.stretch import Stretch
from eigenlens.media.video import VideoFile

Video: TypeAlias = AnyPath | Iterable[object]


def open_frames(video: Video, stretch: Stretch | LayerOptions | None = None) -> FrameSource:
    """Open a video file, a stack, a folder or list of frames, a picture, an array, or any re-iterable of frames.

    `stretch` says what to read of it. A command's options will do, if they inherit a class in `media.options`.
    """
    stretch = Stretch.of(stretch)
    if isinstance(video, str | PathLike):
        return _open_path(input_path(video), stretch)
    if isinstance(video, Iterator) or not isinstance(video, Iterable):
        raise InputError(
            f"a video must be a path, an array, or frames that can be iterated more than once, "
            f"not {type(video).__name__}; for a generator, pass a list or an object whose __iter__ starts it anew"
        )
    if paths := paths_in(video):
        return ImageFiles("the files", list(map(input_path, paths)), stretch)
    if isinstance(video, np.ndarray):
        return FramesInMemory("the array", frames_in(video), stretch)
    return FramesInMemory("the frames", video, stretch)


def _open_path(path: Path, stretch: Stretch) -> FrameSource:
    name, suffix = str(path), path.suffix.lower()
    if path.is_dir():
        return ImageFiles(name, list_images(path), stretch)
    if suffix == ".npy":
        return ArrayFile(path, stretch)
    if suffix in IMAGE_SUFFIXES and kind_of(path) == "tiff":
        return TiffStack(path, stretch)
    check_flat(name, stretch.layers)
    if suffix not in IMAGE_SUFFIXES:
        return VideoFile(path, stretch)
    return Animation(path, stretch) if _moves(path) else ImageFiles(name, [path], stretch)


def _moves(path: Path) -> bool:
    if kind_of(path) == "heic":
        return False
    with opened_image(path) as image:
        return is_animated(image)
