import os
import shlex
from pathlib import Path

import pandas as pd
import pytest

import eigenlens
from eigenlens.api import demo as api
from eigenlens.cli.main import main
from eigenlens.report import car_park
from tests.pages import checked
from tests.scenes import score

FOLDER = "-my <b>'demo' é"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """The folder of a whole demo, under an awkward name, and the lines that it echoed."""
    lines = []
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("demo"))
        return eigenlens.demo(FOLDER, echo=lines.append).absolute().parent, lines


@pytest.mark.slow
def test_the_demo_finds_its_cars(run):
    tracks = eigenlens.read_tracks(run[0] / "tracks.csv")
    poses = [
        (n, i, *car.pose(n / car_park.RATE)) for n in range(car_park.FRAMES) for i, car in enumerate(car_park.CARS)
    ]
    truth = pd.DataFrame(
        [(n, i, at.real, at.imag, to) for n, i, at, to in poses], columns=["frame", "id", "x", "y", "heading_deg"]
    )
    result = score(tracks, truth[truth.x.between(0, car_park.WIDTH)], gate=48)
    assert (tracks["id"].nunique(), result.switches, result.flips) == (len(car_park.CARS), 0, 0)
    assert result.axis < 1.5


@pytest.mark.slow
def test_a_printed_command_makes_the_same_file_again(run, monkeypatch):
    folder, lines = run
    monkeypatch.chdir(folder.parent)
    (words,) = (shlex.split(line)[2:] for line in lines if line.startswith("$ eigenlens compress"))
    archive = (folder / "island.eig").read_bytes()
    (folder / "island.eig").unlink()
    assert main(words) == 0
    assert (folder / "island.eig").read_bytes() == archive


@pytest.mark.slow
def test_the_index_shows_the_commands_and_links_every_page(run, page):
    folder, lines = run
    with checked(page, folder / "index.html"):
        assert set(page.locator("kbd").all_text_contents()) == {line[2:] for line in lines if line.startswith("$ ")}
        assert "AVIF" in page.get_by_label("What compare printed").inner_text()
        assert page.evaluate("[...document.images].map((image) => image.naturalWidth > 0)") == [True] * 3
        links = {link.get_attribute("href") for link in page.get_by_role("link").all()}
    assert links | {"index.html"} == {path.name for path in folder.glob("*.html")}
    assert len(links) == 5


@pytest.mark.parametrize("name", ["index.html", "car-park.mp4", "pca.html", "island/mine.png", "restored/mine.png"])
def test_a_file_in_the_way_stops_it_before_anything_is_written(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    with pytest.raises(eigenlens.OutputError, match="--force"):
        eigenlens.demo(tmp_path)
    assert [path.read_text() for path in tmp_path.rglob("*") if path.is_file()] == ["mine"]


def test_a_command_that_fails_ends_it_with_that_commands_error(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(api, "write_material", lambda folder: None)
    monkeypatch.setattr(api, "_OTHERS", ("explain -o ./pca.html", "explain -o ./pca.txt"))
    monkeypatch.chdir(tmp_path)
    Path("cyclopts.py").write_text("raise SystemExit('a file of the user was imported')")
    Path("pca.html").write_text("earlier")
    assert main(["demo", os.curdir, "--force"]) == 1
    printed = capsys.readouterr()
    assert "$ eigenlens explain -o pca.html --force\nwrote" in printed.out
    assert printed.err.splitlines()[-1].startswith("error: pca.txt: the name must end in .html")
    assert not Path("index.html").exists()
