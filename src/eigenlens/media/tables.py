"""Writing tables."""

from pathlib import Path

import numpy as np
import pandas as pd

from eigenlens.media.output import written_whole

TABLE_SUFFIXES = (".csv",)

_BATCH_ROWS = 100_000


def write_table(path: Path, table: pd.DataFrame) -> None:
    """Write a table of numbers, with an empty cell for NaN."""
    with written_whole(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        file.write(",".join(table.columns) + "\n")
        for start in range(0, len(table), _BATCH_ROWS):
            columns = (_cells(column) for _, column in table.iloc[start : start + _BATCH_ROWS].items())
            file.write("\n".join(map(",".join, zip(*columns, strict=True))) + "\n")


def _cells(column: pd.Series) -> list[str]:
    """Spell each distinct number once, which for rounded values is three times as fast as `to_csv`."""
    codes, values = pd.factorize(column)
    return np.array([*map(str, values.tolist()), ""], object)[codes].tolist()
