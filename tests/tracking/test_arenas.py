import cv2
import numpy as np
import pytest
from PIL import Image

import eigenlens
from eigenlens.tracking.arenas import Arenas
from tests.scenes import Scene, driven, score, wandering
from tests.tracking.filming import moved


def drawn(shape=(60, 100), **options):
    return Arenas.of(eigenlens.TrackOptions(**options), shape)


@pytest.mark.parametrize(
    ("arena", "area"),
    [
        ("rect:10,20,30,15", 450),
        ((10, 20, 30, 15), 450),
        ("Circle: 50, 30, 20", np.pi * 400),
        ("polygon:0,0,90,0,0,50", 2250),
        ([(0, 0), (90, 0), (0, 50)], 2250),
        ("rect:-10,-10,20,20", 100),
    ],
)
def test_outlines_have_their_areas(arena, area):
    assert drawn(arena=arena).inside.sum() == pytest.approx(area, rel=0.06)


def test_wells_and_the_parts_of_a_mask_are_numbered_as_one_reads(tmp_path):
    mask, centres = np.zeros((60, 90), np.uint8), [(x, y + x % 4) for y in (14, 44) for x in (15, 45, 74)]
    for centre in centres:
        cv2.circle(mask, centre, 11, 255, -1)
    Image.fromarray(mask).save(tmp_path / "plate.png")
    for arenas in (drawn(mask.shape, wells="2x3"), drawn(mask.shape, arena=tmp_path / "plate.png")):
        assert [arenas.numbers[y, x] for x, y in centres] == [1, 2, 3, 4, 5, 6]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"arena": "circle:1,2"}, "--arena must be rect:X,Y,WIDTH,HEIGHT, .* not 'circle:1,2'"),
        ({"arena": "rect:a,b,c,d"}, "--arena must be rect"),
        ({"arena": "missing.png"}, "or a mask's file that exists, not 'missing.png'"),
        ({"arena": "rect:500,0,5,5"}, "holds no pixel of the picture, which is 100×60"),
        ({"arena": np.ones((5, 5))}, "is 5×5, but the picture is 100×60"),
        ({"wells": "0x4"}, "--wells must be ROWSxCOLUMNS"),
        ({"wells": "70x70"}, "--wells 70x70 leaves less than"),
        ({"scale": 0}, "--scale must be a number from"),
        ({"segment": "watershed"}, "--segment must be auto, .* not 'watershed'"),
        ({"segment": "otsu", "background": "shared"}, "--background serves only --segment background"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(eigenlens.EigenlensError, match=message):
        drawn(**options)


@pytest.mark.parametrize("segment", [None, "otsu"])
def test_what_happens_outside_the_arena_changes_nothing(segment):
    scene = Scene([driven(30 + 40j, 10, [3] * 40, length=24)], (200, 180))
    video = scene.array()
    video[:, 110:] = np.random.default_rng(0).integers(0, 256, (40, 7, 20)).repeat(10, axis=1).repeat(10, axis=2)
    tracks = eigenlens.track(video, arena="rect:0,0,200,100", segment=segment)
    assert (score(tracks, scene.truth(), gate=2).idf1, len(tracks.columns)) == (1, 14)


@pytest.fixture(scope="module")
def plate():
    corners = [complex(x, y) for y in (0, 80) for x in (0, 80, 160)]
    wells = [moved(wandering(1, 60, (80, 80), seed, length=18, pace=0.15), at) for seed, at in enumerate(corners)]
    return Scene([actor for well in wells for actor in well], (240, 160))


def test_each_well_has_its_own_count_and_ids(plate):
    video = plate.array()
    video[20:30, 4:10, 84:94] = 50  # a bubble
    tracks = eigenlens.track(video, wells="2x3", count=1)
    assert score(tracks, plate.truth(), gate=3).idf1 == 1
    assert tracks["arena"].tolist() == tracks["id"].tolist() == [0, 1, 2, 3, 4, 5] * 60
    tracker = eigenlens.Tracker(video, wells="2x3", count=1)
    assert [tracker.step(frame)[["id", "arena"]].tolist() for frame in video] == [[(n, n) for n in range(6)]] * 60
    assert eigenlens.orient(video[25], wells=(2, 3), count=1)["arena"].tolist() == list(range(6))


@pytest.mark.parametrize(("options", "warning"), [({"wells": "2x3", "count": 1}, "arena 5;"), ({"count": 6}, "only 5")])
def test_the_rim_of_an_empty_well_does_not_make_up_the_count(options, warning):
    centres = [(x, y) for y in (60, 180) for x in (60, 180, 300)]
    actors = [driven(complex(x, y - 25), 0, [2] * 40, 2.3, length=18) for x, y in centres[:5]]
    scene = Scene(actors, (360, 240))
    video = scene.array()
    for frame in video:
        for centre in centres:
            cv2.circle(frame, centre, 54, 70, 3)
    with pytest.warns(eigenlens.EigenlensWarning, match=warning):
        assert score(eigenlens.track(video, **options), scene.truth(), gate=3).idf1 == 1


def test_neighbours_that_touch_across_a_wall_stay_apart():
    scene = Scene([driven(20 + y, 0, [3] * 40, shape="oval") for y in (54j, 66j)], (180, 120))
    tracks = eigenlens.track(scene.array(), wells="2x1")
    assert (score(tracks, scene.truth(), gate=3).idf1, tracks["merged"].any()) == (1, False)


def test_a_scale_gives_real_units_and_can_be_undone(plate):
    video = plate.array()[:20]
    plain, scaled = eigenlens.track(video, fps=10), eigenlens.track(video, fps=10, scale=2e-6)
    for name, unit in {"x": 2e-6, "length": 2e-6, "speed": 2e-6, "area": 4e-12, "heading_deg": 1, "time_s": 1}.items():
        assert scaled[name].tolist() == pytest.approx((unit * plain[name]).tolist(), rel=1e-4, abs=0)
        assert scaled.in_pixels()[name].tolist() == pytest.approx(plain[name].tolist())
    assert eigenlens.orient(video[0], scale=0.5).covariance == pytest.approx(eigenlens.orient(video[0]).covariance / 4)
