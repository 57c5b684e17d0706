"""Telling head from tail.

Three things are weighed, as log odds that a row's axis points to the head. An axis can't turn round between frames.
Objects mostly travel head first. And their two ends look different, in a way that is learned from this very video:
it is the first principal component of each object's patch less that patch turned round.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import log_expit, softmax

from eigenlens.frames import Array
from eigenlens.jit import kernel
from eigenlens.tracking.options import Head
from eigenlens.tracking.patches import LOPSIDED_UNIT
from eigenlens.tracking.spans import Spans, places, ramp

LEAST_CONFIDENCE = 0.5
"""Below this, a heading is left empty."""

_FIRMNESS = 40.0  # against a flip between two rows with the same clear axis
_CALM_TURN = 0.2  # radians a frame
_ROW_LOOKS = 2.0  # the most that one row's looks can say
_CUT_WEIGHT = 0.3  # of the looks of an object that the border cuts
_LEAST_LOPSIDED = 0.15  # of the object's contrast; a symmetric one's noise stays below this
_MOST_VOTE = 5.0  # no one track is proof that its kind travels head first
_ALIKE = 0.55  # the `_likeness` at which it is even odds that all objects are of one build
_MIXED_KINDS = -4.5  # the log odds that objects of one build differ in which end leads
_AXIAL = 0.62  # the share of travel along the axis that a random course would have
_CLEAR_MOTION = 0.9
_CLEAR_TAPER = 0.05


@dataclass
class Ends:
    """The evidence on which end is which, for sightings sorted by track and frame.

    `axes` are unit complex numbers, the rows' own where `believed` is true. `lengths` has one value a track.
    """

    seen: Array
    tracks: Spans
    axes: Array
    believed: Array
    lengths: Array

    def by_motion(self, strides: Array) -> Array:
        """Return from -1 to 1 how sure it is that each axis points to the head, given that heads go first."""
        along, path = (strides * self.axes.conj()).real, np.abs(strides)
        # People seen from the side walk across their axis, which then says nothing of where they face.
        prior = 3 * np.abs(along).sum() / (path.sum() + 1e-9)
        axial = ramp(
            (self.tracks.sum(np.abs(along)) + prior) / (self.tracks.sum(path) + 3), _AXIAL - 0.05, _AXIAL + 0.1
        )
        # Travel is set against a random walk of the same path length, in steps of a quarter of the body.
        scale = 2 * axial / np.sqrt(self.tracks.sum(path) / 4 + 0.02)
        return self._weighed(along * scale[self.tracks.of_row])

    def by_shape(self, head: Head) -> Array:
        """Return the same, given that this end is the head."""
        narrow = np.tanh(self.seen["taper"] / _CLEAR_TAPER) * self._plain * (1 if head == "narrow" else -1)
        usual = self.tracks.mean(np.abs(self.seen["taper"]), self._plain)
        scale = _MOST_VOTE * ramp(usual, 0.2 * _CLEAR_TAPER, _CLEAR_TAPER) / self.tracks.sum(self._plain).clip(1)
        return self._weighed(narrow * scale[self.tracks.of_row])

    def _weighed(self, cues: Array) -> Array:
        """Mix three cases by their odds: the component points to heads, to tails, or to neither in particular."""
        looks, likeness = self._looks
        votes = self.tracks.sum(cues * np.sign(self._smoothed(looks))).clip(-_MOST_VOTE, _MOST_VOTE)
        heads, tails = log_expit(votes).sum(), log_expit(-votes).sum()
        neither = len(votes) * np.log(0.5) + max(25 * (_ALIKE - likeness), _MIXED_KINDS)
        if max(heads, tails) < -_MOST_VOTE / 2:  # the tracks disagree; if they do so evenly, each keeps to its own cues
            neither = max(neither, min(heads, tails) + 3)
        sure = np.zeros(len(cues))
        for chance, sign in zip(softmax([heads, tails, neither]), (1, -1, 0), strict=True):
            if chance > 1e-4:
                sure += chance * np.tanh(self._smoothed(cues + sign * looks) / 2)
        return sure

    def _smoothed(self, evidence: Array) -> Array:
        return _along_chain(evidence, self._bonds)

    @cached_property
    def _plain(self) -> Array:
        return self.believed & ~self.seen["merged"]

    @cached_property
    def _bonds(self) -> Array:
        """The log odds that each row's axis points the same way on the body as that of the row before."""
        seen, turn = self.seen, np.angle(self.axes * np.roll(self.axes, 1).conj())
        clear = np.where(self.believed, 0.05 + 0.95 * ramp(seen["length"] / seen["width"], 1.1, 1.8), 0.2)
        clear = np.where(seen["merged"], 0.15, clear)
        where = places(seen)
        leap = np.abs(where - np.roll(where, 1)) / self.lengths[self.tracks.of_row]
        calm = max(_CALM_TURN, 2 * np.quantile(np.abs(np.sin(turn)), 0.75))
        upset = 1 + (np.sin(turn) / calm) ** 2 + (2 * leap) ** 4 + np.diff(seen["frame"], prepend=0).clip(1) - 1
        bonds = _FIRMNESS * np.minimum(clear, np.roll(clear, 1)) * np.cos(turn) / upset
        bonds[self.tracks.starts] = 0
        return bonds

    @cached_property
    def _looks(self) -> tuple[Array, float]:
        """Each row's evidence that its axis points along the component, and how alike in build the objects are."""
        units, plain = self.seen["lopsided"].astype(np.float32), self._plain
        whole = plain & ~self.seen["at_border"]
        if not whole.any():
            return np.zeros(len(units)), 0.0
        norms = np.sqrt(np.einsum("ij,ij->i", units, units)) + 1e-6
        units *= (np.where(whole, 1, _CUT_WEIGHT * plain) / norms).astype(np.float32)[:, None]
        cosines = units @ np.linalg.eigh(units.T @ units)[1][:, -1]
        # A real difference between the ends keeps to one end as the axis is followed; noise and lighting don't.
        sides = np.sign(self._smoothed(cosines.astype(np.float64) / 4))
        strength = self.tracks.mean(np.abs(cosines) * norms / LOPSIDED_UNIT, whole)
        fit = self.tracks.mean(cosines * sides, whole) * ramp(strength, _LEAST_LOPSIDED, 0.4)
        units *= (sides * whole).astype(np.float32)[:, None]
        builds = np.add.reduceat(units, self.tracks.starts)
        return _ROW_LOOKS * cosines * ramp(fit, 0.25, 0.6)[self.tracks.of_row].astype(np.float64), _likeness(builds)


