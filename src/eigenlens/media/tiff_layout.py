"""How a TIFF file's pages are arranged in time, depth and channels, and when each was taken."""

import math
import struct
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from xml.etree import ElementTree

import numpy as np
import tifffile

from eigenlens.errors import InputError
from eigenlens.frames import Array
from eigenlens.media.layers import chosen, chosen_planes
from eigenlens.media.options import LayerOptions

MAX_PAGES = 10**7
"""The most pages that a file may have or declare. tifffile makes room for each, there or not."""

_SMALLEST_HEADER = 6  # bytes
_MOST_CHANNELS = 8  # a lone axis that is longer is frames: tifffile calls it channels unless it is told otherwise
_MOST_APPENDED = 4  # pages that were appended together and are taken for channels, not frames
_UNLABELLED_KINDS = ("generic", "uniform", "shaped")
_SECONDS = {"ns": 1e-9, "us": 1e-6, "µs": 1e-6, "ms": 1e-3, "msec": 1e-3, "s": 1.0, "sec": 1.0, "min": 60.0}
_SECONDS |= {"h": 3600.0, "hr": 3600.0, "hour": 3600.0, "d": 86400.0, "day": 86400.0}


@dataclass(frozen=True)
class Recording:
    """Pages of one kind, which fill a grid of the `shape` row by row. `axes` are in tifffile's letters."""

    key: tifffile.TiffPage
    pages: Sequence[Any] | None
    """None if the samples follow each other behind the one header in `key`, as in a large ImageJ stack."""
    axes: str
    shape: tuple[int, ...]
    number: int = 0

    @property
    def held(self) -> int:
        """The number of pages that are really there."""
        if self.pages is not None:
            return len(self.pages)
        return (self.key.parent.filehandle.size - self.key.dataoffsets[0]) // self.key.nbytes


@dataclass(frozen=True)
class Selection:
    """Frame ``n`` is made of the pages ``frames[n] + offset`` for each of the `offsets`."""

    frames: range
    offsets: Sequence[int]
    channel: int | None
    """The channel that is still to be picked from each page's samples."""


