"""The options of `match` and `cloud`, declared once for the functions and the commands."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Real

from eigenlens.errors import OptionError, check_choice, check_number
from eigenlens.media.options import LayerOptions, VideoOptions
from eigenlens.sensing.options import MeasureOptions, Rows

MAX_MATCH_BLOCK = 64
"""The longest side of a block of a video. Reports and clouds need a matrix of block⁴ numbers."""
MAX_WINDOW = 128
"""The farthest that `match` searches, in pixels."""
MAX_CLOUD_WINDOW = 48
"""The farthest that a cloud's candidates lie, which makes 9,409 of them."""
MAX_TOP = 1000
"""The most candidates that are listed for one block."""

_NUMBER = r"(-?\d{1,9}(?:\.\d*)?)"
_POINT = re.compile(rf"\s*{_NUMBER}\s*,\s*{_NUMBER}\s*")


@dataclass(frozen=True, kw_only=True)
class ProjectionOptions(LayerOptions):
    """How a video's blocks are measured, and how far they are looked for.

    Parameters
    ----------
    rate
        Measurements per pixel.
    block
        The side of a block in pixels.
    window
        How many pixels each way the candidates lie from their block.
    seed
        Picks the matrices.
    rows
        Gaussian rows, or rows of ±1 as a mirror array gives.
    """

    rate: float = MeasureOptions.rate
    block: int = MeasureOptions.block
    window: int = 15
    seed: int = MeasureOptions.seed
    rows: Rows = MeasureOptions.rows

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("block", self.block, 2, MAX_MATCH_BLOCK, whole=True)
        self._measuring()

    @property
    def count(self) -> int:
        """The number of measurements of a block."""
        return self._measuring().count(frame=1)

    def _measuring(self) -> MeasureOptions:
        return MeasureOptions(rate=self.rate, block=self.block, seed=self.seed, rows=self.rows)


@dataclass(frozen=True, kw_only=True)
class MatchOptions(ProjectionOptions, VideoOptions):
    """How to match.

    Parameters
    ----------
    subpixel
        Refine each block's best match to a sixteenth of a pixel.
    top
        How many candidates to list for each block, nearest first.
    same_matrix
        Use one matrix for all frames.
    peak
        The peak of PSNR. By default it is 255 for 8 bits, and else the first frame's 99.9th percentile.
    """

    subpixel: bool = False
    top: int = 1
    same_matrix: bool = False
    peak: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("window", self.window, 1, MAX_WINDOW, whole=True)
        check_choice("subpixel", self.subpixel, (False, True))
        check_number("top", self.top, 1, min((2 * self.window + 1) ** 2, MAX_TOP), whole=True)
        check_choice("same_matrix", self.same_matrix, (False, True))
        check_number("peak", self.peak, 1e-30, 1e30)


@dataclass(frozen=True, kw_only=True)
class CloudOptions(ProjectionOptions):
    """Which cloud to draw.

    Parameters
    ----------
    frame
        The target's frame; by default 1. The candidates come from the frame before it, or for frame 0 the next.
    """

    frame: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("window", self.window, 1, MAX_CLOUD_WINDOW, whole=True)
        check_number("frame", self.frame, 0, 1e12, whole=True)


def parse_point(at: object) -> tuple[float, float]:
    """Return the x and y of text such as ``"120,80"``, or of a pair of numbers."""
    if isinstance(at, str) and (found := _POINT.fullmatch(at)):
        return float(found[1]), float(found[2])
    pair = list(at) if isinstance(at, Iterable) and getattr(at, "ndim", 1) == 1 else []
    if len(pair) != 2 or not all(isinstance(value, Real) and -1e9 < value < 1e9 for value in pair):  # type: ignore[operator]
        raise OptionError(f"--at must be a pixel's x and y, such as 120,80, not {at!r}")
    return float(pair[0]), float(pair[1])
