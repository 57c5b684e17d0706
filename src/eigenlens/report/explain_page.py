"""The explainer as one offline page, with the examples that its steps start from. The first of each is shown."""

import numpy as np

from eigenlens.frames import Array
from eigenlens.pca.moments import Moments
from eigenlens.report.page import render_page

_MARKS = {
    "Scattered": [1.5, 3.5, 4.5, 6.5, 9],
    "Huddled": [4, 4.5, 5, 5.5, 6],
    "Two camps": [1.5, 2, 2.5, 7.5, 8, 8.5],
    "One stray": [2, 2.5, 3, 3.5, 4, 9],
}
_TRANSFORMS = {
    "A bit of each": [[1.5, -0.5], [0.4, 1.1]],
    "No change": [[1, 0], [0, 1]],
    "Stretch": [[2, 0], [0, 0.75]],
    "Shear": [[1, -0.8], [0, 1]],
    "Turn": [[0.8, -0.6], [0.6, 0.8]],
    "Mirror": [[-1, 0], [0, 1]],
    "Flatten": [[1, -1], [0.5, -0.5]],
}
_EIGEN_CASES = {
    "Two directions": [[1.8, 0.8], [0.25, 1]],  # they meet at c = -0.2, where the slider can stop
    "Symmetric": [[1.7, 0.6], [0.6, 0.8]],
    "Spiral": [[1.2, -0.6], [0.6, 1.2]],
    "Shear": [[1, 0.8], [0, 1]],
    "Flip": [[0.5, 1.2], [1.2, -0.5]],
    "Zoom": [[1.6, 0], [0, 1.6]],
}
_SHAPES = {  # SVG paths on a sheet of 480×360 pixels
    "Fish": "M95 112C135 72 195 78 237 108L275 98L268 134Q300 166 318 200L388 192L347 234L344 292L296 230"
    "Q250 226 212 214L208 240L176 200C135 180 102 150 95 112Z",
    "Boomerang": "M104 96Q92 66 128 66Q250 72 318 110Q350 128 354 168Q360 230 340 290Q324 316 306 286"
    "Q298 220 280 166Q200 124 104 96Z",
    "Cross": "M210 70h60v80h80v60h-80v80h-60v-80h-80v-60h80Z",
}
_POINTS = 60


def explain_page() -> str:
    """Return the page's HTML."""
    clouds = {name: points.round(3).tolist() for name, points in _clouds().items()}
    data = {"line": _MARKS, "cloud": clouds, "transform": _TRANSFORMS, "eigen": _EIGEN_CASES, "shape": _SHAPES}
    return render_page("explain/explain.html", data=data)


def _clouds() -> dict[str, Array]:
    noise = np.random.default_rng(3).uniform(-1, 1, (3, _POINTS, 2)).sum(axis=0)  # bell-shaped, with no far strays
    across = np.linspace(-4, 4, _POINTS)
    return {
        "Slanted": _with_covariance(noise, [[4, 1.8], [1.8, 1.5]]),
        "The other way": _with_covariance(noise, [[4, -1.8], [-1.8, 1.5]]),
        "Round": _with_covariance(noise, [[2, 0], [0, 2]]),
        "Arch": _with_covariance(np.column_stack([across, across**2 / 3]) + noise / 4, [[5, 0], [0, 2]]),
    }


def _with_covariance(points: Array, covariance: list[list[float]]) -> Array:
    """Centre a cloud and reshape it to have just this covariance, so that the page shows round numbers."""
    moments = Moments.of(points)
    white = np.linalg.solve(np.linalg.cholesky(moments.covariance), (points - moments.mean).T)
    return (np.linalg.cholesky(covariance) @ white).T
