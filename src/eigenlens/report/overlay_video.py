"""Tracks drawn on their video."""

import math
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from eigenlens.frames import Array, Frame
from eigenlens.media.decoded import DecodedFrame
from eigenlens.media.encode import QUICK, Canvas, write_video
from eigenlens.report.overlay import COLOURS
from eigenlens.report.strokes import POSE, draw_objects
from eigenlens.tracking.levels import Levels

_PLANAR_BYTES = re.compile(r"yuvj?4\d\dp")
_LONGEST_GAP = 2  # frames, across which a trail goes on


def write_overlay(path: Path, frames: Iterable[Frame], tracks: pd.DataFrame, levels: Levels, rate: float) -> Array:
    """Write a video with every object's ellipse, arrow, id and trail, from a table in pixels.

    Frames without times follow each other at `rate`. Returns each frame's number and its second in that video.
    """
    numbers, poses = tracks["frame"].to_numpy(), np.array(tracks[list(POSE)], np.float32, order="C")
    earlier, inks = _forerunners(tracks), _inks()
    moments: list[tuple[int, float]] = []

    def pictures() -> Iterator[tuple[float, Canvas]]:
        canvas, start = None, None
        for frame in frames:
            seconds = frame.index / rate if math.isnan(frame.time) else frame.time
            start = seconds if start is None else start
            canvas = _filled(canvas, frame, levels)
            first, stop = numbers.searchsorted((frame.index, frame.index + 1))
            draw_objects(canvas.luma, canvas.chroma, poses, earlier, first, stop, inks)
            moments.append((frame.index, seconds - start))
            yield seconds - start, canvas

    write_video(path, pictures(), rate, QUICK)
    return np.array(moments)


def _filled(canvas: Canvas | None, frame: Frame, levels: Levels) -> Canvas:
    if isinstance(frame, DecodedFrame) and _PLANAR_BYTES.fullmatch(frame.picture.format.name):
        planes = frame.planes()
        return (canvas or Canvas(*planes.luma.shape)).fill_with_planes(planes, frame.picture.colorspace)
    pixels = levels.to_bytes(frame.pixels())
    return (canvas or Canvas(*pixels.shape[:2])).fill_with_pixels(pixels)


def _forerunners(tracks: pd.DataFrame) -> Array:
    before = tracks[["id", "frame"]].assign(row=np.arange(len(tracks))).groupby("id").shift()
    return np.where(tracks["frame"] - before["frame"] <= _LONGEST_GAP, before["row"], -1).astype(np.int64)


def _inks() -> Array:
    """Return the ids' colours as Y, Cb and Cr."""
    swatches = [Canvas(2, 2).fill_with_pixels(np.full((2, 2, 3), colour, np.uint8)) for colour in COLOURS]
    return np.array([(swatch.luma[0, 0], *swatch.chroma.ravel()) for swatch in swatches], float)
