"""How objects differ from the ground: darker or lighter, by how much, and whether in colour."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eigenlens.frames import Array
from eigenlens.tracking.arenas import Arenas
from eigenlens.tracking.census import CLEAR_PRESENCE, Census, colours_at, weighted_quantile
from eigenlens.tracking.foreground import NEVER, Margins
from eigenlens.tracking.levels import COLOUR_WEIGHT, Picture
from eigenlens.tracking.options import Polarity
from eigenlens.tracking.segmenter import Segmenter
from eigenlens.tracking.surroundings import surroundings

_NOISE_SIGMAS = 4.0
_LEAST_LUMA, _LEAST_COLOUR = 6.0, 6.0  # codecs leave blotches this strong even on a noiseless ground
_ONE_SIDED = 0.8  # the share of contrast on one side of the ground that makes objects dark, or light
_EASED_SHARE = 0.6  # of the way from the ground to the objects' luma, beyond which a threshold is eased
_COLOUR_WORTH = 0.12  # the share of objects' area that only colour must show, for it to be used
_NEARLY_ALWAYS = 0.8  # the share of samples that a fainter kind of object must be in; reflections come and go
_DEEPEST_SHADOW = 0.6  # the share of the ground's light that a shadow may take


@dataclass(frozen=True)
class Noise:
    """The least differences in luma and in colour that mean anything. Without colour the second is 0."""

    luma: float
    colour: float

    @classmethod
    def of(cls, samples: Sequence[Picture], ground: Picture, arenas: Arenas | None = None) -> "Noise":
        """Measure how the samples scatter about the ground."""
        height, width = ground.luma.shape
        inside = np.flatnonzero(arenas.inside) if arenas else None
        probes = np.linspace(0, (height * width if inside is None else len(inside)) - 1, 2003).astype(int)
        y, x = np.divmod(probes if inside is None else inside[probes], width)
        misses = np.abs([colours_at(sample, y, x) - colours_at(ground, y, x) for sample in samples])
        sigmas = np.quantile(misses, 0.68, axis=(0, 2))
        colour = max(_NOISE_SIGMAS * float(np.linalg.norm(sigmas[1:])), _LEAST_COLOUR) if ground.coloured else 0.0
        return cls(max(_NOISE_SIGMAS * float(sigmas[0]), _LEAST_LUMA), colour)

    def segmenter(self, ground: Picture, times: float = 1.0) -> Segmenter:
        """Return a segmenter that finds whatever is this many times the noise, and more than a line."""
        return Segmenter(ground, Margins.on(ground, times * self.luma, times * self.luma, times * self.colour), 0, 1)


@dataclass(frozen=True)
class Contrast:
    """How a typical object's pixels differ from the ground, in byte levels."""

    polarity: Polarity
    luma: float
    colour: float
    """0 if colour adds nothing."""
    ink: float
    """The objects' own luma."""
    shadow: float
    """The share of the ground's light that their shadows take; 0 if they cast none that matter."""
    noise: Noise

    @property
    def clarity(self) -> float:
        """How many times the noise the contrast is."""
        return max(self.luma / self.noise.luma, self.colour / (self.noise.colour or 1))

    def thresholds(self, share: float) -> tuple[float, float]:
        """Return the luma and colour thresholds that lie this share of the way from the ground to the objects."""
        colour = min(max(share * self.colour, self.noise.colour), NEVER) if self.colour else 0.0
        return max(share * self.luma, self.noise.luma), colour

    def margins(self, ground: Picture, luma: float, colour: float) -> Margins:
        """Return margins for these thresholds, eased where the ground nears the objects' luma, raised over shadows."""
        levels = np.arange(256)
        room = np.abs(levels - self.ink) / min(self.luma, luma / _EASED_SHARE)
        eased = np.maximum(luma * room.clip(0.5, 1), min(self.noise.luma, luma))
        darker = np.maximum(luma if self.polarity == "both" else eased, self.shadow * levels)
        lighter = luma if self.polarity == "both" else eased
        return Margins.on(
            ground,
            NEVER if self.polarity == "light" else darker,
            NEVER if self.polarity == "dark" else lighter,
            colour if ground.coloured else 0,
        )


