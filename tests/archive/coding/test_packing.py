"""What is promised of quality and size, and the choice of predictors."""

import contextlib

import numpy as np
import pytest

from eigenlens.archive import grouping
from eigenlens.archive.codec import decode_group, describe_group
from eigenlens.archive.layout import MOST_PIECES, MOST_SAMPLES, Form
from eigenlens.archive.options import CompressOptions
from eigenlens.archive.quality import peak_of, psnrs
from eigenlens.errors import InputError, OptionError
from tests.archive.coding.similar import InMemory, drifting, round_trip, spectrum, texture, time_lapse, unrelated

EFFORTS = ["fast", pytest.param("best", marks=pytest.mark.slow)]
noise = np.random.default_rng(0).integers
SETS = {
    "unrelated": unrelated(),
    "time-lapse": time_lapse(),
    "spectrum": spectrum(),
    "one": unrelated(1, 90, 70),
    "copies": unrelated(1).repeat(9, 0),
    "noise": noise(0, 256, (3, 33, 47, 4), np.uint8),
    "signed": (texture(3, 50, 50)[None] * 250 - 32000).astype(np.int16),
    "lines": unrelated(5, 1, 900, 1),
    "bands": spectrum().transpose(3, 1, 2, 0),
    "mixed": [*unrelated(2), *unrelated(2, 30, 31, 1), *spectrum(3)],
    "some blank": [*np.zeros((3, 40, 56, 3), np.uint8), *unrelated(3), np.full((64, 64, 1), 7, np.uint8)],
}


@pytest.mark.parametrize("effort", EFFORTS)
@pytest.mark.parametrize("psnr", [30, 44])
@pytest.mark.parametrize("name", SETS)
def test_a_psnr_is_met_closely(name, psnr, effort):
    packing, _, _ = round_trip(SETS[name], psnr=psnr, effort=effort)
    pooled, each = psnrs(InMemory(SETS[name]).forms, packing.squared_errors, packing.peak)
    assert psnr <= pooled <= psnr + 0.1
    assert each.min() >= psnr - 6


@pytest.mark.parametrize("psnr", [10, 20, 55, 70, 120])
@pytest.mark.slow
def test_an_extreme_psnr_is_never_missed(psnr):
    for images in (time_lapse(), spectrum(), np.zeros((2, 9, 9, 1), np.uint8)):
        packing, _, _ = round_trip(images, psnr=psnr)
        pooled, each = psnrs(InMemory(images).forms, packing.squared_errors, packing.peak)
        assert pooled >= psnr
        assert each.min() >= psnr - 6


def test_a_psnr_beyond_the_finest_step_is_met():
    images = noise(0, 65536, (5, 64, 64, 1), np.uint16)
    packing, _, _ = round_trip(images, psnr=110)
    assert psnrs(InMemory(images).forms, packing.squared_errors, packing.peak)[0] >= 110


def test_the_busy_part_of_an_image_gets_the_error_that_its_blank_parts_leave(monkeypatch):
    monkeypatch.setattr(grouping, "_MOST_TILE", 2 * 64 * 64)
    images = np.pad(unrelated(2, 64, 64, 1), ((0, 0), (0, 128), (0, 128), (0, 0)))
    packing, _, _ = round_trip(images, psnr=45)
    assert 45 <= psnrs(InMemory(images).forms, packing.squared_errors, 255)[0] <= 45.1


def test_a_busy_image_among_plain_ones_is_not_sacrificed():
    images = [*np.full((30, 32, 32, 1), 90, np.uint8), noise(0, 256, (32, 32, 1), np.uint8)]
    packing, _, _ = round_trip(images, psnr=35)
    assert 29 <= psnrs(InMemory(images).forms, packing.squared_errors, 255)[1][-1] < 29.5


