import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

from eigenlens import EigenlensWarning, InputError
from eigenlens.frames import spread
from eigenlens.media.sources import open_frames
from eigenlens.media.stills import read_image

RGB = np.random.default_rng(0).integers(0, 256, (6, 9, 3), np.uint8)
STACK = np.random.default_rng(1).integers(0, 4096, (5, 6, 9)).astype(np.uint16)


@pytest.fixture
def folder(tmp_path):
    for number in range(12):
        Image.new("L", (8, 6), number).save(tmp_path / f"frame{number}.PNG")
    for junk in ("._frame0.PNG", "notes.txt"):
        (tmp_path / junk).write_text("junk")
    return tmp_path


def test_a_folder_is_read_in_natural_order(folder):
    assert [frame.pixels()[0, 0] for frame in open_frames(folder)] == list(range(12))


def test_an_unreadable_image_is_named_and_shifts_no_other(folder):
    (folder / "frame3.PNG").write_text("junk")
    with pytest.warns(EigenlensWarning, match="frame3.PNG"):
        assert [frame.index for frame in open_frames(folder)] == [0, 1, 2, *range(4, 12)]


def test_an_image_of_another_size_is_named(folder):
    Image.new("L", (4, 4)).save(folder / "frame7.PNG")
    with pytest.raises(InputError, match=r"frame7\.PNG: is 4×4"):
        list(open_frames(folder))


@pytest.mark.parametrize("suffix", ["png", "tif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation_is_applied_as_pillow_does(tmp_path, suffix, orientation):
    image = Image.fromarray(RGB)
    image.getexif()[0x0112] = orientation
    image.save(tmp_path / f"turned.{suffix}", exif=image.getexif())
    assert np.array_equal(read_image(tmp_path / f"turned.{suffix}"), ImageOps.exif_transpose(image))


@pytest.mark.parametrize(("mode", "suffix"), [("P", "png"), ("P", "tif"), ("CMYK", "tif"), ("RGBA", "png")])
def test_colours_are_those_shown(tmp_path, mode, suffix):
    image = Image.fromarray(RGB).convert(mode)
    image.save(tmp_path / f"image.{suffix}")
    assert np.array_equal(read_image(tmp_path / f"image.{suffix}"), image.convert("RGB"))


def test_sixteen_bit_colour_keeps_its_depth(tmp_path):
    (tmp_path / "deep.png").write_bytes(imagecodecs.png_encode(RGB * np.uint16(13)))
    assert np.array_equal(read_image(tmp_path / "deep.png"), RGB * np.uint16(13))


def test_transparency_is_laid_over_white(tmp_path):
    Image.new("RGBA", (3, 2), (0, 0, 0, 51)).save(tmp_path / "faint.png")
    assert (read_image(tmp_path / "faint.png") == 204).all()


@pytest.mark.parametrize("one_header", [False, True])
def test_an_imagej_stack_has_its_frames_and_times(tmp_path, one_header):
    metadata = {"axes": "TYX", "finterval": 0.5}
    tifffile.imwrite(tmp_path / "stack.tif", STACK, imagej=True, truncate=one_header, byteorder=">", metadata=metadata)
    frames = list(open_frames(tmp_path / "stack.tif"))
    assert np.array_equal([frame.pixels() for frame in frames], STACK)
    assert [frame.time for frame in frames] == [0, 0.5, 1, 1.5, 2]


def test_samples_that_are_not_numbers_are_mended_with_a_warning():
    stack = np.ones((2, 6, 9), np.float32)
    stack[1, 2, 3] = np.nan
    with pytest.warns(EigenlensWarning, match="NaN"):
        assert all((frame.pixels() == 1).all() for frame in open_frames(stack))


@pytest.mark.parametrize(
    ("video", "message"),
    [
        (iter(STACK), "iterated more than once"),
        (np.zeros(7), "a picture must be numbers"),
        ([], "holds no frames"),
        (["a.png"], "a.png: there is no such file"),
        ([[[1, 2], [3]]], "is no array of numbers"),
        ("no such file.mp4", "no such file or folder"),
    ],
)
def test_what_is_no_video_is_refused(video, message):
    with pytest.raises(InputError, match=message):
        list(open_frames(video))


@pytest.mark.parametrize("length", [1, 8, 9, 100, 1000])
def test_a_stream_is_sampled_evenly_to_its_end(length):
    kept = spread(range(length), 8)
    assert min(length, 4) <= len(kept) <= 8
    assert kept == list(range(0, length, kept[1] if length > 1 else 1))
