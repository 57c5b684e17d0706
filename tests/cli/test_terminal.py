import os
import signal
import subprocess
import sys

import pytest

from eigenlens.cli.terminal import run_command

WRITER = """
import sys, time
from pathlib import Path
from eigenlens.cli.terminal import run_command
from eigenlens.media.output import written_whole

def command():
    with written_whole(Path("out.csv")) as draft:
        draft.write_text("half")
        print("writing", flush=True)
        time.sleep(float(sys.argv[1]))
        print("\\udcff×")

sys.exit(run_command(command))
"""


def started(folder, seconds, **more):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([sys.executable, "-c", WRITER, str(seconds)], cwd=folder, **pipes | more)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_signal_leaves_the_earlier_output(tmp_path, ending):
    (tmp_path / "out.csv").write_text("earlier")
    heeding = None if ending == signal.SIGKILL else lambda: signal.signal(ending, signal.SIG_DFL)
    with started(tmp_path, 60, preexec_fn=heeding) as process:
        process.stdout.readline()
        process.send_signal(ending)
        assert process.stderr.read() == b""
    assert (tmp_path / "out.csv").read_text() == "earlier"
    if ending != signal.SIGKILL:
        assert (process.returncode, os.listdir(tmp_path)) == (128 + ending, ["out.csv"])  # noqa: PTH208


def test_a_reader_that_has_gone_ends_the_command_quietly():
    script = "import sys; from eigenlens.cli.terminal import run_command as r; sys.exit(r(lambda: print(input())))"
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as process:
        process.stdout.close()
        assert process.communicate(b"result\n")[1] == b""
    assert process.returncode == 141


def test_any_name_can_be_printed_to_any_terminal(tmp_path):
    with started(tmp_path, 0, env=os.environ | {"PYTHONIOENCODING": "ascii"}) as process:
        assert process.communicate() == (b"writing\n\\udcff\\xd7\n", b"")


def test_a_stray_failure_is_one_line_that_a_terminal_does_not_obey(tmp_path, capsys):
    assert run_command((tmp_path / "a\x1b[2J\nb").read_text) == 1
    assert capsys.readouterr().err == f"error: {tmp_path}/a [2J b: No such file or directory\n"
