"""`fit`, `apply` and `save_model`."""

from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from eigenlens.dictionary.estimator import Dictionary
from eigenlens.dictionary.options import USUAL_COMPONENTS, FitOptions, parse_ranks, parse_size
from eigenlens.dictionary.storage import load_model, write_model
from eigenlens.dictionary.tensor import MPCA, TROD, UMPCA
from eigenlens.dictionary.vector import ImagePCA
from eigenlens.errors import InputError, OutputError
from eigenlens.frames import Array
from eigenlens.media.folders import check_folder, write_images
from eigenlens.media.imagesets import Images, ImageSet, described, open_images
from eigenlens.media.members import input_files
from eigenlens.media.options import StretchOptions
from eigenlens.media.output import check_output, written_whole
from eigenlens.media.paths import AnyPath, paths_in
from eigenlens.media.shards import shared_images
from eigenlens.media.spreadsheet import write_rows
from eigenlens.pca.principal import channels_of, most_components
from eigenlens.pca.quality import value_range
from eigenlens.pca.rank_one import most_uncorrelated
from eigenlens.progress import Progress, reported, silent
from eigenlens.workers import Cluster, open_workers

_REBUILT_NUMBERS = 2**23  # reconstructions are made and written in batches of about this size


def fit(
    images: Images,
    *,
    output: AnyPath | None = None,
    cluster: Cluster = None,
    force: bool = False,
    progress: Progress | None = None,
    **options: Any,
) -> Dictionary[Any]:
    """Fit a dictionary to a set of images.

    Parameters
    ----------
    images
        A folder, a list of files, a TIFF stack, a video, a .npy file, or an array.
    output
        The model file to write (.npz).
    cluster
        A Dask scheduler's address, a Dask client or an executor to run on. The decoded images are kept for its
        workers in a hidden folder beside `output`, or else in the current folder.
    force
        Replace it if it exists.
    **options
        The command's other options, such as `method`, `components` and `resize`.

    Returns
    -------
    The fitted `ImagePCA`, `MPCA`, `TROD` or `UMPCA`.
    """
    progress = progress or silent
    chosen = FitOptions(**options)
    path = None if output is None else check_output(output, [".npz"], force=force, inputs=input_files(images))
    size, folder = parse_size(chosen.resize), path.parent if path else Path.cwd()
    with open_workers(cluster) as workers, shared_images(images, size, chosen, workers, folder, progress) as stack:
        if stack.shape[0] < 2:
            name = next(iter(paths_in(images)), "the images")
            raise InputError(f"{name}: is one image, and a dictionary needs at least 2")
        model = _estimator(chosen, stack.shape).fit(stack, progress=progress, workers=workers)
    model.resize_ = size
    if path:
        write_model(model, path)
    return model


def _estimator(options: FitOptions, shape: tuple[int, ...]) -> Dictionary[Any]:
    count = options.components
    if options.method == "trod":
        return TROD(count or USUAL_COMPONENTS)
    if options.method == "umpca":
        return UMPCA(count or min(USUAL_COMPONENTS, most_uncorrelated(shape)))
    if options.method == "mpca":
        given = {"variance": options.variance, "max_iter": options.max_iter}
        ranks = (count,) * min(len(shape) - 1, 2) if count else parse_ranks(options.ranks)
        return MPCA(ranks).set_params(**{name: value for name, value in given.items() if value is not None})
    per_channel = options.method == "channel"
    usual = min(USUAL_COMPONENTS, most_components(shape, channels_of(shape[1:]) if per_channel else 1))
    return ImagePCA(float(options.variance) if options.variance else count or usual, per_channel, whiten=options.whiten)


def save_model(model: Dictionary[Any], output: AnyPath, *, force: bool = False) -> None:
    """Write a fitted estimator as a model file (.npz), for `apply` and `load_model`."""
    write_model(model.in_numpy(), check_output(output, [".npz"], force=force))


