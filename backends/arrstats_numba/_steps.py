"""The steps of two distribution functions, in a table whose columns are the distinct values.

Its three rows hold the value, and the counts of x and of y up to it. Column 0 precedes the first
step, and there is room for `LANES` more after the last.
"""

from math import nan
from typing import Any

from numpy import uint64

from arrstats._core._types import Array
from arrstats._primitives._formulas import Values
from arrstats_numba import _xp as xp
from arrstats_numba._compile import helper, inlined
from arrstats_numba._lanes import LANES, element, join_lanes, load, put, store, widen
from arrstats_numba._native import shift
from arrstats_numba._sorting import bisect

CHUNK = 512  # steps that a merge lists at a time


@helper
def fold_merged(push: Any, start: Values, data: Any, parameters: Values) -> Values:
    """Over the steps of two sorted samples."""
    x, y, table, largest = data
    lanes, size, i, j = widen(start), 0, 0, 0
    clear(table)
    while True:
        size, i, j = _merge(x, y, table, size, i, j)
        if i == x[2] and j == y[2]:
            _pad(table, size)
            return join_lanes(_push_steps(push, lanes, table, size, parameters), largest)
        lanes = _push_steps(push, lanes, table, CHUNK, parameters)
        for row in range(3):  # the last step may still grow
            table[row, 0], table[row, 1] = table[row, CHUNK], table[row, CHUNK + 1]
        size = 1


@helper
def fold_table(push: Any, start: Values, data: Any, parameters: Values) -> Values:
    """Over the steps of a whole table."""
    table, size, largest = data
    _pad(table, size)
    return join_lanes(_push_steps(push, widen(start), table, size, parameters), largest)


@inlined
def clear(table: Array) -> None:
    table[0, 0], table[1, 0], table[2, 0] = nan, 0, 0


@helper
def _merge(x: Any, y: Any, table: Array, size: int, i: int, j: int) -> tuple[int, int, int]:
    """Extend the table beyond a chunk, or to the end. No branch depends on the values."""
    (xs, x_start, nx), (ys, y_start, ny), width, last = x, y, table.shape[1], table[0, size]
    while (i < nx) & (j < ny) & (size <= CHUNK):
        a, b = element(xs, x_start + i), element(ys, y_start + j)
        i, j, value = i + (a <= b), j + (b <= a), a if a < b else b
        size, last = size + (value != last), value
        _put_step(table, width, size, value, i, j)
    while ((i < nx) | (j < ny)) & (size <= CHUNK):
        value = element(xs, x_start + i) if i < nx else element(ys, y_start + j)
        i, j = i + (i < nx), j + (j < ny)
        size, last = size + (value != last), value
        _put_step(table, width, size, value, i, j)
    return size, i, j


@inlined
def _put_step(table: Array, width: int, column: int, value: float, x: float, y: float) -> None:
    put(table, column, value)
    put(table, width + column, x)
    put(table, 2 * width + column, y)


@inlined
def _pad(table: Array, size: int) -> None:
    for row in range(3):
        store(table, row * table.shape[1] + size + 1, table[row, size])


@inlined
def _push_steps(push: Any, lanes: Values, table: Array, size: int, parameters: Values) -> Values:
    xs, ys = table.shape[1], 2 * table.shape[1]
    for k in range(0, size, LANES):
        x0, x1 = load(table, xs + k), load(table, xs + k + 1)
        y0, y1 = load(table, ys + k), load(table, ys + k + 1)
        item = load(table, k + 1), load(table, k), x1 - x0, y1 - y0, x0, x1, y0, y1
        lanes = push(xp, lanes, item, parameters)
    return lanes


@helper
def recount(table: Array, size: int, value: float, x: float, y: float) -> int:
    """Add to how often a value, unless a gap, occurs in each sample. Return the new size."""
    if value != value:
        return size
    width, at = table.shape[1], 1 + bisect(table, 1, size, value, False)
    if at > size or table[0, at] != value:
        for row in range(3):
            shift(table, row * width + at - 1, size - at + 2, row * width + at)
        table[0, at], size = value, size + 1
    for row, change in ((1, x), (2, y)):
        if change:
            for k in range(uint64(at), uint64(size + 1)):
                table[row, k] += change
    if table[1, at] == table[1, at - 1] and table[2, at] == table[2, at - 1]:
        for row in range(3):
            shift(table, row * width + at + 1, size - at, row * width + at)
        size -= 1
    return size
