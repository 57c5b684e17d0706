"""The blobs of all the sampled frames, as one population to take statistics of."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat

import numpy as np

from eigenlens.frames import Array
from eigenlens.tracking.exposure import UNCHANGED
from eigenlens.tracking.levels import COLOUR_WEIGHT, Picture
from eigenlens.tracking.runs import ROW, ROW_BITS, pixels_of
from eigenlens.tracking.segmenter import Segmented, Segmenter

CLEAR_PRESENCE = 0.4
"""A `Census.presence` beyond this, either way, settles where the object is."""

_MOST_PIXELS = 20_000  # a sample; enough for any statistic
_LEAST_FILL, _MOST_ELONGATION = 0.65, 8
_EDGE_REACH = 2  # pixels on either side of an outline


def weighted_quantile(values: Array, weights: Array, share: float = 0.5) -> float:
    """Return the value below which lies that share of the weight."""
    order = np.argsort(values)
    below = weights[order].cumsum()
    return float(values[order[np.searchsorted(below, share * below[-1])]])


def at_border(blobs: Array, shape: tuple[int, ...]) -> Array:
    """Return whether each blob touches the edge of a picture of this shape."""
    before = np.minimum(blobs["left"], blobs["top"])
    return (before == 0) | (blobs["right"] == shape[1] - 1) | (blobs["bottom"] == shape[0] - 1)


def colours_at(picture: Picture, y: Array, x: Array) -> Array:
    """Return a row of luma, and one of each chroma if there is colour."""
    return np.array([picture.luma[y, x], *(plane[y // 2, x // 2] for plane in picture.planes[1:])], np.float32)


def steps_at(picture: Picture, y: Array, x: Array) -> Array:
    """Return how much a picture changes along its rows at some pixels."""
    left, right = (x - _EDGE_REACH).clip(0), (x + _EDGE_REACH - 1).clip(max=picture.luma.shape[1] - 1)
    return _strength(colours_at(picture, y, left) - colours_at(picture, y, right))


def _outline(picture: Picture, found: Segmented) -> Array:
    steps = steps_at(picture, found.runs >> ROW_BITS, found.runs & (ROW - 1)).mean(axis=1)
    first, last = found.blobs["first"], found.blobs["last"]
    return np.add.reduceat(steps, first) / (last - first) if len(steps) else steps


def _strength(differences: Array) -> Array:
    return np.sqrt(differences[0] ** 2 + COLOUR_WEIGHT**2 * (differences[1:] ** 2).sum(axis=0))


@dataclass(frozen=True)
class Pixels:
    """Pixels from inside blobs: the blob of each, how many pixels it stands for, its place, and `colours_at` it."""

    blob: Array
    weight: Array
    y: Array
    x: Array
    seen: Array
    known: Array

    @property
    def change(self) -> Array:
        """How much lighter than the ground each is."""
        return self.seen[0] - self.known[0]

    @property
    def tint(self) -> Array:
        """How far each is from the ground's colour."""
        return np.linalg.norm(self.seen[1:] - self.known[1:], axis=0)

    @property
    def strength(self) -> Array:
        """How far each is from the ground in luma and colour together."""
        return _strength(self.seen - self.known)


