"""Bringing frames of any depth to the three byte planes that the kernels take."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from eigenlens.errors import InputError
from eigenlens.frames import Array, Frame, Planes

COLOUR_WEIGHT = 2.0
"""The levels of luma that one level of chroma is worth."""

NO_COLOUR = np.zeros((0, 0), np.uint8)
NO_COLOUR.flags.writeable = False

_HEADROOM = 0.1  # of the range seen, on either side, for the frames that were not sampled
_VIDEO_BLACK = 16
_MOST_GRAIN = 4  # byte levels between neighbouring pixels


class Picture(NamedTuple):
    """Luma, and half-size chroma or `NO_COLOUR`, all as contiguous read-only bytes."""

    luma: Array
    blue: Array = NO_COLOUR
    red: Array = NO_COLOUR

    @classmethod
    def of(cls, *planes: Array) -> "Picture":
        """Give the planes one layout, so that each kernel is compiled once."""
        return cls(*map(frozen, planes))

    @property
    def coloured(self) -> bool:
        """Whether there is chroma."""
        return self.blue.size > 0

    @property
    def planes(self) -> tuple[Array, ...]:
        """The planes that are there."""
        return tuple(self) if self.coloured else (self.luma,)

    def rgb_at(self, y: Array, x: Array) -> Array:
        """Return the RGB bytes of some pixels."""
        chroma = (self.red, self.blue) if self.coloured else ()
        planes = [self.luma[y, x], *(plane[y // 2, x // 2] for plane in chroma)]
        stack = np.stack(planes, axis=-1).reshape(1, -1, len(planes))
        return cv2.cvtColor(stack, cv2.COLOR_YCrCb2RGB if chroma else cv2.COLOR_GRAY2RGB).reshape(*planes[0].shape, 3)


def frozen(array: Array) -> Array:
    """Return a contiguous view that can't be written to, copying only if need be."""
    if array.flags.c_contiguous and not array.flags.writeable:
        return array
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


@dataclass(frozen=True)
class Levels:
    """A source's sample is ``black + step * byte``."""

    black: float = 0.0
    step: float = 1.0

    @classmethod
    def spanning(cls, samples: Sequence[Planes]) -> "Levels":
        """Keep bytes as they are, and spread the range that deeper samples really use over a byte."""
        if samples[0].luma.dtype == np.uint8:
            step = samples[0].level_step
            return cls(0.0 if step == 1 else -_VIDEO_BLACK * step, step)
        ranges = [cv2.minMaxLoc(cv2.medianBlur(planes.luma, 3))[:2] for planes in samples]  # without hot pixels
        low, high = float(np.min(ranges)), float(np.max(ranges))
        # If the samples show only empty ground, its noise must not fill the byte and leave no room for objects.
        grain = float(np.median(np.abs(np.diff(samples[0].luma[::8].astype(np.float32), prepend=0))))
        room = max(_HEADROOM * (high - low), (255 * grain / _MOST_GRAIN - (high - low)) / 2)
        return cls(low - room, (high - low + 2 * room) / 255 or 1.0)

    def to_bytes(self, samples: Array) -> Array:
        """Return samples as bytes."""
        if samples.dtype == np.uint8:
            return samples
        if samples.dtype != np.uint16:
            samples = samples.astype(np.float32, copy=False)
        return cv2.addWeighted(samples, 1 / self.step, samples, 0, -self.black / self.step, dtype=cv2.CV_8U)

    def shown(self, frame: Frame) -> Array:
        """Return a frame as RGB bytes of its own, to draw on or to cut from."""
        pixels = self.to_bytes(frame.pixels())
        return cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB) if pixels.ndim == 2 else np.array(pixels, order="C")

    def picture(self, planes: Planes) -> Picture:
        """Return planes as the kernels take them."""
        return Picture.of(self.to_bytes(planes.luma), *planes.chroma)

    def picture_like(self, ground: Picture, frame: Frame) -> Picture:
        """Return a frame with just the planes that `ground` has. The kernels rely on that, and check no bounds."""
        planes = frame.planes(ground.coloured)
        if planes.luma.shape != ground.luma.shape:
            raise InputError(f"frame {frame.index} has the shape {planes.luma.shape}, and others {ground.luma.shape}")
        if ground.coloured and not planes.chroma:
            planes = planes._replace(chroma=(np.full_like(ground.blue, 128),) * 2)
        return self.picture(planes)
