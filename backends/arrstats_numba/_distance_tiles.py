"""Distances from a strip of rows to a panel of columns, for every kernel over pairs of rows.

Both are copied into a `Room` first. Differences are summed 4 rows by 16 columns at a time, in
registers. With many features, squared distances come from a product, which needs half the work.
"""

from math import inf, sqrt
from typing import Any, NamedTuple

import numpy as np
from numba.extending import register_jitable

from arrstats._core._types import Array
from arrstats._primitives._formulas import Value, Values
from arrstats._primitives._formulas._guards import greatest, least
from arrstats._primitives._formulas._metrics import Metric, add_square
from arrstats._primitives._formulas._products import CLOSE, expanded_square, origin_among
from arrstats_numba import _xp as xp
from arrstats_numba._compile import helper, inlined
from arrstats_numba._lanes import (
    LANES,
    add_lanes,
    element,
    empty_rows,
    lane_bits,
    load,
    put,
    store,
    transpose,
    widen,
)
from arrstats_numba._products import PANEL_BYTES, PRODUCT_ROWS, multiply
from arrstats_numba._tiles import spaced

STRIP, COLUMNS = 32, PANEL_BYTES // 8
_PRODUCT_FROM = 48  # features
_PANEL_ELEMENTS = 1 << 16  # that stay in the second level of cache
_CLOSE = CLOSE[8]


class Side(NamedTuple):
    values: Array
    lengths: Array
    """Squared, and only about an origin."""
    rows: Array
    """Where each came from."""


class Room(NamedTuple):
    strip: Side
    panel: Side
    origin: Array
    scale: Array
    block: Array
    limit: float
    """What copies are clipped to."""


def measurer(metric: Metric, p: int) -> Any:
    return by_product if metric.add is add_square and p >= _PRODUCT_FROM else by_differences


def pair_cost(metric: Metric, p: int) -> float:
    """In nanoseconds."""
    return 0.5 + 0.03 * p * len(metric.empty)


