"""The options of `track`, declared once for the function and the command."""

from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

from eigenlens.errors import check_choice, check_number

Polarity: TypeAlias = Literal["dark", "light", "both"]
Head: TypeAlias = Literal["narrow", "wide"]

MAX_OBJECTS = 5000
"""The most objects that one frame may hold."""


@dataclass(frozen=True, kw_only=True)
class TrackOptions:
    """How to track. Whatever is left as None is estimated from the video.

    Parameters
    ----------
    count
        The number of objects, if known.
    fps
        Frames a second, in place of the file's own times.
    start
        The first frame: a number, or a time such as 90s.
    stop
        The frame to stop before: a number, or a time.
    head
        Which end is the head, where motion can't tell.
    flip
        Turn all headings round.
    polarity
        Whether objects are darker than the ground, lighter, or both.
    threshold
        By how many grey levels an object differs from the ground.
    colour_threshold
        By how much an object's colour differs from the ground's, up to 255; 0 ignores colour.
    length
        A typical object's length in pixels.
    min_area
        The fewest pixels that make an object.
    max_area
        The most pixels in one object; a larger blob may be several.
    closing
        Gaps up to twice this many pixels wide are filled.
    opening
        Parts up to twice this many pixels wide, such as tails and legs, are cut off.
    max_step
        The most pixels that an object moves from one frame to the next.
    """

    count: int | None = None
    fps: float | None = None
    start: int | str | None = None
    stop: int | str | None = None
    head: Head | None = None
    flip: bool = False
    polarity: Polarity | None = None
    threshold: float | None = None
    colour_threshold: float | None = None
    length: float | None = None
    min_area: float | None = None
    max_area: float | None = None
    closing: int | None = None
    opening: int | None = None
    max_step: float | None = None

    def __post_init__(self) -> None:
        check_number("count", self.count, 1, MAX_OBJECTS, whole=True)
        check_choice("head", self.head, get_args(Head))
        check_choice("flip", self.flip, (False, True))
        check_choice("polarity", self.polarity, get_args(Polarity))
        check_number("threshold", self.threshold, 1e-12, 1e12)
        check_number("colour_threshold", self.colour_threshold, 0, 255)
        check_number("length", self.length, 1, 1e5)
        check_number("min_area", self.min_area, 1, 1e9)
        check_number("max_area", self.max_area, self.min_area or 1, 1e9)
        check_number("closing", self.closing, 0, 500, whole=True)
        check_number("opening", self.opening, 0, 500, whole=True)
        check_number("max_step", self.max_step, 0.1, 1e5)
