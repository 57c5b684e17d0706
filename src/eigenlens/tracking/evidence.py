"""Learning the ground, and how to tell objects from it, from sampled frames."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial import KDTree

from eigenlens.errors import InputError
from eigenlens.frames import Array
from eigenlens.media.sources import open_frames
from eigenlens.media.stretch import Stretch
from eigenlens.progress import Progress, reported, silent
from eigenlens.tracking import resting
from eigenlens.tracking.arenas import Arenas
from eigenlens.tracking.camera import Steadier
from eigenlens.tracking.census import Census
from eigenlens.tracking.contrast import Contrast, Noise, measure_contrast
from eigenlens.tracking.exposure import equalised
from eigenlens.tracking.foreground import Margins
from eigenlens.tracking.ground import Envelope, nearby_range, without_ghosts
from eigenlens.tracking.jolts import JOLT, without_jolted
from eigenlens.tracking.levels import Levels, Picture
from eigenlens.tracking.options import OrientOptions
from eigenlens.tracking.recipes import RECIPES, Trial, Trials
from eigenlens.tracking.samples import Samples, active_frames, some_of, take_samples

_FEW_SAMPLES = 5  # with objects in them; below this the whole video is searched for more
_CLEAR = 5  # times the noise; it is also searched if all that the samples show is fainter
_DIRT = 20  # pixels
_INTRUSION = 20  # times the usual area in view: a hand or a lid
_ODD = 0.2  # of the samples, that may show one
_DRIFT = 20  # pixels between two places of a speck, under a camera that counts as fixed
_OTHER_SCENE = 25  # byte levels by which most of a background would differ from the pictures


def learn_ground(
    samples: Samples, options: OrientOptions, arenas: Arenas | None, steadier: Steadier | None, progress: Progress
) -> Trial:
    """Return the best way to segment the samples, or better ones from their source, against a ground."""
    source, levels = samples.source, samples.levels

    def steadied(picture: Picture) -> Picture:
        return steadier(picture)[0] if steadier else picture

    pictures = equalised(list(map(steadied, samples.pictures)))
    pictures = without_jolted(pictures, pictures)
    given = _given_ground(options, samples, pictures[len(pictures) // 2], steadied)
    if arenas:  # nothing stirs outside them
        still = given or Envelope(pictures).median
        pictures = [arenas.over(picture, still) for picture in pictures]
    evidence = _Evidence(pictures, options, given, arenas)
    shown, clarity = evidence.with_objects(pictures)
    if (len(shown) < _FEW_SAMPLES or clarity < _CLEAR) and source.count != len(samples.pictures):
        level = max(0.4 * clarity if clarity > _CLEAR else 1.3 * clarity, 2)  # below what is real, above what is not
        frames = reported(source, progress, "looking for objects", source.count)
        all_pictures = (steadied(levels.picture_like(evidence.median, frame)) for frame in frames)
        if active := equalised(active_frames(all_pictures, evidence.beyond_doubt(pictures, level)), evidence.median):
            active = [arenas.over(picture, evidence.median) for picture in active] if arenas else active
            if shown := shown + without_jolted(active, pictures):
                shown, _ = evidence.with_objects(shown)
    return evidence.best_trial(shown, levels)


def _given_ground(
    options: OrientOptions, samples: Samples, like: Picture, steadied: Callable[[Picture], Picture]
) -> Picture | None:
    """Return the user's background, if there is one, under the exposure of the picture `like`."""
    given = options.background
    if given is None or isinstance(given, str):
        return None
    name = str(given) if isinstance(given, Path) else "the array given as --background"
    clip = take_samples(
        open_frames(given if isinstance(given, Path) else [given], Stretch(layers=options, timed=False)), silent
    )
    (height, width), shape = clip.pictures[0].luma.shape, like.luma.shape
    if (height, width) != shape:
        raise InputError(f"{name}: is {width}×{height}, but the pictures are {shape[1]}×{shape[0]}")
    ground = Envelope([samples.levels.picture_like(like, frame) for frame in clip.frames]).median
    (ground,) = equalised([steadied(ground)], like)
    if np.median(cv2.absdiff(ground.luma, like.luma)) > _OTHER_SCENE:
        raise InputError(f"{name}: is unlike the pictures; a background must show the same scene, at the same depth")
    return ground


