"""The options of `measure` and `recover`, declared once for the functions and the commands."""

from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

from eigenlens.errors import OptionError, check_choice, check_number
from eigenlens.media.options import LayerOptions, VideoOptions

Rows: TypeAlias = Literal["gaussian", "binary"]
Method: TypeAlias = Literal["spl", "mh", "fast", "best"]

MAX_BLOCK = 128
"""The longest side of a block. At that size a key frame's matrix takes 750 MB."""


@dataclass(frozen=True, kw_only=True)
class MeasureOptions(VideoOptions):
    """How to measure.

    Parameters
    ----------
    rate
        Measurements per pixel in the frames between key frames.
    key_rate
        Measurements per pixel in key frames; by default 0.7, or the rate if that is higher.
    gop
        The distance from one key frame to the next.
    block
        The side of a block in pixels.
    seed
        Picks the matrices and the noise.
    rows
        Gaussian rows, or rows of ±1 as a mirror array gives. Both are scaled to unit length.
    same_matrix
        Use one matrix for all frames, as the papers do. A matrix for each frame recovers better.
    noise
        The standard deviation of Gaussian noise to add to each measurement, in the source's grey levels.
    bits
        Round each frame's measurements to this many bits.
    grey
        Measure only the brightness of a colour source.
    """

    rate: float = 0.1
    key_rate: float | None = None
    gop: int = 8
    block: int = 16
    seed: int = 0
    rows: Rows = "gaussian"
    same_matrix: bool = False
    noise: float = 0.0
    bits: int | None = None
    grey: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("rate", self.rate, 1e-4, 1)
        check_number("key_rate", self.key_rate, 1e-4, 1)
        check_number("gop", self.gop, 1, 1e9, whole=True)
        check_number("block", self.block, 2, MAX_BLOCK, whole=True)
        check_number("seed", self.seed, 0, 2**63, whole=True)
        check_choice("rows", self.rows, get_args(Rows))
        check_choice("same_matrix", self.same_matrix, (False, True))
        check_number("noise", self.noise, 0, 1e30)
        check_number("bits", self.bits, 1, 24, whole=True)
        check_choice("grey", self.grey, (False, True))
        if self.key_rate is not None and self.key_rate < self.rate and self.gop > 1:
            raise OptionError(f"--key-rate {self.key_rate} must be at least --rate, which is {self.rate}")

    def count(self, frame: int) -> int:
        """Return the number of measurements of each block of a frame."""
        rate = self.rate if frame % self.gop else self.key_rate or max(self.rate, 0.7)
        return max(round(rate * self.block**2), 1)


@dataclass(frozen=True, kw_only=True)
class RecoverOptions(LayerOptions):
    """How to recover. A channel, plane or series is that of the reference.

    Parameters
    ----------
    method
        fast and best use PCA across space and time; spl and mh are the published BCS-SPL and MH-BCS-SPL.
    noise
        The standard deviation of a measurement's noise, or 0 for none. By default the file's own, or else an estimate.
    fps
        Frames a second in a video output. By default it is the source's rate, or else 30.
    peak
        The peak of PSNR and SSIM. By default it is 255 for an 8-bit reference, and else its 99.9th percentile.
    """

    method: Method = "fast"
    noise: float | None = None
    fps: float | None = None
    peak: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("method", self.method, get_args(Method))
        check_number("noise", self.noise, 0, 1e30)
        check_number("fps", self.fps, 1e-6, 1e9)
        check_number("peak", self.peak, 1e-30, 1e30)
