"""Nearest neighbours among rows with many features.

A float32 product bounds each squared distance from below. The few pairs that may then be nearer
than a row's k-th neighbour so far are summed from differences, so nothing is lost.
"""

from collections.abc import Callable
from math import inf
from typing import Any

import numpy as np

from arrstats._core._types import Array, Arrays, DType, Shape
from arrstats._primitives._formulas._guards import greatest
from arrstats._primitives._formulas._metrics import Metric
from arrstats._primitives._formulas._neighbours import insert_neighbour
from arrstats_numba import _xp as xp
from arrstats_numba._bits import bit_length
from arrstats_numba._compile import helper, inlined
from arrstats_numba._distance_tiles import (
    STRIP,
    Room,
    load_panel,
    load_strip,
    make_room,
    panel_width,
    squared_distance,
)
from arrstats_numba._lanes import LANES, lane_bits, load, put, widen
from arrstats_numba._launch import Plan, stage_of
from arrstats_numba._products import PANEL_BYTES, PRODUCT_ROWS, multiply
from arrstats_numba._rounds import find_block, plan_rounds

_COLUMNS = PANEL_BYTES // 4
_LIMIT = 1e15  # clipping brings rows no further apart, and leaves their products finite
_UNDERFLOW = 1e-32


def plan(shapes: tuple[Shape, ...], metric: Metric, result: DType, k: int) -> Plan:
    (n, p), m = shapes[0], shapes[-1][0]
    rounds, parts = plan_rounds(m, n, len(shapes) == 1, 0.2 + 0.012 * p)
    scalars = tuple(rounds), panel_width(-(-p // 2), 512), len(parts) + 1
    results = ((n, k), result), ((n, k), np.int32)
    workspace = ((n * k,), np.float64), ((n + _COLUMNS,), np.float64)
    return Plan(build, (metric,), scalars, (1, *parts, 1), results, workspace)


def build(metric: Metric) -> Callable[..., None]:
    finish = metric.finish

    def screen_pairs(
        arrays: Arrays,
        rounds: Any,
        width: int,
        last_stage: int,
        distances: Array,
        indices: Array,
        squares: Array,
        worst: Array,
        part: int,
    ) -> None:
        x, y = arrays[0], arrays[-1]
        (stage, part), p = stage_of(part), x.shape[1]
        if stage == 0:
            squares[:], indices[:], worst[:] = inf, 0, inf
        elif stage == last_stage:
            for at, square in enumerate(squares):
                put(distances, at, finish(xp, (square,), float(p)) if square < inf else inf)
        else:
            first, last, start, end = find_block(rounds, stage - 1, part)
            room = make_room(p, width, np.float32, _LIMIT)
            found = squares, indices.reshape(indices.size), worst, indices.shape[1]
            both = rounds[4] == 1 and first != start
            for left in range(start, end, width):
                columns = min(width, end - left)
                load_panel(room, x, None, left, columns, None, True)
                for top in range(first, last, STRIP):
                    rows = min(STRIP, last - top)
                    load_strip(room, y, None, top, rows, True)
                    _screen(x, y, room, (top, left), (rows, columns), both, found)

    return screen_pairs


@helper
def _screen(
    x: Array, y: Array, room: Room, corner: Any, size: Any, both: bool, found: Arrays
) -> None:
    """Offer the strip's rows to the panel's as neighbours, and with `both` the other way too."""
    padded, block, worst = len(room.origin), room.block, found[2]
    shrink = 1.0 - (padded + 8) * 2.0**-24  # covers the rounding of rows and of their products
    for top in range(0, size[0], PRODUCT_ROWS):
        for j in range(0, size[1], _COLUMNS):
            multiply(room.strip.values, top * padded, room.panel.values, j * padded, padded, block)
            real = (1 << min(_COLUMNS, size[1] - j)) - 1
            for i in range(top, min(top + PRODUCT_ROWS, size[0])):
                row, hopeful = corner[0] + i, 0
                own = shrink * room.strip.lengths[i] - _UNDERFLOW
                wanted = worst[row] if both else 0.0
                for lane in range(0, _COLUMNS, LANES):
                    products = widen(load(block, (i - top) * _COLUMNS + lane))
                    lengths = shrink * load(room.panel.lengths, j + lane) + own
                    bound = greatest(xp, load(worst, corner[1] + j + lane), wanted)
                    hopeful |= lane_bits((lengths - 2.0 * products < bound) & (bound > 0)) << lane
                hopeful &= real
                while hopeful:
                    lane = bit_length(hopeful) - 1
                    hopeful -= 1 << lane
                    column = corner[1] + j + lane
                    square = squared_distance(x, y, (column, row), None)
                    _offer(found, column, row, square)
                    if both:
                        _offer(found, row, column, square)


@inlined
def _offer(found: Arrays, row: int, neighbour: int, square: float) -> None:
    squares, indices, worst, k = found
    if square < worst[row]:
        worst[row] = insert_neighbour(squares, indices, row * k, k, square, neighbour)
