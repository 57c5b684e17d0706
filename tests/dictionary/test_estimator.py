"""What holds for all the estimators alike."""

import pickle
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from eigenlens import MPCA, TROD, UMPCA, ImagePCA, InputError, OptionError
from eigenlens.pca import passes
from tests.dictionary.samples import saved, smooth

MODELS = [ImagePCA(4), ImagePCA(4, per_channel=True, whiten=True), MPCA((4, 3), flatten=True), TROD(6), UMPCA(3)]


class Lazy:
    """Stands for an HDF5, Zarr or xarray dataset, which can only be sliced."""

    def __init__(self, array):
        self.array, self.shape, self.dtype = array, array.shape, array.dtype

    def __getitem__(self, key):
        return self.array[key].tolist()


@pytest.fixture(params=MODELS, ids=repr)
def model(request):
    return clone(request.param)


@pytest.mark.parametrize(
    "estimator",
    [ImagePCA(), ImagePCA(2, per_channel=True, whiten=True), ImagePCA(0.9), MPCA(), TROD(), UMPCA()],
    ids=repr,
)
def test_scikit_learn_checks_pass(estimator):
    results = check_estimator(estimator, on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


def test_a_pipeline_can_be_searched(model):
    images, labels = smooth(40).astype(float), np.arange(40) % 2
    images[labels == 1, :7] += 90
    name = "ranks" if isinstance(model, MPCA) else "n_components"
    grid = {f"{type(model).__name__.lower()}__{name}": [2, 3]}
    assert GridSearchCV(make_pipeline(model, LogisticRegression()), grid, cv=2).fit(images, labels).best_score_ > 0.9


def test_the_score_is_the_energy_that_reconstructions_keep(model):
    training, unseen = smooth(), smooth(seed=1)
    model.fit(training)
    for images in (training, unseen):
        lost = np.square(images - model.inverse_transform(model.transform(images))).sum()
        assert model.score(images) == pytest.approx(1 - lost / np.square(images - model.mean_).sum())
    assert model.retained_energy_ == pytest.approx(model.score(training))


@pytest.mark.parametrize(
    "form",
    [
        lambda images: images.astype(np.float32) + 30_000,
        lambda images: images.astype(np.int64) - 10**9,
        lambda images: images.astype(">u2"),
        np.asfortranarray,
        list,
        iter,
        Lazy,
    ],
)
def test_type_offset_and_layout_change_nothing(model, form):
    images = smooth()
    expected = clone(model).fit_transform(images.astype(np.float64))
    assert_allclose(model.fit(form(images)).transform(form(images)), expected, atol=1e-5 * np.abs(expected).max())


def test_the_order_of_the_images_and_the_size_of_the_pieces_change_nothing(model, monkeypatch):
    images = smooth()
    expected = clone(model).fit_transform(images)
    monkeypatch.setattr(passes, "_PIECE", 500)
    assert_allclose(model.fit(images[::-1]).transform(images), expected, atol=1e-6)


def test_constant_images_come_back(model):
    images = np.full((7, 6, 5, 3), 0.1)
    codes = model.fit_transform(images)
    assert not codes.any()
    assert_array_equal(model.inverse_transform(codes), images)
    assert model.retained_energy_ == 1
    assert 0 <= model.score(smooth(3, (6, 5, 3))) <= 1


def test_a_set_of_rank_one_comes_back(model):
    images = np.einsum("n,y,x,c->nyxc", np.arange(9.0), np.arange(6.0), np.arange(5.0) - 1, [1, 2, 3])
    assert_allclose(model.inverse_transform(model.fit_transform(images)), images, atol=1e-7)


@pytest.mark.parametrize("shape", [(9, 8), (9, 8, 1), (6, 5, 4, 3)])
def test_any_order_of_tensor_is_taken(model, shape):
    tensors = smooth(shape=shape)
    assert model.inverse_transform(model.fit_transform(tensors)).shape == tensors.shape


def test_a_folder_gives_the_same_as_its_array(model, tmp_path):
    images = smooth()
    assert_allclose(clone(model).fit_transform(saved(tmp_path, images)), model.fit_transform(images))


def test_a_memory_map_is_never_read_whole(model, tmp_path, monkeypatch):
    monkeypatch.setattr(passes, "_PIECE", 2**13)
    monkeypatch.setattr("eigenlens.threads.cores", lambda: 2)
    np.save(tmp_path / "set.npy", np.tile(smooth(100, (8, 6, 3)).astype(np.float64), (200, 1, 1, 1)))
    mapped = np.load(tmp_path / "set.npy", mmap_mode="r")
    tracemalloc.start()
    model.fit(mapped)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < mapped.nbytes / 4


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_value_that_is_no_number_names_its_image(model, bad):
    images = smooth().astype(np.float32)
    fitted = clone(model).fit(images)
    images[17, 3, 2, 1] = bad
    for use in (model.fit, fitted.transform):
        with pytest.raises(InputError, match=r"image 17 .*NaN"):
            use(images)


def test_a_mask_is_not_ignored(model):
    images = np.ma.array(smooth())
    images[4, 0, 0] = np.ma.masked
    with pytest.raises(InputError, match="image 4 "):
        model.fit(images)


def test_mixed_sizes_name_the_image(model):
    images = [*smooth(5), *smooth(1, (9, 10, 3))]
    for given in (images, np.array([*images, None], dtype=object)[:-1]):
        with pytest.raises(InputError, match=r"image 5 .*10×9 RGB.*10×14 RGB"):
            model.fit(given)


def test_images_of_another_shape_are_refused(model):
    images = smooth()
    model.fit(images)
    with pytest.raises(InputError, match="14×10 RGB, but the model is for images 10×14 RGB"):
        model.transform(images.swapaxes(1, 2))
    with pytest.raises(InputError, match=r"image\[None\]"):
        model.transform(images[0])
    with pytest.raises(InputError, match="coefficients must be of shape"):
        model.inverse_transform(np.zeros((2, 99)))


def test_a_fitted_model_can_go_to_another_process(model):
    images = smooth()
    assert_array_equal(pickle.loads(pickle.dumps(model.fit(images))).transform(images), model.transform(images))


@pytest.mark.parametrize(
    "estimator",
    [
        *map(ImagePCA, (0, 25, 1.5, "all", True)),
        *map(MPCA, (15, (3, 3, 4), (1, 1, 1, 1), (0, 1), (), "3", 2.5)),
        MPCA(variance=97),
        MPCA(max_iter=-1),
        *map(TROD, (0, None, 10**6)),
        UMPCA(0.5),
    ],
    ids=repr,
)
def test_bad_parameters_are_refused(estimator):
    with pytest.raises(OptionError):
        estimator.fit(smooth())
