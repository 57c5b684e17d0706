"""What the four estimators share: checking their input, and the scikit-learn interface."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from copy import copy
from numbers import Integral, Real
from os import PathLike
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from eigenlens.errors import InputError, OptionError
from eigenlens.frames import Array
from eigenlens.media.imagesets import ImageSet, Size, described, open_images
from eigenlens.media.shards import Shards
from eigenlens.media.spool import Spool
from eigenlens.pca.basis import Basis
from eigenlens.pca.chunks import Centred, check_finite
from eigenlens.pca.devices import admitted, cast, is_foreign, moved, reshaped, type_of, zeros
from eigenlens.pca.passes import Pass, Piece, Stack
from eigenlens.progress import Progress, silent
from eigenlens.workers import LOCAL, Workers

B = TypeVar("B", bound=Basis)


class Dictionary(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator, ABC, Generic[B]):
    """A dictionary for images, or for any samples of one shape.

    `X` is an ``(n, height, width[, channels])`` array or one of any other order, in memory or mapped; a sequence of
    images; or the path of a folder, stack or video. `ImagePCA` and `MPCA` also take CuPy and PyTorch arrays, and
    answer on the device of their input.

    Attributes
    ----------
    mean_
        The mean image.
    retained_energy_
        The share of the training set's energy about the mean that reconstructions keep.
    n_samples_seen_, dtype_
        The number and the type of the training images.
    resize_
        The width and height that image files are brought to, if `eigenlens.fit` was given one.
    """

    _any_device: ClassVar[bool] = False
    _basis: B
    _retained: float
    resize_: Size | None

    @abstractmethod
    def _learn(self, data: Centred) -> tuple[B, float]:
        """Return the basis, and the share of the energy that it keeps."""

    def fit(self, X: Any, y: object = None, *, progress: Progress = silent, workers: Workers = LOCAL) -> Self:
        """Learn the dictionary, reading `X` a piece at a time."""
        stack = as_stack(self._workable(X), progress)
        if stack.shape[0] < 2:
            raise InputError("a dictionary needs at least 2 images, and this is 1 sample")
        self._adopt(*self._learn(Centred.of(stack, progress, workers)), type_of(stack), stack.shape[0])
        self._note_features(X, stack, reset=True)
        return self

    def transform(self, X: Any, *, progress: Progress = silent) -> Array:
        """Return the coefficients of images, seen or unseen."""
        stack = self._matching(X, progress)
        return cast(self._presented(self.basis_.beside(stack).codes(stack, progress)), _precision(stack))

    def inverse_transform(self, X: Any) -> Array:
        """Return the images that coefficients stand for, neither rounded nor clipped."""
        check_is_fitted(self)
        codes = _as_array(self._workable(X), ensure_all_finite=True)
        basis = self.basis_.beside(codes)
        if codes.shape[1:] not in (basis.code_shape, (self._n_features_out,)):
            raise InputError(f"each image's coefficients must be of shape {basis.code_shape}, not {codes.shape[1:]}")
        images = zeros((codes.shape[0], *basis.mean.shape), codes, _precision(codes))
        codes = reshaped(self._plain(cast(codes)), -1, *basis.code_shape)

        def fill(piece: Piece) -> None:
            rebuilt = cast(basis.decode(codes[piece.samples, ...]))
            rebuilt += basis.mean
            images[piece.samples, ...] = cast(rebuilt, type_of(images))

        list(Pass(images).each(fill))
        return images

    def score(self, X: Any, y: object = None) -> float:
        """Return the share of the images' energy about the training mean that their reconstructions keep."""
        stack = self._matching(X)
        return self.basis_.beside(stack).kept_share(stack)

    def in_numpy(self) -> Self:
        """Return the fitted model with its arrays in NumPy, which is itself unless it was fitted on another device."""
        check_is_fitted(self)
        if not is_foreign(self.mean_):
            return self
        model = copy(self)
        model._adopt(self.basis_.beside(None), self.retained_energy_, self.dtype_, self.n_samples_seen_)
        return model

    @property
    def basis_(self) -> B:
        """The fitted arrays."""
        return self._basis

    @property
    def mean_(self) -> Array:
        """The mean image."""
        return self.basis_.mean

    @property
    def retained_energy_(self) -> float:
        """The share of the training set's energy that is kept."""
        return self._retained

    @property
    def _n_features_out(self) -> int:
        return math.prod(self.basis_.code_shape)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "dtype_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _adopt(self, basis: B, retained: float, dtype: np.dtype[Any], samples: int) -> None:
        self._basis, self._retained = basis, retained
        self.dtype_, self.n_samples_seen_, self.resize_ = dtype, samples, None
        self.n_features_in_ = basis.mean.shape[0]

    def _workable(self, X: Any) -> Any:
        """Return `X` as it is, unless it is on a device that this method can't work on."""
        return moved(admitted(X)) if is_foreign(X) and not self._any_device else X

    def _presented(self, codes: Array) -> Array:
        """Return the basis's coefficients as the user wants them."""
        return codes

    def _plain(self, codes: Array) -> Array:
        """Undo `_presented`, apart from the shape."""
        return codes

    def _shape(self) -> tuple[int, ...]:
        return tuple(self._basis.mean.shape)

    def _matching(self, X: Any, progress: Progress = silent) -> Stack:
        """Return `X` as a stack of samples like those fitted to."""
        check_is_fitted(self)
        shape = self._shape()
        stack = as_stack(self._workable(X), progress, self.resize_, colour=shape[2:] == (3,))
        if len(shape) == 1 and len(stack.shape) == 2:
            self._note_features(X, stack, reset=False)
        elif stack.shape[1:] != shape:
            hint = "; for one image, pass image[None]" if stack.shape == shape else ""
            raise InputError(
                f"the images are {described(stack.shape[1:])}, but the model is for images {described(shape)}{hint}"
            )
        return stack

    def _note_features(self, X: Any, stack: Stack, *, reset: bool) -> None:
        """Let scikit-learn keep or check the number and names of a table's columns."""
        try:
            validate_data(self, X if hasattr(X, "columns") else stack, reset=reset, skip_check_array=True)
        except ValueError as error:
            raise InputError(str(error)) from error


