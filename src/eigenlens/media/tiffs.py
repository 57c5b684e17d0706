"""Reading the pictures in a TIFF file, with its tags applied."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

import numpy as np
import tifffile
from tifffile import EXTRASAMPLE, PHOTOMETRIC

from eigenlens.errors import InputError
from eigenlens.frames import Array
from eigenlens.media.layers import chosen, projected
from eigenlens.media.options import LayerOptions
from eigenlens.media.pictures import as_picture, check_size, reading_image, upright, white_of
from eigenlens.media.tiff_layout import breaks_off, recording_of, selection_of, times_of
from eigenlens.media.tiff_segments import page_samples

_GREY = (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE)
_SHOWN = (*_GREY, PHOTOMETRIC.RGB, PHOTOMETRIC.PALETTE, PHOTOMETRIC.SEPARATED)
_JPEG = (tifffile.COMPRESSION.JPEG, tifffile.COMPRESSION.OJPEG)  # whose decoder turns YCbCr into RGB

# Without any handler, Python would print tifffile's remarks on a damaged file, of which we warn in our own words.
logging.getLogger("tifffile").addHandler(logging.NullHandler())


class TiffFrames:
    """The frames that `layers` picks from an open TIFF file."""

    def __init__(self, path: Path, tiff: tifffile.TiffFile, layers: LayerOptions, alone: bool) -> None:
        self.path, self.tiff, self.layers = path, tiff, layers
        _check_page(str(path), tiff.pages.first)
        self.recording = recording_of(str(path), tiff, layers.series, alone=alone)
        self.selection = selection_of(str(path), self.recording, layers)

    def __len__(self) -> int:
        return len(self.selection.frames)

    def times(self) -> Array | None:
        """Return each frame's time, if the file tells it."""
        return times_of(self.tiff, self.recording, len(self))

    def cut_short(self) -> bool:
        """Return whether the file's end is missing."""
        return breaks_off(self.tiff, self.recording)

    def picture(self, name: str, index: int) -> Array:
        """Return one frame as grey or RGB samples."""
        first = self.selection.frames[index]
        with reading_image(name):
            planes = (self._shown(name, first + offset) for offset in self.selection.offsets)
            return projected(planes, self.layers.plane)

    def _shown(self, name: str, number: int) -> Array:
        key, pages = self.recording.key, self.recording.pages
        if pages is None:
            stored, start = key.dtype.newbyteorder(self.tiff.byteorder), key.dataoffsets[0] + number * key.nbytes
            samples = np.fromfile(self.path, stored, key.size, offset=start).reshape(key.shape)
        elif (page := pages[number]) is None:
            raise InputError(f"{name}: is missing, or lies in another file that is")
        else:
            _check_page(name, key := page.keyframe)
            file = page.parent.filehandle  # that of another file in an OME set is closed
            with _reopened(file) if file.closed else nullcontext():
                samples = page_samples(page)
        return shown_tiff(name, key, samples, self.selection.channel)


@contextmanager
def open_tiff(path: Path, layers: LayerOptions, *, alone: bool = False) -> Iterator[TiffFrames]:
    """Open a TIFF file. If `alone`, a file of one page is not taken for a part of a larger set."""
    with reading_image(path), tifffile.TiffFile(path) as tiff:
        yield TiffFrames(path, tiff, layers, alone)


@contextmanager
def _reopened(file: tifffile.FileHandle) -> Iterator[None]:
    file.open()
    with file:
        yield


def _check_page(name: str, page: tifffile.TiffPage) -> None:
    check_size(name, page.imagelength, page.imagewidth, page.samplesperpixel * page.imagedepth)
    if page.photometric not in _SHOWN and page.compression not in _JPEG:
        raise InputError(f"{name}: stores its colours as {getattr(page.photometric, 'name', '?')}; save it as RGB")


def shown_tiff(name: str, page: tifffile.TiffPage, samples: Array, channel: int | None = None) -> Array:
    """Apply a TIFF page's tags to samples stored under them."""
    if page.axes.startswith("S"):
        samples = np.moveaxis(samples, 0, -1)
    if page.photometric == PHOTOMETRIC.PALETTE:
        colours = page.colormap.T >> (8 if page.colormap.max() > 255 else 0)  # some writers fill only the low byte
        samples = colours.astype(np.uint8)[samples.astype(np.intp)]
    elif page.photometric == PHOTOMETRIC.MINISWHITE:
        samples = _inverted(samples, page.bitspersample)
    elif page.photometric == PHOTOMETRIC.SEPARATED:
        paper = white_of(samples) - samples
        samples = (paper[..., :3] * paper[..., 3:4] / white_of(samples)).astype(samples.dtype)
    elif samples.ndim == 3 and channel is None:
        samples = _without_extras(name, page, samples)
    return upright(as_picture(name, samples, channel), page.tags.valueof("Orientation", 1))


def _inverted(samples: Array, bits: int) -> Array:
    if samples.dtype.kind == "u":
        return 2**bits - 1 - samples
    return white_of(samples) - samples if samples.dtype.kind == "f" else ~samples


def _without_extras(name: str, page: tifffile.TiffPage, samples: Array) -> Array:
    """Deal with samples beyond the grey or RGB ones: alpha if they are marked so, and else further channels."""
    colours, extra = 1 if page.photometric in _GREY else 3, page.extrasamples[:1]
    if samples.shape[2] == 3:
        return samples
    if extra == (EXTRASAMPLE.ASSOCALPHA,):  # the colours are multiplied by it already
        white = white_of(alpha := samples[..., colours : colours + 1])
        return np.minimum(samples[..., :colours] + (white - alpha), white).astype(samples.dtype)
    if extra == (EXTRASAMPLE.UNASSALPHA,) and samples.shape[2] == colours + 1:
        return samples
    return samples[..., :3] if colours == 3 else samples[..., chosen(name, "channel", None, samples.shape[2])]
