"""Matrices of distances, and distances of corresponding rows."""

from collections.abc import Callable
from typing import Any

from arrstats._core._types import Array, Arrays, DType
from arrstats._primitives._formulas._metrics import Metric
from arrstats_cuda import _xp as xp
from arrstats_cuda._blocks import Blocks
from arrstats_cuda._casts import float64, int64
from arrstats_cuda._compile import cuda, inlined
from arrstats_cuda._distance_tiles import ROWS, STAGED, place_in_tile, sum_tile, tile_shape
from arrstats_cuda._states import reader


def distance_matrix(
    gpu: Any, arrays: Arrays, metric: Metric, dtype: DType, symmetric: bool
) -> Array:
    """Both triangles are computed: a mirrored store would not be coalesced."""
    (batch, n, p), m = arrays[0].shape, arrays[1].shape[1]
    out = gpu.empty((batch, n, m), dtype)
    width, slots, columns = tile_shape(gpu, metric)
    down, across = -(-n // (slots * ROWS)), -(-m // (width * columns))
    variant = metric, columns, len(arrays), arrays[0].dtype, out.dtype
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


def build_matrix(
    metric: Metric, columns: int, inputs: int, dtype: DType, result: DType
) -> Callable[..., None]:
    empty, add, finish, fields = metric.empty, metric.add, metric.finish, len(metric.empty)
    read, sums_size = reader(fields), ROWS * columns * fields
    weights_of = _given_weights if inputs > 2 else _no_weights

    def fill_matrix(
        arrays: Arrays, out: Array, sizes: tuple[int, int, int], down: int, across: int
    ) -> None:
        staged = cuda.shared.array(STAGED, float64)
        sums = cuda.local.array(sums_size, float64)
        n, m, p = sizes
        batch, top = cuda.blockIdx.x // across // down, cuda.blockIdx.x // across % down
        top, left = (
            top * cuda.blockDim.y * ROWS,
            cuda.blockIdx.x % across * cuda.blockDim.x * columns,
        )
        x = arrays[0], None, batch * n + top, (batch + 1) * n
        y = arrays[1], None, batch * m + left, (batch + 1) * m
        total = sum_tile(
            add, read, empty, columns, x, y, weights_of(arrays, batch * p), p, staged, sums
        )
        for i in range(ROWS):
            for j in range(columns):
                row, column = place_in_tile(i, j)
                if top + row < n and left + column < m:
                    distance = finish(xp, read(sums, (i * columns + j) * fields, 1), total)
                    out[(batch * n + top + row) * m + left + column] = distance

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
def _given_weights(arrays: Arrays, start: int) -> tuple[Array, int]:
    return arrays[-1], start


@inlined
def _no_weights(arrays: Arrays, start: int) -> None:
    return None
