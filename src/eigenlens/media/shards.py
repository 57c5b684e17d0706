"""An image set on a file system that many machines share: decoded by them in shares, and read by them in pieces."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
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
from eigenlens.media.options import LayerOptions, StretchOptions
from eigenlens.media.output import explained, written_whole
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
    """An array in a file, from `offset` on."""

    path: Path
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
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
        fullest = max((shard.shape[1:] for shard in self.shards), key=len)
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
                part = shard.read(slice(first, min(first + _MOST_MAPPED, end)), piece[1])
                parts.append(part if part.ndim == len(shape) else np.stack([part] * 3, axis=-1))
            start, stop = start - shard.shape[0], stop - shard.shape[0]
        return np.concatenate(parts) if len(parts) > 1 else parts[0]


@contextmanager
def shared_images(
    images: Images, size: Size | None, options: StretchOptions, workers: Workers, folder: Path, progress: Progress
) -> Iterator[Array | Spool | Shards]:
    """Give the stack of `open_images` so that `workers` can read it. Files that this needs go under `folder`."""
    files, stack = [file.absolute() for file in input_files(images)] if workers.remote else [], None
    if not files or (len(files) == 1 and files[0].suffix.lower() == ".npy"):
        stack = open_images(images, size, options=options, progress=progress).stack
        if not workers.remote:
            yield stack
            return
        if files and isinstance(stack, np.memmap) and stack.shape == mapped(files[0]).shape:
            order: Literal["C", "F"] = "F" if np.isfortran(stack) else "C"
            yield Shards((Shard(files[0], stack.shape, stack.dtype, offset=stack.offset, order=order),))
            return
    with explained(folder):
        scratch = TemporaryDirectory(prefix=".eigenlens-", dir=folder.absolute(), ignore_cleanup_errors=True)
    with scratch as made:
        if stack is not None:
            yield Shards((_written(Path(made, "0"), stack),))
            return
        shares = _shares(files, options, workers.count)
        jobs = [partial(_decoded, Path(made, str(number)), size, *share) for number, share in enumerate(shares)]
        yield Shards(tuple(reported(workers.map(call, jobs), progress, "reading", len(jobs))))


def _shares(files: list[Path], options: StretchOptions, slots: int) -> Iterator[tuple[list[Path], StretchOptions, int]]:
    """Cut stills, or the frames of one file, into shares: what to read, and how many of its images to pass over."""
    stretch = Stretch.of(options)
    if len(files) > 1:
        wanted = stretch.select("the images", len(files))
    else:
        frames: Any = open_frames(files[0], stretch)
        wanted = frames.wanted
    count = min(max(2 * slots, math.ceil(len(wanted) / _USUAL_SHARE)), _MOST_SHARDS, max(len(wanted) // 2, 1))
    layers = {name: getattr(options, name) for name in asdict(LayerOptions())}
    for start, stop in pairwise(wanted.start + place for place in evenly(len(wanted) + 1, count + 1)):
        if len(files) == 1:
            yield files, StretchOptions(**layers, start=start, stop=stop), 0
        else:  # each is read after the set's first image, so that it is checked against that as on one machine
            first = [files[wanted.start]] * (start > wanted.start)
            yield first + files[start:stop], StretchOptions(**layers), len(first)


def _decoded(path: Path, size: Size | None, files: list[Path], options: StretchOptions, skipped: int) -> Shard:
    return _written(path, open_images(files, size, options=options).stack, skipped)


def _written(path: Path, stack: Array | Spool, skipped: int = 0) -> Shard:
    count, *shape = stack.shape
    step = max(_COPIED // math.prod(shape), 1)
    with written_whole(path) as draft, draft.open("wb") as file:
        for start in range(skipped, count, step):
            file.write(np.ascontiguousarray(stack[start : start + step, :]).data)
    return Shard(path, (count - skipped, *shape), stack.dtype)
