"""Deciding which tracks are objects. All functions take and return sightings sorted by track and frame."""

import numpy as np

from eigenlens.frames import Array
from eigenlens.tracking.census import weighted_quantile
from eigenlens.tracking.linking import chains, solve_assignment
from eigenlens.tracking.pieces import Pieces
from eigenlens.tracking.sizes import Sizes
from eigenlens.tracking.spans import Spans, places, ramp, ranges, strung

_FAINT, _SMALL = 0.7, 0.4  # of the usual contrast, and of the typical area
_SPECK, _SHAKE = 20, 3.0  # pixels of area, and of distance
_BARELY_THERE = 16  # byte levels
_FLEETING = 12  # frames
_STILL, _CLOSE = 0.25, 1.3  # lengths
_LOOKS_AT_TRACK = 50
_SPARE_TRACKS = 500  # beyond a stated count; this many of the others are tried as parts of the true ones
_LIMB_WORTH = 0.2  # of a weak track that keeps beside a sound one, beside that of one that goes its own way
_OVERLAP = 10  # frames by which a lost track may outlast the start of the one that replaces it


def without_echoes(seen: Array, sizes: Sizes, frames: int) -> Array:
    """Drop the tracks that are flicker, dirt, reflections, shadows or wings. The video has this many `frames`."""
    tracks = Spans.of(seen["id"])
    (weak, speck), still, brief = (
        _weakness(seen, tracks, sizes),
        _still(places(seen), tracks, sizes),
        tracks.sizes < frames / 2,
    )
    flickers = brief & still & (tracks.mean(seen["at_border"] | seen["merged"]) < 0.5)
    fleeting = brief & (tracks.sizes < _FLEETING) & (speck | (tracks.mean(seen["width"]) < 2 * _SHAKE))
    dropped = flickers | fleeting | (still & (weak | speck))
    dropped |= _escorted(seen, tracks, weak & ~dropped, ~weak & ~dropped, sizes)
    return seen[~dropped[tracks.of_row]] if dropped.any() else seen


def without_litter(seen: Array, drift: Array, sizes: Sizes) -> Array:
    """Drop the small or faint things that lie on the ground as a camera passes over. Each row has its `drift`."""
    tracks = Spans.of(seen["id"])
    litter = np.logical_or(*_weakness(seen, tracks, sizes)) & _still(places(seen) - drift, tracks, sizes)
    return seen[~litter[tracks.of_row]]


def _weakness(seen: Array, tracks: Spans, sizes: Sizes) -> tuple[Array, Array]:
    """Return whether each track is faint or small beside the others, and whether it is so by any standard."""
    alone = ~seen["merged"]
    contrast, area = tracks.mean(seen["contrast"], alone), tracks.mean(seen["area"], alone & ~seen["at_border"])
    usual = weighted_quantile(contrast, tracks.sum(seen["area"] * alone) + 1e-9)
    contrast[tracks.sum(alone) == 0] = np.inf  # unknown
    return (contrast < _FAINT * usual) | (area < _SMALL * sizes.area), (area < _SPECK) | (contrast < _BARELY_THERE)


def _still(where: Array, tracks: Spans, sizes: Sizes) -> Array:
    middle = tracks.mean(where.real) + 1j * tracks.mean(where.imag)
    return tracks.mean(np.abs(where - middle[tracks.of_row]) < max(_STILL * sizes.length, _SHAKE)) > 0.9


def _escorted(seen: Array, tracks: Spans, suspects: Array, sound: Array, sizes: Sizes) -> Array:
    """Return which of the `suspects` hardly ever leave the side of one `sound` track, or the outline of any."""
    escorted = np.zeros(len(tracks), bool)
    by_frame, where = np.flatnonzero(sound[tracks.of_row]), places(seen)
    by_frame = by_frame[np.argsort(seen["frame"][by_frame], kind="stable")]
    frames = seen["frame"][by_frame]
    for track in np.flatnonzero(suspects):
        rows = np.arange(tracks.starts[track], tracks.lasts[track] + 1, tracks.sizes[track] // _LOOKS_AT_TRACK + 1)
        first, stop = (np.searchsorted(frames, seen["frame"][rows], side) for side in ("left", "right"))
        own, others = np.repeat(rows, stop - first), by_frame[ranges(first, stop)]
        apart = np.abs(where[own] - where[others]) / np.maximum(seen["length"][others], sizes.length)
        beside_one = np.bincount(tracks.of_row[others[apart < _CLOSE]]).max(initial=0)
        escorted[track] = max(beside_one, len(np.unique(own[apart < _CLOSE / 2]))) >= 0.85 * len(rows)
    return escorted


def as_many_as(count: int, seen: Array, sizes: Sizes) -> Array:
    """Join and drop tracks until there are at most `count`, which hold as many good rows as they can."""
    tracks = Spans.of(seen["id"])
    if len(tracks) <= count:
        return seen
    size = ramp(seen["area"], 0, min(3.5 * sizes.min_area, 0.6 * sizes.area))
    strength = np.where(seen["merged"], 0.5, ramp(seen["contrast"], 0, np.quantile(seen["contrast"], 0.75) + 1))
    weak, _ = _weakness(seen, tracks, sizes)
    worth = tracks.sum(size * strength) * np.where(_escorted(seen, tracks, weak, ~weak, sizes), _LIMB_WORTH, 1)
    best = np.argsort(-worth, kind="stable")[: count + _SPARE_TRACKS]
    worth, first, last = worth[best], tracks.starts[best], tracks.lasts[best]

    frames, pieces = seen["frame"], Pieces(seen, sizes)
    onward = (frames[first] > frames[first, None]) & (frames[last] > frames[last, None])
    before, after = np.nonzero(onward & (frames[first] > frames[last, None] - _OVERLAP))
    piece_of = np.searchsorted(pieces.track, best, "right") - 1, np.searchsorted(pieces.track, best)
    cost = pieces.motion_cost(last[before], first[after]) + pieces.looks_cost(piece_of[0][before], piece_of[1][after])

    # Beside the tracks' ends and starts stand `count` sources and sinks. A track given its own start is dropped.
    each, spare = np.arange(len(best)), len(best) + np.arange(count)
    track, door = (grid.ravel() for grid in np.meshgrid(each, spare))
    rows, columns = np.r_[before, each, track, door], np.r_[after, each, door, track]
    following = solve_assignment(rows, columns, np.r_[cost / 4, worth, np.zeros(2 * len(door))])
    order, labels = chains(np.where(following < len(best), following, -1), following[spare])

    joined = strung(seen, first[order], last[order], labels)
    key = joined["id"].astype(np.int64) << 32 | joined["frame"]
    return joined[np.unique(key, return_index=True)[1]]
