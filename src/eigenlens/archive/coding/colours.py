"""Samples to fixed-point planes and back, through a PCA of their bands."""

from dataclasses import dataclass

import numpy as np

from eigenlens.archive.coding.coded import bands_first
from eigenlens.archive.coding.integers import clamp, rounded
from eigenlens.archive.coding.stream import Stream
from eigenlens.frames import Array
from eigenlens.jit import kernel

_PLANE_BITS = 20  # the range of the samples is stretched to this, which leaves the wavelet room to grow
_AXIS_BITS = 8
_MOST_PIXELS = 1 << 15  # that the axes are fitted to


@dataclass(frozen=True)
class Colours:
    """The range and mean of each band, and the principal axes as columns, in 256ths."""

    low: Array
    high: Array
    mean: Array
    axes: Array

    @classmethod
    def fit(cls, pieces: Array) -> "Colours":
        """Find the axes of pieces of the shape ``(..., width, bands)``."""
        rows = pieces.reshape(-1, pieces.shape[-2] * pieces.shape[-1])
        low, high = (end.reshape(pieces.shape[-2:]).astype(np.int64) for end in (rows.min(0), rows.max(0)))
        pixels = pieces.reshape(-1, pieces.shape[-1])
        some = pixels[np.random.default_rng(0).integers(len(pixels), size=min(_MOST_PIXELS, 4 * len(pixels)))]
        centred = some - some.mean(0)
        axes = np.linalg.eigh(centred.T @ centred)[1][:, ::-1]
        axes = axes * np.where(np.arange(1, len(axes) + 1) @ axes < 0, -1, 1) * (1 << _AXIS_BITS)
        return cls(low.min(0), high.max(0), np.rint(some.mean(0)).astype(np.int64), np.rint(axes).astype(np.int64))

    @classmethod
    def blank(cls, bands: int) -> "Colours":
        """Return something of the right shape to read into."""
        zeros = np.zeros(bands, np.int64)
        return cls(zeros, zeros, zeros, np.zeros((bands, bands), np.int64))

    def coded(self, stream: Stream) -> "Colours":
        """Write these colours, or read others of their shape."""
        low, high, mean = stream.numbers("colours", [self.low, self.high, self.mean])
        return Colours(low, high, mean, stream.numbers("colours", self.axes))

    @property
    def shift(self) -> int:
        """The planes' bits after the point."""
        return max(_PLANE_BITS - int((self.high - self.low).max()).bit_length(), 0)

    def planes(self, piece: Array, out: Array) -> Array:
        """Turn ``(height, width, bands)`` samples into ``(bands, height, width)`` planes."""
        mixes = np.linalg.inv(self.axes) * (1 << (_AXIS_BITS + self.shift))
        _mix(bands_first(piece), mixes.astype(np.float32), self.mean, out)
        return out

    def samples(self, planes: Array) -> Array:
        """Return the int32 samples that planes stand for, bands first."""
        out = np.empty_like(planes)
        _unmix(planes, self.axes, _AXIS_BITS + self.shift, self.mean, self.low, self.high, out)
        return out


@kernel
def _mix(bands: Array, mixes: Array, mean: Array, out: Array) -> None:
    sums = np.empty(out.shape[2], np.float32)
    for row in range(out.shape[1]):
        for plane in range(len(out)):
            sums[:] = 0
            for band in range(len(bands)):
                given, weight, centre = bands[band, row], mixes[plane, band], np.float32(mean[band])
                for x in range(len(sums)):
                    sums[x] += (np.float32(given[x]) - centre) * weight
            for x in range(len(sums)):
                out[plane, row, x] = np.int32(sums[x])


@kernel
def _unmix(planes: Array, axes: Array, shift: int, mean: Array, low: Array, high: Array, out: Array) -> None:
    sums = np.empty(out.shape[2], np.int64)
    for row in range(out.shape[1]):
        for band in range(len(out)):
            sums[:] = 0
            for plane in range(len(planes)):
                given, weight = planes[plane, row], np.int32(axes[band, plane])
                for x in range(len(sums)):
                    sums[x] += given[x] * weight
            centre, least, most, result = mean[band], low[band], high[band], out[band, row]
            for x in range(len(sums)):
                result[x] = clamp(centre + rounded(sums[x], shift), least, most)
