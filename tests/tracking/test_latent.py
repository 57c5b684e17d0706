import numpy as np
import pytest

from eigenlens.media.pictures import ArrayFrame, planes_of
from eigenlens.media.sources import open_frames
from eigenlens.tracking.calibration import calibrate
from eigenlens.tracking.detector import detect_in, detect_latent
from eigenlens.tracking.latent import Latent, develop
from eigenlens.tracking.options import TrackOptions
from tests.scenes import Scene, driven

LAYOUTS = {
    "rgb": np.array,
    "a view of bgr": lambda pixels: pixels[..., ::-1].copy()[..., ::-1],
    "by columns": np.asfortranarray,
}


@pytest.mark.parametrize("layout", ["rgb", "a view of bgr"])
def test_developed_planes_are_those_of_a_converted_frame(layout):
    pixels = np.random.default_rng(0).integers(0, 256, (10, 14, 3), np.uint8)
    luma, chroma, *_ = planes_of(pixels, colour=True)
    latent = Latent.of(LAYOUTS[layout](pixels), tuple(map(np.zeros_like, (luma, *chroma))))
    for y in range(len(luma)):
        develop(latent, y, 0, 5)
        develop(latent, y, 5, 14)
    for found, expected in zip(latent, (luma, *chroma), strict=False):
        assert found == pytest.approx(expected.astype(int), abs=1)


@pytest.mark.parametrize("size", [(160, 120), (161, 121)])
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.slow
def test_nothing_is_read_before_it_is_developed(layout, size):
    actors = [driven(10 + 30j, 10, [9] * 16, colour=(200, 60, 40)), driven(140 + 115j, 185, [8] * 16, colour=(0, 0, 0))]
    video = Scene(actors, size, ground=(60, 130, 60)).array()
    scene, random = calibrate(open_frames(video), TrackOptions(colour_threshold=12)), np.random.default_rng(0)
    for pixels in video:
        frame = ArrayFrame(0, 0, LAYOUTS[layout](pixels))
        rubbish = tuple(random.integers(0, 256, plane.shape, np.uint8) for plane in scene.segmenter.ground)
        found, expected = detect_latent(scene, frame, rubbish).found, detect_in(scene, frame).found
        assert len(found.blobs) == 2
        assert np.array_equal(found.runs, expected.runs)
        assert found.sightings["looks"] == pytest.approx(expected.sightings["looks"], abs=0.5)
