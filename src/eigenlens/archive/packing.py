"""Coding a whole set to what was asked for: the searches for a PSNR and for a size."""

import math
from collections.abc import Callable, Sequence
from typing import BinaryIO

import numpy as np

from eigenlens.archive.layout import Images, Layout
from eigenlens.archive.options import CompressOptions
from eigenlens.archive.packer import Packer, Packing
from eigenlens.archive.quality import MOST_DB_UNDER
from eigenlens.errors import OptionError
from eigenlens.frames import evenly
from eigenlens.pca.passes import serial_blas
from eigenlens.progress import Progress, silent
from eigenlens.workers import Workers

_WORST = 0.999 * 10 ** (MOST_DB_UNDER / 10)  # an image's mean squared error, in those of the set
_LEAST_SPENT = 10 ** (-0.08 / 10)  # of the error that a PSNR allows
_LEAST_FILLED = 0.985  # of a size
_MOST_ROUNDS = 8
_USUAL_PSNR = 36  # where the search for a size starts
_BLANK = 4 * 65536.0**2  # a mean squared error that any picture meets
_SAMPLED_BATCHES = 4  # in a set of many more, the search for a size starts on this many


def pack(
    images: Images,
    options: CompressOptions,
    scratch: BinaryIO,
    overhead: Callable[[Sequence[Layout]], int],
    workers: Workers,
    progress: Progress = silent,
) -> Packing:
    """Code images into a scratch file. `overhead` gives the other bytes of an archive with such groups."""
    with serial_blas():
        packer = Packer(images, options, scratch, workers, progress)
        if options.psnr is not None:
            return _to_error(packer, packer.peak**2 / 10 ** (options.psnr / 10))
        if options.size_bytes is not None:
            fixed = overhead([layout for batch in packer.batches for layout in batch])
            packing = _to_size(packer, options.size_bytes - fixed)
            if (least := packing.size + fixed) > options.size_bytes:
                raise OptionError(
                    f"--size must be at least about {least:,} bytes for these images, not {options.size_bytes:,}"
                )
            return packing
        return packer.within(options.tolerance or 0)


def _to_error(packer: Packer, allowed: float) -> Packing:
    """Code to a mean squared error. What some groups can't use, being too plain, is offered to the others.

    So is what the plain tiles or bands of an image leave of the error that one image may have.
    """
    offered, worst, stretch = allowed, _WORST * allowed, 1.0
    best = packing = packer.to_error(allowed, worst)
    for _ in range(_MOST_ROUNDS // 2):
        if packer.mean_error(best) >= _LEAST_SPENT * allowed or not packer.mean_error(packing):
            break
        gain = min(0.993 * allowed / packer.mean_error(packing), _WORST)
        headroom = 0.98 * worst / (packer.worst_cut_error(packing) or worst)
        offered, stretch = offered * gain, max(stretch * min(gain, headroom), 1)
        packing = packer.to_error(offered, worst, stretch=stretch)
        if packer.mean_error(packing) <= allowed and packer.worst_cut_error(packing) <= worst:
            if packer.mean_error(packing) <= 1.002 * packer.mean_error(best):
                break
            best = packing
    return best


def _to_size(packer: Packer, room: int) -> Packing:
    """Return the most faithful packing that is no larger than `room`, or else the smallest."""
    many, error = len(packer.batches) > 3 * _SAMPLED_BATCHES, packer.peak**2 / 10 ** (_USUAL_PSNR / 10)
    chosen = list(evenly(len(packer.batches), _SAMPLED_BATCHES)) if many else None
    share = packer.samples_in(chosen) / packer.samples_in(None)
    exact = packer.within(0, chosen)
    if many and exact.size <= 1.5 * share * room:
        exact = packer.within(0)
    elif many:
        return _search(packer, room, _search(packer, share * room, error, chosen)[0], None)[1]
    return exact if exact.size <= room else min(_search(packer, room, error, None)[1], exact, key=_size)


def _size(packing: Packing) -> int:
    return packing.size


def _search(packer: Packer, room: float, error: float, chosen: Sequence[int] | None) -> tuple[float, Packing]:
    """Return the mean squared error that fills `room`, and its packing; or the smallest packing, if none fits."""
    tried: dict[float, Packing] = {}
    aim, last_fitted, repeats = max(room, 1) * (1 + _LEAST_FILLED) / 2, None, 0
    for number in range(3 * _MOST_ROUNDS):
        packing = tried[error] = packer.to_error(error, _WORST * error, chosen)
        fits = min((found for found in tried if tried[found].size <= room), default=None)
        over = max((found for found in tried if tried[found].size > room), default=None)
        if fits is None and error == _BLANK:
            break
        enough = (_LEAST_FILLED, 0.9, 0)[number // _MOST_ROUNDS]  # sizes can jump, so that none comes close
        if fits is not None and tried[fits].size >= enough * room:
            return fits, tried[fits]
        if fits is not None and over is not None:
            # As in the Illinois method, an end that stays counts for less each time, or the search would only creep.
            fitted = packing.size <= room
            last_fitted, repeats = fitted, repeats + 1 if fitted == last_fitted else 0
            under, above = (abs(math.log(tried[end].size / aim)) for end in (fits, over))
            share = under / (under + above * (0.5 if fitted else 2) ** repeats)
            error = fits * (over / fits) ** float(np.clip(share, 0.02, 0.98))
        else:
            # At low rates the size goes with a power of the error; at high ones, a bit a sample buys a factor of 4.
            by_power, by_bits = (
                1.5 * math.log2(packing.size / aim),
                16 * (packing.size - aim) / packer.samples_in(chosen),
            )
            error = min(error * 2 ** float(np.clip(max(by_power, by_bits, key=abs) * 1.5**number, -12, 12)), _BLANK)
    return min(tried.items(), key=lambda entry: entry[1].size)
