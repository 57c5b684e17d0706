"""Frames in which a camera that is fixed in all the samples was knocked or swung away."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eigenlens.tracking.camera import Steadier
from eigenlens.tracking.census import Census
from eigenlens.tracking.levels import Picture
from eigenlens.tracking.registration import Pose, View
from eigenlens.tracking.segmenter import Segmented, Segmenter

_SURGE, _BUSY = 2.0, 0.8  # a frame is suspect with this many times the foreground of that quantile of the samples
_LEAST_SURGE = 0.001  # of the picture
_EXPLAINED = 0.6  # the most of a surge that is left once the right pose is undone
_SWAMPED = 0.1  # of the picture
_UPSET, _WIDELY = 15, 0.03  # byte levels, and the share of a sample that must differ by that much to be suspect
_GLANCE = 60  # rows that are compared

JOLT = 4
"""The pixels by which a camera may be knocked and still be taken for fixed."""


def without_jolted(pictures: list[Picture], usual: list[Picture]) -> list[Picture]:
    """Leave out the pictures in which the camera points elsewhere than in most of the `usual`, all equally exposed."""
    step = len(usual[0].luma) // _GLANCE + 1
    known, seen = (np.array([one.luma[::step, ::step] for one in some], np.int16) for some in (usual, pictures))
    ground = np.median(known, axis=0)
    calm, upset = ((np.abs(lumas - ground) > _UPSET).mean(axis=(1, 2)) for lumas in (known, seen))
    suspects = upset > _SURGE * np.median(calm) + _WIDELY
    if not suspects.any():
        return pictures
    view = View.of(usual[calm.argmin()].luma)

    def jolted(picture: Picture) -> bool:
        pose = view.motion_to(View.of(picture.luma))
        return view.has_landmarks if pose is None else pose.reach(picture.luma.shape) > JOLT

    return [picture for picture, suspect in zip(pictures, suspects, strict=True) if not (suspect and jolted(picture))]


@dataclass(frozen=True)
class JoltGuard:
    """Takes a second look at the frames with more foreground than `most`, and so costs the others nothing."""

    ground: Picture
    most: float

    @classmethod
    def of(cls, census: Census) -> "JoltGuard":
        """Learn from the samples how much foreground is usual."""
        ground, busy = census.segmenter.ground, np.quantile(census.by_sample(census.areas), _BUSY)
        return cls(ground, float(_SURGE * busy + _LEAST_SURGE * ground.luma.size))

    def __call__(self, picture: Picture, parts: Segmented, segmenter: Segmenter) -> tuple[Picture, Segmented, Pose]:
        """Return a frame and its parts, steadied if that explains a surge. Where the ground is lost there are none."""
        area = parts.blobs["weight"].sum()
        if area <= self.most:
            return picture, parts, Pose()
        pose = self._steadier.view.pose_in(View.of(picture.luma))
        if pose is None and area > _SWAMPED * picture.luma.size and self._steadier.view.has_landmarks:
            return picture, parts._replace(blobs=parts.blobs[:0], runs=parts.runs[:0]), Pose()
        steadied, pose = self._steadier.undo(picture, pose)
        if pose != Pose() and (calmer := segmenter(steadied)).blobs["weight"].sum() < _EXPLAINED * area:
            return steadied, calmer, pose
        return picture, parts, Pose()

    @cached_property
    def _steadier(self) -> Steadier:
        return Steadier(View.of(self.ground.luma), self.ground)
