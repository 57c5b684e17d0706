"""The first stage: learning the ground and every setting from sampled frames."""

from dataclasses import dataclass, replace

import numpy as np

from eigenlens.frames import Array, FrameSource
from eigenlens.progress import Progress, silent
from eigenlens.tracking import resting
from eigenlens.tracking.census import Census
from eigenlens.tracking.contrast import Contrast, Noise, measure_contrast
from eigenlens.tracking.exposure import equalised
from eigenlens.tracking.foreground import Margins
from eigenlens.tracking.ground import Envelope, without_ghosts
from eigenlens.tracking.levels import Levels, Picture
from eigenlens.tracking.options import TrackOptions
from eigenlens.tracking.recipes import RECIPES, Trial, Trials
from eigenlens.tracking.samples import active_frames, some_of, take_samples
from eigenlens.tracking.segmenter import Segmenter
from eigenlens.tracking.sizes import Sizes, measure_sizes, typical_outline

_FEW_SAMPLES = 5  # with objects in them; below this the whole video is searched for more
_INTRUSION = 20  # times the usual area in view: a hand or a lid


@dataclass(frozen=True)
class Scene:
    """All that the per-frame step knows beforehand. `settings` are the options with every estimate filled in."""

    levels: Levels
    segmenter: Segmenter
    sizes: Sizes
    outline: Array
    settings: TrackOptions


def calibrate(source: FrameSource, options: TrackOptions, progress: Progress = silent) -> Scene:
    """Learn a scene. Options that are given are kept, and the other estimates are made under them."""
    samples, levels = take_samples(source, progress)
    samples = equalised(samples)
    evidence = _Evidence(samples, options)
    shown = evidence.with_objects(samples)
    if len(shown) < _FEW_SAMPLES and source.count != len(samples):
        active = active_frames(source, levels, evidence.census(samples, 2), progress)
        shown = evidence.with_objects(shown + equalised(active, evidence.median)) if active else shown
    trial = evidence.best_trial(shown, levels)

    sizes = measure_sizes(trial.census, options)
    segmenter = replace(trial.census.segmenter, thinnest=sizes.thinnest)
    settings = replace(
        options,
        polarity=trial.contrast.polarity,
        threshold=trial.threshold,
        colour_threshold=segmenter.margins.colour,
        closing=segmenter.closing,
        opening=segmenter.opening,
        length=sizes.length,
        min_area=sizes.min_area,
        max_area=sizes.max_area,
        max_step=sizes.max_step,
    )
    return Scene(levels, segmenter, sizes, typical_outline(trial.census, sizes), settings)


class _Evidence:
    """What evenly spaced samples, under one exposure, say about a scene."""

    def __init__(self, samples: list[Picture], options: TrackOptions) -> None:
        self.samples, self.options = samples, options
        self.envelope = Envelope(samples)
        self.median = self.envelope.median
        self.noise = Noise.of(samples, self.median)
        self.shake = self.envelope.shake(self.median)

    def census(self, pictures: list[Picture], times: float = 1, ground: Picture | None = None) -> Census:
        """Find whatever differs from the ground by this many times the noise."""
        segmenter = self.noise.segmenter(ground or self.median, times)
        shake = self.envelope.shake(ground) if ground else self.shake
        return Census(pictures, replace(segmenter, margins=segmenter.margins.at_least(*shake)))

    def contrast(self, pictures: list[Picture], ground: Picture | None = None) -> Contrast:
        """Measure the objects' contrast with `ground`, or with the median."""
        return measure_contrast(self.census(some_of(pictures, 10), 1, ground), self.noise, self.options.polarity)

    def either_way(self, ground: Picture, contrast: Contrast, share: float) -> Margins:
        """Return margins for whatever has this share of the contrast, be it darker or lighter."""
        luma, colour = contrast.thresholds(share)
        margins = replace(contrast, polarity="both").margins(ground, max(luma, 1.5 * self.noise.luma), colour)
        return margins.at_least(*self.shake)

    def with_objects(self, pictures: list[Picture]) -> list[Picture]:
        """Return the pictures that show objects: not the empty ones, nor the odd one with something huge in it."""
        census = self.census(pictures, 1.5)
        strength = census.mean_by_blob(census.pixels.strength)
        masses = census.by_sample(census.areas * strength * (strength > 0.3 * strength.max(initial=0)))
        usual = masses <= _INTRUSION * np.median(masses)
        if np.mean(masses > 0) > 0.8 and usual.mean() > 0.85:
            masses = masses * usual
        return [picture for picture, mass in zip(pictures, masses, strict=True) if mass > 0.03 * masses.max()]

    def best_trial(self, shown: list[Picture], levels: Levels) -> Trial:
        """Clear the ground of objects step by step, and find the best way to segment what is `shown` against it."""
        if shown:
            contrast = self.contrast(shown)
            ground = self.envelope.ground(contrast)
            ground = without_ghosts(ground, self.samples, self.either_way(ground, contrast, 0.4))
        else:
            shown, ground = self.samples, resting.without_salient(self.median, self.options.polarity)

        def trials_on(ground: Picture) -> Trials:
            return Trials(
                shown, ground, self.envelope.shake(ground), self.contrast(shown, ground), levels, self.options
            )

        trials = trials_on(ground)
        movers = trials.attempt(RECIPES[0]).census
        if movers and (cleared := resting.without_stirring(movers, trials.contrast)) is not ground:
            ground, trials = cleared, trials_on(cleared)
        trial = trials.best()
        if trial.census and (cleared := resting.without_alike(trial)) is not ground:
            trial = trials_on(cleared).best()
        if trial.census and self.options.count:  # the settings stay those that suit the objects that move
            cleared = resting.without_uncounted(trial, self.options.count)
            trial = trial._replace(census=Census(shown, replace(trial.census.segmenter, ground=cleared)))
        return trial
