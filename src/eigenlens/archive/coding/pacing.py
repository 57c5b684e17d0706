"""Steering the step from picture to picture, so that a group's error lands on its budget in one pass."""

from typing import NamedTuple

import numpy as np

from eigenlens.archive.coding.steps import FINEST, LADDER, OCTAVE, notch_for, within_scale
from eigenlens.frames import Array

_SLACK = 0.003  # of its budget, that a group may leave unused: 0.013 dB
_CLOSE = 0.987  # of what is left, that the last picture has to use
_TRIES = 12  # for one picture; after that, it takes the best that is safe
USUAL_SLOPE = 1.4
"""Octaves of error to an octave of step."""
_STEADY = 4  # notches; a smaller change of step is not worth its bits
_MEMORY = 0.97


class Budget(NamedTuple):
    """The sums of squared errors that a group may have: in all, and in any one picture."""

    total: float
    each: float

    def allows(self, squared_errors: Array) -> bool:
        """Return whether pictures with these errors are within it."""
        return bool(squared_errors.sum() <= self.total and squared_errors.max() <= self.each)


class Pacer:
    """Proposes a notch for each picture, and judges the error that it left.

    `curves` holds each picture's expected error along the `LADDER`. They need only be right in shape: their scale is
    set so that `notch` meets the budget, and then corrected by the errors found.
    """

    def __init__(self, curves: Array, budget: Budget, notch: int) -> None:
        self._curves, self._each, self._left, self._notch = curves + 1e-9, budget.each, budget.total, notch
        self._slack = _SLACK * budget.total
        self._index, self._tries = 0, dict[int, float]()
        # The starting belief counts for two pictures.
        self._expected = 2 * float(np.interp(notch, LADDER, self._curves.mean(0)))
        self._found = 2 * budget.total / len(curves)

    def propose(self) -> int:
        """Return the notch to try first on the next picture."""
        rest = self._curves[self._index :] * (self._found / self._expected)
        notch = notch_for(np.minimum(rest, 0.98 * self._each).sum(0), self._left - self._slack / 2)
        if abs(notch - self._notch) > _STEADY:
            self._notch = notch
        return min(self._notch, notch_for(rest[0], self._each) if rest[0, -1] > self._each else self._notch)

    def judge(self, notch: int, error: float) -> int | None:
        """Return another notch to try on this picture, or None to keep what it gave."""
        # Later pictures must be left something, however wrong the curves are.
        most = min(self._each, max(self._left, 0) * (1 - 0.3 * self._later_share(notch)))
        least = min(most - self._slack, _CLOSE * most) if self._index == len(self._curves) - 1 else 0
        self._tries[notch] = error
        if not least <= error <= most and (other := self._closer(notch, most)) != notch:
            return other
        self._left -= error
        self._expected = _MEMORY * self._expected + float(np.interp(notch, LADDER, self._curves[self._index]))
        self._found = _MEMORY * self._found + error
        self._index, self._tries = self._index + 1, {}
        return None

    def _later_share(self, notch: int) -> float:
        expected = self._curves[self._index :, np.searchsorted(LADDER, notch)]
        return float(expected[1:].sum() / expected.sum())

    def _closer(self, notch: int, most: float) -> int:
        """Return a notch whose error may be nearer to `most` from below, or else the best of those tried."""
        tries, aim = self._tries, most * (1 + _CLOSE) / 2
        safe = max((tried for tried in tries if tries[tried] <= most), key=lambda at: (tries[at], at), default=None)
        unsafe = min((tried for tried in tries if tries[tried] > most), key=tries.__getitem__, default=None)
        if safe is not None and len(tries) >= _TRIES:
            return safe
        if safe is None or unsafe is None:
            ratio = (aim + 1e-9) / (tries[notch] + 1e-9)
            move = np.clip(np.log2(ratio), -3, 3) * OCTAVE * 1.5 ** (len(tries) - 1) / USUAL_SLOPE
            return within_scale(notch + np.copysign(max(abs(move), 1), move))
        # A small picture's error is ragged from notch to notch, so those around the likeliest are worth a try too.
        between = round(np.interp(aim, [tries[safe], tries[unsafe]], [safe, unsafe]))
        untried = (other for other in range(max(between - _TRIES, FINEST), between + _TRIES + 1) if other not in tries)
        return min(untried, key=lambda other: abs(other - between))
