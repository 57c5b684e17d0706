import av
import numpy as np
import pytest

import eigenlens
from eigenlens.media.sources import open_frames
from eigenlens.report.strokes import draw_objects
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


@pytest.mark.parametrize(
    ("codec", "layout"), [("libx264", "yuv420p"), ("libx264", "yuv444p"), ("mjpeg", "yuvj420p"), ("ffv1", "bgr0")]
)
def test_the_video_keeps_its_colours_and_a_scaled_table_is_drawn_in_place(tmp_path, codec, layout):
    scene = Scene(
        [driven(40 + 60j, 0, [4] * 12, colour=(20, 20, 20))], size=(160, 120), ground=(230, 120, 40), texture=0
    )
    with av.open(tmp_path / "video.mkv", "w") as file:
        stream = file.add_stream(codec, 30, width=160, height=120, pix_fmt=layout)
        stream.codec_context.colorspace = 1 if codec == "libx264" else 2  # BT.709, or untagged
        for picture in scene:
            file.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        file.mux(stream.encode())
    eigenlens.track(tmp_path / "video.mkv", overlay=tmp_path / "check.mp4", scale=0.1)
    given, drawn = (list(open_frames(tmp_path / name))[-1].pixels().astype(int) for name in ("video.mkv", "check.mp4"))
    assert np.abs((drawn - given)[90:].mean(axis=(0, 1))).max() < 3
    assert (drawn - given)[59:62, 90:100, 0].max(axis=0).min() > 80  # the arrow, over the dark body


def test_an_object_far_outside_the_picture_draws_only_inside_it():
    planes = np.zeros((3, 60, 60), np.uint8)
    poses = np.array([[1234567, -500, 900, 3000, 0, 130, 310], [0, 59, 59, 0, 0, 0, np.nan]], np.float32)
    draw_objects(planes[1], np.zeros((2, 30, 30), np.uint8), poses, np.array([-1, 0]), 0, 2, np.full((1, 3), 200.0))
    assert [plane.max() for plane in planes] == [0, 200, 0]
