import motmetrics
import numpy as np
import pandas as pd
import pytest

from eigenlens import InputError, OptionError, OutputError, fix, track
from tests.scenes import Scene, driven

# One object curves, and the other leaves the picture well before the end.
SCENE = Scene([driven(60 + 60j, 10, [4] * 40, turn=0.6), driven(200 + 200j, 170, [10] * 40)])


@pytest.fixture(scope="module")
def video():
    return SCENE.array()


def test_motmetrics_loads_the_boxes_and_finds_them_true(video, tmp_path):
    track(video, output=tmp_path / "t.txt", format="mot", scale=0.1)
    found = motmetrics.io.loadtxt(tmp_path / "t.txt", fmt="mot15-2D")
    boxes = []
    for number, frame in enumerate(video[:15], 1):
        for identity, band in enumerate([np.arange(240) < 170, np.arange(240) >= 170], 1):
            ys, xs = np.nonzero((frame < 115) & band[:, None])
            boxes.append([number, identity, xs.min(), ys.min(), np.ptp(xs) + 1, np.ptp(ys) + 1])
    truth = pd.DataFrame(boxes, columns=["FrameId", "Id", "X", "Y", "Width", "Height"]).set_index(["FrameId", "Id"])
    columns = list(truth)
    np.testing.assert_allclose(found.loc[truth.index, columns], truth, atol=2.5)
    assert (found.loc[truth.index, columns] - truth).mean().abs().max() < 1
    assert (found.index.min(), found.Confidence.min()) == ((1, 1), 1)


def test_the_dlc_table_has_every_frame_from_0_and_the_objects_own_left(video, tmp_path):
    tracks = track(video, output=tmp_path / "t.csv", format="dlc", start=3, scale=0.1).in_pixels()
    table = pd.read_csv(tmp_path / "t.csv", header=[0, 1, 2, 3], index_col=0)
    assert (table.index.tolist(), table.columns.names) == (
        list(range(40)),
        ["scorer", "individuals", "bodyparts", "coords"],
    )
    parts, rows = table["eigenlens"]["id0"], tracks[tracks.id == 0]
    assert parts.loc[:2, ("centroid", "x")].isna().all()
    at = {name: (parts[name].x + 1j * parts[name].y).to_numpy()[3:] for name in parts.columns.unique(0)}
    forward = np.exp(1j * np.radians(rows.heading_deg))
    np.testing.assert_allclose(at["centroid"], rows.x + 1j * rows.y, atol=0.01)
    np.testing.assert_allclose(at["head"] - at["tail"], forward * rows.length, atol=0.02)
    assert at["left"][0].imag < at["right"][0].imag  # it faces right, so its left is up


def test_frames_after_the_last_object_have_rows_too(tmp_path):
    tracks = track(Scene(SCENE.actors[1:]), output=tmp_path / "t.csv", format="dlc", start=2)
    assert tracks.frame.max() < 30
    assert (tmp_path / "t.csv").read_text().splitlines()[-1] == "39" + ",,,0" * 5


@pytest.mark.slow
def test_movement_loads_the_dlc_table_and_computes_our_heading(video, tmp_path):
    load_poses = pytest.importorskip("movement.io.load_poses")
    from movement.kinematics import compute_forward_vector_angle

    tracks = track(video, output=tmp_path / "t.csv", format="dlc", start=3)
    poses = load_poses.from_dlc_file(tmp_path / "t.csv")
    assert poses.sizes["time"] == 40
    angles = compute_forward_vector_angle(poses.position, "left", "right", in_degrees=True)
    theirs = angles.transpose("time", ...).to_numpy()[tracks.frame, tracks.id]
    assert np.abs((theirs - tracks.heading_deg + 180) % 360 - 180).max(skipna=False) < 0.1


def test_fix_converts_a_table_to_the_same_files(video, tmp_path):
    for layout in ("mot", "dlc"):
        tracks = track(video, output=tmp_path / f"{layout}.csv", format=layout)
        fix(tracks, output=tmp_path / "again.csv", format=layout, force=True)
        assert (tmp_path / "again.csv").read_text() == (tmp_path / f"{layout}.csv").read_text()
        fix(tracks, output=tmp_path / "none.csv", format=layout, drop=[0, 1], force=True)
        assert len((tmp_path / "none.csv").read_text().splitlines()) == {"mot": 0, "dlc": 44}[layout]
    with pytest.raises(InputError, match="column width"):
        fix(tracks.drop(columns="width"), output=tmp_path / "t.txt", format="mot")


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"format": "xml", "output": "t.csv"}, OptionError, "--format must be one of csv, parquet, mot, dlc"),
        ({"format": "dlc", "output": "t.parquet"}, OutputError, "for --format dlc, the name must end in .csv"),
        ({"format": "mot"}, OptionError, "--output"),
        ({"report": "a.html", "preview": "./a.html"}, OutputError, "both --report and --preview"),
        ({"output": 3}, OptionError, "--output must be a file's name"),
    ],
)
def test_outputs_are_checked_before_the_video_is_opened(tmp_path, monkeypatch, options, error, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(error, match=message):
        track("missing.mp4", **options)
