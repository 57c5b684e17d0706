import os
import pickle
import struct
import zlib

import imagecodecs
import numpy as np
import pillow_heif
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from eigenlens import EigenlensWarning, InputError
from eigenlens.media.hdr import standard_range
from eigenlens.media.imagesets import open_images
from eigenlens.media.options import StretchOptions, VideoOptions
from eigenlens.media.sources import open_frames
from eigenlens.media.stills import list_images, read_image

RAMP = np.add.outer(np.arange(32) * 4, np.arange(48) * 2).astype(np.uint8)
RGB = np.dstack([RAMP, RAMP[::-1], RAMP[:, ::-1]])
FILM = np.array([RAMP + 10 * step for step in range(4)])


def pictures(video, **options):
    return np.array([frame.pixels() for frame in open_frames(video, VideoOptions(**options))])


def animated(path, **options):
    first, *rest = map(Image.fromarray, FILM)
    first.save(path, save_all=True, append_images=rest, lossless=True, quality=100, **options)
    return path


@pytest.mark.parametrize("suffix", ["gif", "png", "webp", "avif"])
def test_an_animation_has_its_frames_and_times(tmp_path, suffix):
    path = animated(tmp_path / f"film.{suffix}", duration=[40, 10, 250, 40])
    frames = list(pickle.loads(pickle.dumps(open_frames(path))))
    assert [frame.time for frame in frames] == pytest.approx([0, 0.04, 0.05, 0.3])
    assert_allclose([np.atleast_3d(frame.pixels())[..., 0] for frame in frames], FILM, atol=1)
    assert_allclose(open_images(path, options=StretchOptions(start="0.05s")).stack, FILM[2:], atol=1)
    with pytest.raises(InputError, match="is an animation; give it alone"):
        pictures(tmp_path)


def test_the_stand_in_of_an_animated_png_is_no_frame(tmp_path):
    assert_array_equal(pictures(animated(tmp_path / "film.png", default_image=True, duration=40)), FILM[1:])


@pytest.mark.parametrize("suffix", ["gif", "png"])
def test_an_animation_that_was_cut_short_says_so(tmp_path, suffix):
    path = animated(tmp_path / f"film.{suffix}", duration=40)
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.warns(EigenlensWarning, match="ends early, after 3 frames"):
        assert len(pictures(path)) == 3


def test_the_second_picture_in_a_phones_jpeg_is_no_frame(tmp_path):
    Image.fromarray(RGB).save(tmp_path / "photo.jpg", "MPO", save_all=True, append_images=[Image.new("RGB", (8, 8))])
    assert pictures(tmp_path / "photo.jpg").shape == (1, 32, 48, 3)


@pytest.mark.parametrize("name", ["photo.HEIC", "exported as.jpg", "photo.avif"])
def test_a_phones_picture_is_turned_once(tmp_path, name):
    exif, stored = Image.Exif(), np.rot90(RGB).copy()
    exif[0x0112] = 6
    if name.endswith("avif"):
        Image.fromarray(stored).save(tmp_path / name, exif=exif.tobytes(), quality=100)
    else:
        pillow_heif.from_bytes("RGB", (32, 48), stored.tobytes()).save(tmp_path / name, exif=exif.tobytes(), quality=95)
    assert_allclose(pictures(tmp_path)[0], RGB, atol=8)


@pytest.mark.parametrize(("transfer", "white"), [(16, 0.5807), (18, 0.75)])
def test_hdr_is_grey_where_it_was_and_has_its_white_near_the_top(transfer, white):
    ramp = np.linspace(0, 65535, 101).astype(np.uint16)[None]
    shown = standard_range(np.dstack([ramp] * 3), transfer, 9)[0] / 65535
    assert np.ptp(shown, axis=1).max() < 1e-3
    assert (np.diff(shown[5:, 1]) > 0).all()
    assert np.interp(white, ramp[0] / 65535, shown[:, 1]) == pytest.approx(0.75 ** (1 / 2.4), abs=0.005)


def test_an_hdr_heic_is_brought_to_the_standard_range(tmp_path):
    heif = pillow_heif.from_bytes("RGB;16", (64, 64), np.full((64, 64, 3), 0.5807 * 65535, np.uint16).tobytes())
    heif.save(tmp_path / "hdr.heic", quality=-1, transfer_characteristics=16, color_primaries=9, matrix_coefficients=9)
    assert_allclose(read_image(tmp_path / "hdr.heic") / 65535, 0.887, atol=0.005)


@pytest.mark.parametrize("suffix", ["pgm", "ppm", "jp2"])
def test_sixteen_bits_are_kept(tmp_path, suffix):
    deep = (RAMP if suffix == "pgm" else RGB) * np.uint16(201)
    header = b"P%d 48 32 65535\n" % (5 if suffix == "pgm" else 6)
    content = imagecodecs.jpeg2k_encode(deep) if suffix == "jp2" else header + deep.astype(">u2").tobytes()
    (tmp_path / f"deep.{suffix}").write_bytes(content)
    assert_array_equal(read_image(tmp_path / f"deep.{suffix}"), deep, strict=True)


