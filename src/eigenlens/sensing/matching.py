"""Matching frames in their references, and predicting them from the matches."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

import cv2
import numpy as np

from eigenlens.frames import Array, Frame
from eigenlens.sensing.blocks import covered, from_blocks, grid_of, to_blocks
from eigenlens.sensing.match_blocks import corners_of
from eigenlens.sensing.match_options import MatchOptions
from eigenlens.sensing.match_search import Overhang, Search
from eigenlens.sensing.match_subpixel import blocks_at
from eigenlens.sensing.matrices import random_rows
from eigenlens.sensing.measuring import brightness
from eigenlens.threads import thread_map


class Reference(NamedTuple):
    """A frame in which blocks are looked for."""

    frame: int
    picture: Array


class Vectors(NamedTuple):
    """Each block's nearest candidates: their ``(blocks, top)`` frames, their dy and dx, and their distances."""

    references: Array
    offsets: Array
    distances: Array


class Matched(NamedTuple):
    """One frame and its prediction. A frame that only serves as a reference has no vectors, and predicts itself.

    `error` is the prediction's mean squared error, where the frame's pixels are known.
    """

    frame: int
    time: float
    predicted: Array
    vectors: Vectors | None = None
    error: float | None = None


def matches_in_video(frames: Iterable[Frame], options: MatchOptions) -> Iterator[Matched]:
    """Measure each frame's brightness, and match it in the true frame before it."""

    def work(job: tuple[int, tuple[Matched, Matched]]) -> Matched:
        place, (before, now) = job
        block, picture = options.block, now.predicted
        phi = matrix_for(place, options.count, options)
        y = to_blocks(covered(brightness(picture), block), block).astype(np.float64) @ phi.T
        vectors, predicted = match_frame([Reference(before.frame, before.predicted)], y, phi, options, "edge")
        error = cv2.norm(predicted, picture.astype(np.float32), cv2.NORM_L2SQR) / picture.size
        return Matched(now.frame, now.time, predicted, vectors, error)

    unmatched = (Matched(frame.index, frame.time, frame.pixels()) for frame in frames)
    first = next(unmatched)
    yield first
    yield from thread_map(work, enumerate(pairwise(chain([first], unmatched)), 1))


def matrix_for(place: int, count: int, options: MatchOptions) -> Array:
    """Return the first rows of the matrix that `measure` would use for the frame at this place in a stretch."""
    return random_rows(count, options.block, options.seed, 0 if options.same_matrix else place, options.rows)


def match_frame(
    references: Sequence[Reference], y: Array, phi: Array, options: MatchOptions, overhang: Overhang
) -> tuple[Vectors, Array]:
    """Rank the candidates of all references together, and predict the frame from the best."""
    search = Search(options.window, options.top, options.subpixel)
    found = [search.run(brightness(reference.picture), y, phi, overhang) for reference in references]
    offsets, distances = (np.concatenate(parts, axis=1) for parts in zip(*found, strict=True))
    order = np.argsort(distances, axis=1, kind="stable")[:, : options.top]
    chosen = np.arange(len(order))[:, None], order
    numbers = np.array([reference.frame for reference in references])
    vectors = Vectors(numbers[order // options.top], offsets[chosen], distances[chosen])
    return vectors, _predicted(references, vectors, math.isqrt(phi.shape[1]))


def _predicted(references: Sequence[Reference], vectors: Vectors, block: int) -> Array:
    shape = height, width, *_ = references[0].picture.shape
    places = corners_of(shape, block) + vectors.offsets[:, 0]
    blocks = np.empty((*(shape[2:] or [1]), len(places), block**2), np.float32)
    for frame, picture in references:
        own = vectors.references[:, 0] == frame
        planes = np.moveaxis(np.atleast_3d(picture), 2, 0).astype(np.float32, order="C")
        blocks[:, own] = [blocks_at(plane, places[own], block) for plane in planes]
    return cv2.merge(list(from_blocks(blocks, grid_of(height, width, block))[:, :height, :width]))
