"""Segmenting single pictures, and masks that the user brings."""

import dataclasses

import cv2
import numpy as np
import pandas as pd
import pytest
from PIL import Image

import eigenlens
from tests.scenes import Scene, driven, resting, score, wandering
from tests.tracking.filming import picture_of

POSES = [(70 + 60j, 20), (170 + 70j, 100), (250 + 90j, 140), (100 + 170j, 65), (220 + 175j, 170)]
METHODS = ["auto", "otsu", "kmeans", "canny", "blobs"]


def parts(colour=50, length=50, **looks):
    return picture_of(Scene([resting(*pose, 1, colour=colour, length=length) for pose in POSES], **looks))


def assert_finds_the_parts(objects, offset=0):
    assert len(objects) == len(POSES)
    for place, degrees in POSES:
        apart = np.abs(objects.x + 1j * objects.y - place - offset)
        assert apart.min() < 1.5
        assert (objects.axis_deg[apart.idxmin()] - degrees + 90) % 180 - 90 == pytest.approx(0, abs=2.5)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("colour", "ground"), [(50, 180), (220, 60)])
def test_every_segmenter_finds_dark_and_light_parts(method, colour, ground):
    assert_finds_the_parts(eigenlens.orient(parts(colour, ground=ground, texture=4), segment=method))


@pytest.mark.parametrize("method", ["auto", "kmeans", "canny"])
def test_colour_alone_is_enough(method):
    assert_finds_the_parts(eigenlens.orient(parts((200, 90, 110), ground=(90, 145, 110), texture=3), segment=method))


@pytest.mark.parametrize("method", METHODS[:4])
@pytest.mark.parametrize(("colour", "ground"), [(30, 220), (230, 40)])
@pytest.mark.parametrize("rim", [12, 120])
def test_a_surround_of_the_objects_own_shade_is_no_object(method, colour, ground, rim):
    picture = np.pad(parts(colour, ground=ground, texture=3), rim, constant_values=colour)
    assert_finds_the_parts(eigenlens.orient(picture, segment=method), rim + 1j * rim)


@pytest.mark.parametrize(
    "alter",
    [
        lambda picture: (picture * np.linspace(0.4, 1.2, 320)).astype(np.uint8),
        lambda picture: (picture + np.random.default_rng(0).normal(0, 15, picture.shape)).clip(0, 255).astype(np.uint8),
        lambda picture: picture * np.uint16(4) + np.uint16(20_000),
        lambda picture: picture / 255,
        lambda picture: cv2.imdecode(cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 30])[1], 0),
    ],
    ids=["uneven light", "noise", "16 bits", "floats", "poor JPEG"],
)
def test_auto_copes_with(alter):
    assert_finds_the_parts(eigenlens.orient(alter(parts())))


def test_auto_finds_parts_of_many_shades_and_sizes():
    looks = zip(POSES, [20, 90, 240, 170, 60], [70, 25, 50, 60, 30], strict=True)
    actors = [resting(*pose, 1, colour=colour, length=length) for pose, colour, length in looks]
    assert_finds_the_parts(eigenlens.orient(picture_of(Scene(actors, ground=128, texture=3))))


def test_an_object_in_its_soft_shadow_is_kept_and_a_bare_shadow_is_not():
    shadows = np.zeros((240, 400), np.float32)
    shadows[60:180, 150:220] = shadows[60:180, 290:360] = 1
    picture = (150 - 100 * cv2.GaussianBlur(shadows, None, 9)).astype(np.uint8)
    picture[70:170, 30:90] = 250
    picture[70:170, 160:210] = 60
    picture[70:170, 168:180] = picture[70:170, 190:202] = 0
    assert sorted(eigenlens.orient(picture)["x"]) == pytest.approx([60, 185], abs=2)


def test_a_large_washer_is_an_object_and_not_a_table():
    picture = cv2.circle(np.full((200, 200), 30, np.uint8), (100, 100), 55, 220, 50)
    assert eigenlens.orient(picture)["length"].tolist() == pytest.approx([165], abs=10)


@pytest.mark.parametrize("looks", [{}, {"noise": 0, "texture": 0}, {"noise": 30}])
def test_an_empty_picture_says_so(looks):
    with pytest.warns(eigenlens.EigenlensWarning, match="no objects were found; try another --segment"):
        assert eigenlens.orient(picture_of(Scene([], frames=1, **looks))).empty


@pytest.mark.parametrize("method", METHODS)
def test_every_segmenter_serves_track_and_its_settings_reproduce_it(method):
    scene = Scene([driven(30 + 30j, 10, [4] * 20), driven(130 + 90j, 180, [4] * 20)], (160, 120), texture=3)
    tracks = eigenlens.track(scene.array(), segment=method)
    result = score(tracks, scene.truth(), gate=5)
    assert (result.idf1, result.flips) == (1, 0)
    pd.testing.assert_frame_equal(eigenlens.track(scene.array(), **dataclasses.asdict(tracks.settings)), tracks)


def test_one_frame_is_tracked_as_a_picture():
    assert_finds_the_parts(eigenlens.track(parts()[None]))


