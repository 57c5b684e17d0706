"""A group coded by wavelets: its colours, its eigen-images, and then one picture after another."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from eigenlens.archive.coding.coded import Coded, bands_first, differences
from eigenlens.archive.coding.colours import Colours
from eigenlens.archive.coding.eigen_images import MOST_IMAGES, Dictionary, mixed, principal_mixes, quantised_weights
from eigenlens.archive.coding.pacing import Budget, Pacer
from eigenlens.archive.coding.picture_coder import PictureCoder
from eigenlens.archive.coding.quick import QuickCoder
from eigenlens.archive.coding.steps import STEP_BITS, expected_errors, scaled, some_places, step_at
from eigenlens.archive.coding.stream import Stream
from eigenlens.archive.coding.wavelet import analyse
from eigenlens.errors import InputError
from eigenlens.frames import Array

if TYPE_CHECKING:
    from eigenlens.archive.coding.network import Network

_DICTIONARY_STEP = 1.15  # of the pictures' step, before the eigen-images are scaled down to pictures


class Recipe(NamedTuple):
    """What an encoder has decided on for a group."""

    notch: int
    eigen_images: int = 0
    learned: bool = False
    neighbours: bool = False


class Pictures:
    """A group's ``(pieces, height, width, bands)`` samples, with the transforms that every attempt needs."""

    def __init__(self, samples: Array, colours: Colours | None = None) -> None:
        self.samples, self.colours = samples, colours or Colours.fit(samples)
        self.shape = (samples.shape[3], *samples.shape[1:3])
        coefficients = np.empty((len(samples), *self.shape), np.int32)
        for piece, planes in zip(samples, coefficients, strict=True):
            analyse(self.colours.planes(piece, planes))
        self.coefficients = coefficients.reshape(len(samples), -1)

    def excerpt(self, samples: Array) -> "Pictures":
        """Return a part of the samples as pictures with the same steps."""
        return self if samples is self.samples else Pictures(samples, self.colours)

    def step(self, notch: int) -> float:
        """Return a notch's step in the samples' own units."""
        return step_at(notch) / 2 ** (STEP_BITS + self.colours.shift)

    @cached_property
    def mixes(self) -> Array:
        """The `principal_mixes`."""
        return principal_mixes(self.coefficients)

    def curves(self, dictionary: Dictionary | None = None) -> Array:
        """Return each picture's expected sum of squared errors along the ladder of steps."""
        places = some_places(self.coefficients.shape[1])
        some = self.coefficients[:, places]
        if dictionary and len(dictionary.images):
            few = Dictionary(np.ascontiguousarray(dictionary.images[:, places]), dictionary.weights)
            some = some - np.array([few.guess(index) for index in range(len(some))])
        return np.array([expected_errors(row) for row in some]) * (self.samples[0].size / 4**self.colours.shift)


class Group:
    """The syntax of a group, for writing `pictures` and, without them, for reading."""

    def __init__(
        self,
        stream: Stream,
        count: int,
        shape: tuple[int, ...],
        recipe: Recipe,
        pictures: Pictures | None,
        network: "Network | None" = None,
    ) -> None:
        self.stream, self.shape, self.pictures = stream, shape, pictures
        self.notch, eigen_images, learned, neighbours = stream.numbers("recipe", recipe).tolist()
        if not 0 <= eigen_images <= min(count, MOST_IMAGES):
            raise InputError(f"a group of {count} pieces claims {eigen_images} eigen-images")
        self.colours = (pictures.colours if pictures else Colours.blank(shape[0])).coded(stream)
        self.coder: PictureCoder = QuickCoder(shape)
        if learned:
            from eigenlens.archive.coding.learned import LearnedCoder  # its kernels take time to declare

            self.coder = LearnedCoder(shape, bool(neighbours), network)
        start = stream.size
        images = self._code_images(eigen_images, count, recipe.learned)
        self.coder.end_dictionary()
        self.image_bytes = round(stream.size - start)
        weights = np.zeros(eigen_images, np.int64), np.zeros((eigen_images, count), np.int64)
        if pictures and eigen_images:
            weights = quantised_weights(images, pictures.coefficients, step_at(self.notch), recipe.learned)
        self.dictionary = Dictionary.coded(stream, images, *weights)
        self.weight_bytes = round(stream.size - start) - self.image_bytes

    def _code_images(self, eigen_images: int, count: int, thorough: bool) -> Array:
        images = np.zeros((eigen_images, int(np.prod(self.shape))), np.int32)
        if not eigen_images:
            return images
        if self.pictures:
            mixes = self.pictures.mixes[:, :eigen_images]
            images = mixed(self.pictures.coefficients, mixes, step_at(self.notch), thorough)
        notch = self.stream.number("recipe", scaled(self.notch, _DICTIONARY_STEP / np.sqrt(count)))
        for image in images:
            image[:] = self.coder.code(self.stream, image.reshape(self.shape), None, step_at(notch)).reshape(-1)
            self.coder.keep()
        return images

    def code_picture(self, index: int, notch: int, last_notch: int) -> tuple[int, Array]:
        """Return a picture's notch, and the picture in its coder's own form."""
        notch = last_notch + self.stream.number("notch", notch - last_notch)
        guess = self.dictionary.guess(index).reshape(self.shape) if len(self.dictionary.images) else None
        if self.pictures:
            residual = self.pictures.coefficients[index].reshape(self.shape) - (0 if guess is None else guess)
        else:
            residual = np.zeros(self.shape, np.int32)
        return notch, self.coder.code(self.stream, residual, guess, step_at(notch))

    def samples(self, coded: Array) -> Array:
        """Return the samples of the picture just coded, bands first."""
        return self.colours.samples(self.coder.planes(coded))


def encode(pictures: Pictures, recipe: Recipe, budget: Budget | None = None) -> Coded:
    """Code a group: to a budget of error if one is given, and otherwise all at the recipe's notch."""
    stream, count = Stream(), len(pictures.samples)
    group = Group(stream, count, pictures.shape, recipe, pictures)
    pacer = budget and Pacer(pictures.curves(group.dictionary), budget, recipe.notch)
    notches, errors = [recipe.notch], np.zeros((2, count))
    for index, original in enumerate(pictures.samples):
        marks = (stream.mark(), group.coder.mark()) if pacer else (None, None)
        notch = pacer.propose() if pacer else recipe.notch
        while True:
            decoded = group.samples(group.code_picture(index, notch, notches[-1])[1])
            errors[:, index] = differences(bands_first(original), decoded)
            if not pacer or (other := pacer.judge(notch, errors[0, index])) is None:
                break
            notch = other
            stream.rewind(marks[0])
            group.coder.rewind(marks[1])
        group.coder.keep()
        notches.append(notch)
    return Coded(stream.finish(), errors[0], errors[1], np.array(notches[1:]), group.image_bytes, group.weight_bytes)


def decode(data: bytes, count: int, shape: tuple[int, ...], members: Sequence[int]) -> Iterator[tuple[int, Array]]:
    """Yield the index and the samples, bands first, of each wanted one among `count` pictures."""
    group, wanted = Group(Stream(data), count, shape, Recipe(0), None), set(members)
    notch = group.notch
    for index in range(max(wanted, default=-1) + 1):
        notch, coded = group.code_picture(index, 0, notch)
        if index in wanted:
            yield index, group.samples(coded)
        group.coder.keep()
