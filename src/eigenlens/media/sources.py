"""The one door through which every kind of video comes in."""

from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import numpy as np

from eigenlens.errors import InputError
from eigenlens.frames import Array, FrameSource
from eigenlens.media.arrays import mapped
from eigenlens.media.options import LayerOptions
from eigenlens.media.output import AnyPath
from eigenlens.media.sequences import FramesInMemory, ImageFiles, TiffStack
from eigenlens.media.stills import IMAGE_SUFFIXES, TIFF_SUFFIXES, list_images
from eigenlens.media.stretch import Stretch
from eigenlens.media.video import VideoFile

Video: TypeAlias = AnyPath | Iterable[object]

_ANIMATED = {".gif"}


def open_frames(video: Video, stretch: Stretch | LayerOptions | None = None) -> FrameSource:
    """Open a video file, a stack, a folder of frames, a picture, an array, or any re-iterable of frames.

    `stretch` says what to read of it. A command's options will do, if they inherit a class in `media.options`.
    """
    stretch = Stretch.of(stretch)
    if isinstance(video, str | PathLike):
        return _open_path(Path(video), stretch)
    if isinstance(video, Iterator) or not isinstance(video, Iterable):
        raise InputError(
            f"a video must be a path, an array, or frames that can be iterated more than once, "
            f"not {type(video).__name__}; for a generator, pass a list or an object whose __iter__ starts it anew"
        )
    if isinstance(video, np.ndarray):
        return _open_array("the array", video, stretch)
    return FramesInMemory("the frames", video, stretch)


def _open_array(name: str, array: Array, stretch: Stretch) -> FrameSource:
    single = array.ndim <= 2 or (array.ndim == 3 and array.shape[2] <= 4)
    return FramesInMemory(name, array[None] if single else array, stretch)


def _open_path(path: Path, stretch: Stretch) -> FrameSource:
    suffix = path.suffix.lower()
    if path.is_dir():
        return ImageFiles(str(path), list_images(path), stretch)
    if not path.is_file():
        raise InputError(f"{path}: there is no such file or folder")
    if suffix == ".npy":
        return _open_array(str(path), mapped(path), stretch)
    if suffix in TIFF_SUFFIXES:
        return TiffStack(path, stretch)
    if suffix in IMAGE_SUFFIXES - _ANIMATED:
        return ImageFiles(str(path), [path], stretch)
    return VideoFile(path, stretch)
