"""Streaming a video file's frames with their true numbers and times."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from itertools import chain, islice
from pathlib import Path
from queue import SimpleQueue
from typing import Any, TypeVar

import av
import numpy as np
from av.video.frame import PictureType

from eigenlens.errors import InputError, warn
from eigenlens.frames import Frame, FrameSource, evenly
from eigenlens.media.decoded import DecodedFrame, Display
from eigenlens.media.pictures import check_size
from eigenlens.media.stretch import Stretch
from eigenlens.media.timeline import Packet, Part, Timeline, packets_of
from eigenlens.threads import cores, thread_map

T = TypeVar("T")

_TEXT_CODECS = {"ansi", "bintext", "idf", "xbin"}  # FFmpeg would draw a text file as a video
# Before version 19, PyAV refuses a file whose title is not UTF-8 unless it is told otherwise.
_LENIENT: dict[str, Any] = {"metadata_errors": "ignore"} if int(av.__version__.split(".")[0]) < 19 else {}
_ENOUGH_KEYS = 0.6  # of the samples asked for; with fewer key frames than this, other frames are decoded too


class VideoFile(FrameSource):
    """A stretch of a video file."""

    def __init__(self, path: Path, stretch: Stretch) -> None:
        self.path, self.name, self.stretch = path, str(path), stretch
        with self._opened() as stream:
            check_size(self.name, stream.codec_context.height, stream.codec_context.width)
            self.timeline, pixel_aspect = Timeline(stream), stream.sample_aspect_ratio
        with self._opened() as stream:
            first = next(filter(None, _decoded(stream, packets_of(stream))), None)
        if first is None or not self.timeline:
            raise InputError(f"{self.name}: holds no frame that can be decoded")
        self.size, self.display = (first.width, first.height), Display.of(first, pixel_aspect)
        self.wanted = stretch.select(self.name, len(self.timeline), self.timeline.times)
        if self.timeline.cut_short:
            warn(f"{self.name}: ends early, after {len(self.timeline)} frames; the recording or the copy was cut short")
        if first.interlaced_frame:
            warn(f"{self.name}: is interlaced, so moving objects look combed; deinterlace it for the best result")
        if self.timeline.times is None and stretch.timed:
            outcome = f"come from --fps {stretch.fps:g}" if stretch.fps else "are left empty; give --fps"
            warn(f"{self.name}: has no timestamps, so times {outcome}")
        self._distrust_false_keys()

    @property
    def count(self) -> int:
        """The number of frames in the stretch."""
        return len(self.wanted)

    @property
    def rate(self) -> float | None:
        """The stated rate, or the file's mean one."""
        return self.stretch.rate(self.timeline.times)

    def __iter__(self) -> Iterator[Frame]:
        part = self.timeline.part(self.wanted)
        yield from self._numbered(part, self._pictures_at(part.packets))

    def in_parts(self, work: Callable[[Iterable[Frame]], Iterable[T]]) -> Iterator[T]:
        """Give each core a decoder and a part of its own, which costs less than sharing out every frame."""
        parts = self.timeline.parts(self.wanted)
        if len(parts) < max(cores(), 2):
            yield from work(self)
            return
        decoders: SimpleQueue[av.VideoStream] = SimpleQueue()

        def work_on(job: tuple[Part, list[Packet]]) -> list[T]:
            decoder = decoders.get()
            try:
                return list(work(self._numbered(job[0], _decoded(decoder, job[1]))))
            finally:
                decoder.codec_context.flush_buffers()
                decoders.put(decoder)

        with ExitStack() as stack:
            for _ in range(cores()):
                decoder = stack.enter_context(self._opened(threads=1))
                _prime(decoder, next(packets_of(decoder)))
                decoders.put(decoder)
            jobs = _with_packets(parts, packets_of(stack.enter_context(self._opened())))
            for results in stack.enter_context(closing(thread_map(work_on, jobs))):
                yield from results

    def sample(self, most: int) -> Iterable[Frame]:
        """Return key frames alone if there are enough all through the stretch, as they decode by themselves."""
        keys = [key for key in self.timeline.keys.tolist() if key in self.wanted]
        if np.diff([self.wanted.start, *keys, self.wanted.stop]).max() * _ENOUGH_KEYS * most <= self.count:
            indices = [keys[place] for place in evenly(len(keys), most)]
            if pictures := self._key_pictures(indices):
                return map(self._frame, indices, pictures)
        chosen = {self.wanted[place] for place in evenly(self.count, most)}
        return self.in_parts(lambda frames: (frame for frame in frames if frame.index in chosen))

    def _key_pictures(self, indices: list[int]) -> list[av.VideoFrame]:
        """Return the pictures of these key frames, or none unless each really stands alone."""
        pictures = list(filter(None, self._pictures_at(sorted(self.timeline.places[indices].tolist()))))
        alone = len(pictures) == len(indices) and all(picture.pict_type == PictureType.I for picture in pictures)
        return sorted(pictures, key=lambda picture: picture.pts or 0) if alone else []

    def _distrust_false_keys(self) -> None:
        """Some streams mark frames as key that only begin a gradual refresh. They are decoded from the start."""
        if len(self.timeline.keys) > 1 and not self._key_pictures([int(self.timeline.keys[1])]):
            self.timeline.keys = self.timeline.keys[:1]

    def _numbered(self, part: Part, pictures: Iterable[av.VideoFrame | None]) -> Iterator[Frame]:
        expected, missing, damaged = part.key, set(part.frames), False
        for picture in pictures:
            if picture is None:
                damaged = True
                continue
            index = self.timeline.index_of(picture.pts, expected)
            if index >= part.frames.stop:
                break
            if index >= expected:  # others are stored after the key frame but shown before it
                expected = index + 1
                if index in missing:
                    missing.remove(index)
                    yield self._frame(index, picture)
        if missing - {len(self.timeline) - 1 if self.timeline.cut_short else -1}:
            warn(
                f"{self.name}: is damaged; {len(missing)} of its frames can't be decoded, from frame {min(missing)} on"
            )
        elif damaged and not missing:
            warn(f"{self.name}: is damaged, so some frames may be wrong")

    def _frame(self, index: int, picture: av.VideoFrame) -> Frame:
        if (picture.width, picture.height) != self.size:
            raise InputError(
                f"{self.name}: changes size from {self.size[0]}×{self.size[1]} to {picture.width}×{picture.height} "
                f"by frame {index}; save each part as a file of its own"
            )
        return DecodedFrame(index, self.stretch.time_of(index, self.timeline.times), picture, self.display)

    def _pictures_at(self, places: Sequence[int]) -> Iterator[av.VideoFrame | None]:
        """Decode the packets at these rising places."""
        with self._opened() as stream:

            def chosen() -> Iterator[Packet]:
                for place, packet in enumerate(islice(packets_of(stream), places[-1] + 1)):
                    if place in places:
                        yield packet
                    elif place == 0:
                        _prime(stream, packet)

            yield from _decoded(stream, chosen())

    @contextmanager
    def _opened(self, threads: int = 0) -> Iterator[av.VideoStream]:
        try:
            # The prefix and the list keep a name from being taken for a URL, and a playlist from opening one.
            container = av.open(f"file:{self.path}", options={"protocol_whitelist": "file"}, **_LENIENT)
        except (av.FFmpegError, OSError) as error:
            raise InputError(f"{self.name}: can't be read as a video: {error.strerror}") from error
        with container:
            stream = container.streams.best("video")
            if not isinstance(stream, av.VideoStream) or stream.codec_context is None or stream.name in _TEXT_CODECS:
                raise InputError(f"{self.name}: holds no video that can be decoded")
            stream.codec_context.thread_type, stream.codec_context.thread_count = "AUTO", threads
            yield stream


def _decoded(stream: av.VideoStream, packets: Iterable[Packet]) -> Iterator[av.VideoFrame | None]:
    """Decode packets, then drain the decoder. None stands for a packet that is damaged."""
    for packet in chain(packets, [None]):
        try:
            yield from stream.codec_context.decode(packet)
        except av.FFmpegError:
            yield None


def _prime(stream: av.VideoStream, first: Packet) -> None:
    """Show a decoder the first packet, which may name the encoder whose faults it has to allow for."""
    deque(_decoded(stream, [first]), 0)
    stream.codec_context.flush_buffers()


def _with_packets(parts: Iterable[Part], packets: Iterator[Packet]) -> Iterator[tuple[Part, list[Packet]]]:
    """Deal out the packets in one pass. Neighbouring parts may share a few."""
    held: list[Packet] = []
    read = 0
    for part in parts:
        start, stop = part.packets.start, part.packets.stop
        held = held[len(held) - max(read - start, 0) :] + list(
            islice(packets, max(start - read, 0), max(stop - read, 0))
        )
        read = max(read, stop)
        yield part, held[: stop - start]
