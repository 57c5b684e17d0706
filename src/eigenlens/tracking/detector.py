"""The half of the per-frame step that looks at pixels. It knows nothing of tracks, so frames can be shared out."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from eigenlens.errors import InputError
from eigenlens.frames import Frame
from eigenlens.tracking.calibration import Scene
from eigenlens.tracking.drift import Drift
from eigenlens.tracking.options import MAX_OBJECTS
from eigenlens.tracking.patches import Detected, measure_blobs

_CRUMB = 0.25  # of the least area; a smaller blob is not even a piece of an object


class Detection(NamedTuple):
    """What one frame shows, and how far the ground has slid since the frame before, as ``x + iy``."""

    frame: int
    time: float
    found: Detected
    shift: complex


def detect(scene: Scene, frames: Iterable[Frame]) -> Iterator[Detection]:
    """Find and measure the blobs in each of some consecutive frames."""
    segmenter, drift = scene.segmenter, Drift()
    for frame in frames:
        picture = scene.levels.picture_like(segmenter.ground, frame)
        blobs, runs, exposure = segmenter(picture)
        if len(blobs) > MAX_OBJECTS:
            _check_crowd(frame, int((blobs["weight"] >= scene.sizes.min_area).sum()))
        least = _CRUMB * scene.sizes.min_area
        found = measure_blobs(blobs, runs, least, picture, segmenter.ground, segmenter.margins, exposure)
        yield Detection(frame.index, frame.time, found, drift.shift(picture.luma, found.sightings))


def _check_crowd(frame: Frame, objects: int) -> None:
    if objects > MAX_OBJECTS:
        raise InputError(
            f"frame {frame.index} shows {objects:,} objects, and the limit is {MAX_OBJECTS:,}; "
            "raise --threshold or --min-area"
        )
