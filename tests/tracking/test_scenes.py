"""What users' footage throws at a tracker, each in a scene with exact truth."""

import numpy as np
import pytest

import eigenlens
from tests.scenes import Scene, driven, resting, score, wandering

GREEN, PINK = (90, 145, 110), (200, 90, 110)  # of equal luma


def herd(count=3, frames=120, **looks):
    return wandering(count, frames, **looks)


def varied(actors, **values):
    for name, each in values.items():
        for actor, value in zip(actors, each, strict=True):
            setattr(actor, name, value)
    return actors


SCENES = {
    "dark": lambda: Scene(herd()),
    "light": lambda: Scene(herd(colour=220), ground=60),
    "dark and light": lambda: Scene(varied(herd(4), colour=[30, 230, 30, 230]), ground=128),
    "one light among dark": lambda: Scene(varied(herd(6), colour=[30] * 5 + [230]), ground=128),
    "black and grey": lambda: Scene(varied(herd(4), colour=[30, 130, 30, 130])),
    "colour only": lambda: Scene(herd(colour=PINK), ground=GREEN),
    "colour under flicker": lambda: Scene(herd(colour=PINK), ground=GREEN, flicker=0.3),
    "low contrast": lambda: Scene(herd(colour=160), texture=2),
    "heavy noise": lambda: Scene(herd(), noise=20),
    "no noise": lambda: Scene(herd(), noise=0, texture=0),
    "patchy ground": lambda: Scene(herd(), texture=30),
    "flicker": lambda: Scene(herd(), flicker=0.3),
    "shadows of dark": lambda: Scene(herd(), shadow=0.5),
    "shadows of light": lambda: Scene(herd(colour=190), ground=150, shadow=0.5),
    "shadows of colour": lambda: Scene(herd(colour=PINK), ground=GREEN, shadow=0.4),
    "tails and legs": lambda: Scene(herd(limbs=True)),
    "resting for most": lambda: Scene(
        [driven(60 + 60j, 0, [0] * 180 + [3] * 20), driven(60 + 180j, -10, [3] * 20 + [0] * 180)]
    ),
    "one resting for all": lambda: Scene([*herd(2), resting(160 + 120j, 70, 120)]),
    "creeping": lambda: Scene([driven(100 + 100j, 20, [0.08] * 150)]),
    "backing up": lambda: Scene([driven(40 + 120j, 0, [3] * 70 + [0] * 20 + [-2] * 40, shape="oval")]),
    "one backing all along": lambda: Scene([*herd(), driven(280 + 40j, 0, [-1.5] * 120)]),
    "symmetric": lambda: Scene(herd(shape="oval")),
    "round": lambda: Scene(herd(shape="disc", length=20)),
    "narrow heads": lambda: Scene(herd(shape="dart")),
    "two builds": lambda: Scene(herd(2) + herd(2, shape="dart", seed=5)),
    "several sizes": lambda: Scene(varied(herd(4), length=[60, 30, 20, 50])),
    "entering and leaving": lambda: Scene([driven(-40 + 40j, 25, [3] * 150), driven(450 + 200j, 185, [4] * 150)]),
    "long and cut by the border": lambda: Scene([driven(-100 + 60j, 20, [4] * 150, length=150)]),
    "mostly empty": lambda: Scene([driven(-3000 + 100j, 0, [6] * 1000)]),
    "tiny": lambda: Scene(herd(8, length=6, pace=0.2)),
    "leaping": lambda: Scene([driven(160 + 30j, 0, [30] * 100, 0.65, length=12)]),
    "crossing": lambda: Scene([driven(40 + 60j, 25, [2] * 120), driven(40 + 170j, -25, [2] * 120)]),
    "side by side from the start": lambda: Scene(
        [*(driven(40 + y, 0, [2] * 100) for y in (100j, 111j)), *herd(3, 100)]
    ),
}


@pytest.mark.parametrize("name", SCENES)
def test_no_settings_are_needed(name):
    scene = SCENES[name]()
    tracks = eigenlens.track(scene.array())
    result = score(tracks, scene.truth(), gate=max(scene.actors[0].length / 2, 5))
    assert tracks["id"].nunique() == len(scene.actors)
    assert result.idf1 > 0.95
    assert result.position < 0.5
    assert result.axis < 3.5
    assert result.flips <= 0.005


