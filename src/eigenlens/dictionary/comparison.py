"""The classic experiment: every method on one set, judged on images that it has not seen as well."""

import math
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from eigenlens.dictionary.options import CompareOptions
from eigenlens.errors import InputError, OptionError
from eigenlens.frames import Array, evenly
from eigenlens.media.imagesets import ImageSet, described, resized
from eigenlens.pca.basis import Basis
from eigenlens.pca.chunks import Centred, Head, sample
from eigenlens.pca.passes import serial_blas
from eigenlens.pca.principal import Principal, channels_of, most_components, principal
from eigenlens.pca.quality import psnr, value_range
from eigenlens.pca.rank_one import greedy, most_uncorrelated, uncorrelated
from eigenlens.pca.tucker import tucker
from eigenlens.progress import Progress

STEPS = (1, 5, 10, 25, 50, 75, 100)
"""The numbers of components that images are rebuilt from, before all of them."""

BUDGETS = (0.02, 0.05, 0.1, 0.2, 0.5)
"""The shares of the raw numbers at which the methods are ranked."""

_MOST_VECTORS = 2000  # finding all components takes minutes where there are many more
_FEWER_VECTORS = 200  # what is found then, by iterating
_MOST_VECTOR_NUMBERS = 2**29  # 2 GB of eigen-images
_MOST_ATOMS = 200  # TROD has no natural end, so it goes as far as the vector method, up to this
_EXAMPLES = 3  # from each of the two sets
_EIGEN_IMAGES = 8
_LONGEST_SIDE = 320  # of the pictures that are kept for showing
_CUT_SLACK = 0.15  # of the held-out count; how far the cut may move to keep like names together
_ROUNDING = 64  # an error under this many epsilons of the energy is rounding, and counts as none
_LEAST_ERROR = 1e-10  # of the energy; the axes are no more orthogonal than this


@dataclass(frozen=True)
class Example:
    """An image that is shown rebuilt."""

    name: str
    held_out: bool
    picture: Array


@dataclass(frozen=True)
class Gallery:
    """One method's pictures. `rebuilt` and `psnr` give, for a number of components, an entry for each example."""

    eigen_images: list[Array]
    rebuilt: dict[int, list[Array]]
    psnr: dict[int, Array]


@dataclass(frozen=True)
class FileSizes:
    """Real bytes for a sample of a set: as one archive, and as a file an image in other formats.

    Attributes
    ----------
    sample
        Which images were coded, in words.
    table
        A row for each `codec` and `setting`, with the `bytes` of the whole sample and its pooled `psnr`.
    at_psnr
        Each codec's bytes at some PSNRs, interpolated; NaN where its settings don't reach.
    """

    sample: str
    table: pd.DataFrame
    at_psnr: pd.DataFrame


@dataclass(frozen=True, repr=False)
class Comparison:
    """What `compare` found.

    Attributes
    ----------
    table
        A row for each method and number of components; docs/dictionaries.md explains the columns.
    training, held_out
        The names of the images in each set.
    peak
        The peak of the PSNR.
    file_sizes
        Real bytes beside JPEG, WebP and AVIF, unless they were not asked for or the samples are too deep to archive.
    """

    name: str
    shape: tuple[int, ...]
    training: Sequence[str]
    held_out: Sequence[str]
    peak: float
    table: pd.DataFrame
    window: tuple[float, float]
    mean: Array
    examples: list[Example]
    galleries: dict[str, Gallery]
    file_sizes: FileSizes | None = None

    @property
    def ranking(self) -> pd.DataFrame:
        """Each method's best held-out PSNR within each budget of stored numbers; NaN where nothing fits in it."""
        rows = {
            budget: self.table[self.table["stored_share"] <= budget].groupby("method")["psnr_held_out"].max()
            for budget in BUDGETS
        }
        return pd.DataFrame(rows).T.reindex(columns=list(self.galleries)).dropna(how="all")

    def __repr__(self) -> str:
        return f"{len(self.training)} training and {len(self.held_out)} held-out images, {described(self.shape)}"


