import pickle
import struct

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal

from eigenlens import EigenlensWarning, InputError
from eigenlens.media.imagesets import open_images
from eigenlens.media.options import LayerOptions, VideoOptions
from eigenlens.media.sources import open_frames
from eigenlens.media.stills import read_image

HYPER = np.random.default_rng(0).integers(0, 4096, (10, 3, 2, 6, 9)).astype(np.uint16)  # time, depth, channels
STACK = HYPER[:, 0, 0]
GREY = {"photometric": "minisblack"}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "stack.tif"


def pictures(path, **options):
    source = pickle.loads(pickle.dumps(open_frames(path, VideoOptions(**options))))
    return np.array([frame.pixels() for frame in source])


@pytest.mark.parametrize(
    ("axes", "how"),
    [
        ("TZCYX", {"imagej": True}),
        ("TZCYX", {"imagej": True, "truncate": True, "byteorder": ">"}),
        ("TZCYX", {"ome": True}),
        ("CZTYX", {"ome": True, "compression": "zlib"}),
        ("ZTCYX", {}),
        ("TZCYX", {"metadata": {}}),
    ],
)
def test_a_hyperstack_names_the_options_that_settle_it(path, axes, how):
    stored = HYPER.transpose(["TZCYX".index(letter) for letter in axes])
    tifffile.imwrite(path, stored, **GREY | {"metadata": {"axes": axes}} | how)
    with pytest.raises(InputError, match="has 2 channels; pick one with --channel, from 0 to 1"):
        open_frames(path)
    with pytest.raises(InputError, match=r"has 3 depth planes; pick one with --plane, from 0 to 2.*--plane max"):
        pictures(path, channel=1)
    with pytest.raises(InputError, match="--channel must be from 0 to 1, not 2"):
        pictures(path, channel=2, plane=0)
    assert_array_equal(pictures(path, channel=1, plane="2", start=3), HYPER[3:, 2, 1], strict=True)
    assert_array_equal(pictures(path, channel=0, plane="max"), HYPER[:, :, 0].max(axis=1))
    assert_array_equal(pictures(path, channel=0, plane="mean"), HYPER[:, :, 0].mean(axis=1).round())
    assert_array_equal(
        open_images(path, options=LayerOptions(channel=1, plane="min")).stack, HYPER[:, :, 1].min(axis=1)
    )


@pytest.mark.parametrize("how", [{"imagej": True}, {"ome": True}, {}, {"metadata": None}, {"bigtiff": True}])
def test_axes_that_nobody_labelled_are_time_and_then_channels(path, how):
    tifffile.imwrite(path, STACK, **GREY, **how)
    assert_array_equal(pictures(path), STACK)
    if "metadata" not in how:
        tifffile.imwrite(path, HYPER[:, 0], **GREY, **how)
        assert_array_equal(pictures(path, channel=1), HYPER[:, 0, 1])


def test_the_channels_of_one_picture_are_not_frames(path):
    tifffile.imwrite(path, HYPER[0, 0], imagej=True, metadata={"axes": "CYX"})
    with pytest.raises(InputError, match="--channel"):
        open_frames(path)
    assert_array_equal(read_image(path, LayerOptions(channel=1)), HYPER[0, 0, 1])


@pytest.mark.parametrize("step", [1, 2, 5])
def test_what_was_appended_bit_by_bit_is_one_recording(path, step):
    for start in range(0, 10, step):
        tifffile.imwrite(path, STACK[start : start + step].squeeze(), append=True, **GREY)
    if step == 2:  # which is also how pairs of channels are appended
        assert_array_equal(pictures(path, channel=1), STACK[1::2])
    else:
        assert_array_equal(pictures(path), STACK)


@pytest.mark.parametrize("marked", [0, 1])
def test_a_thumbnail_is_no_frame(path, marked):
    with tifffile.TiffWriter(path) as tiff:
        tiff.write(STACK[0], metadata=None)
        tiff.write(STACK[0, :2, :3], metadata=None, subfiletype=marked)
    assert_array_equal(pictures(path), STACK[:1])


def test_stage_positions_are_picked_with_series_and_keep_their_times(path):
    with tifffile.TiffWriter(path, ome=True) as tiff:
        tiff.write(STACK, metadata={"axes": "TYX", "TimeIncrement": 250, "TimeIncrementUnit": "ms"})
        tiff.write(STACK[:3] + 1, metadata={"axes": "TYX", "Plane": {"DeltaT": [5.0, 5.5, 7.0]}}, **GREY)
    with pytest.raises(InputError, match="has 2 recordings; pick one with --series"):
        open_frames(path)
    assert_array_equal(pictures(path, series=1), STACK[:3] + 1)
    assert open_frames(path, VideoOptions(series=0)).rate == 4
    assert [frame.time for frame in open_frames(path, VideoOptions(series=1))] == [0, 0.5, 2]


