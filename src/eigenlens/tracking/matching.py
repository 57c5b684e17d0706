"""Deciding which blob each object went to. Several may share one."""

import numpy as np

from eigenlens.frames import Array
from eigenlens.jit import helper, kernel
from eigenlens.pca.plane import Record
from eigenlens.tracking.bodies import TRUSTED, expected, slip_scale
from eigenlens.tracking.runs import unpack
from eigenlens.tracking.sizes import Sizes

# Costs are about negative log likelihoods.
_LOST = 9.0
_NO_ROOM = 3.0  # for an object of which a blob has room for nothing
_SHARING = 0.7
_STOPPING = 1.0
_UNTRUSTED = 1.0


@helper
def _gap(blob: Record, runs: Array, x: float, y: float) -> float:
    """Return the distance from a point to a blob's nearest pixel."""
    least = np.inf
    for run in range(blob.first, blob.last):
        row, start, stop = unpack(runs, run)
        least = min(least, (row - y) ** 2 + max(start - x, x - (stop - 1), 0.0) ** 2)
    return np.sqrt(least)


@helper
def _distance(body: Record, blob: Record, runs: Array, x: float, y: float) -> float:
    """Return how far an object at (x, y) must move to be the blob, a part of it, or the whole it is a part of."""
    centres = np.hypot(blob.x - x, blob.y - y)
    if blob.weight < body.area:
        return max(centres - body.length / 2 * (1 - blob.weight / body.area), centres / 3)
    slack = blob.length * min(1.5 * (1 - body.area / blob.weight), 0.6)
    return max(centres - slack, _gap(blob, runs, x, y), centres / 10) if slack > 0.1 * body.length else centres


@kernel
def match_gains(bodies: Array, blobs: Array, runs: Array, state: Array, sizes: Sizes) -> tuple[Array, Array]:
    """Return what each object gains by each seat, and the blob of each seat.

    A blob has one seat, and one more for each further object that lies on it. Later seats have less room.
    """
    habits = state[0]
    limit = 8 * len(bodies)
    pairs, costs = np.empty((limit, 3), np.int64), np.empty(limit)
    seats, count = np.zeros(len(blobs) + 1, np.int64), 0
    for index in range(len(bodies)):
        body = bodies[index]
        x, y = expected(body)
        scale, pace = slip_scale(body, habits), np.hypot(x - body.x, y - body.y)
        reach = min(max(5 * scale, body.length + pace), sizes.max_step * (1 + body.missed))
        first = count
        for place in range(len(blobs)):
            blob = blobs[place]
            outside = max(blob.left - x, x - blob.right, blob.top - y, y - blob.bottom)
            if outside > reach or blob.weight < sizes.min_area or blob.arena != body.arena:
                continue
            ahead, stopped = _distance(body, blob, runs, x, y), _distance(body, blob, runs, body.x, body.y)
            if min(ahead, stopped) > reach or stopped > sizes.max_step * (1 + body.missed):
                continue
            cost = min(np.log1p((ahead / scale) ** 2), np.log1p((stopped / scale) ** 2) + _STOPPING)
            slot = count if count - first < 8 else _dearest(costs, first, count)
            if slot == count or cost < costs[slot]:
                lies_on = outside < body.length / 2 and _gap(blob, runs, x, y) < scale + body.width / 2
                pairs[slot, 0], pairs[slot, 1], pairs[slot, 2], costs[slot] = index, place, lies_on, cost
                count = max(count, slot + 1)
    for pair in range(count):
        place = pairs[pair, 1] + 1
        seats[place] += pairs[pair, 2] or seats[place] == 0
    for place in range(len(blobs)):
        seats[place + 1] += seats[place]

    gains, blob_of = np.zeros((len(bodies), seats[-1])), np.empty(seats[-1], np.int64)
    for pair in range(count):
        index, place = pairs[pair, 0], pairs[pair, 1]
        for seat in range(seats[place], seats[place + 1]):
            blob_of[seat] = place
            if seat == seats[place] or pairs[pair, 2]:
                cost = costs[pair] + _seat_cost(bodies[index], blobs[place], seat - seats[place], habits)
                gains[index, seat] = max(_LOST - cost, 0.0)
    return gains, blob_of


@kernel
def assign(bodies: Array, gains: Array, rows: Array, seats: Array, blob_of: Array) -> None:
    """Note in each object the blob whose seat it won."""
    for body in bodies:
        body.blob = -1
    for pair in range(len(rows)):
        if gains[rows[pair], seats[pair]] > 0:
            bodies[rows[pair]].blob = blob_of[seats[pair]]


@helper
def _dearest(costs: Array, start: int, stop: int) -> int:
    dearest = start
    for index in range(start, stop):
        if costs[index] > costs[dearest]:
            dearest = index
    return dearest


@helper
def _seat_cost(body: Record, blob: Record, seat: int, habits: Record) -> float:
    ratio = blob.weight / body.area
    cost = _NO_ROOM * (1 - min(max(ratio - 0.85 * seat, 0.0), 1.0)) + 0.3 * body.missed**0.5
    cost += _UNTRUSTED if body.clean < TRUSTED else 0.0
    if seat:
        return cost + _SHARING
    alike = max(1 - 3 * abs(ratio - 1), 0.0)  # only a blob that is this object alone has its axis
    turn = np.sin(blob.angle - body.angle) * (1 - body.width / body.length) / (2 * habits.turn + 0.2)
    return cost + alike * np.log1p(turn * turn) / 2
