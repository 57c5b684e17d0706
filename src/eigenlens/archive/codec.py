"""One group's samples to bytes and back. docs/archive-coding.md specifies the bytes."""

import struct
from collections.abc import Sequence
from dataclasses import replace
from enum import IntEnum

import numpy as np

from eigenlens.archive.coding import exact, lossy
from eigenlens.archive.coding.choice import code_to_budget, code_within
from eigenlens.archive.coding.coded import Coded
from eigenlens.archive.coding.pacing import Budget
from eigenlens.archive.layout import Layout
from eigenlens.errors import InputError
from eigenlens.frames import Array

_METHOD = struct.Struct("<BB")  # and, where there are eigen-images:
_DICTIONARY = struct.Struct("<II")


class _Method(IntEnum):
    EXACT = 0
    WAVELETS = 1
    WAVELETS_AND_NEIGHBOURS = 2


def encode_group(samples: Array, goal: Budget | int, thorough: bool) -> Coded:
    """Code ``(pieces, height, width, bands)`` samples to a budget of error, or within a tolerance for each."""
    if isinstance(goal, Budget):
        if goal.total >= 1 and goal.each >= 1:
            recipe, coded = code_to_budget(samples, goal, thorough)
            if goal.allows(coded.squared_errors):
                method = _Method.WAVELETS_AND_NEIGHBOURS if recipe.neighbours else _Method.WAVELETS
                head = _METHOD.pack(method, recipe.eigen_images)
                head += _DICTIONARY.pack(coded.image_bytes, coded.weight_bytes) if recipe.eigen_images else b""
                return replace(coded, data=head + coded.data)
        goal = 0  # the budget is finer than the wavelet's rounding
    neighbours, coded = code_within(samples, goal, thorough)
    return replace(coded, data=_METHOD.pack(_Method.EXACT, neighbours) + coded.data)


def decode_group(data: bytes, layout: Layout, members: Sequence[int] | None = None) -> Array:
    """Return a group's pieces, or only those at the places `members`, as ``(pieces, height, width, bands)``."""
    (method, _, _, start), form, count = _head(data), layout.form, len(layout.pieces)
    wanted = np.arange(count) if members is None else np.asarray(members, int)
    pieces = np.empty((len(wanted), form.height, form.width, form.bands), form.dtype)
    decode = exact.decode if method == _Method.EXACT else lossy.decode
    for index, planes in decode(data[start:], count, (form.bands, form.height, form.width), wanted.tolist()):
        for place in np.flatnonzero(wanted == index):
            for band, plane in enumerate(planes):
                pieces[place, :, :, band] = plane
    return pieces


def describe_group(data: bytes) -> tuple[str, dict[str, int]]:
    """Return the name of a group's predictor, and the bytes that each of its parts takes."""
    method, count, (images, weights), _ = _head(data)
    parts = {"eigen-images": images, "weights": weights, "residuals": len(data) - images - weights}
    neighbours = count if method == _Method.EXACT else method == _Method.WAVELETS_AND_NEIGHBOURS
    name = "neighbours" if neighbours else "eigen-images" if count else "none"
    return name, {part: size for part, size in parts.items() if size}


def _head(data: bytes) -> tuple[_Method, int, tuple[int, ...], int]:
    """Return the method, the count of eigen-images or neighbours, the dictionary's sizes, and the head's own."""
    try:
        number, count = _METHOD.unpack_from(data)
        if _Method(number) == _Method.EXACT or not count:
            return _Method(number), count, (0, 0), _METHOD.size
        return _Method(number), count, _DICTIONARY.unpack_from(data, _METHOD.size), _METHOD.size + _DICTIONARY.size
    except (ValueError, struct.error) as error:
        raise InputError("a group is coded in no known way") from error
