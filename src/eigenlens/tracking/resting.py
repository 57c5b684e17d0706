"""Objects that never leave their place, and so are part of any ground learned over time.

They are found in space instead: as blobs that stand out from the ground around them. Since fixtures stand out too,
a blob must also stir, or resemble the objects that move, or be needed for a stated count, or be all there is
to see.
"""

from dataclasses import replace
from typing import get_args

import cv2
import numpy as np

from eigenlens.frames import Array
from eigenlens.tracking.arenas import largest
from eigenlens.tracking.census import CLEAR_PRESENCE, Census, at_border, colours_at, weighted_quantile
from eigenlens.tracking.contrast import Contrast, Noise, measure_contrast
from eigenlens.tracking.ground import patched
from eigenlens.tracking.levels import Picture
from eigenlens.tracking.options import Polarity
from eigenlens.tracking.recipes import Trial
from eigenlens.tracking.runs import pixels_of
from eigenlens.tracking.segmenter import Segmenter
from eigenlens.tracking.surroundings import surroundings

_LEAST_AREA, _LEAST_WIDTH = 20, 3.5  # anything less is a speck
_MOST_SHARE = 0.12  # of the picture
_LEAST_SHARE = 1e-4  # of the picture, for a blob to be an object just because nothing else is there
_CORE_SHARES = (0.55, 1.2, 2.2)  # of the contrast of what moves, which may be just a pale tail
_ADJOINING = np.ones((13, 13), np.uint8)
_NEARBY = 31  # pixels over which a still picture's grain is measured
_LEAST_SHARPNESS = 0.35  # the share of a blob's contrast that lies right at its outline; a stain fades out
_HOLLOW = 0.15  # of a blob's length
_LIKENESS = {"weight": 0.6, "length": 0.4, "width": 0.35}  # the largest log ratios to a moving object


def _standing_out(ground: Picture, around: Picture, contrast: Contrast, share: float) -> Census:
    """Return the blobs that differ from their surroundings, without the thin parts that tie them to other things."""
    segmenter = Segmenter(around, contrast.margins(around, *contrast.thresholds(share)), 0, 1)
    return Census([ground], replace(segmenter, opening=max(round(min(ground.luma.shape) / 300), 1)))


def without_salient(ground: Picture, polarity: Polarity | None) -> Picture:
    """Clear the ground of the compact blobs that make up most of what stands out in it. For when nothing moves."""
    noise = Noise.of([ground], surroundings(ground, "both", _NEARBY))
    cleared, most = ground, 0.0
    for side in [polarity] if polarity else get_args(Polarity):
        around = surroundings(ground, side)
        contrast = measure_contrast(Census([ground], noise.segmenter(around)), noise, side)
        standing = _standing_out(ground, around, contrast, 0.6)
        compact = _compact(standing) & _sharp(standing) & (standing.areas > _LEAST_SHARE * ground.luma.size)
        inside = ~at_border(standing.blobs, ground.luma.shape)
        mass = _masses(standing)
        if contrast.clarity > 2 and mass[compact].sum() > max(0.6 * mass[inside].sum(), most):
            cleared, most = _cleared(standing, compact, contrast), 1.2 * mass[compact].sum()
    return cleared


def without_stirring(movers: Census, contrast: Contrast) -> Picture:
    """Clear the ground of the cores of objects that shift or twitch, but by less than their own size."""
    ground = cleared = movers.segmenter.ground
    most = 0.0
    for side in get_args(Polarity) if contrast.polarity == "both" else [contrast.polarity]:
        around, one_way = surroundings(ground, side), replace(contrast, polarity=side)
        for share in _CORE_SHARES:
            standing = _standing_out(ground, around, one_way, share)
            stirring = _stirring(standing, movers, one_way) if standing else np.zeros(0, bool)
            if stirring.any() and (mass := _masses(standing)[stirring].sum()) > most:
                cleared, most = _cleared(standing, stirring, one_way), 1.2 * mass
    return cleared


