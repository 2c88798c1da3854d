"""Sums and extremes of the distances to each group. A symmetric tile serves rows and columns."""

from collections.abc import Callable
from math import inf
from typing import Any

import numpy as np

from arrstats._core._types import Array, Arrays, DType, Shape
from arrstats._primitives._formulas import Value
from arrstats._primitives._formulas._guards import greatest, least
from arrstats._primitives._formulas._metrics import Metric
from arrstats._primitives._pair_reductions import group_distances
from arrstats_numba import _xp as xp
from arrstats_numba._compile import helper, inlined
from arrstats_numba._distance_tiles import (
    STRIP,
    by_product,
    load_panel,
    load_strip,
    make_room,
    measurer,
    pair_cost,
    panel_width,
)
from arrstats_numba._lanes import LANES, element, empty_rows, load, put, store, transpose, widen
from arrstats_numba._launch import Plan, cpu_kernel, stage_of
from arrstats_numba._rounds import find_block, plan_rounds
from arrstats_numba._tiles import spaced

_WIDEST = 128  # columns of a tile that stays in the first level of cache
_NEUTRAL = 0.0, inf, -inf


@cpu_kernel(group_distances, batched=False)
def plan(
    shapes: tuple[Shape, ...],
    dtype: DType,
    metric: Metric,
    result: DType,
    count: int,
    extremes: bool,
) -> Plan:
    p, (n,), (m,), fields = shapes[0][1], shapes[1], shapes[-1], 3 if extremes else 1
    rounds, parts = plan_rounds(n, m, len(shapes) == 3, pair_cost(metric, p))
    variant = metric, measurer(metric, p), 3 if len(shapes) > 3 else 1
    scalars = tuple(rounds), panel_width(p, _WIDEST)
    return Plan(build, variant, scalars, (fields, *parts), (((fields, count, m), result),))


def build(metric: Metric, measure: Any, queries: int) -> Callable[..., None]:
    empty, add, finish, centred = metric.empty, metric.add, metric.finish, measure is by_product

    def reduce_by_group(arrays: Arrays, rounds: Any, width: int, out: Array, part: int) -> None:
        x, order, codes = arrays[:3]
        stage, part = stage_of(part)
        if stage == 0:
            out[part] = _NEUTRAL[part]
            return
        first, last, start, end = find_block(rounds, stage - 1, part)
        room = make_room(x.shape[1], width, np.float64, inf)
        tile = empty_rows(STRIP * width // LANES, np.float64)
        turned = empty_rows(STRIP * width // LANES, np.float64)
        for left in range(start, end, width):
            columns = min(width, end - left)
            load_panel(room, x, arrays[queries], left, columns, None, centred)
            for top in range(first, last, STRIP):
                rows = min(STRIP, last - top)
                load_strip(room, x, order, top, rows, centred)
                measure(add, finish, empty, (x, x), None, room, (rows, columns), tile, 0, width)
                if rounds[4] and first != start:
                    for i in range(0, rows, LANES):
                        for j in range(0, columns, LANES):
                            ends = spaced(j * STRIP + i, STRIP)
                            transpose(tile, spaced(i * width + j, width), turned, ends)
                    _fold(turned, STRIP, codes, left, columns, out, top, rows)
                _fold(tile, width, codes, top, rows, out, left, columns)

    return reduce_by_group


@helper
def _fold(
    tile: Array, stride: int, codes: Array, top: int, rows: int, out: Array, left: int, columns: int
) -> None:
    """Add each run of rows with one code to its group's results. This spoils the tile."""
    fields, count, m = out.shape
    start = 0
    while start < rows:
        code, stop = codes[top + start], start + 1
        if codes[top + rows - 1] == code:
            stop = rows
        while stop < rows and codes[top + stop] == code:
            stop += 1
        for j in range(0, columns if 0 <= code < count else 0, LANES):
            own, at = start * stride + j, code * m + left + j
            total = low = high = load(tile, own)
            for i in range(start + 1, stop):
                value = load(tile, i * stride + j)
                total = total + value
                low, high = least(xp, value, low), greatest(xp, value, high)
            _merge(_plus, total, out, at, columns - j, tile, own)
            if fields > 1:
                _merge(least, low, out, at + count * m, columns - j, tile, own)
                _merge(greatest, high, out, at + 2 * count * m, columns - j, tile, own)
        start = stop


@inlined
def _plus(xp: Any, a: Value, b: Value) -> Value:
    return a + b


@inlined
def _merge(
    combine: Any, lanes: Value, out: Array, at: int, count: int, spare: Array, place: int
) -> None:
    if count >= LANES:
        store(out, at, combine(xp, lanes, widen(load(out, at))))
    else:
        store(spare, place, lanes)
        for j in range(count):
            put(out, at + j, combine(xp, spare[place + j], element(out, at + j)))
