"""How objects differ from the ground: darker or lighter, by how much, and whether in colour."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eigenlens.frames import Array
from eigenlens.tracking.census import Census, colours_at, weighted_quantile
from eigenlens.tracking.foreground import NEVER, Margins
from eigenlens.tracking.levels import Picture
from eigenlens.tracking.options import Polarity
from eigenlens.tracking.segmenter import Segmenter

_NOISE_SIGMAS = 4.0
_LEAST_LUMA, _LEAST_COLOUR = 6.0, 6.0  # codecs leave blotches this strong even on a noiseless ground
_ONE_SIDED = 0.8  # the share of contrast on one side of the ground that makes objects dark, or light
_COLOUR_WORTH = 0.12  # the share of objects' area that only colour must show, for it to be used
_DEEPEST_SHADOW = 0.6  # the share of the ground's light that a shadow may take


@dataclass(frozen=True)
class Noise:
    """The least differences in luma and in colour that mean anything. Without colour the second is 0."""

    luma: float
    colour: float

    @classmethod
    def of(cls, samples: Sequence[Picture], ground: Picture) -> "Noise":
        """Measure how the samples scatter about the ground."""
        height, width = ground.luma.shape
        y, x = np.divmod(np.linspace(0, height * width - 1, 2003).astype(int), width)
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

    def thresholds(self, share: float) -> tuple[float, float]:
        """Return the luma and colour thresholds that lie this share of the way from the ground to the objects."""
        colour = max(share * self.colour, self.noise.colour) if self.colour else 0.0
        return max(share * self.luma, self.noise.luma), colour

    def margins(self, ground: Picture, luma: float, colour: float) -> Margins:
        """Return margins for these thresholds, eased where the ground nears the objects' luma, raised over shadows."""
        levels = np.arange(256)
        eased = np.clip(0.6 * np.abs(levels - self.ink), min(max(luma / 2, self.noise.luma), luma), luma)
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
    change = np.where(census.ghosts[pixels.blob], -pixels.change, pixels.change)
    tint, weight = pixels.tint, pixels.weight
    shadow, shaded = _find_shadows(census, change, noise)
    strength = np.hypot(np.where(shaded, 0, change), 2 * tint)
    solid = strength >= otsu(strength, weight)
    polarity = polarity or _polarity_of(np.where(shaded, 0, change)[solid], weight[solid])

    signed = {"dark": -change, "light": change, "both": np.abs(change)}[polarity] * ~shaded
    typical = weighted_quantile(strength[solid], weight[solid])
    by_luma = solid & (signed > tint)
    luma = weighted_quantile(signed[by_luma], weight[by_luma]) if by_luma.any() else typical
    luma = min(max(luma, typical / 2), _faint_class(census, signed, luma))
    missed = (signed < 0.5 * luma) & (tint > max(2 * noise.colour, 0.15 * luma))
    useful = weight[missed].sum() > _COLOUR_WORTH * weight[solid].sum()
    colour = weighted_quantile(tint[missed], weight[missed]) if useful else 0.0
    ink = weighted_quantile(pixels.seen[0][solid], weight[solid])
    return Contrast(polarity, luma, colour, ink, shadow, noise)


def otsu(values: Array, weights: Array) -> float:
    """Return the whole number that parts weighted values into the two tightest classes, the upper from it on."""
    counts = np.bincount(values.astype(int), weights)
    below, below_sum = counts.cumsum(), (counts * np.arange(len(counts))).cumsum()
    between = (below_sum[-1] * below - below_sum * below[-1]) ** 2 / (below * (below[-1] - below)).clip(1)
    return float(between.argmax() + 1) if between.any() else 0.0


def _polarity_of(change: Array, weight: Array) -> Polarity:
    lighter, darker = weight @ change.clip(0), weight @ (-change).clip(0)
    if max(lighter, darker) <= _ONE_SIDED * (lighter + darker):
        return "both"
    return "light" if lighter > darker else "dark"


def _faint_class(census: Census, signed: Array, luma: float) -> float:
    """Return the contrast of fainter objects that are nearly always in view beside the plain ones, if there are any."""
    pixels = census.pixels
    own = census.mean_by_blob(signed**3) / census.mean_by_blob(signed**2).clip(1e-6)  # close to each blob's peak
    plain = own > 0.75 * luma
    if not plain.any():
        return luma
    core = census.areas * census.mean_by_blob(signed > own[pixels.blob] / 2)
    size = weighted_quantile(core[plain], core[plain] + 1e-9)
    faint = ~plain & (own > 0.25 * luma) & (core > 0.5 * size) & (core < 2 * size)
    return float(np.quantile(own[faint], 0.25)) if np.mean(census.by_sample(faint) > 0) > 0.8 else luma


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
