"""What to read of an input: the options that commands share, declared once.

A command's options inherit one of these classes, and are handed to `open_frames` or `open_images` as they are.
"""

import re
from dataclasses import dataclass
from numbers import Integral

from eigenlens.errors import OptionError, check_given, check_number, flag

PROJECTIONS = ("max", "mean", "min")

_MOMENT = re.compile(r"[0-9]{1,15}|([0-9]{1,12}(\.[0-9]*)?|\.[0-9]+) ?s")
_PLANE = re.compile("|".join(("[0-9]{1,9}", *PROJECTIONS)))


@dataclass(frozen=True, kw_only=True)
class LayerOptions:
    """Which picture to take, where a file holds several for each moment.

    Parameters
    ----------
    channel
        Read only this channel, counting from 0: one of a microscope's, or red, green or blue.
    plane
        Of a stack with a depth axis, the plane to read, counting from 0; or max, mean or min to project them all.
    series
        Of a file that holds several recordings, such as stage positions, the one to read, counting from 0.
    """

    channel: int | None = None
    plane: int | str | None = None
    series: int | None = None

    def __post_init__(self) -> None:
        check_given(self)
        check_number("channel", self.channel, 0, 1e6, whole=True)
        _check_spelling("plane", self.plane, _PLANE, "a whole number from 0, or max, mean or min")
        check_number("series", self.series, 0, 1e6, whole=True)


@dataclass(frozen=True, kw_only=True)
class StretchOptions(LayerOptions):
    """Which frames to read, for a job to which their times don't matter.

    Parameters
    ----------
    start
        The first frame: a number, or a time such as 90s.
    stop
        The frame to stop before: a number, or a time.
    """

    start: int | str | None = None
    stop: int | str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        for option in ("start", "stop"):
            _check_spelling(option, getattr(self, option), _MOMENT, "a frame number or a time such as 90s")


@dataclass(frozen=True, kw_only=True)
class VideoOptions(StretchOptions):
    """Which frames to read, and how fast they follow each other.

    Parameters
    ----------
    fps
        Frames a second, in place of the file's own times.
    """

    fps: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("fps", self.fps, 1e-6, 1e9)


def _check_spelling(option: str, value: object, pattern: re.Pattern[str], allowed: str) -> None:
    if value is not None and not (isinstance(value, Integral | str) and pattern.fullmatch(str(value))):
        raise OptionError(f"{flag(option)} must be {allowed}, not {value!r}")
