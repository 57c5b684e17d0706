"""A few eigen-images that every picture of a group is predicted from."""

from dataclasses import dataclass

import numpy as np

from eigenlens.archive.coding.integers import rounded
from eigenlens.archive.coding.steps import STEP_BITS
from eigenlens.archive.coding.stream import Stream
from eigenlens.frames import Array
from eigenlens.jit import kernel
from eigenlens.pca.eigen import eigenpairs

MOST_IMAGES = 64

_WEIGHT_BITS = 20
_CHUNK = 1 << 17  # numbers that are held as floats at once: few enough to stay in a cache
_MOST_PRODUCTS = 1 << 31  # spent on the Gram matrix; past that, it is taken from a part of the coefficients
_MOST_ROBUST = 4  # so few images are a background, and worth freeing from what passes in front of it
_REACH = 0.5  # in steps; what one picture alone shows is coded with it anyway, so larger residuals pull no harder
_OVERSHOOT = 1.3  # clipped residuals understate how far the fit has to move


def _chunks(pictures: Array) -> list[slice]:
    width = max(_CHUNK // len(pictures), 1)
    return [slice(start, start + width) for start in range(0, pictures.shape[1], width)]


def principal_mixes(pictures: Array) -> Array:
    """Return orthonormal columns that mix ``(pictures, coefficients)`` into eigen-images, the strongest first."""
    gram, stride = np.zeros((len(pictures), len(pictures))), len(pictures) * pictures.size // _MOST_PRODUCTS + 1
    for chunk in _chunks(pictures):
        part = pictures[:, chunk][:, :: stride | 1].astype(np.float64)
        gram += part @ part.T
    mixes = eigenpairs(gram)[1][:, :MOST_IMAGES]
    return (mixes * np.where(mixes.sum(0) < 0, -1, 1)).astype(np.float32)


def mixed(pictures: Array, mixes: Array, step: int, thorough: bool) -> Array:
    """Return the eigen-images, scaled to be no larger than the pictures."""
    images, reach = np.empty((mixes.shape[1], pictures.shape[1]), np.int32), _REACH * step / (1 << STEP_BITS)
    mixes = np.ascontiguousarray(mixes)  # each other layout would be compiled anew
    for chunk in _chunks(pictures):
        part = pictures[:, chunk].astype(np.float32)
        found = mixes.T @ part
        for _ in range((12 if thorough else 4) if len(images) <= _MOST_ROBUST else 0):
            _pull(found, part, mixes, reach)
        images[:, chunk] = found / np.sqrt(len(pictures))
    return images


@kernel
def _pull(images: Array, pictures: Array, mixes: Array, reach: float) -> None:
    limit = np.float32(reach)
    for start in range(0, images.shape[1], 1024):
        stop = min(start + 1024, images.shape[1])
        moves, residual = np.zeros((len(images), stop - start), np.float32), np.empty(stop - start, np.float32)
        for picture in range(len(pictures)):
            given = pictures[picture][start:stop]
            for x in range(len(residual)):
                residual[x] = given[x]
            for number in range(len(images)):
                image, weight = images[number][start:stop], mixes[picture, number]
                for x in range(len(residual)):
                    residual[x] -= weight * image[x]
            for number in range(len(images)):
                move, weight = moves[number], np.float32(_OVERSHOOT * mixes[picture, number])
                for x in range(len(residual)):
                    move[x] += weight * min(max(residual[x], -limit), limit)
        for number in range(len(images)):
            image = images[number][start:stop]
            for x in range(len(residual)):
                image[x] += moves[number, x]


@dataclass(frozen=True)
class Dictionary:
    """Eigen-images as decoded, ``(images, coefficients)``, and their fixed-point weights, ``(pictures, images)``."""

    images: Array
    weights: Array

    @classmethod
    def coded(cls, stream: Stream, images: Array, units: Array, levels: Array) -> "Dictionary":
        """Write `quantised_weights`, or read others of their shape."""
        units = stream.numbers("units", units)
        for number, row in enumerate(levels):
            # A row is coded about its median, or along its course where that is smooth, as over a spectrum.
            centre, changes = int(np.sort(row)[len(row) // 2]), np.diff(row, prepend=row[0])
            smooth = stream.number("smooth", np.abs(changes).sum() < np.abs(row - centre).sum())
            centre = stream.number("centres", row[0] if smooth else centre)
            rest = changes if smooth else row - centre
            size = stream.number("sizes", int(np.abs(rest).mean()).bit_length())
            rest = stream.numbers(f"weights of {size} bits", rest)
            levels[number] = centre + (np.cumsum(rest) if smooth else rest)
        return cls(images, (levels.T * units).astype(np.int32, order="C"))

    def guess(self, picture: int) -> Array:
        """Return the prediction of one picture's coefficients."""
        result = np.empty(self.images.shape[1], np.int32)
        _combine(result, self.images, self.weights[picture])
        return result


def quantised_weights(images: Array, pictures: Array, step: int, thorough: bool) -> tuple[Array, Array]:
    """Return each image's unit and its weights in those. One unit changes a picture by about a step in all."""
    gram, weights = np.eye(len(images)), np.zeros((len(images), len(pictures)))
    for number in range(4 if thorough and len(images) <= _MOST_ROBUST else 1):  # least squares, and then robustly
        products = np.zeros_like(weights)
        for chunk in _chunks(pictures):
            part, residuals = images[:, chunk].astype(np.float64), pictures[:, chunk].astype(np.float64)
            if number:
                reach = step / (1 << STEP_BITS)
                residuals = _OVERSHOOT * np.clip(residuals - weights.T @ part, -reach, reach)
            else:
                gram += part @ part.T
            products += part @ residuals.T
        weights += np.linalg.solve(gram + 1e-9 * np.diag(np.diag(gram)), products)
    weights = np.clip(weights, -64, 64) * (1 << _WEIGHT_BITS)
    units = np.clip(step * (1 << (_WEIGHT_BITS - STEP_BITS)) / np.sqrt(np.diag(gram)), 1, 1 << 26).astype(np.int64)
    return units, np.rint(weights / units[:, None]).astype(np.int64)


@kernel
def _combine(result: Array, images: Array, weights: Array) -> None:
    sums = np.empty(2048, np.int64)
    for start in range(0, len(result), len(sums)):
        part = result[start : start + len(sums)]
        sums[:] = 0
        for number in range(len(images)):
            image, weight = images[number][start:], weights[number]
            for x in range(len(part)):
                sums[x] += image[x] * weight
        for x in range(len(part)):
            part[x] = rounded(sums[x], _WEIGHT_BITS)
