import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from eigenlens.errors import InputError
from eigenlens.pca import passes
from eigenlens.pca import principal as solver
from eigenlens.pca.chunks import Centred, Head
from eigenlens.pca.eigen import fix_signs
from eigenlens.pca.passes import Piece
from eigenlens.pca.principal import principal
from tests.dictionary.samples import singular_values, smooth


@pytest.fixture
def iterating(monkeypatch):
    monkeypatch.setattr(solver, "_ALWAYS_EXACT", 0)
    monkeypatch.setattr(solver, "_EXACT_PER_COMPONENT", 1)


def assert_orthonormal(found, tolerance=1e-9):
    for axes in found.axes:
        assert_allclose(axes @ axes.T, np.eye(len(axes)), atol=tolerance)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.integers(2, 30), st.lists(st.integers(1, 5), min_size=1, max_size=4), st.integers(0, 6), st.integers(0, 9))
def test_any_shape_rank_and_offset_agrees_with_the_svd(count, shape, rank, digits):
    random = np.random.default_rng(count)
    size = int(np.prod(shape))
    rows = random.integers(-9, 9, (count, rank)) @ random.integers(-9, 9, (rank, size)) + 10**digits
    found = principal(Centred.of(rows.reshape(count, *shape)), min(count, size))
    assert_allclose(np.sqrt(found.scatter[0]), singular_values(rows - 10**digits), atol=1e-4)
    assert_orthonormal(found)
    centred = rows.reshape(count, *shape) - found.mean
    assert_allclose(found.decode(found.encode(centred)), centred, atol=1e-5)


@pytest.mark.parametrize("count", [20, 500])
@pytest.mark.parametrize("parts", [1, 3])
def test_the_size_of_the_pieces_changes_nothing(monkeypatch, count, parts):
    images = smooth(count)
    whole = principal(Centred.of(images), 6, parts)
    monkeypatch.setattr(passes, "_PIECE", 500)
    assert_allclose(principal(Centred.of(images), 6, parts).axes, whole.axes, atol=1e-9)


@pytest.mark.parametrize("count", [120, 600])
@pytest.mark.parametrize("parts", [1, 3])
def test_iterating_agrees_with_the_exact_solver(request, count, parts):
    data = Centred.of(smooth(count))
    exact = principal(data, 8, parts)
    request.getfixturevalue("iterating")
    found = principal(data, 8, parts)
    assert_allclose(found.scatter, exact.scatter, rtol=5e-4)
    assert np.abs(found.axes - exact.axes).max() < 0.01
    assert_orthonormal(found)


@pytest.mark.parametrize("fall", [1.0, 0.6])
@pytest.mark.parametrize("scale", [1e-25, 1, 1e25])
def test_iterating_is_right_for_flat_and_steep_spectra_on_any_scale(iterating, fall, scale):
    random = np.random.default_rng(0)
    rows = scale * (random.standard_normal((300, 400)) * fall ** np.arange(400)) @ random.standard_normal((400, 500))
    assert_allclose(np.sqrt(principal(Centred.of(rows), 20).scatter[0]), singular_values(rows)[:20], rtol=1e-3)


def test_iterating_finds_the_count_for_a_share(iterating):
    images = smooth(300)
    shares = np.cumsum(singular_values(images) ** 2) / np.sum(singular_values(images) ** 2)
    assert principal(Centred.of(images), 0.99).count == np.count_nonzero(shares < 0.99) + 1 > 50


def test_iterating_copes_with_a_low_rank(iterating):
    found = principal(Centred.of(np.tile(smooth(4), (30, 1, 1, 1))), 10)
    assert np.count_nonzero(found.scatter) == 3
    assert_orthonormal(found)


def test_large_dictionaries_of_bytes_are_kept_in_float32(monkeypatch):
    data = Centred.of(smooth())
    double = principal(data, 5)
    monkeypatch.setattr(solver, "_MOST_DOUBLES", 100)
    assert_array_equal(principal(data, 5).axes, double.axes.astype(np.float32), strict=True)


def test_a_scatter_matrix_past_the_limit_is_refused():
    stack = np.broadcast_to(np.uint8(0), (20_000, 20_000))
    with pytest.raises(InputError, match="limit is 16,384"):
        principal(Centred(stack, np.zeros(20_000), np.zeros(20_000)), 19_999)


def test_a_dictionary_past_the_limit_is_refused():
    flat = np.broadcast_to(0.0, (2**23,))
    with pytest.raises(InputError, match="limit of 2,147,483,648"):
        principal(Centred(np.broadcast_to(flat, (400, 2**23)), flat, flat), 300)


def test_rounding_does_not_flip_a_symmetric_vector():
    rows = np.array([[-1, 0, 1 + 1e-9], [-1 - 1e-9, 0, 1]])
    assert (fix_signs(rows)[:, 0] > 0).all()


def test_a_head_reads_only_its_own_samples():
    images = smooth()
    assert_array_equal(Head(images, 9)[Piece(slice(7, 99), slice(1, 3))], images[7:9, 1:3])
