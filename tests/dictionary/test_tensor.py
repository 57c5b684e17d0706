import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import loadmat

from eigenlens import MPCA, TROD, UMPCA, ImagePCA, OptionError
from eigenlens.media.imagesets import open_images
from tests.dictionary.samples import smooth


def assert_same_up_to_sign(columns, expected, tolerance=1e-8):
    assert_allclose(columns * np.sign((columns * expected).sum(axis=0)), expected, atol=tolerance)


def assert_uncorrelated(codes):
    assert_allclose(np.corrcoef(codes.T), np.eye(codes.shape[1]), atol=1e-8)


def test_mpca_matches_the_matlab_toolbox(data):
    gaits = np.moveaxis(loadmat(data / "reference/gait_gallery_data.mat")["fea3D"], -1, 0)
    expected = loadmat(data / "reference/mpca_baseline.mat")["tUs"].ravel()
    for factor, rows in zip(MPCA(variance=0.97, max_iter=1).fit(gaits).factors_, expected, strict=True):
        assert_same_up_to_sign(factor, rows.T, 1e-10)


def test_no_sweeps_is_the_truncated_hosvd():
    images = smooth()
    centred = images - images.mean(axis=0)
    model = MPCA((5, 4, 2), max_iter=0).fit(images)
    for mode, factor in enumerate(model.factors_, 1):
        unfolded = np.moveaxis(centred, mode, 0).reshape(len(factor), -1)
        assert_same_up_to_sign(factor, np.linalg.svd(unfolded, full_matrices=False).U[:, : factor.shape[1]])
    assert_allclose(model.transform(images), np.einsum("nyxc,yi,xj,ck->nijk", centred, *model.factors_), atol=1e-9)


def test_sweeps_gain_energy_and_stop_once_settled():
    models = [MPCA((3, 3, 1), max_iter=sweeps).fit(smooth()) for sweeps in (0, 1, 2, 500)]
    assert (np.diff([model.retained_energy_ for model in models]) > 0).all()
    assert models[-1].n_iter_ < 100


def test_a_mode_left_whole_gives_2dpca():
    images = smooth(shape=(14, 10))
    centred = images - images.mean(axis=0)
    model = MPCA((None, 3)).fit(images)
    assert_array_equal(model.factors_[0], np.eye(14))
    assert_same_up_to_sign(model.factors_[1], np.linalg.eigh((centred.mT @ centred).sum(axis=0))[1][:, :-4:-1])


def test_colour_is_cut_only_when_asked():
    nearly_grey = smooth(shape=(14, 10, 1)) + 0.01 * smooth()
    assert [MPCA(ranks).fit(nearly_grey).ranks_[2] for ranks in (None, 2, (2, 2), (2, 2, 1))] == [3, 3, 3, 1]


@pytest.mark.parametrize("model", [MPCA(4), TROD(4), UMPCA(4)], ids=repr)
def test_on_vectors_each_method_is_pca(model):
    rows = smooth(60, (50,))
    assert_allclose(model.fit_transform(rows), ImagePCA(4).fit_transform(rows), atol=1e-6)


def test_trod_takes_each_coefficient_from_what_is_left():
    model, unseen = TROD(8).fit(smooth()), smooth(seed=1)
    left, codes = unseen - model.mean_, model.transform(unseen)
    for place, atom in enumerate(np.einsum("yp,xp,cp->pyxc", *model.factors_)):
        assert_allclose(codes[:, place], np.tensordot(left, atom, 3), atol=1e-8)
        left -= np.multiply.outer(codes[:, place], atom)
    assert_allclose(model.inverse_transform(codes), unseen - left)


@pytest.mark.parametrize(("method", "count"), [(TROD, 3), (UMPCA, 1)])
def test_planted_atoms_are_found_in_large_images(method, count):
    random = np.random.default_rng(0)
    factors = [np.linalg.qr(random.standard_normal((size, 3))).Q for size in (70, 60, 3)]
    weights = np.linalg.qr(np.column_stack([np.ones(90), random.standard_normal((90, 3))])).Q[:, 1:] * [900, 600, 300]
    images = np.einsum("np,yp,xp,cp->nyxc", weights, *factors) + 0.01 * random.standard_normal((90, 70, 60, 3))
    for found, planted in zip(method(count).fit(images).factors_, factors, strict=True):
        assert_same_up_to_sign(found, planted[:, :count], 1e-2)


@pytest.mark.parametrize("shape", [(14, 10), (14, 10, 1), (14, 10, 3), (60, 50, 3), (6, 5, 4, 4)])
def test_umpca_features_are_uncorrelated(shape):
    assert_uncorrelated(UMPCA().fit_transform(smooth(40, shape)))


def test_umpca_features_are_uncorrelated_for_grey_held_as_rgb():
    assert_uncorrelated(UMPCA().fit_transform(np.repeat(smooth(shape=(14, 10, 1)), 3, axis=-1)))


@pytest.mark.parametrize(("name", "count"), [("london", 3), ("orl", 20)])
def test_umpca_features_are_uncorrelated_on_real_images(data, name, count):
    assert_uncorrelated(UMPCA(count).fit_transform(open_images(data / "image-sets" / name).stack))


@pytest.mark.parametrize(("images", "most"), [(smooth(), 3), (smooth(3, (14, 10)), 2)])
def test_umpca_says_why_it_can_give_no_more(images, most):
    with pytest.raises(OptionError, match=f"at most {most} features.*smallest mode"):
        UMPCA(most + 1).fit(images)


def test_a_sweep_from_given_ranks_is_the_sweep_from_the_same_ranks_by_variance():
    by_variance = MPCA(variance=0.999).fit(smooth(shape=(20, 16, 5)))
    by_ranks = MPCA(by_variance.ranks_).fit(smooth(shape=(20, 16, 5)))
    for factor, expected in zip(by_ranks.factors_, by_variance.factors_, strict=True):
        assert_allclose(factor, expected, atol=1e-9)
