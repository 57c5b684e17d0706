"""A rendered car park, seen from above, for the demo. Cars drive in, park, back out and leave under drifting light."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from scipy.interpolate import PchipInterpolator

from eigenlens.frames import Array

WIDTH, HEIGHT, RATE, FRAMES = 960, 540, 30, 360

_CAR_LENGTH, _CAR_WIDTH = 96, 42
_DETAIL = 3  # cars are drawn this many times too large, then reduced
_SHADOW, _SHADOW_OFFSET = 0.35, 7 + 6j
_GLASS, _LAMP, _BRAKE_LAMP, _PAINT = (38, 46, 56), (255, 250, 215), (150, 10, 10), (205, 205, 198)


@dataclass(frozen=True)
class Car:
    """A car and its route: ``(seconds, x, y, heading in degrees)`` at each of some moments."""

    colour: tuple[int, int, int]
    route: tuple[tuple[float, float, float, float], ...]

    def pose(self, seconds: float) -> tuple[complex, float]:
        """Return its centre, as ``x + iy``, and its heading in degrees."""
        x, y, heading = self._path(np.clip(seconds, self.route[0][0], self.route[-1][0]))
        return complex(x, y), float(heading)

    @cached_property
    def _path(self) -> PchipInterpolator:
        route = np.array(self.route)
        return PchipInterpolator(route[:, 0], route[:, 1:])

    @cached_property
    def sprite(self) -> Array:
        """Its picture, facing right, as float RGBA with the colour multiplied by the alpha."""
        long, wide = _DETAIL * _CAR_LENGTH, _DETAIL * _CAR_WIDTH
        picture = np.zeros((wide + 4 * _DETAIL, long + 4 * _DETAIL, 4), np.uint8)

        def paint(colour: tuple[int, ...], *half: tuple[float, float]) -> None:
            """Fill a shape that is given by its right half, in lengths and widths from the centre."""
            points = np.array([*half, *((along, -across) for along, across in reversed(half))]) * (long, wide)
            cv2.fillPoly(picture, [(points + np.array(picture.shape[1::-1]) / 2).astype(np.int32)], (*colour, 255))

        paint(self.colour, (-0.5, 0.32), (-0.45, 0.48), (0.3, 0.5), (0.44, 0.42), (0.5, 0.22))
        paint(_LAMP, (0.45, 0.36), (0.49, 0.2))
        paint(_BRAKE_LAMP, (-0.49, 0.32), (-0.46, 0.4))
        paint(self.colour, (-0.5, 0.16), (0.5, 0.16))
        paint(_GLASS, (-0.36, 0.33), (-0.2, 0.39), (0.2, 0.39), (0.24, 0.2))
        paint(self.colour, (-0.26, 0.31), (0.08, 0.33))
        return cv2.resize(
            picture.astype(np.float32), None, fx=1 / _DETAIL, fy=1 / _DETAIL, interpolation=cv2.INTER_AREA
        )


CARS = (
    Car(  # the red one drives in and parks
        (205, 30, 40),
        ((0.3, -70, 310, 0), (4.0, 500, 310, 0), (4.9, 602, 280, -35), (5.8, 648, 195, -82), (7.2, 650, 90, -90)),
    ),
    Car(  # the white one backs out of its bay and leaves
        (238, 238, 234),
        (
            (4.2, 370, 450, 90),
            (5.4, 368, 365, 86),
            (6.3, 330, 305, 35),
            (7.2, 250, 290, 0),
            (7.6, 250, 290, 0),
            (8.8, 380, 292, 2),
            (11.6, 1040, 310, 0),
        ),
    ),
    Car((40, 95, 205), ((0.0, 1030, 232, 180), (5.0, -80, 228, 180))),
    Car((235, 190, 45), ((7.4, 1030, 226, 180), (12.0, 130, 222, 180))),
)


def render(seed: int = 0) -> Iterator[tuple[float, Array]]:
    """Yield each frame's time and RGB bytes."""
    random = np.random.default_rng(seed)
    ground = _asphalt(random)
    grain = random.normal(0, 1.5, (HEIGHT + 32, WIDTH, 3)).astype(np.float32)
    for seconds in np.arange(FRAMES) / RATE:
        picture = ground.copy()
        for car in CARS:
            _draw(picture, car, seconds)
        light, top = 1 + 0.12 * np.sin(seconds * 0.9), random.integers(32)
        yield float(seconds), cv2.addWeighted(picture, light, grain[top : top + HEIGHT], 1, 0, dtype=cv2.CV_8U)


def _asphalt(random: np.random.Generator) -> Array:
    stains = cv2.resize(random.normal(0, 3, (9, 16)), (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)
    ground = ((104 + stains + random.normal(0, 2, (HEIGHT, WIDTH)))[..., None] + (0, 1, 4)).astype(np.float32)
    for x in range(55, WIDTH - 40, 70):
        ground[30:150, x - 1 : x + 2] = ground[390:510, x - 1 : x + 2] = _PAINT
    return ground


def _draw(picture: Array, car: Car, seconds: float) -> None:
    centre, heading = car.pose(seconds)
    left, top = (max(int(middle) - _CAR_LENGTH, 0) for middle in (centre.real, centre.imag))
    window = picture[top : max(int(centre.imag) + _CAR_LENGTH, 0), left : max(int(centre.real) + _CAR_LENGTH, 0)]
    if not window.size:
        return

    def placed(at: complex) -> Array:
        middle = (np.array(car.sprite.shape[1::-1]) - 1) / 2
        turn = cv2.getRotationMatrix2D(tuple(middle), -heading, 1)
        turn[:, 2] += (at.real - left, at.imag - top) - middle
        return cv2.warpAffine(car.sprite, turn, window.shape[1::-1])

    window *= 1 - _SHADOW / 255 * cv2.GaussianBlur(placed(centre + _SHADOW_OFFSET)[..., 3], (0, 0), 1.5)[..., None]
    body = placed(centre)
    window *= 1 - body[..., 3:] / 255
    window += body[..., :3]
