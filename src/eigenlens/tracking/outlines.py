"""What the words given to ``--arena`` and ``--wells`` describe."""

import math
import re
from typing import NamedTuple

from eigenlens.errors import OptionError

MAX_ARENAS = 5000
"""The most arenas or wells in a picture."""

_FORMS = {"rect": "rect:X,Y,WIDTH,HEIGHT", "circle": "circle:X,Y,RADIUS", "polygon": "polygon:X,Y,X,Y,X,Y,..."}
_OUTLINE = re.compile(r"\s*(?:(rect|circle|polygon)(?:angle)?\s*[:\s])?([-+\d.,;\s]*)", re.IGNORECASE)
_GRID = re.compile(r"\s*(\d{1,4})\s*[x×,]\s*(\d{1,4})\s*", re.IGNORECASE)
_FURTHEST = 1e6  # pixels


class Outline(NamedTuple):
    """A rect, circle or polygon, and the numbers that follow its name."""

    kind: str
    numbers: tuple[float, ...]


def read_outline(text: str) -> Outline | None:
    """Return the outline that `text` describes, or None if it can only be a file's name.

    Examples
    --------
    >>> read_outline("circle:50,60,20"), read_outline("arena.png")
    (Outline(kind='circle', numbers=(50.0, 60.0, 20.0)), None)
    """
    match = _OUTLINE.fullmatch(text)
    if not match and text.partition(":")[0].casefold() not in _FORMS:
        return None
    try:
        numbers = tuple(map(float, re.findall(r"[^,;\s]+", match[2] if match else "")))
    except ValueError:
        numbers = ()
    kind = (match and match[1]) or {3: "circle", 4: "rect"}.get(len(numbers), "polygon")
    outline = Outline(kind.casefold(), numbers)
    if not _is_sound(outline):
        raise OptionError(f"--arena must be {', '.join(_FORMS.values())} or a mask's file, not {text!r}")
    return outline


def _is_sound(outline: Outline) -> bool:
    kind, numbers = outline
    if any(abs(number) > _FURTHEST for number in numbers):
        return False
    if kind == "polygon":
        return len(numbers) >= 6 and len(numbers) % 2 == 0
    return len(numbers) == (3 if kind == "circle" else 4) and min(numbers[2:]) > 0


def read_grid(text: object) -> tuple[int, int]:
    """Return the rows and columns of a grid given as ``4x6``."""
    match = _GRID.fullmatch(text) if isinstance(text, str) else None
    if not match or not 0 < math.prod(map(int, match.groups())) <= MAX_ARENAS:
        raise OptionError(f"--wells must be ROWSxCOLUMNS, such as 4x6, with 1 to {MAX_ARENAS:,} wells, not {text!r}")
    return int(match[1]), int(match[2])
