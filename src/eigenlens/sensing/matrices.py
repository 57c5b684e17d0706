"""Random matrices that measure a block."""

import numpy as np
import scipy.linalg

from eigenlens.frames import Array
from eigenlens.sensing.options import Rows


def random_rows(count: int, block: int, seed: int = 0, frame: int = 0, rows: Rows = "gaussian") -> Array:
    """Return `count` float32 rows of unit length, for a block's pixels in row-major order.

    Fewer rows of one seed and frame are the first of more, to rounding. The rows are orthonormal, except for binary
    ones in a block whose side is no power of two, which are only independent.

    Examples
    --------
    >>> phi = random_rows(5, block=4)
    >>> phi.shape, bool(np.allclose(phi @ phi.T, np.eye(5), atol=1e-6))
    ((5, 16), True)
    """
    random = np.random.default_rng([seed, frame])
    if rows == "gaussian":
        return _gaussian(random, count, block**2).astype(np.float32, order="C")
    signs = _independent_signs if block & (block - 1) else _scrambled_hadamard
    return (signs(random, count, block**2) / block).astype(np.float32, order="C")


def _gaussian(random: np.random.Generator, count: int, size: int) -> Array:
    basis, triangle = np.linalg.qr(random.standard_normal((count, size)).T)
    return (basis * np.sign(np.diag(triangle))).T


def _scrambled_hadamard(random: np.random.Generator, count: int, size: int) -> Array:
    rows, columns, flips = random.permutation(size), random.permutation(size), random.choice([-1, 1], size)
    return scipy.linalg.hadamard(size, np.int8)[rows[:count]][:, columns] * flips


def _independent_signs(random: np.random.Generator, count: int, size: int) -> Array:
    signs = np.sign(random.standard_normal((count, size)))
    while (repeats := np.abs(np.diag(np.linalg.qr(signs.T, "r"))) < 1e-6).any():
        signs[repeats.argmax()] = np.sign(random.standard_normal(size))
    return signs
