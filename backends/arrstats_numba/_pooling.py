"""Weighted moments of groups. Parts split a large table by group, or each keep a small one."""

from collections.abc import Callable

import numpy as np

from arrstats._core._types import Array, Arrays, DType, Shape
from arrstats._primitives._pooling import pool_rows, table_width
from arrstats_numba._compile import helper, inlined
from arrstats_numba._lanes import LANES, element, load, put, store, widen
from arrstats_numba._launch import Plan, cpu_kernel, stage_of
from arrstats_numba._row_lanes import entry, prefetch_row
from arrstats_numba._shards import add_shards, count_shards, share_of

_IN_CACHE = 1 << 16  # elements of a table
_AT_ONCE, _AHEAD = 2048, 8  # rows


@cpu_kernel(pool_rows, batched=False)
def plan(shapes: tuple[Shape, ...], dtype: DType, result: DType, order: int) -> Plan:
    (n,), (count, p) = shapes[1], shapes[5]
    width = table_width(p, order)
    slices = min(count * width // _IN_CACHE, count, 16) // 2 * 2
    if slices > 1:
        return Plan(
            build, (order,), (slices,), slices, (((count, width), result),), (((0, 0), np.float64),)
        )
    shards = min(count_shards(n * (3 + 0.15 * width), count * width // 4), 32)
    workspace = (shards, count * width), np.float64
    return Plan(build, (order,), (0,), (shards, 1), (((count, width), result),), (workspace,))


def build(order: int) -> Callable[..., None]:
    def pool(arrays: Arrays, slices: int, out: Array, shards: Array, part: int) -> None:
        (stage, part), n, (count, width) = stage_of(part), len(arrays[1]), out.shape
        if stage:
            add_shards(shards, out)
            return
        rows = (0, n) if slices else share_of(n, part, len(shards))
        low, high = share_of(count, part, slices) if slices else (0, count)
        table = np.zeros((high - low) * width + arrays[0].shape[1])
        mine = np.empty(_AT_ONCE, np.int64)
        for first in range(rows[0], rows[1], _AT_ONCE):
            found = _in_slice(arrays, first, min(first + _AT_ONCE, rows[1]), low, high, mine)
            _add_rows(arrays, order, mine, found, low, high, width, table)
        for cell in range((high - low) * width):
            if slices:
                put(out, low * width + cell, table[cell])
            else:
                shards[part, cell] = table[cell]

    return pool


@helper
def _in_slice(arrays: Arrays, start: int, stop: int, low: int, high: int, mine: Array) -> int:
    """List the rows that count, without a branch, and return their number."""
    found = 0
    for i in range(start, stop):
        code = entry(arrays[4], i)
        put(mine, found, i)
        found += (low <= code) & (code < high) & (element(arrays[2], i) > 0)
    return found


@helper
def _add_rows(
    arrays: Arrays,
    order: int,
    mine: Array,
    found: int,
    low: int,
    high: int,
    width: int,
    table: Array,
) -> None:
    """The table ends with room for one row's deviations."""
    x, index, weights, origin, codes, centres = arrays
    p, last = x.shape[1], (high - low) * width
    whole = p // LANES * LANES
    for place in range(found):
        prefetch_row(x, entry(index, entry(mine, min(place + _AHEAD, found - 1))))
        i = entry(mine, place)
        code, weight = entry(codes, i), element(weights, i)
        row, own, at = entry(index, i) * p, code * p, (code - low) * width
        _add(table, at, weight)
        for k in range(0, whole, LANES):
            lanes = widen(load(x, row + k)) - load(origin, k) - load(centres, own + k)
            _add_lanes(table, at + 1 + k, weight * lanes)
            if order == 1:
                _add_lanes(table, at + 1 + p + k, weight * lanes * lanes)
            elif order == 2:
                store(table, last + k, lanes)
        for k in range(whole, p):
            value = element(x, row + k) - element(origin, k) - element(centres, own + k)
            _add(table, at + 1 + k, weight * value)
            if order == 1:
                _add(table, at + 1 + p + k, weight * value * value)
            elif order == 2:
                put(table, last + k, value)
        for j in range(p if order == 2 else 0):
            factor, start = weight * element(table, last + j), at + 1 + p + j * p
            for k in range(0, whole, LANES):
                _add_lanes(table, start + k, factor * load(table, last + k))
            for k in range(whole, p):
                _add(table, start + k, factor * element(table, last + k))


@inlined
def _add(table: Array, at: int, term: float) -> None:
    put(table, at, element(table, at) + term)


@inlined
def _add_lanes(table: Array, at: int, terms: Array) -> None:
    store(table, at, load(table, at) + terms)
