"""The second stage: one frame in, its objects out, with no need of later frames."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from eigenlens.errors import InputError
from eigenlens.frames import Array, Frame
from eigenlens.tracking.bodies import BODY, HABITS
from eigenlens.tracking.calibration import Scene
from eigenlens.tracking.drift import Drift
from eigenlens.tracking.following import advance, assign
from eigenlens.tracking.matching import match_gains
from eigenlens.tracking.options import MAX_OBJECTS
from eigenlens.tracking.patches import View

_FIRST_TURN = 0.2  # radians


class Tracker:
    """Follows the objects of a calibrated scene."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.drift = Drift()
        self._bodies = np.zeros(0, BODY)
        self._habits = np.array([(scene.sizes.max_step / 10, _FIRST_TURN, 0)], HABITS)

    def step(self, frame: Frame) -> Array:
        """Return a `SIGHTING` for each object in the next frame."""
        segmenter, sizes = self.scene.segmenter, self.scene.sizes
        picture = self.scene.levels.picture(frame.planes(segmenter.ground.coloured))
        blobs, runs, exposure = segmenter(picture)
        if len(blobs) > MAX_OBJECTS and np.sum(blobs["weight"] >= sizes.min_area) > MAX_OBJECTS:
            raise InputError(
                f"frame {frame.index} has more than {MAX_OBJECTS:,} objects; raise --threshold or --min-area"
            )
        gains, blob_of = match_gains(self._bodies, blobs, runs, self._habits, sizes)
        assign(self._bodies, gains, *linear_sum_assignment(gains, maximize=True), blob_of)
        view = View(picture, segmenter.ground, segmenter.margins, exposure, blobs, runs)
        self._bodies, sightings = advance(self._bodies, self._habits, view, sizes, frame.index)
        self.drift.update(picture.luma, sightings)
        return sightings
