import json
import os
import shutil
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import pandas as pd
import pytest

from eigenlens import EigenlensWarning, OutputError, read_tracks, track
from eigenlens.cli.main import main
from tests.scenes import Scene, wandering


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips")
    for name, frames in {"a": 12, "b": 14}.items():
        Scene(wandering(1, frames, (160, 120)), (160, 120)).write(folder / f"{name}.mp4")
    return folder


@pytest.fixture(autouse=True)
def here(clips, tmp_path, monkeypatch):
    shutil.copytree(clips, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def run(*videos, **options):
    return track(list(videos or ["a.mp4", "b.mp4"]), output="out", on_outcome=lambda _: None, **options)


def statuses(*videos, **options):
    return [outcome.status for outcome in run(*videos, **options)]


def copy(source, name):
    Path(name).parent.mkdir(exist_ok=True)
    return shutil.copy(source, name)


def test_a_failure_stops_nothing_and_is_tried_again(capsys):
    Path("bad.mp4").write_text("no video")
    line = ["track", "a.mp4", "bad.mp4", "gone.mp4", "-o", "out", "b.mp4"]
    assert main(line) == 1
    printed = capsys.readouterr()
    assert "2 tracked, 0 skipped, 2 failed" in printed.out
    assert "error: bad.mp4: " in printed.err
    pd.testing.assert_frame_equal(read_tracks("out/b.csv"), pd.DataFrame(track("b.mp4")))
    copy("a.mp4", "bad.mp4"), copy("a.mp4", "gone.mp4")
    assert main([*line, "--json"]) == 0
    outcomes = json.loads(capsys.readouterr().out)["videos"]
    assert [outcome["status"] for outcome in outcomes] == ["skipped", "tracked", "tracked", "skipped"]


def test_in_python_a_failure_warns():
    with pytest.warns(EigenlensWarning, match="gone.mp4"):
        failed, tracked = track(["gone.mp4", Path("a.mp4")], output="out", format="mot")
    assert (failed.status, tracked.tracks, tracked.frames, tracked.outputs) == (
        "failed",
        1,
        12,
        {"output": Path("out/a.txt")},
    )


@pytest.mark.parametrize(("options", "cause"), [({"count": 1}, "--count"), ({"format": "dlc"}, "--format")])
def test_results_of_other_settings_are_neither_passed_off_nor_replaced(options, cause):
    run("a.mp4", threshold=40)
    before = Path("out/a.csv").read_bytes()
    assert statuses("a.mp4", threshold=40.0) == ["skipped"]
    (outcome,) = run("a.mp4", threshold=40, **options)
    assert f"was made with another {cause};" in outcome.error
    assert Path("out/a.csv").read_bytes() == before
    assert statuses("a.mp4", force=True, **options) + statuses("a.mp4", **options) == ["tracked", "skipped"]


def test_a_changed_input_is_not_finished():
    run()
    copy("b.mp4", "a.mp4")
    changed, same = run()
    assert ("before its input changed" in changed.error, same.status) == (True, "skipped")


def test_a_stopped_run_keeps_what_is_whole_and_vouches_for_nothing_else():
    def stop_at(wanted):
        def progress(stage, *_):
            if stage == wanted:
                raise KeyboardInterrupt

        return progress

    with pytest.raises(KeyboardInterrupt):
        run(overlay="check.mp4", progress=stop_at("b: drawing"))
    Path("out/b.csv").write_text("edited")
    assert statuses(overlay="check.mp4") == ["skipped", "tracked"]
    assert (Path("out/b.csv").read_text(), Path("out/b.check.mp4").exists()) == ("edited", True)
    with pytest.raises(KeyboardInterrupt):
        run(count=1, force=True, progress=stop_at("a: tracking"))
    assert statuses("a.mp4", count=1) == ["failed"]


def test_equal_stems_get_names_of_their_own_and_keep_them():
    videos = [copy("a.mp4", "one/v.mp4"), copy("b.mp4", "two/V.mp4"), copy("b.mp4", "two/V.mov")]
    names = [outcome.outputs["output"].name for outcome in run(*videos, "./one/v.mp4")]
    assert names == ["one-v.csv", "two-V-mp4.csv", "V-mov.csv"]
    assert [(outcome.status, outcome.outputs["output"].name) for outcome in run(videos[0])] == [("skipped", names[0])]
    run("a.mp4")
    (later,) = run(copy("b.mp4", "two/a.mp4"))
    assert (len(read_tracks("out/a.csv")), len(read_tracks(later.outputs["output"]))) == (12, 14)


def test_a_file_from_elsewhere_is_left_alone():
    Path("out").mkdir()
    Path("out/a.csv").write_text("mine")
    assert (statuses(), Path("out/a.csv").read_text()) == (["failed", "tracked"], "mine")


def test_one_match_of_a_pattern_goes_to_the_folder_and_outputs_are_no_inputs(capsys):
    options = ["-o", ".", "--overlay", "check.mp4", "--save-settings", "used"]
    assert main(["track", "a.mp4", *options]) == 0
    assert main(["track", *sorted(map(str, Path().glob("*.mp4"))), *options]) == 0
    assert "1 tracked, 1 skipped" in capsys.readouterr().out
    assert sorted(os.listdir("used")) == ["a.settings.toml", "b.settings.toml"]  # noqa: PTH208


@pytest.mark.parametrize("options", [{"output": "all.csv"}, {"output": "a.mp4"}, {"output": "out", "report": "r.pdf"}])
def test_what_would_fail_for_all_is_refused_at_once(options):
    with pytest.raises(OutputError):
        track(["a.mp4", "b.mp4"], **options)


def test_an_executor_gives_the_same_files_and_shares_the_records():
    with ThreadPoolExecutor(2) as pool:
        assert statuses("a.mp4", "gone.mp4", "b.mp4", cluster=pool) == ["tracked", "failed", "tracked"]
        pd.testing.assert_frame_equal(read_tracks("out/a.csv"), pd.DataFrame(track("a.mp4", cluster=pool)))
    assert statuses() == ["skipped", "skipped"]


@pytest.mark.slow
def test_workers_in_another_folder_find_the_files():
    with ProcessPoolExecutor(1, get_context("spawn"), os.chdir, ["/"]) as pool:
        assert statuses(cluster=pool, report="report.html") == ["tracked", "tracked"]
        assert track("a.mp4", cluster=pool).settings == track("a.mp4").settings
    assert "fix out/a.csv -o out/a-fixed.csv" in Path("out/a.report.html").read_text()
