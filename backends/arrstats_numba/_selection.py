"""Quickselect."""

from collections.abc import Callable
from math import inf
from typing import Any

import numpy as np

from arrstats._core._types import Array, Arrays, DType, Shape
from arrstats._primitives._formulas._order import sortable
from arrstats._primitives._selection import select_pair
from arrstats_numba import _xp as xp
from arrstats_numba._boxes import cut_rows, rows_of
from arrstats_numba._compile import helper, inlined
from arrstats_numba._launch import Plan, cpu_kernel


@cpu_kernel(select_pair)
def plan(shapes: tuple[Shape, ...], dtype: DType) -> Plan:
    rows, n = shapes[0]
    length, parts = cut_rows(rows, 3 * n)
    return Plan(build, (), (length,), parts, (((rows, 2), dtype),))


def build() -> Callable[..., None]:
    def select_in_rows(arrays: Arrays, length: int, out: Array, part: int) -> None:
        (x, ranks), n = arrays, arrays[0].shape[1]
        keys = np.empty(n)
        for row in rows_of(len(x), length, part):
            for i in range(n):
                keys[i] = sortable(xp, x[row, i])
            split = int(ranks[row, 0]) + 1
            select(keys, None, 0, n, max(split, 1))
            low, high = -inf, inf
            for i in range(min(max(split, 1), n)):
                low = max(low, keys[i])
            for i in range(max(split, 0), n):
                high = min(high, keys[i])
            out[row, 0], out[row, 1] = low, high if split < n else low

    return select_in_rows


@helper
def select(keys: Array, order: Any, start: int, stop: int, split: int) -> None:
    """Move the least keys before `split`. `order` moves along, unless it is None.

    Pivots are scattered, so no order of the keys is slow.
    """
    draw = start
    while start < split < stop:
        draw = (draw * 1103515245 + 12345) & 0x7FFF_FFFF
        pivot = keys[start + (draw * (stop - start) >> 31)]
        middle = _partition(keys, order, start, stop, pivot, False)
        if middle == start:  # the pivot is the least key, and may have many copies
            start = _partition(keys, order, start, stop, pivot, True)
        elif split <= middle:
            stop = middle
        else:
            start = middle


@inlined
def _partition(keys: Array, order: Any, start: int, stop: int, pivot: float, ties: bool) -> int:
    """Without a branch, which would be mispredicted half of the time."""
    for i in range(start, stop):
        here, front = np.uint64(i), np.uint64(start)
        key = keys[here]
        keys[here], keys[front] = keys[front], key
        if order is not None:
            order[here], order[front] = order[front], order[here]
        start += key <= pivot if ties else key < pivot
    return start
