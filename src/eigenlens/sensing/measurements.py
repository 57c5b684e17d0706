"""The measurements of a video: named arrays, checked once and then read a frame at a time."""

import json
import math
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from eigenlens.errors import InputError
from eigenlens.frames import Array
from eigenlens.media.arrays import ArrayArchive
from eigenlens.media.pictures import MAX_SAMPLES, as_array, check_size
from eigenlens.sensing.blocks import grid_of
from eigenlens.sensing.options import MAX_BLOCK

FORMAT = "eigenlens-measurements"
VERSION = 1

_NUMBERED = re.compile(r"(y|phi)_(\d{1,99})")
_MOST_SMALL = 2**16  # numbers in an array that describes the others
_LARGEST = 1e32  # in size; recovery sums such numbers in float32


def key_of(kind: str, frame: int) -> str:
    """Return the name of a frame's array, such as ``y_000012``."""
    return f"{kind}_{frame:06d}"


class Measured(NamedTuple):
    """One frame: for each channel, ``y[channel] = blocks @ phi.T`` plus noise."""

    y: Array
    """float64 ``(channels, blocks, M)``, with the blocks in row-major order."""
    phi: Array
    """float64 ``(M, block²)``, for pixels in row-major order. The rows need not be orthonormal."""
    noise: float | None
    """The standard deviation of the noise in `y`, if known."""


