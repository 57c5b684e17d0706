import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage
from skimage.measure import label, regionprops

from eigenlens.tracking.exposure import UNCHANGED, measure_exposure, probes
from eigenlens.tracking.foreground import NEVER, Margins
from eigenlens.tracking.ground import Envelope
from eigenlens.tracking.levels import Picture
from eigenlens.tracking.runs import ROW, octagon, pixels_of
from eigenlens.tracking.segmenter import Segmenter

quick = settings(max_examples=30, derandomize=True, deadline=None)


def blotches(seed, height, width):
    return ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(height, width)), 2) > 0.03


def segmented(mask, closing=0, opening=0):
    ground = Picture.of(np.zeros(mask.shape, np.uint8))
    segmenter = Segmenter(ground, Margins.on(ground, NEVER, 50), closing, opening)
    return segmenter(Picture.of(mask * np.uint8(200)), UNCHANGED)


def mask_of(found, shape):
    mask = np.zeros(shape, bool)
    mask[pixels_of(found.runs)] = True
    return mask


def footprint(radius):
    points = {0}
    for shift in octagon(radius).tolist():
        points |= {point + shift for point in points}
    y, x = np.divmod(np.array(list(points)) + 2 * radius, ROW)
    element = np.zeros((2 * radius + 1,) * 2, bool)
    element[y, x - x.min()] = True
    return element


@quick
@given(st.integers(0, 10**6), st.integers(1, 70), st.integers(1, 140))
def test_blobs_agree_with_scikit_image(seed, height, width):
    mask = blotches(seed, height, width)
    found, regions = segmented(mask), regionprops(label(mask, connectivity=2))
    assert np.array_equal(mask_of(found, mask.shape), mask)
    assert len(found.blobs) == len(regions)
    for blob, region in zip(found.blobs, regions, strict=True):
        assert (blob["weight"], blob["y"], blob["x"]) == pytest.approx((region.area, *region.centroid))
        assert (blob["top"], blob["left"], blob["bottom"] + 1, blob["right"] + 1) == region.bbox
        axes = np.array([region.axis_major_length, region.axis_minor_length])
        assert (blob["length"], blob["width"]) == pytest.approx(np.sqrt(axes**2 + 16 / 12))


@quick
@given(st.integers(0, 10**6), st.integers(0, 6), st.booleans())
def test_morphology_on_runs_agrees_with_scipy(seed, radius, closing):
    mask = blotches(seed, 61, 131)
    operation = ndimage.binary_closing if closing else ndimage.binary_opening
    wanted = operation(np.pad(mask, 20), footprint(radius))[20:-20, 20:-20]
    found = segmented(mask, radius, 0) if closing else segmented(mask, 0, radius)
    assert np.array_equal(mask_of(found, mask.shape), wanted)


@pytest.mark.parametrize("degrees", range(0, 180, 11))
def test_the_axis_of_an_ellipse_survives_the_opening(degrees):
    mask = cv2.ellipse(np.zeros((200, 200), np.uint8), ((100, 100), (140, 50), degrees), 1, -1) > 0
    (blob,) = segmented(mask, opening=4).blobs
    assert (np.degrees(blob["angle"]) - degrees + 90) % 180 - 90 == pytest.approx(0, abs=0.6)


def test_colour_alone_is_found_at_an_odd_size():
    grey, neutral = np.full((21, 35), 100, np.uint8), np.full((11, 18), 128, np.uint8)
    red = neutral.copy()
    red[8:, 15:] = 170
    ground = Picture.of(grey, neutral, neutral)
    (blob,) = Segmenter(ground, Margins.on(ground, 30, 30, 20))(Picture.of(grey, neutral, red), UNCHANGED).blobs
    assert [blob[side] for side in ("left", "right", "top", "bottom")] == [30, 34, 16, 20]


@pytest.mark.parametrize(("gain", "offset"), [(1, 0), (0.5, 0), (1.3, -10), (0.8, 25)])
def test_exposure_is_measured_despite_objects(gain, offset):
    ground = np.random.default_rng(0).uniform(40, 180, (120, 160)).astype(np.uint8)
    frame = (ground * gain + offset).round().astype(np.uint8)
    frame[:60, :70] = 250
    exposure = measure_exposure(Picture.of(frame), probes(Picture.of(ground)))
    assert (frame * exposure.scale + exposure.shift)[60:] == pytest.approx(ground[60:], abs=3)


@pytest.mark.parametrize("count", [1, 2, 9, 32])
def test_the_envelope_holds_the_median(count):
    stack = np.random.default_rng(count).integers(0, 256, (count, 130, 131), np.uint8)
    assert np.array_equal(Envelope(list(map(Picture.of, stack))).median.luma, np.sort(stack, axis=0)[count // 2])