def _stirring(standing: Census, movers: Census, contrast: Contrast) -> Array:
    """Return whether something moves at the edge of each standing blob most of the time, and is a part of it."""
    # A core is about as far from the ground as what moves. A well with an animal in it is not.
    shade = standing.mean_by_blob(standing.pixels.seen[0]) - movers.typical(movers.mean_by_blob(movers.pixels.seen[0]))
    paler = {"dark": shade, "light": -shade, "both": np.abs(shade)}[contrast.polarity]
    stirring = _compact(standing) & (paler < 0.45 * contrast.luma) & (contrast.clarity > 2.5)
    if stirring.any():
        around = standing.segmenter.ground
        wholes = Census(movers.samples, Segmenter(around, contrast.margins(around, *contrast.thresholds(0.5)), 1, 0))
        stirring[stirring] = [_attended(core, movers, wholes) for core in standing.blobs[stirring]]
    if stirring.any():
        free = _free_of(standing, stirring, movers)
        if _masses(movers)[free].sum() > 0.25 * _masses(movers).sum():  # so whole objects have been seen
            stirring &= standing.areas < 2 * weighted_quantile(movers.areas[free], movers.areas[free])
            stirring &= _coloured_alike(standing, movers, 0.4 * contrast.luma)
    return stirring


def _attended(core: Array, movers: Census, wholes: Census) -> bool:
    """Return whether most samples have something moving on a core, or on the limbs that `wholes` show it to have."""
    touching = _boxes_meet(core, movers.blobs)
    growth = wholes.areas / core["weight"]
    for whole in np.flatnonzero(_boxes_meet(core, wholes.blobs) & (growth > 0.5) & (growth < 4)):
        touching |= _boxes_meet(wholes.blobs[whole], movers.blobs) & (movers.sample_of == wholes.sample_of[whole])
    return bool(np.mean(movers.by_sample(touching * movers.areas) > 0.01 * core["weight"]) > 0.5)


def _free_of(standing: Census, chosen: Array, movers: Census) -> Array:
    """Return which movers are solid things in their own right: away from the chosen blobs, or plain upon them."""
    cores, pixels = np.zeros_like(standing.segmenter.ground.luma), movers.pixels
    for index in np.flatnonzero(chosen):
        cores[pixels_of(standing.found[0].runs_of(index))] = 1
    adjoining = movers.mean_by_blob(cv2.dilate(cores, _ADJOINING)[pixels.y, pixels.x]) > 0
    upon = movers.mean_by_blob(cores[pixels.y, pixels.x]) > 0.7
    return (upon | ~adjoining) & movers.solid & (movers.presence > CLEAR_PRESENCE)


def _coloured_alike(standing: Census, movers: Census, tolerance: float) -> Array:
    """Return whether each standing blob has the luma of the moving objects, and their colour."""
    alike = np.ones(len(standing.blobs), bool)
    for own, moving, scale in zip(standing.pixels.seen, movers.pixels.seen, (1, 3, 3), strict=False):
        alike &= scale * np.abs(standing.mean_by_blob(own) - movers.of_single(movers.mean_by_blob(moving))) < tolerance
    return alike


def without_alike(trial: Trial) -> Picture:
    """Clear the ground of the blobs that stand alone and have the size, shape and contrast of the moving objects."""
    movers, contrast = trial.census, trial.contrast
    ground, opening = movers.segmenter.ground, movers.segmenter.opening
    around = surroundings(ground, "both", 3 * movers.length)
    either_way = replace(contrast, polarity="both")
    standing, clutter = (
        Census([ground], Segmenter(around, how.margins(around, *how.thresholds(share)), 0, opening))
        for how, share in ((contrast, trial.recipe.share), (either_way, 0.7 * trial.recipe.share))
    )
    alike = ~at_border(standing.blobs, ground.luma.shape)
    for field, tolerance in _LIKENESS.items():
        alike &= np.abs(np.log(standing.blobs[field] / movers.of_single(movers.blobs[field]))) < tolerance
    if alike.any():
        alike &= _coloured_alike(standing, movers, 0.25 * contrast.luma)
    for index in np.flatnonzero(alike):
        nearby = _boxes_meet(standing.blobs[index], clutter.blobs, 0.3 * movers.length)
        peers = alike & _boxes_meet(standing.blobs[index], standing.blobs, 0.3 * movers.length)
        alike[index] = clutter.areas[nearby].sum() < 2 * standing.areas[peers].sum()
    return _cleared(standing, alike, contrast)


