"""Move runs of samples between an ``(outer, n, inner)`` array and a tile of lanes.

Each lane takes its own run, from any series and time. Kernels then see neither the memory
order nor the ends of a series: samples beyond those are NaN.
"""

from math import nan
from typing import Any

from arrstats._core._types import Array
from arrstats_numba._boxes import Triple
from arrstats_numba._compile import helper, inlined
from arrstats_numba._lanes import LANES, load, load_fields, move, store, transpose

# The rows of a `runs` array: where each lane's run starts in the flat array, and in time.
PLACE, TIME = 0, 1

type Indices = tuple[int, ...]


@helper
def assign_runs(
    runs: Array, shape: Any, corner: Triple, grid: Triple, span: int, first: int
) -> None:
    """Give the lanes the runs from number `first` on, of a grid of runs with `span` samples each.

    Lanes beyond the last run repeat it.
    """
    column, step = first % grid[2], first // grid[2]
    row, step = step // grid[1], step % grid[1]
    for lane in range(LANES):
        time = corner[1] + step * span
        runs[TIME, lane] = time
        runs[PLACE, lane] = ((corner[0] + row) * shape[1] + time) * shape[2] + corner[2] + column
        if column + 1 < grid[2]:
            column += 1
        elif step + 1 < grid[1]:
            column, step = 0, step + 1
        elif row + 1 < grid[0]:
            column, step, row = 0, 0, row + 1


@inlined
def start_times(runs: Array) -> tuple[int, int]:
    """The earliest and the latest start of the lanes' runs."""
    earliest = latest = runs[TIME, 0]
    for lane in range(1, LANES):
        earliest, latest = min(earliest, runs[TIME, lane]), max(latest, runs[TIME, lane])
    return earliest, latest


@inlined
def following_tile(runs: Array, span: int, stride: int) -> tuple[int, int]:
    """Where the next tile's samples most likely start, and the distance between sets of eight.

    Hardware does not foresee these reads, as the lanes jump about within a few pages.
    """
    last = runs[PLACE, LANES - 1]
    return (last + span, LANES) if stride == 1 else (last + 1, stride)


@helper
def pack(x: Array, runs: Array, shift: int, count: int, tile: Array, row: int) -> None:
    """Copy `count` samples, from `shift` after each run's start, to the tile from `row` on."""
    n, stride = x.shape[1], x.shape[2]
    low, high = _regular_rows(runs, shift, count, n, stride)
    places = _places(runs, shift * stride)
    if stride == 1:
        for block in range(low, high, LANES):
            j = min(block, high - LANES)
            transpose(x, _moved(places, j), tile, _rows(row + j))
    else:
        for j in range(low, high):
            store(tile, (row + j) * LANES, load(x, places[0] + j * stride))
    for start, stop in ((0, low), (high, count)):
        for j in range(start, stop):
            store(tile, (row + j) * LANES, nan)
            for lane in range(LANES):
                if 0 <= runs[TIME, lane] + shift + j < n:
                    move(x, places[lane] + j * stride, tile, (row + j) * LANES + lane)


@helper
def unpack(tile: Array, count: int, runs: Array, end: int, out: Array) -> None:
    """Copy the tile's first `count` rows to the lanes' runs, as far as time `end`."""
    stride = out.shape[2]
    _, high = _regular_rows(runs, 0, count, end, stride)
    places = _places(runs, 0)
    if stride == 1:
        for block in range(0, high, LANES):
            j = min(block, high - LANES)
            transpose(tile, _rows(j), out, _moved(places, j))
    else:
        for j in range(high):
            store(out, places[0] + j * stride, load(tile, j * LANES))
    for j in range(high, count):
        for lane in range(LANES):
            if runs[TIME, lane] + j < end:
                move(tile, j * LANES + lane, out, places[lane] + j * stride)


@inlined
def _regular_rows(runs: Array, shift: int, count: int, end: int, stride: int) -> tuple[int, int]:
    """The rows that can be moved as vectors: all lanes are in range, and contiguous one way."""
    earliest, latest = start_times(runs)
    low, high = max(0, -earliest - shift), min(count, end - latest - shift)
    adjacent = earliest == latest and runs[PLACE, LANES - 1] - runs[PLACE, 0] == LANES - 1
    return (low, high) if high - low >= LANES and (stride == 1 or adjacent) else (0, 0)


@inlined
def _places(runs: Array, shift: int) -> Indices:
    return _moved(load_fields(runs, PLACE * LANES, 1, _rows(0)), shift)


@inlined
def _rows(first: int) -> Indices:
    return spaced(first * LANES, LANES)


@inlined
def spaced(first: int, step: int) -> Indices:
    """An index for each lane."""
    return _moved((0, step, 2 * step, 3 * step, 4 * step, 5 * step, 6 * step, 7 * step), first)


@inlined
def _moved(indices: Indices, by: int) -> Indices:
    a, b, c, d, e, f, g, h = indices
    return a + by, b + by, c + by, d + by, e + by, f + by, g + by, h + by


@helper
def mirror(out: Array, batch: int, top: int, left: int, rows: int, columns: int) -> None:
    """Copy a block of a square matrix across its diagonal. `rows` is a multiple of the lanes."""
    n = out.shape[2]
    origin, whole = batch * n * n, left + columns // LANES * LANES
    for j in range(left, whole, LANES):
        for i in range(top, top + rows, LANES):
            transpose(out, spaced(origin + i * n + j, n), out, spaced(origin + j * n + i, n))
    for j in range(whole, left + columns):
        for i in range(top, top + rows):
            move(out, origin + i * n + j, out, origin + j * n + i)
