"""The first stage: learning the ground and every setting from sampled frames."""

from dataclasses import dataclass, replace

import numpy as np

from eigenlens.frames import FrameSource
from eigenlens.progress import Progress, silent
from eigenlens.tracking import resting
from eigenlens.tracking.census import Census, at_border
from eigenlens.tracking.contrast import Contrast, Noise, measure_contrast
from eigenlens.tracking.exposure import equalised
from eigenlens.tracking.ground import Envelope, without_ghosts
from eigenlens.tracking.levels import Levels, Picture
from eigenlens.tracking.options import TrackOptions
from eigenlens.tracking.samples import active_frames, take_samples
from eigenlens.tracking.segmenter import Segmenter
from eigenlens.tracking.sizes import Sizes, measure_sizes

# Thresholds as shares of the objects' contrast, with closings as shares of their thickness. The first leaves out
# wings, halos and reflections. The later ones hold together objects with windows or patchy clothes.
_RECIPES = ((0.6, 0.0), (0.45, 0.06), (0.33, 0.12))
_CLEAR_GAIN = 0.12  # in `Census.disorder`, for a later recipe to be preferred
_OPENING = 0.1  # of an object's thickness
_FEW_SAMPLES = 5
_INTRUSION = 20  # times the usual area in view: a hand or a lid


@dataclass(frozen=True)
class Scene:
    """All that the per-frame step knows beforehand. `settings` are the options with every estimate filled in."""

    levels: Levels
    segmenter: Segmenter
    sizes: Sizes
    settings: TrackOptions


def calibrate(source: FrameSource, options: TrackOptions, progress: Progress = silent) -> Scene:
    """Learn a scene. Options that are given are kept, and the other estimates are made under them."""
    taken = take_samples(source, progress)
    samples, levels = equalised(taken.pictures), taken.levels
    del taken
    envelope = Envelope(samples)
    ground = envelope.median
    noise = Noise.of(samples, ground)
    shown = _with_objects(samples, ground, noise)
    if len(shown) < _FEW_SAMPLES and source.count != len(samples):
        active = active_frames(source, levels, Census(samples, noise.segmenter(ground, 2)), progress)
        shown = _with_objects(shown + equalised(active, ground), ground, noise) if active else shown

    learner = _Learner(shown or samples, noise, levels, options)
    if shown:
        contrast = learner.contrast_on(ground)
        ground = without_ghosts(envelope.ground(contrast), samples, contrast)
    else:
        ground = resting.without_salient(ground, options.polarity)
    contrast = learner.contrast_on(ground)
    movers = Census(learner.samples, learner.segmenter(ground, contrast, *_RECIPES[0]))
    if movers and (cleared := resting.without_stirring(movers, contrast)) is not ground:
        ground, contrast = cleared, learner.contrast_on(cleared)
    census, thresholds = learner.best_census(ground, contrast)
    if census and (cleared := resting.without_alike(census, contrast, thresholds)) is not ground:
        census, thresholds = learner.best_census(cleared, contrast)

    sizes = measure_sizes(census, options)
    segmenter = census.segmenter
    settings = replace(
        options,
        fps=options.fps,
        polarity=contrast.polarity,
        threshold=options.threshold or float(f"{thresholds[0] * levels.step:.3g}"),
        colour_threshold=thresholds[1],
        closing=segmenter.closing,
        opening=segmenter.opening,
        length=sizes.length,
        min_area=sizes.min_area,
        max_area=sizes.max_area,
        max_step=sizes.max_step,
    )
    return Scene(levels, segmenter, sizes, settings)


def _with_objects(samples: list[Picture], ground: Picture, noise: Noise) -> list[Picture]:
    """Return the samples that show objects: neither the empty ones, nor the odd one with something huge in it."""
    contrast = measure_contrast(Census(samples[::3], noise.segmenter(ground)), noise, "both")
    luma, colour = np.maximum(contrast.thresholds(0.35), (1.5 * noise.luma, 0))
    census = Census(samples, Segmenter(ground, contrast.margins(ground, luma, colour), 0, 1))
    areas = census.by_sample(census.areas)
    usual = areas <= _INTRUSION * np.median(areas)
    if np.mean(areas > 0) > 0.8 and usual.mean() > 0.85:
        areas = areas * usual
    return [sample for sample, area in zip(samples, areas, strict=True) if area > 0.03 * areas.max()]


@dataclass(frozen=True)
class _Learner:
    """Estimates from the samples that show objects, under the user's options."""

    samples: list[Picture]
    noise: Noise
    levels: Levels
    options: TrackOptions

    def contrast_on(self, ground: Picture) -> Contrast:
        census = Census(self.samples[:: len(self.samples) // 10 or 1], self.noise.segmenter(ground))
        return measure_contrast(census, self.noise, self.options.polarity)

    def thresholds(self, contrast: Contrast, share: float) -> tuple[float, float]:
        luma, colour = contrast.thresholds(share)
        luma = (self.options.threshold or float(f"{luma * self.levels.step:.3g}")) / self.levels.step
        return luma, _given_or(self.options.colour_threshold, round(colour, 1))

    def segmenter(self, ground: Picture, contrast: Contrast, share: float, closing: float) -> Segmenter:
        return Segmenter(ground, contrast.margins(ground, *self.thresholds(contrast, share)), 0, 0)

    def census(self, ground: Picture, contrast: Contrast, share: float, closing: float) -> Census:
        """Take a census by one recipe, with the radii that suit the objects it finds."""
        segmenter = self.segmenter(ground, contrast, share, closing)
        few = self.samples[:: len(self.samples) // 8 or 1]
        for _ in range(2):  # a tail makes an object seem thinner, until it is cut off
            census = Census(few, segmenter)
            thickness = census.thickness if census else 0.0
            segmenter = replace(
                segmenter,
                closing=_given_or(self.options.closing, round(closing * thickness)),
                opening=_given_or(self.options.opening, round(_OPENING * thickness)),
            )
        return Census(self.samples, segmenter)

    def best_census(self, ground: Picture, contrast: Contrast) -> tuple[Census, tuple[float, float]]:
        """Return the census by the recipe that keeps objects whole and apart, and its thresholds."""
        censuses = [self.census(ground, contrast, *recipe) for recipe in _RECIPES]
        scores = [census.disorder + _CLEAR_GAIN * place if census else np.inf for place, census in enumerate(censuses)]
        best = int(np.argmin(scores))
        return censuses[best], self.thresholds(contrast, _RECIPES[best][0])


def _given_or(given: float | None, estimate: float) -> float:
    return estimate if given is None else given
