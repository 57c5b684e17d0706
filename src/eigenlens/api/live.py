"""`Tracker`: one frame in, its objects out, at once."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from eigenlens.errors import InputError, check_number, warn
from eigenlens.frames import Array, Frame, FrameSource
from eigenlens.jit import announcing_compilation
from eigenlens.media.pictures import ArrayFrame, as_picture
from eigenlens.media.sources import Video, open_frames
from eigenlens.progress import Progress, silent
from eigenlens.tracking.calibration import calibrate
from eigenlens.tracking.live import Live
from eigenlens.tracking.options import TrackOptions
from eigenlens.tracking.pipeline import rehearse


class Tracker:
    """Tracks objects frame by frame, for experiments that respond to them.

    Parameters
    ----------
    clip
        A short video from the same camera in which the objects move about, in any form that `track` takes.
    progress
        Called while the clip is studied, with a stage's name, the steps done, and the steps in all if known.
    **options
        The fields of `TrackOptions`. Whatever is not given is estimated from the clip.

    Attributes
    ----------
    settings
        The options given, with every estimate filled in.

    Examples
    --------
    >>> import numpy as np
    >>> video = np.full((20, 60, 120), 200, np.uint8)
    >>> for number, frame in enumerate(video):
    ...     frame[25:34, 10 + 4 * number : 31 + 4 * number] = 40
    >>> tracker = Tracker(video)
    >>> for frame in video[:5]:
    ...     objects = tracker.step(frame)
    >>> objects[["id", "x", "y", "heading_deg"]].tolist()
    [(0, 36.0, 29.0, 0.0)]
    """

    def __init__(self, clip: Video, *, progress: Progress | None = None, **options: Any) -> None:
        given, progress = TrackOptions.of(options), progress or silent
        # Frames will come as arrays, whose grey levels and colours differ a little from a decoder's own planes.
        source = _AsArrays(open_frames(clip, given))
        with announcing_compilation(progress):
            self._scene = calibrate(source, given, progress)
            self._clip = rehearse(
                source, replace(self._scene, settings=replace(self._scene.settings, flip=False)), progress
            )
        if not len(self._clip.seen):
            warn(f"{source.name}: shows no objects to learn from; give a clip with some, or --threshold and --length")
        self.settings: TrackOptions = self._scene.settings
        self._rate, self._name = source.rate, source.name
        first = next(iter(source)).pixels()
        self._dtype = first.dtype
        self.reset()
        self._live.step(ArrayFrame(0, math.nan, first))  # so that the user's first frame is as quick as the others
        self.reset()

    def reset(self) -> None:
        """Forget the objects, and count frames from 0 again. What was learned from the clip is kept."""
        self._live, self._index = Live.of(self._scene, self._clip), 0

    def step(self, frame: Array, time: float | None = None) -> "np.recarray[Any, Any]":
        """Take the next frame, and return its objects.

        Parameters
        ----------
        frame
            Grey or RGB samples, of the clip's size and depth.
        time
            In seconds. By default, frames follow each other at the clip's rate.

        Returns
        -------
        numpy.recarray
            A record for each object, with the columns of `track` as fields. `pandas.DataFrame` takes it as it is.
        """
        check_number("time", time, -1e12, 1e12)
        pixels = as_picture(f"frame {self._index}", frame, self.settings.channel)
        if pixels.dtype != self._dtype:
            raise InputError(f"frame {self._index} is {pixels.dtype}, but {self._name} is {self._dtype}; convert it")
        time = self._index / (self._rate or math.nan) if time is None else time
        rows = self._live.step(ArrayFrame(self._index, time, pixels))
        self._index += 1
        return rows.view(np.recarray)

    __call__ = step


class _AsArrays(FrameSource):
    def __init__(self, source: FrameSource) -> None:
        self.source, self.name = source, source.name

    def __iter__(self) -> Iterator[Frame]:
        return map(_as_array, self.source)

    def sample(self, most: int) -> Iterator[Frame]:
        return map(_as_array, self.source.sample(most))

    @property
    def count(self) -> int | None:
        return self.source.count

    @property
    def rate(self) -> float | None:
        return self.source.rate


def _as_array(frame: Frame) -> Frame:
    return ArrayFrame(frame.index, frame.time, frame.pixels())
