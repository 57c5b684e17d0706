import numpy as np
import pandas as pd
import pytest

import eigenlens
from eigenlens.media.sources import open_frames
from tests.scenes import REAL_SCENES, Scene, driven, footage, resting, score, wandering


def followed(tracker, frames):
    return pd.DataFrame(np.concatenate([tracker.step(frame) for frame in frames]))


@pytest.fixture(scope="module")
def clip():
    return Scene(wandering(3, 60)).array()


def test_it_measures_what_track_measures(clip):
    live, tracks = followed(eigenlens.Tracker(clip, fps=25), clip), eigenlens.track(clip, fps=25)
    assert list(live.columns) == [*tracks.columns, "arena", "label"]
    for name in ("time_s", "x", "y", "length", "area"):
        assert sorted(live[name]) == pytest.approx(sorted(tracks[name]), abs=0.51 if name == "area" else 0.01)
    assert live["speed"].median() == pytest.approx(tracks["speed"].median(), rel=0.05)


def test_heads_learned_from_the_clip_are_known_at_rest_and_backwards(clip):
    scene = Scene([resting(80 + 80j, 200, 20), driven(250 + 170j, 10, [-1.5] * 20)])
    assert score(followed(eigenlens.Tracker(clip), scene), scene.truth(), gate=2).flips == 0
    assert score(followed(eigenlens.Tracker(clip, flip=True), scene), scene.truth(), gate=2).flips == 1


@pytest.mark.parametrize("shape", ["oval", "disc"])
def test_objects_whose_ends_are_alike_get_their_heading_from_motion(shape):
    scene = Scene([driven(250 + 60j, 160, [4] * 40 + [0] * 10, shape=shape, length=30)])
    objects = followed(eigenlens.Tracker(scene.array()), scene)
    assert np.isnan(objects["heading_deg"][0])
    assert objects["heading_deg"][5:].tolist() == pytest.approx([160] * 45, abs=4)


def test_with_a_count_an_object_returns_under_its_id():
    visitor = driven(200 + 120j, 0, [6] * 70)
    visitor.places[45:] = -30 + 60j + 6 * np.arange(25)
    video = Scene([visitor]).array()
    assert set(followed(eigenlens.Tracker(video), video)["id"]) == {0, 1}
    assert set(followed(eigenlens.Tracker(video, count=1), video)["id"]) == {0}


def test_times_scale_and_reset(clip):
    tracker = eigenlens.Tracker(clip, scale=0.5)
    first, second = tracker(clip[0], 10.0), tracker(clip[1], 10.5)
    assert second.speed == pytest.approx(np.hypot(second.x - first.x, second.y - first.y) / 0.5)
    assert first.length == pytest.approx(18, abs=1)
    tracker.reset()
    assert tracker(clip[30])[["frame", "id"]].tolist() == [(0, 0), (0, 1), (0, 2)]
    assert len(tracker(np.full_like(clip[0], 180))) == 0


def test_a_frame_unlike_the_clip_is_refused(clip):
    tracker = eigenlens.Tracker(clip)
    with pytest.raises(eigenlens.InputError, match=r"has the shape \(100, 320\)"):
        tracker.step(clip[0, :100])
    with pytest.raises(eigenlens.InputError, match="is float64, but the array is uint8"):
        tracker.step(clip[0] / 255)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["flies-touching", "zebrafish"])
def test_real_animals_are_followed_from_a_short_clip(data, name):
    folder = data / "scenes" / name
    frames = (frame.pixels() for _, frame in zip(range(600), open_frames(footage(folder)), strict=False))
    objects = followed(eigenlens.Tracker(footage(folder), stop=150), frames)
    result = score(objects, pd.read_csv(folder / "truth.csv").query("frame < 600"), REAL_SCENES[name])
    assert result.idf1 > 0.85
    assert result.flips < 0.03
