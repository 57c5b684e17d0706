"""Fitting one of the single-picture segmenters to some samples, under the user's options."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from eigenlens.frames import Array
from eigenlens.tracking.arenas import Arenas
from eigenlens.tracking.census import weighted_quantile
from eigenlens.tracking.levels import Levels, Picture
from eigenlens.tracking.options import OrientOptions, Polarity
from eigenlens.tracking.pictures.classic import fit_blobs, fit_canny, fit_kmeans, fit_otsu
from eigenlens.tracking.pictures.parts import SPECK, Method, Parts, census_of
from eigenlens.tracking.pictures.standing import fit_standing
from eigenlens.tracking.pictures.tinted import Tinted
from eigenlens.tracking.samples import some_of
from eigenlens.tracking.segmenter import Masker

Options = TypeVar("Options", bound=OrientOptions)

_FITS: dict[str, Callable[[Sequence[Picture], Polarity | None], Method]] = {
    "otsu": fit_otsu,
    "kmeans": fit_kmeans,
    "canny": fit_canny,
    "blobs": fit_blobs,
}
_FITTED_SAMPLES = 4
_CLOSING, _OPENING = 0.04, 0.06  # of a typical object's thickness
_SMALLEST = 0.04  # of the typical area; with no motion to tell dirt from objects, only size can
_BAR_LEVEL = 24  # the lightest byte in a film's black bars


def fit_parts(
    samples: list[Picture], levels: Levels, options: Options, arenas: Arenas | None
) -> tuple[Masker, Options]:
    """Return a `Masker`, and the options with its estimates filled in."""
    samples = some_of(samples, _FITTED_SAMPLES)
    field = Field(_within_bars([sample.luma for sample in samples]), arenas)
    samples = list(map(field.cut, samples))
    fit = _FITS.get(options.method) or partial(fit_standing, colour=options.colour_threshold != 0)
    method: Any = fit(samples, options.polarity)
    black = levels.black if options.method == "otsu" else 0.0  # the others' thresholds are differences
    threshold = options.threshold or max(_rounded(black + method.threshold * levels.step, levels.step), 1e-12)
    parts = Parts(replace(method, threshold=(threshold - black) / levels.step), filling=options.method != "otsu")

    area, thickness = _typical(parts, samples)
    closing = int(_CLOSING * thickness) if options.method in ("auto", "kmeans") else 0
    opening = 0 if options.wanted.hues else int(_OPENING * thickness)  # it would cut between the tinted patches
    closing, opening = (
        own if given is None else given for own, given in ((closing, options.closing), (opening, options.opening))
    )
    masker: Masker = replace(parts, closing=closing, opening=opening)
    if options.wanted.hues:
        masker = Tinted(masker, options.wanted.hues)
        area, _ = _typical(masker, samples)
    least = float(options.min_area or min(round(max(_SMALLEST * area, SPECK)), options.max_area or np.inf))
    return partial(field.masked, masker), replace(
        options, threshold=threshold, closing=closing, opening=opening, min_area=least
    )


def _rounded(level: float, step: float) -> float:
    return round(level, 1 - int(np.floor(np.log10(step))))


def _typical(masker: Any, samples: Sequence[Picture]) -> tuple[float, float]:
    """Return the area and thickness of a typical object. Faint blobs count for little, however many they are."""
    census = census_of(samples, [masker(None, sample) for sample in samples])
    if not census:
        return 0.0, 0.0
    masses = census.areas * census.mean_by_blob(census.pixels.strength) ** 3 + 1e-9
    thickness = 4 / np.pi * census.areas / census.blobs["length"]
    return weighted_quantile(census.areas, masses, 0.4), weighted_quantile(thickness, masses, 0.4)


@dataclass(frozen=True)
class Field:
    """The part of a picture that is searched: a `box` whose edges lie at even numbers, and the arenas in it."""

    box: tuple[slice, slice]
    arenas: Arenas | None

    def cut(self, picture: Picture) -> Picture:
        """Return the box, with all that is outside the arenas painted in their usual colour."""
        if self.arenas:
            y, x = (where[::5] for where in np.nonzero(self.arenas.inside))
            usual = [
                np.median(plane[y // step, x // step]) for plane, step in zip(picture.planes, (1, 2, 2), strict=False)
            ]
            picture = self.arenas.over(picture, Picture.of(*map(np.full_like, picture.planes, usual)))
        half = tuple(slice(side.start // 2, (side.stop + 1) // 2) for side in self.box)
        return Picture.of(picture.luma[self.box], *(plane[half] for plane in picture.planes[1:]))

    def masked(self, masker: Masker, frame: Any, picture: Picture) -> Array:
        """Return a mask of the whole picture, with what `masker` finds in this part."""
        mask = np.zeros(picture.luma.shape, bool)
        mask[self.box] = masker(frame, self.cut(picture))
        return mask


def _within_bars(lumas: list[Array]) -> tuple[slice, slice]:
    """Return the box inside black bars on opposite sides, to which any shadow would be joined."""

    def between(lines: Array) -> slice:
        lit = np.flatnonzero(lines.max(axis=1) > _BAR_LEVEL)
        if (
            len(lit) > 8
            and lit[0] > 0
            and lit[-1] < len(lines) - 1
            and (lines[[lit[2], lit[-3]]] > _BAR_LEVEL).mean() > 0.9
        ):
            return slice(int(lit[2]) // 2 * 2, int(lit[-2]) // 2 * 2)
        return slice(0, len(lines))

    lightest = np.max(lumas, axis=0)
    return between(lightest), between(lightest.T)
