"""Choosing the frames to learn from."""

from collections.abc import Iterable, Iterator

import numpy as np

from eigenlens.errors import InputError
from eigenlens.frames import Frame, FrameSource, Planes, evenly, spread
from eigenlens.progress import Progress, reported
from eigenlens.tracking.census import Census
from eigenlens.tracking.levels import Levels, Picture
from eigenlens.tracking.segmenter import Segmenter

_MOST, _FEWEST = 32, 12
_MOST_PIXELS = 150e6  # in all samples together; larger frames get fewer samples
_MOST_ACTIVE = 16
_FAINTEST_TINT = 3  # chroma that varies by no more than this is a grey picture's


def take_samples(source: FrameSource, progress: Progress) -> tuple[list[Picture], Levels]:
    """Return evenly spaced frames as bytes, and what those stand for. A grey video's have no chroma."""
    first = next(iter(source), None)
    if first is None:
        raise InputError(f"{source.name}: holds no frame that can be decoded")
    most = int(np.clip(_MOST_PIXELS / first.planes(colour=False).luma.size, _FEWEST, _MOST))
    samples = [frame.planes() for frame in reported(source.sample(most), progress, "learning the scene", None)]
    if not all(planes.chroma for planes in samples) or not any(map(_tinted, samples)):
        samples = [planes._replace(chroma=()) for planes in samples]
    levels = Levels.spanning(samples)
    return [levels.picture(planes) for planes in samples], levels


def some_of(samples: list[Picture], most: int) -> list[Picture]:
    """Return up to `most` of the samples, evenly spaced."""
    return [samples[place] for place in evenly(len(samples), most)]


def _tinted(planes: Planes) -> bool:
    return any(np.ptp(plane) > _FAINTEST_TINT for plane in planes.chroma)


def active_frames(source: FrameSource, levels: Levels, quiet: Census, progress: Progress) -> list[Picture]:
    """Search the whole video for frames that show much more than the samples in `quiet` usually do."""
    areas = quiet.by_sample(quiet.areas)
    least = max(4 * np.median(areas), 0.1 * areas.max())
    frames = reported(source, progress, "looking for objects", source.count)
    return spread(_showing_more(least, frames, levels, quiet.segmenter), _MOST_ACTIVE)


def _showing_more(least: float, frames: Iterable[Frame], levels: Levels, segmenter: Segmenter) -> Iterator[Picture]:
    for frame in frames:
        picture = levels.picture_like(segmenter.ground, frame)
        if segmenter(picture).blobs["weight"].sum() > least:
            yield Picture.of(*(plane.copy() for plane in picture.planes))
