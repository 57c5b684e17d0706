from contextlib import ExitStack
from urllib.request import urlopen

import numpy as np
import pytest
from PIL import Image

from eigenlens import cloud, match, measure
from tests.pages import checked
from tests.sensing.match_scenes import panning

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("width", [1300, 360])]

HOSTILE = '<script>alert("\'$x^$")<!--.npy'


@pytest.fixture
def video(tmp_path):
    np.save(tmp_path / HOSTILE, panning(4, (64, 80), (0.6, -1.7)))
    return tmp_path / HOSTILE


@pytest.fixture
def visit(page, width):
    with ExitStack() as visits:
        yield lambda path: visits.enter_context(checked(page, path, width))


def drawn(page, side):
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
    return page.locator(f"canvas.side-{side}").evaluate("(canvas) => canvas.toDataURL()")


def test_the_cloud_turns_and_unfolds(page, visit, video, tmp_path):
    found = cloud(video, output=[tmp_path / "c.html", tmp_path / "c.png"], window=6)
    visit(tmp_path / "c.html")
    page.wait_for_selector("#count:has-text('26 of 256')")
    assert page.inner_text("h1").endswith(HOSTILE)
    assert drawn(page, 1) != drawn(page, 1)

    views = []
    for target, key in [
        ("#turning", "Space"),
        ("canvas.side-1", "ArrowLeft"),
        ("canvas.side-1", "+"),
        ("#joined", "Space"),
    ]:
        page.press(target, key)
        views.append(drawn(page, 1))
    page.drag_and_drop(
        "canvas.side-1", "canvas.side-1", source_position={"x": 9, "y": 99}, target_position={"x": 70, "y": 99}
    )
    assert len({*views, drawn(page, 1)}) == 5

    red, blue, size = drawn(page, 1), drawn(page, 2), page.locator("#stages").bounding_box()
    page.press("#step", "Home")
    assert f"M = 1 · R² = {found.agreement[0]:.2f}" in page.inner_text("#agreement")
    assert drawn(page, 1) == red
    assert drawn(page, 2) != blue
    page.press("#play", "Enter")
    page.wait_for_selector("#count:has-text('256 of 256')")
    page.wait_for_selector("#play:has-text('Play')")
    page.check("#overlaid")
    assert drawn(page, 1) != red
    assert page.locator("canvas.side-2").is_hidden()
    assert page.locator("#stages").bounding_box()["height"] <= size["height"]


def test_pointing_shows_the_block_and_its_place(page, visit, video, tmp_path):
    found = cloud(video, output=tmp_path / "c.html", window=6)
    page.emulate_media(reduced_motion="reduce")
    visit(tmp_path / "c.html")
    page.wait_for_selector("#rank:has-text('1 of 169')")

    def shown():
        dx, dy = map(int, page.inner_text("#offset").split(","))
        left, top, index = found.left + dx, found.top + dy, found.offsets.tolist().index([dx, dy])
        pixels = np.array(Image.open(urlopen(page.evaluate("candidate.toDataURL()"))))[..., 0].ravel()
        assert np.corrcoef(pixels, np.load(video)[0, top : top + 16, left : left + 16].ravel())[0, 1] > 0.9999
        assert page.inner_text("#place") == f"{left}, {top}"
        assert float(page.inner_text("#distance")) == pytest.approx(found.distances[index], rel=1e-3)
        return index

    page.press("#area", "ArrowRight")
    assert shown() == found.best + 1
    page.hover("#area", position={"x": 9, "y": 9})
    assert shown() == 0
    box = page.locator("canvas.side-2").bounding_box()
    for share in np.linspace(0.2, 0.8, 12):
        page.hover("canvas.side-2", position={"x": share * box["width"], "y": 0.45 * box["height"]})
    assert shown() != 0


def test_the_report_on_a_video(page, visit, video, tmp_path):
    found = match(video, report=tmp_path / "r.html")
    visit(tmp_path / "r.html")
    assert page.inner_text("h1").endswith(HOSTILE)
    assert page.locator(".plot .scatterlayer .trace").count() == 9
    fills = page.locator("#distortion .js-fill").evaluate_all("(all) => all.map((band) => band.style.fill)")
    assert set(fills) == {page.locator(".brand").evaluate("(brand) => getComputedStyle(brand).color")}
    assert f"{found.study.table.same_best[26]:.1%}" in page.inner_text(".used")
    page.press("#example", "End")
    assert page.input_value("#example") == f"Frame 3, {found.psnr[3]:.1f} dB"
    assert page.get_attribute("#earlier", "d").count("M") == 20
    page.press("#vectors", "Space")
    assert page.locator("#earlier").is_hidden()


def test_the_report_on_measurements(page, visit, video, tmp_path):
    match(measure(video, gop=3), report=tmp_path / "r.html")
    visit(tmp_path / "r.html")
    counts = [page.get_attribute(path, "d").count("M") for path in ("#earlier", "#later")]
    assert sum(counts) == 20
    assert min(counts) > 0
