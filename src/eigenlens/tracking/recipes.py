"""Choosing the threshold, closing and opening, by trying a few recipes on the samples."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from eigenlens.frames import Array
from eigenlens.tracking.arenas import Arenas
from eigenlens.tracking.census import Census
from eigenlens.tracking.contrast import Contrast
from eigenlens.tracking.levels import Levels, Picture
from eigenlens.tracking.options import OrientOptions
from eigenlens.tracking.samples import some_of
from eigenlens.tracking.segmenter import Segmenter
from eigenlens.tracking.spans import ramp


class Recipe(NamedTuple):
    """A threshold as a share of the objects' contrast, and a closing as a share of their thickness."""

    share: float
    closing: float = 0.0
    either_way: bool = False


RECIPES = (
    Recipe(0.6),  # leaves out wings, halos and reflections
    Recipe(0.45, 0.06),  # holds together patchy clothes
    Recipe(0.33, 0.12),
    Recipe(0.33, 0.12, either_way=True),  # for light cars with dark windows
)
_SLENDER = Recipe(0.47)  # blur takes contrast from what is only a few pixels thick
_SLENDER_PIXELS = 9
_HANDICAPS = (0, 0.14, 0.2, 0.28)  # in `Census.disorder`, that each recipe must make up for
_UNEVEN = (0.35, 0.6)  # over this range of unevenness the first recipe loses most of its head start
_OPENING = 0.1  # of an object's thickness
_TRIAL_SAMPLES = 12


class Trial(NamedTuple):
    """What a recipe found. The `threshold` is in the source's grey levels."""

    recipe: Recipe
    contrast: Contrast
    threshold: float
    census: Census


@dataclass(frozen=True)
class Trials:
    """Tries recipes on samples that show objects, under the user's options."""

    samples: list[Picture]
    ground: Picture
    shake: tuple[Array, Array]
    contrast: Contrast
    levels: Levels
    options: OrientOptions
    arenas: Arenas | None
    _done: dict[Recipe, Trial] = field(default_factory=dict)

    def attempt(self, recipe: Recipe) -> Trial:
        """Segment some of the samples by a recipe, with the radii that suit the objects it finds."""
        if recipe not in self._done:
            options, contrast = self.options, self.contrast
            contrast = replace(contrast, polarity=options.polarity or "both") if recipe.either_way else contrast
            luma, colour = contrast.thresholds(recipe.share)
            threshold = options.threshold or float(f"{luma * self.levels.step:.3g}")
            colour = round(colour, 1) if options.colour_threshold is None else options.colour_threshold
            margins = contrast.margins(self.ground, threshold / self.levels.step, colour).at_least(*self.shake)
            census = self._with_radii(Segmenter(self.ground, margins, arenas=self.arenas), recipe)
            self._done[recipe] = Trial(recipe, contrast, threshold, census)
        return self._done[recipe]

    def best(self) -> Trial:
        """Return the trial that keeps objects whole and apart, with a census of all the samples."""
        first = self.attempt(RECIPES[0])
        slender = first.census and first.census.thickness < _SLENDER_PIXELS
        trials = [self.attempt(_SLENDER) if slender else first, *map(self.attempt, RECIPES[1:])]
        scores = [trial.census.disorder if trial.census else np.inf for trial in trials]
        trust = 1 - 0.7 * ramp(first.census.unevenness, *_UNEVEN) if first.census else 0
        best = trials[np.argmin(scores + trust * np.array(_HANDICAPS))]
        return best._replace(census=Census(self.samples, best.census.segmenter))

    def _with_radii(self, segmenter: Segmenter, recipe: Recipe) -> Census:
        samples, given = some_of(self.samples, _TRIAL_SAMPLES), self.options
        census = Census(samples[::3], segmenter)
        for _ in range(2):  # an object seems thinner until its tail is cut off and its gaps are filled
            thickness = census.thickness if census else 0.0
            closing = round(recipe.closing * thickness) if given.closing is None else given.closing
            opening = int(_OPENING * (thickness + 1)) if given.opening is None else given.opening
            if (closing, opening) != (segmenter.closing, segmenter.opening) or len(census.samples) < len(samples):
                segmenter = replace(segmenter, closing=closing, opening=opening)
                census = Census(samples, segmenter)
        return census
