"""Distances between rows. A thread keeps the sums of a few rows by a few columns in registers."""

from collections.abc import Callable
from typing import Any

from arrstats._core._types import Array, Arrays, DType
from arrstats._primitives._formulas._metrics import Metric
from arrstats_cuda import _xp as xp
from arrstats_cuda._blocks import THREADS, Blocks
from arrstats_cuda._casts import float64, int32, int64, uint64
from arrstats_cuda._compile import cuda, inlined
from arrstats_cuda._states import reader, write

_SLOTS = 8  # a block of 128 threads is 16 wide and 8 high
_ROWS, _FEATURES = 4, 16  # of a thread, and of a tile in shared memory
_STRIDE = _FEATURES + 1  # an odd stride avoids bank conflicts


def distance_matrix(
    gpu: Any, arrays: Arrays, metric: Metric, dtype: DType, symmetric: bool
) -> Array:
    """Both triangles are computed: a mirrored store would not be coalesced."""
    (batch, n, p), m = arrays[0].shape, arrays[1].shape[1]
    out = gpu.empty((batch, n, m), dtype)
    slots = min(_SLOTS, gpu.threads // 4)
    width = gpu.threads // slots
    down, across = -(-n // (slots * _ROWS)), -(-m // (width * _columns(metric)))
    variant = metric, len(arrays), arrays[0].dtype, out.dtype
    blocks = Blocks(batch * down * across, width, slots)
    gpu.launch(build_matrix, variant, blocks, arrays, out, (n, m, p), down, across)
    return out


def paired_distances(gpu: Any, arrays: Arrays, metric: Metric, dtype: DType) -> Array:
    (batch, n, p), m = arrays[0].shape, arrays[1].shape[1]
    out = gpu.empty((batch, n, 1), dtype)
    variant = metric, len(arrays), arrays[0].dtype, out.dtype
    blocks = Blocks(-(-out.size // gpu.threads), gpu.threads, 1)
    gpu.launch(build_paired, variant, blocks, arrays, out, (n, m, p), out.size)
    return out


def _columns(metric: Metric) -> int:
    return 4 if len(metric.empty) <= 2 else 2


def build_matrix(metric: Metric, inputs: int, dtype: DType, result: DType) -> Callable[..., None]:
    empty, add, finish, weighted = metric.empty, metric.add, metric.finish, inputs > 2
    fields, columns, read = len(empty), _columns(metric), reader(len(empty))
    x_size = _SLOTS * _ROWS * _STRIDE
    y_size = THREADS // _SLOTS * columns * _STRIDE
    sums_size = _ROWS * columns * fields

    def fill_matrix(
        arrays: Arrays, out: Array, sizes: tuple[int, int, int], down: int, across: int
    ) -> None:
        xs = cuda.shared.array(x_size, float64)
        ys = cuda.shared.array(y_size, float64)
        sums = cuda.local.array(sums_size, float64)
        n, m, p = sizes
        width, slots = cuda.blockDim.x, cuda.blockDim.y
        column, slot = cuda.threadIdx.x, cuda.threadIdx.y
        batch, top = cuda.blockIdx.x // across // down, cuda.blockIdx.x // across % down
        top, left = top * slots * _ROWS, cuda.blockIdx.x % across * width * columns
        for cell in range(_ROWS * columns):
            write(sums, cell * fields, 1, empty)
        total = 0.0
        for first in range(0, p, _FEATURES):
            count = min(p - first, _FEATURES)
            _stage(
                arrays[0], (batch * n + top) * p + first, p, min(n - top, slots * _ROWS), count, xs
            )
            _stage(
                arrays[1],
                (batch * m + left) * p + first,
                p,
                min(m - left, width * columns),
                count,
                ys,
            )
            cuda.syncthreads()
            for k in range(count):
                weight = float64(arrays[-1][batch * p + first + k]) if weighted else 1.0
                total += weight
                for i in range(_ROWS):
                    a = xs[uint64((slot + i * slots) * _STRIDE + k)]
                    for j in range(columns):
                        b, at = (
                            ys[uint64((column + j * width) * _STRIDE + k)],
                            (i * columns + j) * fields,
                        )
                        write(sums, at, 1, add(xp, read(sums, at, 1), a, b, weight))
            cuda.syncthreads()
        for i in range(_ROWS):
            for j in range(columns):
                row, other = top + slot + i * slots, left + column + j * width
                if row < n and other < m:
                    distance = finish(xp, read(sums, (i * columns + j) * fields, 1), total)
                    out[(batch * n + row) * m + other] = distance

    return fill_matrix


def build_paired(metric: Metric, inputs: int, dtype: DType, result: DType) -> Callable[..., None]:
    empty, add, finish, weighted = metric.empty, metric.add, metric.finish, inputs > 2

    def measure_pairs(arrays: Arrays, out: Array, sizes: tuple[int, int, int], rows: int) -> None:
        n, m, p = sizes
        row = int64(cuda.blockIdx.x) * cuda.blockDim.x + cuda.threadIdx.x
        if row < rows:
            batch = row // n
            other = row if m > 1 else batch
            sums, total = empty, 0.0
            for k in range(p):
                weight = float64(arrays[-1][batch * p + k]) if weighted else 1.0
                a, b = float64(arrays[0][row * p + k]), float64(arrays[1][other * p + k])
                sums, total = add(xp, sums, a, b, weight), total + weight
            out[row] = finish(xp, sums, total)

    return measure_pairs


@inlined
def _stage(source: Array, start: int, p: int, rows: int, count: int, tile: Array) -> None:
    """Copy `count` features of `rows` rows to shared memory, neighbours by neighbouring threads."""
    for row in range(cuda.threadIdx.y, int32(rows), cuda.blockDim.y):
        for k in range(cuda.threadIdx.x, int32(count), cuda.blockDim.x):
            tile[uint64(row * _STRIDE + k)] = source[start + row * p + k]
