"""Joining pieces of tracks into identities, in one assignment over the whole video.

Each piece's end is given the start of a later piece, or ends its track. A piece given its own start is dropped.
Costs are about negative log likelihoods.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import min_weight_full_bipartite_matching
from scipy.spatial import KDTree

from eigenlens.frames import Array
from eigenlens.tracking.pieces import Pieces
from eigenlens.tracking.spans import Spans, ramp, strung

_OUT_OF_NOWHERE = 5.5  # for a track to begin, or end, in the middle of the picture and of the video
_THROUGH_BORDER = 1.5
_ROW_WORTH = 1.5
_KEEPING = 3.0  # the most that it costs to keep to what the per-frame step decided
_SWAPPING = 0.5
_CLOSED = 0.6  # of all rows
_NEIGHBOURS = 8


class Links(NamedTuple):
    """Ways to go on from the pieces `before` to the pieces `after`.

    The joined track leaves the one after its row `leave`, and takes up the other at its row `enter`.
    """

    before: Array
    after: Array
    cost: Array
    leave: Array
    enter: Array


def link(pieces: Pieces, frames: tuple[int, int]) -> Array:
    """Return the sightings that make up the best tracks, sorted by a new `id` and by frame.

    `frames` are the first and last frame of the video.
    """
    links = _cheapest(_own_links(pieces), _contact_links(pieces), _gap_links(pieces))
    worth = _worth(pieces)
    for surprise in (_OUT_OF_NOWHERE, 2 * _OUT_OF_NOWHERE):
        opening = _edge_cost(pieces, pieces.lead, pieces.went_before, frames[0], surprise)
        ending = _edge_cost(pieces, pieces.trail, pieces.goes_on, frames[1], surprise)
        chosen, kept = _assign(links, worth, opening, ending)
        joined = _strung_together(pieces, Links(*(field[chosen] for field in links)), kept)
        if not _nearly_closed(joined, frames):
            break
    return joined


def _nearly_closed(joined: Array, frames: tuple[int, int]) -> bool:
    """Return whether most objects, but not all, stay from start to end. Then the others most likely did too."""
    tracks = Spans.of(joined["id"])
    lasting = (joined["frame"][tracks.starts] == frames[0]) & (joined["frame"][tracks.lasts] == frames[1])
    return bool(_CLOSED * len(joined) < tracks.sizes[lasting].sum() < len(joined))


def _worth(pieces: Pieces) -> Array:
    """Return what is lost by dropping each piece. Rows much smaller than a typical object are worth little."""
    seen, sizes = pieces.sightings, pieces.sizes
    size = ramp(seen["area"], 0.5 * sizes.min_area, min(3.5 * sizes.min_area, 0.6 * sizes.area)) ** 2
    total = np.r_[0, np.cumsum(_ROW_WORTH * size * np.where(seen["merged"], 0.4, 1))]
    return total[pieces.trail + 1] - total[pieces.lead]


def _edge_cost(pieces: Pieces, rows: Array, inner: Array, edge_frame: int, surprise: float) -> Array:
    """Return the cost of a track's beginning or ending at these rows, of which the `inner` are amid a track."""
    outer = np.where(pieces.near_border(rows), _THROUGH_BORDER, surprise)
    return np.where(inner, surprise, outer * (pieces.frames[rows] != edge_frame))


def _own_links(pieces: Pieces) -> Links:
    before = np.flatnonzero(pieces.goes_on)
    after = before + 1
    cost = _through_contact(pieces, before, after)
    return Links(before, after, cost, pieces.trail[before], pieces.first[after])


def _through_contact(pieces: Pieces, before: Array, after: Array) -> Array:
    """The outlines have followed the objects through a contact, so a straight path is only a tie-break."""
    end, start = pieces.last[before], pieces.first[after]
    straying = pieces.motion_cost(end, start) - np.log((pieces.frames[start] - pieces.frames[end]).clip(1))
    return np.minimum(straying / 2, _KEEPING) + pieces.looks_cost(before, after)


def _contact_links(pieces: Pieces) -> Links:
    links = closest_approaches(pieces)
    return links._replace(cost=links.cost + _SWAPPING + _through_contact(pieces, links.before, links.after))


def closest_approaches(pieces: Pieces) -> Links:
    """Return the links by which two objects that shared a blob would have changed places where they were closest.

    The cost is only that of the moment itself: how unlike their poses were, and how much more their paths would bend.
    """
    seen = pieces.sightings
    merged = np.flatnonzero(seen["merged"])
    merged = merged[np.lexsort((seen["x"][merged], seen["blob"][merged], seen["frame"][merged]))]
    one = np.concatenate([merged[:-lag] for lag in (1, 2, 3)])
    other = np.concatenate([merged[lag:] for lag in (1, 2, 3)])
    together = (seen["frame"][one] == seen["frame"][other]) & (seen["blob"][one] == seen["blob"][other])
    leave, enter = np.r_[one[together], other[together]], np.r_[other[together], one[together]]
    before = (np.searchsorted(pieces.last, leave) - 1).clip(0)
    after = np.searchsorted(pieces.first, enter, "right").clip(max=len(pieces) - 1)
    real = (pieces.last[before] < leave) & (leave <= pieces.trail[before])
    real &= (pieces.lead[after] <= enter) & (enter < pieces.first[after])
    apart = np.abs(pieces.places[leave] - pieces.places[enter]) / pieces.sizes.length
    askew = np.abs(np.sin(seen["angle"][leave] - seen["angle"][enter])) * (1 - seen["width"] / seen["length"])[leave]
    links = _cheapest(Links(before[real], after[real], (4 * apart + 2 * askew)[real], leave[real], enter[real] + 1))
    one, other, kink = links.leave, links.enter - 1, pieces.kink_cost
    return links._replace(cost=links.cost + kink(one, other) - (kink(one, one) + kink(other, other)) / 2)