def compare_methods(
    images: ImageSet, unseen: ImageSet | None, options: CompareOptions, progress: Progress
) -> Comparison:
    """Fit every method to `images`, and judge it on those and on `unseen`, or else on a part that is held out."""
    _check_sets(images, unseen)
    sets = [images, unseen] if unseen else [images]
    names = [name for found in sets for name in found.names]
    cut = len(images.names) if unseen else held_out_from(names, options.holdout)
    places = _example_places(names, cut, options.show)
    data = Centred.of(Head(images.stack, cut), progress)
    low, high = value_range(images.stack)
    peak = options.peak or (high if high > 0 else high - low or 1.0)
    samples = np.array([_image_at(place, sets) for place in places])
    tables, galleries = [], {}
    for method, fit in _METHODS.items():
        basis = fit(data)
        errors = _errors(basis, np.concatenate([basis.energies(found.stack, progress) for found in sets]))
        tables.append(_table(method, basis, errors, cut, peak))
        galleries[method] = _gallery(basis, samples - data.mean, psnr(errors[places], peak))
        del basis  # or two large dictionaries would be held at once
    return Comparison(
        name=images.name,
        shape=data.mean.shape,
        training=names[:cut],
        held_out=names[cut:],
        peak=peak,
        table=pd.concat(tables, ignore_index=True),
        window=(low, high),
        mean=_small(data.mean),
        examples=[Example(names[at], at >= cut, _small(image)) for at, image in zip(places, samples, strict=True)],
        galleries=galleries,
    )


def psnr_text(value: float, unit: str = "") -> str:
    """Return a PSNR as tables show it: "exact" for no error, and a dash for none at all."""
    return "-" if math.isnan(value) else "exact" if math.isinf(value) else f"{value:.1f}{unit}"


def kilobytes_text(size: float) -> str:
    """Return bytes in kB as tables show them, or a dash for none."""
    return "-" if math.isnan(size) else f"{size / 1000:,.1f}"


