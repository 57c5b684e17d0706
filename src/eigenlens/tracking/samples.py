"""Choosing the frames to learn from."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from eigenlens.errors import InputError
from eigenlens.frames import Frame, FrameSource, Planes, T, evenly, spread
from eigenlens.progress import Progress, reported
from eigenlens.tracking.census import Census
from eigenlens.tracking.levels import Levels, Picture

_MOST, _FEWEST = 32, 12
_MOST_PIXELS = 150e6  # in all samples together; larger frames get fewer samples
_MOST_ACTIVE = 16
_FAINTEST_TINT = 3  # chroma that varies by no more than this is a grey picture's


class Samples(NamedTuple):
    """Some frames of a source, their planes as bytes, and what those stand for. A grey video's have no chroma."""

    source: FrameSource
    frames: list[Frame]
    pictures: list[Picture]
    levels: Levels


def take_samples(source: FrameSource, progress: Progress) -> Samples:
    """Return evenly spaced frames."""
    first = next(iter(source), None)
    if first is None:
        raise InputError(f"{source.name}: holds no frame that can be decoded")
    most = int(np.clip(_MOST_PIXELS / first.planes(colour=False).luma.size, _FEWEST, _MOST))
    frames = list(reported(source.sample(most), progress, "learning the scene", None))
    return Samples(source, frames, *as_pictures(frames))


def as_pictures(frames: list[Frame]) -> tuple[list[Picture], Levels]:
    """Return frames as bytes, and what those stand for."""
    samples = [frame.planes() for frame in frames]
    if not all(planes.chroma for planes in samples) or not any(map(_tinted, samples)):
        samples = [planes._replace(chroma=()) for planes in samples]
    levels = Levels.spanning(samples)
    return [levels.picture(planes) for planes in samples], levels


def some_of(samples: list[T], most: int) -> list[T]:
    """Return up to `most` of the samples, evenly spaced."""
    return [samples[place] for place in evenly(len(samples), most)]


def _tinted(planes: Planes) -> bool:
    return any(np.ptp(plane) > _FAINTEST_TINT for plane in planes.chroma)


def active_frames(pictures: Iterable[Picture], quiet: Census) -> list[Picture]:
    """Search a whole video for frames that show much more than the samples in `quiet` usually do."""
    areas = quiet.by_sample(quiet.areas)
    least = max(4 * np.median(areas), 0.1 * areas.max())
    active = (picture for picture in pictures if quiet.segmenter(picture).blobs["weight"].sum() > least)
    return spread((Picture.of(*(plane.copy() for plane in picture.planes)) for picture in active), _MOST_ACTIVE)
