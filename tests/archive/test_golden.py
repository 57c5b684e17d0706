"""Archives written by released versions decode to the same pixels, on any processor. Never write them again."""

import hashlib
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import eigenlens
from tests.archive.coding import similar

GOLDEN = Path(__file__).parent / "golden"
DIGESTS = json.loads((GOLDEN / "digests.json").read_text())
SOURCES = {
    "time-lapse": similar.time_lapse,
    "unrelated": lambda: similar.unrelated(3, 37, 45),
    "spectrum": similar.spectrum,
    "drifting": similar.drifting,
}
NAMES = [pytest.param(name, marks=[pytest.mark.slow] if "best" in name else []) for name in DIGESTS]


def digest(path):
    archive = eigenlens.open_archive(path)
    return hashlib.sha256(b"".join(archive[at].astype("<i4").tobytes() for at in range(len(archive)))).hexdigest()


@pytest.mark.parametrize("name", NAMES)
def test_a_golden_archive_keeps_its_pixels_and_its_promise(name):
    assert digest(GOLDEN / name) == DIGESTS[name]
    eigenlens.verify(GOLDEN / name, against=SOURCES[name.split("_")[1]]())


@pytest.mark.slow
@pytest.mark.parametrize(
    "machine",
    [
        {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": "", "OPENBLAS_CORETYPE": "Prescott"},
        {
            "OPENBLAS_CORETYPE": "Nehalem",
            "NPY_DISABLE_CPU_FEATURES": " ".join(np._core._multiarray_umath.__cpu_dispatch__),
        },
    ],
)
def test_other_processors_decode_the_same(machine):
    program = f"from {__name__} import *; print(json.dumps({{name: digest(GOLDEN / name) for name in DIGESTS}}))"
    run = subprocess.run(
        [sys.executable, "-c", program],
        env=os.environ | machine,
        cwd=GOLDEN.parents[2],
        capture_output=True,
        check=True,
    )
    assert json.loads(run.stdout) == DIGESTS