def _vectors(data: Centred, parts: int) -> Basis:
    most = most_components(data.shape, parts)
    count = most if most <= _MOST_VECTORS else _FEWER_VECTORS
    return principal(data, min(count, max(_MOST_VECTOR_NUMBERS // data.mean.size, 1)), parts)


_METHODS: dict[str, Callable[[Centred], Basis]] = {
    "vector": lambda data: _vectors(data, 1),
    "channel": lambda data: _vectors(data, channels_of(data.mean.shape)),
    # The HOSVD, because its leading columns serve every lower rank as well.
    "mpca": lambda data: tucker(data, [*data.mean.shape[:2], None][: data.mean.ndim])[0],
    "trod": lambda data: greedy(data, min(max(data.shape[0] - 1, STEPS[-1]), _MOST_ATOMS)),
    "umpca": lambda data: uncorrelated(data, min(most_uncorrelated(data.shape), STEPS[-1])),
}


def _check_sets(images: ImageSet, unseen: ImageSet | None) -> None:
    stack, count = images.stack, len(images.names)
    if len(stack.shape) not in (3, 4):
        raise InputError(f"{images.name}: must be of shape (n, height, width[, channels]), not {stack.shape}")
    if count < (2 if unseen else 3):
        raise InputError(f"{images.name}: a comparison needs 2 images to fit to and 1 to hold out, and has {count}")
    if unseen and (unseen.stack.shape[1:], unseen.stack.dtype) != (stack.shape[1:], stack.dtype):
        raise InputError(
            f"{unseen.name}: the held-out images are {described(unseen.stack.shape[1:])} {unseen.stack.dtype}, "
            f"but the others are {described(stack.shape[1:])} {stack.dtype}"
        )


def held_out_from(names: Sequence[str], share: float) -> int:
    """Return where to cut so that about `share` of the images come after, between the names that are least alike.

    Neighbours in a set are often the same person or moment, so a random choice would flatter every method.

    Examples
    --------
    >>> held_out_from(["a1", "a2", "b1", "b2", "c1", "c2", "d1", "d2", "d3", "d4"], 0.3)
    6
    """
    aim = min(max(round(len(names) * (1 - share)), 2), len(names) - 1)
    slack = math.ceil(_CUT_SLACK * (len(names) - aim))
    cuts = range(max(aim - slack, 2), min(aim + slack + 1, len(names)))
    return min(cuts, key=lambda cut: (len(os.path.commonprefix(names[cut - 1 : cut + 1])), abs(cut - aim)))  # noqa: RUF071


def _example_places(names: list[str], cut: int, show: str | None) -> list[int]:
    places = [cut + place for place in evenly(len(names) - cut, _EXAMPLES)] + evenly(cut, _EXAMPLES)
    if show is None:
        return places
    for place, name in enumerate(names):
        if f"/{show}".endswith(f"/{name}") or show == name.rpartition(".")[0]:
            return list(dict.fromkeys([place, *places]))
    raise OptionError(f"--show must name one of the images, such as {names[0]}, not {show!r}")


def _image_at(place: int, sets: list[ImageSet]) -> Array:
    count = len(sets[0].names)
    return sample(sets[0].stack, place) if place < count else sample(sets[1].stack, place - count)


def _errors(basis: Basis, energies: Array) -> Array:
    """Return each image's mean squared error with 0, 1, 2 and so on components, without rebuilding it."""
    left = energies[:, :1] - np.cumsum(np.insert(energies[:, 1:], 0, 0, axis=1), axis=1)
    precision = np.finfo(basis.axes.dtype if isinstance(basis, Principal) else np.float64).eps
    return np.where(left > max(_ROUNDING * precision, _LEAST_ERROR) * energies[:, :1], left, 0) / basis.mean.size


def _table(method: str, basis: Basis, errors: Array, cut: int, peak: float) -> pd.DataFrame:
    cuts = [basis.first(count) for count in range(1, basis.count + 1)]
    coefficients = np.array([math.prod(part.code_shape) for part in cuts])
    dictionary = np.array([part.numbers for part in cuts])
    stored = dictionary + len(errors) * coefficients
    pooled = {"train": errors[:cut].mean(axis=0), "held_out": errors[cut:].mean(axis=0)}
    return pd.DataFrame(
        {
            "method": method,
            "components": range(1, basis.count + 1),
            "coefficients": coefficients,
            "dictionary_numbers": dictionary,
            "stored_numbers": stored,
            "stored_share": stored / (len(errors) * basis.mean.size),
        }
        | {f"energy_{name}": 1 - error[1:] / (error[0] or 1) for name, error in pooled.items()}
        | {f"psnr_{name}": psnr(error[1:], peak) for name, error in pooled.items()}
    )


@serial_blas()
def _gallery(basis: Basis, samples: Array, psnrs: Array) -> Gallery:
    cuts = {count: basis.first(count) for count in (*STEPS, basis.count) if count <= basis.count}
    rebuilt = {
        count: [_small(picture + basis.mean) for picture in part.decode(part.encode(samples))]
        for count, part in cuts.items()
    }
    atoms = basis.atoms(_EIGEN_IMAGES)
    apart = isinstance(basis, Principal) and len(basis.axes) > 1
    eigen_images = [_small(_aligned(atom) if apart else atom) for atom in atoms]
    return Gallery(eigen_images, rebuilt, {count: psnrs[:, count] for count in cuts})


def _aligned(atom: Array) -> Array:
    """Give separate channels the signs that make them most alike, or the picture would be in false colours."""
    return atom * np.where(np.einsum("yxc,yx->c", atom, atom[..., 0]) < 0, -1, 1)


def _small(picture: Array) -> Array:
    """Return a picture for showing: small, and grey or RGB. Other channels are averaged."""
    if picture.shape[2:] not in ((), (3,)):
        picture = picture.mean(axis=2)
    scale = min(_LONGEST_SIDE / max(picture.shape[:2]), 1)
    return resized(picture, (math.ceil(picture.shape[1] * scale), math.ceil(picture.shape[0] * scale))).copy()
