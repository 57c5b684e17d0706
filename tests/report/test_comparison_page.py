import numpy as np
import pytest

from eigenlens import compare
from tests.dictionary.samples import saved, smooth

HOSTILE = '<script>alert("\'x")<!--'


@pytest.mark.parametrize(
    "images",
    [np.zeros((3, 1, 1), np.uint8), smooth(3), smooth(6, (5, 400)) - 1e3, smooth(9, (6, 6, 7)).astype(np.uint16)],
    ids=["constant", "few", "wide and negative", "bands"],
)
def test_odd_sets_still_get_a_page_and_a_figure(images, tmp_path):
    compare(images, output=[tmp_path / "page.html", tmp_path / "figure.svg"])
    assert (tmp_path / "page.html").read_text(encoding="utf-8").count('src="data:image/') > 5
    assert "held-out" in (tmp_path / "figure.svg").read_text(encoding="utf-8")


@pytest.mark.slow
@pytest.mark.parametrize("width", [1200, 360])
def test_the_page_works_offline_and_by_keyboard(page, tmp_path, width):
    names = [f"{place}{HOSTILE}.png" for place in range(40)]
    found = compare(saved(tmp_path / HOSTILE, smooth(40), names), output=tmp_path / "page.html")
    trouble = []
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or trouble.append(request.url))
    page.set_viewport_size({"width": width, "height": 800})
    page.goto((tmp_path / "page.html").as_uri())

    assert page.inner_text("h1") == f"Dictionaries for {HOSTILE}"
    assert page.inner_text("#original span") == found.held_out[0]
    assert page.inner_text("#vector .psnr") == f"{found.galleries['vector'].psnr[25][0]:.1f} dB"
    before = page.get_attribute("#vector img", "src")
    page.press("#step", "Home")
    assert page.inner_text("#mpca .size") == "ranks 1×1×3"
    assert page.get_attribute("#vector img", "src") != before
    page.press("#step", "End")
    page.press("#example", "End")
    assert page.inner_text("#vector .psnr") == "exact"
    assert page.inner_text("#umpca .size") == "3 components"
    assert page.locator(".plot .scatterlayer .trace").count() == 6 * 5 + 4
    assert page.locator("#sizes .best").count() == len(found.file_sizes.at_psnr)
    assert page.evaluate("[...document.images].every(image => image.src.startsWith('data:'))")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert not trouble
