"""Frames for jobs to which a single picture is a video too."""

from os import PathLike
from pathlib import Path

import numpy as np

from eigenlens.frames import FrameSource
from eigenlens.media.members import mapped
from eigenlens.media.sequences import FramesInMemory
from eigenlens.media.sources import Video, open_frames
from eigenlens.media.stretch import Stretch


def open_footage(video: Video, stretch: Stretch) -> FrameSource:
    """Open what `open_frames` does, or a .npy file, or the array of one picture."""
    if isinstance(video, str | PathLike) and Path(video).suffix.lower() == ".npy":
        name, array = str(video), mapped(Path(video))
    elif isinstance(video, np.ndarray):
        name, array = "the array", video
    else:
        return open_frames(video, stretch)
    single = array.ndim <= 2 or (array.ndim == 3 and array.shape[2] <= 4)
    return FramesInMemory(name, array[None] if single else array, stretch)
