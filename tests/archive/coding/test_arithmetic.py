"""The integer building blocks, against floating-point implementations and identities."""

import cv2
import numpy as np
import pytest
import scipy.fft
import scipy.ndimage
from hypothesis import given, settings
from hypothesis import strategies as st

from eigenlens.archive.coding import planes, regression, shrinkage, steps, wavelet
from eigenlens.archive.coding.alignment import refined
from eigenlens.archive.coding.colours import Colours
from eigenlens.archive.coding.stream import Stream

quick = settings(max_examples=40, deadline=None, derandomize=True)
# The analysis filters of JPEG 2000's irreversible wavelet, from the middle tap outward.
LOW = np.array([0.6029490182, 0.2668641184, -0.0782232665, -0.0168641184, 0.0267487574]) * np.sqrt(2)
HIGH = np.array([1.1150870525, -0.5912717631, -0.0575435262, 0.0912717631]) / np.sqrt(2)


@quick
@given(st.lists(st.lists(st.integers(-(2**31) + 1, 2**31 - 1), max_size=30), max_size=6))
def test_a_stream_gives_back_its_numbers(rows):
    stream = Stream()
    for number, row in enumerate(rows):
        stream.numbers(str(number % 2), row)
    reader = Stream(stream.finish())
    assert [reader.numbers(str(number % 2), [0] * len(row)).tolist() for number, row in enumerate(rows)] == rows


def test_a_stream_comes_close_to_the_entropy():
    values, stream = np.random.default_rng(0).choice(3, 50_000, p=[0.9, 0.08, 0.02]), Stream()
    stream.numbers("skewed", values)
    entropy = -np.log2(np.array([0.9, 0.08, 0.02])[values]).sum() / 8
    assert entropy < len(stream.finish()) < 1.03 * entropy


def test_a_rewound_stream_leaves_no_trace():
    plain, rewound = Stream(), Stream()
    for stream in (plain, rewound):
        stream.numbers("a", range(100))
    mark = rewound.mark()
    rewound.numbers("a", np.full(500, 2**30))
    rewound.rewind(mark)
    for stream in (plain, rewound):
        stream.numbers("a", range(100))
    assert plain.finish() == rewound.finish()


@pytest.mark.parametrize("size", [(24, 31), (17, 16)])
def test_a_level_equals_the_published_filters(size):
    picture = np.random.default_rng(0).integers(-(2**19), 2**19, (1, *size), np.int32)
    expected = picture[0].astype(float)
    for axis in (0, 1):
        halves = [
            scipy.ndimage.correlate1d(expected, [*taps[:0:-1], *taps], axis, mode="mirror") for taps in (LOW, HIGH)
        ]
        expected = np.concatenate([half.take(range(odd, size[axis], 2), axis) for odd, half in enumerate(halves)], axis)
    wavelet.split(picture, *size)
    assert np.abs(picture[0] - expected).max() < 2**19 * 2e-4


@quick
@given(st.integers(1, 70), st.integers(1, 70))
def test_the_wavelet_inverts_and_its_bands_tile_the_picture(height, width):
    picture = np.random.default_rng(height).integers(-(2**19), 2**19, (2, height, width), np.int32)
    assert np.abs(wavelet.synthesise(wavelet.analyse(picture.copy())) - picture).max() < 2**19 * 2e-4
    covered = np.zeros((height, width), int)
    for band in wavelet.bands(height, width):
        band.of(covered)[:] += 1
    assert (covered == 1).all()


@pytest.mark.parametrize("dtype", ["uint8", "int8", "uint16", "int16"])
def test_colours_invert_exactly_and_put_the_variance_first(dtype):
    random, limits = np.random.default_rng(1), np.iinfo(dtype)
    grey = random.uniform(limits.min, limits.max, (20, 30, 1))
    piece = np.clip(grey + random.normal(0, 2, (20, 30, 3)), limits.min, limits.max).astype(dtype)
    colours = Colours.fit(piece)
    mixed = colours.planes(piece, np.empty((3, 20, 30), np.int32))
    assert np.array_equal(colours.samples(mixed).transpose(1, 2, 0), piece)
    assert mixed[0].std() > 20 * mixed[1:].std()


def test_notches_and_steps_invert_each_other():
    notches = range(steps.FINEST, steps.COARSEST, 37)
    assert [steps.notch_of(steps.step_at(notch) / 2**steps.STEP_BITS) for notch in notches] == list(notches)


@pytest.mark.slow
def test_smoothing_and_warping_equal_opencv():
    random = np.random.default_rng(2)
    picture = random.integers(0, 60_000, (40, 50), np.int32)
    blurred = cv2.GaussianBlur(picture.astype(float), (5, 5), 0, borderType=cv2.BORDER_REPLICATE)
    assert np.abs(planes.smoothed(picture) - blurred).max() <= 0.5
    flows = 2 * random.integers(-200, 200, (1, 2, 40, 50))
    x, y = (np.indices((40, 50))[::-1] + flows[0] / 2**planes.FLOW_BITS).astype(np.float32)
    moved = cv2.remap(picture.astype(np.float32), x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    assert np.abs(planes.warped(picture[None, None], flows)[0, 0] - moved).max() < 0.01 * 60_000


@pytest.mark.slow
def test_alignment_finds_a_shift():
    scene = scipy.ndimage.gaussian_filter(np.random.default_rng(3).normal(0, 1e5, (48, 48)), 2)
    target, other = scene.astype(np.int32), scipy.ndimage.shift(scene, (-0.5, 0.75), mode="nearest").astype(np.int32)
    flows = np.zeros((1, 2, 48, 48), np.int64)
    for _ in range(5):
        flows = refined(flows, target, planes.warped(other[None, None], flows)[:, 0])
    assert np.median(flows[0], axis=(1, 2)) / 2**planes.FLOW_BITS == pytest.approx([0.75, -0.5], abs=0.06)


@pytest.mark.slow
def test_local_regression_equals_a_ridge_solve():
    random = np.random.default_rng(4)
    target = random.normal(0, 3000, (1, 1, 12, 12))
    stack = np.concatenate([target + random.normal(0, [[[[300]]], [[[900]]], [[[3000]]]], (3, 1, 12, 12)), target])
    stack = stack.astype(np.int64)
    summed = regression.products(stack).sum(axis=(1, 2), keepdims=True)
    examples, wanted = stack[:-1].reshape(3, -1), stack[-1].ravel()
    ridge = 3 * np.diag(((examples - wanted) ** 2).sum(1))
    expected = np.linalg.solve(examples @ examples.T + ridge, examples @ wanted)
    assert regression.solved(summed, 3, 0).ravel() / 4096 == pytest.approx(expected, abs=0.1)
    assert regression.solved(summed, 3, 0).sum() / 4096 == pytest.approx(expected.sum(), abs=0.02)


@pytest.mark.slow
def test_shrinkage_finds_faint_noise_and_leaves_an_edge():
    assert np.abs(shrinkage._BASIS / 4096 - np.kron(*[scipy.fft.dct(np.eye(8), norm="ortho", axis=0)] * 2)).max() < 1e-3
    noise = np.random.default_rng(5).normal(0, 8, (40, 43))
    found = shrinkage.noise_in(np.rint(noise + 3000 * (np.arange(43) > 20)), 28)
    assert (found - noise).std() < 0.45 * noise.std()
