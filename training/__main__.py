"""Make the weights that the archive's network starts from: ``python -m training OUT.bin``.

The weights are part of the archive format. New ones need a new way of coding beside the old, which must keep its own.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from eigenlens.archive.coding.lossy import Group, Pictures, Recipe
from eigenlens.archive.coding.network import Network, random_weights
from eigenlens.archive.coding.steps import notch_of
from eigenlens.archive.coding.stream import Stream
from eigenlens.pca.passes import serial_blas
from training.sets import Maker

# For each kind of set: its share, the counts of eigen-images to draw from, and the chance of using neighbours.
_KINDS = (
    (Maker.unrelated, 0.34, (0,), 0.1),
    (Maker.specimens, 0.36, (0, 0, 0, 1), 0.9),
    (Maker.time_lapse, 0.2, (0, 1, 1, 1, 2), 0.4),
    (Maker.spectrum, 0.1, (2, 4, 6, 8), 0.2),
)
_AT_ONCE = 32  # sets, so that the network never settles on one
_RATE, _LAST_RATE = 2500, 30


def _coding(network: Network, random: np.random.Generator) -> Iterator[None]:
    """Code one set after another, and pause after each picture."""
    while True:
        make, _, counts, chance = _KINDS[random.choice(len(_KINDS), p=[kind[1] for kind in _KINDS])]
        maker = Maker(random)
        pictures = Pictures(maker.samples(make(maker)))
        notch = notch_of(2 ** (random.triangular(0.5, 4.2, 5.4) + pictures.colours.shift))
        recipe = Recipe(notch, int(random.choice(counts)), True, bool(random.random() < chance))
        group = Group(Stream(), maker.count, pictures.shape, recipe, pictures, network)
        for index in range(maker.count):
            group.code_picture(index, notch, notch)
            group.coder.keep()
            yield


def main() -> None:
    """Train, and write the weights."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--pictures", type=int, default=9000)
    arguments, random = parser.parse_args(), np.random.default_rng(0)
    network = Network.starting_at(random_weights(0), _RATE, taught=True)
    sets = [_coding(network, random) for _ in range(_AT_ONCE)]
    with serial_blas():
        for left in np.linspace(1, 0, arguments.pictures):
            network.set_rate(_LAST_RATE + round(_RATE * left**1.5))
            next(sets[random.integers(_AT_ONCE)])
    arguments.output.write_bytes(network.weights.astype("<i2").tobytes())


main()
