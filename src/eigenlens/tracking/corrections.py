"""Corrections to a table of tracks, as users name them: ``--swap 1,2@100-250``."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import Literal, TypeAlias

from eigenlens.errors import OptionError

Action: TypeAlias = Literal["flip", "swap", "join", "drop"]
Named: TypeAlias = int | str | Iterable[int | str | Iterable[int]] | None
"""Ids, text such as ``"1,2@100-250"``, or a list of those."""

ENDLESS = 2**62

_TEXT = re.compile(
    r"(?P<ids>\d{1,15}(\s*,\s*\d{1,15})*)(\s*@\s*(?P<first>\d{1,15})?\s*[-–]\s*(?P<last>\d{1,15})?)?", re.ASCII
)
_EXAMPLES = {"flip": "3", "swap": "1,2", "join": "1,5", "drop": "7"}


@dataclass(frozen=True)
class Correction:
    """Something to do to the rows of `ids` from the frame `first` to the frame `last`, both included."""

    action: Action
    ids: tuple[int, ...]
    first: int = 0
    last: int = ENDLESS

    def __post_init__(self) -> None:
        if len(set(self.ids)) < len(self.ids):
            raise OptionError(f"{self}: names an id twice")
        if (self.action == "swap" and len(self.ids) != 2) or (self.action == "join" and len(self.ids) < 2):
            raise OptionError(f"{self}: needs two ids, as in --{self.action} {_EXAMPLES[self.action]}")
        if self.last < self.first:
            raise OptionError(f"{self}: the last frame comes before the first")

    def __str__(self) -> str:
        frames = f"@{self.first}-{self.last if self.last < ENDLESS else ''}"
        return f"--{self.action} {','.join(map(str, self.ids))}{frames if frames != '@0-' else ''}"


def corrections_of(action: Action, named: Named, frames: range) -> list[Correction]:
    """Return the corrections that an option names. Those that name no frames of their own get `frames`."""
    if named is None:
        return []
    if isinstance(named, Iterable) and not isinstance(named, str):
        named = list(named)
        if not all(isinstance(item, Integral) for item in named) or not named:
            return [correction for item in named for correction in corrections_of(action, item, frames)]
        named = ",".join(map(str, named))
    parts = _TEXT.fullmatch(str(named).strip())
    if not parts:
        like = _EXAMPLES[action]
        raise OptionError(
            f"--{action} must be like {like} for all frames, {like}@100-250 for some, "
            f"or {like}@100- from one on, not {named!r}"
        )
    ids = tuple(map(int, parts["ids"].split(",")))
    if "@" not in parts[0]:
        return [Correction(action, ids, frames.start, frames.stop - 1 if frames.stop < ENDLESS else ENDLESS)]
    return [Correction(action, ids, int(parts["first"] or 0), int(parts["last"] or ENDLESS))]
