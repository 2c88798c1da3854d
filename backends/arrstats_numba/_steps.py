"""The steps of two distribution functions, in a table whose columns are the distinct values.

Its three rows hold the value, and the counts of x and of y up to it. Column 0 precedes the first
step, and there is room for `LANES` more after the last. A merge works in two further rows.
"""

from math import inf, nan
from typing import Any

from numpy import uint64

from arrstats._core._types import Array
from arrstats._primitives._formulas import Values
from arrstats_numba import _xp as xp
from arrstats_numba._compile import helper, inlined
from arrstats_numba._lanes import LANES, element, join_lanes, load, put, store, widen
from arrstats_numba._native import shift
from arrstats_numba._sorting import bisect

CHUNK = 1024  # values that a merge lists at a time


@helper
def fold_merged(push: Any, start: Values, data: Any, parameters: Values) -> Values:
    """Over the steps of two sorted samples."""
    x, y, table, largest = data
    lanes, i, j = widen(start), 0, 0
    clear(table)
    while i + j < x[2] + y[2]:
        count = min(CHUNK, x[2] + y[2] - i - j)
        _merge(x, y, table, count, i, j)
        size = _join_ties(table, count)
        value = table[0, size]  # whose tie may go on
        i += bisect(x[0], x[1] + i, _reach(x, i, count, value), value, True)
        j += bisect(y[0], y[1] + j, _reach(y, j, count, value), value, True)
        _put_step(table, size, value, i, j)
        lanes = _push_steps(push, lanes, table, size, parameters)
        _put_step(table, 0, value, i, j)
    return join_lanes(lanes, largest)


@helper
def fold_table(push: Any, start: Values, data: Any, parameters: Values) -> Values:
    """Over the steps of a whole table."""
    table, size, largest = data
    return join_lanes(_push_steps(push, widen(start), table, size, parameters), largest)


@inlined
def clear(table: Array) -> None:
    table[0, 0], table[1, 0], table[2, 0] = nan, 0, 0


@inlined
def split_at(x: Any, y: Any, k: int) -> int:
    """How many of the `k` least values of two sorted samples are of x, which wins ties."""
    (xs, x_start, nx), (ys, y_start, ny) = x, y
    i = max(0, k - ny)
    count = min(k, nx) - i
    while count > 0:
        half = (count + 1) >> 1
        i += half * (element(xs, x_start + i + half - 1) <= element(ys, y_start + k - i - half))
        count -= half
    return i


@helper
def _merge(x: Any, y: Any, table: Array, count: int, i: int, j: int) -> None:
    """List the next values one by one. Each waits for the last, so four stretches take turns."""
    width, quarter = table.shape[1], count // 4
    xs, ys = (table, 3 * width, count), (table, 4 * width, count)
    _copy_from(x, i, table, xs[1], count)
    _copy_from(y, j, table, ys[1], count)
    a, b = 0, split_at(xs, ys, quarter)
    c, d = split_at(xs, ys, 2 * quarter), split_at(xs, ys, 3 * quarter)
    for k in range(quarter):
        a, b = _take(table, k, a), _take(table, quarter + k, b)
        c, d = _take(table, 2 * quarter + k, c), _take(table, 3 * quarter + k, d)
    for k in range(4 * quarter, count):
        d = _take(table, k, d)
    for k in range(1, count + 1):
        taken = element(table, width + k)
        put(table, width + k, i + taken)
        put(table, 2 * width + k, (j + k) - taken)


@inlined
def _copy_from(x: Any, first: int, table: Array, at: int, count: int) -> None:
    """Infinities pad the copy, which spares the merge its tests for the end."""
    real = min(count, x[2] - first)
    for k in range(real):
        put(table, at + k, element(x[0], x[1] + first + k))
    for k in range(real, count):
        put(table, at + k, inf)


@inlined
def _take(table: Array, k: int, i: int) -> int:
    """List the k-th value, given that `i` before it are of x."""
    width = table.shape[1]
    a, b = element(table, 3 * width + i), element(table, 4 * width + k - i)
    i += a <= b
    put(table, k + 1, a if a < b else b)
    put(table, width + k + 1, i)
    return i


@helper
def _join_ties(table: Array, count: int) -> int:
    size, tied = 1, False
    for k in range(uint64(1), uint64(count)):
        tied |= table[0, k] == table[0, k + uint64(1)]
    if not tied:
        return count
    last = table[0, 1]
    for k in range(uint64(2), uint64(count + 1)):
        size, last = size + (table[0, k] != last), table[0, k]
        _put_step(table, size, last, table[1, k], table[2, k])
    return size


@inlined
def _reach(x: Any, i: int, count: int, value: float) -> int:
    """How many values from `i` on to search for the end of a tie."""
    return count if i + count < x[2] and element(x[0], x[1] + i + count) > value else x[2] - i


@inlined
def _put_step(table: Array, column: int, value: float, x: float, y: float) -> None:
    put(table, column, value)
    put(table, table.shape[1] + column, x)
    put(table, 2 * table.shape[1] + column, y)


@inlined
def _push_steps(push: Any, lanes: Values, table: Array, size: int, parameters: Values) -> Values:
    xs, ys = table.shape[1], 2 * table.shape[1]
    for row in range(3):  # steps of no height fill the last lanes
        store(table, row * xs + size + 1, table[row, size])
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
