"""Window reductions, eight runs of samples at a time. `_formulas._chunks` has the method."""

from collections.abc import Callable
from math import nan
from typing import Any

import numpy as np

from arrstats._core._types import Array, Arrays, DType, Shape
from arrstats._primitives._formulas import Values
from arrstats._primitives._formulas._chunks import chunking, merge_cores
from arrstats._primitives._formulas._summary import Reduction
from arrstats._primitives._window_reduce import window_reduce
from arrstats_numba import _xp as xp
from arrstats_numba._boxes import Triple, cut, find_box, runs_to_fill_lanes
from arrstats_numba._compile import helper, inlined
from arrstats_numba._lanes import (
    LANES,
    empty_rows,
    load,
    load_fields,
    prefetch,
    store,
    store_fields,
    widen,
)
from arrstats_numba._launch import Plan, cpu_kernel
from arrstats_numba._tiles import assign_runs, following_tile, pack, start_times, unpack

# Sizes in samples, with which the tiles stay in the first two levels of cache.
_WITHOUT_CORE = 1024  # the longest window that is one chunk
_RIM = 256  # of longer windows
_SPAN = 256  # of a run of short chunks


@cpu_kernel(window_reduce)
def plan(
    shapes: tuple[Shape, ...],
    dtype: DType,
    window: int,
    min_count: int,
    reduction: Reduction,
    parameters: Values,
) -> Plan:
    shape = shapes[0]
    runs = runs_to_fill_lanes(shape)
    share = -(-shape[1] // runs)
    whole = window <= min(_WITHOUT_CORE, max(share, _RIM))
    chunk, core, rim = chunking(window, window if whole else min(_RIM, max(share, 2 * LANES)))
    span = (
        chunk
        if core
        else chunk * -(-min(max(_SPAN, min(3 * window, _WITHOUT_CORE)), share) // chunk)
    )
    cost = (0.6 if core else 0.4) * len(reduction.summary.empty)
    box, parts = cut(shape, cost, 4 * window if core else span, span * runs)
    scalars = window, float(min_count), parameters, (chunk, core, rim), span, box
    return Plan(build, (reduction, core > 0), scalars, parts)


def build(reduction: Reduction, has_core: bool) -> Callable[..., None]:
    summary, finish = reduction.summary, reduction.finish
    empty, push, merge, settle = summary.empty, summary.push, summary.merge, summary.settle
    fields = len(empty)

    def reduce_windows(
        series: Arrays,
        window: int,
        min_count: float,
        parameters: Values,
        chunks: Triple,
        span: int,
        box: Triple,
        out: Array,
        part: int,
    ) -> None:
        chunk, core, rim = chunks
        corner, size = find_box(out.shape, box, part)
        grid = size[0], -(-size[1] // span), size[2]
        count = grid[0] * grid[1] * grid[2]
        rows = rim - 1 + span  # of each input: the tail's samples, then the run's
        y_row = rows * (len(series) - 1)
        tile = empty_rows(rows + y_row, out.dtype)
        tails = empty_rows(rim * fields, np.float64)
        runs = np.empty((2, LANES), np.int64)
        nothing = widen(empty)
        step = count + LANES
        if has_core:
            before = min(core, corner[1] // chunk)  # earlier chunks lie outside the series
            early = corner[0], corner[1] - before * chunk, corner[2]
            wider = grid[0], before + grid[1], grid[2]
            wide_step = wider[0] * wider[1] * wider[2] + LANES
            totals, cores = np.empty(fields * wide_step), np.empty(fields * step)
            for first in range(0, wide_step - LANES, LANES):
                assign_runs(runs, out.shape, early, wider, chunk, first)
                for k in range(len(series)):
                    pack(series[k], runs, 0, chunk, tile, k * rows)
                total = nothing
                upcoming, pace = following_tile(runs, chunk, out.shape[2])
                for j in range(chunk):
                    for x in series:
                        prefetch(x, upcoming + j * pace)
                    total = push(xp, total, _sample(tile, j, y_row))
                store_fields(totals, first, wide_step, settle(xp, total))
            _find_cores(merge, settle, empty, totals, cores, grid, core, before)
        for first in range(0, count, LANES):
            assign_runs(runs, out.shape, corner, grid, span, first)
            if has_core and start_times(runs)[1] + span < min_count:  # no window has filled yet
                for j in range(span):
                    store(tile, j * LANES, nan)
                unpack(tile, span, runs, corner[1] + size[1], out)
                continue
            for k in range(len(series)):
                pack(series[k], runs, 1 - window, rim - 1 if has_core else rows, tile, k * rows)
                if has_core:
                    pack(series[k], runs, 0, span, tile, k * rows + rim - 1)
            upcoming, pace = following_tile(runs, span, out.shape[2])
            for start in range(0, span, chunk):
                tail = load_fields(cores, first, step, nothing) if has_core else nothing
                store_fields(tails, (rim - 1) * fields * LANES, LANES, tail)
                for j in range(rim - 2, -1, -1):
                    tail = push(xp, tail, _sample(tile, start + j, y_row))
                    store_fields(tails, j * fields * LANES, LANES, tail)
                head = nothing
                for j in range(chunk):
                    newest = _sample(tile, start + rim - 1 + j, y_row)
                    head = push(xp, head, newest)
                    for x in series:
                        prefetch(x, upcoming + (start + j) * pace)
                    prefetch(out, upcoming + (start + j) * pace)
                    state = merge(xp, load_fields(tails, j * fields * LANES, LANES, head), head)
                    result = xp.where(
                        state[0] < min_count, nan, finish(xp, state, newest, parameters)
                    )
                    store(tile, (start + j) * LANES, result)  # no later window reads this row
            unpack(tile, span, runs, corner[1] + size[1], out)

    return reduce_windows


@inlined
def _sample(tile: Array, row: int, y_row: int) -> Values:
    return widen((load(tile, row * LANES), load(tile, (row + y_row) * LANES)))


@helper
def _find_cores(
    merge: Any,
    settle: Any,
    empty: Values,
    totals: Array,
    cores: Array,
    grid: Triple,
    core: int,
    before: int,
) -> None:
    """Turn chunk totals, which start `before` chunks early, into each chunk's core."""
    rows, chunks, columns = grid
    for row in range(rows):
        for column in range(columns):
            origin = (row * (before + chunks) + before - core) * columns + column
            source = totals, origin, columns, totals.size // len(empty), core - before
            target = cores, row * chunks * columns + column, columns, cores.size // len(empty), 0
            for first in range(0, chunks, core):
                stop = min(first + core, chunks)
                merge_cores(
                    xp, merge, settle, _read, _write, empty, source, target, first, stop, core
                )
    for spare in range(
        rows * chunks * columns, cores.size // len(empty)
    ):  # they repeat the last run
        store_fields(
            cores,
            spare,
            cores.size // len(empty),
            load_fields(cores, spare - 1, cores.size // len(empty), empty),
        )


@inlined
def _read(column: Any, chunk: int, empty: Values) -> Values:
    states, origin, stride, step, first = column
    return load_fields(states, origin + chunk * stride, step, empty) if chunk >= first else empty


@inlined
def _write(column: Any, chunk: int, state: Values) -> None:
    states, origin, stride, step, _ = column
    store_fields(states, origin + chunk * stride, step, state)
