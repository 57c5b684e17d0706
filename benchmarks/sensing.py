"""Score and time recovery beside MH-BCS-SPL in plain NumPy, and print the tables.

    python benchmarks/sensing.py DATA

DATA holds sequences/foreman.y4m, bus.y4m and silent.y4m. Takes about three minutes on two cores.
"""

import sys
from collections.abc import Callable
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from eigenlens import measure, recover
from eigenlens.frames import Array
from eigenlens.media.sources import open_frames
from eigenlens.pca.quality import psnr
from eigenlens.sensing.blocks import from_blocks, to_blocks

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


def by(method: str) -> Callable[[Any], Any]:
    """Return a function from measurements to frames."""
    return lambda measurements: recover(measurements, method=method).frames


def run(work: Callable[[Any], Array], measurements: Any, video: Array) -> tuple[Array, float]:
    """Return each frame's PSNR, and the wall seconds a frame."""
    start = perf_counter()
    frames = work(measurements)
    seconds = (perf_counter() - start) / len(video)
    return psnr(np.mean((frames.clip(0, 255) - video) ** 2, axis=(1, 2)), 255), seconds


def non_key(scores: Array) -> str:
    """Return the mean over the frames between key frames."""
    return f"{np.delete(scores, np.s_[::GOP]).mean():.2f}"


def main(data: Path) -> None:
    """Print the tables."""
    foreman, bus, silent = (
        np.stack([frame.pixels() for frame in open_frames(data / "sequences" / f"{name}.y4m")])
        for name in ("foreman", "bus", "silent")
    )
    recover(measure(foreman[:3, :32, :32]))  # compiles the kernels
    scores, peer = run(plain_mh, camera(foreman), foreman)
    print("| Method | foreman, dB | bus, dB | Frames timed | Seconds a frame | Speed-up |\n" + "|---" * 6 + "|")
    print(f"| MH-BCS-SPL in NumPy | {non_key(scores)} | | 17 | {peer:.3f} | 1 |", flush=True)
    for method, length in (("mh", 17), ("fast", 193), ("best", 33)):
        runs = [run(by(method), camera(clip), clip) for clip in (foreman, bus)]
        longer = np.pad(foreman, ((0, length - 17), (0, 0), (0, 0)), "reflect")  # played to and fro
        seconds = runs[0][1] if length == 17 else run(by(method), camera(longer), longer)[1]
        cells = [method, *(non_key(scores) for scores, _ in runs), length, f"{seconds:.3f}", f"{peer / seconds:.1f}"]
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)
    same, own = (run(by("best"), measure(silent, same_matrix=flag), silent)[0].mean() for flag in (True, False))
    print(f"\nbest, all frames of silent: {same:.2f} dB with one matrix, {own:.2f} dB with one for each frame")
    for rate in (0.1, 0.3, 0.7):
        scores, _ = run(by("spl"), measure(foreman[:1], rate=rate, key_rate=rate), foreman[:1])
        print(f"spl, first frame of foreman at rate {rate}: {scores[0]:.2f} dB")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
