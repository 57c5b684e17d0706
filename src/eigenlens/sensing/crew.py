"""Handing the frames of a scene to workers, here or on other machines."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache, partial
from operator import call
from pathlib import Path
from typing import Any, TypeAlias, TypeVar
from uuid import UUID, uuid4

from threadpoolctl import threadpool_limits

from eigenlens.media.arrays import ArrayArchive
from eigenlens.sensing.measurements import Measurements
from eigenlens.sensing.scene import Scene
from eigenlens.sensing.storage import load_measurements
from eigenlens.sensing.system import System
from eigenlens.workers import Workers

R = TypeVar("R")
Systems: TypeAlias = Callable[[int], System]
"""Gives a frame's equations."""

_BYTES_AT_ONCE = 2**31  # for the jobs of one stage, however many cores there are
_BYTES_AWAITED = 2**33  # of a cluster's results, which may all have to wait here for one slow job


@dataclass(frozen=True)
class Crew:
    """The workers that recover one scene."""

    scene: Scene
    workers: Workers
    run: UUID = field(default_factory=uuid4)

    def systems(self, frames: Iterable[int]) -> Systems:
        """Return the way for a job to get these frames' equations: from the file if there is one, or sent along."""
        scene, arrays = self.scene, self.scene.measurements.arrays
        if not self.workers.remote:
            return scene.system
        if isinstance(arrays, ArrayArchive):
            levels = {name: value for name, value in vars(scene).items() if name != "measurements"}
            return partial(_read, arrays.path.absolute(), self.run, levels)
        return {frame: scene.system(frame) for frame in frames}.__getitem__

    def results(self, jobs: Iterable[Callable[[], R]], frames: int = 1, copies: int = 1) -> Iterator[R]:
        """Run jobs that each hold `copies` of `frames` frames, on no more at a time than memory should hold."""
        size = 4 * frames * math.prod(self.scene.measurements.shape[1:])
        if self.workers.remote:
            return self.workers.map(_on_one_core, jobs, max(_BYTES_AWAITED // size, 1))
        return self.workers.map(call, jobs, max(_BYTES_AT_ONCE // (size * copies), 1))


def _on_one_core(job: Callable[[], R]) -> R:
    with threadpool_limits(1):
        return job()


def _read(path: Path, run: UUID, levels: dict[str, Any], frame: int) -> System:
    return Scene(_opened(path, run), **levels).system(frame)


@lru_cache(2)
def _opened(path: Path, run: UUID) -> Measurements:
    """Open a file once in each run and process, since that checks every frame."""
    return load_measurements(path)