@pytest.mark.parametrize("effort", ["fast", "best"])
@pytest.mark.parametrize("tolerance", [0, 1, 7])
@pytest.mark.parametrize("name", ["time-lapse", "noise", "signed", "lines", "bands", "mixed"])
def test_no_sample_moves_more_than_allowed(name, tolerance, effort):
    assert round_trip(SETS[name], max_error=tolerance, effort=effort)[0].max_errors.max() <= tolerance


@pytest.mark.parametrize("effort", EFFORTS)
@pytest.mark.parametrize("seed", range(12))
def test_any_small_shape_and_range_comes_back(seed, effort):
    random = np.random.default_rng(seed)
    limits = np.iinfo(random.choice(["uint8", "int8", "uint16", "int16"]))
    shape = (random.integers(1, 5), *random.choice([1, 2, 3, 5, 8, 19], 2), random.integers(1, 7))
    images = random.choice([limits.min, limits.max, limits.max // 3], shape).astype(limits.dtype)
    assert np.array_equal(round_trip(images, lossless=True, effort=effort)[2], images)
    packing, _, _ = round_trip(images, psnr=30, effort=effort)
    assert psnrs(InMemory(images).forms, packing.squared_errors, packing.peak)[0] >= 30


@pytest.mark.parametrize("size", [300, 2000, 12_000])
def test_a_size_is_nearly_filled(size):
    assert 0.95 * size <= round_trip(time_lapse(), size=size)[0].size <= size


def test_a_size_is_filled_though_noise_makes_sizes_leap():
    images = (texture(0, 96, 128, 3) + np.random.default_rng(0).normal(0, 3, (12, 96, 128, 3))).clip(0, 255)
    assert 0.95 * 107_000 <= round_trip(images.astype(np.uint8), size=107_000)[0].size <= 107_000


@pytest.mark.parametrize("share", [0.3, 0.9, 1.1])
def test_a_size_is_found_from_a_sample_of_many_batches(share):
    images = [texture(seed, 30 + seed, 30).astype(np.uint8) for seed in range(13)]
    exact = round_trip(images, lossless=True)[0].size
    packing, _, _ = round_trip(images, size=int(share * exact))
    assert 0.9 * min(share, 1) * exact <= packing.size <= share * exact
    assert packing.max_errors.any() == (share < 1)


def test_a_generous_size_loses_nothing_and_a_hopeless_one_is_refused():
    assert not round_trip(time_lapse(), size="1MB")[0].max_errors.any()
    with pytest.raises(OptionError, match="--size must be at least about"):
        round_trip(time_lapse(), size=5)


@pytest.mark.parametrize(
    ("images", "options", "predictor"),
    [
        (unrelated(), {"psnr": 35}, "none"),
        (time_lapse(), {"psnr": 35}, "eigen-images"),
        (spectrum(), {"psnr": 50}, "eigen-images"),
        (time_lapse(), {"lossless": True}, "neighbours"),
        pytest.param(drifting(), {"psnr": 38, "effort": "best"}, "neighbours", marks=pytest.mark.slow),
    ],
)
def test_the_predictor_suits_the_set(images, options, predictor):
    _, (data,), _ = round_trip(images, **options)
    name, parts = describe_group(data)
    assert (name, sum(parts.values())) == (predictor, len(data))


@pytest.mark.parametrize("options", [{"psnr": 45}, {"lossless": True}])
def test_the_order_of_images_hardly_matters(options):
    images = spectrum(height=64, width=64)
    shuffled = images[np.random.default_rng(0).permutation(len(images))]
    assert round_trip(shuffled, **options)[0].size < 1.05 * round_trip(images, **options)[0].size


def test_unused_values_and_flat_areas_cost_little():
    images = unrelated(3, bands=1)
    assert round_trip(images * np.uint16(257), lossless=True)[0].size < 1.05 * round_trip(images, lossless=True)[0].size
    labels = noise(0, 256, (2, 8, 8, 1), np.uint8).repeat(32, 1).repeat(32, 2)
    assert round_trip(labels, lossless=True)[0].size < labels.size / 100


def test_a_tolerance_does_not_make_masks_larger():
    masks = (unrelated(3, bands=1) > 128) * np.uint8(255)
    assert round_trip(masks, max_error=2)[0].size <= round_trip(masks, lossless=True)[0].size


@pytest.mark.parametrize("options", [{"psnr": 35}, {"max_error": 1}])
def test_some_members_decode_as_they_do_among_all(options):
    packing, (data,), _ = round_trip(time_lapse(), **options)
    layout = packing.groups[0].layout
    assert np.array_equal(decode_group(data, layout, [7, 2]), decode_group(data, layout)[[7, 2]])


@pytest.mark.slow  # a spoiled recipe may call for any of the kernels
@pytest.mark.parametrize("options", [{"psnr": 35}, {"lossless": True}, {"psnr": 38, "effort": "best"}])
def test_spoiled_groups_give_pixels_or_an_error(options):
    packing, (data,), _ = round_trip(drifting(4, 24, 24), **options)
    random, layout, decoded = np.random.default_rng(0), packing.groups[0].layout, 0
    for _ in range(60):
        spoiled = bytearray(data[: random.integers(1, len(data) + 1)])
        spoiled[int(len(spoiled) * random.random() ** 3)] = random.integers(256)
        with contextlib.suppress(InputError), np.errstate(over="ignore"):
            decoded += decode_group(bytes(spoiled), layout).shape == (4, 24, 24, 1)
    assert decoded > 20


@pytest.mark.parametrize(
    ("form", "count"),
    [((3000, 4000, 3), 12), ((100, 100, 1), 3000), ((600, 700, 224), 2), ((8, 8, 2500), 1), ((1, 5_000_000, 1), 2)],
)
def test_groups_are_bounded_and_cover_each_image_once(form, count):
    form, random = Form(*form, "uint8"), np.random.default_rng(0)
    rows = form.bands if form.bands > 4 else 1
    thumbnails = random.normal(size=(1, 1, 9)) + 0.1 * random.normal(size=(count, rows, 9))
    layouts = [layout for batch in grouping.batches([form] * count, thumbnails) for layout in batch]
    assert max(len(layout.pieces) for layout in layouts) <= MOST_PIECES
    assert max(len(layout.pieces) * layout.form.samples for layout in layouts) <= MOST_SAMPLES
    covered = np.zeros(count, int)
    for layout in layouts:
        np.add.at(covered, [piece.image for piece in layout.pieces], layout.form.samples)
    assert (covered == form.samples).all()
    assert len({piece for layout in layouts for piece in layout.pieces}) == sum(len(one.pieces) for one in layouts)


def test_large_images_share_groups_only_if_they_are_alike():
    looks = np.random.default_rng(0).normal(size=(2, 1, 50))[[0, 1, 0, 1]]
    batches = grouping.batches([Form(2000, 2000, 3, "uint8")] * 4, looks)
    assert sorted(sorted(piece.image for piece in batch[0].pieces) for batch in batches) == [[0, 2], [1, 3]]


def test_the_default_peak_is_numpys_percentile():
    values = np.random.default_rng(0).gamma(2, 500, 5000).astype(int)
    assert peak_of(np.bincount(values)) == pytest.approx(np.percentile(values, 99.9))


@pytest.mark.parametrize(("text", "size"), [("500kB", 500_000), ("1.5 mb", 1_500_000), ("2KiB", 2048), ("77", 77)])
def test_sizes_are_read_as_people_type_them(text, size):
    assert CompressOptions(size=text).size_bytes == size


@pytest.mark.parametrize(
    "options", [{}, {"psnr": 40, "lossless": True}, {"size": "1,5MB"}, {"psnr": float("nan")}, {"max_error": 0.5}]
)
def test_an_unclear_quality_is_refused(options):
    with pytest.raises(OptionError):
        CompressOptions(**options)
