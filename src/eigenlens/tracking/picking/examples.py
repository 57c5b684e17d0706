"""Labelling by a few example crops: the nearest in the principal components of their aligned appearance."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import softmax

from eigenlens.errors import InputError
from eigenlens.frames import Array, as_bytes
from eigenlens.media.stills import list_images, read_image
from eigenlens.pca.moments import Moments
from eigenlens.tracking.picking.cutouts import Cutout, Labeller
from eigenlens.tracking.pictures.standing import WEIGHTS

MAX_EXAMPLES = 5000
"""The most crops in all classes together."""

_WORKING_SIDE = 64  # pixels
_ALONG, _ACROSS, _SPAN = 24, 16, 2.4  # the cells of a patch, and its half length in standard deviations along the axis
_CLEAR = 50.0  # the most byte levels from a crop's rim that a pixel needs to count wholly as the object
_COMPONENTS = 24
_SHAPE_WORTH = 120.0  # byte levels that it counts for whether a cell is on the object
_SOFTNESS = 0.1  # of the least distance; a class that much further gets 1/e of the votes


def aligned(rgb: Array) -> Array:
    """Return the object in a crop as a patch along its axis, with its colours and its outline but not its ground."""
    zoom = _WORKING_SIDE / max(rgb.shape[:2])
    small = cv2.resize(rgb, [max(round(side * zoom), 3) for side in rgb.shape[1::-1]], interpolation=cv2.INTER_AREA)
    colours = (cv2.cvtColor(small, cv2.COLOR_RGB2YCrCb) - np.float32(128)) * WEIGHTS
    rim = np.concatenate([colours[0], colours[-1], colours[:, 0], colours[:, -1]])
    distance = np.linalg.norm(colours - np.median(rim, axis=0), axis=2)
    cover = (2 * distance / np.clip(0.6 * np.quantile(distance, 0.9), 1, _CLEAR) - 1).clip(1e-4, 1)
    cloud = Moments.of(np.indices(cover.shape)[::-1].reshape(2, -1).T, cover.ravel())
    variances, axes = np.linalg.eigh(cloud.covariance)
    steps = axes[:, ::-1] * (2 * _SPAN * variances[1] ** 0.5 / _ALONG)
    matrix = np.column_stack([steps, cloud.mean - steps @ [(_ALONG - 1) / 2, (_ACROSS - 1) / 2]])
    layers = cv2.GaussianBlur(
        np.dstack([colours * cover[..., None], _SHAPE_WORTH * cover]).astype(np.float32), None, 1.2
    )
    return cv2.warpAffine(layers, matrix, (_ALONG, _ACROSS), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)


def labeller_from(folder: Path) -> Labeller:
    """Learn the classes of a folder's subfolders."""
    names, files = _classes_in(folder)
    patches = np.array([aligned(_as_rgb(read_image(file))) for own in files for file in own])
    turned = [patches[:, ::across, ::along] for across in (1, -1) for along in (1, -1)]  # either end may be the head
    rows = np.stack(turned, axis=1).reshape(4 * len(patches), -1)
    mean = rows.mean(axis=0)
    components = np.linalg.svd(rows - mean, full_matrices=False)[2][:_COMPONENTS].T
    known, starts = (rows - mean) @ components, 4 * np.cumsum([0, *map(len, files[:-1])])

    def vote(cutouts: Sequence[Cutout]) -> Array:
        codes = (np.array([aligned(cutout.pixels).ravel() for cutout in cutouts]) - mean) @ components
        nearest = np.minimum.reduceat(cdist(codes, known), starts, axis=1)
        return softmax(-nearest / (_SOFTNESS * nearest.min(axis=1, keepdims=True) + 1e-6), axis=1)

    return Labeller(names, vote)


def _classes_in(folder: Path) -> tuple[list[str], list[list[Path]]]:
    try:
        classes = sorted(path for path in folder.iterdir() if path.is_dir() and path.name[0] not in "._")
    except OSError as error:
        raise InputError(f"{folder}: can't be read as a folder of examples: {error.strerror}") from error
    if len(classes) < 2:
        raise InputError(
            f"{folder}: --examples needs a subfolder of crops for each of at least two classes, "
            f"and this has {len(classes)}; add one for the objects that are not wanted"
        )
    files = list(map(list_images, classes))
    if (count := sum(map(len, files))) > MAX_EXAMPLES:
        raise InputError(f"{folder}: holds {count:,} examples, and the limit is {MAX_EXAMPLES:,}")
    return [path.name for path in classes], files


def _as_rgb(pixels: Array) -> Array:
    pixels = (
        pixels if pixels.dtype == np.uint8 else as_bytes(np.nan_to_num(pixels), np.nanmin(pixels), np.nanmax(pixels))
    )
    return np.ascontiguousarray(pixels if pixels.ndim == 3 else np.dstack([pixels] * 3))
