"""Frames and their sources: what `media` makes and the jobs consume."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
T = TypeVar("T")


class Planes(NamedTuple):
    """A picture as brightness and colour apart, which is how video stores it.

    `chroma` holds Cb and Cr at half the size, rounded up, as bytes about 128; a grey picture has none.
    A luma sample times `level_step` is in grey levels, up to an offset: video uses only 219 of its 255 steps.
    """

    luma: Array
    chroma: tuple[Array, ...] = ()
    level_step: float = 1.0


class Frame(ABC):
    """One picture of a video, as a player shows it."""

    index: int
    """Its place in the whole video, from 0."""
    time: float
    """Seconds since the first frame; NaN if unknown."""

    @abstractmethod
    def pixels(self) -> Array:
        """Return ``(height, width)`` grey or ``(height, width, 3)`` RGB samples, at their stored depth."""

    @abstractmethod
    def planes(self, colour: bool = True) -> Planes:
        """Return the planes, without a copy where the file holds them so. They must not be written to."""


class FrameSource(ABC):
    """A stretch of frames of one size, which can be iterated again."""

    name: str
    """What messages call it."""

    @abstractmethod
    def __iter__(self) -> Iterator[Frame]: ...

    @property
    @abstractmethod
    def count(self) -> int | None:
        """The number of frames to expect, where that is known without reading them."""

    @property
    @abstractmethod
    def rate(self) -> float | None:
        """The usual number of frames a second, if the frames have times."""

    def in_parts(self, work: Callable[[Iterable[Frame]], Iterable[T]]) -> Iterator[T]:
        """Yield, in order, all that `work` makes of the frames. It may be given several parts of them at once."""
        return iter(work(self))

    def sample(self, most: int) -> Iterable[Frame]:
        """Return up to `most` frames, spread over the whole stretch."""
        return spread(self, most)


def as_bytes(picture: Array, black: float, white: float) -> Array:
    """Return a picture in 8 bits, with `black` as 0 and `white` as 255."""
    return np.rint((picture - black) * (255 / (white - black or 1))).clip(0, 255).astype(np.uint8)


def evenly(count: int, most: int) -> list[int]:
    """Return up to `most` evenly spaced indices below `count`, the first and the last among them."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int).tolist()


def spread(items: Iterable[T], most: int) -> list[T]:
    """Return from half of `most` to `most` evenly spaced items of a stream whose length is unknown."""
    kept: list[T] = []
    stride = 1
    for position, item in enumerate(items):
        if position % stride == 0:
            kept.append(item)
        if len(kept) > most:
            kept, stride = kept[::2], 2 * stride
    return kept
