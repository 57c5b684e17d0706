"""Frame sources other than video files: folders, TIFF stacks, arrays and re-iterables."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence, Sized
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import tifffile

from eigenlens.errors import InputError, warn
from eigenlens.frames import Array, Frame, FrameSource, evenly
from eigenlens.media.pictures import ArrayFrame, as_picture, check_size
from eigenlens.media.stills import read_image, reading_image, shown_tiff
from eigenlens.media.stretch import Stretch
from eigenlens.threads import thread_map

_SECONDS = {"sec": 1.0, "s": 1.0, "ms": 1e-3, "msec": 1e-3, "min": 60.0, "h": 3600.0, "hr": 3600.0}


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

    def _name_of(self, index: int) -> str:
        return f"frame {index} of {self.name}"

    def _frames(self, indices: Sequence[int]) -> Iterator[Frame]:
        first = None
        for index, picture in self.pictures_at(indices):
            first = picture if first is None else first
            if _described(picture) != _described(first):
                raise InputError(
                    f"{self._name_of(index)}: is {_described(picture)}, but the frames before are {_described(first)}"
                )
            if picture.dtype.kind == "f" and not np.isfinite(picture).all():
                warn(f"{self.name}: has samples that are NaN or infinite; each is replaced by its frame's median")
                picture = _mended(picture)
            yield ArrayFrame(index, self.stretch.time_of(index, self.times), picture)
        if first is None:
            raise InputError(f"{self.name}: holds no frame that can be read")


def _described(picture: Array) -> str:
    return f"{picture.shape[1]}×{picture.shape[0]} {picture.dtype}"


def _mended(picture: Array) -> Array:
    finite = np.isfinite(picture)
    return np.where(finite, picture, np.median(picture[finite]) if finite.any() else 0)


class ImageFiles(PictureSequence):
    """One image file a frame. An unreadable one is left out, and the others keep their numbers."""

    def __init__(self, name: str, paths: Sequence[Path], stretch: Stretch) -> None:
        super().__init__(name, len(paths), stretch)
        self.paths = paths

    def _name_of(self, index: int) -> str:
        return str(self.paths[index])

    def pictures_at(self, indices: Sequence[int]) -> Iterator[tuple[int, Array]]:
        """Read the files on all cores."""
        failures: list[InputError] = []
        for index, outcome in zip(indices, thread_map(self._read, indices), strict=True):
            if isinstance(outcome, InputError):
                failures.append(outcome)
            else:
                yield index, outcome
        if len(failures) == len(indices):
            raise failures[0]
        for failure in failures:
            warn(f"{failure}; that frame is left out")

    def _read(self, index: int) -> Array | InputError:
        try:
            return read_image(self.paths[index])
        except InputError as error:
            return error


class TiffStack(PictureSequence):
    """The pages of one TIFF file."""

    def __init__(self, path: Path, stretch: Stretch) -> None:
        self.path = path
        with self._opened() as tiff:
            series, imagej = tiff.series[0], tiff.imagej_metadata or {}
            check_size(str(path), series.keyframe.imagelength, series.keyframe.imagewidth)
            axes = [axis for axis in series.axes if axis not in "YXS"]
            if len(axes) > 1:
                raise InputError(f"{path}: has the axes {series.axes}; save one channel and one depth as a plain stack")
            length = series.size // series.keyframe.size if series.is_truncated else len(tiff.pages)
        interval = imagej.get("finterval", 0) * _SECONDS.get(imagej.get("tunit", "sec"), 0)
        super().__init__(str(path), length, stretch, np.arange(length) * interval if interval else None)

    def pictures_at(self, indices: Sequence[int]) -> Iterator[tuple[int, Array]]:
        """Read the pages, with their tags applied."""
        with self._opened() as tiff:
            series = tiff.series[0]
            # A large ImageJ stack has one header for all its frames.
            stack = tifffile.memmap(self.path, mode="r") if series.is_truncated else None
            for index in indices:
                page = tiff.pages[index if stack is None else 0]
                samples = page.asarray() if stack is None else np.array(stack[index])
                yield index, shown_tiff(self._name_of(index), page.keyframe, samples)

    @contextmanager
    def _opened(self) -> Iterator[tifffile.TiffFile]:
        with reading_image(self.path), tifffile.TiffFile(self.path) as tiff:
            yield tiff


class FramesInMemory(PictureSequence):
    """An array, or any collection of pictures that can be iterated again."""

    def __init__(self, name: str, pictures: Iterable[object], stretch: Stretch) -> None:
        super().__init__(name, len(pictures) if isinstance(pictures, Sized) else None, stretch)
        self.pictures = pictures

    def pictures_at(self, indices: Sequence[int]) -> Iterator[tuple[int, Array]]:
        """Index the collection if it allows that, and else run through it."""
        index = -1
        if isinstance(self.pictures, np.ndarray | Sequence):
            for index in indices:
                yield index, as_picture(self._name_of(index), self.pictures[index])
            return
        for index, samples in enumerate(self.pictures):
            if index > indices[-1]:
                return
            if index in indices:  # copied, as a camera may fill one buffer again and again
                yield index, as_picture(self._name_of(index), np.array(samples))
        if index < indices[0]:
            raise self.stretch.missed(self.name, index + 1)
