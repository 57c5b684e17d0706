"""The three stages of tracking, run one after another over a whole video."""

import numpy as np

from eigenlens.frames import Array, FrameSource
from eigenlens.progress import Progress, reported
from eigenlens.tracking.bodies import SIGHTING
from eigenlens.tracking.calibration import Scene
from eigenlens.tracking.refine import FRAME, refine
from eigenlens.tracking.table import Tracks, tabulate
from eigenlens.tracking.tracker import Tracker


def track_scene(source: FrameSource, scene: Scene, progress: Progress) -> Tracks:
    """Follow the objects of a calibrated scene through `source`, and refine the result."""
    sightings, frames = _follow(source, scene, progress)
    return tabulate(refine(sightings, frames, scene), frames, scene.settings)


def _follow(source: FrameSource, scene: Scene, progress: Progress) -> tuple[Array, Array]:
    tracker, records, frames = Tracker(scene), bytearray(), []
    for frame in reported(source, progress, "tracking", source.count):
        records += tracker.step(frame).tobytes()
        frames.append((frame.index, frame.time, tracker.drift.total))
    return np.frombuffer(records, SIGHTING), np.array(frames, FRAME)
