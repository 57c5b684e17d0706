"""Files are taken apart and written back without the coder, and then read by other libraries."""

import io
import os
import pickle
import re
import struct
import warnings
import zlib
from contextlib import suppress

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps, ImageSequence, PngImagePlugin

from eigenlens.archive.names import OutputNames
from eigenlens.archive.originals.finding import find_sources
from eigenlens.archive.originals.writing import single_pages, write_original
from eigenlens.errors import EigenlensWarning, InputError
from tests.archive.handmade import mutated


def noise(*shape, dtype=np.uint8, top=None):
    limits = np.iinfo(dtype)
    return np.random.default_rng(0).integers(limits.min, top or limits.max, shape, dtype, endpoint=True)


def returned(path):
    """Write a file back, and check that archiving the result would give the same samples and metadata."""
    sources = find_sources(path)
    (original,) = sources.originals
    out = path.parent / "out" / OutputNames([original]).of_files[0]
    out.parent.mkdir(exist_ok=True)
    write_original(out, original.contents, pickle.loads(pickle.dumps(sources)).read)
    again = find_sources(out)
    assert again.originals[0].contents.header == original.contents.header
    assert all(np.array_equal(again.read(place), sources.read(place)) for place in range(len(sources.forms)))
    return out, sources


def exif(orientation=6):
    data = Image.Exif()
    data[0x0112], data[0x010F] = orientation, "Maker"
    data.get_ifd(0x8769)[0x9003] = "2020:01:02 03:04:05"
    data.get_ifd(0x8825)[1] = "N"
    return data


def shown(path):
    with Image.open(path) as image:
        return [np.asarray(ImageOps.exif_transpose(frame).convert("RGBA")) for frame in ImageSequence.Iterator(image)]


@pytest.mark.parametrize("bands", [1, 2, 3, 4])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_png_keeps_depth_and_bands(tmp_path, bands, dtype):
    samples = noise(9, 7, bands, dtype=dtype)
    (tmp_path / "a.png").write_bytes(imagecodecs.png_encode(samples))
    out, sources = returned(tmp_path / "a.png")
    assert np.array_equal(sources.read(0), samples)
    assert np.array_equal(np.atleast_3d(imagecodecs.imread(out)), samples)


@pytest.mark.parametrize("bits", [1, 2, 4, 8])
def test_png_keeps_indices_palette_and_text(tmp_path, bits):
    indices, text = noise(9, 7, top=2**bits - 1), PngImagePlugin.PngInfo()
    text.add_text("Title", "größe <script>", zip=True)
    image = Image.fromarray(indices)
    image.putpalette(noise(3 << bits).tobytes())
    image.save(tmp_path / "a.png", bits=bits, transparency=1, pnginfo=text, exif=exif(), dpi=(300, 150))
    out, sources = returned(tmp_path / "a.png")
    assert sources.forms[0].exact
    assert np.array_equal(sources.read(0)[..., 0], indices)
    with Image.open(out) as after, Image.open(tmp_path / "a.png") as before:
        assert (after.info, after.getpalette()) == (before.info, before.getpalette())
    assert np.array_equal(shown(out), shown(tmp_path / "a.png"))


def test_an_interlaced_png_is_read_without_complaint(tmp_path, capfd, caplog):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    passes = bytes([0, 10, 0, 20, 0, 30, 40])
    chunks = [(b"IHDR", struct.pack(">IIBBBBB", 2, 2, 8, 0, 0, 0, 1)), (b"IDAT", zlib.compress(passes)), (b"IEND", b"")]
    (tmp_path / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(chunk(*pair) for pair in chunks) + b"trailer")
    out, sources = returned(tmp_path / "a.png")
    assert sources.read(0).ravel().tolist() == [10, 20, 30, 40]
    assert out.read_bytes().endswith(b"trailer")
    assert not capfd.readouterr().err and not caplog.text


@pytest.mark.parametrize("suffix", ["png", "gif", "webp"])
def test_animations_keep_frames_and_timing(tmp_path, suffix):
    frames = np.repeat(noise(1, 12, 16, 3, top=5) * 50, 3, axis=0)
    frames[1, 2:5, 3:6] = frames[2, 6:9, 1:4] = 255
    first, *rest = map(Image.fromarray, frames)
    first.save(path := tmp_path / f"a.{suffix}", save_all=True, append_images=rest, duration=[20, 40, 70], loop=3)
    out, sources = returned(path)
    assert out.name == "a.png"
    assert np.array_equal(shown(out), shown(path))
    with Image.open(out) as image:
        assert [frame.info["duration"] for frame in ImageSequence.Iterator(image)] == [20, 40, 70]
        assert image.info["loop"] == 3
    page = single_pages(sources.originals[0].contents, [2])[2]
    write_original(tmp_path / "page.png", page, lambda _: sources.read(2))
    assert np.array_equal(imagecodecs.imread(tmp_path / "page.png"), sources.read(2))


