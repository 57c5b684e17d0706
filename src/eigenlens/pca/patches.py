"""Gathering similar 8×8 patches from across space and time into groups."""

from typing import NamedTuple

import numpy as np

from eigenlens.frames import Array
from eigenlens.jit import helper, kernel
from eigenlens.pca.lanes import ROW, SIDE, load_patch, total

GROUP = ROW
"""The number of patches in a group."""


class Search(NamedTuple):
    """Where a patch's likes are looked for."""

    stride: int
    """The distance between the patches that lead a group."""
    own_radius: int
    """Of the window in the patch's own frame."""
    radius: int
    """Of the window in each other frame, which follows the best match outwards in time."""
    quota: int
    """The most patches that any other frame gives."""
    own_quota: int


def similar_patches(video: Array, leaders: list[int], discounts: Array, search: Search, seed: int) -> Array:
    """Return ``(groups, 32)`` places in the flattened video, each the first pixel of a patch.

    Groups are led by a grid of patches that covers each of the frames `leaders`, and that `seed` shifts. The
    distances to a frame's patches are multiplied by its entry in `discounts`.
    """
    random = np.random.default_rng(seed)
    found = []
    for frame in leaders:
        rows, columns = (_grid(side, search.stride, random) for side in video.shape[1:])
        found.append(np.empty((len(rows), len(columns), GROUP), np.intp))
        _search_frame(
            video,
            frame,
            rows,
            columns,
            discounts,
            search,
            np.empty((2, GROUP), np.float32),
            np.empty(GROUP, np.intp),
            found[-1],
        )
    return np.concatenate([groups.reshape(-1, GROUP) for groups in found])


def _grid(side: int, stride: int, random: np.random.Generator) -> Array:
    return np.unique(np.r_[0, random.integers(stride) : side - SIDE : stride, side - SIDE])


@kernel
def _search_frame(
    video: Array,
    frame: int,
    rows: Array,
    columns: Array,
    discounts: Array,
    search: Search,
    scratch: Array,
    near: Array,
    groups: Array,
) -> None:
    frames, height, width = video.shape
    distances, near_distances = scratch[0], scratch[1]
    for i in range(len(rows)):
        for j in range(len(columns)):
            group, leader = groups[i, j], (frame * height + rows[i]) * width + columns[j]
            for rank in range(GROUP):
                group[rank], distances[rank] = leader, np.inf
            distances[0] = -1
            y, x = rows[i], columns[j]
            for visit in range(frames):  # this frame, the later ones, and then the earlier ones
                other = frame + visit if frame + visit < frames else frames - 1 - visit
                if abs(other - frame) == 1:
                    y, x = rows[i], columns[j]
                radius, quota = (search.radius, search.quota) if visit else (search.own_radius, search.own_quota)
                for rank in range(quota):
                    near_distances[rank] = distances[GROUP - 1]
                y, x = _search_window(
                    video, leader, other, y, x, radius, discounts[other], near_distances[:quota], near
                )
                for rank in range(quota):
                    _insert(distances, group, near_distances[rank], near[rank])


@helper
def _search_window(
    video: Array, leader: int, frame: int, y: int, x: int, radius: int, discount: float, distances: Array, places: Array
) -> tuple[int, int]:
    """Enter the nearest patches about `x`, `y` in a ranking, and return where the very nearest is."""
    _, height, width = video.shape
    target, least, best = load_patch(video, leader, width), np.float32(np.inf), (y, x)
    for row in range(max(y - radius, 0), min(y + radius, height - SIDE) + 1):
        for column in range(max(x - radius, 0), min(x + radius, width - SIDE) + 1):
            place = (frame * height + row) * width + column
            difference = load_patch(video, place, width) - target
            distance = total(difference * difference) * discount
            if distance < least:
                least, best = distance, (row, column)
            if place != leader:
                _insert(distances, places, distance, place)
    return best


@helper
def _insert(distances: Array, places: Array, distance: float, place: int) -> None:
    rank = len(distances) - 1
    if distance < distances[rank]:
        while rank > 0 and distances[rank - 1] > distance:
            distances[rank], places[rank] = distances[rank - 1], places[rank - 1]
            rank -= 1
        distances[rank], places[rank] = distance, place
