import shutil
import subprocess
import sys
from pathlib import Path

import eigenlens

SCRIPT = """
from eigenlens.jit import announcing_compilation
from eigenlens.outer import answer
with announcing_compilation(lambda stage, done, total: print("compiling")):
    print(answer())
"""


def test_only_a_first_run_compiles_and_a_changed_helper_is_seen(tmp_path):
    package = tmp_path / "eigenlens"
    package.mkdir()
    for name in ("__init__.py", "jit.py", "progress.py"):
        shutil.copy(Path(eigenlens.__file__).with_name(name), package)
    (package / "outer.py").write_text(
        "from eigenlens.inner import value\nfrom eigenlens.jit import kernel\n@kernel\ndef answer(): return value()"
    )

    def run(value):
        (package / "inner.py").write_text(f"from eigenlens.jit import helper\n@helper\ndef value(): return {value}")
        command = [sys.executable, "-B", "-c", SCRIPT]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout.split()

    assert [run(1), run(1), run(2)] == [["compiling", "1"], ["1"], ["compiling", "2"]]