class Measurements:
    """A measured video. ``measurements[frame]`` reads one frame's `Measured`.

    Attributes
    ----------
    name : str
        What messages call it.
    arrays : Mapping
        The arrays by name, as they are stored.
    shape : tuple
        ``(frames, height, width)``, followed by 3 for colour.
    block : int
        The side of a block.
    counts : Array
        The number of measurements of a block in each frame.
    dtype : numpy.dtype or None
        The type of the source's samples, if known.
    fps : float or None
        The source's frames a second, if known.
    start : int
        The number in the source of the first frame measured.
    """

    def __init__(self, arrays: Mapping[str, Any], name: str = "the measurements") -> None:
        self.arrays, self.name = arrays, name
        self._read_header()
        self.shape = self._whole_numbers("shape", (3, 4), "(frames, height, width)")
        if self.shape[3:] not in ((), (3,)):
            raise self._fault("shape", f"must be (frames, height, width), followed by 3 for colour, not {self.shape}")
        check_size(f"{name}: shape", *self.shape[1:3])
        (self.block,) = self._whole_numbers("block", (1,), "the side of a block")
        if not 2 <= self.block <= MAX_BLOCK:
            raise self._fault("block", f"must be from 2 to {MAX_BLOCK}, not {self.block}")
        self._column_major = self._order() == "F"
        self.counts = np.array([self._count(frame) for frame in range(len(self))])
        self._refuse_strays()
        self._noise = self._stated_noise()
        self._shared_matrix: Array | None = None

    def __len__(self) -> int:
        return self.shape[0]

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_shared_matrix": None}

    def __repr__(self) -> str:
        return f"<Measurements of {self.shape} in blocks of {self.block}, at a mean rate of {self.rate:.3f}>"

    def __getitem__(self, frame: int) -> Measured:
        frame = range(len(self))[frame]
        y, count = self._numbers(key_of("y", frame)), self.counts[frame]
        if self._column_major:
            y = y.T.reshape(-1, *self.grid[::-1], count).swapaxes(1, 2)
        noise = None if self._noise is None else float(self._noise[frame])
        return Measured(y.reshape(self.channels, -1, count), self._matrix(frame)[:count], noise)

    @property
    def grid(self) -> tuple[int, int]:
        """The number of blocks down and across."""
        return grid_of(self.shape[1], self.shape[2], self.block)

    @property
    def channels(self) -> int:
        """1 for grey, or 3 for red, green and blue."""
        return math.prod(self.shape[3:])

    @property
    def key_frames(self) -> list[int]:
        """The frames with the most measurements."""
        return np.flatnonzero(self.counts == self.counts.max()).tolist()

    @property
    def rate(self) -> float:
        """The mean number of measurements per pixel of a block."""
        return float(self.counts.mean()) / self.block**2

    def _matrix(self, frame: int) -> Array:
        key = self._matrix_key(frame)
        if key == "phi" and self._shared_matrix is not None:
            return self._shared_matrix
        phi: Array = self._numbers(key).reshape(-1, self.block, self.block)
        phi = (phi.swapaxes(1, 2) if self._column_major else phi).reshape(len(phi), -1)
        if key == "phi":
            self._shared_matrix = phi
        return phi

    def _matrix_key(self, frame: int) -> str:
        return key_of("phi", frame) if key_of("phi", frame) in self.arrays else "phi"

    def _count(self, frame: int) -> int:
        """Return a frame's M, having checked the shapes of its arrays without reading them."""
        key, matrix, blocks = key_of("y", frame), self._matrix_key(frame), math.prod(self.grid)
        found, rows = self._shape_of(key), self._shape_of(matrix)
        due, step = (*self.shape[3:], blocks), -1 if self._column_major else 1
        if found[::step][:-1] != due or 0 in found:
            layout = ", ".join(map(str, (*due, "M")[::step]))
            raise self._fault(key, f"has the shape {found}, but shape, block and order call for ({layout})")
        count, size = found[::step][-1], self.block**2
        if rows[1:] != (size,):
            raise self._fault(matrix, f"has the shape {rows}, but a block of {self.block} calls for {size} columns")
        if rows[0] > MAX_BLOCK**2:
            raise self._fault(matrix, f"has {rows[0]:,} rows, past the limit of {MAX_BLOCK**2:,}")
        if math.prod(found) > MAX_SAMPLES:
            raise self._fault(key, f"has the shape {found}, past the limit of {MAX_SAMPLES:,} numbers")
        if count > rows[0]:
            raise self._fault(key, f"has {count} measurements of each block, but {matrix} has only {rows[0]} rows")
        return count

    def _refuse_strays(self) -> None:
        for key in self.arrays:
            numbered = _NUMBERED.fullmatch(str(key))
            if numbered and (int(numbered[2]) >= len(self) or key != key_of(numbered[1], int(numbered[2]))):
                raise self._fault(key, f"belongs to no frame: shape calls for 000000 to {len(self) - 1:06d}")

    def _read_header(self) -> None:
        text = self._text("header") if "header" in self.arrays else ""
        try:
            header = json.loads(text) if FORMAT in text else {}
            newer = header.get("version", VERSION) > VERSION
            self.dtype = np.dtype(header["dtype"]) if header else None
            self.fps = float(header["fps"]) if header.get("fps") else None
            self.start = int(header.get("start", 0))
        except Exception as error:  # json, NumPy and the conversions share no base class
            raise self._fault("header", f"is damaged: {error!s:.200}") from error
        if newer:
            raise InputError(
                f"{self.name}: has format version {header['version']}, newer than {VERSION}; upgrade eigenlens"
            )
        if not (0 <= self.start < 10**14 and 1e-6 <= (self.fps or 1) <= 1e9):
            raise self._fault("header", f"is damaged: no video has the start {self.start} and the fps {self.fps}")

    def _order(self) -> str:
        order = self._text("order").upper() if "order" in self.arrays else "C"
        if order not in ("C", "F"):
            raise self._fault("order", f"must be 'C' for row-major or 'F' for column-major, not {order[:20]!r}")
        return order

    def _stated_noise(self) -> Array | None:
        if "noise" not in self.arrays:
            return None
        noise = self._numbers("noise").ravel() if math.prod(self._shape_of("noise")) in (1, len(self)) else None
        if noise is None or noise.min() < 0:
            raise self._fault("noise", "must be a standard deviation, or one for each frame")
        return np.broadcast_to(noise, len(self))

    def _text(self, key: str) -> str:
        small = math.prod(self._shape_of(key)) <= _MOST_SMALL
        parts = np.ravel(self.arrays[key]).tolist() if small else []
        return "".join(part.decode(errors="replace") if isinstance(part, bytes) else str(part) for part in parts)

    def _whole_numbers(self, key: str, sizes: tuple[int, ...], meaning: str) -> tuple[int, ...]:
        if math.prod(self._shape_of(key)) not in sizes:
            raise self._fault(key, f"must be {meaning}, not an array of the shape {self._shape_of(key)}")
        numbers = self._numbers(key).ravel()
        if (numbers < 1).any() or (numbers % 1).any():
            raise self._fault(key, f"must be {meaning} in whole numbers from 1, not {numbers.tolist()}")
        return tuple(map(int, numbers))

    def _shape_of(self, key: str) -> tuple[int, ...]:
        if key not in self.arrays:
            raise self._fault(key, "is missing; measurements need shape, block, phi, and y_000000 and so on")
        if isinstance(self.arrays, ArrayArchive):
            return self.arrays.shape_of(key)
        return as_array(f"{self.name}: {key}", self.arrays[key]).shape

    def _numbers(self, key: str) -> Array:
        array = as_array(f"{self.name}: {key}", self.arrays[key])
        if array.dtype.kind not in "buif":
            raise self._fault(key, f"must hold real numbers, not {array.dtype}")
        if not np.isfinite(array).all():
            raise self._fault(key, "holds NaN or infinity")
        if max(-float(array.min(initial=0)), float(array.max(initial=0))) > _LARGEST:
            raise self._fault(key, f"holds numbers past the limit of ±{_LARGEST:g}")
        return array.astype(np.float64)

    def _fault(self, key: str, cause: str) -> InputError:
        return InputError(f"{self.name}: {key} {cause}")
