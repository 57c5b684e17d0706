"""`fit` and `recover` on an executor give what this machine's threads give."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import eigenlens
from eigenlens.errors import InputError
from eigenlens.media.options import StretchOptions
from eigenlens.media.shards import shared_images
from eigenlens.pca import passes, principal
from eigenlens.progress import silent
from eigenlens.workers import open_workers
from tests.dictionary.samples import saved, smooth
from tests.scenes import Scene, wandering
from tests.sensing.recovery_clips import panning


class Pickling(ThreadPoolExecutor):
    """Threads that are given only what would reach another process."""

    def submit(self, task):
        sent = pickle.dumps(task)
        self.largest = max(getattr(self, "largest", 0), len(sent))
        return super().submit(lambda: pickle.loads(pickle.dumps(pickle.loads(sent)())))


@pytest.fixture
def pool(monkeypatch, tmp_path):
    monkeypatch.setattr(passes, "_PIECE", 2000)
    monkeypatch.chdir(tmp_path)
    with Pickling(2) as pool:
        yield pool
    assert not list(tmp_path.glob(".eigenlens*"))


def assert_same_model(pool, images, **options):
    ours, due = (eigenlens.fit(images, cluster=cluster, **options) for cluster in (pool, None))
    assert_allclose(ours.mean_, due.mean_, atol=1e-9, strict=True)
    assert_allclose(ours.basis_.atoms(9), due.basis_.atoms(9), atol=1e-7)
    assert (ours.n_samples_seen_, ours.dtype_) == (due.n_samples_seen_, due.dtype_)
    assert ours.retained_energy_ == pytest.approx(due.retained_energy_, rel=1e-9)


@pytest.mark.parametrize("method", ["vector", "channel", "mpca", "trod", "umpca"])
def test_every_method(pool, tmp_path, method):
    saved(tmp_path / "set", smooth())
    assert_same_model(pool, "set", method=method, components=3)


@pytest.mark.parametrize("count", [120, 600])
@pytest.mark.parametrize("exact", [True, False])
def test_every_solver_reads_its_own_share(pool, monkeypatch, count, exact):
    monkeypatch.setattr(principal, "_ALWAYS_EXACT", 1000 * exact)
    np.save("set.npy", images := np.asfortranarray(smooth(count).astype(np.float64)))
    assert_same_model(pool, "set.npy", components=4)
    assert pool.largest < images.nbytes / 10


@pytest.mark.parametrize("coloured", [[], [0], [10], range(11)])
@pytest.mark.parametrize("resize", [None, "5x6"])
def test_a_set_is_grey_only_if_every_share_is(pool, tmp_path, coloured, resize):
    images = [image if n in coloured else image[..., [0, 0, 0] if n % 2 else 0] for n, image in enumerate(smooth(11))]
    assert_same_model(pool, saved(tmp_path / "set", images), components=2, resize=resize)
    tifffile.imwrite(
        "stack.tif", [image if image.ndim == 3 else np.dstack([image] * 3) for image in images], photometric="rgb"
    )
    assert_same_model(pool, "stack.tif", components=2, resize=resize)


def test_videos_arrays_and_the_smallest_sets(pool, tmp_path):
    Scene(wandering(1, 25, (96, 90)), (96, 90)).write("clip.mp4", {"g": "6"})
    pair = saved(tmp_path / "pair", smooth(2))
    for images in ("clip.mp4", smooth(), smooth(30, (17,)), smooth(9, (4, 3, 2, 2)), list(smooth(3)), pair):
        assert_same_model(pool, images, components=1)


def test_errors_name_the_same_image_as_on_one_machine(pool, tmp_path):
    folder, images = saved(tmp_path / "set", smooth()), smooth(12, (8, 8)).astype(np.float32)
    Image.new("RGB", (3, 3)).save(folder / "18.png")
    images[9, 2, 2] = np.nan
    tifffile.imwrite("stack.tif", images)
    causes = {folder: r"18.png: is 3×3.*/0.png", "stack.tif": "frame 9 of", folder / "1.png": "is one image"}
    for given, cause in [*causes.items(), (images, "image 9")]:
        with pytest.raises(InputError, match=cause):
            eigenlens.fit(given, cluster=pool)


@pytest.mark.parametrize(("method", "frames"), [("spl", 2), ("mh", 5), ("fast", 22), ("best", 3)])
@pytest.mark.slow
def test_recovery_from_a_file_and_from_memory(pool, method, frames):
    measured = eigenlens.measure(panning(frames, 16, 32), gop=2 if frames < 9 else 20)
    np.savez("m.npz", **measured.arrays)
    due = eigenlens.recover(measured, method=method).frames
    for given in (measured, "m.npz"):
        assert_array_equal(eigenlens.recover(given, method=method, cluster=pool).frames, due)


@pytest.mark.parametrize("given", ["set", "stack.tif", "set.npy"])
@pytest.mark.parametrize("options", [{"start": 3, "stop": 12}, {"channel": 1, "start": 14}])
def test_workers_read_the_stretch_and_channel_asked_for(pool, tmp_path, given, options):
    saved(tmp_path / "set", images := smooth(16))
    tifffile.imwrite("stack.tif", images, photometric="rgb")
    np.save("set.npy", images)
    due = images[options["start"] : options.get("stop"), ..., options.get("channel", slice(None))]
    chosen = StretchOptions(**options)
    with open_workers(pool) as workers, shared_images(given, None, chosen, workers, tmp_path, silent) as stack:
        assert_array_equal(stack[:, :], due, strict=True)
    model = eigenlens.fit(due, components=1)
    assert_array_equal(eigenlens.apply(model, given, **options), model.transform(due))
