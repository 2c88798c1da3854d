"""Route rows of many features by a float32 product, about an origin among their cell's targets."""

from collections.abc import Callable
from math import inf
from typing import Any

import numpy as np

from arrstats._core._types import Array, Arrays, DType, Shape
from arrstats._primitives._formulas._products import expanded_square
from arrstats_numba import _xp as xp
from arrstats_numba._boxes import cut
from arrstats_numba._compile import helper
from arrstats_numba._distance_tiles import (
    STRIP,
    Room,
    load_panel,
    load_strip,
    make_room,
    panel_width,
)
from arrstats_numba._lanes import LANES, add_lanes, element, load, put, store, widen
from arrstats_numba._launch import Plan
from arrstats_numba._products import PANEL_BYTES, PRODUCT_ROWS, multiply
from arrstats_numba._row_lanes import entry, given_lists, no_lists, prefetch_row, run_of_cell

_COLUMNS = PANEL_BYTES // 4
_LIMIT, _TINY, _CLOSE = 1e15, 1e-30, 1e-5


def plan(shapes: tuple[Shape, ...], choices: float, result: DType) -> Plan:
    (n,), p = shapes[1], shapes[3][1]
    (_, rows, _), parts = cut(
        (1, n, 1), 20 + 0.3 * p + choices * (0.1 + 0.01 * p), 1024, STRIP, lanes=1
    )
    scalars = rows, panel_width(p // 2, 512)
    return Plan(build, (len(shapes) == 10,), scalars, parts, (((n,), result), ((n,), np.int32)))


def build(listed: bool) -> Callable[..., None]:
    lists_of = given_lists if listed else no_lists

    def choose_roughly(
        arrays: Arrays, rows: int, width: int, costs: Array, choices: Array, part: int
    ) -> None:
        x, index, origin, points, scales, biases = arrays[:6]
        cells, members, starts, order = lists_of(arrays)
        room, terms = make_room(x.shape[1], width, np.float32, _LIMIT), np.empty((3, width))
        picks, best = np.empty(STRIP, np.int64), np.empty((2, STRIP, LANES))
        first, end = part * rows, min((part + 1) * rows, len(costs))
        while first < end:
            stop, low, high = run_of_cell(cells, starts, order, first, end, len(points))
            for place in range(first, stop):
                costs[entry(order, place)], choices[entry(order, place)] = inf, 0
            for left in range(low, high, width):
                columns = min(width, high - left)
                load_panel(room, points, members, left, columns, None, True)
                for k in range(len(origin)):
                    room.origin[k] += origin[k]
                for j in range(-(-columns // _COLUMNS) * _COLUMNS):
                    target = room.panel.rows[j]
                    terms[0, j], terms[1, j], terms[2, j] = scales[target], biases[target], j
                for top in range(first, stop, STRIP):
                    count = min(STRIP, stop - top)
                    for i in range(count):
                        picks[i] = index[entry(order, top + i)]
                    load_strip(room, x, picks, 0, count, True)
                    _search(room, terms, count, columns, best, x, index, order, top + STRIP, end)
                    _keep_best(arrays[:6], room, best, order, top, count, columns, costs, choices)
            first = stop

    return choose_roughly


@helper
def _search(
    room: Room,
    terms: Array,
    rows: int,
    columns: int,
    best: Array,
    x: Array,
    index: Array,
    order: Any,
    ahead: int,
    end: int,
) -> None:
    """For each row and lane, the least cost and its column. Meanwhile the next rows are fetched."""
    padded, width = len(room.origin), terms.shape[1]
    for top in range(0, rows, PRODUCT_ROWS):
        for place in range(ahead + top, min(ahead + top + PRODUCT_ROWS, end)):
            prefetch_row(x, index[entry(order, place)])
        for j in range(0, columns, _COLUMNS):
            multiply(
                room.strip.values, top * padded, room.panel.values, j * padded, padded, room.block
            )
            for i in range(top, top + PRODUCT_ROWS):
                least, column = widen((inf, 0.0))
                if j:
                    least, column = load(best, i * LANES), load(best, (STRIP + i) * LANES)
                for at in range(j, j + _COLUMNS, LANES):
                    products = widen(load(room.block, (i - top) * _COLUMNS + at - j))
                    lengths = element(room.strip.lengths, i), load(room.panel.lengths, at)
                    cost = expanded_square(xp, *lengths, products, 0.0)[0] * load(terms, at) + load(
                        terms, width + at
                    )
                    least, column = (
                        xp.where(cost < least, cost, least),
                        xp.where(cost < least, load(terms, 2 * width + at), column),
                    )
                store(best, i * LANES, least)
                store(best, (STRIP + i) * LANES, column)


@helper
def _keep_best(
    arrays: Arrays,
    room: Room,
    best: Array,
    order: Any,
    top: int,
    rows: int,
    columns: int,
    costs: Array,
    choices: Array,
) -> None:
    """A cost that the product cannot resolve, or that clipping has lowered, is sought again."""
    biases = arrays[5]
    for i in range(rows):
        least, column = inf, 0.0
        for at in range(i * LANES, (i + 1) * LANES):
            better = element(best, at) < least
            least, column = (
                xp.where(better, element(best, at), least),
                xp.where(better, element(best, STRIP * LANES + at), column),
            )
        target, place, length = (
            room.panel.rows[int(column)],
            entry(order, top + i),
            room.strip.lengths[i],
        )
        resolved = _CLOSE * length + _TINY < least - biases[target] < 1e-3 * _LIMIT**2
        if least < inf and not resolved:
            least, target = _exactly(arrays, room, room.strip.rows[i], target, columns)
        if least < element(costs, place):
            put(costs, place, least)
            put(choices, place, target)


@helper
def _exactly(
    arrays: Arrays, room: Room, row: int, likeliest: int, columns: int
) -> tuple[float, int]:
    x, _, origin, points, scales, biases = arrays
    p, least, best = x.shape[1], inf, likeliest
    for j in range(-1, columns):
        target = room.panel.rows[j] if j >= 0 else likeliest
        squares, square = widen(0.0), 0.0
        for k in range(0, p - LANES + 1, LANES):
            gaps = widen(load(x, row * p + k)) - load(origin, k) - load(points, target * p + k)
            squares = squares + gaps * gaps
        for k in range(p // LANES * LANES, p):
            square += (
                element(x, row * p + k) - element(origin, k) - element(points, target * p + k)
            ) ** 2
        cost = (add_lanes(squares) + square) * scales[target] + biases[target]
        if cost < least:
            least, best = cost, target
        if least == 0:
            break
    return least, best
