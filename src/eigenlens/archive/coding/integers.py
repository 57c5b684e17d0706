"""Integer arithmetic that kernels share."""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from eigenlens.jit import helper

typed_intrinsic: Callable[[Any], Any] = intrinsic
int32: Callable[[int], int] = np.int32  # type: ignore[assignment]
"""Wrap a number round to 32 bits. Kernels otherwise reckon in 64."""


@typed_intrinsic
def bit_length(_: Any, value: Any) -> Any:
    """Return the number of bits in a number that is not negative."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.sub(arguments[0].type(64), builder.ctlz(arguments[0], ir.IntType(1)(0)))

    return types.int64(types.int64), generate


@helper
def clamp(value: int, low: int, high: int) -> int:
    """Return the number from `low` to `high` that is nearest to `value`."""
    return min(max(value, low), high)


@helper
def rounded(value: int, shift: int) -> int:
    """Divide by 2 to the power of `shift`, to the nearest whole number."""
    return (value + ((1 << shift) >> 1)) >> shift


@helper
def octaves(value: int, precision: int) -> int:
    """Return log₂ of a positive number, straight between powers of two, with `precision` bits after the point."""
    whole = bit_length(value) - 1
    return ((whole - 1) << precision) + ((value << precision) >> whole)
