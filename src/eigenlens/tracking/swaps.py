"""Undoing swaps of identity that show only in the long view.

In a run of contacts the pieces between are too short to be recognised. So each contact is judged again by how its
two tracks look well before it and well after it, and the clearest swap of each run is undone first.
"""

import numpy as np

from eigenlens.frames import Array
from eigenlens.tracking.linking import chains, closest_approaches
from eigenlens.tracking.pieces import Pieces
from eigenlens.tracking.sizes import Sizes
from eigenlens.tracking.spans import strung

_LONG_VIEW = 40  # rows
_ROUNDS = 6
_LEAST_GAIN = 2.0
_ONE_RUN = 200  # frames


def unswapped(seen: Array, sizes: Sizes) -> Array:
    """Take and return sightings sorted by track and frame."""
    for _ in range(_ROUNDS):
        pieces = Pieces(seen, sizes)
        one, other = _clearest_swaps(pieces)
        if not len(one):
            break
        tracks = pieces.tracks
        starts = np.sort(np.r_[tracks.starts, one + 1, other + 1])
        following = np.full(len(starts), -1)
        ones, others = np.searchsorted(starts, [one + 1, other + 1])
        following[ones - 1], following[others - 1] = others, ones
        order, labels = chains(following, np.searchsorted(starts, tracks.starts))
        seen = strung(seen, starts[order], np.r_[starts[1:], len(seen)][order] - 1, labels)
    return seen


def _clearest_swaps(pieces: Pieces) -> tuple[Array, Array]:
    """Return the pairs of rows after which two tracks should change places."""
    links, tracks, looks = closest_approaches(pieces), pieces.tracks, pieces.looks
    pair = np.array([links.leave, links.enter - 1])
    both_go_on = (pair < tracks.lasts[tracks.of_row[pair]]).all(axis=0)
    pair, costs = pair[:, both_go_on], links.cost[both_go_on]
    before = [looks.ending(tracks.starts[tracks.of_row[rows]], rows, _LONG_VIEW) for rows in pair]
    after = [looks.opening(rows, tracks.lasts[tracks.of_row[rows]], _LONG_VIEW) for rows in pair]
    gains = sum(map(looks.cost, before, after)) - sum(map(looks.cost, before, after[::-1])) - costs

    chosen: list[int] = []
    taken: dict[int, list[int]] = {}
    for swap in np.argsort(-gains, kind="stable")[: np.sum(gains > _LEAST_GAIN)]:
        frame, moments = pieces.frames[pair[0, swap]], [taken.setdefault(t, []) for t in tracks.of_row[pair[:, swap]]]
        if all(abs(frame - earlier) > _ONE_RUN for earlier in moments[0] + moments[1]):
            chosen.append(swap)
            moments[0].append(frame)
            moments[1].append(frame)
    return pair[0, chosen], pair[1, chosen]
