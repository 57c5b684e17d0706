import json
import os
import shlex
import subprocess
import sys

import pandas as pd
import pytest

from eigenlens.cli.main import main
from tests.scenes import Scene, wandering


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run a command line in a folder that holds video.mp4. Returns the status, stdout, and stderr's lines."""
    monkeypatch.chdir(tmp_path)
    Scene(wandering(2, 40)).write("video.mp4")

    def run(line):
        status, printed = main(shlex.split(line)), capsys.readouterr()
        return status, printed.out, [line for line in printed.err.splitlines() if not line.startswith("note:")]

    return run


def files():
    return sorted(os.listdir())  # noqa: PTH208


def test_the_printed_settings_can_be_typed_back_in(run):
    status, summary, errors = run("track video.mp4 -o a.csv --overlay a.mp4 --start 0.1s --flip")
    assert (status, errors, files()) == (0, [], ["a.csv", "a.mp4", "video.mp4"])
    assert "2 tracks in 37 frames" in summary
    settings = next(line for line in summary.splitlines() if line.startswith("settings")).removeprefix("settings")
    assert run(f"track video.mp4 -o b.csv {settings}")[0] == 0
    pd.testing.assert_frame_equal(pd.read_csv("a.csv"), pd.read_csv("b.csv"))


def test_json_is_for_scripts(run):
    summary = json.loads(run("track video.mp4 -o a.csv --json --count 2")[1])
    assert (summary["tracks"], summary["rows"], summary["settings"]["polarity"]) == (2, 80, "dark")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("track missing.mp4 -o a.csv", "missing.mp4: there is no such file"),
        ("track . -o a.csv", "holds no images"),
        ("track video.mp4 -o a.txt", "must end in .csv"),
        ("track video.mp4 -o nowhere/a.csv", "there is no folder nowhere"),
        ("track video.mp4 -o a.csv --overlay ./video.mp4 --force", "is an input, which is never overwritten"),
        ("track video.mp4 -o a.csv --count many", "many"),
        ("track video.mp4 -o a.csv --threshold -3", "--threshold must be a number"),
        ("track video.mp4", "--output"),
        ("demo video.mp4", "can't be written"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_nothing(run, line, message):
    status, out, (error,) = run(line)
    assert (status > 0, out, files()) == (True, "", ["video.mp4"])
    assert error.startswith("error: ")
    assert message in error


def test_an_output_is_replaced_only_by_force_and_only_whole(run, tmp_path, monkeypatch):
    (tmp_path / "a.csv").write_text("earlier")
    assert "--force" in run("track video.mp4 -o a.csv")[2][0]

    def fill_the_disk(_):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr("eigenlens.media.tables._cells", fill_the_disk)
        assert run("track video.mp4 -o a.csv --force")[2] == ["error: a.csv: can't be written: No space left on device"]
    assert ((tmp_path / "a.csv").read_text(), files()) == ("earlier", ["a.csv", "video.mp4"])
    assert run("track video.mp4 -o a.csv --force")[0] == 0
    assert len(pd.read_csv("a.csv")) == 80


def test_finding_nothing_names_the_setting_to_try(run):
    status, _, (warning,) = run("track video.mp4 -o a.csv --overlay a.mp4 --threshold 250")
    assert status == 0
    assert warning.startswith("warning: video.mp4: no objects were found; try a --threshold below 250")


def test_help_loads_nothing_heavy():
    script = "import sys; from eigenlens.cli.main import main; main(['track', '--help']); print(*sys.modules)"
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert "--threshold" in printed
    assert not {"numpy", "numba", "av", "pandas"} & set(printed.split())


def test_saved_settings_give_the_same_table_and_typed_ones_win(run, tmp_path):
    assert run("track video.mp4 -o a.csv --flip --count 2 --save-settings s.toml")[0] == 0
    assert run("track video.mp4 -o b.csv --settings s.toml")[0] == 0
    assert (tmp_path / "a.csv").read_text() == (tmp_path / "b.csv").read_text()
    assert "camera" not in (tmp_path / "s.toml").read_text()
    used = json.loads(run("track video.mp4 -o c.csv --settings s.toml --flip=false --closing 2 --json")[1])["settings"]
    assert (used["count"], used["flip"], used["closing"]) == (2, False, 2)
    assert "is an input" in run("track video.mp4 --settings s.toml --save-settings s.toml --force")[2][0]


def test_a_channel_that_is_not_there_is_refused(run):
    assert "--channel" in run("track video.mp4 -o a.csv --channel 7")[2][0]


def test_a_preview_needs_no_table_and_tracks_nothing(run, monkeypatch):
    monkeypatch.delattr("eigenlens.api.track_job.track_scene")
    status, summary, _ = run("track video.mp4 --preview p.html --save-settings s.toml")
    assert (status, summary.split()[0], files()) == (0, "settings", ["p.html", "s.toml", "video.mp4"])