def without_uncounted(trial: Trial, count: int) -> Picture:
    """Clear each arena of what stands out most, if fewer than `count` objects move in it and none comes or goes."""
    movers, ground, arenas = trial.census, trial.census.segmenter.ground, trial.census.segmenter.arenas
    rooms = np.bincount(arenas.numbers.ravel())[1:] if arenas else np.array([ground.luma.size])
    missing = np.array([count - _moving(movers, movers.blobs["arena"] == arena) for arena in range(len(rooms))])
    if missing.max() <= 0 or at_border(movers.blobs, ground.luma.shape).mean() > 0.05:
        return ground
    standing = Census([ground], replace(movers.segmenter, ground=surroundings(ground, "both")))
    arena, masses = standing.blobs["arena"], _masses(standing)
    likely = _sharp(standing) & ~standing.linear & ~at_border(standing.blobs, ground.luma.shape)
    likely &= standing.blobs["length"] < np.maximum(np.sqrt(rooms[arena]) / 2, 2 * movers.length)  # unlike a well
    likely &= (masses > 0.25 * movers.typical(_masses(movers))) & ~_hollow(standing)
    return _cleared(standing, likely & largest(masses * likely, arena, missing[arena]), trial.contrast)


def _moving(movers: Census, here: Array) -> int:
    """Return how many objects some blobs are. A large one counts as several only if others are often seen apart."""
    held = movers.held * here
    return int(min(np.quantile(movers.by_sample(held), 0.75), 1.5 * np.quantile(movers.by_sample(held > 0), 0.75)))


def _hollow(standing: Census) -> Array:
    """Return whether each blob keeps far from its own centre, as the rim of a dish does."""
    blobs, pixels = standing.blobs, standing.pixels
    gaps = np.hypot(pixels.x - blobs["x"][pixels.blob], pixels.y - blobs["y"][pixels.blob])
    return standing.mean_by_blob(gaps < _HOLLOW * blobs["length"][pixels.blob]) == 0


def _sharp(standing: Census) -> Array:
    return standing.outlines(standing.samples) > _LEAST_SHARPNESS * standing.mean_by_blob(standing.pixels.strength)


def _compact(standing: Census) -> Array:
    """Return whether each blob could be an object, rather than a speck, a wall, or the ground between two lines."""
    (ground,), pixels = standing.samples, standing.pixels
    sized = (standing.areas > _LEAST_AREA) & (standing.areas < _MOST_SHARE * ground.luma.size)
    compact = standing.solid & sized & (standing.blobs["width"] > _LEAST_WIDTH)
    compact &= ~at_border(standing.blobs, ground.luma.shape)
    if compact.any():
        unusual = replace(pixels, known=colours_at(surroundings(ground, "both"), pixels.y, pixels.x))
        compact &= standing.mean_by_blob(unusual.strength) > 0.5 * standing.mean_by_blob(pixels.strength)
    return compact


def _masses(standing: Census) -> Array:
    return standing.areas * standing.mean_by_blob(standing.pixels.strength**2)


def _boxes_meet(blob: Array, others: Array, reach: float = 1) -> Array:
    across = (others["left"] <= blob["right"] + reach) & (others["right"] >= blob["left"] - reach)
    return across & (others["top"] <= blob["bottom"] + reach) & (others["bottom"] >= blob["top"] - reach)


def _cleared(standing: Census, chosen: Array, contrast: Contrast) -> Picture:
    """Return the census's one sample with the chosen blobs and their pale fringes wiped out, or that very picture."""
    (ground,), around = standing.samples, standing.segmenter.ground
    if not chosen.any():
        return ground
    fringed = _standing_out(ground, around, contrast, 0.3)
    blobs = []
    for index in np.flatnonzero(chosen):
        fringes = _boxes_meet(standing.blobs[index], fringed.blobs) & (fringed.areas < 4 * standing.areas[index])
        blobs += [standing.found[0].runs_of(index), *map(fringed.found[0].runs_of, np.flatnonzero(fringes))]
    return patched(ground, around, blobs)
