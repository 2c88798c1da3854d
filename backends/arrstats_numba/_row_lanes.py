"""Fetch the rows that an index or a cell names, and put eight side by side, one to a lane."""

from typing import Any

import numpy as np
from numba.extending import register_jitable

from arrstats._core._types import Array, Arrays
from arrstats_numba._compile import inlined
from arrstats_numba._lanes import (
    LANES,
    element,
    load,
    load_fields,
    prefetch,
    put,
    store,
    transpose,
    widen,
)
from arrstats_numba._tiles import spaced


@inlined
def stage_rows(x: Array, starts: Array, origin: Array, spare: Array, panel: Array, at: int) -> None:
    """Write their features less `origin`, from the rows' flat indices. `spare` has x's dtype."""
    p = x.shape[1]
    if p < LANES:
        for k in range(p):
            for lane in range(LANES):
                put(panel, at + k * LANES + lane, element(x, starts[lane] + k) - element(origin, k))
        return
    a, b, c, d, e, f, g, h = load_fields(starts, 0, 1, spaced(0, 1))
    for step in range(0, p, LANES):
        k = min(step, p - LANES)
        transpose(
            x, (a + k, b + k, c + k, d + k, e + k, f + k, g + k, h + k), spare, spaced(0, LANES)
        )
        for j in range(LANES):
            store(
                panel, at + (k + j) * LANES, widen(load(spare, j * LANES)) - element(origin, k + j)
            )


@inlined
def prefetch_row(x: Array, row: int) -> None:
    p = x.shape[1]
    for k in range(0, min(p, 1024), 64 // x.itemsize):
        prefetch(x, row * p + k)
    prefetch(x, row * p + p - 1)


@inlined
def entry(listed: Any, place: int) -> Any:
    if listed is None:
        return place
    return np.int64(listed[np.uint64(place)])


@inlined
def run_of_cell(
    cells: Any, starts: Any, order: Any, first: int, end: int, targets: int
) -> tuple[int, int, int]:
    """Where the rows of one cell end in the order, and where its list starts and ends."""
    if cells is None:
        return end, 0, targets
    cell = cells[order[first]]
    if not 0 <= cell < len(starts) - 1:  # such rows are not in order among themselves
        stop = first + 1
        while stop < end and cells[order[stop]] == cell:
            stop += 1
        return stop, 0, 0
    while end - first > 1:
        middle = (first + end) // 2
        first, end = (middle, end) if cells[order[middle]] == cell else (first, middle)
    return end, int(starts[cell]), int(starts[cell + 1])


@register_jitable
def given_lists(arrays: Arrays) -> Any:
    return arrays[6:]


@register_jitable
def no_lists(arrays: Arrays) -> Any:
    return None, None, None, None
