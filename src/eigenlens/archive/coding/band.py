"""Coding one band with the network: it predicts each residual and the chances of its level, and learns from both."""

import math

import numpy as np

from eigenlens.archive.coding.contexts import (
    AGREEING,
    BASE_TAPS,
    COMPARED,
    OWN,
    OWN_AROUND,
    OWN_SIZE,
    PAD,
    PASSES,
    READ,
    SIGNED,
    TAPS,
    UNIT_BITS,
    WANTED,
    View,
)
from eigenlens.archive.coding.integers import bit_length, clamp, octaves, rounded
from eigenlens.archive.coding.network import (
    BATCH,
    ERROR_BITS,
    INPUTS,
    ONE_BITS,
    OUTPUT_BITS,
    OUTPUTS,
    Network,
    learn,
    run,
)
from eigenlens.archive.coding.stream import BINS, CERTAIN, code_bit, code_count, code_plain, is_writing
from eigenlens.archive.coding.trellis import FLAGS, cheapest_sizes, next_state, steps_of
from eigenlens.frames import Array
from eigenlens.jit import helper, kernel

CELLS = 64 * BINS
# The outputs: a logit for each flag of each quantiser, the usual size of a surprise in octaves, and the taps' weights.
_USUAL = 2 * FLAGS
_WEIGHTS = _USUAL + 1
_GATE_BITS = 2  # a tap's weight is a quarter of its output
_USUAL_BITS = 12
_DOUBT_BITS = 3

_LOGIT_BITS, _LARGEST_LOGIT = 5, 15 << 5


def _power(numerator: int, bits: int, precision: int) -> int:
    """Return 2 to the power of a fixed-point number, rounded down, by whole roots that no processor can differ on."""
    value = 1 << (numerator + (precision << bits))
    for _ in range(bits):
        value = math.isqrt(value)
    return value


