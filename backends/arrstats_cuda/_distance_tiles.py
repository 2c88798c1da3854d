"""Tiles of distances. A thread keeps the sums of a few rows by a few columns in registers.

Its rows are ``slot + i * slots`` of the tile, and its columns ``column + j * width``.
"""

from typing import Any

from arrstats._core._types import Array
from arrstats._primitives._formulas import Values
from arrstats._primitives._formulas._metrics import Metric
from arrstats_cuda import _xp as xp
from arrstats_cuda._blocks import THREADS
from arrstats_cuda._casts import float64, int32, int64, uint32, uint64
from arrstats_cuda._compile import cuda, inlined
from arrstats_cuda._states import write

_SLOTS = 8  # a block of 128 threads is 16 wide and 8 high
ROWS, _MOST_COLUMNS, _FEATURES = 4, 4, 16  # of a thread, and of a tile in shared memory
_STRIDE = _FEATURES + 1  # an odd stride avoids bank conflicts
TALLEST, WIDEST = _SLOTS * ROWS, THREADS // _SLOTS * _MOST_COLUMNS
STAGED = (TALLEST + WIDEST) * _STRIDE
"""The elements of shared memory that `sum_tile` needs."""

type Run = tuple[Array, Any, int, int]
"""Some rows: their table, an order or None, and where they start and end in that."""


def tile_shape(gpu: Any, metric: Metric) -> tuple[int, int, int]:
    """The width and slots of a block, and the columns of a thread."""
    slots = min(_SLOTS, gpu.threads // 4)
    return gpu.threads // slots, slots, min(_MOST_COLUMNS if len(metric.empty) <= 2 else 2, slots)


@inlined
def sum_tile(
    add: Any,
    read: Any,
    empty: Values,
    columns: int,
    x: Run,
    y: Run,
    weights: Any,
    p: int,
    staged: Array,
    sums: Array,
) -> float:
    """Fill `sums`, and return the total weight. `weights` is an array and a start, or None."""
    width, slots, fields = cuda.blockDim.x, cuda.blockDim.y, len(empty)
    column, slot = cuda.threadIdx.x, cuda.threadIdx.y
    for cell in range(ROWS * columns):
        write(sums, cell * fields, 1, empty)
    total = 0.0
    for first in range(0, p, _FEATURES):
        count = min(p - first, _FEATURES)
        _stage(x[0], x[1], x[2], min(x[3] - x[2], slots * ROWS), p, first, count, staged, 0)
        _stage(
            y[0], y[1], y[2], min(y[3] - y[2], width * columns), p, first, count, staged, TALLEST
        )
        cuda.syncthreads()
        for k in range(count):
            weight = _weight(weights, first + k)
            total += weight
            for i in range(ROWS):
                a = staged[uint64((slot + i * slots) * _STRIDE + k)]
                for j in range(columns):
                    b = staged[uint64((TALLEST + column + j * width) * _STRIDE + k)]
                    at = (i * columns + j) * fields
                    write(sums, at, 1, add(xp, read(sums, at, 1), a, b, weight))
        cuda.syncthreads()
    return total


@inlined
def share_tile(
    finish: Any, read: Any, fields: int, columns: int, sums: Array, total: float, tile: Array
) -> None:
    """Put the distances into shared memory, `WIDEST` to a row."""
    for i in range(ROWS):
        for j in range(columns):
            row, column = place_in_tile(i, j)
            distance = finish(xp, read(sums, (i * columns + j) * fields, 1), total)
            tile[uint64(row * WIDEST + column)] = distance
    cuda.syncthreads()


@inlined
def place_in_tile(i: int, j: int) -> tuple[int, int]:
    return cuda.threadIdx.y + i * cuda.blockDim.y, cuda.threadIdx.x + j * cuda.blockDim.x


@inlined
def _weight(weights: Any, k: int) -> float:
    if weights is None:
        return 1.0
    return float64(weights[0][weights[1] + k])


@inlined
def _stage(
    x: Array,
    order: Any,
    start: int,
    rows: int,
    p: int,
    first: int,
    count: int,
    tile: Array,
    top: int,
) -> None:
    """Copy `count` features of `rows` rows to shared memory, neighbours by neighbouring threads."""
    thread, threads = (
        cuda.threadIdx.y * cuda.blockDim.x + cuda.threadIdx.x,
        cuda.blockDim.x * cuda.blockDim.y,
    )
    for cell in range(thread, int32(rows * count), threads):
        place = int64(uint32(cell) // uint32(count))
        k, row = cell - place * count, int64(start + place)
        if order is not None:
            row = int64(order[row])
        tile[uint64((top + place) * _STRIDE + k)] = x[row * p + first + k]
