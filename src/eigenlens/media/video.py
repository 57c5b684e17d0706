"""Streaming a video file's frames with their true numbers and times."""

from bisect import bisect
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from itertools import chain, islice
from pathlib import Path
from queue import SimpleQueue
from typing import TypeVar

import av
import numpy as np
from av.video.frame import PictureType

from eigenlens.errors import InputError, warn
from eigenlens.frames import Frame, FrameSource, evenly
from eigenlens.media.decoded import DecodedFrame, Display, channels_in
from eigenlens.media.layers import chosen
from eigenlens.media.losses import first_hole, may_have_holes
from eigenlens.media.pictures import check_size
from eigenlens.media.streams import open_stream
from eigenlens.media.stretch import Stretch, warn_of_early_end
from eigenlens.media.timeline import Packet, Part, Timeline, packets_of
from eigenlens.threads import cores, thread_map

T = TypeVar("T")

_ENOUGH_KEYS = 0.6  # of the samples asked for; with fewer key frames than this, other frames are decoded too


class VideoFile(FrameSource):
    """A stretch of a video file."""

    def __init__(self, path: Path, stretch: Stretch) -> None:
        self.path, self.name, self.stretch = path, str(path), stretch
        with open_stream(self.path) as stream:
            check_size(self.name, stream.codec_context.height, stream.codec_context.width)
            self.timeline, pixel_aspect = Timeline(stream), stream.sample_aspect_ratio
        with open_stream(self.path) as stream:
            first = next(filter(None, _decoded(stream, packets_of(stream))), None)
        if first is None or not self.timeline:
            raise InputError(f"{self.name}: holds no frame that can be decoded")
        self.timeline.begin_with(first.pts)
        self.size, self.display = _size_of(first), Display.of(first, pixel_aspect)
        check_size(self.name, first.height, round(first.width * self.display.stretch))
        chosen(self.name, "channel", stretch.layers.channel or 0, channels_in(first))
        self.wanted = stretch.select(self.name, len(self.timeline), self.timeline.times)
        self._distrust_false_keys()
        if key := self.timeline.part(self.wanted).key:  # the size may have changed by then
            self.size = next(map(_size_of, self._key_pictures([key])), self.size)
        self._warn_of_flaws(first)

    def _warn_of_flaws(self, first: av.VideoFrame) -> None:
        if self.timeline.cut_short:
            warn_of_early_end(self.name, len(self.timeline))
        if may_have_holes(self.timeline.container, self.timeline.stamps):
            with open_stream(self.path) as stream:
                if hole := first_hole(stream, self.timeline.stamps):
                    warn(f"{self.name}: is damaged; frames are missing before frame {hole}, and are not counted")
        if first.interlaced_frame:
            warn(f"{self.name}: is interlaced, so each frame is rebuilt from its first field")
        fps, timed, joins = self.stretch.fps, self.stretch.timed, self.timeline.joins
        if timed and self.timeline.times is None:
            outcome = f"come from --fps {fps:g}" if fps else "are left empty; give --fps"
            warn(f"{self.name}: has no timestamps, so times {outcome}")
        if timed and joins and not fps:
            warn(
                f"{self.name}: its clock starts again at frame {joins[0]}; the parts are taken to follow with no pause"
            )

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
                decoder = stack.enter_context(open_stream(self.path, threads=1))
                _prime(decoder, next(packets_of(decoder)))
                decoders.put(decoder)
            jobs = _with_packets(parts, packets_of(stack.enter_context(open_stream(self.path))))
            for results in stack.enter_context(closing(thread_map(work_on, jobs))):
                yield from results

    def sample(self, most: int) -> Iterable[Frame]:
        """Return key frames alone if there are enough all through the stretch, as they decode by themselves."""
        keys = [key for key in self.timeline.keys.tolist() if key in self.wanted]
        if keys and np.diff([self.wanted.start, *keys, self.wanted.stop]).max() * _ENOUGH_KEYS * most <= self.count:
            indices = [keys[place] for place in evenly(len(keys), most)]
            if pictures := self._key_pictures(indices):
                return map(self._frame, indices, pictures)
        picked = {self.wanted[place] for place in evenly(self.count, most)}
        return self.in_parts(lambda frames: (frame for frame in frames if frame.index in picked))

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
        broken_off = self.timeline.cut_short and part.frames.stop == len(self.timeline)  # which has been told
        if missing - {part.frames.stop - 1 if broken_off else -1}:
            warn(
                f"{self.name}: is damaged; {len(missing)} of its frames can't be decoded, from frame {min(missing)} on"
            )
        elif damaged and not (missing or broken_off or self.timeline.joins):  # a join looks like lost packets
            warn(f"{self.name}: is damaged, so some frames may be wrong")

    def _frame(self, index: int, picture: av.VideoFrame) -> Frame:
        if _size_of(picture) != self.size:
            raise self._change_of_size(index, picture)
        time = self.stretch.time_of(index, self.timeline.times)
        return DecodedFrame(index, time, picture, self.display, self.stretch.layers.channel)

    def _change_of_size(self, index: int, picture: av.VideoFrame) -> InputError:
        """Name the key frame at which the size changed, which may be long before it was noticed."""
        keys = [key for key in self.timeline.keys.tolist() if self.wanted.start < key < index]
        place = bisect(keys, False, key=lambda key: list(map(_size_of, self._key_pictures([key]))) != [self.size])
        first = [*keys, index][place]
        return InputError(
            f"{self.name}: changes size from {self.size[0]}×{self.size[1]} to {picture.width}×{picture.height} "
            f"at frame {first}; {self.stretch.around(first)}"
        )

    def _pictures_at(self, places: Sequence[int]) -> Iterator[av.VideoFrame | None]:
        """Decode the packets at these rising places."""
        with open_stream(self.path) as stream:

            def needed() -> Iterator[Packet]:
                for place, packet in enumerate(islice(packets_of(stream), places[-1] + 1)):
                    if place in places:
                        yield packet
                    elif place == 0:
                        _prime(stream, packet)

            yield from _decoded(stream, needed())


def _size_of(picture: av.VideoFrame) -> tuple[int, int]:
    return picture.width, picture.height


def _decoded(stream: av.VideoStream, packets: Iterable[Packet]) -> Iterator[av.VideoFrame | None]:
    """Decode packets, then drain the decoder. None stands for a packet that is damaged."""
    for packet in chain(packets, [None]):
        try:
            if packet is not None and packet.is_corrupt:  # the decoder would paper over what is missing
                yield None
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
