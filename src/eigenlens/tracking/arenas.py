"""The parts of the picture in which objects are looked for."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from eigenlens.errors import OptionError
from eigenlens.frames import Array
from eigenlens.media.stills import read_image
from eigenlens.tracking.levels import Picture
from eigenlens.tracking.masks import as_mask
from eigenlens.tracking.options import Given, OrientOptions
from eigenlens.tracking.outlines import MAX_ARENAS, Outline, read_grid, read_outline
from eigenlens.tracking.runs import ROW, ROW_BITS, find_blobs, painted, runs_in

_FRACTION_BITS = 4  # OpenCV draws between pixels when coordinates are scaled by two to this power
_LEAST_WELL = 4  # pixels
_CRUMB = 0.02  # of a mask's largest part; a smaller one is a slip of the brush


@dataclass(frozen=True)
class Arenas:
    """An image that numbers each arena's pixels from 1. No two arenas touch, so no blob lies in two."""

    numbers: Array
    count: int

    @classmethod
    def of(cls, options: OrientOptions, shape: tuple[int, ...]) -> "Arenas | None":
        """Draw the arenas that the options ask for, if any, in a picture of this shape."""
        if options.arena is None and options.wells is None:
            return None
        numbers = np.full(shape, options.arena is None, np.int32)
        for arena in options.arena or ():
            drawn = _drawn(arena, shape)
            np.copyto(numbers, drawn + numbers.max(), where=drawn > 0)
        numbers = _divided(numbers, *read_grid(options.wells)) if options.wells else numbers
        if (count := int(numbers.max())) > MAX_ARENAS:
            raise OptionError(f"--arena and --wells make {count:,} arenas, and the limit is {MAX_ARENAS:,}")
        numbers = numbers.astype(np.uint16)
        return cls(numbers * (cv2.dilate(numbers, np.ones((3, 3), np.uint8)) == numbers), count)

    @cached_property
    def inside(self) -> Array:
        """Whether each pixel is in an arena."""
        return self.numbers > 0

    @cached_property
    def runs(self) -> Array:
        """The runs of all arenas."""
        return runs_in(self.inside)[0]

    def noted(self, blobs: Array, runs: Array) -> Array:
        """Note in each blob its arena, counting from 0."""
        places = runs[blobs["first"], 0]
        blobs["arena"] = self.numbers[places >> ROW_BITS, places & (ROW - 1)] - 1
        return blobs

    def over(self, picture: Picture, outside: Picture) -> Picture:
        """Return a picture in the arenas, and another outside them."""
        masks = (self.inside, *[self.inside[::2, ::2]] * 2)
        return Picture.of(*map(np.where, masks, picture.planes, outside.planes))


def largest(areas: Array, arenas: Array, count: int | Array = 1) -> Array:
    """Return whether each object is among the `count` largest of its arena."""
    order = np.lexsort((-areas, arenas))
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(order)) - np.searchsorted(arenas[order], arenas[order])
    return ranks < count


def _drawn(arena: Given, shape: tuple[int, ...]) -> Array:
    outline = read_outline(arena) if isinstance(arena, str) else None
    name = f"--arena {arena}" if isinstance(arena, str | Path) else "the array given as --arena"
    if outline:
        numbers = _filled(outline, shape)
    else:
        numbers = _numbered(as_mask(name, read_image(arena) if isinstance(arena, Path) else arena, shape))
    if not numbers.any():
        raise OptionError(f"{name} holds no pixel of the picture, which is {shape[1]}×{shape[0]}")
    return numbers


def _filled(outline: Outline, shape: tuple[int, ...]) -> Array:
    if outline.kind == "polygon":
        corners = np.rint(np.reshape(outline.numbers, (-1, 2)) * 2**_FRACTION_BITS).astype(np.int32)
        return cv2.fillPoly(np.zeros(shape, np.int32), [corners], 1, shift=_FRACTION_BITS)
    left, top, *size = outline.numbers
    x, y = np.arange(shape[1]) - left, np.arange(shape[0])[:, None] - top
    if outline.kind == "circle":
        return (x**2 <= size[0] ** 2 - y**2).astype(np.int32)
    return (((x >= 0) & (x < size[0])) & ((y >= 0) & (y < size[1]))).astype(np.int32)


def _numbered(mask: Array) -> Array:
    """Number a label image's values in their order, or a mask's parts row by row, as one reads."""
    if mask.dtype != bool:
        return np.searchsorted(np.union1d(mask, [0]), mask)
    blobs, runs = find_blobs(runs_in(mask)[0])
    blobs = blobs[blobs["weight"] > _CRUMB * blobs["weight"].max(initial=0)]
    blobs = blobs[np.argsort(blobs["y"])]
    rows = np.cumsum(np.diff(blobs["y"], prepend=blobs["y"][:1]) > (blobs["bottom"] - blobs["top"]) / 2)
    return painted(blobs[np.lexsort((blobs["x"], rows))], runs, mask.shape)


def _divided(numbers: Array, rows: int, columns: int) -> Array:
    """Cut the box around each arena into equal cells."""
    from scipy.ndimage import find_objects

    wells = np.zeros_like(numbers)
    for index, box in enumerate(find_objects(numbers)):
        if box is not None:
            height, width = numbers[box].shape
            if min(height / rows, width / columns) < _LEAST_WELL:
                raise OptionError(
                    f"--wells {rows}x{columns} leaves less than {_LEAST_WELL} pixels across for each well"
                )
            cells = (np.arange(height) * rows // height)[:, None] * columns + np.arange(width) * columns // width
            np.copyto(wells[box], index * rows * columns + cells + 1, where=numbers[box] == index + 1)
    return wells
