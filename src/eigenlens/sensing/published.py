"""The published baselines: BCS-SPL (Mun and Fowler) and MH-BCS-SPL (Tramel and Fowler)."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from eigenlens.frames import Array
from eigenlens.sensing.blocks import from_blocks, to_blocks
from eigenlens.sensing.system import System

# All as in the papers.
_FIRST_THRESHOLD, _THRESHOLD_DECAY, _THRESHOLDS = 6.0, 0.6, 5
_TOLERANCE, _MOST_ROUNDS = 1e-4, 200
_MEDIAN_OF_NORMAL = 0.6745
_RADIUS, _TIKHONOV = 15, 0.25


def spl(system: System) -> Array:
    """Recover a frame alone, by smoothed projected Landweber iterations with a block DCT."""
    return np.stack([_spl_plane(system.channel(number)) for number in range(len(system.y))])


def multihypothesis(system: System, references: Sequence[Array]) -> Array:
    """Predict each block from all that lie near it in the references, and recover the residual by `spl`."""
    channels = range(len(system.y))
    prediction = np.stack([_prediction(system.channel(c), [planes[c] for planes in references]) for c in channels])
    return prediction + spl(replace(system, y=system.residual(prediction)))


def _spl_plane(system: System) -> Array:
    cosines = scipy.fft.dct(np.eye(system.block, dtype=np.float32), norm="ortho", axis=0)
    plane, before, lowered = system.spread(system.y), np.inf, 0
    for _ in range(_MOST_ROUNDS):
        smooth = system.corrected(_wiener(plane))
        spectra = cosines @ to_blocks(smooth, system.block).reshape(-1, *cosines.shape) @ cosines.T
        sizes = np.abs(spectra)
        deviation = np.partition(sizes.ravel(), sizes.size // 2)[sizes.size // 2] / _MEDIAN_OF_NORMAL
        spectra *= sizes >= _FIRST_THRESHOLD * _THRESHOLD_DECAY**lowered * np.sqrt(2 * np.log(sizes.size)) * deviation
        plane = system.corrected(from_blocks((cosines.T @ spectra @ cosines).reshape(len(spectra), -1), system.grid))
        step = cv2.norm(plane, smooth) / np.sqrt(plane.size)
        lowered, before = lowered + int(abs(step - before) < _TOLERANCE), step
        if lowered == _THRESHOLDS:
            break
    return plane


def _wiener(plane: Array) -> Array:
    """MATLAB's adaptive 3×3 filter, wiener2."""
    mean, square = (cv2.blur(power, (3, 3), borderType=cv2.BORDER_CONSTANT) for power in (plane, plane * plane))
    variance = square - mean * mean
    noise = max(float(variance.mean()), 1e-20)
    return mean + (1 - noise / np.maximum(variance, noise)) * (plane - mean)


def _prediction(system: System, references: list[Array]) -> Array:
    block, span = system.block, 2 * _RADIUS + 1
    padded = np.pad(references, ((0, 0), (_RADIUS, _RADIUS), (_RADIUS, _RADIUS)), "symmetric")
    windows = sliding_window_view(padded, (block, block), axis=(1, 2))
    blocks = np.empty((len(system.y), block * block), np.float32)
    for number, (top, left) in enumerate(block * np.argwhere(np.ones(system.grid))):
        hypotheses = windows[:, top : top + span, left : left + span].reshape(-1, block * block)
        blocks[number] = _weights((hypotheses @ system.phi.T).astype(np.float64), system.y[number]) @ hypotheses
    return from_blocks(blocks, system.grid)


def _weights(projected: Array, y: Array) -> Array:
    """Solve (AᵀA + λ²Γ²)w = Aᵀy in its M×M dual form."""
    misses = projected - y
    weighted = projected / (_TIKHONOV**2 * np.einsum("km,km->k", misses, misses) + 1e-3)[:, None]
    return (weighted @ np.linalg.solve(projected.T @ weighted + np.eye(len(y)), y)).astype(np.float32)
