"""Which frames the user wants, and how fast they follow each other."""

import math
from dataclasses import dataclass, field

import numpy as np

from eigenlens.errors import InputError, OptionError, warn
from eigenlens.frames import Array
from eigenlens.media.options import LayerOptions, StretchOptions, VideoOptions

_ENDLESS = 2**62
_SLACK = 1e-6  # seconds; so that 0.1s is frame 3 at 30 frames a second, however either was rounded


def warn_of_early_end(name: str, count: int) -> None:
    """Say that a file breaks off after `count` frames."""
    warn(f"{name}: ends early, after {count} frames; the recording or the copy was cut short")


@dataclass(frozen=True)
class Stretch:
    """The frames from `start` up to but not including `stop`, each a frame number or a time such as ``"90s"``.

    A rate `fps`, if given, stands in for the file's own times.
    """

    start: int | str | None = None
    stop: int | str | None = None
    fps: float | None = None
    layers: LayerOptions = field(default_factory=LayerOptions)
    timed: bool = True
    """Whether the job has any use for times, and so an option --fps."""
    asked_as: str | None = None
    """What set the stretch in place of --start and --stop, such as ``"--frame 7"``."""

    def __post_init__(self) -> None:
        VideoOptions(start=self.start, stop=self.stop, fps=self.fps)

    @classmethod
    def of(cls, options: "Stretch | LayerOptions | None") -> "Stretch":
        """Return the stretch that a command's options ask for."""
        if options is None or isinstance(options, Stretch):
            return options or cls()
        if isinstance(options, VideoOptions):
            return cls(options.start, options.stop, options.fps, options)
        if isinstance(options, StretchOptions):
            return cls(options.start, options.stop, layers=options, timed=False)
        return cls(layers=options, timed=False)

    def select(self, name: str, count: int | None, times: Array | None = None) -> range:
        """Return the numbers of the wanted frames, among `count` frames shown at `times`."""
        start = 0 if self.start is None else self._frame_at(self.start, name, times)
        stop = _ENDLESS if self.stop is None else self._frame_at(self.stop, name, times)
        if count is not None and start >= count:
            raise self.missed(name, count)
        if stop <= start:
            raise OptionError(f"--stop {self.stop} must come after --start {self.start or 0}")
        return range(start, stop if count is None else min(stop, count))

    def missed(self, name: str, count: int) -> InputError | OptionError:
        """Return the error for a source whose `count` frames end before the stretch begins."""
        if count == 0:
            return InputError(f"{name}: holds no frames")
        asked = self.asked_as or f"{'--start' if self._is_optional else 'frame'} {self.start}"
        return OptionError(f"{asked} is past the end of {name}, which has {count} frame{'s' * (count != 1)}")

    def around(self, frame: int) -> str:
        """Return the advice for a source that changes at this frame."""
        if not self._is_optional:
            return "save each part as a file of its own"
        return f"read one part at a time, with --stop {frame} or --start {frame}"

    def time_of(self, index: int, times: Array | None = None) -> float:
        """Return the time of a frame, or NaN."""
        if self.fps:
            return index / self.fps
        return float(times[index]) if times is not None and index < len(times) else math.nan

    def rate(self, times: Array | None = None) -> float | None:
        """Return the stated rate, or else the mean rate of `times`."""
        if self.fps or times is None or times[-1] <= 0:
            return self.fps
        return float((len(times) - 1) / times[-1])

    @property
    def _is_optional(self) -> bool:
        """Whether the command has --start and --stop, so that a message may name them."""
        return self.timed or isinstance(self.layers, StretchOptions)

    def _frame_at(self, moment: int | str, name: str, times: Array | None) -> int:
        if not str(moment).endswith("s"):
            return int(moment)
        seconds = float(str(moment)[:-1]) - _SLACK
        if self.fps:
            return max(math.ceil(seconds * self.fps), 0)
        if times is None:
            raise OptionError(
                f"{name}: has no times to find {moment} by; give {'--fps, or ' * self.timed}a frame number"
            )
        return int(np.searchsorted(times, seconds))
