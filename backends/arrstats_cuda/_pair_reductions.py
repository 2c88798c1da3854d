"""Reductions of distances. A block takes some columns, and walks down all rows a tile at a time."""

from collections.abc import Callable
from math import inf, nan
from typing import Any

import numpy as np

from arrstats._core._types import Array, Arrays, DType
from arrstats._primitives._formulas._guards import greatest, least
from arrstats._primitives._formulas._histogram import add_outside, bin_of, bin_start
from arrstats._primitives._formulas._metrics import Metric
from arrstats._primitives._formulas._neighbours import insert_neighbour, ranking
from arrstats_cuda import _xp as xp
from arrstats_cuda._atomics import atomic_add
from arrstats_cuda._blocks import Blocks
from arrstats_cuda._casts import float64, int64, uint64
from arrstats_cuda._compile import cuda, inlined
from arrstats_cuda._distance_tiles import (
    ROWS,
    STAGED,
    TALLEST,
    WIDEST,
    place_in_tile,
    share_tile,
    sum_tile,
    tile_shape,
)
from arrstats_cuda._states import reader

_TILE = TALLEST * WIDEST


def group_distances(
    gpu: Any, arrays: Arrays, metric: Metric, dtype: DType, count: int, extremes: bool
) -> Array:
    x, order, codes = arrays[:3]
    queries = arrays[3] if len(arrays) > 3 else order
    out = gpu.empty((3 if extremes else 1, count, len(queries)), dtype)
    sizes = len(order), len(queries), x.shape[1], count, int(extremes)
    _launch(gpu, build_by_group, metric, (x, order, codes, queries, out), sizes)
    return out


def distance_histograms(
    gpu: Any, arrays: Arrays, metric: Metric, dtype: DType, count: int, bins: int
) -> Array:
    out, n = gpu.zeros((2, 2, bins + 2, 2), dtype), len(arrays[1])
    _launch(gpu, build_histograms, metric, (*arrays, out), (n, n, arrays[0].shape[1], count, bins))
    return out


def nearest(gpu: Any, arrays: Arrays, metric: Metric, dtype: DType, k: int) -> Arrays:
    x, y = arrays[0], arrays[-1]
    results = gpu.empty((len(x), k), dtype), gpu.empty((len(x), k), np.int32)
    _launch(gpu, build_nearest, metric, (x, y, *results), (len(y), len(x), x.shape[1], k))
    return results


