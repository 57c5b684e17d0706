"""The third stage: mending identities and finding headings, with the whole video in hand."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from eigenlens.frames import Array
from eigenlens.tracking.axes import mended_axes, partly_outside, shows_axis, whole_lengths
from eigenlens.tracking.calibration import Scene
from eigenlens.tracking.heading import Ends, headings
from eigenlens.tracking.linking import link
from eigenlens.tracking.pieces import Pieces
from eigenlens.tracking.pruning import as_many_as, without_echoes, without_litter
from eigenlens.tracking.spans import Spans, places, ranges
from eigenlens.tracking.swaps import unswapped
from eigenlens.tracking.travel import course, over_ground, strides

FRAME = np.dtype(
    [("index", np.int64), ("time", np.float64), *((name, np.complex128) for name in ("drift", "turn", "shift"))]
)
"""A frame that the per-frame step was shown, with the ground's shift up to it, and the `Pose` that was undone."""

_LONGEST_BRIDGE = 30  # frames


class Refined(NamedTuple):
    """Sightings sorted by track and frame, each with a heading as a unit complex number and the confidence in it."""

    seen: Array
    heading: Array
    confidence: Array


def refine(seen: Array, frames: Array, scene: Scene) -> Refined:
    """Find the axes and headings of finished tracks. `frames` has a `FRAME` for each step."""
    if not len(seen):
        return Refined(seen, np.zeros(0, complex), np.zeros(0))
    tracks, where = Spans.of(seen["id"]), places(seen)
    lengths = whole_lengths(seen, tracks, scene.sizes)
    seen["at_border"] = partly_outside(seen, lengths[tracks.of_row], scene.sizes)
    believed = shows_axis(seen, tracks, lengths)
    drift = frames["drift"][np.searchsorted(frames["index"], seen["frame"])]
    # On a bare ground, objects that move in step can't be told from a camera that moves over objects at rest.
    carried = scene.settings.camera == "moving" and bool(scene.masker or strides(where - drift, lengths, tracks).any())
    where, strode = over_ground(where, drift, believed * np.exp(1j * seen["angle"]), lengths, tracks, carried)
    axes = mended_axes(seen, tracks, believed, course(where, strode, tracks))
    heading, confidence = headings(Ends(seen, tracks, axes, believed, lengths), strode, scene.settings.head)
    return Refined(seen, -heading if scene.settings.flip else heading, confidence)


def linked(sightings: Array, frames: Array, scene: Scene) -> Array:
    """Join the per-frame step's sightings into tracks, sorted by track and frame."""

    def join(seen: Array) -> Array:
        seen = link(Pieces(seen[np.argsort(seen["id"], kind="stable")], scene.sizes), tuple(frames["index"][[0, -1]]))
        if scene.settings.count or scene.settings.given_masks or not len(seen):
            return seen
        seen = without_echoes(seen, scene.sizes, len(frames))
        if scene.settings.camera == "moving" and len(seen) and not scene.settings.pick:
            return without_litter(seen, frames["drift"][np.searchsorted(frames["index"], seen["frame"])], scene.sizes)
        return seen

    return _by_arena(join, sightings)


def finished(seen: Array, frames: Array, scene: Scene) -> Array:
    """Meet a stated count, undo swaps, and fill short gaps."""
    sizes, count = scene.sizes, scene.settings.count

    def finish(seen: Array) -> Array:
        return _bridged(unswapped(as_many_as(count, seen, sizes) if count else seen, sizes), frames)

    return _by_arena(finish, seen)


def _by_arena(work: Callable[[Array], Array], seen: Array) -> Array:
    """Do the same to each arena's sightings, and give the tracks that result ids of their own."""
    if not len(seen) or not np.ptp(seen["arena"]):
        return work(seen) if len(seen) else seen
    seen = seen[np.argsort(seen["arena"], kind="stable")]
    parts, taken = list(map(work, np.split(seen, Spans.of(seen["arena"]).starts[1:]))), 0
    for part in parts:
        part["id"] += taken
        taken = part["id"].max(initial=taken) + 1
    return np.concatenate(parts, dtype=seen.dtype)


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