def test_a_colour_that_is_marked_transparent_shows_white(tmp_path):
    Image.fromarray(RAMP).save(tmp_path / "keyed.png", transparency=4)
    assert_array_equal(read_image(tmp_path / "keyed.png"), np.where(RAMP == 4, 255, RAMP))


def test_content_counts_and_not_the_suffix(tmp_path):
    tifffile.imwrite(tmp_path / "1.png", RGB)
    Image.fromarray(RGB).save(tmp_path / "2.tif", "PNG")
    assert_array_equal(pictures(tmp_path), [RGB, RGB])
    (tmp_path / "3.png").write_text("%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 8 8\n")
    with pytest.raises(InputError, match="no format that is known"):
        read_image(tmp_path / "3.png")


def test_a_folder_may_mix_grey_and_colour_files(tmp_path):
    for number, mode in enumerate(["L", "P", "RGB", "L"]):
        Image.fromarray(RAMP).convert(mode).save(tmp_path / f"{number}.png")
    assert_array_equal(pictures(tmp_path), [RAMP] * 4)
    assert_array_equal(pictures(tmp_path, start=1), [np.dstack([RAMP] * 3)] * 3)


def test_odd_names_are_images_and_other_entries_are_not(tmp_path):
    names = ["-1.png", "2 <b>'\"\n.png", os.fsdecode(b"3\xff.png"), "10².png"]
    for name in names:
        Image.fromarray(RAMP).save(tmp_path / name)
    (tmp_path / "folder.png").mkdir()
    os.mkfifo(tmp_path / "pipe.png")
    assert {path.name for path in list_images(tmp_path)} == set(names)
    assert len(pictures(tmp_path)) == len(open_images(tmp_path).names) == 4


@pytest.mark.parametrize("opener", [open_frames, open_images])
@pytest.mark.parametrize(
    ("name", "cause"),
    [
        (".", "holds no images"),
        ("", "must be (the )?path"),
        ("pipe.mp4", "is a pipe"),
        ("empty.mp4", "is empty"),
        ("frame%03d.png", "never taken for a pattern"),
        ("http://127.0.0.1/clip.mp4", "a URL is never opened"),
        ("x" * 300, "too long"),
        ("a\0b", "no such file"),
    ],
)
def test_a_path_is_only_a_local_file(tmp_path, monkeypatch, opener, name, cause):
    monkeypatch.chdir(tmp_path)
    os.mkfifo("pipe.mp4")
    (tmp_path / "empty.mp4").touch()
    with pytest.raises(InputError, match=cause):
        opener(name)


def test_arrays_come_with_their_channels_first_or_last(tmp_path):
    np.save(path := tmp_path / "film.npy", np.moveaxis([RGB] * 50, 3, 1).copy())
    assert len(pickle.dumps(open_frames(path))) < 1000
    assert_array_equal(pictures(path)[0], RGB)
    assert_array_equal(pictures(RGB, channel=2), RGB[None, ..., 2])
    for bands in (RGB[None, ..., :2], np.dstack([RGB] * 3)[None]):
        with pytest.raises(InputError, match="pick one with --channel"):
            pictures(bands)
        assert_array_equal(pictures(bands, channel=1)[0], RGB[..., 1])


@pytest.mark.parametrize("option", ["channel", "plane", "series"])
def test_a_layer_that_is_not_there_is_refused(tmp_path, option):
    Image.fromarray(RAMP).save(tmp_path / "grey.png")
    for video in (tmp_path, tmp_path / "grey.png", FILM):
        with pytest.raises(InputError, match=f"--{option} must be 0, not 1"):
            pictures(video, **{option: 1})


@pytest.mark.parametrize("side", [16_385, 100_000])
@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_a_declared_size_past_the_limit_is_refused_before_decoding(tmp_path, side):
    content = bytearray(imagecodecs.png_encode(RAMP))
    struct.pack_into(">II", content, 16, side, side)
    struct.pack_into(">I", content, 29, zlib.crc32(content[12:29]))
    (tmp_path / "huge.png").write_bytes(content)
    with pytest.raises(InputError, match="268,435,456 pixels"):
        read_image(tmp_path / "huge.png")


def test_a_header_that_claims_more_than_any_memory_is_damage(tmp_path):
    Image.new("RGB", (8, 8)).save(path := tmp_path / "a.jp2")
    path.write_bytes(path.read_bytes().replace(b"\0\0\0\x2djp2h", b"\0\0\0\1jp2h" + (2**60).to_bytes(8)))
    with pytest.raises(InputError, match=r"damaged|Truncated"):  # which depends on Pillow's version
        read_image(path)
