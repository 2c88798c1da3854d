"""The steps of two distribution functions, in a table whose columns are the distinct values.

Its three rows hold the value, and the counts of x and of y up to it. Column 0 precedes the first
step, and there is room for `LANES` more after the last.
"""

from math import nan
from typing import Any

import numpy as np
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
        _merge((x[0], x[1] + i, x[2] - i), (y[0], y[1] + j, y[2] - j), table, count, i, j)
        size = _join_ties(table, count)
        value, i, j = table[0, size], int(table[1, size]), int(table[2, size])
        if count == CHUNK:  # the last tie may go on
            i, j = i + _copies(x, i, value), j + _copies(y, j, value)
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


@inlined
def next_values(x: Any, y: Any, i: int, j: int) -> Values:
    """NaN past a sample's end."""
    a = element(x[0], x[1] + i) if i < x[2] else nan
    return a, element(y[0], y[1] + j) if j < y[2] else nan


@helper
def _merge(x: Any, y: Any, table: Array, count: int, x_before: int, y_before: int) -> None:
    """List the least values one by one. Each waits for the last, so four stretches take turns."""
    before, quarter = (x_before, y_before), count // 4
    a, b = 0, split_at(x, y, quarter)
    c, d = split_at(x, y, 2 * quarter), split_at(x, y, 3 * quarter)
    for k in range(quarter):
        a, b = _take(x, y, table, k, a, before), _take(x, y, table, quarter + k, b, before)
        c = _take(x, y, table, 2 * quarter + k, c, before)
        d = _take(x, y, table, 3 * quarter + k, d, before)
    for k in range(4 * quarter, count):
        d = _take(x, y, table, k, d, before)


@inlined
def _take(x: Any, y: Any, table: Array, k: int, i: int, before: tuple[int, int]) -> int:
    """List the k-th value, given that `i` before it are of x."""
    a, b = next_values(x, y, i, k - i)
    i += (a <= b) | (k - i == y[2])
    _put_step(table, k + 1, np.fmin(a, b), before[0] + i, before[1] + k + 1 - i)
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
def _copies(x: Any, i: int, value: float) -> int:
    any_more = i < x[2] and element(x[0], x[1] + i) == value
    return bisect(x[0], x[1] + i, x[2] - i, value, True) if any_more else 0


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