@pytest.mark.parametrize("seed", range(4))
def test_identities_last_through_a_crowd(seed):
    scene = Scene(wandering(10, 200, seed=seed, length=30))
    tracks = eigenlens.track(scene.array())
    assert tracks["merged"].mean() > 0.05
    assert score(tracks, scene.truth(), gate=15).idf1 > 0.95


@pytest.mark.parametrize("limbs", [False, True])
def test_objects_that_never_move_are_found_but_get_no_heading(limbs):
    scene = Scene([resting(80 + 80j, 30, 40, limbs=limbs), resting(200 + 160j, 200, 40, limbs=limbs)])
    tracks = eigenlens.track(scene.array())
    result = score(tracks, scene.truth(), gate=18)
    assert (result.idf1, tracks["heading_deg"].count()) == (1, 0)
    assert result.axis < 1


@pytest.mark.parametrize(("shape", "head"), [("egg", "wide"), ("dart", "narrow")])
def test_the_named_head_end_serves_where_nothing_moves(shape, head):
    scene = Scene([resting(80 + 80j, 30, 10, shape=shape), resting(200 + 160j, 200, 10, shape=shape)])
    assert score(eigenlens.track(scene.array(), head=head), scene.truth(), gate=18).flips == 0
    assert score(eigenlens.track(scene.array(), head=head, flip=True), scene.truth(), gate=18).flips == 1


def test_a_symmetric_object_at_rest_is_never_guessed():
    scene = Scene([*herd(2, shape="oval"), resting(290 + 30j, 70, 120, shape="oval")])
    tracks = eigenlens.track(scene.array(), head="narrow")
    still = (tracks["x"] - 290).abs().lt(2) & (tracks["y"] - 30).abs().lt(2)
    assert still.sum() == 120
    assert tracks["heading_deg"].isna().equals(still)


def test_objects_that_travel_across_their_axis_get_no_heading():
    walker = driven(30 + 120j, 3, [2] * 120)
    walker.headings = walker.headings + np.pi / 2
    assert eigenlens.track(Scene([walker]).array())["heading_deg"].count() == 0


def test_an_object_keeps_its_identity_after_a_jump():
    jumper = driven(40 + 40j, 0, [1] * 80)
    jumper.places[40:] += 150 + 140j
    scene = Scene([jumper, driven(280 + 100j, 180, [2] * 80)])
    assert score(eigenlens.track(scene.array()), scene.truth(), gate=18).idf1 == 1


def test_an_object_is_followed_under_a_bridge():
    scene = Scene([driven(20 + 120j, 0, [3] * 90)])
    video = scene.array()
    video[:, :, 130:190] = 170
    tracks = eigenlens.track(video)
    assert (tracks["id"].nunique(), len(tracks)) == (1, 90)
    assert tracks["merged"].any()


def test_a_long_thin_object_is_seen_between_the_rows_that_are_read_whole():
    video = np.full((60, 120, 400), 200, np.uint8)
    for number, frame in enumerate(video):
        frame[20 + number : 23 + number, 10 + number : 310 + number] = 40
    assert eigenlens.track(video)["area"].tolist() == [900] * 60


def test_a_reflection_is_no_object():
    animal = driven(40 + 60j, 0, [2] * 120)
    reflection = driven(40 + 35j, 0, [2] * 120, colour=95)
    reflection.places[50:] = -1000
    assert eigenlens.track(Scene([animal, reflection]).array(), threshold=40)["id"].nunique() == 1


def test_a_well_is_not_taken_for_the_animal_in_it():
    scene = Scene(wandering(1, 120, size=(110, 110), length=16, colour=30), ground=220)
    y, x = np.mgrid[:240, :320]
    video = (scene.array() * np.where(np.hypot(x - 58, y - 58) < 55, 0.6, 1)).astype(np.uint8)
    assert score(eigenlens.track(video), scene.truth(), gate=8).idf1 > 0.99


def test_a_count_joins_an_object_that_comes_back():
    visitor = driven(160 + 120j, 0, [4] * 200)
    visitor.places[120:] = -30 + 60j + 4 * np.arange(80)
    video = Scene([visitor]).array()
    assert eigenlens.track(video)["id"].nunique() == 2
    tracks = eigenlens.track(video, count=1)
    assert tracks["id"].nunique() == 1
    assert tracks["frame"].iloc[[0, -1]].tolist() == [0, 199]


