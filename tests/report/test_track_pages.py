import json
import re
import shlex
from pathlib import Path
from urllib.request import urlopen

import numpy as np
import pytest
from PIL import Image

from eigenlens import EigenlensWarning, read_tracks, track
from eigenlens.cli.main import main
from eigenlens.media.sources import open_frames
from tests.pages import checked
from tests.scenes import Scene, driven

CROSSING = Scene([driven(40 + 60j, 25, [4] * 60), driven(40 + 180j, -25, [4] * 60)])
NAME = "-<img src=x onerror=alert(1)> it's $(a) #1"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def data_of(page):
    return json.loads(re.search(r'id="data">(.*?)</script>', Path(page).read_text())[1])


def ready(page):
    page.wait_for_selector("body[data-ready]")
    page.wait_for_function("video.readyState > 1 && !video.seeking")


def test_each_doubts_command_runs_as_a_shell_would_split_it():
    tracks = track(CROSSING, fps=20, output=f"{NAME}.csv", report="page.html", overlay="check.mkv")
    data = data_of("page.html")
    assert "<img src=x" not in Path("page.html").read_text()
    assert [frame.time for frame in open_frames("check.mkv")] == pytest.approx(np.arange(60) / 20)
    (remedy,) = (doubt[-1] for doubt in data["doubts"] if doubt[2] == "contact")
    assert main(shlex.split(f"{data['command']} {remedy}")[1:]) == 0
    assert read_tracks(f"{NAME}-fixed.csv").y[-2:].tolist() == tracks.y[-2:].tolist()[::-1]
    assert {path.suffix for path in Path().iterdir()} == {".csv", ".html", ".mkv"}


@pytest.mark.slow
def test_the_report_plays_seeks_and_keeps_in_step(page, tmp_path):
    video = CROSSING.write(tmp_path / f"{NAME}.mp4")
    tracks = track(video, start=5, scale=0.01, output="t.csv", report="page.html").in_pixels()
    with checked(page, tmp_path / "page.html"):
        ready(page)
        assert page.inner_text("h1") == f"Tracks in {NAME}.mp4"
        first = data_of("page.html")["doubts"][0][0]
        page.locator(".seek").first.press("Enter")
        assert page.evaluate("video.currentTime") == pytest.approx((first - 5 + 0.25) / 30, abs=1e-3)
        page.locator(".chart").first.press("Shift+ArrowRight")
        ready(page)
        assert page.input_value("#frame") == str(first + 10)
        dots = Image.open(urlopen(page.evaluate("dots.toDataURL()"))).resize(CROSSING.size)
        places = tracks.loc[tracks.frame == first + 10, ["x", "y"]].round().astype(int).to_numpy()
        assert [dots.getpixel(tuple(place))[3] for place in places] == pytest.approx([255, 255], abs=9)
        page.locator("#doubts input").first.check()
        assert page.inner_text("#together code").startswith("eigenlens fix t.csv -o t-fixed.csv --")
        page.click("#together button")
        page.click("#summary td button >> nth=1")
        assert page.input_value("#track") == "1"
        page.locator(".chart").first.press("Space")
        page.wait_for_function("video.ended && frame.value == 59")


@pytest.mark.slow
@pytest.mark.parametrize("overlay", [None, f"{NAME}.mp4"])
def test_a_long_video_lies_beside_the_page_and_its_rows_are_thinned(page, tmp_path, monkeypatch, overlay):
    monkeypatch.setattr("eigenlens.api.track_job._MOST_INSIDE", 0)
    monkeypatch.setattr("eigenlens.report.track_page._MOST_POINTS", 50)
    Path("run").mkdir()
    track(CROSSING, report="run/page.html", overlay=overlay and f"run/{overlay}")
    moved = Path("run").rename(tmp_path / "moved")
    assert {path.name for path in moved.iterdir()} == {"page.html", overlay or "page.video.mp4"}
    with checked(page, moved / "page.html", 1200):
        ready(page)
        assert page.evaluate("video.duration") == pytest.approx(2, abs=0.05)
        assert "one row in 3" in page.inner_text("main")


@pytest.mark.slow
def test_the_pages_of_a_video_with_nothing_in_it(page, tmp_path):
    with pytest.warns(EigenlensWarning, match="no objects"):
        track(Scene([], frames=3), report="page.html", preview="preview.html")
    with checked(page, tmp_path / "page.html"):
        ready(page)
    with checked(page, tmp_path / "preview.html"):
        assert "Frame 2: 0 objects" in page.inner_text("main")


@pytest.mark.slow
def test_the_preview_outlines_each_object_where_it_is(page, tmp_path):
    track(CROSSING, preview="page.html")
    with checked(page, tmp_path / "page.html"):
        first = page.locator("svg").first
        centres = "s => [...s.children].map(p => p.getBBox()).map(b => [b.x + b.width / 2, b.y + b.height / 2])"
        places = [[actor.places[0].real, actor.places[0].imag] for actor in CROSSING.actors]
        np.testing.assert_allclose(first.evaluate(centres), places, atol=2.5)
        first.hover()
        assert re.fullmatch(r"X,Y: 1(59|60),1(19|20)", page.inner_text("#place"))
        page.uncheck("#outlines")
        assert not first.is_visible()
