"""The formats and names under which tracks are written. The commands import this, so it imports nothing heavy."""

from pathlib import Path
from typing import Literal, TypeAlias

Format: TypeAlias = Literal["csv", "parquet", "mot", "dlc"]

FORMAT_SUFFIXES = {"csv": (".csv",), "parquet": (".parquet",), "mot": (".txt", ".csv"), "dlc": (".csv",)}
"""The endings that each format's files may have, the usual one first."""


def film_beside(report: Path) -> Path:
    """Return the name of a report's video, where that is too long to be inside it and no overlay can serve."""
    return report.with_suffix(".video.mp4")
