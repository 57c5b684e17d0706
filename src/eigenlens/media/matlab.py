"""Reading MATLAB's .mat files. SciPy's reader crashes on some damaged ones, so it runs in a process of its own."""

import math
import os
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from eigenlens.errors import EigenlensError, InputError
from eigenlens.frames import Array
from eigenlens.media.arrays import ArrayArchive, write_arrays
from eigenlens.media.paths import input_path

MAX_NUMBERS = 2**30
"""The most numbers that a .mat file may hold, as all are read at once."""

_NO_ARRAYS = ("cell", "struct", "object", "function", "opaque", "unknown")
_DAMAGED = "is damaged, or is no .mat file"


def read_matlab(path: Path) -> dict[str, Array]:
    """Return the numbers and texts in a MATLAB file, with sparse matrices made dense."""
    with tempfile.TemporaryDirectory() as folder:
        converted = Path(folder, "converted.npz")
        command = [sys.executable, "-P", "-m", __name__, str(input_path(path).absolute()), str(converted)]
        same_imports = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "PYTHONUTF8": "1"}
        child = subprocess.run(command, env=same_imports, capture_output=True, encoding="utf-8", errors="replace")
        if child.returncode:
            raise InputError(f"{path}: {' '.join(child.stdout.split()) or _DAMAGED:.300}")
        with closing(ArrayArchive(converted)) as arrays:
            return dict(arrays)


def _convert(path: Path, converted: Path) -> None:
    from scipy.io import matlab

    with path.open("rb") as file:
        if matlab.matfile_version(file)[0] == 2:
            raise InputError("is in MATLAB's HDF5 format, version 7.3; save it again with the option '-v7'")
        sizes = {name: math.prod(shape) for name, shape, kind in matlab.whosmat(file) if kind not in _NO_ARRAYS}
        if sum(sizes.values()) > MAX_NUMBERS:
            raise InputError(f"holds {sum(sizes.values()):,} numbers, past the limit of {MAX_NUMBERS:,}; use .npz")
        variables = matlab.loadmat(file, variable_names=list(sizes))
    write_arrays(converted, ((name, _dense(variables[name])) for name in sizes if not name.startswith("_")))


def _dense(value: Any) -> Array:
    return value.toarray() if hasattr(value, "toarray") else np.asarray(value)


if __name__ == "__main__":
    try:
        _convert(*map(Path, sys.argv[1:]))
    except Exception as error:  # SciPy raises all kinds
        print(error if isinstance(error, EigenlensError) else f"{_DAMAGED}: {error}")
        sys.exit(1)
