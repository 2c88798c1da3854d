"""Histograms of all distances. Most fall outside the narrow ranges, and are counted in lanes."""

from collections.abc import Callable
from math import inf, nan
from typing import Any

import numpy as np

from arrstats._core._types import Array, Arrays, DType, Shape
from arrstats._primitives._formulas import Value, Values
from arrstats._primitives._formulas._histogram import add_outside, bin_of, bin_start
from arrstats._primitives._formulas._metrics import Metric
from arrstats._primitives._pair_reductions import distance_histograms
from arrstats_numba import _xp as xp
from arrstats_numba._bits import bit_length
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
from arrstats_numba._lanes import LANES, add_lanes, element, empty_rows, lane_bits, load, widen
from arrstats_numba._launch import Plan, cpu_kernel, stage_of
from arrstats_numba._rounds import find_block, plan_rounds
from arrstats_numba._shards import add_shards

_WIDEST = 128


@cpu_kernel(distance_histograms, batched=False)
def plan(
    shapes: tuple[Shape, ...], dtype: DType, metric: Metric, result: DType, count: int, bins: int
) -> Plan:
    p, (n,), shape = shapes[0][1], shapes[1], (2, 2, bins + 2, 2)
    rounds, parts = plan_rounds(n, n, True, 0.5 + pair_cost(metric, p))
    scalars = tuple(rounds), panel_width(p, _WIDEST), count, len(parts)
    shards = (parts[0], *shape), np.float64
    variant = metric, measurer(metric, p)
    return Plan(build, variant, scalars, (*parts, 1), ((shape, result),), (shards,))


def build(metric: Metric, measure: Any) -> Callable[..., None]:
    empty, add, finish, centred = metric.empty, metric.add, metric.finish, measure is by_product

    def count_distances(
        arrays: Arrays,
        rounds: Any,
        width: int,
        count: int,
        last_stage: int,
        out: Array,
        shards: Array,
        part: int,
    ) -> None:
        x, order, codes, ranges = arrays
        stage, part = stage_of(part)
        if stage == last_stage:
            add_shards(shards, out)
            return
        shard, n = shards[part], len(order)
        if stage == 0:
            shard[:] = 0
        first, last, start, end = find_block(rounds, stage, part)
        room = make_room(x.shape[1], width, np.float64, inf)
        tile, keys = empty_rows(STRIP * width // LANES, np.float64), np.empty(width)
        for left in range(start, end, width):
            columns = min(width, end - left)
            load_panel(room, x, order, left, columns, None, centred)
            for j in range(width):  # they rise along a row, through its own group to later ones
                grouped = j < columns and codes[left + j] < count
                keys[j] = codes[left + j] * n + left + j if grouped else nan
            for top in range(first, min(last, left + columns), STRIP):
                size = min(STRIP, last - top), columns
                load_strip(room, x, order, top, size[0], centred)
                measure(add, finish, empty, (x, x), None, room, size, tile, 0, width)
                if codes[top + size[0] - 1] >= codes[left]:
                    _tally(tile, size, keys, codes, top, 0, ranges, shard)
                if codes[top] < codes[left + columns - 1]:
                    _tally(tile, size, keys, codes, top, 1, ranges, shard)

    return count_distances


@helper
def _tally(
    tile: Array,
    size: tuple[int, int],
    keys: Array,
    codes: Array,
    top: int,
    between: int,
    ranges: Array,
    shard: Array,
) -> None:
    n, width = len(codes), len(keys)
    near, far = (element(ranges, 0), element(ranges, 1)), (element(ranges, 2), element(ranges, 3))
    of_near = of_far = widen((0.0, 0.0, 0.0, 0.0))
    for i in range(size[0]):
        code = codes[top + i]
        low = float((code + 1) * n if between else code * n + top + i + 1)
        high = inf if between else float((code + 1) * n)
        for j in range(0, size[1] if code >= 0 else 0, LANES):
            key = load(keys, j)
            value = xp.where((key >= low) & (key < high), load(tile, i * width + j), nan)
            of_near, of_far = (
                add_outside(xp, of_near, value, near),
                add_outside(xp, of_far, value, far),
            )
            inside = _inside(value, near) | _inside(value, far) << LANES
            while inside:
                bit = bit_length(inside) - 1
                inside -= 1 << bit
                ends, distance = far if bit >= LANES else near, tile[i * width + j + bit % LANES]
                bins = shard.shape[2] - 2
                slot = bin_of(xp, distance, ends[0], ends[1], bins)
                excess = distance - bin_start(xp, slot, ends[0], ends[1], bins)
                shard[bit // LANES, between, int(slot), 0] += 1.0
                shard[bit // LANES, between, int(slot), 1] += excess
    _add_outer_bins(shard, 0, between, of_near)
    _add_outer_bins(shard, 1, between, of_far)


@inlined
def _inside(value: Value, ends: Values) -> int:
    return lane_bits((value >= ends[0]) & (value < ends[1]))


@inlined
def _add_outer_bins(shard: Array, which: int, between: int, sums: Values) -> None:
    for field in range(2):
        shard[which, between, 0, field] += add_lanes(sums[field])
        shard[which, between, -1, field] += add_lanes(sums[2 + field])