@pytest.mark.parametrize(
    ("suffix", "mode", "returns_as"),
    [
        *[("jpg", "RGB", "png"), ("jpg", "L", "png"), ("jpg", "CMYK", "tif"), ("webp", "RGBA", "png")],
        *[("avif", "RGB", "png"), ("bmp", "P", "png"), ("bmp", "1", "png"), ("gif", "P", "png"), ("jp2", "RGB", "png")],
    ],
)
def test_other_formats_keep_samples_and_look(tmp_path, suffix, mode, returns_as):
    path = tmp_path / f"a.{suffix}"
    Image.fromarray(noise(16, 24, 4)).convert("RGB" if mode != "RGBA" else mode).convert(mode).save(
        path, exif=exif(), icc_profile=b"profile" * 30, xmp=b"<x/>"
    )
    out, sources = returned(path)
    assert out.suffix == f".{returns_as}"
    with Image.open(path) as before, Image.open(out) as after:
        assert after.mode == before.mode
        assert np.array_equal(sources.read(0), np.atleast_3d(before))
        assert after.info.get("icc_profile") == before.info.get("icc_profile")
        assert after.getexif().get_ifd(0x8769) == before.getexif().get_ifd(0x8769)
    assert np.array_equal(shown(out), shown(path))


def test_heic_returns_upright_with_its_exif_and_colours(tmp_path):
    heif = pytest.importorskip("pillow_heif")
    wide = {"color_primaries": 12, "transfer_characteristics": 13}
    heif.from_pillow(Image.fromarray(noise(16, 24, 3))).save(tmp_path / "a.heic", exif=exif().tobytes(), **wide)
    out = returned(tmp_path / "a.heic")[0]
    assert np.array_equal(shown(out)[0][..., :3], heif.open_heif(tmp_path / "a.heic"))
    assert b"Maker" in out.read_bytes()
    assert b"cICP\x0c\x0d" in out.read_bytes()


def test_what_else_a_jpeg_holds_is_kept(tmp_path):
    Image.fromarray(noise(16, 24, 3)).save(data := io.BytesIO(), "JPEG", comment="a note")
    (tmp_path / "a.jpg").write_bytes(b"\xff\xd8\xff\xed\0\x0aIPTCdata" + data.getvalue()[2:] + b"a motion clip")
    kept = returned(tmp_path / "a.jpg")[0].read_bytes()
    assert all(text in kept for text in (b"a note", b"IPTCdata", b"a motion clip"))


def test_of_a_jpeg_only_the_preview_is_dropped_and_that_is_said(tmp_path):
    picture, path = Image.fromarray(noise(16, 24, 3)), tmp_path / "a.jpg"
    picture.save(path, "MPO", save_all=True, append_images=[picture.resize((12, 8))])
    with Image.open(path) as image:
        entry = struct.pack("<II", *(image.mpinfo[0xB002][1][field] for field in ("Size", "DataOffset")))
    stereo = path.read_bytes() + b"a motion clip"
    path.write_bytes(stereo)
    assert stereo[-200:] in returned(path)[0].read_bytes()
    path.write_bytes(stereo.replace(bytes(4) + entry, struct.pack("<I", 0x010002) + entry))
    with pytest.warns(EigenlensWarning, match="a.jpg: .* preview"):
        assert b"\xff\xd9a motion clip" in (kept := returned(path)[0].read_bytes())
    assert stereo[-200:] not in kept


@pytest.mark.parametrize(
    ("suffix", "extended"),
    [
        ("webp", lambda data: b"RIFF" + struct.pack("<I", len(data) + 6) + data[8:] + b"ABCD\5\0\0\0a map\0"),
        ("jp2", lambda data: data + b"\0\0\0\x0dxml a map"),
        ("gif", lambda data: data[:-1] + b"!\xff\x0bSOMETHING10\5a map\0;"),
        *[(suffix, lambda data: data + b"a map") for suffix in ("webp", "gif")],
    ],
)
def test_what_else_other_formats_hold_is_kept(tmp_path, suffix, extended):
    Image.fromarray(noise(16, 24, 3)).save(path := tmp_path / f"a.{suffix}")
    assert not re.search(b"weBp|jpTk|giFx", returned(path)[0].read_bytes())
    path.write_bytes(extended(path.read_bytes()))
    assert b"a map" in returned(path)[0].read_bytes()


