from itertools import islice

import cv2
import numpy as np
import pandas as pd
import pytest
from skimage.measure import label, regionprops

import eigenlens
from eigenlens.media.sources import open_frames
from eigenlens.media.stills import read_image
from tests.scenes import REAL_SCENES, cars_on_course, footage, score


def scored(data, name, video=None, scale=1, **options):
    folder = data / "scenes" / name
    tracks = eigenlens.track(footage(folder) if video is None else video, **options)
    tracks[["x", "y"]] = (tracks[["x", "y"]] + 0.5) / scale - 0.5
    truth = pd.read_csv(folder / "truth.csv")
    return score(tracks, truth[truth.frame.between(tracks.frame.min(), tracks.frame.max())], REAL_SCENES[name])


def altered(data, name, scale, invert):
    for frame in open_frames(footage(data / "scenes" / name)):
        pixels = cv2.resize(frame.pixels(), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        yield 255 - pixels if invert else pixels


@pytest.mark.parametrize(
    ("name", "idf1", "switches"),
    [("flies-touching", 0.99, 0), ("flies-close-up", 0.99, 0), ("zebrafish", 0.88, 4), ("mouse-stills", 0.99, 0)],
)
@pytest.mark.slow
def test_animals(data, name, idf1, switches):
    result = scored(data, name)
    assert result.idf1 >= idf1
    assert result.switches <= switches
    assert result.flips <= 0.005
    assert result.axis <= 3.5


def test_pedestrians(data):
    assert scored(data, "pedestrians").idf1 >= 0.68


@pytest.mark.parametrize(("scale", "invert"), [(1, False), (0.5, True)])
def test_cars(data, scale, invert):
    tracks = eigenlens.track(list(altered(data, "cars", scale, invert)))
    assert tracks["id"].nunique() == 4
    assert cars_on_course(tracks) >= 0.95


@pytest.mark.parametrize("padding", [5, 30])
@pytest.mark.slow
def test_cars_in_a_long_empty_video_are_not_lost_among_trembling_specks(data, padding):
    frames = list(altered(data, "cars", 1, False))
    tracks = eigenlens.track((frames[:55] + frames[54::-1]) * padding + frames + frames[-1:] * 500)
    assert tracks["id"].nunique() == 4
    assert cars_on_course(tracks) >= 0.95


@pytest.mark.slow
def test_spiders_of_very_different_sizes_are_found_by_their_count(data):
    folder = data / "scenes/spiders"
    assert score(eigenlens.track(footage(folder), count=2), pd.read_csv(folder / "truth.csv"), 50).idf1 > 0.9


@pytest.mark.slow
def test_the_spiders_in_a_small_copy(data):
    frames = [frame[::-1] for frame in islice(altered(data, "spiders", 0.5, False), 0, None, 12)]
    tracks, truth = eigenlens.track(frames, count=2, scale=2), pd.read_csv(data / "scenes/spiders/truth.csv")
    tracks = tracks.assign(frame=12 * tracks["frame"], y=1080 - tracks["y"])
    assert score(tracks, truth[truth.frame % 12 == 0], 50).idf1 > 0.9


def test_a_trembling_camera_alone_shows_nothing(data):
    with pytest.warns(eigenlens.EigenlensWarning, match="no objects"):
        assert eigenlens.track(data / "scenes/cars/video.mp4", stop=50).empty


@pytest.mark.parametrize("stretch", [{}, {"start": 1000, "stop": 1060}])
@pytest.mark.slow
def test_a_mouse_is_one_object_that_walks_forward(data, stretch):
    tracks = eigenlens.track(data / "scenes/mouse-open-field/video.mp4", **stretch)
    assert (tracks["id"].nunique(), len(tracks)) == (1, tracks.frames)
    assert tracks["length"].median() == pytest.approx(115, abs=15)  # so without its tail
    assert (np.cos(np.radians(tracks["heading_deg"].diff()[1:])) > 0).all()


@pytest.mark.parametrize(("start", "stop"), [(0, 200), (500, 800), (950, 1100)])
def test_short_stretches_of_flies(data, start, stop):
    result = scored(data, "flies-close-up", start=start, stop=stop)
    assert result.idf1 >= 0.99
    assert result.flips <= 0.005


@pytest.mark.slow
@pytest.mark.parametrize(("name", "idf1"), [("flies-close-up", 0.99), ("zebrafish", 0.88), ("pedestrians", 0.68)])
@pytest.mark.parametrize(("scale", "invert"), [(0.6, False), (1, True)])
def test_rescaled_and_inverted_copies(data, name, idf1, scale, invert):
    assert scored(data, name, list(altered(data, name, scale, invert)), scale).idf1 >= idf1


def test_the_red_car_is_one_track_heading_up(data):
    tracks = eigenlens.track(data / "scenes/cars/video.mp4", pick="red")
    assert (tracks["id"].nunique(), tracks.settings.camera) == (1, "fixed")
    assert tracks["heading_deg"].between(250, 280).all()


@pytest.mark.parametrize(("scale", "mirrored", "invert"), [(1, 1, False), (0.4, -1, False), (1.7, 1, True)])
def test_the_six_blades_have_the_axes_of_an_otsu_mask(data, scale, mirrored, invert):
    picture = cv2.resize(read_image(data / "scenes/blades/picture.jpg")[:, ::mirrored], None, fx=scale, fy=scale)
    dark = cv2.threshold(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), 0, 1, cv2.THRESH_OTSU | cv2.THRESH_BINARY_INV)[1]
    blades = sorted(regionprops(label(dark)), key=lambda region: region.area)[-7:-1]
    objects = eigenlens.orient(255 - picture if invert else picture)
    assert sorted(objects["axis_deg"]) == pytest.approx(sorted(90 - np.degrees([b.orientation for b in blades])), abs=1)


@pytest.mark.slow
@pytest.mark.parametrize("scale", [1, 0.4])
def test_the_red_car_in_single_frames(data, scale):
    path = eigenlens.track(data / "scenes/cars/video.mp4", pick="red").set_index("frame")
    for number, frame in list(enumerate(altered(data, "cars", scale, False)))[208:219]:
        (car,) = eigenlens.orient(frame, pick="red").itertuples()
        assert np.hypot(car.x / scale - path.x[number], car.y / scale - path.y[number]) < 25
        assert car.axis_deg == pytest.approx(path.axis_deg[number], abs=5)


@pytest.mark.slow
@pytest.mark.parametrize(("scale", "segment"), [(1, "kmeans"), (0.5, "kmeans"), (0.35, "kmeans"), (0.5, None)])
def test_the_red_tractor(data, scale, segment):
    tracks = eigenlens.track(list(altered(data, "tractor", scale, False)), segment=segment, pick="red", scale=1 / scale)
    assert score(tracks, pd.read_csv(data / "scenes/tractor/truth.csv"), 40).idf1 >= 0.95


@pytest.mark.slow
@pytest.mark.parametrize(("scale", "invert"), [(1, False), (0.5, True)])
def test_the_mouse_in_unrelated_stills(data, scale, invert):
    stills = list(altered(data, "mouse-stills", scale, invert))
    objects = eigenlens.orient(stills, background="shared", pick="largest", head="narrow", scale=1 / scale)
    result = score(objects.rename(columns={"image": "frame"}), pd.read_csv(data / "scenes/mouse-stills/truth.csv"), 60)
    assert result.idf1 >= 0.99
    assert result.flips <= 0.01
