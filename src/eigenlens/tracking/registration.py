"""Finding where one picture's ground lies in another.

Detail is clipped at a few grey levels, so that a wide, faint ground outvotes a few strong objects. A pose is believed
only if it matches many tiles, far apart, so objects on a featureless ground are never taken for the camera's motion.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from eigenlens.frames import Array

_SIDE = 400  # pixels; pictures are reduced to at most this
_LEAST_SIDE = 60
_COARSE = 2.5  # reduced pixels of blur, which leave little of any noise
_UNREST, _CALMED = 0.3, 0.6  # byte levels by which a tile differs, and the share of that left by the right pose
_NOISE_UNREST = 0.3  # of the noise's deviation: twice what it adds to that
_SHADING = 15  # reduced pixels; whatever is wider is no detail
_CLIP, _LEAST_DETAIL = 4.0, 0.5  # byte levels
_LANDMARK = 1.0  # the root mean square of a tile's detail that outweighs a frame's noise
_STRIDE, _STEPS, _SETTLED = 3, 12, 0.01  # of the refinement: pixels between its points, its steps, and the least one
_STIFFNESS = 0.003  # holds turn and zoom where the detail says little of them
_TILES = 10  # along each side
_MATCH, _BETTER = 0.55, 0.15  # a tile's correlation, and a clear change in it
_QUORUM, _LEAST_SPREAD = 12, 0.25  # tiles, and the share of the picture that their hull covers


class Pose(NamedTuple):
    """Where the ground is in a frame: its point ``x + iy`` shows at ``turn * (x + iy) + shift``."""

    turn: complex = 1 + 0j
    shift: complex = 0j

    def reach(self, shape: tuple[int, ...], other: tuple[complex, complex] = (1, 0)) -> float:
        """Return how far it moves the corners of a picture, on average, from where they are or `other` has them."""
        corners = np.array([0, shape[1], 1j * shape[0], shape[1] + 1j * shape[0]])
        return float(np.abs((self.turn - other[0]) * corners + self.shift - other[1]).mean())

    def undone(self, plane: Array, onto: Array, step: int = 1) -> Array:
        """Return a plane with `step` pixels a sample as a steady camera would show it, laid over a copy of `onto`."""
        turn, shift = self.turn, self.shift / step
        matrix = np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(plane, matrix, plane.shape[1::-1], onto.copy(), flags, cv2.BORDER_TRANSPARENT)


@dataclass(frozen=True)
class View:
    """A picture that was reduced by `step`, and its clipped `detail`."""

    small: Array
    detail: Array
    step: int
    least_unrest: float
    """How much a tile's coarse features must change for that to be more than noise."""

    @classmethod
    def of(cls, luma: Array, side: int = _SIDE) -> "View":
        """Reduce a plane of bytes until neither side is longer than `side`."""
        step = -(-max(luma.shape) // side)
        height, width = max(luma.shape[0] // step, 1), max(luma.shape[1] // step, 1)
        small = cv2.resize(luma[: height * step, : width * step], (width, height), interpolation=cv2.INTER_AREA)
        small = small.astype(np.float32)
        soft = cv2.GaussianBlur(small, (5, 5), 1)
        relief = soft - cv2.blur(soft, (_SHADING, _SHADING))
        return cls(
            small, relief / (np.abs(relief) / _CLIP + 1), step, _UNREST + _NOISE_UNREST * _white_noise(luma) / step
        )

    def pose_in(self, other: "View") -> Pose | None:
        """Return where this view's ground lies in another, or None if that can't be told."""
        if min(self.detail.shape) < _LEAST_SIDE:
            return None
        pose = self._refined(self._peak(other), other)
        still, moved = self.matches(other.detail), self.matches(pose.undone(other.detail, 0 * other.detail))
        gained = (moved > _MATCH) & (moved > still + _BETTER)
        if 2 * np.sum((still > _MATCH) & (still > moved + _BETTER)) > gained.sum() or not _widespread(moved > _MATCH):
            return Pose() if _widespread(still > _MATCH) else None
        if pose.reach(self.detail.shape) > 2 and not _widespread(gained):
            return Pose() if _widespread(still > _MATCH) else None
        origin = (self.step - 1) / 2 * (1 + 1j)
        return Pose(pose.turn, self.step * pose.shift + (1 - pose.turn) * origin)

    @cached_property
    def has_landmarks(self) -> bool:
        """Whether there is so much detail that a view in which no pose is found must show something else."""
        return min(self.detail.shape) >= _LEAST_SIDE and _widespread(_by_tile(self.detail**2) > _LANDMARK**2)

    def stays_in(self, other: "View") -> bool:
        """Return whether the ground is plainly in the same place in another view, or is too blank for it to matter."""
        if min(self.detail.shape) < _LEAST_SIDE:
            return True
        pose = self._refined(self._peak(other), other)
        if pose.reach(self.detail.shape) * self.step < 1:
            return True
        return not self._calmed(pose, other) and bool(np.median(self._unrest(Pose(), other)) < 2 * self.least_unrest)

    def motion_to(self, other: "View") -> Pose | None:
        """Return `pose_in`, but as no motion unless coarse features move too. A sensor's pattern is no ground."""
        pose = self.pose_in(other)
        return pose and (pose if self._calmed(Pose(pose.turn, pose.shift / self.step), other) else Pose())

    def _calmed(self, pose: Pose, other: "View") -> bool:
        before, after = self._unrest(Pose(), other), self._unrest(pose, other)
        better, worse = (
            np.sum((one > self.least_unrest) & (two < _CALMED * one)) for one, two in ((before, after), (after, before))
        )
        return bool(better >= max(_QUORUM / 2, 0.7 * worse))  # black bars and captions stay where they are

    def _unrest(self, pose: Pose, other: "View") -> Array:
        """Return for each tile how much the coarse features differ once a pose, in reduced pixels, is undone."""
        shown = _by_tile(pose.undone(np.ones_like(self.small), np.zeros_like(self.small)))
        changes = _by_tile(np.abs(pose.undone(other._coarse, self._coarse) - self._coarse))
        return np.where(shown > 0.7, changes / shown.clip(0.7), np.nan)

    @cached_property
    def _coarse(self) -> Array:
        return cv2.GaussianBlur(self.small, None, _COARSE) - cv2.blur(self.small, (4 * _SHADING,) * 2)

    def matches(self, detail: Array) -> Array:
        """Return each tile's correlation with the same tile of some other detail."""
        own, other, both = map(_by_tile, (self.detail**2, detail**2, self.detail * detail))
        return both / (np.sqrt(own * other) + _LEAST_DETAIL**2 / 4)

    @cached_property
    def _spectrum(self) -> Array:
        height, width = map(cv2.getOptimalDFTSize, self.detail.shape)
        padded = np.zeros((height, width), np.float32)
        padded[: self.detail.shape[0], : self.detail.shape[1]] = self.detail
        return cv2.dft(padded)

    def _peak(self, other: "View") -> Pose:
        correlation = cv2.idft(cv2.mulSpectrums(other._spectrum, self._spectrum, 0, conjB=True))
        size, peak = np.array(correlation.shape[::-1]), cv2.minMaxLoc(correlation)[3]
        return Pose(shift=complex(*(peak + size // 2) % size - size // 2))

    @cached_property
    def _slopes(self) -> tuple[Array, Array, Array]:
        """Points on a grid about the centre, the detail there, and how it changes with shift, zoom and turn."""
        grid = np.s_[1::_STRIDE, 1::_STRIDE]
        y, x = (np.indices(self.detail.shape) - np.reshape(self.detail.shape, (2, 1, 1)) / 2)[:, *grid]
        down, across = (slope[grid] for slope in np.gradient(self.detail))
        slopes = [across, down, (across * x + down * y) / _SIDE, (down * x - across * y) / _SIDE]
        return (x + 1j * y).astype(np.complex64), self.detail[grid], np.reshape(slopes, (4, -1)).astype(np.float32)

    def _refined(self, pose: Pose, other: "View") -> Pose:
        """Take Gauss-Newton steps, in which the pixels of objects count for little."""
        (points, known, slopes), centre = self._slopes, complex(*self.detail.shape[::-1]) / 2
        turn, shift = 1 + 0j, pose.shift
        for _ in range(_STEPS):
            places = (turn * points + (centre + shift)).view(np.float32).reshape(*points.shape, 2)
            misses = (
                cv2.remap(other.detail, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE) - known
            ).ravel()
            weighted = slopes / (1 + misses**2) ** 2
            normal = (weighted @ slopes.T).astype(np.float64)
            normal += np.diag([0.1, 0.1, 1, 1]) * (_STIFFNESS * normal.trace() + 1e-6)
            change = np.linalg.solve(normal, weighted @ misses).tolist()
            turn, shift = turn / (1 + complex(*change[2:]) / _SIDE), shift - turn * complex(*change[:2])
            if max(map(abs, change)) < _SETTLED:
                break
        return Pose(turn, shift + (1 - turn) * centre)


def _white_noise(luma: Array) -> float:
    """Return the deviation of what changes from pixel to pixel, which a lens leaves little of in a real ground."""
    middle = luma[len(luma) // 3 :][:_LEAST_SIDE]
    return float(np.median(np.abs(cv2.Sobel(middle, cv2.CV_16S, 2, 2)[:, ::3]))) / 4  # the kernel's norm is 6


def _by_tile(values: Array) -> Array:
    return cv2.resize(values, (_TILES, _TILES), interpolation=cv2.INTER_AREA)


def _widespread(tiles: Array) -> bool:
    places = np.argwhere(tiles).astype(np.int32)
    return len(places) >= _QUORUM and cv2.contourArea(cv2.convexHull(places)) >= _LEAST_SPREAD * tiles.size
