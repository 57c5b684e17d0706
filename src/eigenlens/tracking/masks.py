"""Masks and label images that the user brings: as a function, as files, or as the pictures themselves."""

import re
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from eigenlens.errors import InputError
from eigenlens.frames import Array, Frame
from eigenlens.media.stills import list_images, read_image
from eigenlens.tracking.options import OrientOptions

_ONE_AT_A_TIME = threading.RLock()  # frames are shared out to threads, which a user's function may not expect
_ON = (1, 255, 65535)  # what a plain mask holds beside 0
_NEAR_WHITE, _NEAR_BLACK = 224, 32
_MOST_FLAT_VALUES = 8  # a mask of bytes with more, yet mostly near white, has soft edges or was saved as JPEG


def as_mask(name: str, samples: object, shape: tuple[int, ...] | None = None) -> Array:
    """Return a boolean mask, or a label image of whole numbers in which 0 is the ground."""
    mask = np.asarray(samples)
    if mask.dtype.kind not in "buif" or not (mask.ndim == 2 or mask.shape[2:] in ((1,), (3,))) or not mask.size:
        raise InputError(f"{name}: a mask must be numbers of shape (height, width), not {mask.dtype} of {mask.shape}")
    if shape and mask.shape[:2] != shape:
        raise InputError(f"{name}: is {mask.shape[1]}×{mask.shape[0]}, but the picture is {shape[1]}×{shape[0]}")
    mask = _by_colour(mask) if mask.ndim == 3 else mask
    if mask.dtype.kind == "f":
        whole = np.isfinite(mask).all() and (mask == np.rint(mask)).all()
        mask = mask.astype(np.int64) if whole else mask > np.nanmax(mask, initial=1) / 2
    if mask.dtype == bool:
        return mask
    top = mask.max()
    mask = mask.clip(0) if mask.min() < 0 else mask
    if top in _ON and np.count_nonzero(mask) == np.count_nonzero(mask == top):
        return mask > 0
    return mask > 127 if mask.dtype == np.uint8 and _is_soft(mask) else mask


def _by_colour(mask: Array) -> Array:
    """Number the colours. The ground is black or, failing that, the commonest."""
    if (mask == mask[..., :1]).all():
        return mask[..., 0]
    colours, numbers, counts = np.unique(mask @ [2.0**32, 2.0**16, 1], return_inverse=True, return_counts=True)
    return np.where(numbers == (counts.argmax() if colours[0] else 0), 0, numbers + bool(colours[0]))


def _is_soft(mask: Array) -> bool:
    counts = np.bincount(mask.ravel(), minlength=256)
    return int(np.count_nonzero(counts)) > _MOST_FLAT_VALUES and bool(
        2 * counts[_NEAR_WHITE:].sum() > counts[_NEAR_BLACK:].sum()
    )


@dataclass(frozen=True)
class GivenMasks:
    """A `Masker` that takes each frame's mask from `masks`: a function of its pixels, or a list by frame number."""

    masks: Callable[[Array], object] | Sequence[Path] | Array

    @classmethod
    def of(cls, options: OrientOptions, count: int | None, names: Sequence[str] = ()) -> "GivenMasks":
        """Open what `options.segment` gives, for `count` pictures if that is known, which may have `names`."""
        given = options.segment
        if callable(given) or isinstance(given, str):
            return cls(given if callable(given) else np.asarray)
        masks: Sequence[Path] | Array
        if isinstance(given, Path):
            masks = list_images(given) if given.is_dir() else [given]
            masks = _by_name(masks, names) or masks
        else:
            masks = np.asarray(given)
            masks = masks[None] if masks.ndim == 2 else masks
        if count is not None and len(masks) != count:
            raise InputError(f"--segment gives {len(masks):,} masks for {count:,} pictures; there must be one for each")
        return cls(masks)

    def __call__(self, frame: Frame, picture: object = None) -> Array:
        """Return a frame's mask or label image."""
        pixels = frame.pixels()
        if callable(self.masks):
            with _ONE_AT_A_TIME:
                return as_mask(f"what --segment made of picture {frame.index}", self.masks(pixels), pixels.shape[:2])
        if frame.index >= len(self.masks):
            raise InputError(f"--segment gives {len(self.masks):,} masks, and so none for frame {frame.index}")
        mask = self.masks[frame.index]
        if isinstance(mask, Path):
            return as_mask(str(mask), read_image(mask), pixels.shape[:2])
        return as_mask(f"mask {frame.index} of --segment", mask, pixels.shape[:2])


def _by_name(files: Sequence[Path], names: Sequence[str]) -> list[Path]:
    """Return each picture's mask, as a.png or a_mask.png for a.jpg, or nothing unless all have one of their own."""
    exact = {file.stem: file for file in files}
    longer = {file.stem[: mark.start()]: file for file in files for mark in re.finditer(r"[-_. ]\D", file.stem)}
    found = [exact.get(Path(name).stem) or longer.get(Path(name).stem) for name in names]
    matched = [file for file in found if file]
    if matched and len(matched) < len(names):
        raise InputError(f"{files[0].parent}: holds no mask for {names[found.index(None)]}")
    return matched if len(set(matched)) == len(names) else []
