"""What coding a group gives, whichever way it is coded."""

from dataclasses import dataclass, field

import numpy as np

from eigenlens.frames import Array
from eigenlens.jit import kernel


@dataclass(frozen=True)
class Coded:
    """A group's stream and each piece's errors; from the wavelet coder, also its steps and its dictionary's size."""

    data: bytes
    squared_errors: Array
    max_errors: Array
    notches: Array = field(default_factory=lambda: np.zeros(0))
    image_bytes: int = 0
    weight_bytes: int = 0


def bands_first(piece: Array) -> Array:
    """Return ``(height, width, bands)`` samples as int32 planes."""
    return piece.transpose(2, 0, 1).astype(np.int32, order="C")


@kernel
def differences(first: Array, second: Array) -> tuple[int, int]:
    """Return the sum of the squared differences between two sets of planes, and the largest difference."""
    squares = largest = 0
    ours, theirs = first.reshape(-1), second.reshape(-1)
    for index in range(len(ours)):
        difference = ours[index] - theirs[index]
        squares += difference * difference
        largest = max(largest, abs(difference))
    return squares, largest
