"""The axis of an object whose own pixels don't show it: one that is round, or cut by the border."""

import numpy as np

from eigenlens.frames import Array
from eigenlens.tracking.sizes import Sizes
from eigenlens.tracking.spans import Spans, places, ramp

ROUND = 1.2
"""The ratio of length to width below which an axis is mostly noise."""

_SLIM = 3.0  # the ratio from which an outline can be fitted even to the part of a blob that is in view
_MOSTLY_IN_VIEW = 0.85  # of the object's length
_MOST_TURN = np.radians(30)  # from the last axis seen, that an object's course is believed to mean


def whole_lengths(seen: Array, tracks: Spans, sizes: Sizes) -> Array:
    """Return each track's length when whole. For one that never is, that is the typical length."""
    whole = ~seen["at_border"]
    weights = whole * seen["area"] ** 2  # a sliver that only seems whole counts for little
    return np.where(tracks.sum(whole) > 0, tracks.mean(seen["length"], weights), sizes.length)


def partly_outside(seen: Array, lengths: Array, sizes: Sizes) -> Array:
    """Return whether each row is at the border, or so short and so near it that the rest must be outside."""
    return seen["at_border"] | ((seen["length"] < _MOSTLY_IN_VIEW * lengths) & (sizes.room(seen) < lengths / 2))


def shows_axis(seen: Array, tracks: Spans, lengths: Array) -> Array:
    """Return whether each row's own axis can be believed."""
    elongation = seen["length"] / seen["width"]
    usual = tracks.mean(elongation, ~seen["at_border"])[tracks.of_row]
    has_whole = (tracks.sum(~seen["at_border"]) > 0)[tracks.of_row]
    enough = (seen["length"] > _MOSTLY_IN_VIEW * lengths[tracks.of_row]) & (elongation > _MOSTLY_IN_VIEW * usual)
    enough &= np.where(seen["merged"], elongation > _SLIM, has_whole | (elongation > ROUND**2))
    return (usual > ROUND) & (elongation > ROUND**0.5) & (enough | ~seen["at_border"])


def mended_axes(seen: Array, tracks: Spans, believed: Array, course: Array) -> Array:
    """Return axes as unit complex numbers. Those not `believed` come from the rows around them and from the course."""
    own = np.exp(1j * seen["angle"].astype(np.float64))
    before, after = tracks.neighbours(believed)
    share = (np.arange(len(seen)) - before) / (after - before).clip(1)
    axes = own[before] * np.exp(1j * np.where(after > before, share, 0) * _between(own[before], own[after]))
    # An object may turn as it leaves. But the border also bends the path of what shows, so that is followed in part.
    where = places(seen)
    chord = where - where[before]
    trust = 0.35 * ramp(np.abs(chord) / seen["length"][before], 0.1, 0.5) * (seen["at_border"] & (before == after))
    axes *= np.exp(1j * trust * _between(axes, chord).clip(-_MOST_TURN, _MOST_TURN))
    unknown = ~believed[before] & (course != 0)
    return np.where(believed, own, np.where(unknown, course, axes))


def _between(axis: Array, other: Array) -> Array:
    """Return the smallest turn from one axis to another, within ±π/2."""
    return np.angle((other * axis.conj()) ** 2) / 2
