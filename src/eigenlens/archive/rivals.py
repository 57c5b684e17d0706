"""Real bytes against quality: an archive beside JPEG, WebP and AVIF files of the same images."""

import io
import math
import tempfile
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, features

from eigenlens.archive.container import ContainerWriter
from eigenlens.archive.options import CompressOptions, Effort
from eigenlens.archive.originals.base import SAMPLE_TYPES
from eigenlens.archive.originals.finding import find_sources
from eigenlens.archive.packing import pack
from eigenlens.archive.quality import psnrs
from eigenlens.frames import Array, as_bytes
from eigenlens.jit import announcing_compilation
from eigenlens.pca.passes import Stack, serial_blas
from eigenlens.pca.quality import psnr
from eigenlens.progress import Progress, reported, silent
from eigenlens.threads import thread_map
from eigenlens.workers import Workers

OURS = "eigenlens"
RIVALS: dict[str, tuple[dict[str, Any], tuple[int, ...]]] = {
    "JPEG": ({"optimize": True, "subsampling": 0}, (10, 25, 50, 75, 90, 97)),
    "WebP": ({}, (10, 40, 70, 85, 95)),
    "AVIF": ({"subsampling": "4:4:4", "speed": 6, "max_threads": 1, "advanced": {"tune": "psnr"}}, (18, 45, 72, 94)),
}
"""Pillow's settings for each format, with full colour where it can be had, and qualities that span 30 to 42 dB."""

_TARGETS = (30, 34, 38, 42)
_SAMPLE_PIXELS = 450_000  # AVIF takes about half a second for these at each quality
_SAMPLE_SIDE = 192  # so that the sample holds 12 images or more


class Point(NamedTuple):
    """What one codec at one setting takes for a set, and its pooled PSNR."""

    codec: str
    setting: float
    bytes: int
    psnr: float


def sample_of(stack: Stack) -> Array | None:
    """Return the middles of a run of images from the middle of a set, or None if an archive can't hold them."""
    if stack.dtype.name not in SAMPLE_TYPES:
        return None
    count, height, width, *bands = stack.shape
    rows, columns = _middle(height, _SAMPLE_SIDE), _middle(width, _SAMPLE_SIDE)
    planes = 1 if bands == [3] else math.prod(bands)
    run = _middle(count, max(_SAMPLE_PIXELS // (min(height, _SAMPLE_SIDE) * min(width, _SAMPLE_SIDE) * planes), 1))
    return np.stack([np.array(stack[place : place + 1][0, rows, columns]) for place in range(count)[run]])


def _middle(length: int, most: int) -> slice:
    start = max(length - most, 0) // 2
    return slice(start, start + most)


def byte_curves(images: Array, peak: float, effort: Effort, progress: Progress) -> dict[str, list[Point]]:
    """Code the images in every way, at several qualities."""
    tasks = [(OURS, target) for target in _TARGETS]
    tasks += [(name, quality) for name, (_, qualities) in RIVALS.items() if _is_built_in(name) for quality in qualities]

    def coded(task: tuple[str, int]) -> Point:
        return archive_point(images, task[1], effort, peak) if task[0] == OURS else rival_point(images, *task, peak)

    curves: dict[str, list[Point]] = {}
    with announcing_compilation(progress), serial_blas():  # or threads would restore each other's limits
        for point in reported(thread_map(coded, tasks), progress, "coding", len(tasks)):
            curves.setdefault(point.codec, []).append(point)
    return curves


def _is_built_in(name: str) -> bool:
    return name == "JPEG" or name.lower() in features.get_supported_modules()


def archive_point(images: Array, target: float, effort: Effort, peak: float) -> Point:
    """Return the size of the whole archive, and its PSNR against `peak`."""
    sources = find_sources(list(images))
    writer = ContainerWriter(sources.originals)
    options = CompressOptions(psnr=target, effort=effort, peak=min(max(peak, 1), 65535))
    with tempfile.TemporaryFile() as scratch:
        packing = pack(sources, options, scratch, writer.overhead, Workers(), silent)
    size = sum(group.size for group in packing.groups) + writer.overhead([group.layout for group in packing.groups])
    return Point(OURS, target, size, psnrs(sources.forms, packing.squared_errors, peak)[0])


def rival_point(images: Array, name: str, quality: int, peak: float, **settings: Any) -> Point:
    """Save each image as a file: deep samples scaled to 8 bits, and bands apart unless they are three."""
    low, high = (0.0, 255.0) if images.dtype == np.uint8 else (float(images.min()), float(images.max()))
    pictures = images if images.shape[3:] in ((), (3,)) else np.moveaxis(images, 3, 1).reshape(-1, *images.shape[1:3])
    size, squared = 0, 0.0
    for picture in pictures:
        saved, file = Image.fromarray(as_bytes(picture, low, high)), io.BytesIO()
        saved.save(file, name, quality=quality, **RIVALS[name][0] | settings)
        with Image.open(file) as loaded:
            error = low + np.asarray(loaded.convert(saved.mode)) * ((high - low) / 255) - picture
        size, squared = size + file.getbuffer().nbytes, squared + float(np.square(error).sum())
    return Point(name, quality, size, float(psnr(squared / images.size, peak)))


def bytes_at(points: Sequence[Point], level: float) -> float:
    """Return one codec's bytes at a PSNR, interpolated on a log scale, or NaN if its points don't reach around it.

    Examples
    --------
    >>> round(bytes_at([Point("JPEG", 1, 100, 30.0), Point("JPEG", 2, 400, 40.0)], 35))
    200
    """
    known = sorted((point.psnr, math.log(point.bytes)) for point in points if math.isfinite(point.psnr))
    levels, sizes = np.reshape(known, (-1, 2)).T
    return math.exp(np.interp(level, levels, sizes, left=np.nan, right=np.nan)) if known else math.nan
