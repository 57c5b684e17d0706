"""The coder of one plane's samples, given the weights that predict them."""

import numpy as np

from eigenlens.archive.coding.compiled import inlined, plain_kernel
from eigenlens.archive.coding.integers import bit_length, clamp, octaves, rounded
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
from eigenlens.jit import helper

PAD = 2
FRACTION = 3
"""The planes' bits after the point, which only a mean of pictures needs."""
WEIGHT_BITS = 10

_SIZES, _LEANS = 80, 3
_REPEAT_CELLS = 2 * _SIZES * _LEANS * BINS
_MOSTLY = 56_000  # a repeat is flagged only where it has been this likely: in drawings and masks, not in photographs


class ResidualCoder:
    """Codes planes in turn, and remembers how large their errors were at each place."""

    def __init__(self, shape: tuple[int, ...], tolerance: int, top: int) -> None:
        self._cells, self._limits = new_cells(_REPEAT_CELLS + 32), (tolerance, top)
        self._misses = np.zeros(shape, np.int32)
        self._rows = np.zeros((2, shape[2] - 2 * PAD), np.int32)

    def code(
        self, stream: Stream, planes: Array, start: int, band: int, taps: Array, weights: Array, bias: int
    ) -> None:
        """Code the padded plane that begins at `start` of the flat `planes`, and leave it there as decoded."""
        coder, predictor = stream.reserve(self._misses[0].size), (taps, weights.astype(np.int32), bias)
        _code_plane(coder, self._cells, planes, start, predictor, self._misses, band, self._limits, self._rows)


@helper
def _predict_row(sums: Array, planes: Array, place: int, taps: Array, weights: Array, bias: int) -> None:
    """Add up the taps that lie outside the row being coded. Sums wrap round at 32 bits, and only the total matters."""
    for x in range(len(sums)):
        sums[x] = bias << WEIGHT_BITS
    for tap in range(2, len(taps)):
        given, weight = planes[place + taps[tap] :], weights[tap]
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
    side = -1 if lean < 0 else 1
    folded, plain = 2 * abs(miss) - int(miss * side > 0), max(bit_length(expected) - 8, 0)
    size = min(octaves(expected + 4, 2) - 8, _SIZES - 1)
    at = ((sort * _SIZES + size) * _LEANS + (min(max(lean, ~lean), _LEANS - 1) if expected < 256 else 0)) * BINS
    folded = code_count(coder, cells, at, folded >> plain) << plain | code_plain(coder, plain, folded)
    return side * ((folded + 1) >> 1 if folded & 1 else -(folded >> 1))


@plain_kernel
def _code_plane(
    coder: Array,
    cells: Array,
    planes: Array,
    start: int,
    predictor: tuple[Array, Array, int],
    misses: Array,
    band: int,
    limits: tuple[int, int],
    rows: Array,
) -> None:
    (taps, weights, bias), (tolerance, top), sums, near = predictor, limits, rows[0], rows[1]
    stride, width, step, shift = misses.shape[2], len(sums), 2 * tolerance + 1, WEIGHT_BITS + FRACTION
    per_step = (1 << 24) // step
    for index in range(PAD * stride):
        planes[start + index] = 0
    for y in range(PAD, misses.shape[1] - PAD):
        place = start + y * stride + PAD
        here, above, sizes = planes[place - PAD :], planes[place - stride - 1 :], misses[band, y][PAD:]
        _predict_row(sums, planes, place, taps, weights, bias)
        _gauge_row(near, misses, band, y)
        last_weight, second_weight = np.int64(weights[0]), np.int64(weights[1])
        for tap in range(2, 10 if y == PAD else 0):  # the first row has nothing above it, so the last sample stands in
            last_weight += weights[tap]
        last = second = np.int64(above[1])
        last_size = second_size = near[0] // 24
        here[0] = here[1] = last
        for x in range(width):
            total = np.int32(sums[x] + last * last_weight + second * second_weight)
            guess, wanted = clamp(rounded(total, shift), 0, top), here[x + PAD] >> FRACTION
            level, upright = last == above[x], above[x + 1] == above[x]
            value, repeat = -1, (above[x + 1] if level else last) >> FRACTION
            at = _REPEAT_CELLS + level + 2 * upright + 4 * (above[x + 1] == above[x + 2]) + 8 * (last == second)
            flagged = (level | upright) & (chance_in(cells[at]) > _MOSTLY)
            if flagged and code_flag(coder, cells, at, int(abs(wanted - repeat) <= tolerance)):
                value = repeat
            else:
                miss = wanted - guess if is_writing(coder) else 0
                if tolerance:
                    miss = np.sign(miss) * ((abs(miss) + tolerance) // step)
                lean = (total - (guess << shift)) * per_step >> (21 + shift)
                expected = (near[x] + 6 * last_size + 2 * second_size) * per_step >> 25
                value = clamp(
                    guess + step * _code_miss(coder, cells, int(flagged or band > 0), expected, lean, miss), 0, top
                )
                if (level | upright) & (not flagged):
                    teach(cells, at, int(value == repeat))
            last, second = value << FRACTION, last
            last_size, second_size = (
                min(abs(last - (total >> WEIGHT_BITS)) if value != repeat or not flagged else 0, 1 << 20),
                last_size,
            )
            here[x + PAD], sizes[x] = last, last_size
        here[width + PAD] = here[width + PAD + 1] = last
