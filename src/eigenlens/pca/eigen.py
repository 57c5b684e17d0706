"""The leading eigenpairs of scatter matrices. Leading axes hold separate problems, such as one a channel."""

from collections.abc import Callable

import numpy as np

from eigenlens.errors import InputError
from eigenlens.frames import Array
from eigenlens.pca.devices import moved, namespace, zeros
from eigenlens.pca.passes import serial_blas

MAX_SIDE = 2**14
"""The largest scatter matrix that is formed whole. It takes 2 GB, and solving it takes minutes."""

_THREADED_SIDE = 800  # smaller matrices are solved faster on one thread
_SPARE = 14  # vectors beyond those wanted; the last wanted one settles at a rate set by its gap to the last spare
_SETTLED = 6e-4  # predicted relative error of an eigenvalue; 0.03% of a singular value, where 0.1% is promised
_SMALL_STEP = 1e-2  # larger changes say little about the rate of those to come
_TIE = 1e-4  # entries this close in size count as equal, so that rounding can't flip a symmetric vector


def check_side(side: int, way_out: str) -> None:
    """Refuse a scatter matrix past the limit."""
    if side > MAX_SIDE:
        raise InputError(f"this needs a scatter matrix of side {side:,}, and the limit is {MAX_SIDE:,}; {way_out}")


def eigenpairs(scatter: Array) -> tuple[Array, Array]:
    """Return the eigenvalues, largest first, and the eigenvectors as columns. Those lost in rounding are exactly 0.

    Only the lower triangle is read.

    Examples
    --------
    >>> eigenpairs(np.ones((2, 2)))[0].tolist()
    [2.0, 0.0]
    """
    xp = namespace(scatter)
    with serial_blas(scatter.shape[-1] < _THREADED_SIDE):
        values, vectors = xp.linalg.eigh(scatter)
    rounding = values[..., -1:] * (scatter.shape[-1] + 8) * xp.finfo(scatter.dtype).eps
    return xp.flip(xp.where(values > rounding, values, 0.0), axis=-1), xp.flip(vectors, axis=-1)


def leading_eigenpairs(
    times: Callable[[Array], Array], shape: tuple[int, int], count: int, precision: float, like: Array
) -> tuple[Array, Array]:
    """Find `count` eigenpairs of ``(problems, side)`` scatter matrices that are known only by ``times(vectors)``.

    This is block Lanczos. It keeps every block, so it needs about half the products of subspace iteration, and it
    goes on until the eigenvalues have settled as far as the `precision` of the products lets them. It works on the
    device of `like`.
    """
    (problems, side), xp = shape, namespace(like)
    basis, within = zeros((*shape, 0), like), zeros((problems, 0, 0), like)
    block = moved(np.random.default_rng(0).standard_normal((*shape, count + _SPARE)), like)
    before, changes = np.zeros(count), []
    while True:
        block = _orthonormal_to(basis, block[..., : min(block.shape[-1], side - basis.shape[-1])])
        basis, block = xp.concat([basis, block], axis=-1), times(block)
        within = _bordered(within, basis, block)
        values, mixes = (found[..., :count] for found in eigenpairs(within))
        now = moved(values)
        steps = np.abs(now - before) - precision * now[..., :1]
        changes.append(float(np.max(steps / np.where(now > 0, now, np.inf))))
        if basis.shape[-1] == side or _have_settled(changes):
            with serial_blas():
                return values, basis @ mixes
        before = now


@serial_blas()
def _bordered(within: Array, basis: Array, image: Array) -> Array:
    """Extend the lower triangle of the scatter within the basis, given the scatter times its newest block."""
    xp = namespace(within)
    widened = xp.concat([within, zeros((*within.shape[:2], image.shape[-1]), within)], axis=-1)
    return xp.concat([widened, image.mT @ basis], axis=-2)


def _have_settled(changes: list[float]) -> bool:
    """Judge by what is still to come if the relative changes go on shrinking at their present rate."""
    last, before = changes[-1], changes[-2] if len(changes) > 1 else 0
    return last <= 0 or (last < _SMALL_STEP and last**2 < _SETTLED * (before - last))


@serial_blas()
def _orthonormal_to(basis: Array, block: Array) -> Array:
    for _ in range(2):  # once is not enough where the block lies almost within the basis
        block = namespace(block).linalg.qr(block - basis @ (basis.mT @ block))[0]
    return block


def count_for(share: float, values: Array, total: float) -> int:
    """Return the fewest of the falling `values` that add up to `share` of `total`, or one more than all of them."""
    return int(np.searchsorted(np.cumsum(moved(values)), share * total * (1 - 1e-12))) + 1


def fix_signs(rows: Array) -> Array:
    """Turn each row, in place, so that its largest entry is positive."""
    xp = namespace(rows)
    for place in range(rows.shape[0]):
        sizes = xp.abs(rows[place, :])
        if rows[place, int(xp.nonzero(sizes >= xp.max(sizes) * (1 - _TIE))[0][0])] < 0:
            rows[place, :] *= -1
    return rows
