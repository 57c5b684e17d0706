"""What the network is shown of a coefficient's surroundings: a stack of planes, and the places read in it."""

from enum import IntEnum, auto
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from eigenlens.frames import Array

PAD = 2
UNIT_BITS = 5
"""The planes count in steps, with this many bits after the point."""


class Plane(IntEnum):
    """The planes, all of the band's size. A residual is a coefficient less its base."""

    # Signed, and each compared with the band's own surprises as they come.
    BASE = 0
    MEAN = auto()  # of the neighbours, less the base
    NEAREST = auto()  # neighbour, less the base
    EIGEN = auto()  # the eigen-images' guess, less the base
    UNDER = auto()  # the last plane's residual
    DEEPER = auto()  # that of the plane before it
    # Signed.
    SISTER = auto()  # the residual of the band before this one in its level
    ELDER = auto()  # that of the band before that
    ALONG = auto()  # the low-pass band's residual, differenced in x
    ACROSS = auto()  # and in y
    # Sizes.
    PARENT_SIZE = auto()
    SISTER_SIZE = auto()
    UNDER_SIZE = auto()
    PAST_SIZE = auto()  # the running mean over the pictures
    LAST_SIZE = auto()
    SPREAD = auto()  # of the neighbours about the base


GIVEN, COMPARED = len(Plane), Plane.SISTER.value
# Then come the local mean size of each of those; how well each of the compared ones agreed with the bands before; and
# what grows as the band is coded: that agreement within it, its residuals, its levels' sizes, and their local mean.
AROUND, AGREED = GIVEN, 2 * GIVEN
AGREEING = AGREED + COMPARED
OWN = AGREEING + COMPARED
OWN_SIZE, OWN_AROUND = OWN + 1, OWN + 2
WANTED = OWN + 3
"""The last plane holds the residuals that an encoder would like. The network never sees it."""


class Trait(IntEnum):
    """What is true of a whole band."""

    LOW = 0
    TURNED = auto()
    DIAGONAL = auto()
    FINEST = auto()
    FINE = auto()
    MIDDLE = auto()
    COARSE = auto()
    SECOND_PLANE = auto()  # or later
    THIRD_PLANE = auto()
    DICTIONARY = auto()  # it is of an eigen-image
    GUESSED = auto()  # from eigen-images
    ALIGNED = auto()  # neighbours have been
    FIRST = auto()  # of the pictures
    YOUNG = auto()
    ALWAYS = auto()


class View(NamedTuple):
    """A band as the network reads it: its planes, its `passes`, its `offsets`, and a 0 or 1 for each trait."""

    stack: Array
    places: Array
    ends: Array
    offsets: Array
    traits: Array


_CROSS = [(0, -1), (0, 1), (-1, 0), (1, 0)]
_RING = [*_CROSS, (-1, -1), (-1, 1), (1, -1), (1, 1)]
_FAR = [(2 * y, 2 * x) for y, x in _CROSS]
_HERE = [(0, 0)]

BASE_TAPS = 5
"""The first taps read the base, which can be far larger than what is left to predict."""


def _places(plane: int, places: list[tuple[int, int]]) -> list[tuple[int, int, int]]:
    return [(plane, y, x) for y, x in places]


def _taps(diagonal: bool) -> list[tuple[int, int, int]]:
    """Return the signed values that a residual is predicted from. Bands of detail in y are coded transposed."""
    sisters = [(0, 0), (0, 1)] if diagonal else [(0, 0), (0, 1), (-1, 0), (-1, 1)]
    return [
        *_places(Plane.BASE, _HERE + _CROSS),
        *((plane, 0, 0) for plane in (Plane.MEAN, Plane.NEAREST, Plane.EIGEN, Plane.DEEPER)),
        *_places(Plane.UNDER, _HERE + _CROSS),
        *_places(OWN, _RING + _FAR),
        *_places(Plane.SISTER, sisters),
        *_places(Plane.ELDER, [(0, 0), (1, 0)] if diagonal else []),
        *_places(Plane.ALONG, _HERE + _RING),
        *_places(Plane.ACROSS, [(0, 0), (-1, 0), (0, 1), (-1, 1)]),
    ]


_SIGNS = [(AGREED + plane, 0, 0) for plane in range(2 * COMPARED)]
_SIZES = [
    *((plane, 0, 0) for plane in range(2 * GIVEN)),
    *_places(OWN_SIZE, _RING + _FAR),
    *_places(OWN, _CROSS),
    *_places(OWN_AROUND, _HERE),
    *_places(Plane.ALONG, _CROSS[:2]),
    *_places(Plane.PAST_SIZE, _CROSS[2:]),
]
TAPS = len(_taps(False))
SIGNED = TAPS + len(_SIGNS)
READ = SIGNED + len(_SIZES)
"""The inputs that are read from the planes. The rest name the pass and the traits."""

# The pass in which each place of a 4×4 tile is coded. Places of one pass know nothing of each other.
_ORDER = np.array([[0, 3, 1, 3], [4, 2, 4, 2], [1, 3, 0, 3], [4, 2, 4, 2]])
PASSES = 5


@lru_cache(256)
def offsets(height: int, width: int, diagonal: bool) -> Array:
    """Return where each input lies in the flat stack, from a coefficient's place in the first plane."""
    stride = width + 2 * PAD
    return np.array(
        [(plane * (height + 2 * PAD) + y) * stride + x for plane, y, x in _taps(diagonal) + _SIGNS + _SIZES]
    )


@lru_cache(64)
def passes(height: int, width: int) -> tuple[Array, Array]:
    """Return a band's places in the order of coding, and where in that order each pass ends."""
    rows, columns = np.divmod(np.arange(height * width), width)
    numbers = _ORDER[rows % 4, columns % 4]
    places = (rows + PAD) * (width + 2 * PAD) + columns + PAD
    return places[np.argsort(numbers, kind="stable")], np.cumsum(np.bincount(numbers, minlength=PASSES))