@pytest.mark.parametrize(("suffix", "alpha", "depth"), [("avif", b"alpha", b"depth"), ("heic", b"auxid:1", b"auxid:2")])
def test_alpha_is_the_only_auxiliary_image_that_is_kept(tmp_path, suffix, alpha, depth):
    picture, path = Image.fromarray(noise(16, 24, 4)), tmp_path / f"a.{suffix}"
    (pytest.importorskip("pillow_heif").from_pillow(picture) if suffix == "heic" else picture).save(path)
    assert find_sources(path).forms[0].bands == 4
    path.write_bytes(path.read_bytes().replace(b"alpha\0", b"depth\0").replace(alpha, depth))
    with pytest.raises(InputError, match="depth map"):
        find_sources(path)


GEO = [(33550, "d", 3, (30.0, 30.0, 0.0)), (34735, "H", 8, (1, 1, 0, 1, 1024, 0, 1, 1)), (42113, "s", 0, "-9999")]
TIFFS = {
    "lzw": (noise(20, 30, 3), {"compression": "lzw", "predictor": True, "resolution": (3.5, 7)}),
    "jpeg": (noise(32, 32, 3), {"compression": "jpeg"}),
    "signed": (noise(20, 30, dtype=np.int16), {"extratags": GEO, "byteorder": ">", "compression": "zstd"}),
    "signed bytes": (noise(20, 30, dtype=np.int8), {"rowsperstrip": 3}),
    "planar": (noise(7, 20, 30, dtype=np.uint16), {"planarconfig": "separate", "photometric": "minisblack"}),
    "planar tiles": (noise(3, 20, 40), {"planarconfig": "separate", "photometric": "rgb", "tile": (16, 16)}),
    "bands": (noise(20, 30, 9), {"planarconfig": "contig", "photometric": "minisblack", "compression": "zlib"}),
    "one bit": (noise(20, 29) > 127, {"photometric": "miniswhite"}),
    "palette": (noise(20, 30), {"colormap": noise(3, 256, dtype=np.uint16)}),
    "cmyk": (noise(20, 30, 4), {"photometric": "separated", "iccprofile": b"profile"}),
    "big": (noise(5, 20, 30), {"bigtiff": True}),
    "ome": (noise(2, 3, 5, 20, 30, dtype=np.uint16), {"ome": True, "metadata": {"axes": "TCZYX"}}),
    "imagej": (noise(5, 2, 20, 30), {"imagej": True, "metadata": {"axes": "TCYX", "Labels": list("abcdefghij")}}),
    "imagej in one page": (noise(5, 20, 30, dtype=np.uint16), {"imagej": True, "truncate": True, "byteorder": ">"}),
    "shaped in one page": (noise(5, 20, 30), {"truncate": True}),
}
STORAGE = {256, 257, 259, 273, 278, 279, 317, 324, 325}


@pytest.mark.parametrize("name", TIFFS)
def test_tiff_keeps_samples_axes_and_tags(tmp_path, name):
    samples, options = TIFFS[name]
    tifffile.imwrite(tmp_path / "a.tif", samples, **options)
    out, sources = returned(tmp_path / "a.tif")
    assert sum(form.samples for form in sources.forms) == samples.size
    with tifffile.TiffFile(tmp_path / "a.tif") as before, tifffile.TiffFile(out) as after:
        assert np.array_equal(after.asarray(), before.asarray())
        assert (after.series[0].axes, after.flags) == (before.series[0].axes, before.flags)
        for tag in before.pages.first.tags:
            if tag.code not in STORAGE | ({262, 530, 532} if name == "jpeg" else set()):
                assert after.pages.first.tags[tag.code].astuple() == tag.astuple()


def test_a_jpeg_tiff_of_rgb_no_longer_claims_to_be_subsampled(tmp_path):
    tifffile.imwrite(
        path := tmp_path / "a.tif", noise(32, 32, 3), compression="jpeg", compressionargs={"outcolorspace": "rgb"}
    )
    assert np.array_equal(tifffile.imread(returned(path)[0]), tifffile.imread(path))


