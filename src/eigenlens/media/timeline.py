"""A video stream's table of contents, read from its packets without decoding them.

Passing over packets by this table stands in for seeking, which can land elsewhere than asked.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

import av
import numpy as np

from eigenlens.frames import Array
from eigenlens.media.losses import lacks_its_end

Packet: TypeAlias = "av.Packet[Any]"

_SHORTEST_PART = 100  # frames, so that starting a decoder costs little beside them
_HEAVY_PART, _HEAVIEST_PART, _LONGEST_PART = 8e6, 48e6, 2000  # bytes, bytes and frames: several parts are held at once


class Part(NamedTuple):
    """The `frames` that are decoded from the `packets` alone, which begin with the frame `key`."""

    key: int
    frames: range
    packets: range


def packets_of(stream: av.VideoStream, breaks: list[Exception] | None = None) -> Iterator[Packet]:
    """Yield a stream's packets as far as the file can be read, and note in `breaks` what stopped that early."""
    try:
        yield from (packet for packet in stream.container.demux(stream) if packet.size)  # type: ignore[attr-defined]
    except av.FFmpegError as error:
        if breaks is not None:
            breaks.append(error)


def _carried_on(stamps: Array, key: Array) -> tuple[Array, Array]:
    """Return stamps that go on rising where recordings were joined and the clock starts again, and those places."""
    joins = 1 + np.flatnonzero(key[1:] & (stamps[1:] < stamps[:-1]))  # no frame before a key frame is shown after it
    shifts = np.zeros_like(stamps)
    for start, join in pairwise([0, *joins.tolist()]):
        before = np.unique(stamps[start:join])
        shifts[join] = before[-1] - stamps[join] + (np.median(np.diff(before)) if len(before) > 1 else 1)
    return stamps + shifts.cumsum(), joins


class Timeline:
    """For each frame in the order shown: its stamp, its time, and its place among the packets."""

    def __init__(self, stream: av.VideoStream) -> None:
        breaks: list[Exception] = []
        rows = (
            (p.pts or 0, p.pts is not None, p.is_keyframe, p.is_discard, p.size) for p in packets_of(stream, breaks)
        )
        stamps, stamped, key, hidden, sizes = np.fromiter(rows, np.dtype((np.int64, 5))).T
        container = stream.container.format
        self.container: str = container.name
        timed = stamped.any() and av.format.Flags.no_timestamps not in av.format.Flags(container.flags)
        shown = np.flatnonzero((hidden == 0) & (stamped | (not timed)))  # those with no stamp are second fields
        stamps[shown], joins = _carried_on(stamps[shown], key[shown] & timed)
        self.joins: list[int] = joins.tolist()
        self.places = shown[np.argsort(stamps[shown], kind="stable")] if timed else shown
        self.stamps, self.keys = stamps[self.places], np.flatnonzero(key[self.places])
        self.times: Array | None = (self.stamps - self.stamps[:1]) * float(stream.time_base or 0) if timed else None
        # AVI stamps packets in the order stored, which with B-frames need not be the order shown.
        reordered = container.name == "avi" and stream.codec_context.has_b_frames
        self.stamps_tell_order = bool(timed and not reordered and not self.joins and np.diff(self.stamps).all())
        self._first_packet = 0  # which an edit list may hide
        self._bytes_before = np.r_[0, sizes.cumsum()]
        self.cut_short = bool(breaks) or bool(timed and lacks_its_end(stream, self.stamps, sizes))

    def __len__(self) -> int:
        return len(self.places)

    def begin_with(self, stamp: int | None) -> None:
        """Take the first picture that decodes for frame 0 if it is the first key frame, as in a stream cut anywhere."""
        if not (self.stamps_tell_order and self.times is not None and len(self.keys) and self.keys[0]):
            return
        if self.stamps[skipped := self.keys[0]] == stamp:
            self.places, self.stamps, self.keys = self.places[skipped:], self.stamps[skipped:], self.keys - skipped
            self.times, self._first_packet = self.times[skipped:] - self.times[skipped], int(self.places[0])

    def index_of(self, stamp: int | None, expected: int) -> int:
        """Return the number of the frame with this stamp, which stays true after lost frames."""
        if not self.stamps_tell_order or stamp is None or (expected < len(self) and self.stamps[expected] == stamp):
            return expected
        return int(np.searchsorted(self.stamps, stamp))

    def part(self, frames: range) -> Part:
        """Return the least that must be decoded for these frames."""
        key = int(self.keys[self.keys <= frames.start].max(initial=0))
        last = self.places[key : frames.stop].max() if self.stamps_tell_order else len(self._bytes_before) - 2
        return Part(key, frames, range(self.places[key] if key else self._first_packet, last + 1))

    def parts(self, frames: range) -> list[Part]:
        """Cut these frames at key frames into parts that are light enough to hold, or else leave them whole."""
        cuts = [frames.start]
        for key in self.keys[(self.keys > frames.start) & (self.keys < frames.stop)].tolist():
            if key - cuts[-1] >= _SHORTEST_PART or self._bytes(self.places[cuts[-1]], self.places[key]) > _HEAVY_PART:
                cuts.append(key)
        parts = list(map(self.part, map(range, cuts, [*cuts[1:], frames.stop])))
        light = all(len(part.frames) <= _LONGEST_PART for part in parts) and all(
            self._bytes(part.packets.start, part.packets.stop) <= _HEAVIEST_PART for part in parts
        )
        return parts if light and self.stamps_tell_order else [self.part(frames)]

    def _bytes(self, start: int, stop: int) -> int:
        return int(self._bytes_before[stop] - self._bytes_before[start])
