"""Writing labelled rows of numbers as CSV that a spreadsheet opens safely."""

import csv
from collections.abc import Sequence
from pathlib import Path

from eigenlens.frames import Array
from eigenlens.media.output import written_whole

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def as_text(label: str) -> str:
    """Return a label that a spreadsheet won't run as a formula: with an apostrophe in front, where it needs one."""
    return "'" + label if label.startswith(_FORMULA_STARTS) else label


def write_rows(path: Path, header: Sequence[str], labels: Sequence[str], rows: Array) -> None:
    """Write a label and then its numbers on each line, with as many digits as float32 would keep."""
    numbers = ",".join(["%.9g"] * rows.shape[1]) + "\n"
    with written_whole(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerow(header)
        for label, row in zip(labels, rows, strict=True):
            file.write('"' + as_text(label).replace('"', '""') + '",' + numbers % tuple(row.tolist()))