def panel_width(p: int, most: int) -> int:
    return min(max(_PANEL_ELEMENTS // p // STRIP, 1) * STRIP, most)


@register_jitable
def make_room(p: int, width: int, dtype: Any, limit: float) -> Room:
    width, padded = -(-width // STRIP) * STRIP, -(-p // LANES) * LANES
    padded += LANES * (padded % 128 == 0)  # rows would else compete for the same lines of cache
    numbers, rows = np.zeros(2 * padded + STRIP + width), np.empty(STRIP + width, np.int64)
    lengths, strip = numbers[2 * padded :], empty_rows(STRIP * padded // LANES, dtype)
    strip[:] = 0
    return Room(
        Side(strip, lengths[:STRIP], rows[:STRIP]),
        Side(empty_rows(width * padded // LANES, dtype), lengths[STRIP:], rows[STRIP:]),
        numbers[:padded],
        numbers[padded : 2 * padded],
        empty_rows(4 * PRODUCT_ROWS, dtype),
        limit,
    )


@helper
def load_panel(
    room: Room, y: Array, order: Any, first: int, count: int, weights: Any, centred: bool
) -> None:
    """Take `count` rows from place `first` of `order` on, or of `y` itself if that is None."""
    p, padded, panel = y.shape[-1], len(room.origin), room.panel
    group = PANEL_BYTES // panel.values.itemsize
    filled = -(-count // group) * group
    for j in range(filled):
        panel.rows[j] = _row(order, first + min(j, count - 1))
    a, b, c = panel.rows[0] * p, panel.rows[count // 2] * p, panel.rows[count - 1] * p
    for k in range(p):
        among = origin_among(xp, element(y, a + k), element(y, b + k), element(y, c + k))
        room.origin[k] = among if centred else 0.0
        room.scale[k] = sqrt(_weight(weights, k)) if centred else 1.0
    for j in range(0, filled, LANES):
        for i in range(LANES):
            panel.lengths[j + i] = _copy_row(room, y, panel.rows[j + i], i * padded, centred)
        at = j // group * group * padded + j % group
        for k in range(0, padded, LANES):
            ends = spaced(at + k * group, group)
            transpose(room.strip.values, spaced(k, padded), panel.values, ends)


@helper
def load_strip(room: Room, x: Array, order: Any, first: int, count: int, centred: bool) -> None:
    """As `load_panel`, which must come first."""
    strip, padded = room.strip, len(room.origin)
    for i in range(count):
        strip.rows[i] = _row(order, first + i)
        strip.lengths[i] = _copy_row(room, x, strip.rows[i], i * padded, centred)


@helper
def by_differences(
    add: Any,
    finish: Any,
    empty: Values,
    tables: Any,
    weights: Any,
    room: Room,
    size: tuple[int, int],
    out: Array,
    at: int,
    stride: int,
) -> None:
    """Write a tile of `size` distances, whose rows are `stride` apart from flat index `at` on."""
    p, padded, strip, last = tables[0].shape[-1], len(room.origin), room.strip.values, size[0] - 1
    nothing, total = (widen(empty), widen(empty)), total_weight(weights, p)
    for i in range(0, size[0], 4):
        rows = i, min(i + 1, last), min(i + 2, last), min(i + 3, last)
        for j in range(0, size[1], COLUMNS):
            a = b = c = d = nothing
            for k in range(p):
                place, weight = j * padded + k * COLUMNS, _weight(weights, k)
                y = load(room.panel.values, place), load(room.panel.values, place + LANES)
                a = _add_both(add, a, element(strip, rows[0] * padded + k), y, weight)
                b = _add_both(add, b, element(strip, rows[1] * padded + k), y, weight)
                c = _add_both(add, c, element(strip, rows[2] * padded + k), y, weight)
                d = _add_both(add, d, element(strip, rows[3] * padded + k), y, weight)
            count = size[1] - j
            _emit(finish, a, total, out, at + rows[0] * stride + j, count, room.block)
            _emit(finish, b, total, out, at + rows[1] * stride + j, count, room.block)
            _emit(finish, c, total, out, at + rows[2] * stride + j, count, room.block)
            _emit(finish, d, total, out, at + rows[3] * stride + j, count, room.block)


@helper
def by_product(
    add: Any,
    finish: Any,
    empty: Values,
    tables: Any,
    weights: Any,
    room: Room,
    size: tuple[int, int],
    out: Array,
    at: int,
    stride: int,
) -> None:
    """As `by_differences`, of centred rows."""
    (x, y), padded, block = tables, len(room.origin), room.block
    total = total_weight(weights, x.shape[-1])
    for top in range(0, size[0], PRODUCT_ROWS):
        for j in range(0, size[1], COLUMNS):
            multiply(room.strip.values, top * padded, room.panel.values, j * padded, padded, block)
            for i in range(top, min(top + PRODUCT_ROWS, size[0])):
                own, trusted = (i - top) * COLUMNS, 0
                for half in range(0, COLUMNS, LANES):
                    lengths = room.strip.lengths[i], load(room.panel.lengths, j + half)
                    square, good = expanded_square(xp, *lengths, load(block, own + half), _CLOSE)
                    store(block, own + half, square)
                    trusted |= lane_bits(good) << half
                for lane in range(COLUMNS if trusted != (1 << COLUMNS) - 1 else 0):
                    if not trusted >> lane & 1:
                        pair = room.strip.rows[i], room.panel.rows[j + lane]
                        block[own + lane] = squared_distance(x, y, pair, weights)
                sums = (load(block, own),), (load(block, own + LANES),)
                _emit(finish, sums, total, out, at + i * stride + j, size[1] - j, block)


@helper
def squared_distance(x: Array, y: Array, pair: tuple[int, int], weights: Any) -> float:
    p = x.shape[-1]
    left, right, whole = pair[0] * p, pair[1] * p, p // (2 * LANES) * 2 * LANES
    even = odd = (widen(0.0),)
    for k in range(0, whole, 2 * LANES):
        a, b = widen((load(x, left + k), load(y, right + k)))
        even = add_square(xp, even, a, b, _weights(weights, k))
        a, b = widen((load(x, left + k + LANES), load(y, right + k + LANES)))
        odd = add_square(xp, odd, a, b, _weights(weights, k + LANES))
    sums: Values = (add_lanes(even[0] + odd[0]),)
    for k in range(whole, p):
        sums = add_square(
            xp, sums, element(x, left + k), element(y, right + k), _weight(weights, k)
        )
    return sums[0]


@helper
def total_weight(weights: Any, p: int) -> float:
    if weights is None:
        return float(p)
    total = 0.0
    for k in range(p):
        total += element(weights, k)
    return total


@helper
def _copy_row(room: Room, x: Array, row: int, at: int, centred: bool) -> float:
    p, target = x.shape[-1], room.strip.values
    if p < LANES:  # never centred
        for k in range(p):
            target[at + k] = element(x, row * p + k)
        return 0.0
    for step in range(0, p, LANES):
        k = min(step, p - LANES)
        value = (widen(load(x, row * p + k)) - load(room.origin, k)) * load(room.scale, k)
        if room.limit < inf:
            value = greatest(xp, -room.limit, least(xp, room.limit, value))
        store(target, at + k, value)
    squares = widen(0.0)
    for k in range(0, p if centred else 0, LANES):
        value = widen(load(target, at + k))
        squares = squares + value * value
    return add_lanes(squares)


@inlined
def _row(order: Any, place: int) -> int:
    if order is None:
        return place
    return order[place]


@inlined
def _weight(weights: Any, k: int) -> float:
    if weights is None:
        return 1.0
    return element(weights, k)


@inlined
def _weights(weights: Any, k: int) -> Value:
    if weights is None:
        return widen(1.0)
    return widen(load(weights, k))


@inlined
def _add_both(add: Any, sums: Values, x: Value, y: Values, weight: float) -> Values:
    return add(xp, sums[0], widen(x), y[0], weight), add(xp, sums[1], widen(x), y[1], weight)


@inlined
def _emit(
    finish: Any, sums: Values, total: float, out: Array, at: int, count: int, edge: Array
) -> None:
    left, right = finish(xp, sums[0], total), finish(xp, sums[1], total)
    if count >= COLUMNS:
        store(out, at, left)
        store(out, at + LANES, right)
    else:
        store(edge, 0, left)
        store(edge, LANES, right)
        for j in range(count):
            put(out, at + j, edge[j])
