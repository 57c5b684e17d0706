"""Choosing among the channels, planes and recordings of a file that holds more than one picture a moment."""

from collections.abc import Iterable
from functools import reduce

import numpy as np

from eigenlens.errors import InputError, flag
from eigenlens.frames import Array
from eigenlens.media.options import PROJECTIONS, LayerOptions

_NOUNS = {"channel": "channel", "plane": "depth plane", "series": "recording"}


class UnclearError(InputError):
    """A file is sound, but the options don't say which of its pictures to take, or ask for one that it lacks."""


def chosen(name: str, option: str, value: int | str | None, count: int) -> int:
    """Return which of `count` layers an option picks. It may be left out only if there is no choice."""
    held = f"{name}: has {count:,} {_NOUNS[option]}{'s' * (count != 1)}"
    allowed = f"from 0 to {count - 1}" if count > 1 else "0"
    if value is None and count > 1:
        projection = ", or project them with --plane max or mean" if option == "plane" else ""
        raise UnclearError(f"{held}; pick one with {flag(option)}, {allowed}{projection}")
    if int(value or 0) >= count:
        raise UnclearError(f"{held}, so {flag(option)} must be {allowed}, not {value}")
    return int(value or 0)


def chosen_planes(name: str, plane: int | str | None, count: int) -> range:
    """Return the depth planes to read: one, or all if they are to be projected."""
    if plane in PROJECTIONS:
        return range(count)
    first = chosen(name, "plane", plane, count)
    return range(first, first + 1)


def check_flat(name: str, layers: LayerOptions) -> None:
    """Refuse a plane or a series that is asked of an input with only one of each."""
    chosen_planes(name, layers.plane, 1)
    chosen(name, "series", layers.series, 1)


def projected(planes: Iterable[Array], how: int | str | None) -> Array:
    """Return a lone plane, or the maximum, minimum or mean of several, in their own type."""
    if how != "mean":
        return reduce(np.minimum if how == "min" else np.maximum, planes)
    total, count = np.zeros(()), 0
    for plane in planes:
        total, count = total + plane, count + 1
    return (total / count if plane.dtype.kind == "f" else np.rint(total / count)).astype(plane.dtype)