def test_tiff_keeps_series_pyramids_and_exif(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif", ome=True) as tiff:
        tiff.write(noise(2, 40, 48), subifds=1, tile=(16, 16), compression="zlib")
        tiff.write(noise(2, 20, 24), subfiletype=1, tile=(16, 16))
        tiff.write(noise(9, 11, 3))
    with tifffile.TiffFile(returned(tmp_path / "a.tif")[0]) as tiff:
        assert [level.shape for series in tiff.series for level in series.levels] == [
            (2, 40, 48),
            (2, 20, 24),
            (9, 11, 3),
        ]
        assert np.array_equal(tiff.series[0].levels[1].asarray(), noise(2, 20, 24))
    Image.fromarray(noise(8, 9)).save(tmp_path / "b.tif", exif=exif().tobytes())
    with Image.open(returned(tmp_path / "b.tif")[0]) as image:
        assert image.getexif().get_ifd(0x8769) == {0x9003: "2020:01:02 03:04:05"}
        assert image.getexif().get_ifd(0x8825) == {1: "N"}


@pytest.mark.parametrize("compression", ["group4", "packbits", "tiff_lzw"])
def test_tiff_from_libtiff_keeps_its_look_and_what_follows_it(tmp_path, compression):
    Image.fromarray(noise(20, 29) > 99).save(path := tmp_path / "a.tif", compression=compression)
    path.write_bytes(path.read_bytes() + b"<instrument/>")
    out = returned(path)[0]
    assert np.array_equal(shown(out), shown(path))
    assert out.read_bytes().endswith(b"<instrument/>")


def test_images_that_no_directory_points_to_are_kept(tmp_path):
    tifffile.imwrite(path := tmp_path / "a.tif", noise(6, 20, 30), imagej=True)
    with tifffile.TiffFile(path) as tiff:
        link = tiff.pages[1].offset + 2 + 12 * len(tiff.pages[1].tags)
    path.write_bytes((data := path.read_bytes())[:link] + bytes(4) + data[link + 4 :])
    out, sources = returned(path)
    assert (len(sources.forms), out.read_bytes()) == (6, path.read_bytes())


def test_a_spoiled_original_is_read_or_refused(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", noise(2, 5, 6), compression="zlib", metadata=None)
    tifffile.imwrite(tmp_path / "b.tif", noise(2, 5, 6), imagej=True, truncate=True)
    Image.fromarray(noise(5, 6)).save(tmp_path / "c.png", transparency=3)
    Image.fromarray(noise(8, 8, 3)).convert("CMYK").save(tmp_path / "d.jpg", exif=exif())
    for path in list(tmp_path.iterdir()):
        sound = path.read_bytes()
        for seed in range(int(os.environ.get("EIGENLENS_FUZZ", 60))):
            path.write_bytes(mutated(sound, np.random.default_rng(seed)))
            with suppress(InputError), warnings.catch_warnings(action="ignore"):
                sources = find_sources(path)
                images = [sources.read(place) for place in range(len(sources.forms))]
                write_original(tmp_path / "out", sources.originals[0].contents, images.__getitem__)


def test_tiff_of_twelve_bits_stays_in_range(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", samples := noise(5, 7, dtype=np.uint16, top=4095), bitspersample=12)
    out, sources = returned(tmp_path / "a.tif")
    assert np.array_equal(tifffile.imread(out), samples)
    write_original(out, sources.originals[0].contents, lambda _: sources.read(0) + 2000)
    assert np.array_equal(tifffile.imread(out), np.minimum(samples + 2000, 4095))


def test_samples_that_mean_no_data_bar_loss(tmp_path):
    for name, value in [("a.tif", -9999), ("b.tif", 5)]:
        tifffile.imwrite(tmp_path / name, np.full((4, 5), value, np.int16), extratags=GEO)
    assert [form.exact for form in find_sources(tmp_path).forms] == [True, False]


def test_files_whose_tags_point_into_them_return_byte_for_byte(tmp_path):
    sis = [(33560, "I", 1, 8)]
    tifffile.imwrite(tmp_path / "a.tif", noise(5, 20, 30), extratags=sis)
    assert returned(tmp_path / "a.tif")[0].read_bytes() == (tmp_path / "a.tif").read_bytes()
    tifffile.imwrite(tmp_path / "a.tif", noise(5, 20, 30), extratags=sis, compression="lzw")
    with pytest.raises(InputError, match="compressed Olympus SIS"):
        find_sources(tmp_path / "a.tif")


@pytest.mark.parametrize(
    ("array", "images"),
    [
        *[
            (noise(5, 6), 1),
            (noise(5, 6, 3), 1),
            (noise(3, 5, 6), 3),
            (noise(2, 5, 6, 9), 2),
            (noise(2, 3, 2, 5, 6), 12),
        ],
        *[(noise(3, 5, 6, dtype=np.int16).astype(">i2"), 3), (noise(3, 5, 6) > 99, 3), (noise(6, 5, 3).T, 3)],
    ],
)
def test_arrays_keep_shape_and_type(tmp_path, array, images):
    np.save(tmp_path / "a.npy", array)
    out, sources = returned(tmp_path / "a.npy")
    assert len(sources.forms) == images
    assert np.load(out).dtype == array.dtype
    assert np.array_equal(np.load(out), array)
    assert find_sources(array).originals[0].contents == sources.originals[0].contents


def test_netpbm_returns_byte_for_byte(tmp_path):
    samples = noise(5, 6, dtype=np.uint16, top=1023)
    (tmp_path / "a.pgm").write_bytes(2 * (b"P5\n# a note\n6 5\n1023\n" + samples.astype(">u2").tobytes()))
    out, sources = returned(tmp_path / "a.pgm")
    assert np.array_equal(sources.read(1)[..., 0], samples)
    assert out.read_bytes() == (tmp_path / "a.pgm").read_bytes()


def test_folders_are_walked_in_natural_order_and_the_rest_is_listed(tmp_path):
    for name in ["f10.PNG", "f2.PNG", "deep/er/f1.png", "no suffix", ".hidden/f.png"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("L", (3, 2)).save(tmp_path / name, "PNG")
    for name in ["._f2.PNG", "notes.txt"]:
        (tmp_path / name).write_text("P5 is no picture")
    (tmp_path / "deep/loop").symlink_to(tmp_path)
    sources = find_sources(tmp_path)
    assert [original.name for original in sources.originals] == ["deep/er/f1.png", "f2.PNG", "f10.PNG", "no suffix"]
    assert sorted(sources.left_out) == ["._f2.PNG", ".hidden/", "deep/loop/", "notes.txt"]


def test_converted_names_never_collide(tmp_path):
    for name in ["a.jpg", "A.png", "a.webp", "a.jpg.png", "b.jpg", "b.bmp", "c.jpg", "c.png/d.png"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        Image.new("RGB", (3, 2)).save(tmp_path / name)
    originals = find_sources(tmp_path).originals
    assert dict(zip((name for name, _ in originals), OutputNames(originals).of_files, strict=True)) == {
        **{"A.png": "A.png", "a.jpg.png": "a.jpg.png", "a.jpg": "a.jpg-2.png", "a.webp": "a.webp.png"},
        **{"b.bmp": "b.png", "b.jpg": "b.jpg.png", "c.jpg": "c.jpg.png", "c.png/d.png": "c.png/d.png"},
    }


def _cut(data):
    return lambda path: path.write_bytes(data[: len(data) // 2])


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("a.tif", lambda path: tifffile.imwrite(path, np.zeros((4, 5), np.float32)), "float32"),
        ("a.tif", lambda path: tifffile.imwrite(path, np.zeros((4, 5), np.int32)), "int32"),
        ("a.npy", lambda path: np.save(path, np.zeros((4, 5))), "float64"),
        ("a.npy", lambda path: np.save(path, np.zeros(4, np.uint8)), "shape"),
        ("a.png", _cut(imagecodecs.png_encode(noise(30, 30))), "ends early"),
        ("a.jpg", _cut(imagecodecs.jpeg_encode(noise(90, 90))), "truncated"),
        ("a.png", lambda path: path.write_bytes(b""), "can't be read"),
        ("a.pgm", lambda path: path.write_bytes(b"P5 99999 99999 255 "), "pixels"),
        ("a.pgm", lambda path: path.write_bytes(b"P2 1 1 100 50 "), "can't be kept"),
        ("a.nef", lambda path: tifffile.imwrite(path, noise(4, 5)), "can't keep"),
        (
            "a.avif",
            lambda path: path.write_bytes(
                imagecodecs.avif_encode(noise(8, 8, 3, dtype=np.uint16, top=1023), bitspersample=10)
            ),
            "can't be kept",
        ),
    ],
)
def test_what_cant_be_kept_is_refused(tmp_path, name, make, cause):
    make(tmp_path / name)
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        find_sources(tmp_path).read(0)


def test_a_file_that_changes_meanwhile_is_noticed(tmp_path):
    np.save(tmp_path / "a.npy", noise(4, 5))
    sources = find_sources(tmp_path)
    np.save(tmp_path / "a.npy", noise(5, 5))
    with pytest.raises(InputError, match="changed"):
        sources.check_unchanged()
