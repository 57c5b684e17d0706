"""Measure what matching under projection loses, time it beside plain NumPy and its limit, and print the tables.

    python -m benchmarks.matching DATA

DATA holds sequences/foreman.y4m and the other clips. Takes under a minute.
"""

import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np

from benchmarks.plain_sensing import BLOCK, RADIUS, plain_search
from benchmarks.timing import best_of, header, row
from eigenlens import cloud, match
from eigenlens.frames import Array
from eigenlens.media.sources import open_frames
from eigenlens.pca.passes import serial_blas
from eigenlens.sensing.blocks import covered, to_blocks
from eigenlens.sensing.match_search import Search
from eigenlens.sensing.matrices import random_rows

CLIPS = ("foreman", "bus", "carphone", "silent", "akiyo")
COUNTS = [4, 8, 16, 26, 77, 179]
PHI = random_rows(26, BLOCK)


def quality(folder: Path, scratch: Path) -> None:
    """Print the share of blocks that find the same match as in pixels, and the prediction lost."""
    header("Same best block, and dB lost, at M =", *COUNTS)
    for clip in CLIPS:
        study = match(folder / f"{clip}.y4m", report=scratch / f"{clip}.html").study
        row(clip, *(f"{at.same_best:.0%}, {at.loss_db:.2f}" for at in study.table.loc[COUNTS].itertuples()))


def clouds(video: Array) -> None:
    """Print medians over blocks on a coarse grid."""
    found = [cloud(video, at=(x, y), seed=x * y) for x in range(24, 340, 48) for y in range(24, 280, 48)]
    counts = (8, 26, 77)
    agreement = np.median([np.interp(counts, each.counts, each.agreement) for each in found], axis=0)
    header("Clouds", "Variance in three components", *(f"R² at M = {count}" for count in counts))
    row(f"{len(found)} of foreman", f"{np.median([each.variance_share for each in found]):.0%}", *agreement.round(2))


def speed(videos: dict[str, Array]) -> None:
    """Print the milliseconds that a frame takes. The limit is the product Φh at every pixel, at BLAS's best pace."""
    header("ms a frame", "Search, one core", "Plain NumPy", "Limit", "`match`, all cores", "With `subpixel`")
    square = np.ones((1000, 1000), np.float32)
    for name, video in videos.items():
        reference = video[0].astype(np.float32)
        y = to_blocks(covered(video[1], BLOCK), BLOCK) @ PHI.T
        with serial_blas():
            ours, _ = best_of(3, Search(RADIUS).run, reference, y, PHI)
            plain, _ = best_of(2, plain_search, reference, y, PHI)
            limit = best_of(3, np.matmul, square, square)[0] / len(square) ** 3 * PHI.size * reference.size
        whole = (best_of(2, match, video, subpixel=subpixel)[0] / (len(video) - 1) for subpixel in (False, True))
        beside = (f"{1000 * other:.0f} ({other / ours:.2g}×)" for other in (plain, limit))
        row(name, f"{1000 * ours:.0f}", *beside, *(f"{1000 * time:.0f}" for time in whole))


if __name__ == "__main__":
    sequences = Path(sys.argv[1]) / "sequences"
    with tempfile.TemporaryDirectory() as scratch:
        quality(sequences, Path(scratch))
    foreman = np.array([frame.pixels() for frame in open_frames(sequences / "foreman.y4m")])
    clouds(foreman)
    speed({"CIF": foreman, "1080p": np.array([cv2.resize(picture, (1920, 1080)) for picture in foreman[:7]])})
