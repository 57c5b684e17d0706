"""The coder of one plane's samples, given the weights that predict them."""

from typing import NamedTuple

import numpy as np

from eigenlens.archive.coding.integers import bit_length, clamp, int32, octaves, rounded
from eigenlens.archive.coding.stream import (
    BINS,
    Stream,
    chance_in,
    code_count,
    code_flag,
    code_plain,
    is_writing,
    new_cells,
    teach,
)
from eigenlens.frames import Array
from eigenlens.jit import helper, inlined, plain_kernel

PAD = 2
FRACTION = 3
"""The planes' bits after the point, which only a mean of pictures needs."""
WEIGHT_BITS = 10
OWN = ((0, -1), (0, -2), (-1, 0), (-1, -1), (-1, 1), (-2, 0), (-1, -2), (-1, 2), (-2, -1), (-2, 1))
"""A plane's own samples that predict one, as (down, across) from it."""

_SIZES, _LEANS = 80, 3
_REPEAT_CELLS = 2 * _SIZES * _LEANS * BINS
_MOSTLY = 56_000  # a repeat is flagged only where it has been this likely: in drawings and masks, not in photographs


class Predictor(NamedTuple):
    """Where the samples that predict one lie from it, starting with those of `OWN`; their weights; and a bias."""

    taps: Array
    weights: Array
    bias: int


class _State(NamedTuple):
    cells: Array
    misses: Array
    rows: Array
    tolerance: int
    top: int


class ResidualCoder:
    """Codes padded planes of values from 0 to `top`, and remembers how large their errors were at each place."""

    def __init__(self, shape: tuple[int, ...], tolerance: int, top: int) -> None:
        rows = np.zeros((2, shape[2] - 2 * PAD), np.int32)
        self._state = _State(new_cells(_REPEAT_CELLS + 16), np.zeros(shape, np.int32), rows, tolerance, top)

    def code(self, stream: Stream, planes: Array, start: int, band: int, predictor: Predictor) -> None:
        """Code the plane that begins at `start` of the flat `planes`, and leave it there as decoded."""
        _code_plane(stream.reserve(self._state.misses[0].size), self._state, planes, start, band, predictor)


@helper
def _predict_row(sums: Array, planes: Array, place: int, predictor: Predictor) -> None:
    """Add up the taps that lie outside the row being coded. Sums wrap round at 32 bits, and only the total matters."""
    for x in range(len(sums)):
        sums[x] = predictor.bias << WEIGHT_BITS
    for tap in range(2, len(predictor.taps)):
        given, weight = planes[place + predictor.taps[tap] :], predictor.weights[tap]
        for x in range(len(sums) if weight else 0):
            sums[x] += given[x] * weight


@helper
def _gauge_row(near: Array, misses: Array, band: int, y: int) -> None:
    """Weigh the errors known around a row. In and below it they are still those of the last picture."""
    own, last = misses[band], misses[max(band - 1, 0)]
    higher, above, here, below = own[y - 2], own[y - 1], own[y], own[y + 1]
    under, beyond = last[y], last[y + 1]
    for x in range(len(near)):
        total = 5 * above[x + 2] + 3 * (above[x + 1] + above[x + 3]) + above[x] + above[x + 4]
        total += 2 * higher[x + 2] + higher[x + 1] + higher[x + 3] + 2 * here[x + 2] + below[x + 2]
        near[x] = total + 2 * under[x + 2] + under[x + 3] + beyond[x + 2]


@inlined
def _code_miss(coder: Array, cells: Array, sort: int, expected: int, lean: int, miss: int) -> int:
    """Code a signed number whose size is about `expected` / 128, and which leans by `lean` eighths."""
    side, size = -1 if lean < 0 else 1, min(octaves(expected + 4, 2) - 8, _SIZES - 1)
    leaning = min(max(lean, ~lean), _LEANS - 1) if expected < 256 else 0
    folded, plain = 2 * abs(miss) - int(miss * side > 0), max(bit_length(expected) - 8, 0)
    high = code_count(coder, cells, ((sort * _SIZES + size) * _LEANS + leaning) * BINS, folded >> plain)
    folded = (high << plain) | code_plain(coder, plain, folded)
    return side * ((folded + 1) >> 1 if folded & 1 else -(folded >> 1))


@inlined
def _repeat(last: int, second: int, corner: int, above: int, beyond: int) -> tuple[int, int]:
    """Return the value that equal neighbours suggest, and the cell for whether it comes; or 0 for the cell."""
    pattern = (last == corner) + 2 * (above == corner)
    at = _REPEAT_CELLS + pattern + 4 * (above == beyond) + 8 * (last == second)
    return (above if last == corner else last) >> FRACTION, at if pattern else 0


@plain_kernel
def _code_plane(coder: Array, state: _State, planes: Array, start: int, band: int, predictor: Predictor) -> None:
    cells, tolerance, top, sums, near = state.cells, state.tolerance, state.top, state.rows[0], state.rows[1]
    stride, step, shift = state.misses.shape[2], 2 * tolerance + 1, WEIGHT_BITS + FRACTION
    per_step = (1 << 24) // step
    for index in range(PAD * stride):
        planes[start + index] = 0
    for y in range(PAD, state.misses.shape[1] - PAD):
        place = start + y * stride + PAD
        here, above, sizes = planes[place - PAD :], planes[place - stride - 1 :], state.misses[band, y][PAD:]
        _predict_row(sums, planes, place, predictor)
        _gauge_row(near, state.misses, band, y)
        last_weight, second_weight = predictor.weights[0] + 0, predictor.weights[1]
        for tap in range(2, len(OWN) if y == PAD else 0):  # the first row has the last sample stand in for those above
            last_weight += predictor.weights[tap]
        last = second = here[0] = here[1] = above[1]
        last_size = second_size = near[0] // 24
        for x in range(len(sums)):
            total, wanted = int32(sums[x] + last * last_weight + second * second_weight), here[x + PAD] >> FRACTION
            (value, at), size = _repeat(last, second, above[x], above[x + 1], above[x + 2]), 0
            flagged = at > 0 and chance_in(cells[at]) > _MOSTLY
            if not (flagged and code_flag(coder, cells, at, int(abs(wanted - value) <= tolerance))):
                guess, repeated = clamp(rounded(total, shift), 0, top), value
                miss = wanted - guess if is_writing(coder) else 0
                miss = np.sign(miss) * ((abs(miss) + tolerance) // step) if tolerance else miss
                expected = (near[x] + 6 * last_size + 2 * second_size) * per_step >> 25
                lean = (total - (guess << shift)) * per_step >> (21 + shift)
                miss = _code_miss(coder, cells, int(flagged or band > 0), expected, lean, miss)
                value = clamp(guess + step * miss, 0, top)
                size = min(abs((value << FRACTION) - (total >> WEIGHT_BITS)), 1 << 20)
                if at > 0 and not flagged:
                    teach(cells, at, int(value == repeated))
            last, second, last_size, second_size = value << FRACTION, last, size, last_size
            here[x + PAD], sizes[x] = last, size
        here[len(sums) + PAD] = here[len(sums) + PAD + 1] = last
