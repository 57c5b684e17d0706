from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA

from eigenlens import ImagePCA, InputError
from eigenlens.media.imagesets import open_images
from eigenlens.pca import sketch
from tests.dictionary.samples import singular_values, smooth


def fed(model, images, size):
    for start in range(0, len(images), size):
        model.partial_fit(images[start : start + size])
    return model


@pytest.mark.parametrize("count", [24, 600])
@pytest.mark.parametrize("wanted", [7, 0.8])
@pytest.mark.parametrize("whiten", [False, True])
def test_it_agrees_with_scikit_learn(count, wanted, whiten):
    images, unseen = smooth(count), smooth(5, seed=1)
    ours = ImagePCA(wanted, whiten=whiten).fit(images)
    theirs = PCA(wanted, whiten=whiten, svd_solver="full").fit(images.reshape(count, -1))
    for name in ("components_", "mean_", "explained_variance_", "explained_variance_ratio_", "singular_values_"):
        assert_allclose(getattr(ours, name).ravel(), getattr(theirs, name).ravel(), atol=1e-8)
    codes = theirs.transform(unseen.reshape(5, -1))
    assert_allclose(ours.transform(unseen), codes, atol=1e-7)
    assert_allclose(ours.inverse_transform(codes).reshape(5, -1), theirs.inverse_transform(codes))


def test_per_channel_is_a_pca_of_each_channel():
    images = smooth()
    model = ImagePCA(5, per_channel=True).fit(images)
    for channel in range(3):
        alone = ImagePCA(5).fit(images[..., channel])
        assert_allclose(model.components_[..., channel], alone.components_, atol=1e-10)
        assert_allclose(model.explained_variance_[:, channel], alone.explained_variance_)
        assert_allclose(model.transform(images)[:, channel::3], alone.transform(images[..., channel]), atol=1e-8)


def test_a_share_per_channel_takes_the_fewest_components_that_hold_it():
    model = ImagePCA(0.8, per_channel=True).fit(smooth())
    assert model.explained_variance_ratio_[:-1].sum() < 0.8 <= model.explained_variance_ratio_.sum()


def test_whitening_does_not_blow_up_what_the_set_lacks():
    images = np.tile(smooth(3), (4, 1, 1, 1))
    assert_allclose(ImagePCA(5, whiten=True).fit_transform(images).std(axis=0, ddof=1), [1, 1, 0, 0, 0], atol=1e-9)


@pytest.mark.parametrize("size", [1, 2, 7, 100])
@pytest.mark.parametrize("parameters", [(6,), (6, True), (0.9,), (None,)])
def test_batches_of_any_size_give_the_whole_fit(size, parameters):
    images = smooth(30) + np.arange(30.0)[:, None, None, None] + 1e6
    whole, batched = ImagePCA(*parameters).fit(images), fed(ImagePCA(*parameters), images, size)
    assert_allclose(batched.components_, whole.components_, atol=1e-7)
    assert_allclose(batched.explained_variance_ratio_, whole.explained_variance_ratio_)
    assert_allclose(batched.mean_, whole.mean_)
    assert batched.n_samples_seen_ == 30


def test_a_long_stream_is_summed_up_in_few_rows(monkeypatch):
    monkeypatch.setattr(sketch, "_SPARE_ROWS", 40)
    images = smooth(600)
    model = fed(ImagePCA(5), images, 9)
    assert sum(map(len, model._sketch.rows)) <= 90
    assert_allclose(model.singular_values_, singular_values(images)[:5], rtol=1e-3)


def test_a_model_is_usable_after_every_batch():
    images, model = smooth(), ImagePCA(4)
    for start, stop in pairwise([0, 1, 3, 9]):
        assert model.partial_fit(images[start:stop]).transform(images).shape == (24, min(stop, 4))


def test_batches_can_follow_a_fit_and_a_fit_forgets_them():
    images = smooth()
    model = ImagePCA().fit(images[:10]).partial_fit(images[10:])
    assert_allclose(model.singular_values_, singular_values(images)[:-1])
    assert model.fit(images[:10]).n_samples_seen_ == 10


def test_a_bad_batch_leaves_the_model_as_it_was():
    model = ImagePCA(2).partial_fit(smooth())
    with pytest.raises(InputError):
        model.partial_fit(np.full((2, 14, 10, 3), np.nan))
    assert_allclose(model.singular_values_, singular_values(smooth())[:2])


@pytest.mark.parametrize(("name", "offset"), [("jasper", np.uint16(0)), ("orl", np.float32(30_000))])
def test_variances_match_a_float64_svd_on_real_images(data, name, offset):
    images = open_images(data / "image-sets" / name).stack + offset
    expected = singular_values(images)[:50] ** 2 / (len(images) - 1)
    assert_allclose(ImagePCA(50).fit(images).explained_variance_, expected, rtol=1e-9)
