import shlex
import shutil
import subprocess
import sys

import pytest

import eigenlens
from eigenlens.cli.main import JOBS, main

COMMANDS = [command.__name__ for commands in JOBS.values() for command in commands]

HELPED = """
import sys
from eigenlens.cli.main import main
for words in [[], *([name] for name in sys.argv[1:])]:
    main([*words, "--help"])
sys.exit(" ".join({"av", "cv2", "numba", "numpy", "pandas", "PIL", "plotly", "scipy"} & set(sys.modules)) or None)
"""


def test_help_imports_nothing_heavy():
    helped = subprocess.run([sys.executable, "-c", HELPED, *COMMANDS], capture_output=True, text=True)
    assert (helped.returncode, helped.stderr) == (0, "")


def test_help_describes_every_command(capsys):
    assert main(["--help"]) == 0
    lines = [line.strip("│ ").split(maxsplit=1) for line in capsys.readouterr().out.splitlines()]
    assert {line[0] for line in lines if len(line) == 2} >= set(COMMANDS)


def test_every_command_is_a_function_of_the_same_name():
    assert set(COMMANDS) - set(eigenlens.__all__) == {"completion"}


@pytest.mark.skipif(not shutil.which("bash"), reason="bash is not on the PATH")
@pytest.mark.parametrize(
    ("typed", "offered"),
    [("ext", ["extract"]), ("compress a --los", ["--lossless"]), ("recover a --method b", ["best"])],
)
def test_bash_completes_commands_options_and_choices(capsys, typed, offered):
    assert main(["completion", "bash"]) == 0
    line = f"eigenlens {typed}"
    press_tab = f"""
        COMP_LINE={shlex.quote(line)} COMP_POINT={len(line)} COMP_WORDS=({line}) COMP_CWORD={line.count(" ")}
        $(complete -p eigenlens | sed 's/.*-F \\([^ ]*\\).*/\\1/')
        echo "${{COMPREPLY[@]}}"
    """
    shell = subprocess.run(["bash"], input=capsys.readouterr().out + press_tab, capture_output=True, text=True)
    assert shell.stdout.split() == offered
