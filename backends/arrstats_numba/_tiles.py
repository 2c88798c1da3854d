"""Move runs of samples between an ``(outer, n, inner)`` array and a tile of lanes.

Each lane takes its own run, from any series and time. Kernels then see neither the memory
order nor the ends of a series: samples beyond those are NaN.
"""

from math import nan
from typing import Any

from arrstats._core._types import Array
from arrstats_numba._boxes import Triple
from arrstats_numba._compile import helper, inlined
from arrstats_numba._lanes import LANES, load, move, store, transpose

# The rows of a `runs` array: where each lane's run starts in the flat array, and in time.
PLACE, TIME = 0, 1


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


@helper
def pack(x: Array, runs: Array, shift: int, count: int, tile: Array, row: int) -> None:
    """Copy `count` samples, from `shift` after each run's start, to the tile from `row` on."""
    n, stride = x.shape[1], x.shape[2]
    low, high = _regular_rows(runs, shift, count, n, stride)
    at = row * LANES
    if stride == 1:
        for lane in range(0, LANES, 4):
            a, b, c, d = _four_places(runs, lane, shift)
            for j in range(low, high, 4):
                transpose(x, (a + j, b + j, c + j, d + j), tile, _four_rows(at + j * LANES + lane))
    else:
        for j in range(low, high):
            store(tile, at + j * LANES, load(x, runs[PLACE, 0] + (shift + j) * stride))
    for start, stop in ((0, low), (high, count)):
        for j in range(start, stop):
            store(tile, at + j * LANES, nan)
        for lane in range(LANES if start < stop else 0):
            time, place = runs[TIME, lane] + shift, runs[PLACE, lane] + shift * stride
            for j in range(max(start, -time), min(stop, n - time)):
                move(x, place + j * stride, tile, at + j * LANES + lane)


@helper
def unpack(tile: Array, count: int, runs: Array, end: int, out: Array) -> None:
    """Copy the tile's first `count` rows to the lanes' runs, as far as time `end`."""
    stride = out.shape[2]
    _, high = _regular_rows(runs, 0, count, end, stride)
    if stride == 1:
        for lane in range(0, LANES, 4):
            a, b, c, d = _four_places(runs, lane, 0)
            for j in range(0, high, 4):
                transpose(tile, _four_rows(j * LANES + lane), out, (a + j, b + j, c + j, d + j))
    else:
        for j in range(high):
            store(out, runs[PLACE, 0] + j * stride, load(tile, j * LANES))
    for lane in range(LANES):
        place = runs[PLACE, lane]
        for j in range(high, min(count, end - runs[TIME, lane])):
            move(tile, j * LANES + lane, out, place + j * stride)


@inlined
def _regular_rows(runs: Array, shift: int, count: int, end: int, stride: int) -> tuple[int, int]:
    """The rows that can be moved as vectors: all lanes are in range, and contiguous one way."""
    earliest = latest = runs[TIME, 0]
    for lane in range(1, LANES):
        earliest, latest = min(earliest, runs[TIME, lane]), max(latest, runs[TIME, lane])
    low, high = max(0, -earliest - shift), min(count, end - latest - shift)
    adjacent = earliest == latest and runs[PLACE, LANES - 1] - runs[PLACE, 0] == LANES - 1
    if high <= low or (stride > 1 and not adjacent):
        return 0, 0
    return low, high - (high - low) % 4 if stride == 1 else high


@inlined
def _four_places(runs: Array, lane: int, shift: int) -> tuple[int, int, int, int]:
    a, b = runs[PLACE, lane] + shift, runs[PLACE, lane + 1] + shift
    return a, b, runs[PLACE, lane + 2] + shift, runs[PLACE, lane + 3] + shift


@inlined
def _four_rows(index: int) -> tuple[int, int, int, int]:
    return index, index + LANES, index + 2 * LANES, index + 3 * LANES
