"""Frames from a video decoder, turned and stretched as a player would show them."""

from dataclasses import dataclass
from fractions import Fraction
from typing import SupportsFloat, cast

import av
import cv2
import numpy as np
from av.filter import Graph
from av.video.reformatter import ColorRange

from eigenlens.frames import Array, Frame, Planes
from eigenlens.media.hdr import HDR_TRANSFERS, standard_range
from eigenlens.media.pictures import half_size, planes_of, upright

_PLANAR = {f"yuv{full}{layout}p" for full in ("", "j") for layout in ("420", "422", "444", "440", "411")}
_LIMITED_STEP = 255 / 219
# The signs of a display matrix's first two rows, and the EXIF orientation that does the same.
_ORIENTATIONS = {
    (-1, 0, 0, 1): 2,
    (-1, 0, 0, -1): 3,
    (1, 0, 0, -1): 4,
    (0, 1, 1, 0): 5,
    (0, 1, -1, 0): 6,
    (0, -1, -1, 0): 7,
    (0, -1, 1, 0): 8,
}


@dataclass(frozen=True)
class Display:
    """What a player does to stored pictures: widen them by `stretch`, then apply an EXIF `orientation`."""

    stretch: float = 1.0
    orientation: int = 1

    @classmethod
    def of(cls, picture: av.VideoFrame, pixel_aspect: SupportsFloat | None) -> "Display":
        """Read it off a stream's first picture."""
        matrix = picture.side_data.get("DISPLAYMATRIX")
        turn = np.array([1, 0, 0, 1]) if matrix is None else np.frombuffer(bytes(matrix), np.int32)[[0, 1, 3, 4]]
        signs = tuple(np.round(turn / (np.abs(turn).max() or 1)).astype(int).tolist())
        return cls(float(pixel_aspect or 1), _ORIENTATIONS.get(signs, 1))

    def __call__(self, stored: Array) -> Array:
        """Return `stored` as shown."""
        if self.stretch != 1:
            stored = cv2.resize(stored, (round(stored.shape[1] * self.stretch), stored.shape[0]))
        return stored if self.orientation == 1 else upright(stored, self.orientation)


@dataclass
class DecodedFrame(Frame):
    """A frame that still lies in the decoder's buffer."""

    index: int
    time: float
    picture: av.VideoFrame
    display: Display
    channel: int | None = None

    def pixels(self) -> Array:
        """Return the picture converted to grey or RGB."""
        picture, grey = self._progressive(), channels_in(self.picture) == 1
        hdr = picture.color_trc in HDR_TRANSFERS
        if hdr or picture.format.components[0].bits > 8:
            samples = picture.to_ndarray(format="gray16le" if grey else "rgb48le")
        else:
            samples = picture.to_ndarray(format="gray" if grey else "rgb24")
        samples = standard_range(samples, picture.color_trc, picture.color_primaries) if hdr else samples
        return self.display(samples if grey or self.channel is None else samples[..., self.channel])

    def planes(self, colour: bool = True) -> Planes:
        """Return views of the decoder's own planes if they are 8-bit YUV, and else convert."""
        layout = self.picture.format.name
        if layout not in _PLANAR or self.channel is not None or self.picture.color_trc in HDR_TRANSFERS:
            return planes_of(self.pixels(), colour)
        stored = self._progressive().planes
        luma = self.display(_view(stored[0]))
        chroma = tuple(half_size(self.display(_view(plane)), luma.shape) for plane in stored[1:]) if colour else ()
        full_range = layout.startswith("yuvj") or self.picture.color_range == ColorRange.JPEG
        return Planes(luma, chroma, 1.0 if full_range else _LIMITED_STEP)

    def _progressive(self) -> av.VideoFrame:
        """Deinterlace on first use, since sampling passes over most frames."""
        if self.picture.interlaced_frame:
            self.picture = _deinterlaced(self.picture)
        return self.picture


def _deinterlaced(picture: av.VideoFrame) -> av.VideoFrame:
    """Return the moment of a picture's first field, which is the one that its time belongs to.

    This filter needs no other frame, so the result does not depend on where decoding began.
    """
    graph = Graph()
    source = graph.add_buffer(width=picture.width, height=picture.height, format=picture.format, time_base=Fraction(1))
    between_lines = graph.add("estdif", "mode=frame:rslope=1:redge=0:interp=2p")
    graph.link_nodes(source, between_lines, graph.add("buffersink")).configure()
    graph.push(picture)
    graph.push(None)
    return cast("av.VideoFrame", graph.pull())


def channels_in(picture: av.VideoFrame) -> int:
    """Return 1 for a grey picture and 3 for a coloured one."""
    return 1 if len(picture.format.components) <= 2 and not picture.format.has_palette else 3


def _view(plane: av.video.plane.VideoPlane) -> Array:
    view = np.frombuffer(plane, np.uint8).reshape(plane.height, -1)[:, : plane.width]  # type: ignore[call-overload]
    view.flags.writeable = False  # later frames are predicted from this buffer
    return view