def ome_set(folder, names):
    parts = "".join(
        f'<TiffData FirstT="{moment}" PlaneCount="1"><UUID FileName="{name}">urn:uuid:{moment}</UUID></TiffData>'
        for moment, name in enumerate(names)
    )
    for moment, name in enumerate(names):
        description = (
            f'<?xml version="1.0"?><OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06" '
            f'UUID="urn:uuid:{moment}"><Image ID="Image:0"><Pixels DimensionOrder="XYCZT" Type="uint16" SizeX="9" '
            f'SizeY="6" SizeC="1" SizeZ="1" SizeT="{len(names)}">{parts}</Pixels></Image></OME>'
        )
        tifffile.imwrite(folder / name, STACK[moment], description=description, metadata=None)
    return folder / names[0]


def test_an_ome_set_is_read_whole_from_its_folder_or_from_any_file(tmp_path):
    first = ome_set(tmp_path, ["a.tif", "b.tif", "c.tif"])
    assert_array_equal(pictures(first), STACK[:3])
    assert_array_equal(pictures(tmp_path), STACK[:3])
    (tmp_path / "b.tif").unlink()
    with pytest.warns(EigenlensWarning, match="frame 1 of .* is missing"):
        assert [frame.index for frame in open_frames(first)] == [0, 2]


def test_an_ome_file_reaches_no_further_than_its_folder(tmp_path):
    (tmp_path / "inner").mkdir()
    with pytest.raises(InputError, match="outside its folder"):
        open_frames(ome_set(tmp_path / "inner", ["a.tif", "../private.tif"]))


def test_a_folder_of_depth_stacks_is_not_read_by_its_first_pages(tmp_path):
    for moment in range(3):
        tifffile.imwrite(tmp_path / f"t{moment}.tif", HYPER[moment, :, 0], **GREY)
    with pytest.raises(InputError, match=r"t0\.tif: is a stack of 3 images.*--plane"):
        pictures(tmp_path)
    assert_array_equal(pictures(tmp_path, plane="max"), HYPER[:3, :, 0].max(axis=1))


@pytest.mark.parametrize(
    "how",
    [
        {"imagej": True},
        {"imagej": True, "truncate": True},
        {"ome": True},
        {},
        {"metadata": None},
        {"compression": "zlib"},
    ],
)
def test_a_stack_that_was_cut_short_says_so_and_keeps_what_it_can(path, how, capfd):
    large = STACK.repeat(8, 1).repeat(8, 2) + np.arange(72, dtype=np.uint16)
    tifffile.imwrite(path, large, **how)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.warns(EigenlensWarning) as told:
        found = pictures(path)
    assert any("ends early" in str(warning.message) for warning in told)
    assert len(found) >= (1 if "ome" in how or "metadata" in how else 5)
    assert_array_equal(found, large[: len(found)])
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("count", [3, 120])
def test_pages_that_lead_round_in_a_circle_come_to_an_end(path, count):
    tifffile.imwrite(path, np.zeros((count, 6, 9), np.uint8), metadata=None, **GREY)
    with tifffile.TiffFile(path) as tiff:
        last, onward = tiff.pages[-1].offset, tiff.pages.next_page_offset
    content = bytearray(path.read_bytes())
    struct.pack_into("<I", content, onward, last)
    path.write_bytes(content)
    with pytest.raises((InputError, EigenlensWarning), match=r"circle|ends early"):
        open_frames(path)


@pytest.mark.parametrize("bands", [2, 4, 6])
def test_further_samples_are_channels_and_not_alpha(path, bands):
    cube = np.moveaxis(STACK[:bands], 0, -1)
    tifffile.imwrite(path, cube, planarconfig="contig", extrasamples=[0] * (bands - 1), **GREY)
    with pytest.raises(InputError, match=f"has {bands} channels.*--channel"):
        read_image(path)
    assert_array_equal(pictures(path, channel=1), STACK[1:2])


@pytest.mark.parametrize(("kind", "stored"), [("assocalpha", 20), ("unassalpha", 100)])
def test_both_kinds_of_alpha_show_the_same(path, kind, stored):
    tifffile.imwrite(path, np.full((6, 9, 4), [stored] * 3 + [51], np.uint8), photometric="rgb", extrasamples=[kind])
    assert (read_image(path) == 224).all()


def test_white_is_zero_at_any_depth(path):
    tifffile.imwrite(path, 4095 - STACK[0], photometric="miniswhite", bitspersample=12)
    assert_array_equal(read_image(path), STACK[0])
