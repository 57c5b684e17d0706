"""The formats in which tracks are written. The commands import this, so it imports nothing heavy."""

from typing import Literal, TypeAlias

Format: TypeAlias = Literal["csv", "parquet", "mot", "dlc"]

FORMAT_SUFFIXES = {"csv": (".csv",), "parquet": (".parquet",), "mot": (".txt", ".csv"), "dlc": (".csv",)}
"""The endings that each format's files may have, the usual one first."""
