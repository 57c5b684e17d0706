"""Quantiser steps. A step is stored as a notch on a scale with 256 notches to the octave."""

import math

import numpy as np

from eigenlens.frames import Array

OCTAVE = 256
STEP_BITS = 8
"""A step's bits after the point."""
FINEST, COARSEST = 2 * OCTAVE, 25 * OCTAVE
LADDER = np.arange(FINEST, COARSEST + 1, OCTAVE // 4)
"""The notches at which `expected_errors` are given."""

_DEAD_ZONE = 0.7  # in steps; smaller coefficients are mostly not worth their bits
_MOST_SEEN = 4096


def within_scale(notch: float) -> int:
    """Return the nearest notch that the scale has."""
    return min(max(round(notch), FINEST), COARSEST)


def step_at(notch: int) -> int:
    """Return a notch's step, in fixed point.

    Examples
    --------
    >>> [step_at(notch) >> STEP_BITS for notch in (512, 768, 896)]
    [4, 8, 12]
    """
    octave, rest = divmod(within_scale(notch), OCTAVE)
    return (OCTAVE + rest) << octave


def notch_of(step: float) -> int:
    """Return the notch nearest to a step in the planes' units."""
    fraction, octave = math.frexp(step)
    return within_scale(OCTAVE * (octave - 2 + 2 * fraction))


def scaled(notch: int, factor: float) -> int:
    """Return the notch whose step is about `factor` times this one's."""
    return notch_of(step_at(notch) * factor / (1 << STEP_BITS))


_STEPS = np.array([step_at(notch) for notch in LADDER.tolist()]) / (1 << STEP_BITS)


def some_places(count: int) -> Array:
    """Return enough places among `count` coefficients for `expected_errors`."""
    return (
        np.sort(np.random.default_rng(0).integers(count, size=_MOST_SEEN)) if count > _MOST_SEEN else np.arange(count)
    )


def expected_errors(coefficients: Array) -> Array:
    """Estimate the mean squared error that quantising leaves, at each notch of the `LADDER`."""
    sizes = np.sort(np.abs(coefficients.astype(np.float64)))
    dropped = np.searchsorted(sizes, _DEAD_ZONE * _STEPS)
    lost = np.concatenate([[0], np.cumsum(sizes**2)])[dropped]
    return (lost + (len(sizes) - dropped) * _STEPS**2 / 11) / len(sizes)


def notch_for(errors: Array, wanted: float) -> int:
    """Return the notch at which errors given along the `LADDER` reach `wanted`, or stop rising."""
    rising = np.maximum.accumulate(errors)
    top = int(np.argmax(rising >= rising[-1])) + 1
    return within_scale(np.interp(wanted, rising[:top], LADDER[:top]))
