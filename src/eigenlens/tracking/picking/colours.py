"""The everyday name of a colour, and of an object that has several."""

import cv2
import numpy as np

from eigenlens.frames import Array
from eigenlens.tracking.picking.terms import COLOURS, HUES

_WHEEL = {"red": 15, "orange": 42, "yellow": 68, "green": 165, "cyan": 195, "blue": 258, "purple": 312, "pink": 338}
"""The hue in degrees at which each colour ends. Red begins again after pink."""

_LEAST_SATURATION, _LEAST_CHROMA = 0.25, 0.11  # below either, a colour is black, grey or white
_BLACK, _WHITE = 0.27, 0.8  # of full brightness
_PALE, _DIM = (
    0.42,
    0.62,
)  # the saturation below which a light red is pink, and the brightness below which orange is brown
_HUE_WORTH = 3.0  # a red car is red though its windows, tyres and shadow take more room
_WHITE_WORTH = 1.5  # shade makes grey of white, and nothing makes white of grey


def colour_numbers(rgb: Array) -> Array:
    """Return for each of ``(n, 3)`` RGB bytes the place of its name in `COLOURS`."""
    hue, saturation, value = cv2.cvtColor(rgb[None] / np.float32(255), cv2.COLOR_RGB2HSV)[0].T
    number = COLOURS.index
    named = np.array([*map(number, _WHEEL), number("red")])[np.searchsorted(list(_WHEEL.values()), hue)]
    named[(named == number("red")) & (saturation < _PALE) & (value > _DIM)] = number("pink")
    named[(named == number("orange")) & (value < _DIM)] = number("brown")
    plain = (saturation < _LEAST_SATURATION) | (saturation * value < _LEAST_CHROMA)
    return np.where(plain, number("black") + (value > _BLACK) + (value > _WHITE), named)


def of_colour(rgb: Array, names: tuple[str, ...]) -> Array:
    """Return whether each of ``(n, 3)`` RGB bytes has one of these colours."""
    return np.isin(COLOURS, names)[colour_numbers(rgb)]


def colour_votes(rgb: Array) -> Array:
    """Return how much an object with these pixels deserves each of `COLOURS`, from 0 to 1."""
    worth = [_HUE_WORTH if name in HUES else _WHITE_WORTH if name == "white" else 1 for name in COLOURS]
    votes = np.bincount(colour_numbers(rgb), minlength=len(COLOURS)) * worth
    return votes / votes.sum()
