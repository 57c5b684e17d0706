"""Writing predicted frames as they come."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import cv2
import numpy as np
import tifffile
from numpy.lib.format import write_array_header_1_0

from eigenlens.frames import Array
from eigenlens.media.encode import VIDEO_SUFFIXES, write_video
from eigenlens.media.output import written_whole
from eigenlens.media.stills import TIFF_SUFFIXES

FRAME_SUFFIXES = (*VIDEO_SUFFIXES, *sorted(TIFF_SUFFIXES), ".npy")

_RATE = 30.0  # for frames that have no times


def write_frames(path: Path, pictures: Iterator[Array], levels: tuple[float, float], rate: float | None) -> None:
    """Write float32 on the source's scale, or a video in which `levels` are black and white."""
    if path.suffix.lower() in VIDEO_SUFFIXES:
        rate = rate or _RATE
        write_video(path, ((place / rate, _shown(picture, *levels)) for place, picture in enumerate(pictures)), rate)
        return
    with written_whole(path) as draft:
        write = _write_tiff if path.suffix.lower() in TIFF_SUFFIXES else _write_npy
        write(draft, (picture.astype("<f4") for picture in pictures))


def _shown(picture: Array, black: float, white: float) -> Array:
    levels = np.rint((picture.astype(np.float32) - black) * (255 / (white - black or 1))).clip(0, 255).astype(np.uint8)
    return levels if levels.ndim == 3 else cv2.cvtColor(levels, cv2.COLOR_GRAY2RGB)


def _write_tiff(path: Path, pictures: Iterator[Array]) -> None:
    with tifffile.TiffWriter(path, bigtiff=True) as tiff:
        for picture in pictures:
            tiff.write(picture, photometric="rgb" if picture.ndim == 3 else "minisblack", contiguous=True)


def _write_npy(path: Path, pictures: Iterator[Array]) -> None:
    """Write the header twice, since the length is known only at the end. NumPy leaves room in it for that."""
    first = next(pictures)
    header = {"descr": first.dtype.str, "fortran_order": False}
    with path.open("wb") as file:
        write_array_header_1_0(file, header | {"shape": (0, *first.shape)})
        written = sum(file.write(picture.tobytes()) for picture in chain([first], pictures))
        file.seek(0)
        write_array_header_1_0(file, header | {"shape": (written // first.nbytes, *first.shape)})
