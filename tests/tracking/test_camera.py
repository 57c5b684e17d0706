import dataclasses

import cv2
import numpy as np
import pandas as pd
import pytest

import eigenlens
from eigenlens.media.sources import open_frames
from eigenlens.tracking.registration import Pose, View
from tests.scenes import Scene, cars_on_course, driven, footage, score, wandering
from tests.tracking.filming import filmed, gravel, moved

SIZE, FRAMES = (240, 180), 50


def jitter(pixels, frames=FRAMES, seed=0):
    return np.random.default_rng(seed).uniform(-pixels, pixels, (frames, 2)) @ [1, 1j]


def shaken(places, turns=0, **looks):
    actors = moved(wandering(2, FRAMES, (200, 140), length=30), 50 + 50j)
    return filmed(Scene(actors, (300, 240), texture=4), SIZE, 150 + 120j + places, turns, **looks)


def panned(pace, own_pace, **looks):
    actors = [driven(130 + y, 0, [own_pace] * FRAMES) for y in (60j, 130j)]
    scene = Scene(actors, (260 + pace * FRAMES, 200), texture=4)
    return filmed(scene, SIZE, 130 + 100j + pace * np.arange(FRAMES), **looks)


@pytest.mark.parametrize("seed", range(6))
def test_a_pose_is_found_despite_objects_and_exposure(seed):
    random = np.random.default_rng(seed)
    pose = Pose(random.uniform(0.99, 1.01) * np.exp(1j * random.uniform(-0.015, 0.015)), jitter(20, 1, seed)[0])
    seen = (128 + gravel((700, 500), seed, grain=3)).astype(np.uint8)
    ground = (0.8 * pose.undone(seen, seen) + 10).astype(np.uint8)
    seen[100:250, 100:300] = ground[300:400, 50:250] = 10
    found = View.of(ground).pose_in(View.of(seen))
    assert found.reach(seen.shape, pose) < 0.3


@pytest.mark.parametrize(
    ("places", "turns"),
    [(jitter(4), 0), (jitter(9), jitter(1, seed=1).real), (np.where(np.arange(FRAMES) > 30, 8 + 5j, 0), 0)],
    ids=["trembling", "shaking and turning", "knocked once"],
)
def test_shake_is_undone_and_positions_are_those_shown(places, turns):
    video, truth = shaken(places, turns)
    tracks = eigenlens.track(video, fps=1)
    result = score(tracks, truth, gate=10)
    assert (tracks.settings.camera, tracks["id"].nunique(), result.idf1, result.flips) == ("shaky", 2, 1, 0)
    assert result.position < 0.5
    assert tracks["speed"].quantile(0.9) < 2.5  # they walk 2.1 pixels a frame over the ground


@pytest.mark.parametrize(("pace", "own_pace", "texture"), [(3, 3, 6), (5, 3, 6), (3, 3, 18), (5, 3, 18), (25, 26, 18)])
def test_objects_are_tracked_under_a_travelling_camera(pace, own_pace, texture):
    video, truth = panned(pace, own_pace, texture=texture)
    tracks = eigenlens.track(video)
    result = score(tracks, truth, gate=10)
    assert (tracks.settings.camera, tracks["id"].nunique(), result.idf1) == ("moving", 2, 1)
    assert result.flips == 0  # also where the camera overtakes them


@pytest.mark.parametrize(("swing", "most_lost"), [(14 + 6j, 0), (45, 4), (300, 8)])
def test_a_swing_between_the_samples_makes_no_objects(swing, most_lost):
    frames, swung = 120, range(46, 50)
    actors = moved(wandering(2, frames, (140, 120), length=30), 70 + 60j)
    places = 140 + 120j + swing * np.isin(np.arange(frames), swung)
    video, truth = filmed(Scene(actors, (580, 240), texture=4), SIZE, places, texture=30)
    tracks = eigenlens.track(video)
    assert (tracks.settings.camera, tracks["id"].nunique()) == ("fixed", 2)
    seen = tracks[~tracks["merged"] | ~tracks["frame"].isin(swung)]
    assert len(seen) >= 2 * frames - most_lost
    assert score(seen, truth, gate=3).idf1 > 0.98


