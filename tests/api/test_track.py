import dataclasses
import pickle

import cv2
import numpy as np
import pandas as pd
import pytest

import eigenlens
from eigenlens.media.sources import open_frames
from eigenlens.tracking.calibration import calibrate
from eigenlens.tracking.detector import detect
from eigenlens.tracking.follower import Follower
from tests.scenes import Scene, driven, score, wandering

COLUMNS = "frame,time_s,id,x,y,heading_deg,axis_deg,length,width,area,speed,heading_confidence,merged,at_border"
SCENE = Scene(wandering(3, 60))


@pytest.fixture(scope="module")
def video():
    return SCENE.array()


@pytest.fixture(scope="module")
def tracks(video):
    return eigenlens.track(video, fps=25)


def test_the_table_has_known_values():
    scene = Scene([driven(40 + 40j, 30, [3] * 60, shape="oval", length=40)])
    tracks = eigenlens.track(scene.array(), fps=20)
    assert ",".join(tracks.columns) == COLUMNS
    assert tracks["frame"].tolist() == list(range(60))
    assert tracks["time_s"].tolist() == pytest.approx(np.arange(60) / 20)
    usual = tracks[["heading_deg", "axis_deg", "length", "width", "area", "speed"]].median().tolist()
    assert usual == pytest.approx([30, 30, 40, 15.2, np.pi * 20 * 7.6, 60], rel=0.03)
    assert not tracks[["merged", "at_border"]].any(axis=None)


def test_values_keep_to_their_ranges(tracks):
    assert not tracks.duplicated(["frame", "id"]).any()
    assert tracks["heading_deg"].between(0, 360, "left").all()
    assert tracks["heading_confidence"].between(0, 1).all()
    assert tracks["axis_deg"].tolist() == pytest.approx(tracks["heading_deg"] % 180)


def test_the_file_holds_the_same_table(video, tmp_path):
    tracks = eigenlens.track(video, output=tmp_path / "tracks.csv")
    assert tracks[["time_s", "speed"]].isna().all(axis=None)
    pd.testing.assert_frame_equal(tracks, pd.read_csv(tmp_path / "tracks.csv"))


def test_every_kind_of_source_gives_the_same(video, tracks, tmp_path):
    for number, frame in enumerate(video):
        cv2.imwrite(tmp_path / f"frame{number}.png", frame)
    for source in (tmp_path, list(video), np.repeat(video[..., None], 3, axis=3)):
        pd.testing.assert_frame_equal(eigenlens.track(source, fps=25), tracks)


def test_a_re_iterable_may_reuse_one_buffer(video):
    class Camera:
        def __iter__(self):
            buffer = np.empty_like(video[0])
            for frame in video:
                buffer[:] = frame
                yield buffer

    assert score(eigenlens.track(Camera()), SCENE.truth(), gate=18).idf1 == 1


@pytest.mark.parametrize(
    ("dtype", "scale", "offset"), [("u2", 4, 30_000), ("f4", 1 / 255, 0), ("f8", 1e-6, 0), ("i4", 1, -99)]
)
def test_any_depth_gives_the_same_with_the_threshold_on_its_scale(video, tracks, dtype, scale, offset):
    deep = eigenlens.track(video.astype(dtype) * scale + offset, fps=25)
    assert deep[["x", "y"]].to_numpy() == pytest.approx(tracks[["x", "y"]].to_numpy(), abs=0.5)
    assert deep.settings.threshold == pytest.approx(tracks.settings.threshold * scale, rel=0.05)


def test_deep_samples_leave_room_for_an_object_that_no_sample_shows():
    scene = Scene([driven(-3000 + 100j, 0, [25] * 1000)], size=(120, 150), texture=0)
    assert score(eigenlens.track(scene.array() * np.uint16(100)), scene.truth(), gate=18).idf1 > 0.8


def test_a_grey_frame_among_coloured_ones_is_read_safely():
    frames = list(Scene(wandering(2, 100, colour=(200, 30, 30)), ground=(150, 150, 150)))
    frames[1] = cv2.cvtColor(frames[1], cv2.COLOR_RGB2GRAY)
    assert eigenlens.track(frames, colour_threshold=20)["id"].nunique() == 2


def test_frames_that_change_between_passes_are_refused(video):
    class Fickle:
        passes = 0

        def __iter__(self):
            self.passes += 1
            return iter(video if self.passes < 3 else video[:, :100])

    with pytest.raises(eigenlens.InputError, match=r"has the shape \(100, 320\)"):
        eigenlens.track(Fickle())


