"""Writing tables."""

from pathlib import Path

import pandas as pd

from eigenlens.media.output import written_whole

TABLE_SUFFIXES = (".csv",)


def write_table(path: Path, table: pd.DataFrame) -> None:
    """Write a table of numbers, with an empty cell for NaN."""
    with written_whole(path) as draft:
        table.to_csv(draft, index=False, lineterminator="\n")
