"""Sorting images into batches of their like, and cutting each batch into groups."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise, product

import numpy as np

from eigenlens.archive.layout import MOST_BANDS, MOST_PIECES, MOST_SAMPLES, Form, Layout, Piece
from eigenlens.frames import Array

_MOST_TILE = 1 << 21  # samples; larger pieces would leave a group too few to learn from
_MOST_BATCH = 150_000_000  # samples; they are held in memory together, and all decoded to extract the last image
_MOST_CHAINED = 2048  # the search for an order takes the square of this
_ALIKE = 0.8  # the correlation of thumbnails at which large images are worth tying to each other
_GOOD_ENOUGH = 1.1  # the given order stays if it is within this of the best found, since it costs nothing to store


def batches(forms: Sequence[Form], thumbnails: Sequence[Array]) -> Iterator[list[Layout]]:
    """Yield the groups of each batch. A batch's groups hold all of its images and nothing else."""
    by_form = defaultdict(list)
    for index, form in enumerate(forms):
        by_form[form].append(index)
    for form, indices in by_form.items():
        looks = np.array([thumbnails[index].mean(0) for index in indices])
        order = chain(looks)
        for run in np.split(order, _changes_of_scene(looks[order]) if form.samples > _tile_samples(form) else []):
            for part in np.array_split(run, math.ceil(len(run) / _batch_size(form))):
                members = [indices[place] for place in part]
                yield list(_groups(form, members, thumbnails[members[0]]))


def chain(looks: Array) -> Array:
    """Return an order of the rows in which each is like the one before.

    Examples
    --------
    >>> chain(np.array([[0.0], [9], [1], [8], [2]])).tolist()
    [1, 3, 4, 2, 0]
    """
    centred = looks - looks.mean(0)
    found = _halves_chained(centred) if len(looks) > _MOST_CHAINED else _nearest_first(centred)
    given, best = (np.linalg.norm(np.diff(rows, axis=0), axis=1).sum() for rows in (looks, looks[found]))
    return np.arange(len(looks)) if given <= _GOOD_ENOUGH * best else found


def _halves_chained(centred: Array) -> Array:
    along = centred[:, 0]
    for _ in range(4):  # power iteration, toward the first principal component
        along = centred @ (along @ centred)
        along /= np.abs(along).max() + 1e-9
    return np.concatenate([half[chain(centred[half])] for half in np.array_split(np.argsort(along, kind="stable"), 2)])


def _nearest_first(centred: Array) -> Array:
    products = centred.astype(np.float64) @ centred.T
    sizes, order = products.diagonal().copy(), []
    last = int(sizes.argmax())  # a line of pictures is best walked from an end
    for _ in centred:
        order.append(last)
        sizes[last] = np.inf
        last = int((sizes - 2 * products[last]).argmin())
    return np.array(order)


def _changes_of_scene(looks: Array) -> list[int]:
    centred = looks - looks.mean(1, keepdims=True)
    sizes = np.linalg.norm(centred, axis=1)
    return (np.flatnonzero((centred[1:] * centred[:-1]).sum(1) < _ALIKE * sizes[1:] * sizes[:-1]) + 1).tolist()


def _tile_samples(form: Form) -> int:
    return _MOST_TILE // 2 if form.bands == 1 or form.bands > MOST_BANDS else _MOST_TILE


def _batch_size(form: Form) -> int:
    pieces, samples = (
        (form.bands, form.samples) if form.bands > MOST_BANDS else (1, min(form.samples, _tile_samples(form)))
    )
    return max(min(MOST_PIECES // pieces, MOST_SAMPLES // samples, _MOST_BATCH // form.samples), 1)


def _groups(form: Form, members: list[int], thumbnails: Array) -> Iterator[Layout]:
    depth, bands = (1, chain(thumbnails).tolist()) if form.bands > MOST_BANDS else (form.bands, [0])
    layers = list(product(members, bands))
    for part in np.array_split(layers, math.ceil(len(layers) / MOST_PIECES)):
        rows, columns = _tiling(form, min(_tile_samples(form), MOST_SAMPLES // len(part)) // depth)
        for (top, bottom), (left, right) in product(pairwise(rows), pairwise(columns)):
            pieces = tuple(Piece(image, top, left, band) for image, band in part.tolist())
            yield Layout(form._replace(height=bottom - top, width=right - left, bands=depth), pieces)


def _tiling(form: Form, most_pixels: int) -> tuple[list[int], list[int]]:
    """Return the edges of the rows and columns of tiles: few, equal and about square."""
    if form.height * form.width <= most_pixels:
        return [0, form.height], [0, form.width]
    columns = math.ceil(form.width / max(math.isqrt(most_pixels), most_pixels // form.height))
    rows = math.ceil(form.height / (most_pixels // math.ceil(form.width / columns)))
    return [form.height * row // rows for row in range(rows + 1)], [
        form.width * n // columns for n in range(columns + 1)
    ]
