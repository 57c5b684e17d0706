import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from eigenlens import MPCA, TROD, UMPCA, ImagePCA, InputError, load_model, save_model
from tests.dictionary.samples import smooth

GOLDEN = Path(__file__).with_name("golden")


@pytest.fixture
def path(tmp_path):
    save_model(ImagePCA(2).fit(smooth(5, (4, 3))), tmp_path / "model.npz")
    return tmp_path / "model.npz"


def rewrite(path, change):
    with np.load(path) as file:
        arrays = dict(file)
    header = json.loads(arrays["header"].item())
    change(header, arrays)
    np.savez(path, **arrays | {"header": json.dumps(header)})


@pytest.mark.parametrize(
    "model",
    [ImagePCA(0.9, whiten=True), ImagePCA(np.int64(3), True), MPCA((4, None), flatten=True), TROD(5), UMPCA()],
    ids=repr,
)
def test_a_model_comes_back_as_it_was(model, tmp_path):
    images = smooth()
    save_model(model.fit(images), tmp_path / "model.npz")
    loaded = load_model(tmp_path / "model.npz")
    assert (type(loaded), loaded.get_params()) == (type(model), model.get_params())
    assert loaded.retained_energy_ == model.retained_energy_
    assert_allclose(loaded.transform(images), model.transform(images), atol=1e-10)


def test_a_stream_can_be_saved_and_taken_up_again(tmp_path):
    images = smooth()
    save_model(ImagePCA().partial_fit(images[:9]), tmp_path / "model.npz")
    resumed = load_model(tmp_path / "model.npz").partial_fit(images[9:])
    assert_allclose(resumed.explained_variance_, ImagePCA().fit(images).explained_variance_)


@pytest.mark.parametrize("method", ["vector", "channel", "mpca", "trod", "umpca"])
def test_version_1_files_still_give_the_same_answers(method):
    """These files stand for the ones that users have. Never write them again."""
    model = load_model(GOLDEN / f"{method}-1.npz")
    with np.load(GOLDEN / "answers-1.npz") as answers:
        codes = model.transform(answers["images"])
        assert_allclose(codes, answers[f"{method}_codes"], atol=1e-9)
        assert_allclose(model.inverse_transform(codes), answers[f"{method}_rebuilt"])


def test_damage_is_refused_or_harmless(path):
    whole, expected = path.read_bytes(), load_model(path).components_
    for place in range(0, len(whole), 7):
        for damaged in (whole[:place], whole[:place] + bytes([whole[place] ^ 0x14]) + whole[place + 1 :]):
            path.write_bytes(damaged)
            try:
                assert_array_equal(load_model(path).components_, expected)
            except InputError as error:
                assert str(path) in str(error)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda header, arrays: header.update(version=2), "upgrade eigenlens"),
        (lambda header, arrays: header.update(format="other"), "no model"),
        (lambda header, arrays: arrays.update(mean=arrays["mean"] + 1), "mean is not as it was written"),
        (lambda header, arrays: arrays.update(mean=np.array([print], object)), "Python objects"),
        (lambda header, arrays: arrays.update(axes=arrays["axes"].reshape(1, 4, 6)), "don't fit together"),
    ],
)
def test_an_altered_file_is_refused(path, change, message):
    rewrite(path, change)
    with pytest.raises(InputError, match=message):
        load_model(path)