def _likeness(builds: Array) -> float:
    """Return the mean cosine between each track's summed patches and those of all the others."""
    others = builds.sum(axis=0) - builds
    sizes, other_sizes = np.linalg.norm(builds, axis=1), np.linalg.norm(others, axis=1)
    cosines = np.where(other_sizes > 1e-3, (builds * others).sum(axis=1) / (sizes * other_sizes + 1e-9), 1)
    return float(np.average(cosines, weights=sizes + 1e-9))


@kernel
def _along_chain(evidence: Array, bonds: Array) -> Array:
    """Return each row's log odds given all rows: the max-marginals of a chain of two-state variables."""
    total = np.empty(len(evidence))
    passed = 0.0
    for row in range(len(evidence)):
        passed = evidence[row] + np.sign(bonds[row]) * min(max(passed, -abs(bonds[row])), abs(bonds[row]))
        total[row] = passed
    passed = 0.0
    for row in range(len(evidence) - 1, -1, -1):
        total[row] += passed
        passed = np.sign(bonds[row]) * min(max(passed + evidence[row], -abs(bonds[row])), abs(bonds[row]))
    return total


def headings(ends: Ends, strides: Array, head: Head | None) -> tuple[Array, Array]:
    """Return each row's heading as a unit complex number, and the confidence in it from 0 to 1."""
    sure = ends.by_motion(strides)
    if head is not None:
        shaped = ends.by_shape(head)
        sure = np.where((np.abs(sure) < _CLEAR_MOTION) & (np.abs(shaped) >= LEAST_CONFIDENCE), shaped, sure)
    return np.where(sure < 0, -ends.axes, ends.axes), np.abs(sure)
