"""Writing tables, as CSV or Parquet."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TextIO

import numpy as np
import pandas as pd

from eigenlens.extras import import_extra
from eigenlens.media.output import check_output, written_whole
from eigenlens.media.paths import AnyPath
from eigenlens.media.spreadsheet import as_cell, text_file

TABLE_SUFFIXES = (".csv", ".parquet")

_BATCH_CELLS = 1_500_000


def check_table(path: AnyPath, *, force: bool, inputs: Iterable[object] = ()) -> Path:
    """Do `check_output` for a table, and find out as early that its format's library is there."""
    path = check_output(path, TABLE_SUFFIXES, force=force, inputs=inputs)
    is_parquet(path)
    return path


def is_parquet(path: Path) -> bool:
    """Return whether the name asks for Parquet, and fail if that is not installed."""
    return path.suffix.lower() == ".parquet" and bool(import_extra("pyarrow", "parquet", f"{path}: Parquet"))


def write_table(path: Path, table: pd.DataFrame) -> None:
    """Write a table in the format that the name asks for. In CSV, a missing value is an empty cell."""
    if is_parquet(path):
        with written_whole(path) as draft, draft.open("wb") as stored:
            table.to_parquet(stored, index=False)
        return
    with text_file(path) as file:
        file.write(",".join(as_cell(str(name)) for name in table.columns) + "\n")
        write_lines(file, table)


def write_lines(file: TextIO, table: pd.DataFrame) -> None:
    """Write a table's rows as CSV, without a header."""
    batch = _BATCH_CELLS // table.shape[1] + 1
    for start in range(0, len(table), batch):
        file.write("\n".join(lines_of(table.iloc[start : start + batch])) + "\n")


def lines_of(table: pd.DataFrame) -> Iterator[str]:
    """Yield each row as a line of CSV, without its end."""
    return map(",".join, zip(*(_cells(column) for _, column in table.items()), strict=True))


def _cells(column: pd.Series) -> list[str]:
    """Spell each distinct value once, which for rounded numbers is three times as fast as `to_csv`."""
    codes, values = pd.factorize(column)
    spelled = map(str if pd.api.types.is_numeric_dtype(column) else _cell, values.tolist())
    return np.array([*spelled, ""], object)[codes].tolist()


def _cell(value: object) -> str:
    return str(value) if isinstance(value, int | float) else as_cell(str(value))
