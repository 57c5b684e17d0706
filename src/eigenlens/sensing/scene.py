"""Measurements on any scale, in any colours, brought to the grey levels that the methods are set for, and back."""

from dataclasses import dataclass, replace

import numpy as np
import scipy.linalg

from eigenlens.errors import InputError
from eigenlens.frames import Array, evenly
from eigenlens.pca.passes import serial_blas
from eigenlens.sensing.measurements import Measurements
from eigenlens.sensing.system import System, orthonormalised

# Brightness and two colour differences. The rows are orthogonal and of one length, so noise stays independent.
_OPPONENT = np.array([[1, 1, 1], [1.5**0.5, 0, -(1.5**0.5)], [0.5**0.5, -(2**0.5), 0.5**0.5]]) / 3
_SAMPLED_KEYS = 6
_PERCENTILE = 0.05  # left out at each end of the range
_BYTES = (-40, 64, 290)  # the least black, and the least and most white; estimates overshoot at edges
_QUIET_SHARE = 0.2  # of the blocks; noise is read off the quietest
_BAND = 8  # the fewest measurements in a band of frequencies that say anything of noise
_NOISE_LEVELS = (3.0, 40.0)  # in grey levels; less is the picture's own grain, and more is its texture


@dataclass(frozen=True)
class Scene:
    """A measured video whose values run from about `black` to `white`."""

    measurements: Measurements
    black: float = 0.0
    white: float = 255.0
    noise: float | None = None
    """The standard deviation of a measurement's noise, in place of what the measurements state."""

    @property
    def step(self) -> float:
        """One grey level on the source's scale."""
        return (self.white - self.black) / 255

    @property
    def window(self) -> tuple[float, float]:
        """What to show as black and white: 0 and 255 if the values seem to be bytes, and else their own range."""
        low, dim, high = _BYTES
        return (0.0, 255.0) if low < self.black and dim < self.white < high else (self.black, self.white)

    def system(self, frame: int) -> System:
        """Return a frame's equations, in grey levels and opponent colours."""
        measured = self.measurements[frame]
        if not measured.phi.any():
            raise InputError(f"{self.measurements.name}: phi holds only zeros for frame {frame}")
        y, phi, gains = orthonormalised(measured)
        y = (y - self.black * phi.sum(axis=1)) / self.step
        noise = (gains * ((measured.noise or 0) if self.noise is None else self.noise) / self.step) ** 2 / len(y)
        y = np.tensordot(_OPPONENT, y, 1) if len(y) == 3 else y
        return System(y.astype(np.float32), phi.astype(np.float32), noise.astype(np.float32), self.measurements.grid)

    def picture(self, planes: Array) -> Array:
        """Return recovered planes as a float32 picture of the source's size, scale and colours."""
        _, height, width = self.measurements.shape[:3]
        planes = planes[:, :height, :width]
        levels = np.tensordot(planes, 3 * _OPPONENT, (0, 0)) if len(planes) == 3 else planes[0]
        return (levels * self.step + self.black).astype(np.float32)


@serial_blas()  # its matrices are too small to share out
def survey(measurements: Measurements, noise: float | None = None, keys: list[int] | None = None) -> Scene:
    """Find the range of values from a few key frames, and the noise too if nobody states it."""
    keys = keys or measurements.key_frames
    frames = [keys[place] for place in evenly(len(keys), _SAMPLED_KEYS)]
    scene = Scene(measurements, noise=noise)
    if measurements.dtype != np.uint8:
        pictures = (scene.picture(scene.system(frame).linear_estimate()) for frame in frames)
        ends = np.array([np.percentile(picture, [_PERCENTILE, 100 - _PERCENTILE]) for picture in pictures])
        black, white = float(ends.min()), float(ends.max())
        scene = replace(scene, black=black, white=black + (max(white - black, 1e-3 * abs(white)) or 1))
    if noise is None and measurements[0].noise is None:
        unit = replace(scene, noise=1.0)
        scene = replace(scene, noise=float(np.median([_noise_multiple(unit.system(frame)) for frame in frames])))
    return scene


def _noise_multiple(system: System) -> float:
    """Return how many times the system's stated noise its measurements really have; 0 unless that is plain.

    In quiet blocks, a picture's energy falls from middle to high frequencies, and that of noise does not.
    """
    band = len(system.phi) // 3
    if band < _BAND or system.rate == 1:
        return 0.0
    unit = float(np.median(system.noise))
    expected, axes = scipy.linalg.eigh(system.natural @ system.phi.T, np.diag(system.noise / unit))
    energy = (system.y[0] @ axes) ** 2
    high, middle = energy[:, :band].mean(axis=1), energy[:, band : 2 * band].mean(axis=1)
    activity = energy[:, 2 * band : -band // 2].mean(axis=1)  # other directions, so that choosing biases nothing
    quiet = activity <= np.quantile(activity, _QUIET_SHARE)
    fall = min(expected[:band].mean() / expected[band : 2 * band].mean(), 0.9)
    variance = (high[quiet].mean() - fall * middle[quiet].mean()) / (1 - fall)
    return float(np.sqrt(variance / unit)) if _NOISE_LEVELS[0] ** 2 < variance < _NOISE_LEVELS[1] ** 2 else 0.0
