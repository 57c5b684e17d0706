"""The formats and names under which tracks are written. The commands import this, so it imports nothing heavy."""

from pathlib import Path
from typing import Literal, TypeAlias

Format: TypeAlias = Literal["csv", "parquet", "mot", "dlc"]

FORMAT_SUFFIXES = {"csv": (".csv",), "parquet": (".parquet",), "mot": (".txt", ".csv"), "dlc": (".csv",)}
"""The endings that each format's files may have, the usual one first."""


def film_of(report: Path, overlay: Path | None = None) -> Path:
    """Return the file that a report plays, if its video is too long to be inside it."""
    return overlay if overlay and overlay.suffix.lower() == ".mp4" else report.with_suffix(".video.mp4")
