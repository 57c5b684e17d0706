import numpy as np
import pandas as pd
import pytest
from PIL import Image

from eigenlens import EigenlensWarning, InputError, OptionError, match, measure
from eigenlens.media.sources import open_frames
from eigenlens.sensing.blocks import to_blocks
from tests.sensing.match_scenes import inner, panning


@pytest.mark.parametrize("shape", [(64, 80), (59, 75, 3)], ids=["grey", "colour, overhanging"])
def test_a_pan_is_found_and_predicted_exactly(shape):
    video = panning(3, shape, step=(-3, -2))
    found = match(video, predicted=True, fps=4)
    rows = found.table[(found.table.x > 16) & (found.table.y > 16)]
    assert rows[["dx", "dy"]].drop_duplicates().to_numpy().tolist() == [[-2, -3]]
    assert not rows.distance.any()
    frames = found.table[["frame", "reference", "time_s"]].drop_duplicates()
    assert frames.to_numpy().tolist() == [[1, 0, 0.25], [2, 1, 0.5]]
    np.testing.assert_array_equal(found.predicted[:, 16:, 16:], video[:, 16:, 16:])
    errors = np.square(found.predicted - video).reshape(3, -1).mean(axis=1)[1:]
    np.testing.assert_allclose(found.psnr, 10 * np.log10(255**2 / errors), rtol=1e-5)


def test_subpixel_finds_fractions_and_predicts_better():
    video = panning(2, (96, 96), step=(0.3, -1.6))
    whole, fine = match(video), match(video, subpixel=True)
    assert np.abs(inner(fine.table, (96, 96))[["dy", "dx"]] - [0.3, -1.6]).to_numpy().max() < 0.1
    assert (fine.table.distance <= whole.table.distance).all()
    assert fine.mean_psnr > whole.mean_psnr + 2


def test_top_lists_candidates_in_order_and_frames_keep_their_numbers(tmp_path):
    video = panning(5)
    table = match(video, top=4, start=2, stop=4, output=tmp_path / "v.csv").table
    assert table["rank"].tolist() == [1, 2, 3, 4] * 12
    assert set(table.frame) == {3}
    assert (np.diff(table.distance.to_numpy().reshape(12, 4)) > -1e-2).all()
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "v.csv"), table, check_dtype=False)


@pytest.mark.parametrize("shape", [(64, 80), (64, 80, 3)], ids=["grey", "colour"])
def test_measurements_are_matched_in_the_keys_on_either_side(shape):
    video = panning(7, shape)
    found = match(measure(video, gop=4, key_rate=1), predicted=True)
    rows = inner(found.table, shape)
    assert set(rows.frame) == {1, 2, 3, 5, 6}
    assert set(found.table.reference[found.table.frame == 2]) == {0, 4}
    np.testing.assert_array_equal(rows[["dy", "dx"]], np.outer(rows.frame - rows.reference, [1, -2]))
    np.testing.assert_allclose(found.predicted[:, 16:-16, 16:-16], video[:, 16:-16, 16:-16], atol=0.1)
    assert found.psnr is None


@pytest.mark.parametrize("mode", ["edge", "constant"])
def test_anyones_measurements_give_the_true_vectors_up_to_the_border(mode):
    """The rows are not orthonormal, the scale is odd, the blocks overhang, and the only key frame is not the first."""
    video, phi = panning(3, (41, 43), step=(-1, -2)), np.random.default_rng(0).random((180, 256))
    blocks = to_blocks(np.pad(video * 1e-4, [(0, 0), (0, 7), (0, 5)], mode), 16)
    arrays = {f"y_{frame:06d}": blocks[frame] @ phi[:count].T for frame, count in enumerate([30, 180, 30])}
    table = match(arrays | {"shape": video.shape, "block": 16, "phi": phi}).table
    assert table[["frame", "reference"]].drop_duplicates().to_numpy().tolist() == [[0, 1], [2, 1]]
    rows = table[(table.frame == 2) & (table.x > 16) & (table.y > 16)]
    assert rows[["dy", "dx"]].to_numpy().tolist() == [[-1, -2]] * 4


def test_if_all_frames_are_key_each_is_matched_in_the_one_before():
    table = match(measure(panning(6), gop=1, start=1), start=3, stop=5).table
    assert table[["frame", "reference"]].drop_duplicates().to_numpy().tolist() == [[3, 2], [4, 3]]


@pytest.mark.parametrize("name", ["p.npy", "p.tif", "p.mkv", "p.y4m"])
def test_predicted_frames_are_written(name, tmp_path):
    video, path = panning(3), tmp_path / name
    match(video, predicted=path)
    expected = match(video, predicted=True).predicted
    written = np.load(path) if name == "p.npy" else [frame.pixels() for frame in open_frames(path)]
    np.testing.assert_array_equal(written, expected)


def test_a_frame_that_cannot_be_read_is_passed_over(tmp_path):
    for number, picture in enumerate(panning(4)):
        Image.fromarray(picture).save(tmp_path / f"{number}.png")
    (tmp_path / "2.png").write_bytes(b"broken")
    with pytest.warns(EigenlensWarning, match="left out"):
        table = match(tmp_path, predicted=tmp_path / "p.npy").table
    assert table[["frame", "reference"]].drop_duplicates().to_numpy().tolist() == [[1, 0], [3, 1]]
    assert np.load(tmp_path / "p.npy").shape == (3, 48, 64)


def test_mistakes_are_refused_and_leave_nothing(tmp_path):
    measured = measure(panning(5), start=2)
    for source, options in ((panning(1), {}), (measured, {"stop": 3}), (measured, {"start": 0, "stop": 1})):
        with pytest.raises(InputError, match="no frame to match"):
            match(source, output=tmp_path / "v.csv", predicted=tmp_path / "p.npy", **options)
    with pytest.raises(OptionError, match="--rate doesn't apply"):
        match(measured, rate=0.5)
    assert not list(tmp_path.iterdir())
