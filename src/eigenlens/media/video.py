"""Streaming a video file's frames with their true numbers and times."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeAlias

import av
import numpy as np
from av.container import InputContainer
from av.video.frame import PictureType

from eigenlens.errors import InputError, warn
from eigenlens.frames import Frame, FrameSource, evenly
from eigenlens.media.decoded import DecodedFrame, Display
from eigenlens.media.pictures import check_size
from eigenlens.media.stretch import Stretch

Packet: TypeAlias = "av.Packet[Any]"

_TEXT_CODECS = {"ansi", "bintext", "idf", "xbin"}  # FFmpeg would draw a text file as a video
_ENOUGH_KEYS = 0.6  # of the samples asked for; with fewer key frames than this, other frames are decoded too


class VideoFile(FrameSource):
    """A stretch of a video file.

    Opening reads the packets once, without decoding, for every frame's time and the key frames' places.
    Passing over packets then stands in for seeking, which can land elsewhere than asked.
    """

    def __init__(self, path: Path, stretch: Stretch) -> None:
        self.path, self.name, self.stretch = path, str(path), stretch
        with self._opened() as (container, stream):
            check_size(self.name, stream.height, stream.width)
            self._read_index(container, stream)
            self._warn_if_cut_short(stream)
            pixel_aspect = stream.sample_aspect_ratio
        first = next((picture for picture in self._decoded(range(self.packet_count)) if picture is not None), None)
        if first is None:
            raise InputError(f"{self.name}: holds no frame that can be decoded")
        self.size = first.width, first.height
        self.display = Display.of(first, pixel_aspect)
        self.wanted = stretch.select(self.name, self.length, self.times)
        if first.interlaced_frame:
            warn(f"{self.name}: is interlaced, so moving objects look combed; deinterlace it for the best result")
        if self.times is None and not stretch.fps:
            warn(f"{self.name}: has no timestamps, so times are left empty; give --fps")

    @property
    def count(self) -> int:
        """The number of frames in the stretch."""
        return len(self.wanted)

    @property
    def rate(self) -> float | None:
        """The stated rate, or the file's mean one."""
        return self.stretch.rate(self.times)

    def __iter__(self) -> Iterator[Frame]:
        index = key = max((key for key in self.keys if key <= self.wanted.start), default=0)
        damaged, lost = False, []
        for picture in self._decoded(range(self.keys[key] if key else 0, self.packet_count)):
            if picture is None:
                damaged = True
                continue
            if self.stamps_tell_order and picture.pts is not None and picture.pts < self.stamps[key]:
                continue  # stored after the key frame but shown before it
            stamped = self._index_of(picture, index)
            lost += [missing for missing in range(index, stamped) if missing in self.wanted]
            index = stamped
            if index >= self.wanted.stop:
                break
            if index >= self.wanted.start:
                yield self._frame(index, picture)
            index += 1
        lost += range(max(index, self.wanted.start), self.wanted.stop)
        if lost and not (self.cut_short and lost == [self.length - 1]):
            warn(f"{self.name}: is damaged; {len(lost)} of its frames can't be decoded, from frame {lost[0]} on")
        elif damaged and not lost:
            warn(f"{self.name}: is damaged, so some frames may be wrong")

    def sample(self, most: int) -> Iterable[Frame]:
        """Return key frames alone if there are enough all through the stretch, as they decode by themselves."""
        keys = [key for key in self.keys if key in self.wanted]
        longest_gap = np.diff([self.wanted.start, *keys, self.wanted.stop]).max()
        if longest_gap * _ENOUGH_KEYS * most <= self.count:
            indices = [keys[place] for place in evenly(len(keys), most)]
            pictures = list(filter(None, self._decoded(sorted(self.keys[index] for index in indices))))
            # Some streams mark frames as key that only begin a gradual refresh.
            if len(pictures) == len(indices) and all(picture.pict_type == PictureType.I for picture in pictures):
                pictures.sort(key=lambda picture: picture.pts or 0)
                return map(self._frame, indices, pictures)
        chosen = {self.wanted[place] for place in evenly(self.count, most)}
        return (frame for frame in self if frame.index in chosen)

    def _frame(self, index: int, picture: av.VideoFrame) -> Frame:
        if (picture.width, picture.height) != self.size:
            raise InputError(
                f"{self.name}: changes size at frame {index}, to {picture.width}×{picture.height}; "
                "take each part by itself with --start and --stop"
            )
        return DecodedFrame(index, self.stretch.time_of(index, self.times), picture, self.display)

    def _index_of(self, picture: av.VideoFrame, expected: int) -> int:
        """Return a picture's number by its stamp, which stays true after lost frames."""
        if not self.stamps_tell_order or picture.pts is None:
            return expected
        if expected < self.length and self.stamps[expected] == picture.pts:
            return expected
        return max(expected, int(np.searchsorted(self.stamps, picture.pts)))

    def _read_index(self, container: InputContainer, stream: av.VideoStream) -> None:
        packets = [(p.pts, p.is_keyframe, p.is_discard) for p in _packets(container, stream)]
        shown = [(stamp, key, place) for place, (stamp, key, hidden) in enumerate(packets) if not hidden]
        stamped = [packet for packet in shown if packet[0] is not None]
        timed = bool(stamped) and av.format.Flags.no_timestamps not in av.format.Flags(container.format.flags)
        if timed:
            shown = stamped  # the others are second fields
        stamps = np.array([stamp for stamp, _, _ in shown] if timed else range(len(shown)), np.int64)
        self.stamps = np.sort(stamps)
        self.length = len(stamps)
        self.times = (self.stamps - self.stamps[0]) * float(stream.time_base or 0) if timed else None
        # AVI stamps packets in the order stored, which for H.264 with B-frames is not the order shown.
        reordered = stream.codec_context.has_b_frames and container.format.name == "avi"
        self.stamps_tell_order = timed and not reordered and len(np.unique(stamps)) == len(stamps)
        ranks = np.argsort(np.argsort(stamps, kind="stable")).tolist()
        self.keys = {rank: place for rank, (_, key, place) in zip(ranks, shown, strict=True) if key}
        """The place among the packets of each key frame."""
        self.packet_count = len(packets)

    def _warn_if_cut_short(self, stream: av.VideoStream) -> None:
        self.cut_short = False
        if self.times is None or self.length < 2:
            return
        if "DURATION" in stream.metadata:  # Matroska's tag, as hours:minutes:seconds
            hours, minutes, seconds = map(float, stream.metadata["DURATION"].split(":"))
            end = 3600 * hours + 60 * minutes + seconds
            self.cut_short = end - float(self.stamps[-1] * (stream.time_base or 0)) > 3 * np.diff(self.times).max()
        else:  # AVI counts a repeated frame, which has a stamp and no packet
            self.cut_short = stream.frames > max(self.packet_count, self._stamps_spanned(stream))
        if self.cut_short:
            warn(f"{self.name}: ends early, after {self.length} frames; the recording or the copy was cut short")

    def _stamps_spanned(self, stream: av.VideoStream) -> int:
        one_tick_a_frame = stream.container.format.name == "avi"
        return int(self.stamps[-1] - self.stamps[0]) + 2 if one_tick_a_frame else 0

    def _decoded(self, places: Sequence[int]) -> Iterator[av.VideoFrame | None]:
        """Decode the packets at these rising places. None stands for one that is damaged."""
        with self._opened() as (container, stream):
            stream.thread_type = "AUTO"
            for place, packet in enumerate(islice(_packets(container, stream), places[-1] + 1 if places else 0)):
                if place in places:
                    yield from _pictures_in(packet, stream)
                elif place == 0:  # it may name the encoder, whose faults the decoder has to know of
                    list(chain(_pictures_in(packet, stream), _pictures_in(None, stream)))
                    stream.codec_context.flush_buffers()
            yield from _pictures_in(None, stream)

    @contextmanager
    def _opened(self) -> Iterator[tuple[InputContainer, av.VideoStream]]:
        try:
            # The prefix and the list keep a name from being taken for a URL, and a playlist from opening one.
            container = av.open(f"file:{self.path}", metadata_errors="ignore", options={"protocol_whitelist": "file"})
        except (av.FFmpegError, OSError) as error:
            raise InputError(f"{self.name}: can't be read as a video: {error.strerror}") from error
        with container:
            stream = container.streams.best("video")
            if not isinstance(stream, av.VideoStream) or stream.codec_context is None or stream.name in _TEXT_CODECS:
                raise InputError(f"{self.name}: holds no video that can be decoded")
            yield container, stream


def _packets(container: InputContainer, stream: av.VideoStream) -> Iterator[Packet]:
    try:
        yield from (packet for packet in container.demux(stream) if packet.size)
    except av.FFmpegError:
        return  # the file breaks off; its declared length tells the user so


def _pictures_in(packet: "Packet | None", stream: av.VideoStream) -> Iterator[av.VideoFrame | None]:
    """Decode a packet, or with None drain the decoder."""
    try:
        yield from stream.codec_context.decode(packet)
    except av.FFmpegError:
        yield None
