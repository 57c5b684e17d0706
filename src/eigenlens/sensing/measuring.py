"""Measuring frames, as a compressive camera would."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict

import numpy as np

from eigenlens.frames import Array, Frame
from eigenlens.sensing.blocks import covered, to_blocks
from eigenlens.sensing.matrices import random_rows
from eigenlens.sensing.measurements import FORMAT, VERSION, key_of
from eigenlens.sensing.options import MeasureOptions

LUMA = np.array([0.299, 0.587, 0.114], np.float32)


def brightness(picture: Array) -> Array:
    """Return a grey picture itself, and the luma of an RGB one."""
    return picture @ LUMA if picture.ndim == 3 else picture


def measured_arrays(frames: Iterable[Frame], fps: float | None, options: MeasureOptions) -> Iterator[tuple[str, Array]]:
    """Yield the named arrays of a measurement file. There must be at least one frame."""
    phi = random_rows(options.count(0), options.block, options.seed, 0, options.rows)
    yield "phi", phi
    noise: list[float] = []
    for number, frame in enumerate(frames):
        picture = frame.pixels()
        if number == 0:
            header = {"format": FORMAT, "version": VERSION, "dtype": picture.dtype.name, "start": frame.index}
        elif not options.same_matrix:
            phi = random_rows(options.count(number), options.block, options.seed, number, options.rows)
            yield key_of("phi", number), phi
        picture = brightness(picture) if options.grey else picture
        y, deviation = _degraded(_projected(picture, phi[: options.count(number)], options.block), number, options)
        noise.append(deviation)
        yield key_of("y", number), y.astype(np.float32)
    yield "shape", np.array([len(noise), *picture.shape])
    yield "block", np.array(options.block)
    yield "order", np.array("C")
    yield "noise", np.array(noise)
    yield "header", np.array(json.dumps(header | {"fps": fps, "options": asdict(options)}, default=np.generic.item))


def _projected(picture: Array, phi: Array, block: int) -> Array:
    planes = np.moveaxis(picture, 2, 0) if picture.ndim == 3 else picture
    return to_blocks(covered(planes, block), block).astype(np.float64) @ phi.T


def _degraded(y: Array, frame: int, options: MeasureOptions) -> tuple[Array, float]:
    """Add noise and round. Return the result, and the standard deviation of what that changed."""
    if options.noise:
        y = y + np.random.default_rng([options.seed, frame, 1]).normal(0, options.noise, y.shape)
    step = np.ptp(y) / (2**options.bits - 1) if options.bits else 0.0
    if step:
        y = y.min() + step * np.rint((y - y.min()) / step)
    return y, float(np.hypot(options.noise, step / 12**0.5))
