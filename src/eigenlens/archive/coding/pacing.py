"""Steering the step from picture to picture, so that a group's error lands on its budget in one pass."""

from typing import NamedTuple

import numpy as np

from eigenlens.archive.coding.steps import FINEST, LADDER, OCTAVE, notch_for, within_scale
from eigenlens.frames import Array

LANDING = 0.995
"""A group that uses this share of its budget is close enough: 0.02 dB."""

_TRIES = 7  # for one picture; after that, it takes the first step that is safe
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
        self._slack = (1 - LANDING) * budget.total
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
        remaining = len(self._curves) - self._index
        # Later pictures must be left something, however wrong the curves are.
        most = min(self._each, self._left * (1 - 0.3 * self._later_share(notch)))
        least = most - self._slack if remaining == 1 else 0
        self._tries[notch] = error
        if not (least <= error <= most) and (other := self._closer(notch, (max(least, 0.96 * most) + most) / 2, most)):
            return other
        self._left -= error
        self._expected = _MEMORY * self._expected + float(np.interp(notch, LADDER, self._curves[self._index]))
        self._found = _MEMORY * self._found + error
        self._index, self._tries = self._index + 1, {}
        return None

    def _later_share(self, notch: int) -> float:
        expected = self._curves[self._index :, np.searchsorted(LADDER, notch)]
        return float(expected[1:].sum() / expected.sum())

    def _closer(self, notch: int, aim: float, most: float) -> int | None:
        """Return a notch whose error should be nearer the aim, or None if there is no better one than this."""
        safe = max((tried for tried, error in self._tries.items() if error <= most), default=None)
        unsafe = min((tried for tried, error in self._tries.items() if error > most), default=None)
        if safe is None or unsafe is None:
            boldness = 1.5 ** (len(self._tries) - 1) / USUAL_SLOPE
            move = np.clip(np.log2((aim + 1e-9) / (self._tries[notch] + 1e-9)), -3, 3) * OCTAVE * boldness
            other = within_scale(notch + np.copysign(max(abs(move), 1), move))
            hopeless = notch == FINEST if safe is None else len(self._tries) >= _TRIES or other == notch
            return None if hopeless else other
        if len(self._tries) >= _TRIES or unsafe <= safe + 1:
            return None if self._tries[notch] <= most else safe
        between = np.interp(aim, [self._tries[safe], self._tries[unsafe]], [safe, unsafe])
        return min(max(round(between), safe + 1), unsafe - 1)
