"""Short windows, kept sorted in lanes. A step is O(window), but has no branch.

A window is ``(ordered, size, tile, row)``: its sorted samples, and where the raw ones start.
"""

from collections.abc import Callable
from math import inf, nan
from typing import Any

import numpy as np

from arrstats._core._types import Array, Arrays, Shape
from arrstats._primitives._formulas import Value, Values
from arrstats._primitives._formulas._guards import greatest, least
from arrstats._primitives._formulas._order import replace_sorted, sortable
from arrstats._primitives._formulas._outliers import count_outliers, distance
from arrstats._primitives._formulas._summary import counted
from arrstats_numba import _xp as xp
from arrstats_numba._boxes import Triple, cut, find_box, runs_to_fill_lanes
from arrstats_numba._compile import inlined
from arrstats_numba._lanes import LANES, empty_rows, gather, load, store, widen
from arrstats_numba._launch import Plan
from arrstats_numba._tiles import assign_runs, pack, unpack


def plan(shape: Shape, window: int, min_count: int, statistic: Any, parameters: Values) -> Plan:
    fewest = runs_to_fill_lanes(shape)
    box, parts = cut(shape, 3 + window / 6, 4 * window * fewest)
    runs = fewest * -(-box[1] // (fewest * max(512, 16 * window)))
    scalars = window, float(min_count), parameters, -(-box[1] // runs), box
    return Plan(build, (statistic,), scalars, parts)


def build(statistic: Any) -> Callable[..., None]:
    def sort_in_lanes(
        series: Arrays,
        window: int,
        min_count: float,
        parameters: Values,
        span: int,
        box: Triple,
        out: Array,
        part: int,
    ) -> None:
        corner, size = find_box(out.shape, box, part)
        grid = size[0], -(-size[1] // span), size[2]
        tile = empty_rows(window + span, out.dtype)
        ordered = empty_rows(window + 1, out.dtype)
        runs = np.empty((2, LANES), np.int64)
        for first in range(0, grid[0] * grid[1] * grid[2], LANES):
            assign_runs(runs, out.shape, corner, grid, span, first)
            pack(series[0], runs, -window, window + span, tile, 0)
            count = widen(0.0)
            store(ordered, 0, inf)
            for j in range(window):
                new = load(tile, j * LANES)
                store(ordered, (j + 1) * LANES, inf)
                _replace(ordered, j + 1, load(ordered, j * LANES), sortable(xp, new))
                count = counted(xp, count, xp.isnan(new))
            for j in range(span):
                old, new = load(tile, j * LANES), load(tile, (window + j) * LANES)
                _replace(ordered, window, sortable(xp, old), sortable(xp, new))
                count = counted(xp, count, xp.isnan(new)) - xp.where(xp.isnan(old), 0.0, 1.0)
                result = statistic(xp, _kth, (ordered, window, tile, j + 1), count, parameters)
                store(tile, j * LANES, xp.where(count < min_count, nan, result))
            unpack(tile, span, runs, corner[1] + size[1], out)

    return sort_in_lanes


@inlined
def outliers(xp: Any, kth: Any, window: Any, count: Value, factors: Values) -> Value:
    return count_outliers(xp, kth, _total_distance, window, window[1], count, factors)


@inlined
def _replace(ordered: Array, size: int, old: Value, new: Value) -> None:
    replace_sorted(xp, _load_row, _store_row, ordered, size, old, new)


@inlined
def _load_row(ordered: Array, row: int) -> Value:
    return load(ordered, row * LANES)


@inlined
def _store_row(ordered: Array, row: int, value: Value) -> None:
    store(ordered, row * LANES, value)


@inlined
def _kth(window: Any, k: Value) -> Value:
    return widen(gather(window[0], least(xp, greatest(xp, k, 0.0), window[1] - 1.0)))


@inlined
def _total_distance(window: Any, count: Value, centre: Value) -> Value:
    _, size, tile, first = window
    total = widen(0.0)
    for row in range(first, first + size):
        total = total + distance(xp, widen(load(tile, row * LANES)), centre)
    return total
