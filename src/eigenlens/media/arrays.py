"""Files of named arrays: NumPy's .npz, read and written an array at a time, and .npy."""

import math
import threading
import weakref
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from eigenlens.errors import InputError
from eigenlens.frames import Array
from eigenlens.media.output import written_whole
from eigenlens.media.paths import input_path

_MOST_TEXT = 2**20  # bytes


class ArrayArchive(Mapping[str, Array]):
    """A .npz file. An array is read, and checked against its CRC-32, each time that it is asked for."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.Lock()  # in early Python 3.12 and 3.13, zipfile mixes up the places of two threads
        with _reading(input_path(path), "is damaged, or is no .npz file"):
            self._zip = zipfile.ZipFile(path)
        weakref.finalize(self, self._zip.close)
        self._members = {member.filename.removesuffix(".npy"): member for member in self._zip.infolist()}

    def __iter__(self) -> Iterator[str]:
        return iter(self._members)

    def __len__(self) -> int:
        return len(self._members)

    def __contains__(self, key: object) -> bool:
        return key in self._members

    def __getitem__(self, key: str) -> Array:
        self.shape_of(key)
        with self._opened(key) as file:
            array = npy.read_array(file, allow_pickle=False)
            if array.dtype.kind == "U":  # NumPy checks no code point until Python is handed one
                array.astype(array.dtype.newbyteorder("<")).tobytes().decode("utf-32-le")
            return array

    def __reduce__(self) -> tuple[type, tuple[Path]]:
        return ArrayArchive, (self.path,)

    def close(self) -> None:
        """Close the file now, and not only when the archive is no longer used."""
        self._zip.close()

    @property
    def unpacked_bytes(self) -> int:
        """How many bytes the file says that its arrays have."""
        return sum(member.file_size for member in self._members.values())

    def shape_of(self, key: str) -> tuple[int, ...]:
        """Return an array's shape without reading the array."""
        with self._opened(key) as file:
            shape, _, dtype = npy_header(file)
            if dtype.hasobject:
                raise ValueError("it holds Python objects, which are never loaded; save it as plain numbers")
            if dtype.kind not in "buifc" and math.prod(shape) * dtype.itemsize > _MOST_TEXT:
                raise ValueError(f"it is no numbers, and past the limit of {_MOST_TEXT:,} bytes for text")
            if (
                min(shape, default=0) < 0
                or file.tell() + math.prod(shape) * dtype.itemsize != self._members[key].file_size
            ):
                raise ValueError(f"its size is not that of its shape, {shape}")
            return shape

    @contextmanager
    def _opened(self, key: str) -> Iterator[IO[bytes]]:
        member = self._members[key]
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # the others unpack without bound
            raise InputError(f"{self.path}: {key} is compressed in a way that NumPy never does; save it with np.savez")
        with _reading(self.path, f"{key} can't be read"), self._lock, self._zip.open(member) as file:
            yield file


def write_arrays(path: Path, arrays: Iterable[tuple[str, Array]], *, compress: bool = False) -> None:
    """Write a .npz file as the arrays come, whole or not at all. The same arrays give the same bytes."""
    method = zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED
    with written_whole(path) as draft, zipfile.ZipFile(draft, "w", method, compresslevel=1) as archive:
        for key, array in arrays:
            with archive.open(f"{key}.npy", "w", force_zip64=True) as file:
                npy.write_array(file, array, allow_pickle=False)


def npy_header(file: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    """Read a .npy file up to its samples. Return their shape, whether they are in Fortran's order, and their type."""
    read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    return read_header(file)


def mapped(path: Path) -> Array:
    """Open a .npy file without reading it."""
    with _reading(path, "can't be read as an array of numbers"):
        return npy.open_memmap(path, "r")


@contextmanager
def _reading(path: Path, trouble: str) -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise InputError(f"{path}: can't be read: {error.strerror}") from error
    except Exception as error:  # zipfile, zlib and NumPy share no base class
        raise InputError(f"{path}: {trouble}: {error!s:.200}") from error
