import json

import pandas as pd
import pytest
import tifffile

from eigenlens import measure
from eigenlens.cli.main import main
from tests.sensing.match_scenes import panning


@pytest.fixture(autouse=True)
def video(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tifffile.imwrite("v.tif", panning(5), photometric="minisblack")
    tifffile.imwrite("still.tif", panning(1)[[0] * 5], photometric="minisblack")


def test_match(capsys):
    assert main(["match", "v.tif", "-o", "v.csv", "--report", "r.html", "--subpixel", "--json"]) == 0
    summary = json.loads(capsys.readouterr().out)
    assert (summary["frames"], summary["rows"], summary["measurements"]) == (4, len(pd.read_csv("v.csv")), 26)
    assert summary["study"][-1]["same_best"] == 1
    assert main(["match", "still.tif", "--report", "r.html", "--force"]) == 0
    assert "predicted exactly" in capsys.readouterr().out
    measure("v.tif", output="m.npz")
    assert main(["match", "m.npz", "--report", "m.html"]) == 0
    assert "12 blocks in 4 frames, by 26 of 256 measurements" in capsys.readouterr().out


def test_cloud(capsys):
    assert main(["cloud", "v.tif", "--frame", "3", "--at", "40,20", "--window", "2", "-o", "c.html", "--json"]) == 0
    summary = json.loads(capsys.readouterr().out)
    assert [summary[key] for key in ("frame", "reference", "left", "top", "candidates")] == [3, 2, 32, 16, 25]


@pytest.mark.parametrize(
    "line",
    [
        "match missing.mp4 -o v.csv",
        "match missing.npz -o v.csv",
        "match v.tif -o v.xlsx",
        "match v.tif --predicted v.tif --force",
        "match v.tif -o v.csv --window 129",
        "match v.tif -o v.csv --rate 0",
        "match v.tif -o v.csv --top 10 --window 1",
        "match v.tif -o v.csv --start 4",
        "match v.tif --report r.html --block 64 --window 64",
        "cloud v.tif -o c.pdf",
        "cloud m.npz -o c.html",
        "cloud v.tif -o c.html --frame 5",
        "cloud v.tif -o c.html --at 500,1",
    ],
)
def test_a_mistake_is_one_line_and_writes_nothing(line, capsys, tmp_path):
    assert main(line.split()) == 1
    (message,) = capsys.readouterr().err.splitlines()
    assert message.startswith("error: ")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["still.tif", "v.tif"]
