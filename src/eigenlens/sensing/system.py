"""One frame's measurements as equations for its pixels, in the form that every method of recovery works with."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import scipy.linalg

from eigenlens.frames import Array
from eigenlens.sensing.blocks import from_blocks, to_blocks
from eigenlens.sensing.measurements import Measured

_ORTHONORMAL = 1e-5  # the largest error in ΦΦᵀ that is put down to rounding
_DEPENDENT = 1e-6  # of the largest singular value; a direction measured more weakly holds only rounding
# Pixels of natural pictures are correlated about as exp(-distance / 30). This is that, as weights and widths of
# Gaussians, which can be applied along each axis in turn.
_NATURAL = ((0.004, 0.01), (0.03, 0.9), (0.09, 2.7), (0.25, 8.0), (0.63, 27.0))
_NATURAL_VARIANCE = 40.0**2  # in grey levels, which only weighs the pictures against noise


def orthonormalised(measured: Measured) -> tuple[Array, Array, Array]:
    """Return y and phi that say the same with orthonormal rows, and what each row's noise was multiplied by."""
    y, phi = measured.y, measured.phi
    if np.abs(phi @ phi.T - np.eye(len(phi))).max() < _ORTHONORMAL:
        return y, phi, np.ones(len(phi))
    left, strengths, rows = np.linalg.svd(phi, full_matrices=False)
    kept = strengths > _DEPENDENT * strengths[0]
    return y @ (left[:, kept] / strengths[kept]), rows[kept], 1 / strengths[kept]


def gaussian_correlation(side: int, width: float) -> Array:
    """Return the correlations of `side` pixels in a line."""
    return scipy.linalg.toeplitz(np.exp(-0.5 * (np.arange(side) / width) ** 2).round(12))


@dataclass(frozen=True)
class System:
    """``y = blocks @ phi.T`` plus noise, in float32, for planes ``(channels, height, width)`` of whole blocks."""

    y: Array
    phi: Array
    """Orthonormal rows."""
    noise: Array
    """The variance in each row's measurements."""
    grid: tuple[int, int]

    @property
    def block(self) -> int:
        """The side of a block."""
        return round(self.phi.shape[1] ** 0.5)

    @property
    def rate(self) -> float:
        """Independent measurements per pixel."""
        return self.phi.shape[0] / self.phi.shape[1]

    def channel(self, number: int) -> "System":
        """Return the system of one plane, which works on ``(height, width)``."""
        return replace(self, y=self.y[number])

    def measure(self, planes: Array) -> Array:
        """Return Φx."""
        return to_blocks(planes, self.block) @ self.phi.T

    def spread(self, values: Array) -> Array:
        """Return Φᵀy."""
        return from_blocks(values @ self.phi, self.grid)

    def residual(self, planes: Array) -> Array:
        """Return y - Φx."""
        return self.y - self.measure(planes)

    def corrected(self, planes: Array, doubt: float = np.inf) -> Array:
        """Move `planes` onto the measurements. If those are noisy, weigh them against errors of the size `doubt`."""
        return planes + self.spread(self.residual(planes) / (1 + self.noise / np.float32(doubt**2)))

    def correlated(self, gaussians: Sequence[tuple[float, float]]) -> Array:
        """Return ΦC in float64, where the covariance C of a block's pixels is a sum of weighted Gaussians."""
        rows = self.phi.reshape(-1, self.block, self.block)
        lines = ((weight, gaussian_correlation(self.block, width)) for weight, width in gaussians)
        return np.reshape(sum(weight * (line @ rows @ line) for weight, line in lines), self.phi.shape)

    @cached_property
    def natural(self) -> Array:
        """ΦC for the covariance of natural pictures."""
        return _NATURAL_VARIANCE * self.correlated(_NATURAL)

    def linear_estimate(self) -> Array:
        """Return the best estimate that is linear in the measurements, for a natural picture."""
        flat = self.phi.sum(axis=1)
        mean = (self.y.mean(axis=-2, keepdims=True) @ flat)[..., None] / max(flat @ flat, 1e-6)
        gain = np.linalg.solve(self.natural @ self.phi.T + np.diag(self.noise), self.natural).astype(np.float32)
        return from_blocks((self.y - mean * flat) @ gain + mean, self.grid)
