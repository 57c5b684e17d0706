"""Choosing how to code a group, by coding a part of it in each way and counting the bytes."""

import math
from typing import NamedTuple

import numpy as np

from eigenlens.archive.coding import exact, lossy
from eigenlens.archive.coding.coded import Coded
from eigenlens.archive.coding.eigen_images import MOST_IMAGES
from eigenlens.archive.coding.excerpts import middle_of, patches_of
from eigenlens.archive.coding.lossy import Pictures, Recipe
from eigenlens.archive.coding.pacing import USUAL_SLOPE, Budget
from eigenlens.archive.coding.steps import LADDER, OCTAVE, notch_for, scaled
from eigenlens.frames import Array

_COUNTS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, MOST_IMAGES)
_PATIENCE = 2  # counts of eigen-images that may fail to gain before the search ends
_FEW = 4  # eigen-images; more than this hold most of the bytes, so that their step decides the error
_QUICK_SHARE, _LEARNED_SHARE = 1 / 32, 1 / 6  # of a group's samples, for trials
_LEAST_TRIED = 1 << 19  # samples
_BIT_WORTH = 0.16  # the error that one bit removes, in squared steps
_MOST_PASSES = 6
_LEAST_SPENT = 0.985  # of a budget
_DRIFT = 3 * OCTAVE // 4  # if the pictures had to move this far from the recipe's step, the pass is worth repeating


class _Trial(NamedTuple):
    """A recipe, with its notch corrected to meet the budget, and the bytes that it would then take."""

    size: float
    recipe: Recipe


def code_within(samples: Array, tolerance: int, thorough: bool) -> tuple[int, Coded]:
    """Code a group within a tolerance. Return how many neighbours predict each piece, too."""
    part = patches_of(samples[: exact.MOST_NEIGHBOURS + 8 if thorough else 12], _QUICK_SHARE, _LEAST_TRIED)
    counts = {min(count, len(part) - 1) for count in ((0, 2, 8, exact.MOST_NEIGHBOURS) if thorough else (0, 6))}

    def size(count: int) -> int:
        return len(exact.encode(part, exact.Scheme(tolerance, count)).data) if len(counts) > 1 else 0

    best = min(sorted(counts), key=size)
    coded = exact.encode(samples, exact.Scheme(tolerance, best, thorough))
    if tolerance and _suffers_from_loss(samples, exact.Scheme(tolerance, best)):
        return min(code_within(samples, 0, thorough), (best, coded), key=lambda found: len(found[1].data))
    return best, coded


