"""What the words given to ``--pick`` ask for."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from eigenlens.errors import OptionError

HUES = ("red", "orange", "yellow", "green", "cyan", "blue", "purple", "pink", "brown")
COLOURS = (*HUES, "black", "grey", "white")
SHAPES = ("person", "vehicle")

_SYNONYMS = {"gray": "grey", "silver": "grey", "violet": "purple", "magenta": "purple"}
_NUMBER = r"\s*(-?\d{1,9}(?:\.\d*)?)\s*"
_POINT = re.compile(rf"(?<![^\s,(])\(?{_NUMBER},{_NUMBER}\)?(?:@\s*(\d{{1,12}}))?(?![^\s,])")


class Point(NamedTuple):
    """A place in pixels, and the frame in which it is meant, if one is named."""

    x: float
    y: float
    frame: int | None


class Pick(NamedTuple):
    """An object must have one of the colours and one of the classes, and lie at one of the points."""

    colours: tuple[str, ...] = ()
    classes: tuple[str, ...] = ()
    points: tuple[Point, ...] = ()
    largest: bool = False

    @property
    def hues(self) -> tuple[str, ...]:
        """The colours, provided that none of them is black, grey or white."""
        return self.colours if set(self.colours) <= set(HUES) else ()

    @classmethod
    def of(cls, terms: Iterable[str]) -> "Pick":
        """Read terms, each of which may hold several.

        Examples
        --------
        >>> Pick.of(["largest red sports car", "40,60@3"])
        Pick(colours=('red',), classes=('sports car',), points=(Point(x=40.0, y=60.0, frame=3),), largest=True)
        """
        points, plain, classes = [], [], []
        for term in terms:
            if not term.strip(", "):
                raise OptionError(f"--pick must be a colour, largest, X,Y, X,Y@FRAME or a class, not {term!r}")
            points += [Point(float(x), float(y), int(at) if at else None) for x, y, at in _POINT.findall(term)]
            for phrase in _POINT.sub(",", term).casefold().split(","):
                words = phrase.split()
                while words and _SYNONYMS.get(words[0], words[0]) in (*COLOURS, "largest"):
                    plain.append(_SYNONYMS.get(words[0], words[0]))
                    del words[0]
                classes += [" ".join(words)] if words else []
        return cls(tuple(word for word in plain if word in COLOURS), tuple(classes), tuple(points), "largest" in plain)
