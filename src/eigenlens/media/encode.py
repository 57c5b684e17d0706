"""Writing H.264 video that browsers play."""

from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

import av
import cv2
from av.video.reformatter import ColorRange

from eigenlens.frames import Array
from eigenlens.media.output import written_whole

VIDEO_SUFFIXES = (".mp4", ".mov", ".mkv")
USUAL_RATE = 30.0
"""Frames a second, for those that have no times."""

_TICK = Fraction(1, 90_000)
_BT601 = 6  # the matrix of OpenCV's conversion, as H.264 numbers it; untagged, players would guess by the size


def write_video(path: Path, pictures: Iterable[tuple[float, Array]], rate: float) -> None:
    """Encode ``(seconds, RGB bytes)`` pairs. An odd width or height gains a line, as H.264 needs even ones."""
    options = {"movflags": "faststart"} if path.suffix.lower() != ".mkv" else {}
    with written_whole(path) as draft, av.open(f"file:{draft}", "w", options=options) as container:
        nominal = Fraction(rate).limit_denominator(1001) or Fraction(1)
        stream = container.add_stream("libx264", nominal, {"crf": "20", "preset": "veryfast"}, time_base=_TICK)
        codec = stream.codec_context
        codec.time_base, codec.thread_type = _TICK, "AUTO"
        codec.colorspace, codec.color_range = _BT601, ColorRange.MPEG
        stamp = -1
        for seconds, rgb in pictures:
            picture = _as_yuv(rgb)
            if stamp < 0:
                codec.width, codec.height = picture.width, picture.height
            stamp = max(round(seconds / _TICK), stamp + 1)
            picture.pts, picture.time_base = stamp, _TICK
            container.mux(stream.encode(picture))
        container.mux(stream.encode())


def _as_yuv(rgb: Array) -> av.VideoFrame:
    height, width = rgb.shape[:2]
    if height % 2 or width % 2:
        rgb = cv2.copyMakeBorder(rgb, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
    return av.VideoFrame.from_numpy_buffer(cv2.cvtColor(rgb, cv2.COLOR_RGB2YUV_I420), "yuv420p")