def _suffers_from_loss(samples: Array, scheme: exact.Scheme) -> bool:
    """Tell whether a group may be smaller without loss, which roughens the flat areas of masks and drawings."""
    part = patches_of(samples, _QUICK_SHARE / 2, _LEAST_TRIED // 4)
    return len(exact.encode(part, scheme._replace(tolerance=0)).data) < len(exact.encode(part, scheme).data)


def code_to_budget(samples: Array, budget: Budget, thorough: bool) -> tuple[Recipe, Coded]:
    """Code a group so that its error comes just under the budget."""
    pictures = Pictures(samples)
    recipe = _quick_recipe(pictures, budget, 1 if thorough else _QUICK_SHARE)
    if thorough:
        recipe = _learned_recipe(pictures, recipe)
        if recipe.eigen_images > _FEW:
            recipe = _tried(pictures, recipe, budget.total, closeness=1.02).recipe
    return _landed(pictures, recipe, budget)


def _quick_recipe(pictures: Pictures, budget: Budget, share: float) -> Recipe:
    """Find the step and the number of eigen-images that take the fewest bytes."""
    curve = np.minimum(pictures.curves(), budget.each).sum(0)
    plain = Recipe(notch_for(curve, budget.total))
    if len(pictures.samples) == 1:
        return plain
    part, total = pictures.excerpt(patches_of(pictures.samples, share, _LEAST_TRIED)), budget.total
    if part is not pictures:  # patches may be busier than the whole, so they get the error that the same step gives
        theirs, ours = (np.interp(plain.notch, LADDER, errors) for errors in (part.curves().sum(0), curve))
        total *= (theirs + 1e-9) / (ours + 1e-9)
    share = part.samples.size / pictures.samples.size
    best, failures = _tried(part, plain, total, share), 0
    for count in (count for count in _COUNTS if count <= len(part.samples)):
        trial = _tried(part, best.recipe._replace(eigen_images=count), total, share, rival=best.size)
        best, failures = (trial, 0) if trial.size < best.size else (best, failures + 1)
        if failures == _PATIENCE:
            break
    return best.recipe


def _learned_recipe(pictures: Pictures, quick: Recipe) -> Recipe:
    """Find out what serves the network: the same eigen-images, neighbours, both, or fewer eigen-images."""
    same = quick._replace(learned=True)
    if len(pictures.samples) == 1:
        return same
    others = [same._replace(neighbours=True, eigen_images=0)]
    if quick.eigen_images > _FEW:
        others.append(same._replace(eigen_images=_COUNTS[_COUNTS.index(quick.eigen_images) - 1]))
    elif quick.eigen_images:
        others.append(same._replace(neighbours=True))
    part = pictures.excerpt(middle_of(pictures.samples, _LEARNED_SHARE, _LEAST_TRIED))
    total, share = lossy.encode(part, quick).squared_errors.sum(), part.samples.size / pictures.samples.size
    best = _tried(part, same, total, share)
    for recipe in others:
        best = min(best, _tried(part, recipe, total, share, rival=best.size))
    return best.recipe


def _tried(
    pictures: Pictures, recipe: Recipe, total: float, share: float = 1, rival: float = math.inf, closeness: float = 1.3
) -> _Trial:
    """Code a share of a group until its error is within a factor `closeness` of `total`, or it has lost to a rival."""
    for _ in range(3):
        coded, step = lossy.encode(pictures, recipe), pictures.step(recipe.notch)
        error = coded.squared_errors.sum()
        ratio = float(np.clip((total + 1e-9) / (error + 1e-9), 1 / 8, 8))
        size = len(coded.data) - coded.weight_bytes * (1 - share)  # the whole has no more weights than a share of it
        recipe = recipe._replace(notch=scaled(recipe.notch, ratio ** (1 / USUAL_SLOPE)))
        if abs(math.log(ratio)) < math.log(closeness) or (size > rival and error > total):
            break
    return _Trial(size + (error - total) / (8 * _BIT_WORTH * step**2 * ratio ** (1 / USUAL_SLOPE)), recipe)


def _landed(pictures: Pictures, recipe: Recipe, budget: Budget) -> tuple[Recipe, Coded]:
    """Code to the budget; and again, if the recipe's step was too far off for the pictures' own to make up for."""
    found, reachable = [], min(budget.total, len(pictures.samples) * budget.each)
    for number in range(_MOST_PASSES):
        coded = lossy.encode(pictures, recipe, budget)
        kept, spent = budget.allows(coded.squared_errors), (coded.squared_errors.sum() + 1e-9) / reachable
        landed, drift = kept and spent >= _LEAST_SPENT, int(np.median(coded.notches)) - recipe.notch
        found.append(((not kept, not landed, len(coded.data)), recipe, coded))
        if not recipe.eigen_images and kept and abs(drift) <= _DRIFT:
            break  # any error that is left can't be had from these pictures
        if kept and not landed:  # the eigen-images alone are better than they need be
            notch = scaled(recipe.notch, min(1.01 * spent ** (-(1 + number / 2) / USUAL_SLOPE), 4))
        elif kept and abs(drift) <= _DRIFT:
            break
        else:
            notch = recipe.notch + min(max(drift, -OCTAVE), OCTAVE) // (2 + number if recipe.eigen_images else 1)
        recipe = recipe._replace(notch=notch)
    return min(found, key=lambda entry: entry[0])[1:]
