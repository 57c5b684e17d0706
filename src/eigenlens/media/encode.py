"""Writing H.264 video that browsers play."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
from av.container import OutputContainer
from av.video.reformatter import ColorRange

from eigenlens.frames import Array, Planes
from eigenlens.media.output import written_whole

VIDEO_SUFFIXES = (".mp4", ".mov", ".mkv")
USUAL_RATE = 30.0
"""Frames a second, for those that have no times."""
FAITHFUL = {"crf": "20", "preset": "veryfast"}
QUICK = {"crf": "20", "preset": "superfast", "x264-params": "mbtree=1:rc-lookahead=10"}
"""For a video that is only looked at. Looking ahead halves the file of a still scene, and costs little."""

_TICK = Fraction(1, 90_000)
_BT601 = 6  # the matrix of OpenCV's conversion, as H.264 numbers it; untagged, players would guess by the size
_BLACK, _NO_COLOUR = 16, 128
_LUMA_SPAN, _CHROMA_SPAN = 219 / 255, 224 / 255  # the parts of a byte's range that video uses


class Canvas:
    """A picture as the encoder takes it, to fill and draw on again and again.

    An odd width or height gains a line, as H.264 needs even ones.
    """

    def __init__(self, height: int, width: int) -> None:
        height, width = height + height % 2, width + width % 2
        self._whole = np.empty((height * 3 // 2, width), np.uint8)
        self.luma = self._whole[:height]
        self.chroma = self._whole[height:].reshape(2, height // 2, width // 2)
        self.matrix = _BT601

    def fill_with_pixels(self, pixels: Array) -> "Canvas":
        """Copy grey or RGB bytes."""
        if pixels.ndim == 2:
            return self.fill_with_planes(Planes(pixels))
        cv2.cvtColor(_even(pixels), cv2.COLOR_RGB2YUV_I420, self._whole)
        self.matrix = _BT601
        return self

    def fill_with_planes(self, planes: Planes, matrix: int = _BT601) -> "Canvas":
        """Copy planes of bytes, whose colours come from this matrix."""
        if planes.level_step == 1:
            cv2.convertScaleAbs(_even(planes.luma), self.luma, _LUMA_SPAN, _BLACK)
            for source, target in zip(planes.chroma, self.chroma, strict=False):
                cv2.convertScaleAbs(source, target, _CHROMA_SPAN, _NO_COLOUR * (1 - _CHROMA_SPAN))
        else:
            for source, target in zip((_even(planes.luma), *planes.chroma), (self.luma, *self.chroma), strict=False):
                target[:] = source
        if not planes.chroma:
            self.chroma[:] = _NO_COLOUR
        self.matrix = matrix
        return self

    def picture(self) -> av.VideoFrame:
        """Return a view for the encoder, which has made its own copy by the time that it asks for the next."""
        return av.VideoFrame.from_numpy_buffer(self._whole, "yuv420p")


def _even(pixels: Array) -> Array:
    below, beside = pixels.shape[0] % 2, pixels.shape[1] % 2
    return cv2.copyMakeBorder(pixels, 0, below, 0, beside, cv2.BORDER_REPLICATE) if below or beside else pixels


def write_video(
    path: Path, pictures: Iterable[tuple[float, Array | Canvas]], rate: float, effort: dict[str, str] = FAITHFUL
) -> None:
    """Encode pairs of seconds and a picture, which is RGB bytes or a canvas."""
    with _container(path) as container:
        nominal = Fraction(rate).limit_denominator(1001) or Fraction(1)
        stream = container.add_stream("libx264", nominal, dict(effort), time_base=_TICK)
        codec = stream.codec_context
        codec.time_base, codec.thread_type = _TICK, "AUTO"
        stamp = -1
        for seconds, given in pictures:
            canvas = given if isinstance(given, Canvas) else Canvas(*given.shape[:2]).fill_with_pixels(given)
            picture = canvas.picture()
            if stamp < 0:
                codec.width, codec.height = picture.width, picture.height
                codec.colorspace, codec.color_range = canvas.matrix, ColorRange.MPEG
            stamp = max(round(seconds / _TICK), stamp + 1)
            picture.pts, picture.time_base = stamp, _TICK
            container.mux(stream.encode(picture))
        container.mux(stream.encode())


def copy_video(source: Path, path: Path) -> None:
    """Put what `write_video` wrote into another kind of file, without encoding it again."""
    with av.open(f"file:{source}") as given, _container(path) as container:
        stream = container.add_stream_from_template(given.streams.video[0])
        for packet in given.demux(video=0):
            if packet.size:
                packet.stream = stream
                container.mux(packet)


@contextmanager
def _container(path: Path) -> Iterator[OutputContainer]:
    options = {"movflags": "faststart"} if path.suffix.lower() != ".mkv" else {}
    with written_whole(path) as draft, av.open(f"file:{draft}", "w", options=options) as container:
        yield container
