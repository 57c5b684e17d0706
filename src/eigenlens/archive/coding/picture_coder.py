"""What a group asks of the coder of its pictures."""

from typing import Any, Protocol

from eigenlens.archive.coding.stream import Stream
from eigenlens.frames import Array


class PictureCoder(Protocol):
    """Codes a group's eigen-images and then its pictures, in turn. What it learns from one serves the next."""

    def code(self, stream: Stream, residual: Array, guess: Array | None, step: int) -> Array:
        """Code what a guess at a picture's coefficients leaves over, and return the picture in a form of its own.

        For an eigen-image, that form is the coefficients as decoded.
        """

    def planes(self, coded: Array) -> Array:
        """Return the planes of a picture that `code` gave, which is used up."""

    def keep(self) -> None:
        """Settle on the picture just coded."""

    def end_dictionary(self) -> None:
        """Go on from the eigen-images to the pictures."""

    def mark(self) -> Any:
        """Return what `rewind` needs to undo `code`."""

    def rewind(self, mark: Any) -> None:
        """Unlearn what came since a mark."""