def test_a_function_an_array_a_folder_and_mask_frames_agree(tmp_path):
    scene = Scene(wandering(3, 30))
    video = scene.array()
    for number, frame in enumerate(video):
        Image.fromarray(frame < 110).save(tmp_path / f"mask{number}.png")
    tracks = eigenlens.track(video, segment=lambda frame: frame < 110)
    assert score(tracks, scene.truth(), gate=5).idf1 == 1
    for masks in (tmp_path, video < 110):
        pd.testing.assert_frame_equal(eigenlens.track(video, segment=masks), tracks)
    assert eigenlens.track(tmp_path, segment="labels")["x"].equals(tracks["x"])
    assert eigenlens.track(video, segment=tmp_path, start=10)["x"].tolist() == tracks.query("frame >= 10")["x"].tolist()
    with pytest.raises(eigenlens.InputError, match="30 masks for 20 pictures"):
        eigenlens.track(video[:20], segment=tmp_path)


def test_labels_that_touch_stay_apart_and_one_in_pieces_stays_whole():
    labels = np.zeros((12, 60, 100), np.uint16)
    for number, image in enumerate(labels):
        image[10:20, 10 + number : 40 + number], image[20:45, 10 + number : 60 + number] = 7, 300
        image[28:37] = 0
    tracks = eigenlens.track(labels, segment="labels")
    assert tracks["area"].tolist() == [300, 800] * 12
    assert not tracks["merged"].any()


def test_masks_are_matched_by_name_whatever_their_kind(tmp_path):
    (pictures := tmp_path / "pictures").mkdir()
    (masks := tmp_path / "masks").mkdir()
    disc = cv2.circle(np.zeros((60, 80), np.uint8), (30, 20), 12, 255, -1, cv2.LINE_AA)
    coloured = np.zeros((60, 80, 3), np.uint8)
    coloured[10:20, 10:30], coloured[20:30, 10:30] = (255, 0, 0), (0, 90, 255)
    for name, mask_name, mask in [("b", "b_mask.jpg", disc), ("b2", "b2_cp_masks.png", coloured), ("c", "c.png", disc)]:
        Image.new("L", (80, 60)).save(pictures / f"{name}.png")
        Image.fromarray(mask).save(masks / mask_name)
    Image.new("L", (80, 60)).save(masks / "a.png")
    objects = eigenlens.orient(pictures, segment=masks)
    assert objects["image"].tolist() == ["b.png", "b2.png", "b2.png", "c.png"]
    assert objects["y"].tolist() == pytest.approx([20, 24.5, 14.5, 20], abs=0.2)
    (masks / "c.png").unlink()
    with pytest.raises(eigenlens.InputError, match=r"holds no mask for c\.png"):
        eigenlens.orient(pictures, segment=masks)


@pytest.mark.parametrize(("result", "message"), [(None, "a mask must be numbers"), (np.ones((5, 5)), "is 5×5, but")])
def test_a_function_that_gives_no_mask_is_named(result, message):
    with pytest.raises(eigenlens.InputError, match=f"what --segment made of picture 0: {message}"):
        eigenlens.orient(parts(), segment=lambda _: result)


def test_a_background_serves_both_commands(tmp_path):
    scene = Scene([resting(*pose, 6, length=50) for pose in POSES], texture=25)
    empty = picture_of(dataclasses.replace(scene, actors=[], frames=1))
    video = scene.array()
    video[:, 5:25, 5:60] = empty[5:25, 5:60] = 50  # a fixture that looks like an object
    Image.fromarray((0.9 * empty).astype(np.uint8)).convert("RGB").save(tmp_path / "empty.png")
    assert_finds_the_parts(eigenlens.orient(video[0], background=tmp_path / "empty.png"))
    assert_finds_the_parts(eigenlens.track(video, background=empty).query("frame == 3"))
    with pytest.raises(eigenlens.InputError, match="is 320×200, but the pictures are 320×240"):
        eigenlens.track(video, background=empty[:200])
    with pytest.raises(eigenlens.OptionError, match="one picture can't tell its background"):
        eigenlens.orient(video[0], background="shared")


def test_a_shared_background_is_learned_from_unrelated_stills():
    scene = Scene(wandering(1, 24, shape="dart", pace=0.6, length=40), texture=25)
    objects = eigenlens.orient(scene.array(), background="shared", pick="largest", head="narrow")
    result = score(objects.rename(columns={"image": "frame"}), scene.truth(), gate=3)
    assert (result.idf1, result.flips) == (1, 0)


@pytest.mark.filterwarnings("ignore::eigenlens.EigenlensWarning")
@pytest.mark.parametrize("seed", range(30))
def test_odd_little_pictures_give_a_table(seed):
    random = np.random.default_rng(seed)
    shape = (random.integers(1, 40), random.integers(5, 40), *[3] * (seed % 2))
    picture = (random.random(shape) < random.random() ** 3) * random.integers(250) + random.integers(0, 3, shape)
    objects = eigenlens.orient(picture.astype(np.uint8), segment=METHODS[seed % 5], head="wide", min_area=1)
    assert objects.drop(columns="heading_deg").notna().all(axis=None)
    assert objects["area"].sum() <= shape[0] * shape[1]