def test_the_settings_reproduce_the_result(video, tracks):
    pd.testing.assert_frame_equal(eigenlens.track(video, **dataclasses.asdict(tracks.settings)), tracks)
    assert pickle.loads(pickle.dumps(tracks)).settings == tracks.settings


def test_given_settings_are_kept(video):
    given = {"polarity": "both", "threshold": 40, "length": 30, "min_area": 9, "max_area": 900, "opening": 0}
    assert given.items() <= dataclasses.asdict(eigenlens.track(video, **given).settings).items()
    with pytest.warns(eigenlens.EigenlensWarning, match="no objects"):
        assert eigenlens.track(video, min_area=5000).empty
    with pytest.warns(eigenlens.EigenlensWarning, match="only 3 of the 5 objects"):
        eigenlens.track(video, count=5)


def test_flip_turns_every_heading(video, tracks):
    turned = eigenlens.track(video, flip=True)["heading_deg"] - tracks["heading_deg"]
    assert turned.abs().tolist() == pytest.approx([180] * len(tracks), abs=0.011)


def test_a_stretch_keeps_its_numbers_and_times(video):
    tracks = eigenlens.track(video, fps=10, start="1.5s", stop=50)
    assert tracks.iloc[[0, -1]][["frame", "time_s"]].to_numpy().tolist() == [[15, 1.5], [49, 4.9]]


def test_the_number_of_cores_changes_nothing(tmp_path, monkeypatch):
    path = Scene(wandering(3, 400)).write(tmp_path / "video.mp4", {"g": "50"})
    results = []
    for cores in (1, 3, 64):
        monkeypatch.setattr("os.sched_getaffinity", lambda _, cores=cores: range(cores), raising=False)
        results.append(eigenlens.track(path))
    pd.testing.assert_frame_equal(results[0], results[1])
    pd.testing.assert_frame_equal(results[0], results[2])


def test_the_per_frame_step_needs_no_later_frames(video):
    scene, read = calibrate(open_frames(video), eigenlens.TrackOptions()), []
    follower, frames = Follower(scene), (read.append(frame.index) or frame for frame in open_frames(video))
    for detection in detect(scene, frames):
        assert len(follower.step(detection)) == 3
        assert read[-1] == detection.frame


@pytest.mark.filterwarnings("ignore::eigenlens.EigenlensWarning")
@pytest.mark.parametrize("seed", range(25))
def test_odd_little_videos_give_a_table(seed):
    random = np.random.default_rng(seed)
    shape = (random.integers(1, 12), random.integers(1, 50), random.integers(5, 50), *[3] * (seed % 2))
    video = (random.random(shape) < random.random() ** 3) * random.integers(256) + random.integers(0, 3, shape)
    tracks = eigenlens.track(video.astype(np.uint8), count=seed % 3 or None, head="wide" if seed % 5 else None)
    assert ",".join(tracks.columns) == COLUMNS
    assert not tracks.duplicated(["frame", "id"]).any()
    assert tracks[["x", "y", "axis_deg", "length", "heading_confidence"]].notna().all(axis=None)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"count": 0}, "--count must be a whole number from 1 to 5,000, not 0"),
        ({"fps": float("nan")}, "--fps must be a number"),
        ({"head": "left"}, "--head must be one of narrow, wide, not 'left'"),
        ({"start": "soon"}, "--start must be a frame number or a time such as 90s, not 'soon'"),
        ({"start": -1}, "--start must be a frame number"),
        ({"start": "2s"}, "has no times to find 2s by; give --fps"),
        ({"start": 60}, "--start 60 is past the end of the array, which has 60 frames"),
        ({"start": 9, "stop": 9}, "--stop 9 must come after --start 9"),
        ({"min_area": 50, "max_area": 20}, "--max-area must be a number from 50"),
    ],
)
def test_bad_options_are_named(video, options, message):
    with pytest.raises(eigenlens.OptionError, match=message):
        eigenlens.track(video, **options)


def test_too_many_objects_are_refused():
    video = np.zeros((3, 600, 600), np.uint8)
    video[1, ::6, ::6] = video[1, 1::6, ::6] = video[1, 2::6, ::6] = 200
    with pytest.raises(eigenlens.InputError, match="frame 1 shows 10,000 objects, and the limit is 5,000"):
        eigenlens.track(video, threshold=100, min_area=2, opening=0, closing=0, polarity="light")