def as_stack(X: Any, progress: Progress = silent, size: Size | None = None, *, colour: bool = False) -> Stack:
    """Return what was given as samples along a leading axis, without reading or copying an array."""
    if isinstance(X, ImageSet):
        return X.stack
    if isinstance(X, Shards | Spool):
        return X
    if isinstance(X, np.ndarray) and X.ndim == 1 and X.dtype.kind in "OU":
        X = X.tolist()  # paths, or images that NumPy could not stack
    listed = isinstance(X, list | tuple) and X and _is_image(X[0])
    if listed or isinstance(X, Iterator | str | PathLike) or (isinstance(X, np.ndarray) and np.ma.is_masked(X)):
        return open_images(X, size, colour=colour, progress=progress).stack
    lazy = isinstance(getattr(X, "dtype", None), np.dtype) and X.dtype.kind in "buif" and len(X.shape) > 2
    return X if lazy and not is_foreign(X) and all(X.shape) else _as_array(X, ensure_all_finite=False)


def _is_image(item: Any) -> bool:
    return isinstance(item, str | PathLike) or np.ndim(item) > 1


def _as_array(X: Any, *, ensure_all_finite: bool) -> Array:
    if is_foreign(X):
        array = admitted(X)
        return check_finite(array, Piece(slice(0, None))) if ensure_all_finite else array
    try:
        array = check_array(X, allow_nd=True, ensure_all_finite=ensure_all_finite)
    except ValueError as error:
        raise InputError(" ".join(str(error).split())) from error
    if array.size == 0:
        raise InputError(f"the array of shape {array.shape} is empty")
    return array if array.dtype.kind in "buif" else array.astype(np.float64)


def _precision(stack: Stack) -> type:
    return np.float32 if type_of(stack) == np.float32 else np.float64


def whole_number(name: str, value: object, least: int = 1) -> int:
    """Return a parameter as an int, or refuse it."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise OptionError(f"{name} must be a whole number from {least}, not {value!r}")
    return int(value)


def share_of_variance(name: str, value: object) -> float:
    """Return a parameter as a float, or refuse it."""
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) <= 1:
        raise OptionError(f"{name} must be a share of variance above 0 and up to 1, not {value!r}")
    return float(value)
