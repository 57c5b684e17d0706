"""The PCA methods on one group of frames, whose ends are known already."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from eigenlens.frames import Array
from eigenlens.pca.patches import Search
from eigenlens.sensing.motion import Flow, warped
from eigenlens.sensing.refinement import Schedule, refined
from eigenlens.sensing.system import System
from eigenlens.sensing.tangent import predicted

_QUICK_FLOW, _FINE_FLOW = Flow(finest_scale=1, stride=4, smoothing=3), Flow(finest_scale=0, stride=3, smoothing=5)
_FAST_STEPS, _BEST_STEPS = (2, 3, 5), (3, 3, 6)  # of the solver, after each estimate of the motion
# Known frames are far cleaner than the rest, so groups favour their patches and hardly denoise them.
_ACROSS_TIME = Schedule(
    rounds=20,
    first_level=36,
    last_level=7,
    search=Search(stride=6, own_radius=3, radius=8, quota=6, own_quota=8),
    regroup=5,
    momentum=0.5,
    feedback=1.5,
    power=1,
    trusted_level=0.2,
    trusted_discount=0.1,
)
# Where each frame has its own matrix, still parts are measured anew in every frame, and key frames gain too.
_TOGETHER = _ACROSS_TIME._replace(rounds=16, first_level=12, last_level=3, trusted_level=0.6, trusted_discount=1)


class Group(NamedTuple):
    """Consecutive frames. Those at the places in `known` are recovered: the first, the last, or both."""

    systems: list[System]
    known: dict[int, Array]


def fast(group: Group, steps: tuple[int, ...] = _FAST_STEPS) -> list[Array]:
    """Predict each frame from the nearest that are done, estimating the motion anew from each result."""
    frames = dict(group.known)
    for place, first, second in _order(group):
        estimate = None
        for count in steps:
            if estimate is None:  # motion is taken to be steady
                velocity = _QUICK_FLOW(frames[first], frames[second]) / ((second - first) or np.inf)
                motions = [velocity * (other - place) for other in (first, second)]
            else:
                motions = [_QUICK_FLOW(estimate, frames[other]) for other in (first, second)]
            references = warped(frames[first], motions[0]), warped(frames[second], motions[1])
            estimate = predicted(group.systems[place], *references, count)
            frames[place] = estimate
    return [frames[place] for place in range(len(group.systems))]


def best(group: Group) -> list[Array]:
    """Alternate between prediction along the motion and non-local PCA, and blend them, as their errors differ."""
    known, everything = list(group.known), dict(enumerate(group.systems))
    wanted = {place: system for place, system in everything.items() if place not in known}
    frames = fast(group, _BEST_STEPS)
    if not wanted:
        return frames
    grouped = refined(frames, wanted, known, _ACROSS_TIME)
    frames = _predicted_again(group, _blend(grouped, frames), list(_order(group)))
    frames = _blend(frames, _predicted_again(group, _blend(frames, grouped), _from_neighbours(group)))
    grouped = _blend(frames, grouped)
    grouped = refined(grouped, wanted, known, _ACROSS_TIME)
    # PCA gains more from a higher rate than prediction does.
    frames = _blend(grouped, frames, min(0.27 + 1.8 * min(system.rate for system in group.systems), 0.85))
    if len({system.phi[0].tobytes() for system in group.systems}) > 2:  # key and other frames may differ anyway
        frames = _blend(refined(frames, everything, known, _TOGETHER), frames, 0.8)
    return frames


def _order(group: Group) -> Iterator[tuple[int, int, int]]:
    """Yield each unknown place after its two references: by halving between known ends, else outwards from one."""
    last = len(group.systems) - 1
    if len(group.known) == 2:
        yield from _halved(0, last)
    elif 0 in group.known:
        yield from ((place, place - 1, max(place - 2, 0)) for place in range(1, last + 1))
    else:
        yield from ((place, place + 1, min(place + 2, last)) for place in reversed(range(last)))


def _halved(first: int, last: int) -> Iterator[tuple[int, int, int]]:
    if last - first > 1:
        middle = (first + last) // 2
        yield middle, first, last
        yield from _halved(first, middle)
        yield from _halved(middle, last)


def _from_neighbours(group: Group) -> list[tuple[int, int, int]]:
    last = len(group.systems) - 1
    inwards = sorted(range(last + 1), key=lambda place: min(abs(place - end) for end in group.known))
    return [(place, abs(place - 1), last - abs(last - place - 1)) for place in inwards if place not in group.known]


def _predicted_again(group: Group, guides: list[Array], order: list[tuple[int, int, int]]) -> list[Array]:
    frames = list(guides)
    for place, *others in order:
        first, second = (warped(frames[other], _FINE_FLOW(guides[place], guides[other])) for other in others)
        frames[place] = predicted(group.systems[place], first, second, _BEST_STEPS[-1])
    return frames


def _blend(first: list[Array], second: list[Array], share: float = 0.5) -> list[Array]:
    return [b + share * (a - b) for a, b in zip(first, second, strict=True)]
