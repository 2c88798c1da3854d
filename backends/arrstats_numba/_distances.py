"""Matrices of distances, and distances of corresponding rows."""

from collections.abc import Callable
from math import inf
from typing import Any

import numpy as np
from numba.extending import register_jitable

from arrstats._core._types import Array, Arrays, DType, Shape
from arrstats._primitives._distances import distance_matrix, paired_distances
from arrstats._primitives._formulas._metrics import Metric
from arrstats_numba import _xp as xp
from arrstats_numba._boxes import Triple, cut, find_box
from arrstats_numba._distance_tiles import (
    COLUMNS,
    STRIP,
    by_product,
    load_panel,
    load_strip,
    make_room,
    measurer,
    pair_cost,
    panel_width,
    total_weight,
)
from arrstats_numba._lanes import LANES, element
from arrstats_numba._launch import Plan, cpu_kernel
from arrstats_numba._tiles import mirror

_MIRROR_FROM = 24  # features at which copying a distance costs less than computing it


@cpu_kernel(distance_matrix)
def plan_matrix(
    shapes: tuple[Shape, ...], dtype: DType, metric: Metric, result: DType, symmetric: bool
) -> Plan:
    (batch, n, p), m = shapes[0], shapes[1][1]
    measure = measurer(metric, p)
    # Products about different origins round differently, so their two triangles would not agree.
    mirrored = symmetric and p >= _MIRROR_FROM and (n > 4 * COLUMNS or measure is by_product)
    if mirrored:
        side = min(max(panel_width(p, 256), 4 * COLUMNS), -(-n // (4 * COLUMNS)) * COLUMNS)
        box = 1, side, side
    else:
        columns = min(m, panel_width(p, 4096))
        (batches, rows, _), _ = cut((batch, n, 1), pair_cost(metric, p) * columns, 256, 8, lanes=1)
        box = batches, rows, columns
    parts = -(-batch // box[0]) * -(-n // box[1]) * -(-m // box[2])
    variant = metric, measure, len(shapes) > 2
    return Plan(build_matrix, variant, (box, int(mirrored)), parts, (((batch, n, m), result),))


@cpu_kernel(paired_distances)
def plan_paired(shapes: tuple[Shape, ...], dtype: DType, metric: Metric, result: DType) -> Plan:
    batch, n, p = shapes[0]
    box, parts = cut((batch, n, 1), 1 + 0.5 * p, LANES, LANES, lanes=1)
    return Plan(build_paired, (metric, len(shapes) > 2), (box,), parts, (((batch, n, 1), result),))


def build_matrix(metric: Metric, measure: Any, weighted: bool) -> Callable[..., None]:
    empty, add, finish, centred = metric.empty, metric.add, metric.finish, measure is by_product
    weights_of = _given_weights if weighted else _no_weights

    def fill_matrix(arrays: Arrays, box: Triple, mirrored: int, out: Array, part: int) -> None:
        (_, n, m), (x, y) = out.shape, arrays[:2]
        corner, size = find_box(out.shape, box, part)
        if mirrored and corner[2] < corner[1]:
            return
        room = make_room(x.shape[2], size[2], np.float64, inf)
        for batch in range(corner[0], corner[0] + size[0]):
            weights, first = weights_of(arrays, batch), batch * n + corner[1]
            load_panel(room, y, None, batch * m + corner[2], size[2], weights, centred)
            for top in range(first, first + size[1], STRIP):
                tile, at = (min(STRIP, first + size[1] - top), size[2]), top * m + corner[2]
                load_strip(room, x, None, top, tile[0], centred)
                measure(add, finish, empty, (x, y), weights, room, tile, out, at, m)
            if mirrored and corner[2] > corner[1]:
                mirror(out, batch, corner[1], corner[2], size[1], size[2])

    return fill_matrix


def build_paired(metric: Metric, weighted: bool) -> Callable[..., None]:
    empty, add, finish = metric.empty, metric.add, metric.finish
    weights_of = _given_weights if weighted else _no_weights

    def measure_pairs(arrays: Arrays, box: Triple, out: Array, part: int) -> None:
        x, y, weights = arrays[0], arrays[1], arrays[-1]
        (_, n, p), m = x.shape, y.shape[1]
        corner, size = find_box(out.shape, box, part)
        for batch in range(corner[0], corner[0] + size[0]):
            total = total_weight(weights_of(arrays, batch), p)
            for i in range(corner[1], corner[1] + size[1]):
                sums, left, right = empty, (batch * n + i) * p, (batch * m + min(i, m - 1)) * p
                for k in range(p):
                    weight = element(weights, batch * p + k) if weighted else 1.0
                    sums = add(xp, sums, element(x, left + k), element(y, right + k), weight)
                out[batch, i, 0] = finish(xp, sums, total)

    return measure_pairs


@register_jitable
def _given_weights(arrays: Arrays, batch: int) -> Array:
    return arrays[-1][batch]


@register_jitable
def _no_weights(arrays: Arrays, batch: int) -> None:
    return None
