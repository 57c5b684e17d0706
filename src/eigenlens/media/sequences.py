"""Frame sources that are read a picture at a time: folders, TIFF stacks, arrays and re-iterables."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from functools import partial
from pathlib import Path

import numpy as np

from eigenlens.errors import InputError, warn
from eigenlens.frames import Array, Frame, FrameSource, evenly
from eigenlens.media.arrays import mapped
from eigenlens.media.layers import UnclearError, check_flat, chosen
from eigenlens.media.pictures import MOST_COLOURS, ArrayFrame, as_array, as_picture, as_rgb, looks_grey, planes_of
from eigenlens.media.stills import read_image
from eigenlens.media.stretch import Stretch, warn_of_early_end
from eigenlens.media.tiffs import open_tiff
from eigenlens.threads import thread_map

_MOST_NAMED = 5  # frames that can't be read, each in a warning of its own


class PictureSequence(FrameSource):
    """Pictures that follow each other at an even pace, if at a known one at all."""

    def __init__(self, name: str, length: int | None, stretch: Stretch, times: Array | None = None) -> None:
        self.name, self.length, self.stretch, self.times = name, length, stretch, times
        self.wanted = stretch.select(name, length, times)

    @property
    def count(self) -> int | None:
        """The number of frames in the stretch, if the source has a length."""
        return None if self.length is None else len(self.wanted)

    @property
    def rate(self) -> float | None:
        """The stated rate, or the file's own."""
        return self.stretch.rate(self.times)

    def __iter__(self) -> Iterator[Frame]:
        return self._frames(self.wanted)

    def sample(self, most: int) -> Iterable[Frame]:
        """Read only the frames wanted, if the source has a length."""
        if self.length is None:
            return super().sample(most)
        return self._frames([self.wanted[place] for place in evenly(len(self.wanted), most)])

    @abstractmethod
    def pictures_at(self, indices: Sequence[int]) -> Iterator[tuple[int, Array]]:
        """Yield the pictures at these rising indices, each with its index."""

    def name_of(self, index: int) -> str:
        """Return what messages call a frame."""
        return f"frame {index} of {self.name}"

    def _frames(self, indices: Sequence[int]) -> Iterator[Frame]:
        first = None
        for index, picture in self.pictures_at(indices):
            first = picture if first is None else first
            if _described(picture) != _described(first):
                raise InputError(
                    f"{self.name_of(index)}: is {_described(picture)}, but the frames before are {_described(first)}"
                    f"; {self.stretch.around(index) if len(indices) == self.count else 'make them all alike'}"
                )
            if picture.dtype.kind == "f" and not np.isfinite(picture).all():
                warn(f"{self.name}: has samples that are NaN or infinite; each is replaced by its frame's median")
                picture = _mended(picture)
            if picture.ndim != first.ndim:  # programs save a picture as grey if it happens to be
                picture = as_rgb(picture) if first.ndim == 3 else self._as_grey(picture)
            yield ArrayFrame(index, self.stretch.time_of(index, self.times), picture)
        if first is None:
            raise InputError(f"{self.name}: holds no frame that can be read")

    def _as_grey(self, picture: Array) -> Array:
        if looks_grey(picture):
            return picture[..., 0]
        warn(f"{self.name}: begins with a grey frame, so its coloured ones are read as grey too")
        return planes_of(picture, colour=False).luma.astype(picture.dtype)


def _described(picture: Array) -> str:
    return f"{picture.shape[1]}×{picture.shape[0]} {picture.dtype}"


def _mended(picture: Array) -> Array:
    finite = np.isfinite(picture)
    return np.where(finite, picture, np.median(picture[finite]) if finite.any() else 0)


def _attempted(read: Callable[[int], Array], index: int) -> Array | InputError:
    """Return a frame, or else why it can't be read."""
    try:
        return read(index)
    except UnclearError:
        raise
    except InputError as error:
        return error


