"""Signs that a video file has lost its end or a piece of its middle, of which FFmpeg tells only its log."""

import re
from contextlib import suppress
from typing import Any

import av
import numpy as np

from eigenlens.frames import Array

_TS_PACKET_BYTES = (188, 192, 204)
_TIGHTLY_PACKED = ("matroska,webm", "flv")
_MOST_HEADER_BYTES = 256  # between two packets of such a file
_GAP = 1.5  # usual intervals


def lacks_its_end(stream: av.VideoStream, stamps: Array, sizes: Array) -> bool:
    """Return whether frames with these rising stamps, from packets of these sizes, are less than was written."""
    file: Any = stream.container
    if len(stamps) < 2:
        return False
    longest = np.diff(stamps).max()
    if file.format.name == "mpegts":
        return all(file.size % size for size in _TS_PACKET_BYTES)
    if file.format.name == "yuv4mpegpipe":  # what is left over is more than the headers
        return bool(file.size - sizes.sum() - len(sizes) * len("FRAME\n") > _MOST_HEADER_BYTES)
    if file.format.name == "avi":  # it counts each repeated frame, which has a stamp and no packet
        return bool(stream.frames > stamps[-1] - stamps[0] + 2 + longest)
    if end := _declared_end(stream):
        return bool(end > (stamps[-1] + 3 * longest) * float(stream.time_base or 0))
    return stream.frames > len(sizes)


def _declared_end(stream: av.VideoStream) -> float | None:
    """Return where a Matroska stream says that it ends. The whole file's length will do if there is no sound."""
    if tag := re.fullmatch(r"(\d+):(\d+):(\d+\.?\d*)", stream.metadata.get("DURATION", "")):
        return float(np.dot([float(part) for part in tag.groups()], (3600, 60, 1)))
    file: Any = stream.container
    alone = "matroska" in file.format.name and len(file.streams) == 1
    return file.duration / av.time_base if alone and file.duration else None


def may_have_holes(container: str, stamps: Array) -> bool:
    """Return whether frames have a pause between them, in a format that lets `first_hole` tell its cause."""
    return container in _TIGHTLY_PACKED and len(stamps) > 2 and len(_pauses(stamps)) > 0


def _pauses(stamps: Array) -> Array:
    steps = np.diff(stamps)
    return 1 + np.flatnonzero(steps > _GAP * np.median(steps))


def first_hole(stream: av.VideoStream, stamps: Array) -> int | None:
    """Return the first frame after a pause that is damage: the demuxer also passed over bytes there."""
    file: Any = stream.container
    pauses = _pauses(stamps)
    start, end, latest, skipped = None, np.inf, stamps[0], False
    with suppress(av.FFmpegError):
        for packet in (packet for packet in file.demux() if packet.pos is not None):
            skipped |= packet.pos - end > _MOST_HEADER_BYTES
            start, end = packet.pos, (end if packet.pos == start else packet.pos) + packet.size  # sound may be laced
            if packet.stream_index == stream.index and packet.pts is not None:
                if skipped and len(here := pauses[(latest < stamps[pauses]) & (stamps[pauses] <= packet.pts)]):
                    return int(here[0])
                latest, skipped = max(latest, packet.pts), False
    return None
