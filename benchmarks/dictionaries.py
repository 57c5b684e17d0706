"""Time the dictionaries beside scikit-learn and TensorLy, measure the commands' memory, and print the tables.

    python benchmarks/dictionaries.py DATA

DATA holds image-sets/utrecht, london, orl and kodak. Needs the `bench` extra, and takes two to three minutes.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from time import perf_counter, sleep
from typing import Any

import cv2
import numpy as np
import scipy.linalg
from sklearn.decomposition import PCA, IncrementalPCA
from tensorly.decomposition import partial_tucker

from eigenlens import MPCA, ImagePCA
from eigenlens.frames import Array
from eigenlens.media.imagesets import open_images

COUNT = 50
REST = 0.3  # seconds; idle BLAS threads spin for a while, and would slow whichever contender came next


def timed(work: Callable[[], Any], repeats: int) -> tuple[float, Any]:
    """Return the best time of several, and the result."""
    sleep(REST)
    times = []
    for _ in range(repeats):
        start = perf_counter()
        result = work()
        times.append(perf_counter() - start)
    return min(times), result


def row(*cells: object) -> None:
    """Print a row of a Markdown table."""
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*cells: str) -> None:
    """Start a Markdown table."""
    print()
    row(*cells)
    print("|---" * len(cells) + "|")


def race(task: str, peer: str, ours: float, theirs: float, quality: str) -> None:
    """Print one contest."""
    row(task, f"{ours:.3f} s", peer, f"{theirs:.3f} s", f"{theirs / ours:.1f}×", quality)


def true_singular_values(images: Array) -> Array:
    """Return the leading singular values by LAPACK in float64."""
    rows = images.reshape(len(images), -1).astype(np.float64)
    rows -= rows.mean(axis=0)
    values = scipy.linalg.eigvalsh(rows @ rows.T, subset_by_index=(len(rows) - COUNT, len(rows) - 1))
    return np.sqrt(values[::-1])


def errors(truth: Array, *models: Any) -> str:
    """Say how far each model's worst singular value is from the truth."""
    ours, theirs = (np.abs(model.singular_values_ / truth - 1).max() for model in models)
    return f"worst singular value off by {ours:.0e}; peer {theirs:.0e}"


def race_pca(name: str, images: Array, repeats: int) -> None:
    """Give both the same array, in each type that users have."""
    truth = true_singular_values(images)
    for dtype in (np.uint8, np.float32, np.float64):
        given = images.astype(dtype)
        ours, model = timed(lambda given=given: ImagePCA(COUNT).fit(given), repeats)
        rows = given.reshape(len(given), -1)
        theirs, peer = timed(lambda rows=rows: PCA(COUNT, random_state=0).fit(rows), repeats)
        race(f"`ImagePCA(50)`, {name}, {given.dtype}", "`PCA`", ours, theirs, errors(truth, model, peer))


def race_batches(name: str, images: Array) -> None:
    """Feed both the same batches."""
    batches = np.array_split(images.reshape(len(images), -1), len(images) // COUNT)

    def fed(model: Any) -> Any:
        for batch in batches:
            model.partial_fit(batch)
        assert len(model.components_) == COUNT
        return model

    ours, model = timed(lambda: fed(ImagePCA(COUNT)), 2)
    theirs, peer = timed(lambda: fed(IncrementalPCA(COUNT)), 2)
    quality = errors(true_singular_values(images), model, peer)
    race(f"`partial_fit` by 50, {name}", "`IncrementalPCA`", ours, theirs, quality)


def race_mpca(name: str, images: Array, ranks: tuple[int, ...]) -> None:
    """TensorLy is given the images with their mean taken off, and is not charged for that."""
    given = images.astype(np.float64)
    centred = given - given.mean(axis=0)
    ours, model = timed(lambda: MPCA(ranks).fit(given), 5)
    theirs, ((core, _), _) = timed(lambda: partial_tucker(centred, list(ranks), list(range(1, given.ndim))), 2)
    quality = f"energy kept {model.retained_energy_:.5f}; peer {np.square(core).sum() / np.square(centred).sum():.5f}"
    race(f"`MPCA({ranks})`, {name}", "`partial_tucker`", ours, theirs, quality)


def crops_of(photographs: Array, count: int, side: int) -> Array:
    """Cut squares from random places."""
    limits = np.array(photographs.shape[:3]) - [0, side, side]
    places = np.random.default_rng(0).integers(0, limits, (count, 3))
    return np.stack([photographs[which, y : y + side, x : x + side] for which, y, x in places])


def command(label: str, *arguments: object) -> None:
    """Run a command in a process of its own, and print its time and peak memory."""
    start = perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "eigenlens", *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, arguments
    row(label, f"{perf_counter() - start:.1f} s", f"{usage.ru_maxrss * 1024 / 1e9:.2f} GB")


def run_commands(london: Path, work: Path) -> None:
    """Run each command on the faces as they are, and enlarged to 900×1200."""
    (large := work / "large").mkdir()
    for place, face in enumerate(open_images(london).stack):
        cv2.imwrite(str(large / f"{place}.jpg"), cv2.resize(face[..., ::-1], (900, 1200)))
    header("Command, on 131 RGB images", "Time", "Peak memory")
    for size, folder in (("120×180", london), ("900×1200", large)):
        for method in ("umpca", "trod", "mpca", "channel", "vector"):
            command(
                f"`fit --method {method}`, {size}", "fit", folder, "-o", work / "m.npz", "--method", method, "--force"
            )
        command(f"`apply` to a table, {size}", "apply", work / "m.npz", folder, "-o", work / f"{size}.csv")
        command(f"`apply` to a folder, {size}", "apply", work / "m.npz", folder, "-o", work / size)
    command("`compare` to a page, 120×180", "compare", london, "-o", work / "page.html")


def main(data: Path) -> None:
    """Run everything."""
    sets = data / "image-sets"
    with tempfile.TemporaryDirectory() as work:  # first, since a child's peak memory starts from its parent's
        run_commands(sets / "london", Path(work))
    utrecht, london, orl, kodak = (open_images(sets / name).stack for name in ("utrecht", "london", "orl", "kodak"))
    header("Task", "eigenlens", "Peer", "Its time", "Ratio", "Result")
    race_pca("utrecht", utrecht, 5)
    race_pca("5,000 crops of 64×64×3", crops_of(kodak, 5000, 64), 2)
    race_batches("orl", orl)
    race_mpca("london", london, (25, 25, 3))
    race_mpca("utrecht", utrecht, (25, 25, 3))
    race_mpca("orl", orl, (25, 25))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
