"""An RGB frame as a picture whose planes are worked out only where a kernel reads them.

Converting a whole frame takes longer than all the rest of the per-frame step, which reads little of it.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numba.extending import overload

from eigenlens.frames import Array
from eigenlens.jit import helper
from eigenlens.tracking.levels import Picture, frozen

# OpenCV's weights, in units of 2**-15 and 2**-14, so that the planes equal those of a converted frame.
_RED, _GREEN, _BLUE = 9798, 19235, 3735
_COARSE_RED, _COARSE_GREEN, _COARSE_BLUE = 4899, 9617, 1868
_BLUER, _REDDER = 9241, 11682


class Latent(NamedTuple):
    """The planes of a `Picture`, which hold anything until `develop` fills them from rows of RGB or BGR bytes."""

    luma: Array
    blue: Array
    red: Array
    rows: Array
    reversed: bool

    @classmethod
    def of(cls, pixels: Array, planes: tuple[Array, Array, Array]) -> "Latent | None":
        """Pair pixels with planes to write on, if they are RGB bytes of that size that lie side by side in memory."""
        luma, blue, _ = planes
        odd = blue.size and 4 * blue.size != luma.size
        if pixels.dtype != np.uint8 or pixels.shape != (*luma.shape, 3) or odd:
            return None
        backwards = pixels.strides[2] < 0  # as in a view of what OpenCV has captured
        stored = pixels[..., ::-1] if backwards else pixels
        return cls(*planes, frozen(stored.reshape(len(luma), -1)), backwards) if stored.flags.c_contiguous else None


Readable: TypeAlias = Picture | Latent
"""What a kernel may read once it has called `develop`."""


def develop(picture: Readable, y: int, start: int, stop: int) -> None:
    """Make a stretch of a row ready to be read in every plane. A `Picture` always is."""
    if isinstance(picture, Latent):
        _convert(picture, y, start, stop)


@overload(develop, jit_options={"_nrt": False}, strict=False)  # type: ignore[untyped-decorator]
def _develop_in_kernels(picture: Any, y: Any, start: Any, stop: Any) -> Callable[..., None]:
    if picture.instance_class is Latent:
        return lambda picture, y, start, stop: _convert(picture, y, start, stop)
    return lambda picture, y, start, stop: None


@helper
def _convert(picture: Latent, y: int, start: int, stop: int) -> None:
    luma, row = picture.luma[y, start:stop], picture.rows[y, 3 * start : 3 * stop]
    first, last = (_BLUE, _RED) if picture.reversed else (_RED, _BLUE)
    for x in range(len(luma)):
        total = first * _at(row, 3 * x) + _GREEN * _at(row, 3 * x + 1) + last * _at(row, 3 * x + 2)
        luma[x] = np.uint32(total + 2**14) >> 15
    if picture.blue.size:
        _convert_chroma(picture, y // 2, start // 2, (stop + 1) // 2)


@helper
def _convert_chroma(picture: Latent, y: int, start: int, stop: int) -> None:
    blues, reds = picture.blue[y, start:stop], picture.red[y, start:stop]
    upper, lower = picture.rows[2 * y, 6 * start : 6 * stop], picture.rows[2 * y + 1, 6 * start : 6 * stop]
    for x in range(len(blues)):
        first, green, last = _mean(upper, lower, 6 * x), _mean(upper, lower, 6 * x + 1), _mean(upper, lower, 6 * x + 2)
        red, blue = (last, first) if picture.reversed else (first, last)
        luma = (_COARSE_RED * red + _COARSE_GREEN * green + _COARSE_BLUE * blue + 2**13) >> 14
        blues[x], reds[x] = _chroma(_BLUER * (blue - luma)), _chroma(_REDDER * (red - luma))


@helper
def _mean(upper: Array, lower: Array, at: int) -> int:
    return (_at(upper, at) + _at(upper, at + 3) + _at(lower, at) + _at(lower, at + 3) + 2) >> 2


@helper
def _at(row: Array, index: int) -> Any:
    """Read a byte by an index that can't count from the end, so that the loop around vectorises."""
    return np.int64(row[np.uint64(index)])


@helper
def _chroma(difference: int) -> int:
    return min(max(128 + ((difference + 2**13) >> 14), 0), 255)
