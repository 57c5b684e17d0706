"""Short vectors of float32 that kernels hold in registers: a row of 32 numbers, or a whole 8×8 patch.

numba leaves loops this short as scalar code. Here they are LLVM's own vectors, which it splits into whatever
registers the processor has. They add, subtract and multiply, with each other or with a number on the right.
Arrays must be contiguous float32, places count from an array's first element, and nothing is checked for bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, overload, register_model

ROW = 32
SIDE = 8

_FLAGS = ("reassoc", "contract", "nsz")
_INDEX = ir.IntType(32)
_intrinsic: Callable[[Any], Any] = intrinsic


class Lanes(types.Type):
    """numba's type for `count` floats."""

    def __init__(self, count: int) -> None:
        self.count = count
        super().__init__(f"Lanes({count})")


@register_model(Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(ir.FloatType(), lanes.count))


def _address(context: Any, builder: Any, kind: Any, array: Any, place: Any, count: int) -> Any:
    start = builder.gep(context.make_array(kind)(context, builder, array).data, [place])
    return builder.bitcast(start, ir.VectorType(ir.FloatType(), count).as_pointer())


def _patch_rows(context: Any, builder: Any, signature: Any, arguments: Any) -> list[Any]:
    array, place, stride = arguments[:3]
    places = [builder.add(place, builder.mul(stride, stride.type(row))) for row in range(SIDE)]
    return [_address(context, builder, signature.args[0], array, place, SIDE) for place in places]


def _picked(builder: Any, first: Any, second: Any, lanes: Any) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(_INDEX, len(lanes)), list(lanes)))


@_intrinsic
def load_row(_: Any, array: Any, place: Any) -> Any:
    """Return the 32 numbers from `place` on."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, array, arguments[0], arguments[1], ROW), align=4)

    return Lanes(ROW)(array, types.intp), generate


@_intrinsic
def load_patch(_: Any, array: Any, place: Any, stride: Any) -> Any:
    """Return the patch whose first pixel is at `place`, and whose rows lie `stride` apart."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        parts = [builder.load(row, align=4) for row in _patch_rows(context, builder, signature, arguments)]
        while len(parts) > 1:
            both = range(2 * parts[0].type.count)
            parts = [
                _picked(builder, first, second, both) for first, second in zip(parts[::2], parts[1::2], strict=True)
            ]
        return parts[0]

    return Lanes(SIDE * SIDE)(array, types.intp, types.intp), generate


@_intrinsic
def store(_: Any, array: Any, place: Any, lanes: Any) -> Any:
    """Write a row or a patch as consecutive numbers."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, array, arguments[0], arguments[1], lanes.count), align=4)

    return types.none(array, types.intp, lanes), generate


@_intrinsic
def add_patch(_: Any, array: Any, place: Any, stride: Any, lanes: Any) -> Any:
    """Add a patch onto the pixels that `load_patch` would read."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        for number, row in enumerate(_patch_rows(context, builder, signature, arguments)):
            part = _picked(builder, arguments[3], arguments[3], range(number * SIDE, (number + 1) * SIDE))
            builder.store(builder.fadd(builder.load(row, align=4), part, flags=_FLAGS), row, align=4)

    return types.none(array, types.intp, types.intp, lanes), generate


@_intrinsic
def total(_: Any, lanes: Any) -> Any:
    """Return the sum of the lanes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        rest = arguments[0]
        while (half := rest.type.count // 2) > 0:
            halves = (_picked(builder, rest, rest, range(start, start + half)) for start in (0, half))
            rest = builder.fadd(*halves, flags=_FLAGS)
        return builder.extract_element(rest, _INDEX(0))

    return types.float32(lanes), generate


def _define(operation: Callable[[Any, Any], Any], instruction: str) -> None:
    @_intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            first, second = arguments
            if right != left:
                second = builder.insert_element(first, second, _INDEX(0))
                second = _picked(builder, second, second, [0] * left.count)
            return getattr(builder, instruction)(first, second, flags=_FLAGS)

        return left(left, left if right == left else types.float32), generate

    def choose(left: Any, right: Any) -> Any:
        return (lambda left, right: apply(left, right)) if isinstance(left, Lanes) else None

    overload(operation, strict=False)(choose)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
