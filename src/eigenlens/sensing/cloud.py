"""One block's candidates as a cloud of points: in pixels, and under more and more measurements."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import orthogonal_procrustes

from eigenlens.frames import Array
from eigenlens.pca.chunks import Centred
from eigenlens.pca.principal import most_components, principal
from eigenlens.progress import Progress, reported
from eigenlens.sensing.match_blocks import area_at, differences, projected_squares, window_at
from eigenlens.sensing.match_options import CloudOptions
from eigenlens.sensing.matrices import random_rows

_DIMENSIONS = 3
_STAGES = 36  # numbers of measurements, spaced by ratio; close enough for points to glide from one to the next


@dataclass(frozen=True)
class Scene:
    """A video's frame and the one in which its blocks are looked for, each as a number and a grey picture."""

    name: str
    frame: int
    picture: Array
    reference: int
    reference_picture: Array


@dataclass(frozen=True, repr=False)
class Cloud:
    """The candidates hᵢ of one target block x, in row-major order of their positions.

    Attributes
    ----------
    scene
        The two frames.
    left, top, block, window
        The target's top left pixel and side, and how far from it the candidates lie.
    distances
        ‖x − hᵢ‖.
    points
        ``(candidates, 3)``: pᵢ = Pᵀhᵢ, about the mean.
    variance_share
        The share of the candidates' variance that those three components hold.
    counts
        The numbers of measurements at which the projected cloud is given. `count`, from the rate, is among them.
    projected
        ``(counts, candidates, 3)``: qᵢ = QᵀΦhᵢ, turned and scaled to lie as close to `points` as they can.
    agreement
        The Procrustes R² between `points` and each projected cloud.
    picks
        The candidate that is nearest to the target under each projection.
    """

    scene: Scene
    left: int
    top: int
    block: int
    window: int
    distances: Array
    points: Array
    variance_share: float
    count: int
    counts: list[int]
    projected: Array
    agreement: Array
    picks: Array

    @property
    def stage(self) -> int:
        """The place of `count` among `counts`."""
        return self.counts.index(self.count)

    @property
    def best(self) -> int:
        """The candidate that is nearest to the target in pixels."""
        return int(self.distances.argmin())

    @property
    def offsets(self) -> Array:
        """Each candidate's dx and dy from the target."""
        side = 2 * self.window + 1
        return np.indices((side, side))[::-1].reshape(2, -1).T - self.window

    @property
    def target(self) -> Array:
        """The target's pixels."""
        return area_at(self.scene.picture, self.top, self.left, self.block, self.block)

    @property
    def area(self) -> Array:
        """The pixels of the reference that the candidates cover."""
        return window_at(self.scene.reference_picture, self.top, self.left, self.block, self.window)

    def __repr__(self) -> str:
        return (
            f"{len(self.points):,} candidates in frame {self.scene.reference} for the "
            f"{self.block}×{self.block} block at {self.left},{self.top} of frame {self.scene.frame}"
        )


def cloud_of(scene: Scene, left: int, top: int, options: CloudOptions, progress: Progress) -> Cloud:
    """Describe a block's candidates. Φ at M measurements is the first M rows of one square matrix."""
    block, window, count = options.block, options.window, options.count
    rows = random_rows(block**2, block, options.seed, scene.frame, options.rows)
    apart = differences(scene.picture.astype(np.float64), scene.reference_picture, top, left, block, window)
    measured = apart @ rows.T
    points, share = _components(apart)
    counts = sorted({count, *np.geomspace(1, len(rows), _STAGES).round().astype(int).tolist()})
    stages = reported(counts, progress, "projecting", len(counts))
    projected, agreement = zip(*(aligned(_components(measured[:, :m])[0], points) for m in stages), strict=True)
    picks = projected_squares(measured, counts).argmin(axis=0)
    distances = np.linalg.norm(apart, axis=1)
    found = distances, points, share, count, counts, np.array(projected), np.array(agreement), picks
    return Cloud(scene, left, top, block, window, *found)


def _components(vectors: Array) -> tuple[Array, float]:
    """Return three principal components, which are 0 where there are fewer, and their share of the variance."""
    basis = principal(Centred.of(vectors), min(_DIMENSIONS, most_components(vectors.shape)))
    codes, energy = basis.encode(vectors - basis.mean), basis.energy.sum()
    return np.pad(codes, [(0, 0), (0, _DIMENSIONS - basis.count)]), float(basis.scatter.sum() / energy) if energy else 1


def aligned(points: Array, onto: Array) -> tuple[Array, float]:
    """Turn, mirror and scale one centred cloud onto another. Return it with the share of `onto` that it explains.

    Examples
    --------
    >>> moved, agreement = aligned(np.array([[0.0, 2], [0, -2]]), np.array([[1.0, 0], [-1, 0]]))
    >>> moved[:, 0].round(6).tolist(), round(agreement, 6)
    ([1.0, -1.0], 1.0)
    """
    turn, overlap = orthogonal_procrustes(points, onto)
    own, wanted = np.square(points).sum(), np.square(onto).sum()
    scale = overlap / own if own else 0.0
    return scale * points @ turn, float(scale * overlap / wanted) if wanted else 1.0