def _surviving(indices: Sequence[int], outcomes: Iterable[Array | InputError]) -> Iterator[tuple[int, Array]]:
    """Yield the frames that could be read, with their indices, and warn of the others."""
    failures: list[str] = []
    for index, outcome in zip(indices, outcomes, strict=True):
        if isinstance(outcome, InputError):
            failures.append(str(outcome))
        else:
            yield index, outcome
    if len(failures) == len(indices):
        raise InputError(failures[0])
    for failure in failures[:_MOST_NAMED]:
        warn(f"{failure}; that frame is left out")
    if unnamed := failures[_MOST_NAMED:]:
        warn(f"{unnamed[-1]}; it is the last of {len(unnamed):,} more frames that are left out")


class ImageFiles(PictureSequence):
    """One image file a frame. An unreadable one is left out, and the others keep their numbers."""

    def __init__(self, name: str, paths: Sequence[Path], stretch: Stretch) -> None:
        super().__init__(name, len(paths), stretch)
        self.paths = paths

    def name_of(self, index: int) -> str:
        """Return the frame's path."""
        return str(self.paths[index])

    def pictures_at(self, indices: Sequence[int]) -> Iterator[tuple[int, Array]]:
        """Read the files on all cores."""
        read = partial(_attempted, lambda index: read_image(self.paths[index], self.stretch.layers))
        return _surviving(indices, thread_map(read, indices))


class TiffStack(PictureSequence):
    """The frames of one TIFF file. An unreadable one is left out, and the others keep their numbers."""

    def __init__(self, path: Path, stretch: Stretch) -> None:
        self.path = path
        with open_tiff(path, stretch.layers) as frames:
            length, times, cut_short = len(frames), frames.times(), frames.cut_short()
        super().__init__(str(path), length, stretch, times)
        if cut_short:
            warn_of_early_end(self.name, length)

    def pictures_at(self, indices: Sequence[int]) -> Iterator[tuple[int, Array]]:
        """Read the pages, with their tags applied."""
        with open_tiff(self.path, self.stretch.layers) as frames:
            read = partial(_attempted, lambda index: frames.picture(self.name_of(index), index))
            yield from _surviving(indices, map(read, indices))


class FramesInMemory(PictureSequence):
    """An array, or any collection of pictures that can be iterated again."""

    def __init__(self, name: str, pictures: Iterable[object], stretch: Stretch) -> None:
        check_flat(name, stretch.layers)
        super().__init__(name, len(pictures) if isinstance(pictures, Sized) else None, stretch)
        self.pictures = pictures

    def pictures_at(self, indices: Sequence[int]) -> Iterator[tuple[int, Array]]:
        """Index the collection if it allows that, and else run through it."""
        index = -1
        if isinstance(self.pictures, np.ndarray | Sequence):
            for index in indices:
                yield index, self._picture(index, self.pictures[index])
            return
        for index, samples in enumerate(self.pictures):
            if index > indices[-1]:
                return
            if index in indices:  # copied, as a camera may fill one buffer again and again
                yield index, self._picture(index, samples).copy()
        if index < indices[0]:
            raise self.stretch.missed(self.name, index + 1)

    def _picture(self, index: int, samples: object) -> Array:
        """Take channels that come first, as PyTorch has them, too. Only a fourth that comes last is alpha."""
        name, channel = self.name_of(index), self.stretch.layers.channel
        array = as_array(name, samples)
        channels_first = array.ndim == 3 and array.shape[0] <= MOST_COLOURS < array.shape[2]
        array = np.moveaxis(array, 0, -1) if channels_first else array
        if array.shape[2:] == (2,) or (channels_first and array.shape[2] == MOST_COLOURS):
            chosen(self.name, "channel", channel, array.shape[2])
        return as_picture(name, array, channel)


class ArrayFile(FramesInMemory):
    """A .npy file. It is mapped and not read, and pickles as its path."""

    def __init__(self, path: Path, stretch: Stretch) -> None:
        super().__init__(str(path), frames_in(mapped(path)), stretch)
        self.path = path

    def __reduce__(self) -> tuple[type, tuple[Path, Stretch]]:
        return ArrayFile, (self.path, self.stretch)


def frames_in(array: Array) -> Array:
    """Return a video's array as it is, and that of one picture with a leading axis."""
    return array[None] if array.ndim <= 2 or (array.ndim == 3 and array.shape[2] <= MOST_COLOURS) else array
