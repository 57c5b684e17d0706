"""Guesses at a picture's next detail, from the local subspace of the most alike pictures, aligned to it.

All of it is worked out from what is decoded already, so it costs no bytes.
"""

from collections.abc import Iterable

import numpy as np

from eigenlens.archive.coding.alignment import refined
from eigenlens.archive.coding.contexts import Plane
from eigenlens.archive.coding.planes import doubled, smoothed, warped
from eigenlens.archive.coding.regression import mixed, products, solved
from eigenlens.archive.coding.wavelet import Band, quarters, sizes, split
from eigenlens.frames import Array
from eigenlens.jit import kernel

_NEIGHBOURS = 8
_DEPTH, _ROUNDS = 3, 2  # the levels through which motion is followed, and the corrections at each
_LEAST_SIDE = 6  # of a band in which motion can be seen
_WINDOW = (1, 2)  # the gaps of the smoothing that makes the regression local: about 2 pixels of the band
_STEP_BITS = 5  # the regression sees pictures scaled so that a step has this many bits
_LARGEST = 1 << 20


class Library:
    """The pictures decoded so far, and their mirror images, each as a pyramid of low-pass bands."""

    def __init__(self) -> None:
        self._pyramids: list[list[Array]] = []

    def __bool__(self) -> bool:
        return bool(self._pyramids)

    def add(self, picture: Array) -> None:
        """Take in ``(planes, height, width)``."""
        for view in (picture, picture[..., ::-1]):
            pyramid = [view.copy()]
            for height, width in sizes(*picture.shape[1:])[1:]:
                pyramid.append(_split(pyramid[-1].copy())[:, :height, :width].copy())
            self._pyramids.append(pyramid)

    def aligned(self, level: int, lows: dict[int, Array]) -> Array:
        """Return the most alike pictures at a level, warped onto the picture's own `lows`, and split once.

        The likest comes first. Last comes one that is not warped, since warping blurs what never moved.
        """
        target = lows[level + 1]
        order = _likest_first((pyramid[level + 1] for pyramid in self._pyramids), target)
        chosen = [self._pyramids[index] for index in order[:_NEIGHBOURS]]
        pictures, flows = np.array([pyramid[level] for pyramid in chosen]), _flows(chosen, level, lows)
        if flows is None:
            return _split(pictures)
        low = quarters(level, *pictures.shape[2:])[0]

        def moved(planes: Array, flows: Array) -> Array:
            return _split(warped(planes, 2 * doubled(flows, *planes.shape[2:])))

        # Warping a low-pass band drags its aliasing along, so the last correction looks through the finer level.
        flows = refined(flows, target[0], low.of(moved(pictures[:, :1].copy(), flows))[:, 0])
        examples = moved(pictures, flows)
        return np.concatenate([examples[_likest_first(low.of(examples).copy(), target)], _split(pictures[:1])])


def _flows(pyramids: list[list[Array]], level: int, lows: dict[int, Array]) -> Array | None:
    """Return the motion of each pyramid's first plane toward the band below `level`, if that is large enough."""
    flows = None
    for depth in range(min(level + _DEPTH, max(lows)), level, -1):
        if min(size := lows[depth].shape[1:]) >= _LEAST_SIDE:
            flows = np.zeros((len(pyramids), 2, *size), np.int64) if flows is None else 2 * doubled(flows, *size)
            planes = np.array([pyramid[depth][:1] for pyramid in pyramids])
            for _ in range(_ROUNDS):
                flows = refined(flows, lows[depth][0], warped(planes, flows)[:, 0])
    return flows


def _split(pictures: Array) -> Array:
    split(pictures.reshape(-1, *pictures.shape[-2:]), *pictures.shape[-2:])
    return pictures


def _likest_first(pictures: Iterable[Array], target: Array) -> Array:
    return np.argsort([_distance(picture, target) for picture in pictures], kind="stable")


@kernel
def _distance(first: Array, second: Array) -> int:
    """Return the summed size of the differences, less each plane's mean difference."""
    total = 0
    for plane in range(len(first)):
        ours, theirs, offset = first[plane].reshape(-1), second[plane].reshape(-1), 0
        for x in range(len(ours)):
            offset += ours[x] - theirs[x]
        offset //= len(ours)
        for x in range(len(ours)):
            total += abs(ours[x] - theirs[x] - offset)
    return total


class Subspace:
    """One level's guesses: at each place, the mix of `examples` that has fitted the picture best so far.

    `examples` are ``(n, planes, height, width)`` pictures split once, and `low` is the picture's own low-pass band.
    """

    def __init__(self, examples: Array, low: Array, step: int) -> None:
        self._examples, self._shift = examples, max(step.bit_length() - _STEP_BITS, 0)
        self._noise = (step >> self._shift) ** 2 // 4
        lows = np.concatenate([quarters(0, *examples.shape[2:])[0].of(examples), low[None]])
        texture = lows - smoothed(lows)
        self._gram: Array | int = 0
        self._fit(texture)
        self.low_miss = texture[-1] - [
            mixed(texture[:-1, plane].astype(np.int32), self._weights) for plane in range(len(low))
        ]
        """What the mix misses of the low-pass band's texture."""

    def mixed(self, plane: int, band: Band) -> Array:
        """Return what is expected of a band."""
        return mixed(self._of(plane, band), self._weights)

    def hints(self, plane: int, band: Band, base: Array) -> dict[Plane, Array]:
        """Return other guesses at a band and their spread, as differences from the mix."""
        apart = self._of(plane, band) - base.astype(np.int32)
        spread = mixed(np.abs(apart), np.abs(self._weights))
        return {Plane.MEAN: apart.sum(0) // len(apart), Plane.NEAREST: apart[0], Plane.SPREAD: spread}

    def learn(self, band: Band, decoded: Array) -> None:
        """Fit again, now that a band of the first plane is known. The diagonal band is too faint to tell much."""
        if band.kind != 3:
            planes = np.zeros((len(self._examples) + 1, 1, *self._weights.shape[1:]), np.int64)
            planes[:-1, 0, : band.height, : band.width] = band.of(self._examples[:, 0])
            planes[-1, 0, : band.height, : band.width] = decoded
            self._fit(planes)

    def _of(self, plane: int, band: Band) -> Array:
        return band.of(self._examples[:, plane]).copy()

    def _fit(self, planes: Array) -> None:
        gram = smoothed(products((planes >> self._shift).clip(-_LARGEST, _LARGEST)), *_WINDOW)
        self._gram = np.add(gram, self._gram, out=gram)
        self._weights = solved(self._gram, len(planes) - 1, self._noise)
