"""Streaming a whole video through a method of recovery, on all cores."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice, pairwise
from typing import TypeAlias, TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

from eigenlens.frames import Array
from eigenlens.pca.patches import Search
from eigenlens.sensing import groups
from eigenlens.sensing.measurements import Measurements
from eigenlens.sensing.options import Method
from eigenlens.sensing.published import multihypothesis, spl
from eigenlens.sensing.refinement import Schedule, refined
from eigenlens.sensing.scene import Scene, survey
from eigenlens.threads import thread_map

T = TypeVar("T")
R = TypeVar("R")
Known: TypeAlias = dict[int, Array]
"""Recovered planes by frame."""

_KEYS = {
    "fast": Schedule(9, 30, 7, Search(stride=7, own_radius=5, radius=5, quota=12, own_quota=31), 3, momentum=0.5),
    "best": Schedule(24, 35, 4, Search(stride=5, own_radius=7, radius=7, quota=12, own_quota=31), 4, momentum=0.4),
}
_KEYS_TOGETHER = 4  # key frames that lend each other patches
_LONGEST_GROUP = 16  # frames; a longer gap between key frames is crossed in stages
_BYTES_AT_ONCE = 2**31  # for the jobs of one stage, however many cores there are
_KEY_COPIES, _GROUP_COPIES = 12, {"fast": 3, "best": 9}  # about how many copies of its frames a job holds


def recovered(scene: Scene, method: Method) -> Iterator[Array]:
    """Yield every frame as a float32 picture on the source's scale."""
    if method in ("spl", "mh"):  # as published, they take no offset from the picture
        scene = replace(scene, black=0.0, white=max(abs(scene.black), abs(scene.white)))
    with threadpool_limits(1):
        if method == "spl":
            frames: Iterator[Array] = thread_map(partial(_alone, scene), range(len(scene.measurements)))
        else:
            frames = _by_hypotheses(scene) if method == "mh" else _by_pca(scene, method)
        yield from map(scene.picture, frames)


def recover_key(measurements: Measurements, frame: int) -> Array:
    """Return one frame, recovered from its own measurements by non-local PCA."""
    scene = survey(measurements, keys=[frame])
    return scene.picture(_keys(scene, "fast", [frame])[frame])


def _alone(scene: Scene, frame: int) -> Array:
    return spl(scene.system(frame))


def _by_hypotheses(scene: Scene) -> Iterator[Array]:
    """Key frames alone, then their neighbours, the key frames again from those, and the rest from both keys."""
    keys, count = scene.measurements.key_frames, len(scene.measurements)

    def from_keys(job: tuple[int, Known]) -> Array:
        frame, ends = job
        return ends[frame] if frame in ends else multihypothesis(scene.system(frame), list(ends.values()))

    def again(job: tuple[int, tuple[Known, Known]]) -> tuple[int, Array]:
        key, spans = job
        beside = [from_keys(near) for near in zip((key - 1, key + 1), spans, strict=True) if 0 <= near[0] < count]
        return key, multihypothesis(scene.system(key), beside) if beside else spans[0][key]

    first = zip(keys, thread_map(partial(_alone, scene), keys), strict=True)
    spans = _spans(thread_map(again, zip(keys, pairwise(_spans(first)), strict=True)))
    stretches = zip(pairwise([0, *keys, count]), spans, strict=True)
    return thread_map(from_keys, ((frame, ends) for limits, ends in stretches for frame in range(*limits)))


def _by_pca(scene: Scene, method: Method) -> Iterator[Array]:
    count, keys = len(scene.measurements), scene.measurements.key_frames
    keys = [0, *keys] if keys[0] > _LONGEST_GROUP else keys
    batches = [batch.tolist() for batch in np.array_split(keys, math.ceil(len(keys) / _KEYS_TOGETHER))]
    found = _bounded_map(partial(_keys, scene, method), batches, scene, _KEYS_TOGETHER * _KEY_COPIES)
    spans = _spans(_bridged(scene, chain.from_iterable(batch.items() for batch in found)))

    def between(job: tuple[int, Known]) -> list[Array]:
        place, ends = job
        first, last = 0 if place == 0 else min(ends), count - 1 if place and len(ends) == 1 else max(ends)
        return (groups.best if method == "best" else groups.fast)(_group(scene, first, last, ends))

    longest = min(int(np.diff([0, *keys, count]).max()), _LONGEST_GROUP)
    return _joined(_bounded_map(between, enumerate(spans), scene, (longest + 1) * _GROUP_COPIES[method]))


def _joined(stretches: Iterator[list[Array]]) -> Iterator[Array]:
    """Chain groups that share their end frames, of which the two estimates are averaged."""
    held = next(stretches)
    for frames in stretches:
        if len(frames) > 1:
            yield from held[:-1]
            held = [(held[-1] + frames[0]) / 2, *frames[1:]] if len(held) > 1 else frames
    yield from held


def _keys(scene: Scene, method: Method, frames: list[int]) -> Known:
    systems = {place: scene.system(frame) for place, frame in enumerate(frames)}
    starts = [system.linear_estimate() for system in systems.values()]
    return dict(zip(frames, refined(starts, systems, [], _KEYS[method]), strict=True))


def _group(scene: Scene, first: int, last: int, ends: Known) -> groups.Group:
    systems = [scene.system(frame) for frame in range(first, last + 1)]
    return groups.Group(systems, {frame - first: planes for frame, planes in ends.items()})


def _bridged(scene: Scene, keys: Iterator[tuple[int, Array]]) -> Iterator[tuple[int, Array]]:
    """Add stepping stones where key frames lie far apart, each reached frame by frame from the one before."""
    frame, planes = next(keys)
    for following in chain(keys, [(len(scene.measurements), planes)]):
        yield frame, planes
        while following[0] - frame > _LONGEST_GROUP:
            stone = frame + _LONGEST_GROUP // 2
            frame, planes = stone, groups.fast(_group(scene, frame, stone, {frame: planes}))[-1]
            yield frame, planes
        frame, planes = following


def _spans(known: Iterable[tuple[int, Array]]) -> Iterator[Known]:
    """Yield the known ends of each stretch: the one before the first known frame, those between, and the last."""
    return (dict(filter(None, ends)) for ends in pairwise(chain([None], known, [None])))


def _bounded_map(work: Callable[[T], R], jobs: Iterable[T], scene: Scene, frames: int) -> Iterator[R]:
    """Map on all cores, but only over as many jobs of `frames` frames at a time as memory should hold."""
    most, rest = max(_BYTES_AT_ONCE // (4 * frames * math.prod(scene.measurements.shape[1:])), 1), iter(jobs)
    for job in rest:
        yield from thread_map(work, chain([job], islice(rest, most - 1)))
