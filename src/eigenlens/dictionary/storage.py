"""The model file: a NumPy .npz of plain arrays and a JSON header. docs/dictionaries.md specifies it."""

import hashlib
import json
import math
import sys
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from eigenlens.dictionary.estimator import Dictionary
from eigenlens.dictionary.options import parse_size
from eigenlens.dictionary.tensor import MPCA, TROD, UMPCA
from eigenlens.dictionary.vector import ImagePCA
from eigenlens.errors import InputError
from eigenlens.frames import Array
from eigenlens.media.arrays import ArrayArchive
from eigenlens.media.output import written_whole
from eigenlens.media.paths import AnyPath, input_path
from eigenlens.pca.basis import Basis
from eigenlens.pca.principal import Principal, channels_of
from eigenlens.pca.rank_one import Greedy, RankOnes, Uncorrelated
from eigenlens.pca.tucker import Tucker

FORMAT = "eigenlens-model"
VERSION = 1

_FLOATS = ("float32", "float64")
_LARGEST_IN_AXES = 1.001  # which are of unit length
_KINDS: dict[str, tuple[Any, Any]] = {
    "pca": (ImagePCA, Principal),
    "mpca": (MPCA, Tucker),
    "trod": (TROD, Greedy),
    "umpca": (UMPCA, Uncorrelated),
}


def write_model(model: Dictionary[Any], path: Path) -> None:
    """Write a fitted estimator, whole or not at all."""
    check_is_fitted(model)
    basis = model.basis_
    arrays = {name: np.ascontiguousarray(array) for name, array in _arrays_of(basis).items()}
    header = {
        "format": FORMAT,
        "version": VERSION,
        "kind": next(kind for kind, (estimator, _) in _KINDS.items() if isinstance(model, estimator)),
        "parameters": model.get_params(),
        "dtype": model.dtype_.name,
        "resize": model.resize_,
        "retained_energy": model.retained_energy_,
        "samples": model.n_samples_seen_,
        "sha256": {name: _digest(array) for name, array in arrays.items()},
    }
    text = json.dumps(header, default=lambda value: np.asarray(value).tolist())
    with written_whole(path) as draft, draft.open("wb") as file:
        np.savez(file, header=text, **arrays)  # type: ignore[arg-type]


def load_model(path: AnyPath) -> Dictionary[Any]:
    """Read a model that `fit` or `save_model` wrote, in this or any earlier release, as a fitted estimator."""
    archive = ArrayArchive(input_path(path))
    try:
        if archive.unpacked_bytes > archive.path.stat().st_size:
            raise ValueError("it is compressed, or claims to hold more than its size")
        header = json.loads(archive["header"].item())
        _check_version(path, header)
        return _restored(header, {name: _verified(archive, name, sha) for name, sha in header["sha256"].items()})
    except (InputError, MemoryError):
        raise
    except Exception as error:  # a header can be wrong in more ways than have a class in common
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise InputError(f"{path}: is damaged, or is no model that `eigenlens fit` wrote: {cause!s:.200}") from error


def _arrays_of(basis: Any) -> dict[str, Array]:
    if isinstance(basis, Principal):
        return {"mean": basis.mean, "axes": basis.axes, "scatter": basis.scatter, "energy": basis.energy}
    return {"mean": basis.mean} | {f"factor_{mode}": factor for mode, factor in enumerate(basis.factors)}


def _digest(array: Array) -> str:
    return hashlib.sha256(np.ascontiguousarray(array).data).hexdigest()


def _verified(archive: ArrayArchive, name: str, digest: str) -> Array:
    array = archive[name]
    largest = _LARGEST_IN_AXES if name.startswith(("axes", "factor")) else sys.float_info.max
    sound = array.dtype.name in _FLOATS and -largest <= float(array.min()) <= float(array.max()) <= largest
    if _digest(array) != digest or not sound:
        raise ValueError(f"{name} is not as it was written")
    return array


def _check_version(path: AnyPath, header: dict[str, Any]) -> None:
    if header["format"] != FORMAT:
        raise ValueError(f"its format is {header['format']!r}")
    if header["version"] > VERSION:
        raise InputError(f"{path}: has format version {header['version']}, newer than {VERSION}; upgrade eigenlens")


def _restored(header: dict[str, Any], arrays: dict[str, Array]) -> Dictionary[Any]:
    estimator, form = _KINDS[header["kind"]]
    mean, samples = arrays["mean"], int(header["samples"])
    if form is Principal:
        basis = Principal(mean, arrays["axes"], arrays["scatter"], arrays["energy"], samples)
    else:
        basis = form(mean, tuple(arrays[f"factor_{mode}"] for mode in range(mean.ndim)))
    if mean.ndim == 0 or [array.shape for array in _arrays_of(basis).values()][1:] != _due_shapes(basis):
        raise ValueError("its arrays don't fit together")
    parameters = {
        name: tuple(value) if isinstance(value, list) else value for name, value in header["parameters"].items()
    }
    model = estimator(**parameters)
    model._adopt(basis, float(header["retained_energy"]), np.dtype(header["dtype"]), samples)
    model.resize_ = parse_size(header["resize"])
    if model.resize_ not in (None, mean.shape[1::-1]):
        raise ValueError("it would resize images to another size than its own")
    if not (1 <= samples < 2**63 and math.isfinite(model.retained_energy_) and model.dtype_.kind in "buif"):
        raise ValueError("its header describes no set of images")
    if isinstance(basis, RankOnes):
        basis.decode(basis.encode(mean[None]))  # which fails if its tensors are not independent
    return model


def _due_shapes(basis: Basis) -> list[tuple[int, ...]]:
    if isinstance(basis, Principal):
        parts = channels_of(basis.mean.shape) if len(basis.axes) > 1 else 1
        return [(parts, basis.count, basis.mean.size // parts), (parts, basis.count), (parts,)]
    ranks = basis.code_shape * (basis.mean.ndim if isinstance(basis, RankOnes) else 1)
    return list(zip(basis.mean.shape, ranks, strict=True))
