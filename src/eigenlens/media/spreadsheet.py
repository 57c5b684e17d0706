"""Writing CSV that a spreadsheet opens safely."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from eigenlens.frames import Array
from eigenlens.media.output import written_whole

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
# Also what ends a cell in other countries' spreadsheets, as a formula could begin after it.
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')


def as_text(label: str) -> str:
    """Return a label that a spreadsheet won't run as a formula: with an apostrophe in front, where it needs one."""
    return "'" + label if label.startswith(_FORMULA_STARTS) else label


def from_text(cell: str) -> str:
    """Undo `as_text`."""
    return cell[1:] if cell.startswith("'") and cell.startswith(_FORMULA_STARTS, 1) else cell


def as_cell(label: str) -> str:
    """Return a label as one cell of text, in quotes if it needs them."""
    return _quoted(label) if _NEEDS_QUOTES.search(label) else as_text(label)


def _quoted(label: str) -> str:
    return '"' + as_text(label).replace('"', '""') + '"'


@contextmanager
def text_file(path: Path) -> Iterator[TextIO]:
    """Open a file to write whole or not at all. Bytes of a file name in it that are no text are replaced."""
    with written_whole(path) as draft, draft.open("w", encoding="utf-8", errors="replace", newline="") as file:
        yield file


def write_rows(path: Path, header: Sequence[str], labels: Sequence[str], rows: Array) -> None:
    """Write a label and then its numbers on each line, with as many digits as float32 would keep."""
    numbers = ",".join(["%.9g"] * rows.shape[1]) + "\n"
    with text_file(path) as file:
        file.write(",".join(map(as_cell, header)) + "\n")
        for label, row in zip(labels, rows, strict=True):
            file.write(_quoted(label) + "," + numbers % tuple(row.tolist()))
