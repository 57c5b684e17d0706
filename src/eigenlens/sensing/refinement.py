"""Recovery by non-local PCA: denoising and agreeing with the measurements in turn, as the noise level falls."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from eigenlens.frames import Array
from eigenlens.pca.lanes import SIDE
from eigenlens.pca.patches import Search, similar_patches
from eigenlens.pca.shrinkage import denoised
from eigenlens.sensing.system import System

_DOUBT = 0.6  # the error left in a denoised frame, as a share of the level; noisy measurements are weighed against it


class Schedule(NamedTuple):
    """The course of one refinement. Levels are in grey levels, from a range of 255."""

    rounds: int
    first_level: float
    last_level: float
    search: Search
    regroup: int
    """Rounds between searches."""
    momentum: float
    """The share of a round's change that is added again."""
    feedback: float = 1.0
    """The step of the dual variable."""
    power: float = 0.0
    """See `denoised`."""
    trusted_level: float = 1.0
    """The level in trusted frames, against that in the others."""
    trusted_discount: float = 1.0
    """What distances to trusted frames are multiplied by."""


def refined(frames: list[Array], systems: Mapping[int, System], trusted: list[int], schedule: Schedule) -> list[Array]:
    """Improve the frames at the places in `systems`, by ADMM. The others only lend their patches."""
    if min(frames[0].shape[1:]) < SIDE:
        return frames
    frames, noisy = list(frames), np.stack(frames, axis=1)
    duals = {place: np.zeros_like(frames[place]) for place in systems}
    is_trusted = np.isin(np.arange(len(frames)), trusted)
    shares = np.where(is_trusted, schedule.trusted_level, 1).astype(np.float32)
    discounts = np.where(is_trusted, schedule.trusted_discount, 1).astype(np.float32)
    leaders = [place for place in systems if place not in trusted]
    for step, level in enumerate(np.geomspace(schedule.first_level, schedule.last_level, schedule.rounds).tolist()):
        if step % schedule.regroup == 0:
            groups = similar_patches(
                np.stack([planes[0] for planes in frames]), leaders, discounts, schedule.search, step
            )
        clean = [denoised(video, groups, level * shares, schedule.power) for video in noisy]
        for place, system in systems.items():
            planes = np.stack([video[place] for video in clean])
            fitted = system.corrected(planes - duals[place], _DOUBT * level)
            duals[place] += schedule.feedback * (fitted - planes)
            noisy[:, place] = fitted + duals[place] + schedule.momentum * (fitted - frames[place])
            frames[place] = fitted
    return frames
