import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from eigenlens import EigenlensWarning, InputError, OutputError
from eigenlens.media import spool
from eigenlens.media.imagesets import open_images
from eigenlens.media.options import StretchOptions
from tests.dictionary.samples import saved, smooth

GREY = smooth(4, (14, 10))


def test_a_folder_comes_in_natural_order_without_its_junk(tmp_path):
    saved(tmp_path, smooth(4), ["b10.png", "b2.PNG", ".hidden.png", "results/b1.png"])
    (tmp_path / "notes.txt").touch()
    found = open_images(tmp_path)
    assert found.names == ["b2.PNG", "b10.png"]
    assert_array_equal(found.stack, smooth(4)[[1, 0]])


def test_subfolders_are_read_when_the_folder_has_no_images_of_its_own(tmp_path):
    saved(tmp_path, GREY, ["s10/1.pgm", "s2/1.pgm", "s2/2.pgm", ".trash/1.pgm"])
    assert open_images(tmp_path).names == ["s2/1.pgm", "s2/2.pgm", "s10/1.pgm"]
    assert open_images([tmp_path / "s10", tmp_path / "s2/2.pgm"]).names == ["s10/1.pgm", "s2/2.pgm"]


def test_links_to_folders_are_followed_but_not_in_circles(tmp_path):
    (top := tmp_path / "set").mkdir()
    (top / "a").symlink_to(saved(tmp_path / "elsewhere", GREY[:2]))
    (top / "again").symlink_to(top)
    assert len(open_images(top).names) == 2


def test_any_number_of_bands_can_be_resized():
    cubes = np.broadcast_to(np.arange(600, dtype=np.int32), (2, 7, 5, 600))
    assert_allclose(open_images(cubes, (3, 4)).stack, cubes[:, :4, :3], atol=1e-3)


def test_grey_is_grey_however_it_was_saved(tmp_path):
    for image, mode in zip(GREY, ("RGB", "L", "P", "RGBA"), strict=True):
        Image.fromarray(image).convert(mode).save(tmp_path / f"{len(list(tmp_path.iterdir()))}.png")
    assert_array_equal(open_images(tmp_path).stack, GREY, strict=True)
    assert open_images(tmp_path, colour=True).stack.shape == (4, 14, 10, 3)


@pytest.mark.parametrize("in_memory", [10**9, 200])
def test_grey_images_join_a_colour_set(tmp_path, monkeypatch, in_memory):
    monkeypatch.setattr(spool, "_MOST_IN_MEMORY", in_memory)
    monkeypatch.setattr(spool, "_MOST_MAPPED", 900)
    stack = open_images(saved(tmp_path, [*GREY[:3], smooth()[0], GREY[3]])).stack
    assert isinstance(stack, np.ndarray) == (in_memory > 200)
    assert_array_equal(stack[3:4, :], smooth()[:1])
    assert_array_equal(stack[:, 2:5][[0, 1, 2, 4], ..., 2], GREY[:, 2:5])


def test_a_temporary_folder_that_cannot_take_the_images_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(spool, "_MOST_IN_MEMORY", 200)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "gone"))
    with pytest.raises(OutputError, match=r"gone: .*TMPDIR"):
        open_images(list(GREY))


def test_frames_keep_their_numbers_when_one_is_lost(tmp_path):
    tifffile.imwrite(path := tmp_path / "damaged.tif", smooth(13, (14, 10)), compression="zlib")
    with tifffile.TiffFile(path) as tiff:
        start = tiff.pages[10].dataoffsets[0]
    path.write_bytes(path.read_bytes()[:start] + bytes(8) + path.read_bytes()[start + 8 :])
    with pytest.warns(EigenlensWarning, match="frame 10 of"):
        assert open_images(path, options=StretchOptions(start=8)).names == ["08", "09", "11", "12"]


def test_stacks_and_arrays_keep_their_depth(tmp_path):
    deep = GREY.astype(np.uint16) * 200
    tifffile.imwrite(tmp_path / "stack.tif", deep, photometric="minisblack")
    np.save(tmp_path / "array.npy", deep)
    for given in (tmp_path / "stack.tif", tmp_path / "array.npy", deep, list(deep)):
        assert_array_equal(open_images(given).stack, deep, strict=True)


def test_an_animation_is_its_frames(tmp_path):
    first, *rest = map(Image.fromarray, GREY)
    first.save(tmp_path / "film.gif", save_all=True, append_images=rest)
    assert_array_equal(open_images(tmp_path / "film.gif").stack, GREY)


def test_shrinking_averages_and_takes_any_size(tmp_path):
    stripes = np.tile(np.uint8([0, 0, 0, 200]), (8, 3))
    stack = open_images(saved(tmp_path, [stripes, np.full((1, 2), 50, np.uint8)]), (3, 2)).stack
    assert_array_equal(stack, np.full((2, 2, 3), 50))


def test_shrinking_one_way_while_growing_the_other_does_not_alias():
    stripes = np.tile(np.uint8([0, 0, 0, 200]), (2, 3))
    assert_array_equal(open_images([stripes], (3, 40)).stack, np.full((1, 40, 3), 50))


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda path: tifffile.imwrite(path, GREY[0].T), "14×10 grey, but .* 10×14 grey.*--resize"),
        (lambda path: tifffile.imwrite(path, GREY[0].astype(np.uint16)), "uint16 samples"),
        (lambda path: tifffile.imwrite(path, np.full((14, 10), np.nan)), "NaN"),
        (lambda path: tifffile.imwrite(path, GREY, photometric="minisblack"), "is a stack"),
        (lambda path: path.write_text("not an image"), "can't be read"),
    ],
)
def test_the_odd_file_is_named(tmp_path, write, cause):
    write(saved(tmp_path, GREY) / "odd.tif")
    with pytest.raises(InputError, match=f"odd.tif: .*{cause}"):
        open_images(tmp_path)


def test_nan_in_a_stack_is_not_filled_in(tmp_path):
    stack = GREY.astype(np.float32)
    stack[2, 0, 0] = np.nan
    tifffile.imwrite(tmp_path / "stack.tif", stack, photometric="minisblack")
    with pytest.raises(InputError, match=r"frame 2 of .*NaN"):
        open_images(tmp_path / "stack.tif")


@pytest.mark.parametrize("given", ["missing", ".", "bad.npy", [], 7, np.zeros((0, 4, 4)), np.array([["a"]])], ids=repr)
def test_what_holds_no_images_is_refused(tmp_path, monkeypatch, given):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bad.npy").write_text("text")
    with pytest.raises(InputError):
        open_images(given)
