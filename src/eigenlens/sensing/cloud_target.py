"""Choosing the block whose cloud is drawn."""

import cv2
import numpy as np

from eigenlens.errors import OptionError
from eigenlens.frames import Array
from eigenlens.sensing.blocks import covered, to_blocks
from eigenlens.sensing.cloud import Scene
from eigenlens.sensing.match_blocks import corners_of, differences, standardised

_SMOOTHING = 1.5  # pixels; keeps noise from passing for texture or motion
_STILL = 1e-3  # granted to every block, so that texture decides where nothing moves
_SHORTLIST = 32  # blocks that are searched for, to tell motion from flicker and occlusion
_STRICTNESS = 4  # the power of the share of a block's change that its best match explains


def block_at(scene: Scene, point: tuple[float, float], block: int) -> tuple[int, int]:
    """Return the left and top of the block that holds a point."""
    (x, y), (height, width) = point, scene.picture.shape
    left, top = (x + 0.5) // block * block, (y + 0.5) // block * block
    if not (0 <= left < width and 0 <= top < height):
        raise OptionError(f"--at {x:g},{y:g} lies outside {scene.name}, which is {width}×{height}")
    return int(left), int(top)


def lively_block(scene: Scene, block: int, window: int) -> tuple[int, int]:
    """Return the left and top of a block that moves and has texture in both directions, away from the border."""
    pair = standardised(np.array([scene.picture, scene.reference_picture]))[0]
    now, before = (cv2.GaussianBlur(picture, (0, 0), _SMOOTHING) for picture in pair)
    corners, change = corners_of(now.shape, block), _by_block((now - before) ** 2, block)
    scores = _texture(now, block) * (change / (change.max() or 1) + _STILL)
    inside = ((corners >= window) & (corners + block + window <= now.shape)).all(axis=1)
    scores = scores * inside if scores[inside].any() else scores

    def merit(index: int) -> float:
        top, left = corners[index]
        errors = np.square(differences(now, before, top, left, block, window)).sum(axis=1)
        unmoved = errors[len(errors) // 2]
        explained = 1 - errors.min() / unmoved if unmoved else 0
        openness = np.median(errors) / (errors.max() or 1)  # low where most candidates huddle, and a few stray
        return float(scores[index] * (explained**_STRICTNESS + _STILL) * openness**2)

    top, left = corners[max(np.argsort(-scores, kind="stable")[:_SHORTLIST], key=merit)]
    return int(left), int(top)


def _texture(picture: Array, block: int) -> Array:
    """Return the smaller eigenvalue of each block's structure tensor, which a plain edge leaves at 0."""
    across, down = cv2.Sobel(picture, -1, 1, 0), cv2.Sobel(picture, -1, 0, 1)
    xx, xy, yy = (_by_block(products, block) for products in (across**2, across * down, down**2))
    return np.maximum((xx + yy) / 2 - np.hypot((xx - yy) / 2, xy), 0)


def _by_block(values: Array, block: int) -> Array:
    return to_blocks(covered(values, block), block).mean(axis=1)
