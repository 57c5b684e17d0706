"""A frame from its measurements and two references that have been warped onto it.

Near a good prediction, the cloud of candidate blocks is nearly a plane: two directions shift the prediction, and a
third trades one reference for the other. The prior is that plane, with coefficients that vary smoothly over the
frame, plus a residual. The estimate is the posterior mean, found for the whole frame by conjugate gradients.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from eigenlens.frames import Array
from eigenlens.sensing.blocks import to_blocks
from eigenlens.sensing.system import System, gaussian_correlation
from eigenlens.sensing.woodbury import block_solver

_SHIFT_SHARE = 0.2  # of a block's misfit that is put down to each of the two shifts
_TRADE_DEVIATION = 0.22  # of the weight that one reference takes from the other
_COHERENCE = 5.5  # pixels over which a tangent's coefficient stays alike
_RESIDUAL = ((0.15, 0.01), (0.12, 1.15), (0.1, 3.6))  # weights and widths of Gaussians: white, fine and coarse
_NEAR, _AROUND = 1.3, 8.0  # pixels; the residual is larger where there is more activity near than around
_SLOPE_ACTIVITY = 0.02  # what a squared slope counts, beside a squared difference of the references
# Squared grey levels that keep flat or perfectly predicted places from being trusted without limit.
_LEAST_MISFIT, _LEAST_ERROR, _LEAST_SLOPE, _LEAST_ACTIVITY = 0.3, 0.1, 4.0, 0.5
_MODES = 3  # along each axis; with three tangents that makes 27, which fit in a 32×32 matrix


class Prior(NamedTuple):
    """What is believed of a plane before it is measured."""

    mean: Array
    directions: Array
    """The tangents ``(3, height, width)``, each as long as its standard deviation."""
    deviation: Array
    """Of the residual, at each pixel."""

    def covariance_times(self, plane: Array) -> Array:
        """Apply the covariance."""
        scaled = self.deviation * plane
        product = _RESIDUAL[0][0] * scaled
        for weight, width in _RESIDUAL[1:]:
            product += _correlate(scaled, width, weight)
        product *= self.deviation
        for direction in self.directions:
            product += direction * _correlate(direction * plane, _COHERENCE)
        return product


def predicted(system: System, first: Array, second: Array, steps: int) -> Array:
    """Return the planes that the measurements and two warped references suggest, after `steps` of the solver."""
    return np.stack(
        [_solved(system.channel(number), first[number], second[number], steps) for number in range(len(first))]
    )


def _solved(system: System, first: Array, second: Array, steps: int) -> Array:
    prior = _prior(system, first, second)
    precondition = _preconditioner(system, prior)
    estimate, residual = prior.mean, system.residual(prior.mean)
    direction, progress = np.zeros_like(residual), 1.0
    for _ in range(steps):
        guess = precondition(residual)
        progress, before = float(np.vdot(residual, guess)), progress
        if progress < 1e-12:
            break
        direction = guess + progress / before * direction
        change = prior.covariance_times(system.spread(direction))
        seen = system.measure(change) + system.noise * direction
        length = progress / float(np.vdot(direction, seen))
        estimate, residual = estimate + length * change, residual - length * seen
    return estimate + system.spread(residual / (1 + system.noise))


def _prior(system: System, first: Array, second: Array) -> Prior:
    def misfit(plane: Array, floor: float) -> Array:
        squares = np.mean(system.residual(plane) ** 2, axis=1)
        return np.maximum(squares - system.noise.mean(), 0.1 * squares).reshape(system.grid) + floor

    def enlarged(by_block: Array) -> Array:
        return cv2.resize(by_block, first.shape[::-1], interpolation=cv2.INTER_LINEAR)

    errors = misfit(first, _LEAST_MISFIT), misfit(second, _LEAST_MISFIT)
    difference = first - second
    mean = second + enlarged(errors[1] / (errors[0] + errors[1])) * difference
    error = enlarged(misfit(mean, _LEAST_ERROR))
    across, down = (cv2.Sobel(mean, -1, dx, 1 - dx, ksize=1, scale=0.5) for dx in (1, 0))
    slope = across * across + down * down
    shift = np.sqrt(_SHIFT_SHARE * error / (_blurred(slope, _AROUND) + _LEAST_SLOPE))
    activity = _blurred(difference * difference + _SLOPE_ACTIVITY * slope, _NEAR) + _LEAST_ACTIVITY
    deviation = np.sqrt(error * np.sqrt(activity / _blurred(activity, _AROUND)))
    return Prior(mean, np.stack([across * shift, down * shift, difference * _TRADE_DEVIATION]), deviation)


def _preconditioner(system: System, prior: Prior) -> Callable[[Array], Array]:
    """Invert the covariance that each block's measurements would have on their own."""
    spectrum, axes = np.linalg.eigh(system.correlated(_RESIDUAL) @ system.phi.T)
    whiten = (axes / np.sqrt(spectrum)).astype(np.float32)
    variance = to_blocks(prior.deviation**2, system.block).mean(axis=1, keepdims=True)
    scale = 1 / np.sqrt(variance + system.noise @ whiten**2)
    directions = to_blocks(prior.directions, system.block).swapaxes(0, 1).reshape(-1, system.block**2)
    by_mode = _smooth_modes(system.block).T[:, :, None] * (system.phi.T @ whiten)[:, None]
    tangents = (directions @ by_mode.reshape(len(by_mode), -1)).reshape(len(scale), -1, len(whiten))
    solve = block_solver(tangents, scale)
    return lambda residual: (solve(residual @ whiten * scale) * scale) @ whiten.T


@cache
def _smooth_modes(block: int) -> Array:
    """Return the leading principal components of a tangent's coefficient over one block."""
    spectrum, axes = np.linalg.eigh(gaussian_correlation(block, _COHERENCE))
    line = (axes * np.sqrt(np.abs(spectrum))).T[-_MODES:]
    return np.kron(line, line).astype(np.float32)


def _correlate(plane: Array, width: float, weight: float = 1.0) -> Array:
    taps = _taps(width)
    return cv2.sepFilter2D(plane, -1, taps, weight * taps, borderType=cv2.BORDER_CONSTANT)


@cache
def _taps(width: float) -> Array:
    """Return a Gaussian of height 1, as a shorter one's autocorrelation, so that cutting it keeps it a covariance."""
    reach = round(1.4 * width)
    root = np.exp(-0.9 * (np.arange(-reach, reach + 1) / width) ** 2)
    return (np.convolve(root, root) / (root @ root)).astype(np.float32)


def _blurred(plane: Array, width: float) -> Array:
    return cv2.GaussianBlur(plane, (2 * round(2 * width) + 1,) * 2, width)
