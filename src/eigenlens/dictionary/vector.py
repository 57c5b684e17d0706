"""PCA of images as vectors."""

import math
from numbers import Integral
from typing import Any, Self

from eigenlens.dictionary.estimator import Dictionary, as_stack, share_of_variance, whole_number
from eigenlens.errors import OptionError
from eigenlens.frames import Array
from eigenlens.pca.basis import share
from eigenlens.pca.chunks import Centred
from eigenlens.pca.devices import moved, namespace, reshaped, type_of
from eigenlens.pca.principal import Principal, channels_of, most_components, principal
from eigenlens.pca.sketch import Sketch


class ImagePCA(Dictionary[Principal]):
    """PCA of each image as one vector, or of each channel apart.

    Parameters
    ----------
    n_components
        A count, or a share of variance such as 0.95, or None for as many as the images can vary along.
    per_channel
        Give each channel its own components, as many for each, and so a coefficient a channel and component.
    whiten
        Scale each coefficient to unit variance over the training set.

    Attributes
    ----------
    components_
        The eigen-images, ``(n_components_, *image shape)``. Per channel, ``components_[..., c]`` are channel c's.
    explained_variance_, explained_variance_ratio_, singular_values_
        ``(n_components_,)``, or per channel ``(n_components_, channels)``. Ratios are of the variance of all channels.

    Examples
    --------
    >>> import numpy as np
    >>> images = np.random.default_rng(0).random((20, 6, 8, 3))
    >>> model = ImagePCA(5).fit(images)
    >>> model.components_.shape, model.transform(images).shape
    ((5, 6, 8, 3), (20, 5))
    """

    _any_device = True
    _sketch: Sketch | None = None

    def __init__(self, n_components: float | None = None, per_channel: bool = False, *, whiten: bool = False) -> None:
        self.n_components = n_components
        self.per_channel = per_channel
        self.whiten = whiten

    def partial_fit(self, X: Any, y: object = None) -> Self:
        """Add a batch of any size. Until there are `n_components` images, there are fewer components."""
        if self.__sklearn_is_fitted__():
            batch = self._matching(X)
            sketch = self._sketch or Sketch.after(self._wanted(batch.shape[1:]), self._basis)
        else:
            batch = as_stack(X)
            shape = batch.shape[1:]
            sketch = Sketch.empty(self._wanted(shape), shape, self._parts(shape), like=batch)
        self._sketch = sketch.plus(batch)
        self.n_samples_seen_ = self._sketch.samples
        if not self.__sklearn_is_fitted__():
            self.dtype_, self.resize_ = type_of(batch), None
            self._note_features(X, batch, reset=True)
        return self

    @property
    def basis_(self) -> Principal:
        """The fitted arrays. After `partial_fit` they are worked out when first needed."""
        return self._sketch.principal if self._sketch else self._basis

    @property
    def components_(self) -> Array:
        """The eigen-images."""
        return self.basis_.atoms(self.n_components_)

    @property
    def n_components_(self) -> int:
        """The number of eigen-images."""
        return self.basis_.count

    @property
    def singular_values_(self) -> Array:
        """The singular values of the centred training set."""
        return self._scatter**0.5

    @property
    def explained_variance_(self) -> Array:
        """The variance of each coefficient over the training set, with n − 1 as the divisor."""
        return self._scatter / max(self.n_samples_seen_ - 1, 1)

    @property
    def explained_variance_ratio_(self) -> Array:
        """Each coefficient's share of the variance."""
        return self._scatter / (float(moved(self.basis_.energy).sum()) or 1)

    @property
    def retained_energy_(self) -> float:
        """The share of the training set's energy that is kept."""
        return share(self._scatter, self.basis_.energy)

    @property
    def _scatter(self) -> Array:
        scatter = self.basis_.scatter
        return scatter.T if scatter.shape[0] > 1 else scatter[0, :]

    def _learn(self, data: Centred) -> tuple[Principal, float]:
        wanted, parts = self._wanted(data.mean.shape), self._parts(data.mean.shape)
        if isinstance(wanted, int) and wanted > data.shape[0]:
            raise OptionError(f"{wanted} components are too many for {data.shape[0]} images; ask for fewer")
        found = principal(data, wanted or most_components(data.shape, parts), parts)
        return found, share(found.scatter, found.energy)

    def _adopt(self, *fitted: Any) -> None:
        super()._adopt(*fitted)
        self._sketch = None

    def _parts(self, shape: tuple[int, ...]) -> int:
        return channels_of(shape) if self.per_channel else 1

    def _wanted(self, shape: tuple[int, ...]) -> int | float | None:
        if self.n_components is None:
            return None
        if not isinstance(self.n_components, Integral):
            return share_of_variance("n_components, unless it is a whole number,", self.n_components)
        count, numbers = whole_number("n_components", self.n_components), math.prod(shape) // self._parts(shape)
        if count > numbers:
            raise OptionError(f"{count} components are too many for vectors of {numbers} numbers; ask for fewer")
        return count

    def _shape(self) -> tuple[int, ...]:
        return tuple((self._sketch or self._basis).mean.shape)

    def _presented(self, codes: Array) -> Array:
        return codes / self._deviations(codes) if self.whiten else codes

    def _plain(self, codes: Array) -> Array:
        return reshaped(codes, codes.shape[0], -1) * self._deviations(codes) if self.whiten else codes

    def _deviations(self, like: Array) -> Array:
        """A component that the training set has nothing of is left unscaled."""
        variances = moved(reshaped(self.explained_variance_, -1), like)
        return namespace(like).where(variances > 0, variances, 1.0) ** 0.5
