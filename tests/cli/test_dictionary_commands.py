import json
import subprocess
import sys

import pandas as pd
import pytest
from PIL import Image

from eigenlens.cli.main import main
from tests.dictionary.samples import saved, smooth


@pytest.fixture(autouse=True)
def images(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    saved(tmp_path / "images", smooth(20))


def test_fit_and_apply(capsys):
    assert main(["fit", "images", "-o", "m.npz", "--method", "mpca", "--ranks", "4,3", "--resize", "8x12"]) == 0
    assert "4×3×3 coefficients" in capsys.readouterr().out
    assert main(["apply", "m.npz", "images/3.png", "images/1.png", "-o", "c.csv", "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == {"images": 2, "coefficients": [4, 3, 3], "written": ["c.csv"]}
    assert pd.read_csv("c.csv")["image"].tolist() == ["3.png", "1.png"]


def test_compare_writes_each_format(capsys):
    assert main(["compare", "images", "-o", "t.csv", "-o", "f.png", "--json"]) == 0
    assert len(json.loads(capsys.readouterr().out)["table"]) == len(pd.read_csv("t.csv"))
    with Image.open("f.png") as figure:
        assert figure.width > 1000
    assert main(["compare", "images"]) == 0
    assert "16 training and 4 held-out images" in capsys.readouterr().out


@pytest.mark.parametrize(
    "line",
    [
        "fit missing -o m.npz",
        "fit images/0.png -o m.npz",
        "fit images -o m.npz --method umpca --components 4",
        "fit images -o m.npz --components 21",
        "fit images -o m.pkl",
        "apply images/0.png images -o c.csv",
        "apply missing.npz images -o c.xlsx",
        "compare images --holdout 1",
        "compare images -o page.pdf",
    ],
)
def test_a_mistake_is_one_line_and_writes_nothing(line, capsys, tmp_path):
    assert main(line.split()) == 1
    (message,) = capsys.readouterr().err.splitlines()
    assert message.startswith("error: ")
    assert [path.name for path in tmp_path.iterdir()] == ["images"]


def test_help_imports_nothing_heavy():
    code = "import sys; from eigenlens.cli.main import main; main(['fit', '--help']); sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0