_ODDS = [_power(logit, _LOGIT_BITS, 24) for logit in range(-_LARGEST_LOGIT, _LARGEST_LOGIT + 1)]
_CHANCES = np.array([CERTAIN * odds // (odds + (1 << 24)) for odds in _ODDS]).clip(1, CERTAIN - 1)
_NEARNESS = np.array([1, 3, 4, 3, 1])


@helper
def _squeezed(value: int) -> int:
    """Return half of log₂(1 + |value| / half a step), with the value's sign, as the network's inputs count."""
    size = octaves(abs(value) + (1 << (UNIT_BITS - 1)), ONE_BITS - 1) - ((UNIT_BITS - 1) << (ONE_BITS - 1))
    return -size if value < 0 else size


@helper
def _read(inputs: Array, taps: Array, stack: Array, places: Array, view: View, number: int) -> None:
    """Fill in the inputs and the taps for some places of one pass."""
    for case in range(len(places)):
        row = inputs[case]
        for index in range(READ):
            row[index] = stack[np.uint64(places[case] + view.offsets[index])]
        for index in range(TAPS):
            taps[case, index] = row[index]
        for index in range(READ):
            row[index] = _squeezed(row[index] if index < SIGNED else abs(row[index]))
        for index in range(PASSES):
            row[READ + index] = (index == number) << ONE_BITS
        for index in range(INPUTS - READ - PASSES):
            row[READ + PASSES + index] = view.traits[index] << ONE_BITS


@helper
def _predict(outputs: Array, taps: Array, chances: Array) -> tuple[int, int]:
    """Fill in one coefficient's chances, and return its predicted residual and the usual size of its surprise."""
    for flag in range(2 * FLAGS):
        logit = clamp(outputs[flag] >> (OUTPUT_BITS - _LOGIT_BITS - 1), -_LARGEST_LOGIT, _LARGEST_LOGIT)
        chances[flag] = _CHANCES[logit + _LARGEST_LOGIT]
    power = clamp(outputs[_USUAL] >> (OUTPUT_BITS - 9), -_USUAL_BITS << 8, 18 << 8) + (_USUAL_BITS << 8)
    usual = (256 + (power & 255)) << (power >> 8) >> 8
    reach, total = (4 << UNIT_BITS) + (usual >> (_USUAL_BITS - UNIT_BITS - 2)), 0
    for index in range(BASE_TAPS):
        taps[index] = clamp(taps[index], -reach, reach)
    for index in range(TAPS):
        total += taps[index] * (outputs[_WEIGHTS + index] >> 4)
    return clamp(rounded(total, OUTPUT_BITS + _GATE_BITS - 4), -(1 << 28), 1 << 28), usual


@helper
def _code_size(coder: Array, cells: Array, chances: Array, errors: Array, state: int, usual: int, size: int) -> int:
    """Code a level's size, and note the error of each chance that was used."""
    for flag in range(2 * FLAGS):
        errors[flag] = 0
    for count in range(FLAGS):
        flag = FLAGS * (state & 1) + count
        above = code_bit(coder, chances[flag], int(size > count))
        errors[flag] = rounded(above * CERTAIN - chances[flag], 16 - ERROR_BITS)
        if not above:
            return count
    plain, at = (
        max(bit_length(usual) - _USUAL_BITS - 3, 0),
        min(octaves((usual >> (_USUAL_BITS - 1)) + 1, 1), 63) * BINS,
    )
    rest = max(size - FLAGS, 0)
    return FLAGS + min(code_count(coder, cells, at, rest >> plain) << plain | code_plain(coder, plain, rest), 1 << 24)


@helper
def _blame(errors: Array, taps: Array, usual: int, surprise: int, miss: int) -> None:
    """Note the errors of the usual size and of the taps' weights, given a surprise in steps and the miss it implies."""
    scale, limit = usual + (1 << _USUAL_BITS), 2 << ERROR_BITS
    excess = (abs(surprise) << _USUAL_BITS) - usual
    errors[_USUAL] = min(rounded((excess << (ERROR_BITS + 6)) // scale, 8), limit // 2)
    # The pull of a miss grows with it only so far, as befits errors with long tails.
    size = min(abs(miss) << (_USUAL_BITS - UNIT_BITS), 3 * scale // 2)
    pull = np.sign(miss) * (((size << 16) // scale << _USUAL_BITS) // scale)
    for index in range(TAPS):
        error = rounded(pull * taps[index], 16 + UNIT_BITS + _GATE_BITS - ERROR_BITS)
        errors[_WEIGHTS + index] = clamp(error, -limit, limit)
    for index in range(_WEIGHTS + TAPS, OUTPUTS):
        errors[index] = 0


@helper
def _spread(stack: Array, place: int, stride: int, amount: int) -> None:
    for y in range(2 * PAD + 1 if amount else 0):
        for x in range(2 * PAD + 1):
            stack[place + (y - PAD) * stride + x - PAD] += amount * _NEARNESS[y] * _NEARNESS[x] >> 4


@helper
def _announce(stack: Array, place: int, area: int, stride: int, surprise: int) -> None:
    """Let the places around know of a surprise: of its size, and how it agrees with each compared plane."""
    stack[OWN_SIZE * area + place] = abs(surprise) << UNIT_BITS
    _spread(stack, OWN_AROUND * area + place, stride, abs(surprise) << (UNIT_BITS - 1))
    for plane in range(COMPARED):
        agreement = _squeezed(surprise << UNIT_BITS) * _squeezed(stack[plane * area + place]) >> 11
        _spread(stack, (AGREEING + plane) * area + place, stride, agreement)


@kernel
def code_band(coder: Array, cells: Array, network: Network, view: View) -> None:
    """Code a band, and leave its residuals and their surprises' sizes in the view's planes."""
    stack, area, stride = view.stack.reshape(-1), view.stack[0].size, view.stack.shape[2]
    taps, chances = np.empty((BATCH, TAPS), np.int32), np.empty((BATCH, 2 * FLAGS), np.int32)
    whole, real = np.zeros((4, BATCH), np.int64), np.empty((2, BATCH))
    means, misses, usuals, sizes, steps, usual_steps = whole[0], whole[1], whole[2], whole[3], real[0], real[1]
    state = start = 0
    for number in range(PASSES):
        while start < view.ends[number]:
            places = view.places[start : min(start + BATCH, view.ends[number])]
            start += len(places)
            _read(network.inputs, taps, stack, places, view, number)
            run(network, len(places))
            for case in range(len(places)):
                means[case], usuals[case] = _predict(network.outputs[case], taps[case], chances[case])
                misses[case] = stack[WANTED * area + places[case]] - means[case]
                steps[case], usual_steps[case] = abs(misses[case]) / 2**UNIT_BITS, usuals[case] / 2**_USUAL_BITS
            if is_writing(coder):
                cheapest_sizes(sizes[: len(places)], steps, chances, usual_steps, state)
            for case in range(len(places)):
                errors = network.outputs[case]
                size = _code_size(coder, cells, chances[case], errors, state, usuals[case], sizes[case])
                surprise, state = steps_of(state, size), next_state(state, size)
                # No surprise says little, and a prediction could drift unnoticed; so it is taken as a little too bold.
                miss = -rounded(means[case], _DOUBT_BITS)
                if size:
                    surprise = -surprise if code_plain(coder, 1, int(misses[case] < 0)) else surprise
                    miss = surprise << UNIT_BITS
                    _announce(stack, places[case], area, stride, surprise)
                stack[OWN * area + places[case]] = means[case] + (surprise << UNIT_BITS)
                _blame(errors, taps[case], usuals[case], surprise, misses[case] if network.taught else miss)
            learn(network, len(places))
