"""The three stages of tracking, run one after another over a whole video."""

from functools import partial

import numpy as np

from eigenlens.frames import Array, FrameSource
from eigenlens.progress import Progress, reported
from eigenlens.tracking.bodies import SIGHTING
from eigenlens.tracking.calibration import Scene
from eigenlens.tracking.detector import detect
from eigenlens.tracking.follower import Follower
from eigenlens.tracking.refine import FRAME, refine
from eigenlens.tracking.table import Tracks, tabulate


def track_scene(source: FrameSource, scene: Scene, progress: Progress) -> Tracks:
    """Follow the objects of a calibrated scene through `source`, and refine the result."""
    sightings, frames = _follow(source, scene, progress)
    return tabulate(refine(sightings, frames, scene), frames, scene.settings, source.rate)


def _follow(source: FrameSource, scene: Scene, progress: Progress) -> tuple[Array, Array]:
    follower, records, frames, drift = Follower(scene), bytearray(), [], 0j
    for detection in reported(source.in_parts(partial(detect, scene)), progress, "tracking", source.count):
        records += follower.step(detection).tobytes()
        drift += detection.shift
        frames.append((detection.frame, detection.time, drift))
    return np.frombuffer(records, SIGHTING), np.array(frames, FRAME)
