"""Trellis-coded quantisation: two interleaved quantisers, and a search for the cheapest way through them.

In even states a level k stands for 2k steps, and in odd states for 2k - sign(k). Each level's parity picks the next
state. A sequence of levels can so come nearer to the coefficients than one quantiser's would for the same bits.
"""

import numpy as np

from eigenlens.archive.coding.stream import CERTAIN
from eigenlens.frames import Array
from eigenlens.jit import array_helper, helper

FLAGS = 3
"""A level's size is coded by this many flags, for above 0, above 1 and so on, and then as a count."""

_STATES, _FEEDBACK, _INPUT = 32, 0o45, 0o10  # one of Ungerboeck's codes
_BIT_WORTH = 0.3  # the error that may be added to save one bit, in squared steps
_NEVER = 1e30


@helper
def next_state(state: int, level: int) -> int:
    """Return the state after a level."""
    return (state ^ (_FEEDBACK if state & 1 else 0) ^ (_INPUT if level & 1 else 0)) >> 1


# The two ways into each state, each as twice the state before plus the level's parity.
_WAYS = np.argsort([next_state(way >> 1, way) for way in range(2 * _STATES)], kind="stable").reshape(_STATES, 2)


@helper
def steps_of(state: int, size: int) -> int:
    """Return the steps that a level of this size stands for."""
    return 2 * size - (state & 1) if size else 0


@helper
def _price(wanted: float, chances: Array, usual: float, odd: int, size: int) -> float:
    """Return a level's squared error plus the worth of its bits. Past the flags, sizes are taken to be geometric."""
    chance, bits = 1.0, min(size, 1.0)
    for flag in range(min(size + 1, FLAGS)):
        above = chances[FLAGS * odd + flag] / CERTAIN
        chance *= above if flag < size else 1 - above
    if size >= FLAGS:
        chance /= 1 + usual / 2
        bits += (size - FLAGS) * 2.9 / (usual + 0.5)
    return (wanted - steps_of(odd, size)) ** 2 + _BIT_WORTH * (bits - np.log2(np.float32(chance)))


@array_helper
def cheapest_sizes(sizes: Array, wanted: Array, chances: Array, usual: Array, state: int) -> None:
    """Fill in the sizes of the levels for `wanted` sizes in steps, given each flag's chance and the `usual` size."""
    options, came_by = np.empty((len(sizes), 4), np.int64), np.empty((len(sizes), _STATES), np.int8)
    costs, prices = np.empty((2, _STATES)), np.empty(4)
    for other in range(_STATES):
        costs[0, other] = 0 if other == state else _NEVER
    for case in range(len(sizes)):
        for odd in range(2):  # the best level of each parity, for each quantiser
            below, prices[2 * odd], prices[2 * odd + 1] = int((wanted[case] + odd) / 2), _NEVER, _NEVER
            for size in range(0 if below < FLAGS else below, below + 2):
                price, option = _price(wanted[case], chances[case], usual[case], odd, size), 2 * odd + (size & 1)
                if price < prices[option]:
                    prices[option], options[case, option] = price, size
        for after in range(_STATES):
            first, second, now = _WAYS[after, 0], _WAYS[after, 1], case & 1
            one, two = costs[now, first >> 1] + prices[first & 3], costs[now, second >> 1] + prices[second & 3]
            costs[1 - now, after], came_by[case, after] = min(one, two), first if one <= two else second
    for other in range(_STATES):
        state = other if costs[len(sizes) & 1, other] < costs[len(sizes) & 1, state] else state
    for case in range(len(sizes) - 1, -1, -1):
        sizes[case], state = options[case, came_by[case, state] & 3], came_by[case, state] >> 1
