"""The third stage: mending identities and finding headings, with the whole video in hand."""

from typing import NamedTuple

import numpy as np

from eigenlens.frames import Array
from eigenlens.tracking.axes import mended_axes, partly_outside, shows_axis, whole_lengths
from eigenlens.tracking.calibration import Scene
from eigenlens.tracking.heading import Ends, headings
from eigenlens.tracking.linking import link
from eigenlens.tracking.pieces import Pieces
from eigenlens.tracking.pruning import as_many_as, without_echoes
from eigenlens.tracking.spans import Spans, places, ranges
from eigenlens.tracking.swaps import unswapped
from eigenlens.tracking.travel import course, over_ground

FRAME = np.dtype([("index", np.int64), ("time", np.float64), ("drift", np.complex128)])
"""A frame that the per-frame step was shown, with the ground's shift up to it."""

_LONGEST_BRIDGE = 30  # frames


class Refined(NamedTuple):
    """Sightings sorted by track and frame, each with a heading as a unit complex number and the confidence in it."""

    seen: Array
    heading: Array
    confidence: Array


def refine(sightings: Array, frames: Array, scene: Scene) -> Refined:
    """Refine the per-frame step's sightings. `frames` has a `FRAME` for each step."""
    seen = _identified(sightings, frames["index"], scene)
    if not len(seen):
        return Refined(seen, np.zeros(0, complex), np.zeros(0))
    tracks, where = Spans.of(seen["id"]), places(seen)
    lengths = whole_lengths(seen, tracks, scene.sizes)
    seen["at_border"] = partly_outside(seen, lengths[tracks.of_row], scene.sizes)
    believed = shows_axis(seen, tracks, lengths)
    drift = frames["drift"][np.searchsorted(frames["index"], seen["frame"])]
    where, strode = over_ground(where, drift, believed * np.exp(1j * seen["angle"]), lengths, tracks)
    axes = mended_axes(seen, tracks, believed, course(where, strode, tracks))
    heading, confidence = headings(Ends(seen, tracks, axes, believed, lengths), strode, scene.settings.head)
    return Refined(seen, -heading if scene.settings.flip else heading, confidence)


def _identified(seen: Array, frames: Array, scene: Scene) -> Array:
    sizes, count = scene.sizes, scene.settings.count
    if len(seen):
        seen = link(Pieces(seen[np.argsort(seen["id"], kind="stable")], sizes), (frames[0], frames[-1]))
    if len(seen):
        seen = as_many_as(count, seen, sizes) if count else without_echoes(seen, sizes, len(frames))
    return _bridged(unswapped(seen, sizes), frames) if len(seen) else seen


def _bridged(seen: Array, frames: Array) -> Array:
    """Fill short gaps in which an object was hidden, rather than out of the picture, with rows marked as merged."""
    place = np.searchsorted(frames, seen["frame"])
    missing = np.diff(place, append=0) - 1
    hidden = (np.diff(seen["id"], append=-1) == 0) & (missing <= _LONGEST_BRIDGE)
    missing *= hidden & ~(seen["at_border"] & np.roll(seen["at_border"], -1))
    if not missing.any():
        return seen
    rows = np.repeat(np.arange(len(seen)), missing + 1)
    steps = ranges(np.zeros_like(missing), missing + 1)
    filled, new = seen[rows], np.flatnonzero(steps)
    before, after, share = seen[rows[new]], seen[rows[new] + 1], steps[new] / (missing[rows[new]] + 1)
    for name in ("x", "y", "length", "width", "area"):
        filled[name][new] += share * (after[name] - before[name])
    filled["angle"][new] += share * np.angle(np.exp(2j * (after["angle"] - before["angle"]))) / 2
    filled["frame"][new], filled["merged"][new] = frames[place[rows[new]] + steps[new]], True
    return filled
