"""Whether the camera is fixed, shakes or travels, and the steadying of one that shakes."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice, pairwise

import cv2
import numpy as np

from eigenlens.tracking.exposure import equalised
from eigenlens.tracking.levels import Picture
from eigenlens.tracking.options import Camera
from eigenlens.tracking.registration import Pose, View
from eigenlens.tracking.samples import Samples, some_of

_TREMBLE, _JOLT = 1.5, 9.0  # pixels that the margins beside edges absorb: on any ground, and on one with few edges
_UPSET, _MANY_EDGES = 15, 0.005  # byte levels, and the share of the picture that shake changes by that much
_MOST_SHAKE = 0.1  # of the picture's shorter side
_QUICK_LOOK, _CLOSE_LOOK = 7, 15  # samples
_MOSTLY = 0.8  # the share of samples whose pose must be found, for frames to be steadied
_BURST = 8  # frames
_FAINT = 0.2  # of the objects' contrast


@dataclass(frozen=True)
class Steadier:
    """Brings each frame to one `view`. What a frame doesn't show of that is taken from `ground`."""

    view: View
    ground: Picture

    def __call__(self, picture: Picture) -> tuple[Picture, Pose]:
        """Return a steadied picture, and the pose that was undone."""
        return self.undo(picture, self.view.pose_in(View.of(picture.luma)))

    def undo(self, picture: Picture, pose: Pose | None) -> tuple[Picture, Pose]:
        """Do the same for a pose that is already found. One that is too slight to matter is left."""
        if pose is None or pose.reach(picture.luma.shape) < _TREMBLE / 4:
            return picture, Pose()
        (ground,) = equalised([self.ground], picture)
        return Picture.of(*map(pose.undone, picture.planes, ground.planes, (1, 2, 2))), pose


def watch_camera(samples: Samples, stated: Camera | None) -> tuple[Camera, Steadier | None]:
    """Tell what the camera does, unless that is stated. One that shakes comes with its steadier."""
    pictures, shape = samples.pictures, samples.pictures[0].luma.shape
    if stated in ("fixed", "moving") or len(pictures) < 2:
        return stated or "fixed", None
    first, *others = (View.of(picture.luma) for picture in some_of(pictures, _QUICK_LOOK))
    if not stated and all(first.stays_in(other) for other in others):
        return "fixed", None

    pictures = some_of(pictures, _CLOSE_LOOK)
    views = [View.of(picture.luma) for picture in pictures]
    poses = {place: pose for place, view in enumerate(views) if (pose := views[len(views) // 2].motion_to(view))}
    found = len(poses) >= _MOSTLY * len(views)
    if not (found or stated):
        return "moving" if _travels(samples, views) else "fixed", None
    apart = np.array([[one.reach(shape, other) for other in poses.values()] for one in poses.values()] or [[0]])
    central = int(apart.sum(axis=1).argmin())
    usual, reaches = [*poses, 0][central], apart[central]
    if not stated and reaches.max() > _MOST_SHAKE * min(shape):
        return "moving", None
    steadier = Steadier(views[usual], pictures[usual])
    shaken = stated or reaches.max() > _JOLT or (np.quantile(reaches, 0.75) > _TREMBLE and _helps(steadier, pictures))
    return ("shaky", steadier) if shaken else ("fixed", None)


def _helps(steadier: Steadier, pictures: list[Picture]) -> bool:
    """Return whether steadying, which takes several times as long as tracking, calms a fair part of the picture."""

    def upset(picture: Picture) -> float:
        return float(np.mean(cv2.absdiff(picture.luma, steadier.ground.luma) > _UPSET))

    some = equalised(some_of(pictures, _QUICK_LOOK), steadier.ground)
    return bool(np.mean([upset(picture) - upset(steadier(picture)[0]) for picture in some]) > _MANY_EDGES)


def is_plain(pictures: list[Picture]) -> bool:
    """Return whether the ground is so nearly of one shade, beside the objects' contrast, that it may slide unheeded."""
    lumas = [picture.luma[::3, ::3] for picture in some_of(pictures, _QUICK_LOOK)]
    ground, objects = np.quantile(np.abs(np.array(lumas, np.float32) - np.median(lumas)), [0.93, 0.999])
    return bool(ground < _FAINT * objects)


def _travels(samples: Samples, views: list[View]) -> bool:
    """Return whether the ground is seen to move between neighbouring samples or, where they can't tell, frames."""
    shape = samples.pictures[0].luma.shape

    def reaches(series: Iterable[View]) -> list[float]:
        poses = (one.motion_to(other) for one, other in pairwise(series))
        return [pose.reach(shape) if pose else np.nan for pose in poses]

    between = np.array(reaches(views))
    if np.sum(between > _TREMBLE) >= max(0.1 * len(between), 1):
        return True
    if np.isnan(between).mean() < 1 - _MOSTLY:
        return False
    lost = some_of(samples.frames, len(views))[np.isnan(between).argmax() + bool(np.isfinite(between[0]))].index
    frames = islice((frame for frame in samples.source if frame.index >= lost), _BURST)
    burst = reaches(View.of(samples.levels.picture(frame.planes(colour=False)).luma) for frame in frames)
    return bool(np.sum(np.array(burst) > _TREMBLE / 2) > _BURST / 2)
