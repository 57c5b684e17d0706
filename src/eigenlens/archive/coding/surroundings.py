"""Gathering what is known around a band into the stack of planes that the network reads."""

import numpy as np

from eigenlens.archive.coding.contexts import (
    AGREED,
    AGREEING,
    AROUND,
    COMPARED,
    OWN,
    OWN_SIZE,
    PAD,
    WANTED,
    Plane,
    Trait,
    View,
    offsets,
    passes,
)
from eigenlens.archive.coding.planes import doubled, smoothed
from eigenlens.archive.coding.wavelet import Band, bands
from eigenlens.frames import Array

_TURNED = {Plane.ALONG: Plane.ACROSS, Plane.ACROSS: Plane.ALONG}


class Surroundings:
    """What the bands of this picture and of earlier ones have left, laid out as coefficients and counted in steps."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.residuals, self.sizes, self._last, self._past = np.zeros((4, *shape), np.int32)
        self._bands = bands(*shape[1:])

    def begin(self) -> None:
        """Start on a picture."""
        self.residuals[:] = self.sizes[:] = 0
        self._agreed = [np.zeros((COMPARED, 1, 1), np.int64) for _ in self.sizes]
        self._levels = [self._bands[0].level + 1] * len(self.sizes)

    def keep(self, memory: int) -> None:
        """Settle on a picture, as one among `memory` in the running mean."""
        self._past += ((np.minimum(self.sizes, 1 << 24) << 4) - self._past) // memory
        self._last[:] = self.sizes

    def view(self, plane: int, band: Band, wanted: Array, hints: dict[Plane, Array], traits: dict[Trait, bool]) -> View:
        """Return all that coding a band needs. Bands of detail in y are turned, to look like those of detail in x."""
        turned, number = band.kind == 2, self._bands.index(band)
        height, width = (band.width, band.height) if turned else (band.height, band.width)
        stack = np.zeros((WANTED + 1, height + 2 * PAD, width + 2 * PAD), np.int32)
        inner = _upright(stack, band)

        def add(index: int, values: Array) -> None:
            inner[index, : values.shape[0], : values.shape[1]] += values[: band.height, : band.width]

        add(WANTED, wanted)
        for name, hint in hints.items():
            add(_TURNED.get(name, name) if turned else name, hint)
        for name, earlier in zip((Plane.UNDER, Plane.DEEPER), reversed(range(plane)), strict=False):
            add(name, band.of(self.residuals[earlier]))
            add(Plane.UNDER_SIZE, band.of(self.sizes[earlier]))
        for name, back in zip((Plane.SISTER, Plane.ELDER), range(1, band.kind), strict=False):
            add(name, self._bands[number - back].of(self.residuals[plane]))
            add(Plane.SISTER_SIZE, self._bands[number - back].of(self.sizes[plane]))
        if number > 3 and (parent := self._bands[number - 3].of(self.sizes[plane])).size:
            add(Plane.PARENT_SIZE, doubled(parent, band.height, band.width))
        add(Plane.PAST_SIZE, band.of(self._past[plane]) >> 2)
        add(Plane.LAST_SIZE, band.of(self._last[plane]))
        stack[AROUND:AGREED] = smoothed(np.abs(stack[:AROUND]) << 1)
        inner[AGREED:AGREEING] = self._agreement(plane, band)
        return View(stack, *passes(height, width), offsets(height, width, band.kind == 3), _traits(plane, band, traits))

    def note(self, plane: int, band: Band, view: View) -> Array:
        """Remember a band that has been coded, and return its residuals."""
        inner, agreed = _upright(view.stack, band), self._agreement(plane, band)
        agreed[:] = (3 * agreed + 2 * smoothed(inner[AGREEING:OWN]) + 2) >> 2
        band.of(self.residuals[plane])[:], band.of(self.sizes[plane])[:] = inner[OWN], inner[OWN_SIZE]
        return inner[OWN]

    def _agreement(self, plane: int, band: Band) -> Array:
        """Return how the compared planes have agreed with the surprises so far, brought to a band's size."""
        while self._levels[plane] > band.level:
            self._levels[plane] -= 1
            peers = [other for other in self._bands if other.level == self._levels[plane]]
            size = max(peer.height for peer in peers), max(peer.width for peer in peers)
            self._agreed[plane] = doubled(self._agreed[plane], *size)
        return self._agreed[plane][:, : band.height, : band.width]


def _upright(stack: Array, band: Band) -> Array:
    inner = stack[:, PAD:-PAD, PAD:-PAD]
    return inner.transpose(0, 2, 1) if band.kind == 2 else inner


def _traits(plane: int, band: Band, given: dict[Trait, bool]) -> Array:
    found = {
        Trait.LOW: band.kind == 0,
        Trait.TURNED: band.kind == 2,
        Trait.DIAGONAL: band.kind == 3,
        Trait.FINEST: band.level == 0,
        Trait.FINE: band.level == 1,
        Trait.MIDDLE: band.level == 2,
        Trait.COARSE: band.level > 3,
        Trait.SECOND_PLANE: plane > 0,
        Trait.THIRD_PLANE: plane > 1,
        Trait.ALWAYS: True,
        **given,
    }
    return np.array([found[trait] for trait in Trait], np.int32)
