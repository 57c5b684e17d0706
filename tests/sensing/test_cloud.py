import numpy as np
import pytest
from PIL import Image
from scipy.spatial import procrustes
from scipy.spatial.distance import pdist
from sklearn.decomposition import PCA

from eigenlens import OptionError, cloud
from eigenlens.media.sources import open_frames
from eigenlens.sensing.matrices import random_rows
from tests.sensing.match_scenes import ground, panning

SMALL = {"block": 8, "window": 4}


def test_the_clouds_are_those_of_scikit_learn_and_scipy():
    video = panning(3)
    found = cloud(video, frame=2, at="27,17", seed=5, **SMALL)
    assert (found.scene.reference, found.left, found.top) == (1, 24, 16)
    blocks = np.array([video[1, 16 + dy :, 24 + dx :][:8, :8].ravel() for dx, dy in found.offsets], float)
    np.testing.assert_allclose(found.distances, np.linalg.norm(blocks - video[2, 16:24, 24:32].ravel(), axis=1))
    assert found.offsets[found.best].tolist() == [-2, 1]

    pca = PCA(3).fit(blocks)
    np.testing.assert_allclose(np.abs(found.points), np.abs(pca.transform(blocks)), atol=1e-6)
    assert found.variance_share == pytest.approx(pca.explained_variance_ratio_.sum())
    own = PCA(3).fit_transform(blocks @ random_rows(found.count, 8, seed=5, frame=2).T)
    drawn, agreement = found.projected[found.stage], found.agreement[found.stage]
    np.testing.assert_allclose(pdist(drawn) / pdist(drawn).max(), pdist(own) / pdist(own).max(), atol=1e-5)
    assert agreement == pytest.approx(1 - procrustes(found.points, own)[2], abs=1e-5)
    assert agreement == pytest.approx(1 - np.square(drawn - found.points).sum() / np.square(found.points).sum())


def test_all_measurements_give_the_cloud_of_the_pixels():
    found = cloud(panning(2, step=(0.4, 1.3)), **SMALL)
    assert (found.counts[0], found.counts[-1], found.picks[-1]) == (1, 64, found.best)
    np.testing.assert_allclose(found.projected[-1], found.points, atol=1e-2)


def test_the_block_that_is_picked_has_texture_and_moves():
    video = np.full((2, 64, 128), 120.0)
    video[:, 8:56, 8:40] = ground((48, 32))
    video[1, :, 48:72] += 40  # flicker
    video[:, 24:40, 88:104] = panning(2, (16, 16), (1, 2)) / 2 + 60
    found = cloud(video, **SMALL)
    assert 88 <= found.left < 104
    assert 24 <= found.top < 40
    assert cloud(video[[0, 0], :, :80], **SMALL).left < 40


@pytest.mark.parametrize(("frames", "frame", "expected"), [(3, None, (1, 0)), (3, 0, (0, 1)), (1, None, (0, 0))])
def test_which_frames_are_used(frames, frame, expected):
    scene = cloud(panning(frames), frame=frame, **SMALL).scene
    assert (scene.frame, scene.reference) == expected


@pytest.mark.parametrize(
    ("options", "named"),
    [({"frame": 3}, "--frame"), ({"frame": 9}, "--frame 9"), ({"window": 49}, "--window"), ({"block": 65}, "--block")]
    + [({"at": at}, "--at") for at in ("64,3", (3, -1), "3", "a,b", (1, 2, 3), (np.nan, 1), 7)],
)
def test_mistakes_name_their_option(options, named):
    with pytest.raises(OptionError, match=named):
        cloud(panning(3), **options)


@pytest.mark.parametrize(
    "video", [np.zeros((2, 5, 7), np.uint8), panning(2, (9, 30, 3)) * 1e-12 - 1e-10], ids=["flat", "faint colour"]
)
def test_odd_videos_still_get_a_page_and_a_figure(video, tmp_path):
    cloud(video, output=[tmp_path / "c.html", tmp_path / "c.png"], block=2, window=1)
    assert (tmp_path / "c.html").read_text(encoding="utf-8").count('<img src="data:image/') >= 3
    with Image.open(tmp_path / "c.png") as figure:
        assert figure.width > 2000


@pytest.mark.slow
@pytest.mark.parametrize("name", ["c.gif", "c.mp4"])
def test_the_animation_shows_a_red_cloud_beside_a_blue_one_that_unfolds(name, tmp_path):
    cloud(panning(2), output=tmp_path / name, window=6)
    pictures = [frame.pixels().astype(int) for frame in open_frames(tmp_path / name).sample(2)]
    for picture in pictures:
        redness, middle = picture[..., 0] - picture[..., 2], int(0.43 * picture.shape[1])
        assert (redness[:, :middle] > 80).sum() > 1000 > (redness[:, middle : 2 * middle] > 80).sum()
    first, last = ((picture[..., 2] - picture[..., 0] > 80).sum() for picture in pictures)
    assert last > first


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
def test_any_file_name_can_go_into_a_figure(tmp_path):
    np.save(path := tmp_path / "魚 $x^$ caf\udce9.npy", np.random.default_rng(0).random((2, 24, 24)))
    assert cloud(path, window=2, output=tmp_path / "c.png").scene.name == "魚 $x^$ caf\ufffd.npy"
