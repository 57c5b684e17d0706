"""Smoothing, doubling and warping stacks of integer planes."""

from functools import reduce
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from eigenlens.archive.coding.integers import clamp, rounded, typed_intrinsic
from eigenlens.frames import Array
from eigenlens.jit import inlined, kernel

FLOW_BITS = 6
"""The bits after the point of a displacement."""


def _cubic_weights() -> Array:
    """Return the four weights of cubic convolution with a = -3/4 for each fraction, in 256ths."""
    whole = 1 << FLOW_BITS
    t, rest = np.arange(whole), whole - np.arange(whole)
    outer = [-3 * t * rest * rest, -3 * rest * t * t]
    inner = [4 * whole**3 - 9 * whole * far**2 + 5 * far**3 for far in (t, rest)]
    weights = (np.stack([outer[0], inner[0], inner[1], outer[1]], 1) * 128 // whole**3 + 1) // 2
    weights[:, 1] += 256 - weights.sum(1)
    return weights


_CUBIC, _FRACTION, _RIM = _cubic_weights().astype(np.int32), (1 << FLOW_BITS) - 1, 3


def smoothed(planes: Array, *gaps: int) -> Array:
    """Return planes, as int64, after the filter 1 4 6 4 1 in x and y, once for each gap between its taps."""
    result = planes.astype(np.int64, order="C")
    for gap in gaps or (1,):
        _smooth(result.reshape(-1, *planes.shape[-2:]), gap)
    return result


@kernel
def _smooth(planes: Array, gap: int) -> None:
    height, width = planes.shape[1:]
    line, work = np.empty(width + 4 * gap, np.int64), np.empty((height + 4 * gap) * width, np.int64)
    for number in range(len(planes)):
        plane = planes[number]
        for y in range(height):
            for x in range(width):
                line[np.uint64(x + 2 * gap)] = plane[y, x]
            for x in range(2 * gap):
                line[x], line[x + width + 2 * gap] = plane[y, 0], plane[y, width - 1]
            _five_taps(work, (y + 2 * gap) * width, line, width, gap, 0)
        for y in range(2 * gap):
            for x in range(width):
                work[y * width + x] = work[2 * gap * width + x]
                work[(y + height + 2 * gap) * width + x] = work[(height - 1 + 2 * gap) * width + x]
        _five_taps(plane.reshape(-1), 0, work, height * width, gap * width, 8)


@inlined
def _five_taps(out: Array, start: int, line: Array, count: int, gap: int, shift: int) -> None:
    into, a, b, c, d, e = out[start:], line, line[gap:], line[2 * gap :], line[3 * gap :], line[4 * gap :]
    for x in range(count):
        into[x] = rounded(a[x] + e[x] + 4 * (b[x] + d[x]) + 6 * c[x], shift)


def doubled(planes: Array, height: int, width: int) -> Array:
    """Return planes at twice the size, cut to the one given: old samples at even places, and means between them."""
    result = np.empty((*planes.shape[:-2], height, width), np.int64)
    _double(result.reshape(-1, height, width), planes.astype(np.int64, order="C").reshape(-1, *planes.shape[-2:]))
    return result


@kernel
def _double(out: Array, planes: Array) -> None:
    for number in range(len(planes)):
        plane = planes[number]
        for y in range(out.shape[1]):
            upper, lower = min(y >> 1, len(plane) - 1), min((y + 1) >> 1, len(plane) - 1)
            for x in range(out.shape[2]):
                left, right = min(x >> 1, plane.shape[1] - 1), min((x + 1) >> 1, plane.shape[1] - 1)
                total = plane[upper, left] + plane[upper, right] + plane[lower, left] + plane[lower, right]
                out[number, y, x] = rounded(total, 2)


@kernel
def warped(pictures: Array, flows: Array) -> Array:
    """Return ``(n, planes, height, width)`` pictures, each read at its ``(n, 2, height, width)`` offsets in x, y."""
    out, (height, width) = np.empty_like(pictures), pictures.shape[2:]
    stride, padded = width + 2 * _RIM, np.empty((pictures.shape[1], height + 2 * _RIM, width + 2 * _RIM), np.int32)
    flat, area = padded.reshape(-1), padded[0].size
    for number in range(len(pictures)):
        for plane in range(len(padded)):
            for y in range(padded.shape[1]):
                row = clamp(y - _RIM, 0, height - 1)
                for x in range(width):
                    padded[plane, y, np.uint64(x + _RIM)] = pictures[number, plane, row, x]
                for x in range(_RIM):
                    padded[plane, y, x], padded[plane, y, stride - 1 - x] = (
                        padded[plane, y, _RIM],
                        padded[plane, y, width + _RIM - 1],
                    )
        for y in range(height):
            for x in range(width):
                across, down = flows[number, 0, y, x], flows[number, 1, y, x]
                left, top = clamp(x + (across >> FLOW_BITS), -2, width), clamp(y + (down >> FLOW_BITS), -2, height)
                start = (top + _RIM - 1) * stride + left + _RIM - 1
                for plane in range(len(padded)):
                    total = _weighed(
                        flat, start + plane * area, stride, _CUBIC[across & _FRACTION], _CUBIC[down & _FRACTION]
                    )
                    out[number, plane, y, x] = rounded(total, 16)
    return out


@typed_intrinsic
def _weighed(_: Any, flat: Any, start: Any, stride: Any, across: Any, down: Any) -> Any:
    """Return the weighted sum of 4×4 samples, a row at a time in one register."""
    narrow, wide, index = ir.VectorType(ir.IntType(32), 4), ir.VectorType(ir.IntType(64), 4), ir.IntType(32)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def four(argument: int, place: Any) -> Any:
            data = context.make_array(signature.args[argument])(context, builder, arguments[argument]).data
            return builder.sext(
                builder.load(builder.bitcast(builder.gep(data, [place]), narrow.as_pointer()), align=4), wide
            )

        sums, downs = wide(None), four(4, index(0))
        for row in range(4):
            samples = four(0, builder.add(arguments[1], builder.mul(arguments[2], arguments[2].type(row))))
            sums = builder.add(sums, builder.mul(samples, builder.shuffle_vector(downs, downs, narrow([row] * 4))))
        sums = builder.mul(sums, four(3, index(0)))
        return reduce(builder.add, (builder.extract_element(sums, index(lane)) for lane in range(4)))

    return types.int64(flat, types.intp, types.intp, across, down), generate