def test_settings_reproduce_a_run_under_any_camera():
    for video in (shaken(jitter(6))[0], panned(3, 4)[0]):
        tracks = eigenlens.track(video, stop=25)
        again = eigenlens.track(video, **dataclasses.asdict(tracks.settings))
        assert again.settings == tracks.settings
        assert again[["id", "x", "y"]].to_numpy() == pytest.approx(tracks[["id", "x", "y"]].to_numpy(), abs=0.1)


def test_a_cluttered_pan_is_refused_with_the_option_named():
    random, world = np.random.default_rng(0), np.full((180, 600), 128, np.uint8)
    for x, y, side, level in random.integers([0, 0, 3, 0], [600, 180, 50, 256], (150, 4)):
        world[y : y + side, x : x + side // 2 + 2] = level
    video = [world[:, 6 * n : 6 * n + 240] for n in range(30)]
    with pytest.raises(eigenlens.InputError, match=r"the camera moves.*--segment"):
        eigenlens.track(video)
    with pytest.raises(eigenlens.InputError, match="the camera moves, so no background fits"):
        eigenlens.track(video, segment="background")


def test_the_joints_of_a_plain_floor_are_not_tracked_under_a_zoom():
    world = (170 + gravel((320, 240), strength=1)).astype(np.uint8)
    world[:, np.arange(320) % 60 < 3] = 60
    video = []
    for number in range(40):
        frame = cv2.ellipse(world.copy(), ((100 + 3 * number, 120), (28, 12), 0), 20, cv2.FILLED)
        video.append(cv2.warpAffine(frame, cv2.getRotationMatrix2D((160, 120), 0, 1 + number / 160), (320, 240)))
    with pytest.raises(eigenlens.InputError, match=r"the camera moves.*--segment"):
        eigenlens.track(video)


def test_objects_in_step_on_a_bare_ground_are_not_taken_to_rest():
    actors = [driven(complex(x, y), 0, [2] * 40, length=20) for x in (20, 90, 160) for y in (30, 90, 150)]
    scene = Scene(actors, (280, 180), texture=0)
    result = score(eigenlens.track(scene.array()), scene.truth(), gate=5)
    assert (result.idf1, result.flips) == (1, 0)


def swayed(frames, places):
    for frame, place in zip(frames, places, strict=False):
        matrix = np.array([[1, 0, place.real], [0, 1, place.imag]])
        yield cv2.warpAffine(frame.pixels(), matrix, frame.pixels().shape[1::-1], borderMode=cv2.BORDER_REFLECT)


@pytest.mark.slow
def test_real_scenes_survive_shake(data):
    places = jitter(8, 400)
    cars = eigenlens.track(list(swayed(open_frames(footage(data / "scenes/cars")), places)))
    assert cars["id"].nunique() == 4
    assert cars_on_course(cars) >= 0.9
    folder = data / "scenes/pedestrians"
    truth = pd.read_csv(folder / "truth.csv").query("frame < 200")
    truth = truth.assign(x=truth.x + places.real[truth.frame], y=truth.y + places.imag[truth.frame])
    assert score(eigenlens.track(list(swayed(open_frames(footage(folder)), places[:200]))), truth, 40).idf1 > 0.7


@pytest.mark.slow
def test_a_pan_across_a_real_street_is_refused(data):
    frames = zip(range(120), open_frames(footage(data / "scenes/pedestrians")), strict=False)
    with pytest.raises(eigenlens.InputError, match="--segment"):
        eigenlens.track([frame.pixels()[:, 2 * n : 2 * n + 500] for n, frame in frames])
