import array_api_strict as strict
import numpy as np
import pytest
from numpy.testing import assert_allclose

from eigenlens import MPCA, TROD, ImagePCA, apply, load_model, save_model
from eigenlens.errors import InputError
from eigenlens.pca import passes, principal
from eigenlens.pca.devices import moved
from tests.dictionary.samples import smooth

MODELS = {
    "count": lambda: ImagePCA(6),
    "all": lambda: ImagePCA(),
    "share": lambda: ImagePCA(0.9, whiten=True),
    "channels": lambda: ImagePCA(4, per_channel=True, whiten=True),
    "mpca": lambda: MPCA(variance=0.9, max_iter=3),
    "hosvd": lambda: MPCA((None, 3), max_iter=0, flatten=True),
}


@pytest.fixture(params=["CPU_DEVICE", "device1", pytest.param("torch", marks=pytest.mark.slow)])
def put(request):
    """A function that puts an array on a device. NumPy can't read those on device1, as it can't a GPU's."""
    if request.param == "torch":
        return pytest.importorskip("torch").asarray
    return lambda array: strict.asarray(array, device=strict.Device(request.param))


def assert_same(found, due, like, tolerance=1e-7):
    assert (type(found), found.device) == (type(like), like.device)
    assert_allclose(moved(found), due, atol=tolerance * np.abs(due).max(), strict=True)


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize(("count", "dtype"), [(12, np.uint8), (12, np.float32), (300, np.float64)])
def test_results_stay_on_the_device_and_equal_numpys(put, monkeypatch, name, count, dtype):
    monkeypatch.setattr(passes, "_FOREIGN_PIECE", 1000 if count < 100 else 20_000)
    images = smooth(count)[:, :8, :7].astype(dtype)
    given, tolerance = put(images), 1e-4 if dtype == np.float32 else 1e-7
    ours, due = MODELS[name]().fit(given), MODELS[name]().fit(images)
    codes = ours.transform(given)
    assert_same(codes, due.transform(images), given, tolerance)
    assert_same(ours.inverse_transform(codes), due.inverse_transform(due.transform(images)), given, tolerance)
    for attribute in ("mean_", "components_", "singular_values_", "explained_variance_ratio_"):
        if hasattr(due, attribute):
            assert_same(getattr(ours, attribute), getattr(due, attribute), given, tolerance)
    assert (ours.score(given), ours.retained_energy_) == pytest.approx((due.score(images), due.retained_energy_))
    assert ours.dtype_ == dtype


@pytest.mark.parametrize("count", [120, 600])
def test_the_iterating_solver_runs_on_the_device(put, monkeypatch, count):
    monkeypatch.setattr(principal, "_ALWAYS_EXACT", 0)
    monkeypatch.setattr(principal, "_EXACT_PER_COMPONENT", 1)
    images = smooth(count)
    assert_same(ImagePCA(8).fit(put(images)).components_, ImagePCA(8).fit(images).components_, put(images), 1e-3)


def test_batches_and_missing_rank_on_the_device(put):
    images = np.tile(smooth(4), (3, 1, 1, 1))
    model = ImagePCA(6).partial_fit(put(images[:5])).partial_fit(put(images[5:]))
    assert_same(model.components_, ImagePCA(6).fit(images).components_, put(images))


@pytest.mark.parametrize("name", ["share", "mpca"])
def test_a_model_answers_on_the_device_of_its_input_and_can_be_saved(put, tmp_path, name):
    images = smooth(12)
    model, due = MODELS[name]().fit(put(images)), MODELS[name]().fit(images).transform(images)
    save_model(model, tmp_path / "model.npz")
    assert_same(load_model(tmp_path / "model.npz").transform(put(images)), due, put(images))
    assert_same(model.transform(images), due, images)
    assert_same(apply(model, images), due, images)


def test_other_methods_work_on_a_copy_in_numpy(put):
    images = smooth(12)
    assert_allclose(TROD(2).fit_transform(put(images)), TROD(2).fit_transform(images))


@pytest.mark.parametrize("model", [ImagePCA(2), MPCA(2)])
def test_bad_arrays_get_the_usual_errors(put, model):
    images = smooth(12).astype(float)
    images[7, 1, 2] = np.nan
    with pytest.raises(InputError, match="image 7"):
        model.fit(put(images))
    for bad in (np.ones(5), np.ones((0, 3)), np.ones((3, 3), complex)):
        with pytest.raises(InputError, match="real numbers"):
            model.fit(put(bad))


def test_a_device_without_float64_is_refused():
    with pytest.raises(InputError, match="no float64"):
        ImagePCA(1).fit(strict.ones((3, 3), dtype=strict.float32, device=strict.Device("no_float64")))


@pytest.mark.slow
def test_pytorchs_gradients_and_short_floats():
    torch = pytest.importorskip("torch")
    given = torch.asarray(smooth(12)).to(torch.bfloat16).requires_grad_()
    due = ImagePCA(3).fit(given.detach().float().numpy()).singular_values_
    assert_same(ImagePCA(3).fit(given).singular_values_, due, given)
