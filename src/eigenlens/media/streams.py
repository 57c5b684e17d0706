"""Opening a file's video stream with FFmpeg, which is kept from opening anything else."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import av

from eigenlens.errors import InputError

# FFmpeg goes by content and not by name. It would follow these to other files or hosts, or draw their text as a video.
_PLAYLISTS = {"avisynth", "concat", "dash", "hls", "imf", "lavfi", "rtp", "rtsp", "sdp", "vapoursynth", "vobsub"}
_TEXTS = {"adf", "bin", "idf", "tty", "xbin"}
_ONE_LOCAL_FILE = {
    "protocol_whitelist": "file",
    "format_whitelist": ",".join(av.formats_available - _PLAYLISTS - _TEXTS - {"image2"}),  # it expands %d in a name
}
# Before version 19, PyAV refuses a file whose title is not UTF-8 unless it is told otherwise.
_LENIENT: dict[str, Any] = {"metadata_errors": "ignore"} if int(av.__version__.split(".")[0]) < 19 else {}


@contextmanager
def open_stream(path: Path, threads: int = 0) -> Iterator[av.VideoStream]:
    """Open the main video stream, with a decoder on `threads` threads, or on all cores."""
    try:  # the prefix keeps a name from being taken for a URL
        container = av.open(f"file:{path}", container_options=_ONE_LOCAL_FILE, **_LENIENT)
    except (av.FFmpegError, OSError) as error:
        raise InputError(f"{path}: can't be read as a video: {_cause(path, error)}") from error
    with container:
        stream = container.streams.best("video")
        if not isinstance(stream, av.VideoStream) or stream.codec_context is None:
            raise InputError(f"{path}: holds no video that can be decoded")
        stream.codec_context.thread_type, stream.codec_context.thread_count = "AUTO", threads
        yield stream


def _cause(path: Path, error: av.FFmpegError | OSError) -> str:
    if error.errno == errno.EINVAL:
        return "it is a playlist, text or damaged; no file but the one named is ever opened"
    if error.errno in (errno.EACCES, errno.EIO, errno.EMFILE, errno.ENOENT):  # FFmpeg uses others for bad content
        return str(error.strerror)
    unfinished = "; a recording that was never finished has no index" if path.suffix.lower() in (".mp4", ".mov") else ""
    return f"it is damaged, too large, or in no format that is known{unfinished}"
