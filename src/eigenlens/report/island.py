"""A rendered island, seen from above, for the demo: a time-lapse under a wandering sun, and a short flight over it."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from eigenlens.frames import Array

STILLS, STILL_SIZE = 60, (192, 144)
FLIGHT_FRAMES, FLIGHT_SIZE, FLIGHT_RATE = 17, (256, 192), 15

_WIDTH, _HEIGHT = 384, 288
_STILLS_A_DAY = 11.3  # no whole number, so that no two days repeat each other
_STEEPNESS = 70  # pixels of height from the shore to the summit
_GRAIN = 1.2  # the camera's noise, in grey levels
_SKYLIGHT, _NOON, _DUSK = np.array([[0.3, 0.35, 0.46], [0.9, 0.86, 0.74], [1.15, 0.74, 0.42]])
_COLOUR_BY_HEIGHT = {
    -0.5: (14, 52, 104),
    -0.12: (24, 108, 158),
    -0.01: (96, 200, 198),
    0.01: (232, 216, 166),
    0.06: (120, 168, 82),
    0.35: (56, 112, 60),
    0.55: (138, 122, 96),
    0.74: (150, 144, 138),
    0.82: (244, 246, 250),
}


@dataclass(frozen=True)
class _Land:
    colours: Array
    normals: Array

    def lit(self, hour: float, shade: Array) -> Array:
        """Return it in the sun, at an `hour` from 0 (morning) to 1 (evening), under the clouds' `shade`."""
        bearing, height = np.pi * (1.2 * hour - 0.1), np.sin(np.pi * hour)
        rise = np.radians(22 + 36 * height)
        sun = np.cos(rise) * np.cos(bearing), np.cos(rise) * np.sin(bearing), np.sin(rise)
        facing = (self.normals @ sun).clip(0) * (1 - 0.45 * shade)
        return self.colours * (_SKYLIGHT + facing[..., None] * (_DUSK + height * (_NOON - _DUSK)))


def time_lapse(seed: int = 0) -> Iterator[Array]:
    """Yield RGB stills from several days, each with its own light, cloud shadows and noise."""
    random = np.random.default_rng(seed)
    land = _land(random)
    for number in range(STILLS):
        picture = land.lit(number / _STILLS_A_DAY % 1, _clouds(random))
        yield _photographed(cv2.resize(picture, STILL_SIZE, interpolation=cv2.INTER_AREA), random)


def flight(seed: int = 0) -> Iterator[tuple[float, Array]]:
    """Yield each frame's time and RGB bytes. The camera turns as it flies, and the clouds pass below it faster."""
    random = np.random.default_rng(seed)
    ground = _land(random).lit(0.2, np.zeros(()))
    clouds = _clouds(random)

    def seen(layer: Array, number: int, pace: float) -> Array:
        view = cv2.getRotationMatrix2D((_WIDTH / 2, _HEIGHT / 2), 0.15 * number, 1)
        view[:, 2] -= 40 + 2.2 * pace * number, 44 + 0.7 * pace * number
        return cv2.warpAffine(layer, view, FLIGHT_SIZE, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)

    for number in range(FLIGHT_FRAMES):
        cover = 0.6 * seen(clouds, number, 1.5)[..., None]
        yield number / FLIGHT_RATE, _photographed(seen(ground, number, 1) * (1 - cover) + 250 * cover, random)


def _land(random: np.random.Generator) -> _Land:
    y, x = np.ogrid[-1 : 1 : _HEIGHT * 1j, -1 : 1 : _WIDTH * 1j]
    ridges = sum(0.5**octave * (1 - np.abs(_swells(random, 5 * 2**octave))) for octave in range(6))
    heights = 0.3 * ridges + 0.1 * _swells(random, 6) + 1.15 * np.exp(-2 * (x**2 + y**2)) - 0.55
    heights /= heights.max()
    tints = np.transpose(list(_COLOUR_BY_HEIGHT.values()))
    colours = np.dstack([np.interp(heights, list(_COLOUR_BY_HEIGHT), tint) for tint in tints])
    down, right = np.gradient(_STEEPNESS * heights.clip(0))
    normals = np.dstack([-right, -down, np.ones_like(heights)])
    return _Land(colours, normals / np.linalg.norm(normals, axis=2, keepdims=True))


def _clouds(random: np.random.Generator) -> Array:
    """Return how much of the sky is covered at each pixel, from 0 to 1."""
    billows = sum(0.5**octave * _swells(random, 5 * 2**octave) for octave in range(4))
    return cv2.GaussianBlur(np.clip(billows - 0.9, 0, 1), (0, 0), 2)


def _swells(random: np.random.Generator, across: int) -> Array:
    """Return smooth noise that rises and falls about `across` times over the width."""
    coarse = random.normal(size=(across * _HEIGHT // _WIDTH + 1, across + 1))
    return cv2.resize(coarse, (_WIDTH, _HEIGHT), interpolation=cv2.INTER_CUBIC)


def _photographed(picture: Array, random: np.random.Generator) -> Array:
    return np.rint(picture + random.normal(0, _GRAIN, picture.shape)).clip(0, 255).astype(np.uint8)
