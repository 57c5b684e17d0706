"""How images are cut into the pieces that groups hold."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from eigenlens.frames import Array

MOST_SAMPLES = 1 << 24
"""What one group may hold. It bounds the memory of coding, and the loss from damage."""
MOST_PIECES = 1024
"""Pieces in one group. The search for alike pieces grows with the square of this."""
MOST_BANDS = 4
"""Bands in one piece. An image with more is cut into single bands, which predict each other as images do."""


class Form(NamedTuple):
    """The size and kind of an image, or of a piece of one."""

    height: int
    width: int
    bands: int
    dtype: str
    """uint8, int8, uint16 or int16."""
    exact: bool = False
    """Whether loss is barred, as it is for palette indices."""

    @property
    def samples(self) -> int:
        """The number of samples."""
        return self.height * self.width * self.bands


class Images(Protocol):
    """Images that can be read in any order, from several threads, and after pickling."""

    @property
    def forms(self) -> Sequence[Form]:
        """The form of each image."""

    def read(self, index: int) -> Array:
        """Return one image's samples, of the shape ``(height, width, bands)``."""


class Piece(NamedTuple):
    """Where a piece lies: the image, and its first row, column and band there."""

    image: int
    top: int
    left: int
    band: int

    def window(self, form: Form) -> tuple[slice, slice, slice]:
        """Return the slices that cut this piece, of the given form, from its image."""
        return (
            slice(self.top, self.top + form.height),
            slice(self.left, self.left + form.width),
            slice(self.band, self.band + form.bands),
        )


@dataclass(frozen=True)
class Layout:
    """What one group holds: pieces of one form, in the order in which they are coded."""

    form: Form
    pieces: tuple[Piece, ...]
