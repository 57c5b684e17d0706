import numpy as np
import pytest

from eigenlens import MPCA, TROD, UMPCA, ImagePCA, InputError, OptionError, compare
from eigenlens.dictionary.comparison import held_out_from
from tests.dictionary.samples import saved, smooth


@pytest.fixture(scope="module")
def table():
    return compare(smooth(), test=smooth(6, seed=1), archive="none").table.set_index(["method", "components"])


@pytest.mark.parametrize(
    ("method", "count", "model", "dictionary"),
    [
        ("vector", 5, ImagePCA(5), 6 * 420),
        ("channel", 5, ImagePCA(5, per_channel=True), 6 * 420),
        ("mpca", 12, MPCA((12, 10), max_iter=0), 420 + 14 * 12 + 10 * 10 + 3 * 3),
        ("trod", 100, TROD(100), 420 + 100 * 27),
        ("umpca", 2, UMPCA(2), 420 + 2 * 27),
    ],
)
def test_the_table_holds_what_the_estimators_give(table, method, count, model, dictionary):
    row = table.loc[method, count]
    coefficients = model.fit_transform(smooth())[0].size
    assert row["stored_share"] == pytest.approx((dictionary + 30 * coefficients) / (30 * 420))
    for name, images in (("train", smooth()), ("held_out", smooth(6, seed=1))):
        error = np.square(model.inverse_transform(model.transform(images)) - images).mean()
        assert row[f"psnr_{name}"] == pytest.approx(10 * np.log10(255**2 / error))
        assert row[f"energy_{name}"] == pytest.approx(model.score(images))


def test_all_components_give_back_the_training_set_only(table):
    assert table.loc[("vector", 23), "psnr_train"] == np.inf
    assert table.loc[("vector", 23), "psnr_held_out"] < 30


def test_the_pictures_have_the_psnr_that_is_stated():
    found = compare(smooth(), archive="none")
    for gallery in found.galleries.values():
        for example, picture, stated in zip(found.examples, gallery.rebuilt[1], gallery.psnr[1], strict=True):
            assert stated == pytest.approx(10 * np.log10(255**2 / np.square(picture - example.picture).mean()))


def test_deep_images_are_judged_against_a_percentile_or_the_given_peak():
    images = smooth().astype(np.uint16) * 16
    images[0, 0, 0, 0] = 65535
    assert compare(images).peak == np.percentile(images, 99.9) < 4096
    assert compare(images, peak=4095).peak == 4095


def test_nan_among_the_held_out_is_named_by_its_place_in_the_set():
    images = smooth().astype(float)
    images[22, 0, 0] = np.nan
    with pytest.raises(InputError, match="image 22 "):
        compare(images)


def test_like_names_stay_on_one_side_of_the_cut():
    for people in range(3, 40):
        names = [f"p{person:02}_{shot}.png" for person in range(people) for shot in "abc"]
        assert held_out_from(names, 0.2) % 3 == 0


def test_the_image_to_show_comes_first(tmp_path):
    folder = saved(tmp_path, smooth(12))
    for name in ("2.png", "2", folder / "2.png"):
        assert compare(folder, show=str(name), archive="none").examples[0].name == "2.png"
    with pytest.raises(OptionError, match="--show"):
        compare(folder, show="12.png")


@pytest.mark.parametrize(
    ("images", "test"), [(smooth(2), None), (smooth(9, (30,)), None), (smooth(), smooth(3, (5, 5, 3)))]
)
def test_sets_that_allow_no_comparison_are_refused(images, test):
    with pytest.raises(InputError):
        compare(images, test=test)


@pytest.mark.parametrize("name", ["london", "utrecht"])
@pytest.mark.slow
def test_on_faces_channels_gain_a_little_and_tensors_a_lot(data, name):
    found = compare(data / "image-sets" / name, archive="none")
    at_25 = found.table[found.table["components"] == 25].set_index("method")
    for column in ("psnr_train", "psnr_held_out"):
        assert 0 < at_25.at["channel", column] - at_25.at["vector", column] < 1
    assert at_25.at["mpca", "psnr_held_out"] > at_25.at["vector", "psnr_held_out"] + 5
    assert at_25.at["mpca", "stored_share"] < at_25.at["vector", "stored_share"] / 4
    assert (found.ranking.idxmax(axis=1) == "mpca").all()
