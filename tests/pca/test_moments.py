import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eigenlens.pca.moments import Moments
from eigenlens.pca.plane import CLOUD, eigen, ellipse, merge, merge_run

quick = settings(max_examples=40, derandomize=True, deadline=None)


@quick
@given(st.integers(0, 10**6), st.integers(0, 30))
def test_merged_moments_are_those_of_the_whole(seed, cut):
    random = np.random.default_rng(seed)
    points, weights = random.normal(size=(30, 3)), random.random(30)
    both = Moments.of(points[:cut], weights[:cut]) + Moments.of(points[cut:], weights[cut:])
    assert both.weight == pytest.approx(weights.sum())
    assert both.mean == pytest.approx(np.average(points, axis=0, weights=weights))
    assert both.covariance == pytest.approx(np.cov(points.T, aweights=weights, bias=True))


def test_a_large_offset_costs_no_precision():
    points = np.random.default_rng(0).normal(size=(500, 2))
    far = Moments.of(points[:200] + 1e9) + Moments.of(points[200:] + 1e9)
    assert far.covariance == pytest.approx(np.cov(points.T, bias=True), abs=1e-6)


@quick
@given(*[st.floats(-1e3, 1e3)] * 3)
def test_the_closed_form_solves_the_eigenproblem(xx, xy, yy):
    matrix = np.array([[xx, xy], [xy, yy]])
    major, minor, angle = eigen(xx, xy, yy)
    vector = np.array([np.cos(angle), np.sin(angle)])
    assert [minor, major] == pytest.approx(np.linalg.eigvalsh(matrix), abs=1e-9)
    assert matrix @ vector == pytest.approx(major * vector, abs=1e-9)


def new_cloud():
    return np.zeros(1, CLOUD).view(np.recarray)[0]


def test_a_cloud_grows_like_moments():
    random = np.random.default_rng(1)
    points, weights, cloud = random.normal(size=(20, 2)), random.random(20), new_cloud()
    for (x, y), weight in zip(points, weights, strict=True):
        merge(cloud, weight, x, y, 0, 0, 0)
    whole = Moments.of(points, weights)
    assert [cloud.x, cloud.y] == pytest.approx(whole.mean)
    assert [cloud.xx, cloud.xy, cloud.xy, cloud.yy] == pytest.approx(whole.scatter.ravel())


def test_pixels_count_as_squares():
    cloud = new_cloud()
    for y in range(30):
        merge_run(cloud, y, 5, 17)
    assert (cloud.x, cloud.y) == pytest.approx((10.5, 14.5))
    assert ellipse(cloud) == pytest.approx((4 * 30 / 12**0.5, 4 * 12 / 12**0.5, np.pi / 2))
