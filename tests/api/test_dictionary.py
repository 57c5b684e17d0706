import csv

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal

from eigenlens import MPCA, TROD, UMPCA, ImagePCA, InputError, OptionError, OutputError, apply, compare, fit
from eigenlens.media.folders import write_images
from eigenlens.media.imagesets import open_images
from tests.dictionary.samples import saved, smooth

IMAGES = smooth(8)


@pytest.fixture
def folder(tmp_path):
    return saved(tmp_path / "images", IMAGES)


@pytest.mark.parametrize(
    ("options", "model"),
    [
        ({}, ImagePCA(7)),
        ({"variance": 1}, ImagePCA(1.0)),
        ({"method": "channel", "components": 2, "whiten": True}, ImagePCA(2, True, whiten=True)),
        ({"method": "mpca"}, MPCA()),
        ({"method": "mpca", "components": 4, "max_iter": 0}, MPCA((4, 4), max_iter=0)),
        ({"method": "mpca", "ranks": "all,3,2"}, MPCA((None, 3, 2))),
        ({"method": "trod"}, TROD(50)),
        ({"method": "umpca"}, UMPCA(3)),
    ],
)
def test_files_give_what_the_estimator_gives(folder, tmp_path, options, model):
    fit(folder, output=tmp_path / "model.npz", **options)
    apply(tmp_path / "model.npz", folder, output=tmp_path / "codes.npy")
    assert_allclose(np.load(tmp_path / "codes.npy"), model.fit_transform(IMAGES), atol=1e-9)


@pytest.mark.parametrize(
    "options",
    [
        {"method": "svd"},
        {"components": 0},
        {"components": 2, "variance": 0.5},
        {"ranks": "2,2"},
        {"method": "mpca", "ranks": "2,two"},
        {"method": "trod", "whiten": True},
        {"resize": "64"},
        {"resize": "0x9"},
    ],
    ids=str,
)
def test_bad_options_are_refused_before_anything_is_read(options):
    with pytest.raises(OptionError):
        fit("nowhere", **options)


def test_a_model_resizes_as_it_was_fitted(folder, tmp_path):
    model = fit(folder, output=tmp_path / "model.npz", resize="5x7")
    assert model.mean_.shape == (7, 5, 3)
    doubled = saved(tmp_path / "doubled", IMAGES.repeat(2, axis=1).repeat(2, axis=2))
    assert_allclose(apply(tmp_path / "model.npz", doubled), model.transform(folder), atol=3)


def test_the_table_has_a_row_an_image_and_names_stay_text(tmp_path):
    names = ['=1+1,"x".png', "-a.png", "é.png"]
    folder = saved(tmp_path / "images", IMAGES[:3], names)
    codes = apply(fit(folder, method="channel", components=1), folder, output=tmp_path / "codes.csv")
    header, *rows = csv.reader((tmp_path / "codes.csv").read_text(encoding="utf-8").splitlines())
    assert header == ["image", "c0_0", "c0_1", "c0_2"]
    assert [row[0] for row in rows] == ["'-a.png", '\'=1+1,"x".png', "é.png"]
    assert_allclose(np.array([row[1:] for row in rows], float), codes, rtol=1e-8)


@pytest.mark.parametrize("images", [IMAGES, IMAGES[..., 0], IMAGES * np.uint16(257), IMAGES / np.float32(9)])
def test_a_full_dictionary_gives_the_images_back_at_their_depth(tmp_path, images):
    apply(fit(images), images, output=tmp_path / "rebuilt")
    rebuilt = open_images(tmp_path / "rebuilt").stack
    assert rebuilt.dtype == images.dtype
    assert_allclose(rebuilt, images, atol=1e-4)


def test_floats_on_the_models_scale_are_taken():
    assert_allclose(apply(fit(IMAGES), IMAGES.astype(float)), apply(fit(IMAGES), IMAGES))


def test_many_bands_are_written_as_tiff(tmp_path):
    cubes = smooth(4, (6, 5, 7))
    apply(fit(cubes), cubes, output=tmp_path / "rebuilt")
    assert_array_equal(tifffile.imread(tmp_path / "rebuilt/2.tif"), cubes[2])


def test_reconstructions_keep_their_names_apart(tmp_path):
    folder = saved(tmp_path / "images", IMAGES[:3], ["s1/a.bmp", "s1/a.png", "s2/a.png"])
    apply(fit(folder), folder, output=tmp_path / "rebuilt")
    assert_array_equal(open_images(tmp_path / "rebuilt").stack, IMAGES[:3])


def test_inputs_are_never_overwritten(folder, tmp_path):
    model = fit(folder)
    for output in (folder, folder / "../images", tmp_path):
        with pytest.raises(OutputError, match="never overwritten"):
            apply(model, folder, output=output, force=True)
    with pytest.raises(OutputError, match="never overwritten"):
        compare(folder, output=folder / "0.png", force=True)
    np.save(tmp_path / "set.npy", IMAGES)
    with pytest.raises(OutputError, match="never overwritten"):
        apply(model, tmp_path / "set.npy", output=tmp_path / "set.npy", force=True)


def test_a_used_folder_needs_force_and_keeps_its_other_files(folder, tmp_path):
    used = saved(tmp_path / "used", IMAGES[6:], ["0.png", "mine.png"])
    with pytest.raises(OutputError, match="--force"):
        apply(fit(folder), folder, output=used)
    apply(fit(folder), folder, output=used, force=True)
    assert_array_equal(open_images(used).stack, [*IMAGES, IMAGES[7]])


def test_an_interruption_leaves_nothing_behind(tmp_path):
    def pictures():
        yield from IMAGES[:7]
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_images(tmp_path / "rebuilt", "abcdefgh", pictures(), IMAGES.dtype)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("images", "cause"),
    [(IMAGES[:, :9], "--resize"), (IMAGES.astype(np.uint16), "another scale"), (IMAGES / 255, "another scale")],
)
def test_images_unlike_the_models_are_refused(images, cause):
    with pytest.raises(InputError, match=cause):
        apply(fit(IMAGES), images)
