"""Sets of similar pictures to train on, made from the public-domain and CC0 photographs that scikit-image ships."""

from functools import cache

import cv2
import numpy as np
import skimage.data

from eigenlens.frames import Array

_PHOTOGRAPHS = (
    *("astronaut", "astronaut", "camera", "camera", "chelsea", "coffee", "coffee", "rocket", "coins", "text"),
    *("brick", "grass", "gravel", "cell", "hubble_deep_field", "immunohistochemistry", "retina"),
)


@cache
def _photograph(name: str) -> Array:
    picture = getattr(skimage.data, name)().astype(np.float32)
    return picture if picture.ndim == 3 else np.dstack([picture] * 3)


class Maker:
    """Makes one set of pictures, as floats from 0 to 255."""

    def __init__(self, random: np.random.Generator) -> None:
        self.random = random
        self.height, self.width = random.integers(64, 150, 2).tolist()
        self.count = int(random.integers(8, 28))

    def crop(self) -> Array:
        """Return a part of a photograph at any scale, turn and tint."""
        random, picture = self.random, _photograph(self.random.choice(_PHOTOGRAPHS))
        side = max(self.height, self.width)
        span = int(min(side * 2 ** random.uniform(0, 2), *picture.shape[:2]))
        top, left = (random.integers(length - span + 1) for length in picture.shape[:2])
        part = cv2.resize(picture[top : top + span, left : left + span], (side, side), interpolation=cv2.INTER_AREA)
        part = np.rot90(part[:, :: random.choice([-1, 1])], random.integers(4))[: self.height, : self.width]
        part = 255 - part if random.random() < 0.3 else part
        return (part[..., random.permutation(3)] * random.uniform(0.85, 1.1, 3)).astype(np.float32)

    def field(self, scale: float) -> Array:
        """Return smooth noise of unit size that changes over about `scale` pixels."""
        coarse = self.random.normal(size=(int(self.height / scale) + 2, int(self.width / scale) + 2))
        return cv2.resize(coarse.astype(np.float32), (self.width, self.height), interpolation=cv2.INTER_CUBIC)

    def bent(self, picture: Array, reach: float) -> Array:
        """Return a picture shifted and bent by about `reach` pixels."""
        rows, columns = np.indices((self.height, self.width), np.float32)
        x, y = (
            grid + reach * (self.field(40) + 0.25 * self.field(10) + self.random.normal()) for grid in (columns, rows)
        )
        return cv2.remap(picture, x, y, cv2.INTER_LANCZOS4, borderMode=cv2.BORDER_REFLECT)

    def unrelated(self) -> list[Array]:
        """Return pictures that have nothing in common."""
        return [self.crop() for _ in range(self.count)]

    def specimens(self) -> list[Array]:
        """Return pictures of one kind of thing: a common shape, bent, relit and partly replaced in each."""
        common, pictures = self.crop(), []
        reach, own = 2 ** self.random.uniform(-2, 1.5), self.random.uniform(-2, 0.8)
        for _ in range(self.count):
            other, share = self.crop(), np.clip(0.5 * (self.field(24) + own + 1), 0.05, 1)[..., None]
            texture = other - cv2.GaussianBlur(other, (0, 0), 4)
            picture = common + share * (texture + cv2.GaussianBlur(common, (0, 0), 3) - common)
            pictures.append(self.bent(picture, reach) * (0.95 + 0.07 * self.field(40)[..., None]))
        return pictures

    def time_lapse(self) -> list[Array]:
        """Return one scene with small things passing through it."""
        ground, things = self.crop(), [self.crop() for _ in range(self.random.integers(1, 7))]
        places, pace = self.random.uniform(0, 1, (len(things), 2)), 2 ** self.random.uniform(-6, -2)
        sizes, pictures = self.random.integers(2, 12, (len(things), 2)), []
        for _ in range(self.count):
            places, picture = (places + pace * self.random.normal(0.5, 1, places.shape)) % 1, ground.copy()
            for thing, place, size in zip(things, places, sizes, strict=True):
                x, y = (place * (self.width, self.height)).astype(int).tolist()
                mask = cv2.ellipse(
                    np.zeros(ground.shape[:2], np.uint8), (x, y), size.tolist(), 0, 0, 360, 255, -1, cv2.LINE_AA
                )
                picture += mask[..., None] / 255 * (self.bent(np.roll(thing, (y, x), (0, 1)), 0.5) - picture)
            pictures.append(picture * self.random.normal(1, 0.004))
        return pictures

    def spectrum(self) -> list[Array]:
        """Return bands that are smoothly changing mixtures of a few layers."""
        scene = self.crop()
        layers = [
            np.sin(scene @ self.random.normal(0, 0.004 * (n + 1), 3) + 0.3 * self.field(12)) * 0.6**n for n in range(8)
        ]
        mixes = np.cumsum(self.random.normal(0, 12, (self.count, len(layers))), 0) + self.random.normal(
            0, 30, len(layers)
        )
        return list(128 + np.tensordot(mixes, layers, 1)[..., None])

    def samples(self, pictures: list[Array]) -> Array:
        """Return pictures as a camera would give them: noisy bytes, often grey."""
        stack = np.array(pictures)
        stack = stack.mean(3, keepdims=True) if self.random.random() < 0.4 else stack
        noise = self.random.normal(0, 2 ** self.random.uniform(-2, 1.7), (*stack.shape[:3], 1))
        return np.clip(np.rint(stack + noise), 0, 255).astype(np.uint8)
