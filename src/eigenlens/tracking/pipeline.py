"""The three stages of tracking, run one after another over a whole video."""

from functools import partial

import numpy as np

from eigenlens.errors import InputError
from eigenlens.frames import Array, FrameSource
from eigenlens.progress import Progress, reported
from eigenlens.tracking.bodies import SIGHTING
from eigenlens.tracking.calibration import Scene
from eigenlens.tracking.detector import detect
from eigenlens.tracking.follower import Follower
from eigenlens.tracking.picking.picker import Picker
from eigenlens.tracking.picking.tracks import Ballot
from eigenlens.tracking.refine import FRAME, Refined, finished, linked, refine
from eigenlens.tracking.table import Tracks, tabulate


def track_scene(source: FrameSource, scene: Scene, progress: Progress) -> Tracks:
    """Follow the objects of a calibrated scene through `source`, pick among them, and refine the result."""
    picker = Picker(scene.settings)
    sightings, frames = _follow(source, scene, progress)
    seen = linked(sightings, frames, scene)
    if scene.settings.given_masks and not len(seen):
        raise InputError(
            f"{source.name}: the masks of --segment hold no object that lasts; objects must be other than 0"
        )
    ballot = Ballot(picker, seen, source, scene, progress)
    seen = ballot.by_place(finished(ballot.by_looks(seen), frames["index"], scene), frames["index"])
    return tabulate(refine(seen, frames, scene), frames, scene, source.rate, ballot.labels(seen))


def rehearse(source: FrameSource, scene: Scene, progress: Progress) -> Refined:
    """Return the refined sightings of all objects, picked or not."""
    sightings, frames = _follow(source, scene, progress)
    return refine(finished(linked(sightings, frames, scene), frames["index"], scene), frames, scene)


def _follow(source: FrameSource, scene: Scene, progress: Progress) -> tuple[Array, Array]:
    follower, records, frames, drift = Follower(scene), bytearray(), [], 0j
    for detection in reported(source.in_parts(partial(detect, scene)), progress, "tracking", source.count):
        records += follower.step(detection).tobytes()
        drift += detection.shift
        frames.append((detection.frame, detection.time, drift, *detection.pose))
    return np.frombuffer(records, SIGHTING), np.array(frames, FRAME)
