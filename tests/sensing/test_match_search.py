from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eigenlens.sensing.blocks import to_blocks
from eigenlens.sensing.match_search import Search
from eigenlens.sensing.match_subpixel import blocks_at
from eigenlens.sensing.matrices import random_rows
from tests.sensing.match_scenes import ground


def measured(picture, phi, block, mode="edge"):
    return to_blocks(np.pad(picture, [(0, -side % block) for side in picture.shape], mode), block) @ phi.T


def plainly(reference, y, phi, block, window, mode):
    """Move the whole reference by each offset, and measure it as a frame."""
    padded, (height, width) = np.pad(reference, window, "edge"), reference.shape
    moved = (padded[top : top + height, left : left + width] for top, left in product(range(2 * window + 1), repeat=2))
    return np.transpose([np.linalg.norm(measured(picture, phi, block, mode) - y, axis=1) for picture in moved])


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    shape=st.tuples(st.integers(1, 45), st.integers(2, 150)),
    block=st.integers(2, 12),
    window=st.integers(1, 6),
    top=st.integers(1, 9),
    zeros=st.booleans(),
)
def test_the_ranking_is_that_of_trying_every_offset(shape, block, window, top, zeros):
    reference, frame = np.random.default_rng(block).random((2, *shape))
    phi, mode = random_rows(block + 1, block), "constant" if zeros else "edge"
    y = measured(frame, phi, block, mode)
    offsets, distances = Search(window, top).run(reference, y, phi, "zero" if zeros else "edge")
    expected = plainly(reference, y, phi, block, window, mode)
    places = ((offsets + window) @ [2 * window + 1, 1]).astype(int)
    np.testing.assert_allclose(distances, np.sort(expected)[:, :top], atol=1e-4)
    np.testing.assert_allclose(distances, np.take_along_axis(expected, places, axis=1), atol=1e-4)
    assert all(len(set(row)) == top for row in places)


@pytest.mark.parametrize("subpixel", [False, True])
@pytest.mark.parametrize("picture", [np.full((40, 150), 7.0), np.tile(ground((1, 150)), (40, 1))], ids=["flat", "bars"])
def test_what_cannot_be_seen_to_move_stands_still(picture, subpixel):
    phi = random_rows(10, 8)
    offsets, _ = Search(5, subpixel=subpixel).run(picture, measured(picture, phi, 8), phi)
    assert not offsets.any()


@pytest.mark.parametrize(("scale", "offset"), [(1e-25, 0), (1e25, 0), (0.01, 1e7)])
def test_scale_and_offset_change_no_vector(scale, offset):
    pair, phi = np.array([ground((32, 32), seed) for seed in (0, 1)]), random_rows(12, 8)
    plain, moved = (Search(4).run(one, measured(other, phi, 8), phi) for one, other in (pair, pair * scale + offset))
    np.testing.assert_array_equal(moved[0], plain[0])
    np.testing.assert_allclose(moved[1], plain[1] * scale, rtol=1e-4)


def test_interpolation_is_exact_for_whole_pixels_and_for_quadratics():
    def surface(y, x):
        return 0.5 * y**2 - 0.3 * x * y + x**2 + 4

    picture = surface(*np.indices((12, 12))).astype(np.float32)
    whole, between, outside = blocks_at(picture, np.array([[2, 3], [2.25, 3.625], [-9, 20]]), 4).reshape(3, 4, 4)
    np.testing.assert_array_equal(whole, picture[2:6, 3:7])
    np.testing.assert_allclose(between, surface(*np.ogrid[2.25:6, 3.625:7]), rtol=1e-5)
    assert (outside == picture[0, -1]).all()