def test_a_count_finds_a_resting_object_unlike_the_others():
    scene = Scene([*herd(1, length=16), resting(160 + 120j, 70, 120, length=60)])
    assert eigenlens.track(scene.array())["id"].nunique() == 1
    assert score(eigenlens.track(scene.array(), count=2), scene.truth(), gate=8).idf1 > 0.95


def test_a_count_prefers_a_small_object_to_a_loose_limb_of_a_large_one():
    small = driven(30 + 200j, 0, [2] * 120, length=9, shape="disc", colour=70)
    scene = Scene([small, driven(80 + 70j, 0, [1] * 120, length=60)])
    limb = driven(80 + 95j, 0, [1] * 120, length=9, shape="disc")
    video = Scene([*scene.actors, limb]).array()
    assert score(eigenlens.track(video, count=2), scene.truth(), gate=8).idf1 == 1


def test_a_count_finds_a_resting_object_beside_one_that_curls_and_stretches():
    scene = Scene([driven(30 + 200j, 0, [2] * 120, length=16), resting(160 + 80j, 70, 120, length=60)])
    stretched = Scene([driven(30 + 200j, 0, [2] * 120, length=19), scene.actors[1]]).array()
    video = np.where(np.arange(120)[:, None, None] % 30 < 12, stretched, scene.array())
    assert score(eigenlens.track(video, count=2), scene.truth(), gate=8).idf1 == 1


def test_a_hand_that_reaches_in_is_not_learned_in_place_of_a_tiny_object():
    scene = Scene([driven(30 + 40j, 5, [2] * 120, length=9)])
    video = scene.array()
    video[:, 140:, 100:160:12] = video[:, 140:, 101:160:12] = 30  # bars, which the hand hides
    video[80:92, 150:, 90:170] = 90
    tracks = eigenlens.track(video, count=1)
    assert score(tracks, scene.truth(), gate=4).idf1 == 1


def test_a_count_parts_objects_that_always_touch():
    scene = Scene([driven(40 + 100j, 0, [2] * 100), driven(52 + 110j, 0, [2] * 100)])
    assert score(eigenlens.track(scene.array(), count=2), scene.truth(), gate=12).idf1 > 0.95


def test_headings_are_found_in_a_crop_that_follows_its_subject():
    random = np.random.default_rng(0)
    dust = np.where(random.random((240, 700)) < 0.02, -25, 0)
    scene = Scene([resting(160 + 120j, 0, 100)], texture=0)
    video = np.array([frame + dust[:, 3 * n : 3 * n + 320] * (frame > 150) for n, frame in enumerate(scene)], np.uint8)
    assert score(eigenlens.track(video), scene.truth(), gate=18).flips == 0


def test_the_ground_between_painted_lines_is_no_object():
    video = Scene([], frames=20, ground=100).array()
    video[:, 60:180, 40:300:40] = video[:, 60:180, 41:300:40] = video[:, 60:180, 42:300:40] = 220
    with pytest.warns(eigenlens.EigenlensWarning, match="no objects"):
        assert eigenlens.track(video).empty


@pytest.mark.parametrize("seed", range(12))
def test_objects_may_rest_for_any_share_of_the_video(seed):
    random, (colour, ground) = np.random.default_rng(seed), [(50, 180), (220, 60), (PINK, GREEN)][seed % 3]
    actors = []
    for place in (80 + 70j, 230 + 170j):
        speeds = np.zeros(150)
        speeds[random.integers(120) :][: random.choice([0, 3, 8, 15, 30])] = random.choice([0.5, 1, 1.5])
        actors.append(driven(place, random.uniform(0, 360), speeds, colour=colour, limbs=seed % 4 == 0))
    scene = Scene(actors, ground=ground)
    result = score(eigenlens.track(scene.array()), scene.truth(), gate=18)
    assert result.idf1 > 0.99
    assert result.position < 1


@pytest.mark.parametrize("looks", [{}, {"noise": 0, "texture": 0}, {"texture": 25}, {"noise": 40}, {"flicker": 0.3}])
def test_an_empty_scene_says_so(looks):
    with pytest.warns(eigenlens.EigenlensWarning, match="no objects were found; try a --threshold below"):
        tracks = eigenlens.track(Scene([], frames=50, **looks).array())
    assert (len(tracks), len(tracks.columns), tracks.frames) == (0, 14, 50)