def _launch(gpu: Any, build: Any, metric: Metric, arrays: Arrays, sizes: tuple[int, ...]) -> None:
    """`sizes` starts with the rows and the columns of the matrix."""
    width, slots, columns = tile_shape(gpu, metric)
    blocks = Blocks(-(-sizes[1] // (width * columns)), width, slots)
    gpu.launch(build, (metric, columns, tuple(a.dtype for a in arrays)), blocks, arrays, sizes)


def build_by_group(metric: Metric, columns: int, dtypes: Any) -> Callable[..., None]:
    empty, add, finish, fields = metric.empty, metric.add, metric.finish, len(metric.empty)
    read, sums_size = reader(fields), ROWS * columns * fields

    def reduce_by_group(arrays: Arrays, sizes: tuple[int, ...]) -> None:
        staged = cuda.shared.array(STAGED, float64)
        tile = cuda.shared.array(_TILE, float64)
        sums = cuda.local.array(sums_size, float64)
        (x, order, codes, queries, out), (n, m, p, count, extremes) = arrays, sizes
        left, own, owns_column = _own_column(columns, m)
        target = out, left + own, m, count, extremes
        current, state = int64(-1), (0.0, inf, -inf)
        for group in range(count if owns_column else 0):
            _emit_group(target, group, state)
        for top in range(0, n, cuda.blockDim.y * ROWS):
            runs = (x, order, top, n), (x, queries, left, m)
            total = sum_tile(add, read, empty, columns, runs[0], runs[1], None, p, staged, sums)
            share_tile(finish, read, fields, columns, sums, total, tile)
            for i in range(min(cuda.blockDim.y * ROWS, n - top) if owns_column else 0):
                if codes[top + i] != current:
                    _emit_group(target, current, state)
                    current, state = int64(codes[top + i]), (0.0, inf, -inf)
                d = tile[uint64(i * WIDEST + own)]
                state = state[0] + d, least(xp, d, state[1]), greatest(xp, d, state[2])
        if owns_column:
            _emit_group(target, current, state)

    return reduce_by_group


def build_nearest(metric: Metric, columns: int, dtypes: Any) -> Callable[..., None]:
    empty, add, fields, (rank, finish) = (
        metric.empty,
        metric.add,
        len(metric.empty),
        ranking(metric),
    )
    read, sums_size = reader(fields), ROWS * columns * fields

    def keep_nearest(arrays: Arrays, sizes: tuple[int, ...]) -> None:
        staged = cuda.shared.array(STAGED, float64)
        tile = cuda.shared.array(_TILE, float64)
        sums = cuda.local.array(sums_size, float64)
        (x, y, distances, indices), (n, m, p, k) = arrays, sizes
        left, own, owns_column = _own_column(columns, m)
        first, worst = (left + own) * k, inf
        for at in range(first, first + k if owns_column else 0):
            distances[at], indices[at] = inf, 0
        for top in range(0, n, cuda.blockDim.y * ROWS):
            runs = (y, None, top, n), (x, None, left, m)
            total = sum_tile(add, read, empty, columns, runs[0], runs[1], None, p, staged, sums)
            share_tile(rank, read, fields, columns, sums, total, tile)
            for i in range(min(cuda.blockDim.y * ROWS, n - top) if owns_column else 0):
                key = tile[uint64(i * WIDEST + own)]
                if key < worst:
                    worst = insert_neighbour(distances, indices, first, k, key, top + i)
        for at in range(first, first + k if owns_column else 0):
            if distances[at] < inf:
                distances[at] = finish(xp, (distances[at],), float64(p))

    return keep_nearest


def build_histograms(metric: Metric, columns: int, dtypes: Any) -> Callable[..., None]:
    empty, add, finish, fields = metric.empty, metric.add, metric.finish, len(metric.empty)
    read, sums_size = reader(fields), ROWS * columns * fields

    def count_distances(arrays: Arrays, sizes: tuple[int, ...]) -> None:
        staged = cuda.shared.array(STAGED, float64)
        sums = cuda.local.array(sums_size, float64)
        (x, order, codes, ranges, out), (n, _, p, count, bins) = arrays, sizes
        span, near, far = cuda.blockDim.x * columns, (ranges[0], ranges[1]), (ranges[2], ranges[3])
        left = int64(cuda.gridDim.x - 1 - cuda.blockIdx.x) * span  # the longest walks start first
        a = b = c = d = (0.0, 0.0, 0.0, 0.0)  # outside each range, within and between groups
        for top in range(0, min(left + span, n), cuda.blockDim.y * ROWS):
            runs = (x, order, top, n), (x, order, left, n)
            total = sum_tile(add, read, empty, columns, runs[0], runs[1], None, p, staged, sums)
            for i in range(ROWS):
                for j in range(columns):
                    row, column = place_in_tile(i, j)
                    row, column = top + row, left + column
                    if row < column < n and codes[row] >= 0 and codes[column] < count:
                        value = finish(xp, read(sums, (i * columns + j) * fields, 1), total)
                        apart = codes[row] != codes[column]
                        within, between = nan if apart else value, value if apart else nan
                        a, b = add_outside(xp, a, within, near), add_outside(xp, b, between, near)
                        c, d = add_outside(xp, c, within, far), add_outside(xp, d, between, far)
                        _add_inside(out, int64(apart), bins, value, near)
                        _add_inside(out, 2 + int64(apart), bins, value, far)
        _add_outer_bins(out, 0, bins, a)
        _add_outer_bins(out, 1, bins, b)
        _add_outer_bins(out, 2, bins, c)
        _add_outer_bins(out, 3, bins, d)

    return count_distances


@inlined
def _own_column(columns: int, m: int) -> tuple[int, int, bool]:
    """The block's first column, the thread's own within the tile, and whether there is such."""
    span, own = cuda.blockDim.x * columns, cuda.threadIdx.y * cuda.blockDim.x + cuda.threadIdx.x
    left = int64(cuda.blockIdx.x) * span
    return left, own, own < span and left + own < m


@inlined
def _emit_group(target: Any, group: int, state: tuple[float, float, float]) -> None:
    out, column, m, count, extremes = target
    if 0 <= group < count:
        for field in range(3):
            if field == 0 or extremes:
                out[(field * count + group) * m + column] = state[field]


@inlined
def _add_inside(out: Array, histogram: int, bins: int, value: float, ends: Any) -> None:
    if ends[0] <= value < ends[1]:
        slot = bin_of(xp, value, ends[0], ends[1], bins)
        at = 2 * (histogram * (bins + 2) + int64(slot))
        atomic_add(out, at, 1.0)
        atomic_add(out, at + 1, value - bin_start(xp, slot, ends[0], ends[1], bins))


@inlined
def _add_outer_bins(out: Array, histogram: int, bins: int, sums: Any) -> None:
    for field in range(4):
        if sums[field] != 0:
            slot = histogram * (bins + 2) + field // 2 * (bins + 1)
            atomic_add(out, 2 * slot + field % 2, sums[field])
