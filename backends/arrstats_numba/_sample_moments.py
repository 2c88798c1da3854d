"""Moments of whole samples in one pass: eight short runs at a time, which are then merged."""

from collections.abc import Callable
from math import nan
from typing import Any

import numpy as np

from arrstats._core._types import Array, Arrays, DType, Shape
from arrstats._primitives._formulas import Values
from arrstats._primitives._formulas._comoments import PAIRS, correlation_fields
from arrstats._primitives._formulas._moments import SPREAD, moment_fields
from arrstats._primitives._formulas._summary import Summary
from arrstats._primitives._sample_moments import sample_correlation, sample_moments
from arrstats_numba import _xp as xp
from arrstats_numba._boxes import Triple, cut, find_box, runs_to_fill_lanes
from arrstats_numba._compile import inlined
from arrstats_numba._lanes import (
    LANES,
    empty_rows,
    load,
    load_fields,
    prefetch,
    store_fields,
    widen,
)
from arrstats_numba._launch import Plan, cpu_kernel, stage_of
from arrstats_numba._tiles import assign_runs, following_tile, pack

_SPAN = 256  # samples in a run


@cpu_kernel(sample_moments)
def plan_moments(shapes: tuple[Shape, ...], dtype: DType, least: int, result: DType) -> Plan:
    return _plan(shapes[0], least, result, SPREAD, _write_moments, 4)


@cpu_kernel(sample_correlation)
def plan_correlation(shapes: tuple[Shape, ...], dtype: DType, least: int, result: DType) -> Plan:
    return _plan(shapes[0], least, result, PAIRS, _write_correlation, 3)


def _plan(shape: Shape, least: int, dtype: DType, summary: Summary, write: Any, width: int) -> Plan:
    runs, rows = runs_to_fill_lanes(shape), shape[0] * shape[2]
    span = -(-shape[1] // (runs * -(-shape[1] // (runs * _SPAN))))
    box, parts = cut(shape, 0.1 * len(summary.empty), 16 * span * runs, span * runs)
    along = -(-shape[1] // box[1])
    partial = (along * rows * len(summary.empty) if along > 1 else 0,), np.float64
    stages = (parts, 1) if along > 1 else parts
    scalars = float(least), span, box
    return Plan(build, (summary, write), scalars, stages, (((rows, width), dtype),), (partial,))


def build(summary: Summary, write: Any) -> Callable[..., None]:
    empty, push, merge, settle = summary.empty, summary.push, summary.merge, summary.settle
    fields = len(empty)

    def summarise(
        samples: Arrays, least: float, span: int, box: Triple, out: Array, partial: Array, part: int
    ) -> None:
        shape, (stage, part) = samples[0].shape, stage_of(part)
        corner, size = find_box(shape, box, part)
        grid = size[0], -(-size[1] // span), size[2]
        states, step = partial, len(partial) // fields
        if stage:  # the boxes along each sample take the place of its runs
            corner, grid = (0, 0, 0), (shape[0], -(-shape[1] // box[1]), shape[2])
        else:
            step = grid[0] * grid[1] * grid[2] + LANES
            states, runs = np.empty(fields * step), np.empty((2, LANES), np.int64)
            tile, y_row = (
                empty_rows(span * len(samples), samples[0].dtype),
                span * (len(samples) - 1),
            )
            for first in range(0, step - LANES, LANES):
                assign_runs(runs, shape, corner, grid, span, first)
                for k in range(len(samples)):
                    pack(samples[k], runs, 0, span, tile, k * span)
                lanes, (upcoming, pace) = widen(empty), following_tile(runs, span, shape[2])
                for j in range(span):
                    for x in samples:
                        prefetch(x, upcoming + j * pace)
                    pair = load(tile, j * LANES), load(tile, (y_row + j) * LANES)
                    lanes = push(xp, lanes, widen(pair))
                store_fields(states, first, step, settle(xp, lanes))
        for row in range(grid[0]):
            for column in range(grid[2]):
                at = row * grid[1] * grid[2] + column
                state = load_fields(states, at, step, empty)
                for run in range(1, grid[1]):
                    other = load_fields(states, at + run * grid[2], step, empty)
                    state = merge(xp, state, other)
                    if run % LANES == 1:
                        state = settle(xp, state)
                outer, inner = corner[0] + row, corner[2] + column
                if stage == 0 and len(partial):
                    at = (outer * -(-shape[1] // box[1]) + corner[1] // box[1]) * shape[2] + inner
                    store_fields(partial, at, len(partial) // fields, state)
                else:
                    write(state, out, outer * shape[2] + inner)
                    if state[0] < least:
                        for field in range(out.shape[1]):
                            out[outer * shape[2] + inner, field] = nan

    return summarise


@inlined
def _write_moments(state: Values, out: Array, row: int) -> None:
    out[row, 0], out[row, 1], offset, out[row, 3] = moment_fields(xp, state)
    out[row, 2] = (state[1] - out[row, 1]) + offset  # with what float32 dropped of the anchor


@inlined
def _write_correlation(state: Values, out: Array, row: int) -> None:
    out[row, 0], out[row, 1], out[row, 2] = correlation_fields(xp, state)
