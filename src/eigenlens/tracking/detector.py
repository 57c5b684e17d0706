"""The half of the per-frame step that looks at pixels. It knows nothing of tracks, so frames can be shared out."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from eigenlens.errors import InputError
from eigenlens.frames import Array, Frame
from eigenlens.tracking.calibration import Scene
from eigenlens.tracking.drift import Drift, Sweep
from eigenlens.tracking.latent import Latent, Readable
from eigenlens.tracking.options import MAX_OBJECTS
from eigenlens.tracking.patches import Detected, measure_blobs
from eigenlens.tracking.registration import Pose
from eigenlens.tracking.segmenter import Segmented, parts_of

_CRUMB = 0.25  # of the least area; a smaller blob is not even a piece of an object


class Detection(NamedTuple):
    """What a frame shows once its `pose` is undone, and how far the ground has slid since the last, as ``x + iy``."""

    frame: int
    time: float
    found: Detected
    shift: complex
    pose: Pose


def detect(scene: Scene, frames: Iterable[Frame]) -> Iterator[Detection]:
    """Find and measure the blobs in each of some consecutive frames."""
    drift = Sweep() if scene.settings.camera == "moving" else Drift()
    for frame in frames:
        yield detect_in(scene, frame, drift)


def detect_in(scene: Scene, frame: Frame, drift: Drift | Sweep | None = None) -> Detection:
    """Find and measure the blobs in one frame."""
    segmenter = scene.segmenter
    picture = scene.levels.picture_like(segmenter.ground, frame)
    picture, pose = scene.steadier(picture) if scene.steadier else (picture, Pose())
    parts = parts_of(scene.masker(frame, picture), segmenter.arenas) if scene.masker else segmenter(picture)
    if scene.guard:
        picture, parts, pose = scene.guard(picture, parts, segmenter)
    found = _measured(scene, frame, picture, parts)
    return Detection(frame.index, frame.time, found, drift.shift(picture.luma, found.sightings) if drift else 0j, pose)


def detect_latent(scene: Scene, frame: Frame, planes: tuple[Array, Array, Array]) -> Detection:
    """Return what `detect_in` does, converting as little of an RGB frame as need be, into these planes."""
    if scene.masker or scene.steadier or (latent := Latent.of(frame.pixels(), planes)) is None:
        return detect_in(scene, frame)
    return Detection(frame.index, frame.time, _measured(scene, frame, latent, scene.segmenter(latent)), 0j, Pose())


def _measured(scene: Scene, frame: Frame, picture: Readable, parts: Segmented) -> Detected:
    (blobs, runs, exposure), segmenter = parts, scene.segmenter
    if len(blobs) > MAX_OBJECTS:
        _check_crowd(frame, int((blobs["weight"] >= scene.sizes.min_area).sum()))
    least = _CRUMB * scene.sizes.min_area
    return measure_blobs(blobs, runs, least, picture, segmenter.ground, segmenter.margins, exposure)


def in_view(scene: Scene, frame: Frame, pose: Pose) -> Array:
    """Return a frame's RGB bytes, steadied as its `Detection` was."""
    pixels = scene.levels.shown(frame)
    return pixels if pose == Pose() else pose.undone(pixels, pixels)


def _check_crowd(frame: Frame, objects: int) -> None:
    if objects > MAX_OBJECTS:
        raise InputError(
            f"frame {frame.index} shows {objects:,} objects, and the limit is {MAX_OBJECTS:,}; "
            "raise --threshold or --min-area"
        )