def apply(
    model: Dictionary[Any] | AnyPath,
    images: Images,
    *,
    output: AnyPath | None = None,
    force: bool = False,
    progress: Progress | None = None,
    **options: Any,
) -> Array:
    """Express images in a dictionary, and return their coefficients.

    Parameters
    ----------
    model
        A model file or a fitted estimator.
    images
        As for `fit`. They are resized as the training images were.
    output
        Where to write the coefficients (.csv or .npy), or a folder for the reconstructions.
    force
        Replace files that exist.
    **options
        `start`, `stop`, `channel`, `plane` and `series`, as for the command.
    """
    progress = progress or silent
    chosen = StretchOptions(**options)
    path = None if output is None else _checked_output(Path(output), input_files(images), force)
    model = load_model(model) if isinstance(model, str | PathLike) else model.in_numpy()
    found = open_images(images, model.resize_, colour=model.mean_.shape[2:] == (3,), options=chosen, progress=progress)
    _check_suited(model, found)
    codes = model.transform(found, progress=progress)
    if path:
        _write(path, model, found, codes, progress)
    return codes


def _is_folder(path: Path) -> bool:
    return not path.suffix[1:2].isalpha() or path.is_dir()


def _checked_output(path: Path, inputs: list[Path], force: bool) -> Path:
    if _is_folder(path):
        return check_folder(path, force=force, inputs=inputs)
    if path.suffix.lower() not in (".csv", ".npy"):
        raise OutputError(f"{path}: name a .csv or .npy file for coefficients, or a folder for reconstructions")
    return check_output(path, [".csv", ".npy"], force=force, inputs=inputs)


def _check_suited(model: Dictionary[Any], images: ImageSet) -> None:
    shape, dtype = images.stack.shape[1:], images.stack.dtype
    if shape != model.mean_.shape:
        hint = "; a model fitted with --resize takes any size" if shape[:2] != model.mean_.shape[:2] else ""
        raise InputError(
            f"{images.name}: is {described(shape)}, but the model is for {described(model.mean_.shape)}{hint}"
        )
    if dtype.name != model.dtype_.name:
        theirs, ours = _white(dtype, value_range(images.stack)[1]), _white(model.dtype_, model.mean_.max())
        if theirs and ours and theirs != ours:
            raise InputError(
                f"{images.name}: has {dtype} samples up to {theirs:,}, but the model is for {model.dtype_} on another "
                f"scale, up to {ours:,}; convert the images"
            )


def _white(dtype: np.dtype[Any], brightest: float) -> int | None:
    """Return the top of the scale where it can be told: for 8 and 16 bits, and for fractions."""
    if dtype.name in ("uint8", "uint16"):
        return int(np.iinfo(dtype).max)
    return 1 if dtype.kind == "f" and brightest <= 1 else None


def _write(path: Path, model: Dictionary[Any], images: ImageSet, codes: Array, progress: Progress) -> None:
    if _is_folder(path):
        if model.mean_.ndim not in (2, 3):
            raise OutputError(f"{path}: samples {described(model.mean_.shape)} are no pictures; write coefficients")
        pictures = reported(_rebuilt(model, codes), progress, "writing", len(codes))
        write_images(path, images.names, pictures, images.stack.dtype)
    elif path.suffix.lower() == ".csv":
        write_rows(path, ["image", *_columns(model)], images.names, codes.reshape(len(codes), -1))
    else:
        with written_whole(path) as draft, draft.open("wb") as file:
            np.save(file, codes)


def _rebuilt(model: Dictionary[Any], codes: Array) -> Iterator[Array]:
    step = max(_REBUILT_NUMBERS // model.mean_.size, 1)
    for start in range(0, len(codes), step):
        yield from model.inverse_transform(codes[start : start + step])


def _columns(model: Dictionary[Any]) -> list[str]:
    """Name each coefficient by its indices: c0, or c0_2 for a component's channel, or c0_1_2 within a tensor."""
    shape = model.explained_variance_.shape if isinstance(model, ImagePCA) else model.basis_.code_shape
    return ["c" + "_".join(map(str, index)) for index in np.ndindex(shape)]
