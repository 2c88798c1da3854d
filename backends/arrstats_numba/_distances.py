"""Distances between rows.

The matrix is filled 4 rows by 16 columns at a time, with all sums in registers. Subtractions and
multiplications use different units of a CPU, so this costs about what a matrix product would.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from arrstats._core._types import Array, Arrays, DType, Shape
from arrstats._primitives._distances import distance_matrix, paired_distances
from arrstats._primitives._formulas import Value, Values
from arrstats._primitives._formulas._metrics import Metric
from arrstats_numba import _xp as xp
from arrstats_numba._boxes import Triple, cut, find_box
from arrstats_numba._compile import helper, inlined
from arrstats_numba._lanes import LANES, element, empty_rows, load, move, store, widen
from arrstats_numba._launch import Plan, cpu_kernel
from arrstats_numba._tiles import assign_runs, mirror, pack

_ROWS, _COLUMNS = 4, 2 * LANES
_PANEL = 1 << 15  # elements of y that stay in the second level of cache
_MIRROR_FROM = 24  # features at which copying a distance costs less than computing it


@cpu_kernel(distance_matrix)
def plan_matrix(
    shapes: tuple[Shape, ...], dtype: DType, metric: Metric, result: DType, symmetric: bool
) -> Plan:
    (batch, n, p), m = shapes[0], shapes[1][1]
    cost = 0.5 + 0.04 * p * len(metric.empty)
    widest = max(_PANEL // p // _COLUMNS, 1) * _COLUMNS
    mirrored = symmetric and p >= _MIRROR_FROM and n > 4 * _COLUMNS
    if mirrored:
        side = min(max(widest, 4 * _COLUMNS), -(-n // (4 * _COLUMNS)) * _COLUMNS, 16 * _COLUMNS)
        box = 1, side, side
    else:
        columns = min(m, widest)
        (batches, rows, _), _ = cut((batch, n, 1), cost * columns, 16 * _ROWS, _ROWS, lanes=1)
        box = batches, rows, columns
    parts = -(-batch // box[0]) * -(-n // box[1]) * -(-m // box[2])
    variant = metric, len(shapes) > 2
    return Plan(build_matrix, variant, (box, int(mirrored)), parts, ((batch, n, m), result))


@cpu_kernel(paired_distances)
def plan_paired(shapes: tuple[Shape, ...], dtype: DType, metric: Metric, result: DType) -> Plan:
    batch, n, p = shapes[0]
    box, parts = cut((batch, n, 1), 1 + 0.5 * p, LANES, LANES, lanes=1)
    return Plan(build_paired, (metric, len(shapes) > 2), (box,), parts, ((batch, n, 1), result))


def build_matrix(metric: Metric, weighted: bool) -> Callable[..., None]:
    empty, add, finish = metric.empty, metric.add, metric.finish

    def fill_matrix(arrays: Arrays, box: Triple, mirrored: int, out: Array, part: int) -> None:
        x, weights = arrays[0], arrays[-1]
        _, n, m = out.shape
        p = x.shape[2]
        corner, size = find_box(out.shape, box, part)
        if mirrored and corner[2] < corner[1]:
            return
        rows_of_y = arrays[1].reshape((len(x) * m, p, 1))
        panel = empty_rows(2 * -(-size[2] // _COLUMNS) * p, x.dtype)
        runs, edge = np.empty((2, LANES), np.int64), np.empty(_COLUMNS, out.dtype)
        nothing = widen(empty), widen(empty)
        for batch in range(corner[0], corner[0] + size[0]):
            total = _total(weights, batch, weighted)
            for j in range(0, len(panel) // p, LANES):
                start = batch * m + corner[2], 0, 0
                assign_runs(runs, rows_of_y.shape, start, (size[2], 1, 1), p, min(j, size[2] - 1))
                pack(rows_of_y, runs, 0, p, panel, j // LANES * p)
            last = batch * n + corner[1] + size[1] - 1
            for i in range(batch * n + corner[1], last + 1, _ROWS):
                rows = i, min(i + 1, last), min(i + 2, last), min(i + 3, last)
                for j in range(0, size[2], _COLUMNS):
                    a = b = c = d = nothing
                    for k in range(p):
                        at = j * p + k * LANES
                        y = widen((load(panel, at), load(panel, at + p * LANES)))
                        weight = element(weights, batch * p + k) if weighted else 1.0
                        a = _add_both(add, a, element(x, rows[0] * p + k), y, weight)
                        b = _add_both(add, b, element(x, rows[1] * p + k), y, weight)
                        c = _add_both(add, c, element(x, rows[2] * p + k), y, weight)
                        d = _add_both(add, d, element(x, rows[3] * p + k), y, weight)
                    at, count = corner[2] + j, size[2] - j
                    _emit(finish, a, total, out, rows[0] * m + at, count, edge)
                    _emit(finish, b, total, out, rows[1] * m + at, count, edge)
                    _emit(finish, c, total, out, rows[2] * m + at, count, edge)
                    _emit(finish, d, total, out, rows[3] * m + at, count, edge)
            if mirrored and corner[2] > corner[1]:
                mirror(out, batch, corner[1], corner[2], size[1], size[2])

    return fill_matrix


def build_paired(metric: Metric, weighted: bool) -> Callable[..., None]:
    empty, add, finish = metric.empty, metric.add, metric.finish

    def measure_pairs(arrays: Arrays, box: Triple, out: Array, part: int) -> None:
        x, y, weights = arrays[0], arrays[1], arrays[-1]
        (_, n, p), m = x.shape, y.shape[1]
        corner, size = find_box(out.shape, box, part)
        for batch in range(corner[0], corner[0] + size[0]):
            total = _total(weights, batch, weighted)
            for i in range(corner[1], corner[1] + size[1]):
                sums, left, right = empty, (batch * n + i) * p, (batch * m + min(i, m - 1)) * p
                for k in range(p):
                    weight = element(weights, batch * p + k) if weighted else 1.0
                    sums = add(xp, sums, element(x, left + k), element(y, right + k), weight)
                out[batch, i, 0] = finish(xp, sums, total)

    return measure_pairs


@helper
def _total(weights: Array, batch: int, weighted: bool) -> float:
    total = 0.0
    for k in range(weights.shape[2]):
        total += weights[batch, 0, k] if weighted else 1.0
    return total


@inlined
def _add_both(add: Any, sums: Values, x: Value, y: Values, weight: float) -> Values:
    return add(xp, sums[0], widen(x), y[0], weight), add(xp, sums[1], widen(x), y[1], weight)


@inlined
def _emit(
    finish: Any, sums: Values, total: float, out: Array, at: int, count: int, edge: Array
) -> None:
    left, right = finish(xp, sums[0], total), finish(xp, sums[1], total)
    if count >= _COLUMNS:
        store(out, at, left)
        store(out, at + LANES, right)
    else:
        store(edge, 0, left)
        store(edge, LANES, right)
        for j in range(count):
            move(edge, j, out, at + j)
