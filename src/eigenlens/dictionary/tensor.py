"""PCA of images as tensors."""

from collections.abc import Sequence
from numbers import Integral
from typing import TypeVar

import numpy as np

from eigenlens.dictionary.estimator import Dictionary, share_of_variance, whole_number
from eigenlens.dictionary.options import USUAL_COMPONENTS
from eigenlens.errors import OptionError
from eigenlens.frames import Array
from eigenlens.pca.basis import Factored, share
from eigenlens.pca.chunks import Centred
from eigenlens.pca.devices import reshaped
from eigenlens.pca.principal import channels_of
from eigenlens.pca.rank_one import Greedy, Uncorrelated, greedy, most_uncorrelated, uncorrelated
from eigenlens.pca.tucker import Rank, Tucker, tucker

F = TypeVar("F", bound=Factored)

MAX_ATOMS = 5000
"""The most components of `TROD`, whose time grows with about the cube of their number."""

_MOST_COLOURS = 4


class TensorDictionary(Dictionary[F]):
    """A dictionary that is a matrix for each mode of the images."""

    @property
    def factors_(self) -> list[Array]:
        """One matrix a mode, with a row for each of its entries and a unit column for each component."""
        return list(self.basis_.factors)


class MPCA(TensorDictionary[Tucker]):
    """Multilinear PCA: each image becomes a smaller tensor, by one orthonormal factor a mode.

    Parameters
    ----------
    ranks
        A rank for each mode: height, width, channels. None in it, or leaving off the last, keeps that mode whole:
        ``(None, k)`` is 2DPCA and ``(k, k)`` is GLRAM. One number is the rank of every mode but colour.
    variance
        Without `ranks`, the share of each mode's variance to keep. Up to four colour channels are always kept whole.
    max_iter
        The most sweeps of refinement. 0 gives the truncated HOSVD.
    flatten
        Give each image's coefficients as one row, which is what the next step of a pipeline expects.

    Attributes
    ----------
    factors_
        One ``(size, rank)`` matrix a mode.
    ranks_
        The shape of one image's coefficients.

    Examples
    --------
    >>> images = np.random.default_rng(0).random((20, 6, 8, 3))
    >>> MPCA(ranks=(2, 4)).fit_transform(images).shape
    (20, 2, 4, 3)
    """

    _any_device = True

    def __init__(
        self,
        ranks: int | Sequence[int | None] | None = None,
        variance: float = 0.97,
        max_iter: int = 1,
        *,
        flatten: bool = False,
    ) -> None:
        self.ranks = ranks
        self.variance = variance
        self.max_iter = max_iter
        self.flatten = flatten

    @property
    def ranks_(self) -> tuple[int, ...]:
        """The rank of each mode."""
        return self.basis_.code_shape

    def _learn(self, data: Centred) -> tuple[Tucker, float]:
        basis, kept = tucker(data, self._ranks(data.shape[1:]), whole_number("max_iter", self.max_iter, 0))
        self.n_iter_ = len(kept)
        return basis, share(np.array(kept[-1]), data.spread) if kept else _kept_share(basis, data)

    def _ranks(self, shape: tuple[int, ...]) -> list[Rank]:
        modes = len(shape) - (len(shape) > 2 and channels_of(shape) <= _MOST_COLOURS)
        if self.ranks is None:
            return [share_of_variance("variance", self.variance)] * modes + [None] * (len(shape) - modes)
        given = [self.ranks] * modes if isinstance(self.ranks, Integral) else self.ranks
        if not isinstance(given, Sequence | np.ndarray) or not 0 < len(given) <= len(shape):
            raise OptionError(f"ranks must be one for each mode of images of shape {shape}, not {self.ranks!r}")
        ranks = [None if rank is None else whole_number("each rank", rank) for rank in given]
        if any(rank and rank > size for rank, size in zip(ranks, shape, strict=False)):
            raise OptionError(f"ranks {tuple(ranks)} are too high for images of shape {shape}; none may pass its size")
        return [*ranks, *[None] * (len(shape) - len(ranks))]

    def _presented(self, codes: Array) -> Array:
        return reshaped(codes, codes.shape[0], -1) if self.flatten else codes


class TROD(TensorDictionary[Greedy]):
    """Tensor rank-one decomposition: each component is the rank-one tensor that best fits what is left.

    Parameters
    ----------
    n_components
        The number of rank-one tensors, and so of coefficients.

    Attributes
    ----------
    factors_
        One ``(size, n_components)`` matrix a mode. Component p is the outer product of their columns p.
    """

    def __init__(self, n_components: int = USUAL_COMPONENTS) -> None:
        self.n_components = n_components

    def _learn(self, data: Centred) -> tuple[Greedy, float]:
        count = whole_number("n_components", self.n_components)
        if count > MAX_ATOMS:
            raise OptionError(f"TROD finds at most {MAX_ATOMS:,} components, not {count:,}; MPCA has no such limit")
        basis = greedy(data, count)
        return basis, _kept_share(basis, data)


class UMPCA(TensorDictionary[Uncorrelated]):
    """Uncorrelated multilinear PCA: rank-one projections whose features are uncorrelated over the training set.

    Parameters
    ----------
    n_components
        The number of features, or None for all that there can be: as many as the smallest mode has entries.

    Attributes
    ----------
    factors_
        One ``(size, n_components)`` matrix a mode. Projection p is the outer product of their columns p.
    """

    def __init__(self, n_components: int | None = None) -> None:
        self.n_components = n_components

    def _learn(self, data: Centred) -> tuple[Uncorrelated, float]:
        most = most_uncorrelated(data.shape)
        count = most if self.n_components is None else whole_number("n_components", self.n_components)
        if count > most:
            raise OptionError(
                f"UMPCA can give at most {most} features for {data.shape[0]} images of shape {data.mean.shape}, not "
                f"{count}: being uncorrelated, each uses up a dimension of the smallest mode and one of the images "
                f"less their mean; ask for fewer, or use TROD"
            )
        basis = uncorrelated(data, count)
        return basis, _kept_share(basis, data)


def _kept_share(basis: Factored, data: Centred) -> float:
    return basis.kept_share(data.stack, data.progress, data.workers)
