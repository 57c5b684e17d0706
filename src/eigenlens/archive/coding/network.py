"""A small neural network in fixed point, which goes on learning as it codes."""

from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from eigenlens.archive.coding.integers import bit_length, clamp, rounded
from eigenlens.archive.coding.products import ROWS, multiply
from eigenlens.frames import Array
from eigenlens.jit import array_helper, helper

INPUTS, HIDDEN, OUTPUTS = 128, 64, 64
BATCH = 256
"""The most cases that are run at once."""
ONE_BITS = 8
"""The bits after the point of inputs and hidden units."""
OUTPUT_BITS = 18
ERROR_BITS = 11

_WEIGHT_BITS = OUTPUT_BITS - ONE_BITS
_FINE_BITS = 12  # further bits in which small steps of learning add up
_LARGEST_WEIGHT, _LARGEST_UNIT = 8 << (_WEIGHT_BITS + _FINE_BITS), 16 << ONE_BITS
_LEAST_CASES = 128  # that a step of learning waits for
_MOMENTUM_BITS, _ENERGY_BITS = 2, 9  # those means are over 2 to these powers of steps
_LEAST_ENERGY = 1 << 24  # gradients much smaller than its root are mostly rounding
_ENDS = (INPUTS * HIDDEN, (INPUTS + HIDDEN) * HIDDEN, (INPUTS + HIDDEN + OUTPUTS) * HIDDEN)
_WEIGHTS, _FINE, _GRADIENTS, _MOMENTA, _SPARE, _FLIPPED = range(6)


class Network(NamedTuple):
    """Three layers. The last unit of each hidden one is always 1, and so carries the next layer's biases."""

    table: Array
    """A row each for the weights and for what learning keeps about them."""
    energies: Array
    """The running mean of each weight's squared gradient."""
    counts: Array
    """The cases that are waiting, the steps taken, and the rate of learning in the fine weights' units."""
    taught: bool
    """Whether it may learn from the exact residuals. No decoder has those, so this is only for making new weights."""
    inputs: Array
    hidden: Array
    outputs: Array
    """What `run` gives. Before `learn`, the caller replaces it with how much each output should have been higher."""

    @classmethod
    def starting_at(cls, weights: Array, rate: int, taught: bool = False) -> "Network":
        """Return a network with these flat weights."""
        table = np.zeros((6, _ENDS[-1]), np.int32)
        table[_WEIGHTS], table[_FINE] = weights, weights.astype(np.int32) << _FINE_BITS
        shapes = (BATCH, INPUTS), (4, BATCH, HIDDEN), (BATCH, OUTPUTS)
        return cls(
            table,
            np.zeros(_ENDS[-1], np.int64),
            np.array([0, 0, rate]),
            taught,
            *(np.zeros(s, np.int32) for s in shapes),
        )

    def set_rate(self, rate: int) -> None:
        """Change how fast it learns."""
        self.counts[2] = rate

    @property
    def weights(self) -> Array:
        """The flat weights."""
        return self.table[_WEIGHTS].astype(np.int16)

    @property
    def state(self) -> tuple[Array, ...]:
        """The arrays that learning changes."""
        return self.table, self.energies, self.counts


@cache
def starting_weights() -> Array:
    """Return the weights that every group starts from. They are part of the format."""
    return np.frombuffer(files(__package__).joinpath("starting_weights.bin").read_bytes(), "<i2")


def random_weights(seed: int) -> Array:
    """Return weights from which training can start."""
    spreads = np.repeat([(1 / INPUTS) ** 0.5, (2 / HIDDEN) ** 0.5, 0], np.diff([0, *_ENDS]))
    return np.rint(np.random.default_rng(seed).normal(0, spreads) * (1 << _WEIGHT_BITS)).astype(np.int16)


@array_helper
def _layers(row: Array) -> tuple[Array, Array, Array]:
    first, second, third = row[: _ENDS[0]], row[_ENDS[0] : _ENDS[1]], row[_ENDS[1] :]
    return first.reshape(INPUTS, HIDDEN), second.reshape(HIDDEN, HIDDEN), third.reshape(HIDDEN, OUTPUTS)


@helper
def _activate(units: Array) -> None:
    for case in range(len(units)):
        for unit in range(HIDDEN):
            units[case, unit] = clamp(units[case, unit] >> _WEIGHT_BITS, 0, _LARGEST_UNIT)
        units[case, HIDDEN - 1] = 1 << ONE_BITS


@array_helper
def run(network: Network, cases: int) -> None:
    """Turn the first rows of the inputs into outputs."""
    rows, weights = (cases + ROWS - 1) // ROWS * ROWS, _layers(network.table[_WEIGHTS])
    first, second = network.hidden[0][:rows], network.hidden[1][:rows]
    multiply(first, network.inputs, weights[0])
    _activate(first)
    multiply(second, first, weights[1])
    _activate(second)
    multiply(network.outputs[:rows], second, weights[2])


@helper
def _pass_back(blame: Array, errors: Array, flipped: Array, units: Array) -> None:
    multiply(blame, errors, flipped)
    for case in range(len(blame)):
        for unit in range(HIDDEN):
            blame[case, unit] = rounded(blame[case, unit], _WEIGHT_BITS) if 0 < units[case, unit] < _LARGEST_UNIT else 0
        blame[case, HIDDEN - 1] = 0


@array_helper
def learn(network: Network, cases: int) -> None:
    """Learn from the errors that have replaced the outputs."""
    rows, table, hidden = (cases + ROWS - 1) // ROWS * ROWS, network.table, network.hidden
    weights, gradients = _layers(table[_WEIGHTS]), _layers(table[_SPARE])
    errors, units = network.outputs, (network.inputs, hidden[0], hidden[1])
    for layer in (2, 1, 0):
        multiply(gradients[layer], units[layer].T, errors[:cases])
        if layer:
            blame, flipped = hidden[1 + layer], table[_FLIPPED][: weights[layer].size].reshape(-1, HIDDEN)
            for unit in range(HIDDEN):
                for output in range(len(flipped)):
                    flipped[output, unit] = weights[layer][unit, output]
            _pass_back(blame[:rows], errors, flipped, units[layer])
            errors = blame
    for index in range(table.shape[1]):
        table[_GRADIENTS, index] += rounded(table[_SPARE, index], 2)
    network.counts[0] += cases
    if network.counts[0] >= _LEAST_CASES:
        network.counts[0], network.counts[1] = 0, network.counts[1] + 1
        _step(table[_WEIGHTS], table[_FINE], table[_GRADIENTS], table[_MOMENTA], network.energies, network.counts)


@helper
def _step(weights: Array, fine: Array, gradients: Array, momenta: Array, energies: Array, counts: Array) -> None:
    """Move each weight by its smoothed gradient over its usual one, as Adam does, with shifts for the root."""
    memory, rate = min(bit_length(counts[1]) - 1, _ENERGY_BITS), counts[2]
    for index in range(len(weights)):
        gradient = np.int64(gradients[index])
        energy = energies[index] + ((gradient * gradient - energies[index]) >> memory)
        momentum = momenta[index] + rounded(gradient - momenta[index], _MOMENTUM_BITS)
        bits = bit_length(energy + _LEAST_ENERGY)
        move = rounded(momentum * (rate if bits & 1 else rate * 181 >> 7), bits >> 1)
        fine[index] = clamp(fine[index] + move, -_LARGEST_WEIGHT, _LARGEST_WEIGHT)
        weights[index] = rounded(fine[index], _FINE_BITS)
        energies[index], momenta[index], gradients[index] = energy, momentum, 0
