import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import eigenlens

SCRIPT = """
from eigenlens.jit import announcing_compilation
from eigenlens.outer import answer
with announcing_compilation(lambda stage, done, total: print("compiling")):
    print(answer())
"""


@pytest.fixture
def run(tmp_path):
    """Give a function that runs a kernel of a small package, whose helper returns `value`."""
    package = tmp_path / "eigenlens"
    package.mkdir()
    for name in ("__init__.py", "__init__.pyi", "jit.py", "progress.py"):
        shutil.copy(Path(eigenlens.__file__).with_name(name), package)
    (package / "outer.py").write_text(
        "from eigenlens.inner import value\nfrom eigenlens.jit import kernel\n@kernel\ndef answer(): return value()"
    )

    def run(value):
        (package / "inner.py").write_text(f"from eigenlens.jit import helper\n@helper\ndef value(): return {value}")
        command = [sys.executable, "-B", "-c", SCRIPT]
        home = {"HOME": str(tmp_path / "home"), "XDG_CACHE_HOME": str(tmp_path / "home")}
        return subprocess.check_output(command, cwd=tmp_path, env=home, text=True).split()

    return run


@pytest.mark.slow
def test_only_a_first_run_compiles_and_a_changed_helper_is_seen(run):
    assert [run(1), run(1), run(2)] == [["compiling", "1"], ["1"], ["compiling", "2"]]


@pytest.mark.slow
def test_a_cache_that_cannot_be_written_or_read_costs_only_time(run, tmp_path):
    (tmp_path / "eigenlens/__pycache__").touch()  # which, unlike permissions, stops root too
    (tmp_path / "home").touch()
    assert run(1) == ["compiling", "1"]
    (tmp_path / "home").unlink()
    assert [run(1), run(1), run(2)] == [["compiling", "1"], ["1"], ["compiling", "2"]]
    for index in tmp_path.rglob("*.nbi"):
        index.write_bytes(b"")
    assert [run(2), run(2)] == [["compiling", "2"], ["2"]]
