import numpy as np
import pytest

import eigenlens
from eigenlens.media.sources import open_frames
from tests.scenes import Scene, driven

SCENE = Scene([driven(40 + 100j, 0, [4] * 40, length=50)], size=(321, 201), texture=0)


@pytest.fixture
def overlay(tmp_path):
    eigenlens.track(SCENE.array() * np.uint16(16), fps=20, overlay=tmp_path / "check.mp4")
    return tmp_path / "check.mp4"


def test_the_arrow_leads_and_the_trail_follows(overlay):
    frames = list(open_frames(overlay))
    assert [frame.time for frame in frames] == pytest.approx(np.arange(40) / 20)
    drawn = np.ptp(frames[-1].pixels().astype(int), axis=2) > 30  # the scene itself is grey
    assert drawn.shape == (202, 322)
    along = np.flatnonzero(drawn[98:103].any(axis=0))
    assert (along.min(), along.max()) == pytest.approx((44, 200 + 0.8 * 50), abs=4)
    assert drawn[88:94, 200].any()
    assert not drawn[130:].any()


@pytest.mark.slow
def test_a_browser_plays_it(overlay, page):
    (overlay.parent / "page.html").write_text(f'<video src="{overlay.name}" muted autoplay></video>')
    page.goto((overlay.parent / "page.html").as_uri())
    page.wait_for_function("document.querySelector('video').ended")
    assert page.eval_on_selector("video", "v => [v.videoWidth, v.duration]") == pytest.approx([322, 2], abs=0.06)
