"""Weighted, mergeable moments of a cloud of points."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from eigenlens.frames import Array


@dataclass(frozen=True)
class Moments:
    """The weight, mean and scatter of a cloud. Adding two gives those of both clouds together.

    The scatter is kept about the mean, in float64, so a large offset costs no precision.

    Examples
    --------
    >>> both = Moments.of([[0, 0], [2, 0]]) + Moments.of([[4, 0]], weights=[2])
    >>> both.mean.tolist(), float(both.covariance[0, 0])
    ([2.5, 0.0], 2.75)
    """

    weight: float
    mean: Array
    scatter: Array

    @classmethod
    def of(cls, points: ArrayLike, weights: ArrayLike | None = None) -> "Moments":
        """Measure ``(n, dimensions)`` points, each with a weight that is 1 by default."""
        cloud = np.asarray(points, np.float64)
        each = np.ones(len(cloud)) if weights is None else np.asarray(weights, np.float64)
        weight = float(each.sum())
        mean = each @ cloud / (weight or 1.0)
        centred = cloud - mean
        return cls(weight, mean, centred.T @ (centred if weights is None else centred * each[:, None]))

    def __add__(self, other: "Moments") -> "Moments":
        weight = self.weight + other.weight
        share = other.weight / (weight or 1.0)
        apart = other.mean - self.mean
        between = self.weight * share * np.outer(apart, apart)
        return Moments(weight, self.mean + share * apart, self.scatter + other.scatter + between)

    @property
    def covariance(self) -> Array:
        """The scatter for each unit of weight."""
        return self.scatter / (self.weight or 1.0)
