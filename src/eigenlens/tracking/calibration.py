"""The first stage: learning the ground and every setting from sampled frames."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy.spatial import KDTree

from eigenlens.frames import Array, FrameSource
from eigenlens.progress import Progress, silent
from eigenlens.tracking import resting
from eigenlens.tracking.census import Census
from eigenlens.tracking.contrast import Contrast, Noise, measure_contrast
from eigenlens.tracking.exposure import equalised
from eigenlens.tracking.foreground import Margins
from eigenlens.tracking.ground import Envelope, nearby_range, without_ghosts
from eigenlens.tracking.levels import Levels, Picture
from eigenlens.tracking.options import TrackOptions
from eigenlens.tracking.recipes import RECIPES, Trial, Trials
from eigenlens.tracking.samples import active_frames, some_of, take_samples
from eigenlens.tracking.segmenter import Segmenter
from eigenlens.tracking.sizes import Sizes, measure_sizes, typical_outline

_FEW_SAMPLES = 5  # with objects in them; below this the whole video is searched for more
_CLEAR = 5  # times the noise; it is also searched if all that the samples show is fainter
_JOLT = 4  # pixels by which a camera may be knocked
_DIRT = 20  # pixels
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
    shown, clarity = evidence.with_objects(samples)
    if (len(shown) < _FEW_SAMPLES or clarity < _CLEAR) and source.count != len(samples):
        level = max(0.4 * clarity if clarity > _CLEAR else 1.3 * clarity, 2)  # below what is real, above what is not
        if active := active_frames(source, levels, evidence.beyond_doubt(samples, level), progress):
            shown, _ = evidence.with_objects(shown + equalised(active, evidence.median))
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
        self._nearby = nearby_range(self.median, _JOLT)

    def beyond_doubt(self, pictures: list[Picture], times: float) -> Census:
        """Find what is this many times the noise away from anything that the ground has close by."""
        segmenter = self.noise.segmenter(self.median, times)
        margins = segmenter.margins.at_least(*(cv2.add(side, times * self.noise.luma) for side in self._nearby))
        return Census(pictures, replace(segmenter, margins=margins))

    def contrast(self, pictures: list[Picture], ground: Picture, shake: tuple[Array, Array]) -> Contrast:
        """Measure the objects' contrast with a ground that has this `Envelope.shake`."""
        segmenter = self.noise.segmenter(ground)
        margins = segmenter.margins.at_least(*shake)
        census = Census(some_of(pictures, 10), replace(segmenter, margins=margins))
        return measure_contrast(census, self.noise, self.options.polarity)

    def either_way(self, ground: Picture, contrast: Contrast, share: float) -> Margins:
        """Return margins for whatever has this share of the contrast, be it darker or lighter."""
        luma, colour = contrast.thresholds(share)
        margins = replace(contrast, polarity="both").margins(ground, max(luma, 1.5 * self.noise.luma), colour)
        return margins.at_least(*self.shake)

    def with_objects(self, pictures: list[Picture]) -> tuple[list[Picture], float]:
        """Return the pictures that show objects, and how many times the noise the plainest blob is.

        The empty ones are left out, and so is the odd one with something huge in it.
        """
        census = self.beyond_doubt(pictures, 1.5)
        strength = census.mean_by_blob(census.pixels.strength)
        plain = strength > 0.3 * strength.max(initial=0)
        masses = census.by_sample(census.areas * strength * plain)
        masses = masses * ~_intrusions(census, plain, masses)
        shown = [picture for picture, mass in zip(pictures, masses, strict=True) if mass > 0.03 * masses.max()]
        return shown, strength.max(initial=0) / self.noise.luma

    def best_trial(self, shown: list[Picture], levels: Levels) -> Trial:
        """Clear the ground of objects step by step, and find the best way to segment what is `shown` against it."""
        if shown:
            contrast = self.contrast(shown, self.median, self.shake)
            ground = self.envelope.ground(contrast)
            ground = without_ghosts(ground, self.samples, self.either_way(ground, contrast, 0.4))
        else:
            shown, ground = self.samples, resting.without_salient(self.median, self.options.polarity)

        def trials_on(ground: Picture) -> Trials:
            shake = self.envelope.shake(ground)
            return Trials(shown, ground, shake, self.contrast(shown, ground, shake), levels, self.options)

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


def _intrusions(census: Census, plain: Array, masses: Array) -> Array:
    """Return the odd samples with something huge in them, provided that the others have objects of their own.

    Those must roam. Paint and dirt also seem to move when the camera drifts, but keep to their places.
    """
    huge, roaming = masses > _INTRUSION * np.median(masses), plain & (census.areas > _DIRT)
    if not 0 < huge.mean() < 0.15:
        return np.zeros_like(huge)
    where = np.column_stack([census.blobs["x"], census.blobs["y"]])[roaming]
    roaming[roaming] = KDTree(where).query_ball_point(where, _JOLT, return_length=True) < 0.3 * len(masses)
    return huge & (np.mean(census.by_sample(roaming) > 0) > 0.6)