class _Evidence:
    """What evenly spaced samples, under one exposure, say about a scene."""

    def __init__(
        self, samples: list[Picture], options: OrientOptions, given: Picture | None, arenas: Arenas | None
    ) -> None:
        self.samples, self.options, self.given, self.arenas = samples, options, given, arenas
        self.envelope = Envelope(samples)
        self.median = given or self.envelope.median
        self.noise = Noise.of(samples, self.median, arenas)
        self.shake = self.envelope.shake(self.median)
        self._nearby = nearby_range(self.median, JOLT)

    def beyond_doubt(self, pictures: list[Picture], times: float) -> Census:
        """Find what is this many times the noise away from anything that the ground has close by."""
        segmenter = self.noise.segmenter(self.median, times)
        margins = segmenter.margins.at_least(*(cv2.add(side, times * self.noise.luma) for side in self._nearby))
        return Census(pictures, replace(segmenter, margins=margins, arenas=self.arenas))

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

        The empty ones are left out, and so is the odd one with something huge in it, or stirring in it.
        """
        census = self.beyond_doubt(pictures, 1.5)
        strength = census.mean_by_blob(census.pixels.strength)
        plain = strength > 0.3 * strength.max(initial=0)
        masses = census.by_sample(census.areas * strength * plain)
        stirred = Census(pictures, replace(self.noise.segmenter(self.median, 1.5), arenas=self.arenas))
        sizeable = plain & (census.areas > (0 if self.options.count else _DIRT))
        masses = masses * ~_intrusions(census, sizeable, _huge(masses) | _huge(stirred.by_sample(stirred.areas)))
        shown = [picture for picture, mass in zip(pictures, masses, strict=True) if mass > 0.03 * masses.max()]
        return shown, strength.max(initial=0) / self.noise.luma

    def best_trial(self, shown: list[Picture], levels: Levels) -> Trial:
        """Clear the ground of objects step by step, and find the best way to segment what is `shown` against it."""
        if self.given:
            shown, ground = shown or self.samples, self.given
        elif shown:
            contrast = self.contrast(shown, self.median, self.shake)
            ground = self.envelope.ground(contrast)
            ground = without_ghosts(ground, shown, self.either_way(ground, contrast, 0.4))
        else:
            shown, ground = self.samples, resting.without_salient(self.median, self.options.polarity)

        def trials_on(ground: Picture) -> Trials:
            shake = self.envelope.shake(ground)
            return Trials(shown, ground, shake, self.contrast(shown, ground, shake), levels, self.options, self.arenas)

        trials = trials_on(ground)
        if self.given:
            return trials.best()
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


def _huge(amounts: Array) -> Array:
    return amounts > _INTRUSION * np.median(amounts)


def _intrusions(census: Census, sizeable: Array, huge: Array) -> Array:
    """Return the odd samples with something huge in them, provided that the others have objects of their own.

    Those must visit more places than they fill at once. Paint and dirt seem to move when the camera drifts, but don't.
    """
    own = sizeable & ~huge[census.sample_of]
    at_once = census.by_sample(own)[~huge]
    if not 0 < huge.mean() < _ODD or np.mean(at_once > 0) < 0.6:
        return np.zeros_like(huge)
    where = np.column_stack([census.blobs["x"], census.blobs["y"]])[own]
    places = np.sum(1 / KDTree(where).query_ball_point(where, _DRIFT, return_length=True))
    return huge & (places > 2 * np.quantile(at_once, 0.8))
