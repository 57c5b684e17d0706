"""Opening measurements, whoever wrote them. docs/sensing.md specifies the file."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

from eigenlens.errors import InputError
from eigenlens.media.arrays import ArrayArchive
from eigenlens.media.matlab import read_matlab
from eigenlens.media.paths import AnyPath
from eigenlens.sensing.measurements import Measurements

MEASUREMENT_SUFFIXES = (".npz", ".mat")

AnyMeasurements: TypeAlias = AnyPath | Measurements | Mapping[str, Any]


def load_measurements(source: AnyMeasurements) -> Measurements:
    """Open a .npz or .mat file of measurements, or take its arrays from a dictionary."""
    if isinstance(source, Measurements):
        return source
    if isinstance(source, Mapping):
        return Measurements(source)
    if not isinstance(source, str | PathLike):
        raise InputError(f"measurements must be a path or a dictionary of arrays, not {type(source).__name__}")
    path = Path(source)
    if path.suffix.lower() not in MEASUREMENT_SUFFIXES:
        raise InputError(f"{path}: measurements are a .npz or .mat file; `eigenlens measure` makes one from a video")
    if path.suffix.lower() == ".npz":
        return Measurements(ArrayArchive(path), str(path))
    arrays = read_matlab(path)
    if "order" not in arrays:
        raise InputError(
            f"{path}: order is missing, and the wrong one would pass every check; "
            f"save order = 'F' for MATLAB's column-major pixels and blocks, or 'C' for row-major ones"
        )
    return Measurements(arrays, str(path))
