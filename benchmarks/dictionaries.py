"""Time the dictionaries beside scikit-learn and TensorLy on real images, and print the table.

    python -m benchmarks.dictionaries DATA

DATA holds image-sets/utrecht, london, orl and kodak. Needs the `bench` extra, and takes about a minute.
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import scipy.linalg
from sklearn.decomposition import PCA, IncrementalPCA
from tensorly.decomposition import partial_tucker

from benchmarks.timing import best_of, header, row
from eigenlens import MPCA, ImagePCA
from eigenlens.frames import Array
from eigenlens.media.imagesets import open_images

COUNT = 50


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
        ours, model = best_of(repeats, ImagePCA(COUNT).fit, given)
        rows = given.reshape(len(given), -1)
        theirs, peer = best_of(repeats, PCA(COUNT, random_state=0).fit, rows)
        race(f"`ImagePCA(50)`, {name}, {given.dtype}", "`PCA`", ours, theirs, errors(truth, model, peer))


def race_batches(name: str, images: Array) -> None:
    """Feed both the same batches."""
    batches = np.array_split(images.reshape(len(images), -1), len(images) // COUNT)

    def fed(model: Any) -> Any:
        for batch in batches:
            model.partial_fit(batch)
        assert len(model.components_) == COUNT
        return model

    ours, model = best_of(2, lambda: fed(ImagePCA(COUNT)))
    theirs, peer = best_of(2, lambda: fed(IncrementalPCA(COUNT)))
    quality = errors(true_singular_values(images), model, peer)
    race(f"`partial_fit` by 50, {name}", "`IncrementalPCA`", ours, theirs, quality)


def race_mpca(name: str, images: Array, ranks: tuple[int, ...]) -> None:
    """TensorLy is given the images with their mean taken off, and is not charged for that."""
    given = images.astype(np.float64)
    centred = given - given.mean(axis=0)
    ours, model = best_of(5, MPCA(ranks).fit, given)
    theirs, ((core, _), _) = best_of(2, partial_tucker, centred, list(ranks), list(range(1, given.ndim)))
    quality = f"energy kept {model.retained_energy_:.5f}; peer {np.square(core).sum() / np.square(centred).sum():.5f}"
    race(f"`MPCA({ranks})`, {name}", "`partial_tucker`", ours, theirs, quality)


def crops_of(photographs: Array, count: int, side: int) -> Array:
    """Cut squares from random places."""
    limits = np.array(photographs.shape[:3]) - [0, side, side]
    places = np.random.default_rng(0).integers(0, limits, (count, 3))
    return np.stack([photographs[which, y : y + side, x : x + side] for which, y, x in places])


def main(data: Path) -> None:
    """Run everything."""
    sets = data / "image-sets"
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