def measure_contrast(census: Census, noise: Noise, polarity: Polarity | None = None) -> Contrast:
    """Measure the contrast of the objects in a census that was taken just above the noise."""
    pixels = census.pixels
    if not len(pixels.blob):
        return Contrast(polarity or "both", 2 * noise.luma, 2 * noise.colour, 0.0, 0.0, noise)
    change = np.where(_ghostly(census), -pixels.change, pixels.change)
    tint, weight = pixels.tint, pixels.weight
    shadow, shaded = _find_shadows(census, change, noise)
    change = change * ~shaded
    strength = np.hypot(change, COLOUR_WEIGHT * tint)
    solid = strength >= otsu(strength, weight)
    typical = weighted_quantile(strength[solid], weight[solid])
    peaks, objects = _object_like(census, strength, typical)

    polarity = polarity or _polarity_of(census, change, solid, objects)
    signed = {"dark": -change, "light": change, "both": np.abs(change)}[polarity]
    by_luma = solid & (signed > tint)
    luma = max(weighted_quantile(signed[by_luma], weight[by_luma]) if by_luma.any() else typical, typical / 2)
    faint = (
        objects & (peaks < 0.75 * luma) & census.solid & (census.mean_by_blob(strength > peaks[pixels.blob] / 2) > 0.6)
    )
    if np.mean(census.by_sample(faint) > 0) > _NEARLY_ALWAYS:
        luma = float(np.quantile(peaks[faint], 0.25))

    missed = (signed < 0.5 * luma) & (tint > max(2 * noise.colour, 0.15 * luma))
    overlooked = objects & (census.mean_by_blob(missed) > 0.5)
    useful = weight[missed].sum() > _COLOUR_WORTH * weight[solid].sum() or overlooked.sum() > 1
    colour = weighted_quantile(tint[missed], weight[missed]) if useful else 0.0
    ink = weighted_quantile(pixels.seen[0][solid], weight[solid])
    return Contrast(polarity, luma, colour, ink, shadow, noise)


def _ghostly(census: Census) -> Array:
    """Return for each of a census's pixels whether the object there is in the ground rather than in the sample.

    Where an object has moved by less than its length, the outline is in both. Then it is in the one that is less
    like the surroundings.
    """
    pixels, unclear = census.pixels, np.abs(census.presence) < CLEAR_PRESENCE
    ghostly = (census.presence < 0)[pixels.blob]
    if census.areas[unclear].sum() > 0.2 * census.areas.sum():
        around = surroundings(census.segmenter.ground, "both").luma[pixels.y, pixels.x]
        return np.where(
            unclear[pixels.blob], np.abs(pixels.known[0] - around) > np.abs(pixels.seen[0] - around), ghostly
        )
    return ghostly


def _object_like(census: Census, strength: Array, typical: float) -> tuple[Array, Array]:
    """Return each blob's contrast, and whether it is clearly there and about as large as the plainest objects."""
    peaks = census.mean_by_blob(strength**3) / census.mean_by_blob(strength**2).clip(1e-6)
    cores = census.areas * census.mean_by_blob(strength > peaks[census.pixels.blob] / 2)
    size = weighted_quantile(cores, cores * (peaks > 0.75 * typical) + 1e-9, 0.35)
    return peaks, (census.presence > CLEAR_PRESENCE) & (peaks > 0.25 * typical) & (cores > size / 2) & (
        cores < 2.5 * size
    )


def otsu(values: Array, weights: Array | None = None) -> float:
    """Return the whole number that parts weighted values into the two tightest classes, the upper from it on."""
    counts = np.bincount(values.astype(int), weights, 1).astype(float)
    below, below_sum = counts.cumsum(), (counts * np.arange(len(counts))).cumsum()
    between = (below_sum[-1] * below - below_sum * below[-1]) ** 2 / (below * (below[-1] - below)).clip(1)
    return float(between.argmax() + 1) if between.any() else 0.0


def _polarity_of(census: Census, change: Array, solid: Array, objects: Array) -> Polarity:
    """Return the side on which most contrast lies, unless some objects lie wholly on the other."""
    weight = census.pixels.weight * solid
    lighter, darker = weight @ change.clip(0), weight @ (-change).clip(0)
    contrary = objects & (census.mean_by_blob(solid & (change * (darker - lighter) > 0)) > 0.5)
    if max(lighter, darker) <= _ONE_SIDED * (lighter + darker) or np.sum(contrary & census.solid) > 1:
        return "both"
    return "light" if lighter > darker else "dark"


def _find_shadows(census: Census, change: Array, noise: Noise) -> tuple[float, Array]:
    """Return how much of the ground's light hard shadows take at most, and which pixels lie in them.

    Shadows keep the ground's colour, all take about the same share of its light, and hang on to something else.
    """
    pixels = census.pixels
    loss = -change / np.maximum(pixels.known[0], pixels.seen[0]).clip(1)
    ground_tint = np.linalg.norm(pixels.known[1:] - 128, axis=0)
    dim = (loss > 0.15) & (loss < _DEEPEST_SHADOW) & (pixels.tint < noise.colour + loss * ground_tint + 1)
    if dim.mean() > 0.1:
        usual = np.median(loss[dim])
        core = dim & (np.abs(loss - usual) < 0.05)
        other = (change > noise.luma) | (loss > usual + 0.15) | (~dim & (pixels.tint > 2 * noise.colour + 1))
        attached = census.mean_by_blob(other)[pixels.blob] > 0.25
        if core.sum() > 0.5 * dim.sum() and attached[core].mean() > 0.9:
            deepest = float(usual) + 0.1
            return deepest, (loss > 0) & (loss < deepest) & ~other
    return 0.0, np.zeros(len(loss), bool)
