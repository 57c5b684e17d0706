"""The second stage: one frame's blobs in, its objects out, with no need of later frames."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from eigenlens.frames import Array
from eigenlens.tracking.bodies import BODY, HABITS
from eigenlens.tracking.calibration import Scene
from eigenlens.tracking.detector import Detection
from eigenlens.tracking.following import advance
from eigenlens.tracking.matching import assign, match_gains

_FIRST_TURN = 0.2  # radians


class Follower:
    """Carries identities from each frame to the next."""

    def __init__(self, scene: Scene) -> None:
        self.sizes, self.outline = scene.sizes, scene.outline
        self._bodies = np.zeros(0, BODY)
        self._habits = np.array([(self.sizes.max_step / 10, _FIRST_TURN, 0)], HABITS)

    def step(self, detection: Detection) -> Array:
        """Return a `SIGHTING` for each object in the next frame."""
        found = detection.found
        gains, blob_of = match_gains(self._bodies, found.blobs, found.runs, self._habits, self.sizes)
        rows, seats = linear_sum_assignment(gains, maximize=True)
        assign(self._bodies, gains, rows, seats, blob_of)
        self._bodies, sightings = advance(self._bodies, self._habits, found, self.sizes, self.outline, detection.frame)
        return sightings