class Census:
    """What a segmenter finds in samples that already share the ground's exposure, unless that is given as `found`."""

    def __init__(self, samples: Sequence[Picture], segmenter: Segmenter, found: Sequence[Segmented] = ()) -> None:
        self.samples, self.segmenter = samples, segmenter
        self.found = found or [segmenter(sample, UNCHANGED) for sample in samples]
        self.blobs = np.concatenate([found.blobs for found in self.found])
        self.areas = self.blobs["weight"]
        self.sample_of = np.repeat(np.arange(len(samples)), [len(found.blobs) for found in self.found])

    def __bool__(self) -> bool:
        return len(self.blobs) > 0

    def by_sample(self, values: Array) -> Array:
        """Sum a value of each blob over each sample."""
        return np.bincount(self.sample_of, values, len(self.samples))

    def typical(self, values: Array, share: float = 0.5) -> float:
        """Return a quantile of a value of each blob. Large blobs count more, and those cut by the border less."""
        cut = at_border(self.blobs, self.segmenter.ground.luma.shape)
        return weighted_quantile(values, self.areas * np.where(cut, 0.1, 1), share)

    @cached_property
    def area(self) -> float:
        """The area of a typical object. It errs low, as objects that touch make blobs too large."""
        return self.typical(self.areas, 0.35)

    @cached_property
    def held(self) -> Array:
        """How many objects of about the typical size each blob holds, counting those that overlap generously."""
        return np.round(self.areas / self.area + 0.25)

    @property
    def in_view(self) -> Array:
        """How many such objects each sample shows."""
        return self.by_sample(self.held).astype(int)

    def of_single(self, values: Array) -> float:
        """Return the median of a value over the blobs of about the typical area."""
        return float(np.median(values[np.abs(np.log(self.areas / self.area)) < 0.25]))

    @property
    def length(self) -> float:
        """The length of a typical object."""
        return self.of_single(self.blobs["length"])

    @property
    def thickness(self) -> float:
        """The width of a typical object, were it straight."""
        return self.of_single(4 / np.pi * self.areas / self.blobs["length"])

    @property
    def fills(self) -> Array:
        """The share of its ellipse that each blob fills."""
        return self.areas / (np.pi / 4 * self.blobs["length"] * self.blobs["width"])

    @property
    def solid(self) -> Array:
        """Whether each blob fills most of its ellipse, and is more than a line."""
        return (self.fills > _LEAST_FILL) & ~self.linear

    @property
    def linear(self) -> Array:
        """Whether each blob is a mere line."""
        return self.blobs["length"] > _MOST_ELONGATION * self.blobs["width"]

    @property
    def unevenness(self) -> float:
        """The mean log ratio between a blob's area and the typical one."""
        return float(np.average(np.abs(np.log(self.areas / self.area)), weights=self.areas))

    @property
    def disorder(self) -> float:
        """A score that grows when objects fall into many pieces, or run together into uneven, ragged blobs."""
        shares = self.areas / self.areas.sum()
        return self.unevenness - float(shares @ (np.log(shares) / 2 + np.log(self.fills)))

    @cached_property
    def pixels(self) -> Pixels:
        """An even choice of the blobs' pixels."""
        parts, earlier = [], 0
        for sample, found in zip(self.samples, self.found, strict=True):
            step = int(found.blobs["weight"].sum() // _MOST_PIXELS) + 1
            blob = earlier + np.repeat(np.arange(len(found.blobs)), found.blobs["last"] - found.blobs["first"])
            runs = found.runs[::step]
            y, x = pixels_of(runs)
            blob = np.repeat(blob[::step], runs[:, 1] - runs[:, 0])
            parts.append(
                (blob, np.full(len(y), step), y, x, colours_at(sample, y, x), colours_at(self.segmenter.ground, y, x))
            )
            earlier += len(found.blobs)
        return Pixels(*(np.concatenate(part, axis=-1) for part in zip(*parts, strict=True)))

    def mean_by_blob(self, values: Array) -> Array:
        """Average a value of each of `pixels` over each blob."""
        counts = np.bincount(self.pixels.blob, minlength=len(self.blobs))
        return np.bincount(self.pixels.blob, values, len(self.blobs)) / counts.clip(1)

    def outlines(self, pictures: Iterable[Picture]) -> Array:
        """Return for each blob the mean step across the ends of its runs, in the picture given for its sample."""
        return np.concatenate(list(map(_outline, pictures, self.found)))

    @cached_property
    def presence(self) -> Array:
        """The log of how much more each blob's outline shows in its sample than in the ground.

        Well below 0 it is a ghost: the place of an object that the ground holds and the sample doesn't.
        """
        return np.log((self.outlines(self.samples) + 1) / (self.outlines(repeat(self.segmenter.ground)) + 1))
