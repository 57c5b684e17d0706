"""Writing frames of floats as they come: exactly as .npy or .tif, or in grey levels as a video."""

from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
import tifffile
from numpy.lib import format as npy

from eigenlens.frames import Array, as_bytes
from eigenlens.media.encode import USUAL_RATE, write_video
from eigenlens.media.output import written_whole
from eigenlens.progress import Progress, notify

_FLOAT_SUFFIXES = (".npy", ".tif", ".tiff")
MOVIE_SUFFIXES = (".mkv", ".mp4", ".y4m", *_FLOAT_SUFFIXES)

_MOST_IN_CLASSIC_TIFF = 2**32 - 2**25  # bytes


def write_movie(
    path: Path,
    pictures: Iterable[Array],
    shape: tuple[int, ...],
    window: tuple[float, float],
    rate: float | None,
    progress: Progress,
) -> None:
    """Write pictures that together have at most `shape`. A video shows the `window` from black to white."""
    if path.suffix.lower() in _FLOAT_SUFFIXES:
        _write_floats(path, (np.asarray(picture, "<f4") for picture in pictures), shape)
        return
    black, white = window
    if (black, white) != (0, 255):
        notify(progress, f"{path}: {black:.4g} to {white:.4g} is stretched to 8 bits; .npy and .tif keep the scale")
    _write_levels(path, pictures, black, white if white > black else black + 1, rate or USUAL_RATE)


def _write_floats(path: Path, pictures: Iterable[Array], shape: tuple[int, ...]) -> None:
    with written_whole(path) as draft, draft.open("wb") as file:
        if path.suffix.lower() == ".npy":
            header = {"descr": "<f4", "fortran_order": False, "shape": shape}
            npy.write_array_header_1_0(file, header)
            count = sum(file.write(picture.tobytes()) > 0 for picture in pictures)
            file.seek(0)  # a damaged video has fewer frames than it says; the header is padded to allow for that
            npy.write_array_header_1_0(file, header | {"shape": (count, *shape[1:])})
            return
        with tifffile.TiffWriter(file, bigtiff=4 * np.prod(shape) > _MOST_IN_CLASSIC_TIFF) as tiff:
            for picture in pictures:
                tiff.write(picture, photometric="rgb" if picture.ndim == 3 else "minisblack", contiguous=True)


def _write_levels(path: Path, pictures: Iterable[Array], black: float, white: float, rate: float) -> None:
    """Write pictures as 8 bits: H.264 in .mp4, lossless FFV1 in .mkv, and uncompressed in .y4m."""
    levels = (as_bytes(picture, black, white) for picture in pictures)
    if path.suffix.lower() == ".mp4":
        coloured = (cv2.cvtColor(picture, cv2.COLOR_GRAY2RGB) if picture.ndim == 2 else picture for picture in levels)
        write_video(path, ((number / rate, picture) for number, picture in enumerate(coloured)), rate)
        return
    codec, colour = ("ffv1", "bgr0") if path.suffix.lower() == ".mkv" else ("rawvideo", "yuv444p")
    with written_whole(path) as draft, av.open(f"file:{draft}", "w") as container:
        stream = container.add_stream(codec, Fraction(rate).limit_denominator(1001) or Fraction(1))
        assert isinstance(stream, av.VideoStream)
        encoder = stream.codec_context
        for number, picture in enumerate(levels):
            grey = picture.ndim == 2
            if number == 0:
                (encoder.height, encoder.width), encoder.pix_fmt = picture.shape[:2], "gray" if grey else colour
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "gray" if grey else "rgb24")))
        container.mux(stream.encode())