def _gap_links(pieces: Pieces) -> Links:
    """Return links across missing frames, between each loose end of a track and the pieces nearest to it."""
    everyone = np.arange(len(pieces))
    ends, starts = np.flatnonzero(~pieces.goes_on), np.flatnonzero(~pieces.went_before)
    pairs = []
    for pace in (0.1, 0.005):  # lengths a frame; the slow one finds objects that hid for long
        ending, opening = (_in_space_and_time(pieces, rows, pace) for rows in (pieces.last, pieces.first))
        pairs += [_nearest(ending, ends, opening, everyone), _nearest(opening, starts, ending, everyone)[::-1]]
        pairs.append(_nearest(ending, ends, opening, starts))
    before, after = np.concatenate(pairs, axis=1)
    end, start = pieces.last[before], pieces.first[after]
    later = (pieces.frames[start] > pieces.frames[end]) & (pieces.track[before] != pieces.track[after])
    before, after, end, start = before[later], after[later], end[later], start[later]

    # A loose end keeps its merged rows, as far as they don't overlap the other piece's.
    leave = np.where(pieces.goes_on[before], end, pieces.trail[before])
    enter = np.where(pieces.went_before[after], start, pieces.lead[after])
    overlap = pieces.frames[leave] >= pieces.frames[enter]
    leave, enter = np.where(overlap, end, leave), np.where(overlap, start, enter)
    cost = np.minimum(pieces.motion_cost(end, start), pieces.motion_cost(leave, enter) + 1)
    cost += _SWAPPING + pieces.looks_cost(before, after)
    # However like the one that left an object looks, after a while out of the picture it may be another.
    outside = pieces.near_border(leave) & pieces.near_border(enter)
    away = np.log(pieces.frames[enter] - pieces.frames[leave])
    return Links(before, after, np.where(outside, np.maximum(cost, 1 + away), cost), leave, enter)


def _in_space_and_time(pieces: Pieces, rows: Array, pace: float) -> Array:
    where = pieces.places[rows] / pieces.sizes.length
    return np.column_stack([where.real, where.imag, pace * pieces.frames[rows]])


def _nearest(points: Array, askers: Array, others: Array, offered: Array) -> Array:
    """Return two rows: each of `askers`, beside each of the `offered` that are nearest to it."""
    count = min(_NEIGHBOURS, len(offered))
    found = KDTree(others[offered]).query(points[askers], count)[1]
    return np.array([np.repeat(askers, count), offered[found.ravel()]])


def _cheapest(*several: Links) -> Links:
    """Return the cheapest link for each pair of pieces, sorted by the pair."""
    links = Links(*map(np.concatenate, zip(*several, strict=True)))
    order = np.lexsort((links.cost, links.after, links.before))
    new = (np.diff(links.before[order], prepend=-1) != 0) | (np.diff(links.after[order], prepend=-1) != 0)
    return Links(*(field[order[new]] for field in links))


def _assign(links: Links, worth: Array, opening: Array, ending: Array) -> tuple[Array, Array]:
    """Return which links are chosen, and which pieces kept."""
    pieces = np.arange(len(worth))
    # Costs are taken against every piece being a track of its own, so an end left without a start costs nothing.
    rows = np.r_[links.before, pieces, pieces]
    columns = np.r_[links.after, pieces, len(pieces) + pieces]
    costs = np.r_[links.cost - ending[links.before] - opening[links.after], worth - ending - opening, 0 * worth]
    following = solve_assignment(rows, columns, costs)
    return following[links.before] == links.after, following != pieces


def solve_assignment(rows: Array, columns: Array, costs: Array) -> Array:
    """Return the column of each row in the cheapest matching that uses only these entries, and leaves no row out."""
    positive = np.round(1000 * (costs - costs.min())) + 1  # whole numbers, as the solver can cycle on near ties
    return min_weight_full_bipartite_matching(csr_array((positive, (rows, columns))))[1]


def chains(following: Array, heads: Array) -> tuple[Array, Array]:
    """Follow each of `heads` until -1. Return all that are met, in order, and the number of the chain of each."""
    order, labels, onward = [], [], following.tolist()
    for label, member in enumerate(heads.tolist()):
        while member >= 0:
            order.append(member)
            labels.append(label)
            member = onward[member]
    return np.array(order, np.intp), np.array(labels, np.intp)


def _strung_together(pieces: Pieces, links: Links, kept: Array) -> Array:
    starts = np.where(pieces.went_before, pieces.first, pieces.lead)
    lasts = np.where(pieces.goes_on, pieces.last, pieces.trail)
    following, heads = np.full(len(pieces), -1), kept.copy()
    following[links.before], heads[links.after] = links.after, False
    lasts[links.before], starts[links.after] = links.leave, links.enter
    order, labels = chains(following, np.flatnonzero(heads))
    return strung(pieces.sightings, starts[order], lasts[order], labels)