def recording_of(name: str, tiff: tifffile.TiffFile, wanted: int | None, *, alone: bool = False) -> Recording:
    """Return the recording with the number `wanted`. If `alone`, one page is not taken for a part of a larger set."""
    first = tiff.pages.first
    with suppress(IndexError):
        tiff.pages[min(tiff.filehandle.size // _SMALLEST_HEADER, MAX_PAGES)]
        raise InputError(f"{name}: its pages lead round in a circle, or are past the limit of {MAX_PAGES:,}")
    if alone and tiff.is_ome and not tiff.pages.is_multipage:
        found = [Recording(first, [first], "", ())]
    else:
        _check_ome(name, _ome(tiff))
        found = _behind_one_header(tiff) or _recordings(tiff)
    return found[chosen(name, "series", wanted, len(found))]


def _check_ome(name: str, ome: ElementTree.Element) -> None:
    """Check what tifffile would take on trust. An OME-TIFF may go on in the files beside it, and nowhere else."""
    pages = sum(math.prod(int(image.get(f"Size{axis}", 1)) for axis in "TZC") for image in ome.iterfind(".//{*}Pixels"))
    if pages > MAX_PAGES:
        raise InputError(f"{name}: declares {pages:,} pages, past the limit of {MAX_PAGES:,}")
    for reference in ome.iterfind(".//{*}UUID[@FileName]"):
        if set(other := reference.attrib["FileName"]) & set("/\\"):
            raise InputError(f"{name}: refers to {other!r}, which lies outside its folder and is not opened")


def _ome(tiff: tifffile.TiffFile) -> ElementTree.Element:
    try:
        return ElementTree.fromstring(tiff.ome_metadata or "<OME/>")
    except ElementTree.ParseError:  # tifffile then ignores it too
        return ElementTree.Element("OME")


def _behind_one_header(tiff: tifffile.TiffFile) -> list[Recording]:
    """Read the arrangement off the description if the other headers are missing: left out, or lost with the end."""
    key = tiff.pages.first
    if tiff.pages.is_multipage or not key.is_final or tiff.is_ome:
        return []
    if imagej := tiff.imagej_metadata:
        channels = imagej.get("channels", 1) if key.samplesperpixel == 1 else 1
        shape: tuple[int, ...] = (imagej.get("frames", 1), imagej.get("slices", 1), channels)
        if math.prod(shape) == 1 == key.samplesperpixel:
            return [Recording(key, None, "I", (imagej.get("images", 1),))]
        return [Recording(key, None, "TZC", shape)]
    return [_as_described(key, None)] if tiff.is_shaped else []


def _as_described(key: tifffile.TiffPage, pages: Sequence[Any] | None) -> Recording:
    """Go by the shape that tifffile noted as it wrote the file."""
    described = tifffile.tifffile.shaped_description_metadata(key.shaped_description)
    shape = _grid(described["shape"], key)
    return Recording(key, pages, described.get("axes", "Q" * len(shape))[: len(shape)], shape)


def _grid(shape: Sequence[int], key: tifffile.TiffPage) -> tuple[int, ...]:
    """Return the leading lengths of a shape, which count pages."""
    pages = math.prod(shape) // key.size
    return next((tuple(shape[:axes]) for axes in range(len(shape)) if math.prod(shape[:axes]) == pages), ())


def _recordings(tiff: tifffile.TiffFile) -> list[Recording]:
    if tiff.is_shaped and not tiff.series[0].is_truncated:
        described = _as_described(tiff.pages.first, tiff.pages)
        if described.held < math.prod(described.shape):  # its end is lost, and tifffile would keep only one page
            return [described]
    found = []
    for number, series in enumerate(tiff.series):
        key, shape = series.keyframe, _grid(series.shape, series.keyframe)
        if number == 0 or not (key.is_reduced or key.is_mask):
            found.append(
                Recording(key, None if series.is_truncated else series, series.axes[: len(shape)], shape, number)
            )
    sizes = [math.prod(recording.shape) * recording.key.size for recording in found]
    if sum(sizes[1:]) < found[0].key.size / 2:  # thumbnails that are not marked as such
        return found[:1]
    unlabelled = tiff.series[0].kind in _UNLABELLED_KINDS and all(part.axes in ("", "I", "Q", "T") for part in found)
    if (unlabelled and all(part.pages is not None for part in found)) or not any(part.shape for part in found):
        return [_joined(found)]
    return found


def _joined(parts: list[Recording]) -> Recording:
    """Take what was appended bit by bit for one recording. Like sets of a few pages are each one moment's layers."""
    pages = sorted((page for part in parts for page in part.pages or ()), key=lambda page: page.treeindex)
    first = parts[0]
    if first.axes == "Q" and first.shape[0] <= _MOST_APPENDED and all(part.shape == first.shape for part in parts):
        return Recording(first.key, pages, "IQ", (len(parts), *first.shape))
    return Recording(first.key, pages, "I", (len(pages),))


def selection_of(name: str, recording: Recording, layers: LayerOptions) -> Selection:
    """Return the pages that make each frame, as far as the file holds them."""
    shape = recording.shape
    axes = [
        (letter, shape[at], math.prod(shape[at + 1 :])) for at, letter in enumerate(recording.axes) if shape[at] > 1
    ]
    roles = _roles([(letter, length) for letter, length, _ in axes], layers)
    if len(set(roles)) < len(axes):
        raise InputError(f"{name}: has the axes {recording.axes}, of {shape}; save at most time, depth and channels")
    spans = dict.fromkeys("TZC", (1, 1)) | {role: axis[1:] for role, axis in zip(roles, axes, strict=False)}
    (moments, pace), (planes, depth_step), (channels, channel_step) = spans.values()
    first = channel_step * chosen(name, "channel", layers.channel, channels) if channels > 1 else 0
    depths = chosen_planes(name, layers.plane, planes)
    offsets = range(first + depths.start * depth_step, first + depths.stop * depth_step, depth_step)
    frames = range(0, min(moments * pace, recording.held - offsets[-1]), pace)
    return Selection(frames, offsets, None if channels > 1 else layers.channel)


def _roles(axes: list[tuple[str, int]], layers: LayerOptions) -> list[str]:
    """Say which axis is time, depth and channels. Those with other labels take what is free, in that order."""
    match axes:
        case [("C", length)]:
            return ["T" if length > _MOST_CHANNELS and layers.channel is None else "C"]
        case [(letter, _)]:  # most stacks are called slices, whatever they are
            return ["T" if letter == "T" or layers.plane is None else "Z"]
    letters = [letter for letter, _ in axes]
    if "T" not in letters and set(letters) == {"Z", "C"} and layers.plane is None:
        return [letter.replace("Z", "T") for letter in letters]
    free = [role for role in "TZC" if role not in letters]
    if len(axes) == 2 and layers.plane is None and (layers.channel is not None or axes[1][1] <= _MOST_CHANNELS):
        free = [role for role in free if role != "Z"]
    return [letter if letter in "TZC" else free.pop(0) if free else "T" for letter in letters]


def breaks_off(tiff: tifffile.TiffFile, recording: Recording) -> bool:
    """Return whether pages are missing from the end: fewer than declared, or the last one points to another."""
    if recording.held < math.prod(recording.shape):
        return True
    tiff.filehandle.seek(tiff.pages.next_page_offset)
    onward = tiff.filehandle.read(struct.calcsize(tiff.tiff.offsetformat))
    return recording.pages is not None and any(onward)


def times_of(tiff: tifffile.TiffFile, recording: Recording, count: int) -> Array | None:
    """Return the seconds since the first of `count` frames, from OME's or ImageJ's metadata."""
    pixels = _ome(tiff).findall("{*}Image/{*}Pixels")[recording.number : recording.number + 1]
    stamps = {
        int(plane.get("TheT", 0)): _seconds(plane.get("DeltaT"), plane.get("DeltaTUnit"))
        for image in pixels
        for plane in reversed(image.findall("{*}Plane"))
    }
    times = np.array([stamps.get(moment, math.nan) for moment in range(count)])
    if count > 1 and (np.diff(times) > 0).all():
        return times - times[0]
    imagej = tiff.imagej_metadata or {}
    stated = [(image.get("TimeIncrement"), image.get("TimeIncrementUnit")) for image in pixels]
    intervals = (_seconds(*interval) for interval in [*stated, (imagej.get("finterval"), imagej.get("tunit"))])
    return next((np.arange(count) * interval for interval in intervals if 0 < interval < math.inf), None)


def _seconds(value: str | float | None, unit: str | None) -> float:
    return math.nan if value is None else float(value) * _SECONDS.get(unit or "s", math.nan)
