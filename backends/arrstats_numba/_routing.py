"""Rows of one cell search its list together: 16 rows by 4 targets at a time, in registers."""

from collections.abc import Callable
from math import inf
from typing import Any

import numpy as np
from numba.extending import register_jitable

from arrstats._core._types import Array, Arrays, DType, Shape
from arrstats._primitives._formulas import Values
from arrstats._primitives._formulas._metrics import SQEUCLIDEAN, Metric
from arrstats._primitives._routing import route_rows
from arrstats_numba import _routing_roughly
from arrstats_numba import _xp as xp
from arrstats_numba._boxes import cut
from arrstats_numba._compile import helper, inlined
from arrstats_numba._lanes import LANES, element, empty_rows, load, put, store, widen
from arrstats_numba._launch import Plan, cpu_kernel
from arrstats_numba._row_lanes import (
    entry,
    given_lists,
    no_lists,
    prefetch_row,
    run_of_cell,
    stage_rows,
)

_TOGETHER = 2 * LANES
_PRODUCT_FROM = 24  # features


@cpu_kernel(route_rows, batched=False)
def plan(
    shapes: tuple[Shape, ...], dtype: DType, metric: Metric, result: DType, rough: bool
) -> Plan:
    (n,), (m, p), listed = shapes[1], shapes[3], len(shapes) == 10
    choices = shapes[7][0] / (shapes[8][0] - 1) if listed else m
    if rough and metric is SQEUCLIDEAN and p >= _PRODUCT_FROM and choices >= LANES:
        return _routing_roughly.plan(shapes, choices, result)
    cost = 3 + 0.3 * p + choices * (0.05 + 0.02 * p)
    (_, rows, _), parts = cut((1, n, 1), cost, _TOGETHER, _TOGETHER, lanes=1)
    return Plan(build, (metric, len(shapes)), (rows,), parts, (((n,), result), ((n,), np.int32)))


def build(metric: Metric, inputs: int) -> Callable[..., None]:
    add = metric.add  # of one sum, which is the distance
    lists_of = given_lists if inputs == 10 else no_lists
    weights_of = _given_weights if inputs == 7 else _no_weights

    def choose_targets(arrays: Arrays, rows: int, costs: Array, choices: Array, part: int) -> None:
        x, p = arrays[0], arrays[0].shape[1]
        room = (
            empty_rows(2 * p + 4, np.float64),
            empty_rows(LANES, x.dtype),
            np.empty(LANES, np.int64),
        )
        ends = part * rows, min((part + 1) * rows, len(costs))
        cells, members, starts, order = lists_of(arrays)
        _route(
            add,
            arrays[:6],
            weights_of(arrays),
            cells,
            members,
            starts,
            order,
            ends,
            room,
            costs,
            choices,
        )

    return choose_targets


@helper
def _route(
    add: Any,
    arrays: Arrays,
    weights: Any,
    cells: Any,
    members: Any,
    starts: Any,
    order: Any,
    ends: tuple[int, int],
    room: Arrays,
    costs: Array,
    choices: Array,
) -> None:
    (x, index, origin, points, scales, biases), (panel, spare, places) = arrays, room
    (first, end), p = ends, x.shape[1]
    stop, low, high = first, 0, 0
    while first < end:
        if first == stop:
            stop, low, high = run_of_cell(cells, starts, order, first, end, len(points))
        count = min(_TOGETHER, stop - first)
        for half in range(2 if low < high else 0):
            for lane in range(LANES):
                place = first + half * LANES + lane
                places[lane] = index[entry(order, min(place, first + count - 1))] * p
                prefetch_row(x, index[entry(order, min(place + _TOGETHER, end - 1))])
            stage_rows(x, places, origin, spare, panel, half * p * LANES)
        best = widen((inf, inf, 0.0, 0.0))
        for j in range(low, high, 4):
            a, b = entry(members, j), entry(members, min(j + 1, high - 1))
            c, d = entry(members, min(j + 2, high - 1)), entry(members, min(j + 3, high - 1))
            of_a = of_b = of_c = of_d = widen((0.0, 0.0))
            for k in range(p):
                own = load(panel, k * LANES), load(panel, (p + k) * LANES)
                of_a = _add_both(add, of_a, own, points, weights, a * p + k)
                of_b = _add_both(add, of_b, own, points, weights, b * p + k)
                of_c = _add_both(add, of_c, own, points, weights, c * p + k)
                of_d = _add_both(add, of_d, own, points, weights, d * p + k)
            best = _better(_better(best, of_a, scales, biases, a), of_b, scales, biases, b)
            best = _better(_better(best, of_c, scales, biases, c), of_d, scales, biases, d)
        found = 2 * p * LANES
        for field in range(4):
            store(panel, found + field * LANES, best[field])
        for lane in range(count):
            place = entry(order, first + lane)
            put(costs, place, element(panel, found + lane))
            put(choices, place, element(panel, found + _TOGETHER + lane))
        first += count


@inlined
def _add_both(add: Any, sums: Values, own: Values, points: Array, weights: Any, at: int) -> Values:
    value, weight = widen(element(points, at)), 1.0
    if weights is not None:
        weight = element(weights, at)
    return add(xp, sums[:1], own[0], value, weight)[0], add(xp, sums[1:], own[1], value, weight)[0]


@inlined
def _better(best: Values, sums: Values, scales: Array, biases: Array, target: int) -> Values:
    """Two vectors of costs, and then two of targets."""
    scale, bias = element(scales, target), element(biases, target)
    a, b = sums[0] * scale + bias, sums[1] * scale + bias
    return (
        xp.where(a < best[0], a, best[0]),
        xp.where(b < best[1], b, best[1]),
        xp.where(a < best[0], float(target), best[2]),
        xp.where(b < best[1], float(target), best[3]),
    )


@register_jitable
def _given_weights(arrays: Arrays) -> Array:
    return arrays[6]


@register_jitable
def _no_weights(arrays: Arrays) -> None:
    return None
