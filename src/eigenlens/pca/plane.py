"""PCA in the plane, in closed form, for use inside kernels.

A cloud is a record of the type `CLOUD`: the two-dimensional form of `Moments`, which grows in place.
"""

from typing import Any, TypeAlias

import numpy as np

from eigenlens.jit import helper

Record: TypeAlias = Any
"""One element of a structured array. Kernels read and write its fields as attributes."""

CLOUD = np.dtype([(name, np.float64) for name in ("weight", "x", "y", "xx", "xy", "yy")], align=True)


@helper
def merge(cloud: Record, weight: float, x: float, y: float, xx: float, xy: float, yy: float) -> None:
    """Add to `cloud` another of positive weight, given by its mean and scatter."""
    dx, dy = x - cloud.x, y - cloud.y
    share = weight / (cloud.weight + weight)
    between = cloud.weight * share
    cloud.xx += xx + between * dx * dx
    cloud.xy += xy + between * dx * dy
    cloud.yy += yy + between * dy * dy
    cloud.x += share * dx
    cloud.y += share * dy
    cloud.weight += weight


@helper
def merge_run(cloud: Record, y: int, start: int, stop: int) -> None:
    """Add the pixels from `start` up to `stop` of row `y`, each a unit square rather than a point."""
    count = float(stop - start)
    merge(cloud, count, (start + stop - 1) / 2, float(y), count * count * count / 12, 0.0, count / 12)


@helper
def eigen(xx: float, xy: float, yy: float) -> tuple[float, float, float]:
    """Solve a symmetric 2×2 eigenproblem.

    Returns the larger eigenvalue, the smaller, and the angle of the larger's eigenvector in radians, within ±π/2.
    """
    middle, reach = (xx + yy) / 2, np.hypot((xx - yy) / 2, xy)
    return middle + reach, middle - reach, np.arctan2(2 * xy, xx - yy) / 2


@helper
def ellipse(cloud: Record) -> tuple[float, float, float]:
    """Return the length, width and axis angle of the filled ellipse that has the cloud's moments."""
    major, minor, angle = eigen(cloud.xx / cloud.weight, cloud.xy / cloud.weight, cloud.yy / cloud.weight)
    return 4 * np.sqrt(major), 4 * np.sqrt(max(minor, 0.0)), angle
