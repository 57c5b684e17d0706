"""The work of coding groups, in tasks that a thread or a worker on another machine can take."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from eigenlens.archive.codec import encode_group
from eigenlens.archive.coding.coded import Coded
from eigenlens.archive.coding.pacing import Budget
from eigenlens.archive.layout import Images, Layout
from eigenlens.frames import Array
from eigenlens.workers import Workers


class _Batch:
    """Reads each image once, however many groups hold tiles of it."""

    def __init__(self, images: Images) -> None:
        self._images, self._read, self._locks = images, dict[int, Array](), dict[int, threading.Lock]()

    def __reduce__(self) -> Any:
        return _Batch, (self._images,)

    def samples(self, layout: Layout) -> Array:
        """Return a group's pieces."""
        form, places = layout.form, range(len(layout.pieces))
        samples = np.empty((len(places), form.height, form.width, form.bands), form.dtype)
        # What another thread is reading is left for last, so that threads share out the reading.
        waiting = [place for place in places if not self._copy(layout, place, samples, wait=False)]
        for place in waiting:
            self._copy(layout, place, samples, wait=True)
        return samples

    def _copy(self, layout: Layout, place: int, samples: Array, wait: bool) -> bool:
        piece = layout.pieces[place]
        lock = self._locks.setdefault(piece.image, threading.Lock())
        if not lock.acquire(wait):
            return False
        try:
            image = self._read[piece.image] if piece.image in self._read else self._images.read(piece.image)
            if image.size > layout.form.samples:
                self._read[piece.image] = image
        finally:
            lock.release()
        samples[place] = image[piece.window(layout.form)]
        return True


@dataclass(frozen=True)
class _Task:
    batch: _Batch
    groups: Sequence[tuple[Layout, Budget | int]]
    thorough: bool

    def run(self) -> list[Coded]:
        return [encode_group(self.batch.samples(layout), goal, self.thorough) for layout, goal in self.groups]


def code_batches(
    images: Images, batches: Iterable[Sequence[tuple[Layout, Budget | int]]], thorough: bool, workers: Workers
) -> Iterator[Coded]:
    """Code the groups of each batch to their goals, and yield them in order."""

    def tasks() -> Iterator[_Task]:
        for groups in batches:
            # Threads share a batch's images. Another process would have to read them again, so it takes all its groups.
            batch, shares = _Batch(images), [groups] if workers.remote else [[group] for group in groups]
            yield from (_Task(batch, share, thorough) for share in shares)

    for coded in workers.map(_Task.run, tasks()):
        yield from coded
