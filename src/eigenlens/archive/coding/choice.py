"""Choosing how to code a group, by coding a sample of it in each way and counting the bytes."""

import math
from typing import NamedTuple

import numpy as np

from eigenlens.archive.coding import exact, lossy
from eigenlens.archive.coding.coded import Coded
from eigenlens.archive.coding.eigen_images import MOST_IMAGES
from eigenlens.archive.coding.lossy import Pictures, Recipe
from eigenlens.archive.coding.pacing import LANDING, USUAL_SLOPE, Budget
from eigenlens.archive.coding.steps import LADDER, STEP_BITS, notch_for, scaled, step_at
from eigenlens.frames import Array

_COUNTS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, MOST_IMAGES)
_PATIENCE = 2  # counts of eigen-images that may fail to gain before the search ends
_SAMPLE_SHARE, _SAMPLE_FLOOR = 1 / 24, 1 << 19  # of a group's samples
_PATCH = 32
_BIT_WORTH = 0.13  # the error that one bit removes, in squared steps
_MOST_PASSES = 5
_DRIFT = 64  # notches; if the pictures had to move this far from the eigen-images' step, that step was wrong


class _Trial(NamedTuple):
    """A recipe, with its notch corrected to meet the budget, and the bytes that it would then take."""

    size: float
    recipe: Recipe


def patches_of(samples: Array, share: float, least: int = _SAMPLE_FLOOR) -> Array:
    """Return about a share of each piece, as the same few patches side by side."""
    height, width = samples.shape[1:3]
    share = max(share, least / samples.size)
    tall, wide = min(_PATCH, height), min(_PATCH, width)
    count = math.ceil(share * height * width / (tall * wide))
    if 2 * count * tall * wide > height * width:
        return samples
    rows, columns = math.isqrt(count), count // math.isqrt(count)
    # A golden-ratio sequence spreads any number of patches evenly.
    number = np.arange(rows * columns) + 0.5
    tops, lefts = (
        (number / len(number) * (height - tall)).astype(int),
        (number * 0.618 % 1 * (width - wide)).astype(int),
    )
    patches = np.array([samples[:, y : y + tall, x : x + wide] for y, x in zip(tops, lefts, strict=True)])
    grid = patches.reshape(rows, columns, *patches.shape[1:]).transpose(2, 0, 3, 1, 4, 5)
    return grid.reshape(len(samples), rows * tall, columns * wide, -1)


def code_within(samples: Array, tolerance: int, thorough: bool) -> tuple[int, Coded]:
    """Code a group within a tolerance. Return how many neighbours predict each piece, too."""
    part = patches_of(samples[:24], _SAMPLE_SHARE)
    counts = sorted(
        {min(count, len(samples) - 1) for count in ((0, 2, 8, exact.MOST_NEIGHBOURS) if thorough else (0, 6))}
    )
    if len(counts) > 1:
        sizes = [len(exact.encode(part, exact.Scheme(tolerance, min(count, len(part) - 1))).data) for count in counts]
        counts = [counts[np.argmin(sizes)]]
    return counts[0], exact.encode(samples, exact.Scheme(tolerance, counts[0], thorough))


def code_to_budget(samples: Array, budget: Budget, thorough: bool) -> tuple[Recipe, Coded]:
    """Code a group so that its error comes just under the budget."""
    pictures = Pictures(samples)
    recipe = _quick_recipe(pictures, budget, 1 if thorough else _SAMPLE_SHARE)
    return _landed(pictures, recipe, budget)


def _quick_recipe(pictures: Pictures, budget: Budget, share: float) -> Recipe:
    """Find the step and the number of eigen-images that take the fewest bytes."""
    curve = np.minimum(pictures.curves(), budget.each).sum(0)
    plain = Recipe(notch_for(curve, budget.total))
    if len(pictures.samples) == 1:
        return plain
    samples = patches_of(pictures.samples, share)
    part, total = pictures, budget.total
    if samples is not pictures.samples:  # patches may be busier than the whole, so they get what the same step gives
        part = Pictures(samples, pictures.colours)
        total = (
            np.interp(plain.notch, LADDER, part.curves().sum(0))
            * total
            / max(np.interp(plain.notch, LADDER, curve), 1e-9)
        )
    share = samples.size / pictures.samples.size
    best, failures = _tried(part, plain, total, share), 0
    for count in (count for count in _COUNTS if count <= len(samples)):
        trial = _tried(part, best.recipe._replace(eigen_images=count), total, share)
        failures = 0 if trial.size < best.size else failures + 1
        best = min(best, trial)
        if failures == _PATIENCE:
            break
    return best.recipe


def _tried(pictures: Pictures, recipe: Recipe, total: float, share: float = 1) -> _Trial:
    for _ in range(3):
        coded, step = lossy.encode(pictures, recipe), step_at(recipe.notch) / 2 ** (STEP_BITS + pictures.colours.shift)
        error = coded.squared_errors.sum()
        ratio = np.clip((total + 1e-9) / (error + 1e-9), 1 / 8, 8)
        recipe = recipe._replace(notch=scaled(recipe.notch, ratio ** (1 / USUAL_SLOPE)))
        if 0.8 < ratio < 1.25:
            break
    # The weights are as many for a sample as for the whole.
    size = len(coded.data) - coded.weight_bytes * (1 - share)
    return _Trial(size + (error - total) / (8 * _BIT_WORTH * step**2 * ratio ** (1 / USUAL_SLOPE)), recipe)


def _landed(pictures: Pictures, recipe: Recipe, budget: Budget) -> tuple[Recipe, Coded]:
    """Code to the budget, and again if the recipe's step proves too far off for the pictures' steps to make up for."""
    found = []
    for _ in range(_MOST_PASSES):
        coded = lossy.encode(pictures, recipe, budget)
        found.append((recipe, coded))
        usual = int(np.median(coded.notches))
        spent = coded.squared_errors.sum() >= 0.99 * LANDING * min(budget.total, len(coded.notches) * budget.each)
        if abs(usual - recipe.notch) <= _DRIFT or (spent and abs(usual - recipe.notch) <= 2 * _DRIFT):
            break
        recipe = recipe._replace(
            notch=(2 * recipe.notch + np.clip(usual, recipe.notch - 1024, recipe.notch + 1024)) // 3
        )
    return min(found, key=lambda pair: len(pair[1].data))
