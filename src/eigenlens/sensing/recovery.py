"""Streaming a whole video through a method of recovery, on all cores or many machines."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, pairwise, starmap
from typing import TypeAlias

import numpy as np
from threadpoolctl import threadpool_limits

from eigenlens.frames import Array
from eigenlens.pca.patches import Search
from eigenlens.sensing import groups
from eigenlens.sensing.crew import Crew, Systems
from eigenlens.sensing.measurements import Measurements
from eigenlens.sensing.options import Method
from eigenlens.sensing.published import multihypothesis, spl
from eigenlens.sensing.refinement import Schedule, refined
from eigenlens.sensing.scene import Scene, survey
from eigenlens.workers import LOCAL, Workers

Known: TypeAlias = dict[int, Array]
"""Recovered planes by frame."""

_KEYS = {
    "fast": Schedule(9, 30, 7, Search(stride=7, own_radius=5, radius=5, quota=12, own_quota=31), 3, momentum=0.5),
    "best": Schedule(24, 35, 4, Search(stride=5, own_radius=7, radius=7, quota=12, own_quota=31), 4, momentum=0.4),
}
_KEYS_TOGETHER = 4  # key frames that lend each other patches
_LONGEST_GROUP = 16  # frames; a longer gap between key frames is crossed in stages
_KEY_COPIES, _GROUP_COPIES = 12, {"fast": 3, "best": 9}  # about how many copies of its frames a job holds


def recovered(scene: Scene, method: Method, workers: Workers = LOCAL) -> Iterator[Array]:
    """Yield every frame as a float32 picture on the source's scale."""
    if method in ("spl", "mh"):  # as published, they take no offset from the picture
        scene = replace(scene, black=0.0, white=max(abs(scene.black), abs(scene.white)))
    crew = Crew(scene, workers)
    with threadpool_limits(1):
        if method == "spl":
            frames = _each_alone(crew, range(len(scene.measurements)))
        else:
            frames = _by_hypotheses(crew) if method == "mh" else _by_pca(crew, method)
        yield from map(scene.picture, frames)


def recover_key(measurements: Measurements, frame: int) -> Array:
    """Return one frame, recovered from its own measurements by non-local PCA."""
    scene = survey(measurements, keys=[frame])
    return scene.picture(_keys(scene.system, "fast", [frame])[frame])


def _each_alone(crew: Crew, frames: Iterable[int]) -> Iterator[Array]:
    return crew.results(partial(_alone, crew.systems([frame]), frame) for frame in frames)


def _alone(systems: Systems, frame: int) -> Array:
    return spl(systems(frame))


def _by_hypotheses(crew: Crew) -> Iterator[Array]:
    """Key frames alone, then their neighbours, the key frames again from those, and the rest from both keys."""
    keys, count = crew.scene.measurements.key_frames, len(crew.scene.measurements)

    def again(key: int, spans: tuple[Known, Known]) -> Callable[[], Array]:
        beside = {frame: ends for frame, ends in zip((key - 1, key + 1), spans, strict=True) if 0 <= frame < count}
        return partial(_from_neighbours, crew.systems([key, *beside]), key, beside, spans[0][key])

    first = _spans(zip(keys, _each_alone(crew, keys), strict=True))
    spans = _spans(zip(keys, crew.results(map(again, keys, pairwise(first))), strict=True))
    stretches = zip(pairwise([0, *keys, count]), spans, strict=True)
    frames = ((frame, ends) for limits, ends in stretches for frame in range(*limits))
    return crew.results(partial(_from_keys, crew.systems([frame]), frame, ends) for frame, ends in frames)


def _from_keys(systems: Systems, frame: int, ends: Known) -> Array:
    return ends[frame] if frame in ends else multihypothesis(systems(frame), list(ends.values()))


def _from_neighbours(systems: Systems, key: int, neighbours: dict[int, Known], alone: Array) -> Array:
    beside = [_from_keys(systems, frame, ends) for frame, ends in neighbours.items()]
    return multihypothesis(systems(key), beside) if beside else alone


def _by_pca(crew: Crew, method: Method) -> Iterator[Array]:
    count, keys = len(crew.scene.measurements), crew.scene.measurements.key_frames
    keys = [0, *keys] if keys[0] > _LONGEST_GROUP else keys
    batches = [batch.tolist() for batch in np.array_split(keys, math.ceil(len(keys) / _KEYS_TOGETHER))]
    jobs = (partial(_keys, crew.systems(batch), method, batch) for batch in batches)
    found = crew.results(jobs, _KEYS_TOGETHER, _KEY_COPIES)
    spans = _spans(_bridged(crew.scene, chain.from_iterable(batch.items() for batch in found)))

    def between(place: int, ends: Known) -> Callable[[], list[Array]]:
        first, last = 0 if place == 0 else min(ends), count - 1 if place and len(ends) == 1 else max(ends)
        frames = range(first, last + 1)
        return partial(_group, crew.systems(frames), method, frames, ends)

    longest = min(int(np.diff([0, *keys, count]).max()), _LONGEST_GROUP)
    return _joined(crew.results(starmap(between, enumerate(spans)), longest + 1, _GROUP_COPIES[method]))


def _joined(stretches: Iterator[list[Array]]) -> Iterator[Array]:
    """Chain groups that share their end frames, of which the two estimates are averaged."""
    held = next(stretches)
    for frames in stretches:
        if len(frames) > 1:
            yield from held[:-1]
            held = [(held[-1] + frames[0]) / 2, *frames[1:]] if len(held) > 1 else frames
    yield from held


def _keys(system_of: Systems, method: Method, frames: list[int]) -> Known:
    systems = {place: system_of(frame) for place, frame in enumerate(frames)}
    starts = [system.linear_estimate() for system in systems.values()]
    return dict(zip(frames, refined(starts, systems, [], _KEYS[method]), strict=True))


def _group(systems: Systems, method: Method, frames: range, ends: Known) -> list[Array]:
    known = {frame - frames[0]: planes for frame, planes in ends.items()}
    return (groups.best if method == "best" else groups.fast)(groups.Group(list(map(systems, frames)), known))


def _bridged(scene: Scene, keys: Iterator[tuple[int, Array]]) -> Iterator[tuple[int, Array]]:
    """Add stepping stones where key frames lie far apart, each reached frame by frame from the one before."""
    frame, planes = next(keys)
    for following in chain(keys, [(len(scene.measurements), planes)]):
        yield frame, planes
        while following[0] - frame > _LONGEST_GROUP:
            stone = frame + _LONGEST_GROUP // 2
            frame, planes = stone, _group(scene.system, "fast", range(frame, stone + 1), {frame: planes})[-1]
            yield frame, planes
        frame, planes = following


def _spans(known: Iterable[tuple[int, Array]]) -> Iterator[Known]:
    """Yield the known ends of each stretch: the one before the first known frame, those between, and the last."""
    return (dict(filter(None, ends)) for ends in pairwise(chain([None], known, [None])))
