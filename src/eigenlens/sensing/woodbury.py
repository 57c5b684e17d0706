"""Solving (I + TᵀT)x = y for every block at once, where T has up to 32 rows, as x = y - Tᵀ(I + TTᵀ)⁻¹Ty."""

from collections.abc import Callable

import numpy as np

from eigenlens.frames import Array
from eigenlens.jit import kernel
from eigenlens.pca.lanes import ROW, load_row, store, total
from eigenlens.pca.shrinkage import invert


def block_solver(rows: Array, scales: Array) -> Callable[[Array], Array]:
    """Return the solver for float32 ``(blocks, count, M)`` `rows` times their ``(blocks, M)`` `scales`."""
    columns = np.zeros((len(rows), rows.shape[2], ROW), np.float32)
    inverses = np.zeros((len(rows), ROW, ROW), np.float32)
    _factor(rows, scales, columns, inverses)

    def solve(values: Array) -> Array:
        solved = values.astype(np.float32)
        _solve(columns, inverses, solved, np.empty(ROW, np.float32))
        return solved

    return solve


@kernel
def _factor(rows: Array, scales: Array, columns: Array, inverses: Array) -> None:
    blocks, count, length = rows.shape
    for block in range(blocks):
        own, inner = columns[block], inverses[block]
        for i in range(count):
            for m in range(length):
                own[m, i] = rows[block, i, m] * scales[block, m]
        for i in range(ROW):
            products = load_row(inner, i * ROW)
            for m in range(length):
                products = products + load_row(own, m * ROW) * own[m, i]
            store(inner, i * ROW, products)
            inner[i, i] += 1
        invert(inner)


@kernel
def _solve(columns: Array, inverses: Array, values: Array, seen: Array) -> None:
    blocks, length = values.shape
    for block in range(blocks):
        own, inverse = columns[block], inverses[block]
        along = weights = load_row(own, 0) * 0
        for m in range(length):
            along = along + load_row(own, m * ROW) * values[block, m]
        store(seen, 0, along)
        for i in range(ROW):
            weights = weights + load_row(inverse, i * ROW) * seen[i]
        for m in range(length):
            values[block, m] -= total(load_row(own, m * ROW) * weights)
