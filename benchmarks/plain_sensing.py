"""MH-BCS-SPL on CIF frames, and matching under projection, as one would write them in plain NumPy."""

from typing import Any

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from eigenlens.frames import Array
from eigenlens.sensing.blocks import covered, from_blocks, grid_of, to_blocks

BLOCK, GOP, RADIUS = 16, 8, 15
GRID = (18, 22)  # CIF
PHI = np.linalg.qr(np.random.default_rng(2011).standard_normal((256, 256)))[0]
DCT = np.kron(*[scipy.fft.dct(np.eye(BLOCK), norm="ortho", axis=0)] * 2)


def plain_spl(y: Array) -> Array:
    """Return the blocks that BCS-SPL recovers."""
    phi = PHI[: y.shape[1]]
    x, factor, steps, lowered = y @ phi, 6.0, [np.inf], 0
    while len(steps) <= 200 and lowered < 5:
        picture = from_blocks(x, GRID)
        mean = box_mean(picture)
        variance = box_mean(picture**2) - mean**2
        smooth = to_blocks(mean + (1 - variance.mean() / np.maximum(variance, variance.mean())) * (picture - mean), 16)
        smooth += (y - smooth @ phi.T) @ phi
        spectra = smooth @ DCT.T
        spectra *= abs(spectra) >= factor * np.sqrt(2 * np.log(x.size)) * np.median(abs(spectra)) / 0.6745
        x = spectra @ DCT
        x += (y - x @ phi.T) @ phi
        steps.append(np.sqrt(np.mean((x - smooth) ** 2)))
        if abs(steps[-1] - steps[-2]) < 1e-4:
            factor, lowered = 0.6 * factor, lowered + 1
    return x


def box_mean(picture: Array) -> Array:
    """Return the mean over 3×3 pixels."""
    for _ in range(2):
        padded = np.pad(picture, ((1, 1), (0, 0)))
        picture = (padded[:-2] + padded[1:-1] + padded[2:]).T / 3
    return picture


def plain_prediction(y: Array, references: list[Array]) -> Array:
    """Return one frame's blocks by MH-BCS-SPL."""
    phi, span = PHI[: y.shape[1]], 2 * RADIUS + 1
    padded = np.stack([np.pad(from_blocks(blocks, GRID), RADIUS, "symmetric") for blocks in references])
    windows, x = sliding_window_view(padded, (BLOCK, BLOCK), axis=(1, 2)), np.empty((len(y), BLOCK**2))
    for number, (row, column) in enumerate(np.ndindex(GRID)):
        hypotheses = windows[:, row * BLOCK :, column * BLOCK :][:, :span, :span].reshape(-1, BLOCK**2)
        seen = hypotheses @ phi.T
        weighted = seen.T / (0.25**2 * np.sum((seen - y[number]) ** 2, axis=1) + 1e-6)
        x[number] = np.linalg.solve(weighted @ seen + np.eye(len(phi)), y[number]) @ weighted @ hypotheses
    return x + plain_spl(y - x @ phi.T)


def plain_mh(arrays: dict[str, Any]) -> Array:
    """Recover a clip that ends on a key frame, in the published order."""
    y = [arrays[f"y_{frame:06d}"] for frame in range(arrays["shape"][0])]
    keys = {key: plain_spl(y[key]) for key in range(0, len(y), GOP)}

    def from_keys(frame: int) -> Array:
        before = frame - frame % GOP
        return plain_prediction(y[frame], [keys[before], keys[before + GOP]]) if frame % GOP else keys[frame]

    keys = {k: plain_prediction(y[k], [from_keys(f) for f in (k - 1, k + 1) if 0 <= f < len(y)]) for k in keys}
    return from_blocks(np.stack([from_keys(frame) for frame in range(len(y))]), GRID)


def camera(video: Array) -> dict[str, Any]:
    """Measure as somebody else would, with one matrix of their own, at the rates 0.7 and 0.1."""
    blocks = to_blocks(video, BLOCK)
    y = {f"y_{frame:06d}": blocks[frame] @ PHI[: 26 if frame % GOP else 179].T for frame in range(len(video))}
    return {"shape": video.shape, "block": BLOCK, "phi": PHI} | y


def plain_search(reference: Array, y: Array, phi: Array) -> list[np.intp]:
    """Project each block's window by itself, as one would in NumPy."""
    side = 2 * RADIUS + 1
    blocks = sliding_window_view(np.pad(covered(reference, BLOCK), RADIUS, "edge"), (BLOCK, BLOCK))
    corners = BLOCK * np.array(list(np.ndindex(grid_of(*reference.shape, BLOCK))))
    return [
        np.square(blocks[top : top + side, left : left + side].reshape(side**2, -1) @ phi.T - target).sum(1).argmin()
        for (top, left), target in zip(corners, y, strict=True)
    ]
