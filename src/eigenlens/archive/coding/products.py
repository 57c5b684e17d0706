"""Products of int32 matrices. Sums wrap round at 32 bits, so their order can't change a result."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from eigenlens.archive.coding.integers import typed_intrinsic
from eigenlens.frames import Array
from eigenlens.jit import helper

ROWS, COLUMNS = 4, 32
"""A product is made in tiles of this size, which stay in registers."""


@typed_intrinsic
def _tile(_: Any, out: Any, left: Any, right: Any, row: Any, column: Any) -> Any:
    vector, index = ir.VectorType(ir.IntType(32), COLUMNS), ir.IntType(32)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        arrays = [context.make_array(signature.args[n])(context, builder, arguments[n]) for n in range(3)]
        rows = [builder.add(arguments[3], arguments[3].type(n)) for n in range(ROWS)]

        def entry(matrix: int, *place: Any) -> Any:
            return cgutils.get_item_pointer(context, builder, signature.args[matrix], arrays[matrix], place)

        sums = [cgutils.alloca_once_value(builder, vector(None)) for _ in rows]
        with cgutils.for_range(builder, builder.extract_value(arrays[2].shape, 0)) as loop:
            lanes = builder.load(builder.bitcast(entry(2, loop.index, arguments[4]), vector.as_pointer()), align=4)
            for at, total in zip(rows, sums, strict=True):
                first = builder.insert_element(vector(None), builder.load(entry(1, at, loop.index)), index(0))
                product = builder.mul(builder.shuffle_vector(first, first, vector(None)), lanes)
                builder.store(builder.add(builder.load(total), product), total)
        for at, total in zip(rows, sums, strict=True):
            builder.store(
                builder.load(total), builder.bitcast(entry(0, at, arguments[4]), vector.as_pointer()), align=4
            )

    return types.none(out, left, right, types.intp, types.intp), generate


@helper
def multiply(out: Array, left: Array, right: Array) -> None:
    """Set `out` to ``left @ right``. It must be whole tiles, and it and `right` must be contiguous."""
    for row in range(0, out.shape[0], ROWS):
        for column in range(0, out.shape[1], COLUMNS):
            _tile(out, left, right, row, column)
