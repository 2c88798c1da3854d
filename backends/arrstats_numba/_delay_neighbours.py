"""Neighbours in a series' embeddings: all pairs in vectors, or a sweep along one coordinate."""

from collections.abc import Callable
from math import inf

import numpy as np
from numpy import uint32, uint64

from arrstats._core._types import Array, Arrays, DType, Shape
from arrstats._primitives._delay_neighbours import NEIGHBOURS, marginal_counts, nearest_in_time
from arrstats._primitives._formulas._guards import least
from arrstats._primitives._formulas._neighbours import is_candidate
from arrstats_numba import _xp as xp
from arrstats_numba._boxes import Triple, cut, find_box
from arrstats_numba._compile import helper, inlined
from arrstats_numba._lanes import LANES, element, load, store, widen
from arrstats_numba._launch import Plan, cpu_kernel, stage_of
from arrstats_numba._native import sort
from arrstats_numba._sorting import bisect


@cpu_kernel(nearest_in_time, batched=False)
def plan_nearest(shapes: tuple[Shape, ...], dtype: DType, most: int) -> Plan:
    rows, n = shapes[0]
    box, parts = cut((rows, n, 1), 0.2 * n * most, 16, lanes=1)
    return Plan(build_nearest, (), (box,), parts, (((rows, most, n), dtype),) * 2)


def build_nearest() -> Callable[..., None]:
    def search(arrays: Arrays, box: Triple, squares: Array, gaps: Array, part: int) -> None:
        (y, delays, windows), (rows, most, n) = arrays, squares.shape
        corner, size = find_box((rows, n, 1), box, part)
        series, totals, lanes = np.zeros(n + LANES), np.empty(n + LANES), np.empty((2, LANES))
        for row in range(corner[0], corner[0] + size[0]):
            for t in range(n):
                series[t] = y[row, t]
            for own in range(corner[1], corner[1] + size[1]):
                for t in range(len(totals)):
                    totals[t] = 0
                for m in range(most):
                    shift, following = m * int(delays[row]), (m + 1) * int(delays[row])
                    square, other = inf, 0
                    if own < n - following:
                        sizes = own, shift, n - following, int(windows[row])
                        square, other = _extend(series, totals, sizes, lanes)
                    squares[row, m, own] = square
                    gaps[row, m, own] = (
                        abs(series[own + following] - series[other + following])
                        if square < inf
                        else 0
                    )

    return search


@helper
def _extend(
    series: Array, totals: Array, sizes: tuple[int, ...], lanes: Array
) -> tuple[float, int]:
    """Add a coordinate to the squared distances, and find the least."""
    own, shift, count, window = sizes
    for lane in range(LANES):
        lanes[0, lane] = lane
    place, best, index = load(lanes, 0), widen(inf), widen(0.0)
    for t in range(0, count, LANES):
        step = load(series, t + shift) - element(series, own + shift)
        total = load(totals, t) + step * step
        store(totals, t, total)
        total = xp.where(is_candidate(xp, total, own, place, window) & (place < count), total, inf)
        best, index, place = (
            least(xp, total, best),
            xp.where(total < best, place, index),
            place + LANES,
        )
    store(lanes, 0, best)
    store(lanes, LANES, index)
    found = inf, 0.0
    for lane in range(LANES):
        if (lanes[0, lane], lanes[1, lane]) < found:
            found = lanes[0, lane], lanes[1, lane]
    return found[0], int(found[1])


@cpu_kernel(marginal_counts, batched=False)
def plan_counts(shapes: tuple[Shape, ...], dtype: DType) -> Plan:
    rows, n = shapes[0]
    box, parts = cut((rows, n, 1), 100 + 2 * n**0.5, 1, lanes=1)
    # In the order of the first coordinate: its keys, it, and the second. Then the second, sorted.
    workspace = ((rows, n), uint64), ((rows, 3, n), np.float64)
    return Plan(build_counts, (), (box,), (rows, parts), (((rows, 2, n), np.int32),), workspace)


def build_counts() -> Callable[..., None]:
    def count(arrays: Arrays, box: Triple, out: Array, keys: Array, held: Array, part: int) -> None:
        (v, lags), (stage, part), n = arrays, stage_of(part), keys.shape[1]
        lag, pairs = lags[0], n - lags[0]
        if stage == 0:
            for t in range(pairs):
                keys[part, t], held[part, 2, t] = (
                    uint64(v[part, t]) << uint64(32) | uint64(t),
                    v[part, t + lag],
                )
            sort(keys, part * n, pairs)
            sort(held, (3 * part + 2) * n, pairs)
            for k in range(pairs):
                t = int(uint32(keys[part, k]))
                held[part, 0, k], held[part, 1, k] = v[part, t], v[part, t + lag]
            return
        (corner, size), nearest = find_box((len(out), n, 1), box, part), np.empty(NEIGHBOURS)
        for row in range(corner[0], corner[0] + size[0]):
            for k in range(corner[1], corner[1] + size[1]):
                if k >= pairs:
                    out[row, 0, k] = out[row, 1, k] = 0
                    continue
                reach, t = (
                    _reach(held, 3 * row * n, n, pairs, k, nearest),
                    int(uint32(keys[row, k])),
                )
                out[row, 0, t] = _within(held, 3 * row * n, pairs, held[row, 0, k], reach)
                out[row, 1, t] = _within(held, (3 * row + 2) * n, pairs, held[row, 1, k], reach)

    return count


@helper
def _reach(held: Array, start: int, n: int, pairs: int, own: int, nearest: Array) -> float:
    """Go outward in the first coordinate, until that alone is too far."""
    x, y, reach = element(held, start + own), element(held, start + n + own), inf
    for k in range(NEIGHBOURS):
        nearest[k] = inf
    for step in range(1, pairs):
        closest = inf
        for other in (own - step, own + step):
            if 0 <= other < pairs:
                along = abs(element(held, start + other) - x)
                closest, distance = (
                    min(closest, along),
                    max(along, abs(element(held, start + n + other) - y)),
                )
                if distance < reach:
                    for k in range(NEIGHBOURS):
                        nearest[k], distance = min(nearest[k], distance), max(nearest[k], distance)
                    reach = nearest[-1]
        if closest >= reach:
            break
    return reach


@inlined
def _within(held: Array, start: int, count: int, centre: float, reach: float) -> int:
    inside = bisect(held, start, count, centre + reach, False) - bisect(
        held, start, count, centre - reach, True
    )
    return max(inside - 1, 0)
