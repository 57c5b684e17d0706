"""Score and time recovery beside MH-BCS-SPL in plain NumPy, and print the tables.

    python -m benchmarks.sensing DATA

DATA holds sequences/foreman.y4m, bus.y4m and silent.y4m. Takes about three minutes on two cores.
"""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.plain_sensing import GOP, camera, plain_mh
from benchmarks.timing import best_of, header, row
from eigenlens import measure, recover
from eigenlens.frames import Array
from eigenlens.media.sources import open_frames
from eigenlens.pca.quality import psnr


def by(method: str) -> Callable[[Any], Any]:
    """Return a function from measurements to frames."""
    return lambda measurements: recover(measurements, method=method).frames


def run(work: Callable[[Any], Array], measurements: Any, video: Array) -> tuple[Array, float]:
    """Return each frame's PSNR, and the wall seconds a frame."""
    seconds, frames = best_of(1, work, measurements)
    return psnr(np.mean((frames.clip(0, 255) - video) ** 2, axis=(1, 2)), 255), seconds / len(video)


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
    header("Method", "foreman, dB", "bus, dB", "Frames timed", "Seconds a frame", "Speed-up")
    row("MH-BCS-SPL in NumPy", non_key(scores), "", 17, f"{peer:.3f}", 1)
    for method, length in (("mh", 17), ("fast", 193), ("best", 33)):
        runs = [run(by(method), camera(clip), clip) for clip in (foreman, bus)]
        longer = np.pad(foreman, ((0, length - 17), (0, 0), (0, 0)), "reflect")  # played to and fro
        seconds = runs[0][1] if length == 17 else run(by(method), camera(longer), longer)[1]
        row(method, *(non_key(scores) for scores, _ in runs), length, f"{seconds:.3f}", f"{peer / seconds:.1f}")
    same, own = (run(by("best"), measure(silent, same_matrix=flag), silent)[0].mean() for flag in (True, False))
    print(f"\nbest, all frames of silent: {same:.2f} dB with one matrix, {own:.2f} dB with one for each frame")
    for rate in (0.1, 0.3, 0.7):
        scores, _ = run(by("spl"), measure(foreman[:1], rate=rate, key_rate=rate), foreman[:1])
        print(f"spl, first frame of foreman at rate {rate}: {scores[0]:.2f} dB")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
