"""How the clouds look, described once for the page, the figure and the animation."""

from typing import NamedTuple

import numpy as np

from eigenlens.frames import Array
from eigenlens.pca.quality import value_range
from eigenlens.sensing.cloud import Cloud


class Side(NamedTuple):
    """One of the two clouds. Its `colours` are evenly spaced, from the farthest candidate to the nearest."""

    title: str
    formula: str
    colours: tuple[str, ...]
    ink: str


SIDES = (
    Side("In pixels", "pᵢ = Pᵀhᵢ", ("#ffffff", "#fdc9b4", "#f4583c", "#c1121f", "#5c0512", "#000000"), "#8f1d22"),
    Side(
        "Under projection", "qᵢ = QᵀΦhᵢ", ("#ffffff", "#cfe6fb", "#6db5f2", "#1f78e0", "#0b45b5", "#06247a"), "#174a9c"
    ),
)


class Stage(NamedTuple):
    """The camera and the set. Lengths are in units of the cloud's reach, and angles in radians."""

    yaw: float = 0.6
    pitch: float = 0.5
    distance: float = 5.0
    view: float = 1.08  # half the width in sight
    lift: float = 0.14  # makes room for the floor
    smallest: float = 0.0095
    largest: float = 0.054
    growth: float = 0.25  # sizes follow this power of the rank, so that in any cloud only the nearest are large
    joined: float = 0.55  # the size of points that are joined, which lets the threads show
    shadow: str = "#3a4763"
    ring: str = "#f5a800"


STAGE = Stage()

_USUAL_POINTS = 961  # the sizes above suit this many; more are drawn smaller
_TOWARD_CAMERA = (-1, -1, 1)
_HEADROOM = 1.5  # a tall cloud is drawn smaller, to stay clear of the captions
_FLOOR_GAP = 0.12
_RINGS, _SPOKES, _RING_POINTS = (0.25, 0.5, 0.75, 1), 12, 73


class Arrangement(NamedTuple):
    """The clouds within the unit sphere, above a floor at the height `floor`. `closeness` runs from 0 to 1."""

    points: Array
    projected: Array
    floor: float
    floor_lines: Array
    closeness: Array
    radii: Array
    threads: Array


def arranged(cloud: Cloud) -> Arrangement:
    """Put the clouds on the stage, with the third component upward, and the best match facing the camera."""
    centre = (cloud.points.min(axis=0) + cloud.points.max(axis=0)) / 2
    both = np.concatenate([cloud.points, cloud.projected[cloud.stage]])
    reach = np.linalg.norm((both - centre) * [1, 1, _HEADROOM], axis=1).max() or 1
    signs = np.where(cloud.points[cloud.best] < 0, -1, 1) * _TOWARD_CAMERA  # a component's sign means nothing
    points, projected = ((each - centre) * signs / reach for each in (cloud.points, cloud.projected))
    closeness = 1 - (cloud.distances - cloud.distances.min()) / (np.ptp(cloud.distances) or 1)
    nearer = np.searchsorted(np.sort(cloud.distances), cloud.distances) / len(points)
    radii = STAGE.largest - (STAGE.largest - STAGE.smallest) * nearer**STAGE.growth
    crowding = max(len(points) / _USUAL_POINTS, 1) ** 0.4
    floor = float(points[:, 2].min() - _FLOOR_GAP)
    return Arrangement(
        points, projected, floor, _floor_lines(floor), closeness, radii / crowding, _threads(2 * cloud.window + 1)
    )


def pictures_of(cloud: Cloud) -> dict[str, tuple[Array, float, float]]:
    """Return the frame, the search window and the target, each with its black and white.

    The last two share the whole range of their own pixels, so that a faint or a very bright block still shows.
    """
    frame, area, target = cloud.scene.reference_picture, cloud.area, cloud.target
    levels = float(min(area.min(), target.min())), float(max(area.max(), target.max()))
    return {"frame": (frame, *value_range(frame[None])), "area": (area, *levels), "target": (target, *levels)}


def _floor_lines(height: float) -> Array:
    """Return rings and spokes, each as a run of points."""
    along = np.linspace(0, 1, _RING_POINTS)
    rings = [radius * np.exp(2j * np.pi * along) for radius in _RINGS]
    spokes = [np.interp(along, [0, 1], [_RINGS[0], 1]) * np.exp(2j * np.pi * step / _SPOKES) for step in range(_SPOKES)]
    lines = np.array(rings + spokes)
    return np.stack([lines.real, lines.imag, np.full(lines.shape, height)], axis=-1)


def _threads(side: int) -> Array:
    """Return the candidates of each row and each column of the window."""
    places = np.arange(side * side).reshape(side, side)
    return np.concatenate([places, places.T])
