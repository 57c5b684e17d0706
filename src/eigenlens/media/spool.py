"""Decoded images, kept for further passes: in memory if they are few, and otherwise in a temporary file."""

import math
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from eigenlens.errors import OutputError
from eigenlens.frames import Array

_MOST_IN_MEMORY = 2**28  # bytes
_MOST_MAPPED = 2**26  # bytes of the file that one read may touch at a time


class Spool:
    """A growing stack of arrays of one shape and type, which is read by slices like an array."""

    def __init__(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
        self.shape, self.dtype = (0, *shape), dtype
        self._file = tempfile.SpooledTemporaryFile(_MOST_IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def append(self, picture: Array) -> None:
        """Add an array at the end."""
        with _explained():
            self._file.write(np.ascontiguousarray(picture).data)
        self.shape = (self.shape[0] + 1, *self.shape[1:])

    def finished(self) -> "Array | Spool":
        """Return all that was added as an array if it is in memory, and otherwise the spool, ready to be read."""
        with _explained():
            self._file.flush()
        if self._file.tell() > _MOST_IN_MEMORY:
            return self
        self._file.seek(0)
        return np.frombuffer(self._file.read(), self.dtype).reshape(self.shape)

    def __getitem__(self, key: tuple[slice, slice]) -> Array:
        samples, strip = key
        start, stop, _ = samples.indices(self.shape[0])
        step = max(_MOST_MAPPED // (math.prod(self.shape[1:]) * self.dtype.itemsize), 1)
        parts = [self._copied(slice(first, min(first + step, stop)), strip) for first in range(start, stop, step)]
        return np.concatenate(parts) if len(parts) > 1 else parts[0]

    def _copied(self, samples: slice, strip: slice) -> Array:
        """Map the file anew each time, so that pages that have been read don't stay on this process's account."""
        return np.array(np.memmap(self._file, self.dtype, "r", shape=self.shape)[samples, strip])


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(
            f"{tempfile.gettempdir()}: can't hold the decoded images: {error.strerror}; "
            f"set TMPDIR to a folder with more room"
        ) from error
