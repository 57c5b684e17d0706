"""An image set on a file system that many machines share: decoded by them in shares, and read by them in pieces."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from operator import call
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal, NamedTuple

import numpy as np

from eigenlens.errors import InputError
from eigenlens.frames import Array, evenly
from eigenlens.media.arrays import mapped
from eigenlens.media.imagesets import Images, Size, open_images
from eigenlens.media.members import input_files
from eigenlens.media.output import explained, written_whole
from eigenlens.media.sequences import TiffStack
from eigenlens.media.sources import open_frames
from eigenlens.media.spool import Spool
from eigenlens.media.stretch import Stretch
from eigenlens.progress import Progress, reported
from eigenlens.workers import Workers

_MOST_SHARDS = 256  # a strip of every image has to open them all
_USUAL_SHARE = 64  # images; with no more than this, a lost worker costs little
_COPIED = 2**24  # numbers that are written at a time
_MOST_MAPPED = 1024  # images of a strip; each brings pages around it onto the worker's account


class Shard(NamedTuple):
    """An array in a file, from `offset` on. It is `grey` if it has no channels, or three equal ones."""

    path: Path
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    grey: bool = False
    offset: int = 0
    order: Literal["C", "F"] = "C"

    def read(self, samples: slice, strip: slice) -> Array:
        """Return a copy of a piece."""
        try:
            return np.array(np.memmap(self.path, self.dtype, "r", self.offset, self.shape, self.order)[samples, strip])
        except OSError as error:
            raise InputError(f"{self.path}: a worker can't read it: {error.strerror}; use a shared folder") from error


@dataclass(frozen=True)
class Shards:
    """Shards one after another, read by slices like an array. The set is grey if all of them are."""

    shards: tuple[Shard, ...]

    @property
    def shape(self) -> tuple[int, ...]:
        """The number of images, then the shape of one."""
        fullest = next((shard.shape[1:] for shard in self.shards if not shard.grey), self.shards[0].shape[1:3])
        return (sum(shard.shape[0] for shard in self.shards), *fullest)

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of the numbers."""
        return self.shards[0].dtype

    def __getitem__(self, piece: tuple[slice, slice]) -> Array:
        shape, parts = self.shape, []
        start, stop, _ = piece[0].indices(shape[0])
        for shard in self.shards:
            end = min(stop, shard.shape[0])
            for first in range(max(start, 0), end, _MOST_MAPPED):
                parts.append(_with_axes(shard.read(slice(first, min(first + _MOST_MAPPED, end)), piece[1]), len(shape)))
            start, stop = start - shard.shape[0], stop - shard.shape[0]
        return np.concatenate(parts) if len(parts) > 1 else parts[0]


def _with_axes(images: Array, axes: int) -> Array:
    """Give grey images channels, or take them away."""
    return images if images.ndim == axes else images[..., 0] if images.ndim > axes else np.stack([images] * 3, axis=-1)


@contextmanager
def shared_images(
    images: Images, size: Size | None, workers: Workers, folder: Path, progress: Progress
) -> Iterator[Array | Spool | Shards]:
    """Give the stack of `open_images` so that `workers` can read it. Files that this needs go under `folder`."""
    if not workers.remote:
        yield open_images(images, size, progress=progress).stack
        return
    files = [file.absolute() for file in input_files(images)]
    is_array = not files or (len(files) == 1 and files[0].suffix.lower() == ".npy")
    if files and is_array and size is None:
        open_images(images)  # for its checks
        array: Any = mapped(files[0])
        order: Literal["C", "F"] = "F" if np.isfortran(array) else "C"
        yield Shards((Shard(files[0], array.shape, array.dtype, offset=array.offset, order=order),))
        return
    with explained(folder):
        scratch = TemporaryDirectory(prefix=".eigenlens-", dir=folder.absolute(), ignore_cleanup_errors=True)
    with scratch as made:
        if is_array:
            stack = open_images(images, size, progress=progress).stack
            yield Shards((_written(Path(made, "0"), stack)._replace(grey=False),))
            return
        jobs = [partial(read, Path(made, str(n)), size) for n, read in enumerate(_shares(files, workers.count))]
        yield Shards(tuple(reported(workers.map(call, jobs), progress, "reading", len(jobs))))


def _shares(files: list[Path], slots: int) -> list[partial[Shard]]:
    """Cut a list of stills, or the frames of one file, into shares that each can be decoded alone."""
    count = len(files) if len(files) > 1 else open_frames(files[0], Stretch(timed=False)).count
    if count is None or count == 1:
        return [partial(_of_files, files, 0)]
    wanted = min(max(2 * slots, math.ceil(count / _USUAL_SHARE)), _MOST_SHARDS, count // 2)
    spans = pairwise(evenly(count + 1, wanted + 1))
    if len(files) == 1:
        return [partial(_of_frames, files[0], start, stop) for start, stop in spans]
    # Each share is read after the set's first image, so that it is checked against that as on one machine.
    return [partial(_of_files, files[: start > 0] + files[start:stop], start > 0) for start, stop in spans]


def _of_files(files: list[Path], skipped: int, path: Path, size: Size | None) -> Shard:
    return _written(path, open_images(files, size).stack, skipped)


def _of_frames(video: Path, start: int, stop: int, path: Path, size: Size | None) -> Shard:
    return _written(path, open_images(_pictures(video, Stretch(start, stop, timed=False)), size).stack)


def _pictures(video: Path, stretch: Stretch) -> Iterator[Array]:
    frames = open_frames(video, stretch)
    if not isinstance(frames, TiffStack):
        yield from (frame.pixels() for frame in frames)
        return
    for index, page in frames.pictures_at(frames.wanted):  # as frames, they would have their NaN filled in
        if page.dtype.kind == "f" and not np.isfinite(page).all():
            raise InputError(f"frame {index} of {video}: holds NaN or infinity; fill those values or leave it out")
        yield page


def _written(path: Path, stack: Array | Spool, skipped: int = 0) -> Shard:
    (count, *shape), grey = stack.shape, True
    step = max(_COPIED // math.prod(shape), 1)
    with written_whole(path) as draft, draft.open("wb") as file:
        for start in range(skipped, count, step):
            block = np.ascontiguousarray(stack[start : start + step, :])
            grey = grey and (block.ndim == 3 or bool((block == block[..., :1]).all()))
            file.write(block.data)
    return Shard(path, (count - skipped, *shape), stack.dtype, grey)
