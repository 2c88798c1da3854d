"""Counts and moments of groups, in one stream over the rows.

A block keeps as many copies of the table as fit in shared memory. With one for each thread it
needs no atomics, and a table that does not fit at all is updated in global memory.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from arrstats._core._types import Array, Arrays, DType, Shape
from arrstats._primitives._pooling import table_width
from arrstats_cuda._atomics import atomic_add
from arrstats_cuda._blocks import SHARED_BYTES, Blocks, own_number
from arrstats_cuda._casts import float64, int32, int64, uint64
from arrstats_cuda._compile import cuda, inlined

_PRIVATE, _SHARED, _GLOBAL = range(3)
_AHEAD, _HELD = 8, 4  # rows whose loads are in flight together, and features of each
_MOST_BLOCKS = 2048
_SHARED_COUNT, _SHARED_SUM = cuda.int32, cuda.float64


def count_codes(gpu: Any, codes: Arrays, shape: Shape, dtype: DType) -> Array:
    sizes = len(codes[0]), shape[0], shape[-1]
    pair = codes[0], codes[-1]
    return _reduce(gpu, build_counts, len(codes), pair, sizes, shape, np.int32, dtype)


def group_moments(gpu: Any, arrays: Arrays, dtype: DType) -> Array:
    (n, p), count = arrays[0].shape, len(arrays[2])
    held, shape = p if p <= _HELD else 0, (count, 2 * p + 1)
    return _reduce(gpu, build_moments, held, arrays, (n, count, p), shape, dtype, dtype)


def pool_rows(gpu: Any, arrays: Arrays, dtype: DType, order: int) -> Array:
    count, p = arrays[5].shape
    shape = count, table_width(p, order)
    return _reduce(gpu, build_pool, order, arrays, (len(arrays[1]), *shape, p), shape, dtype, dtype)


def _reduce(
    gpu: Any,
    build: Any,
    option: int,
    arrays: Arrays,
    sizes: tuple[int, ...],
    shape: Shape,
    shared_dtype: DType,
    dtype: DType,
) -> Array:
    cells = math.prod(shape)
    size, copies = cells * np.dtype(shared_dtype).itemsize, gpu.threads
    while copies * size > SHARED_BYTES:
        copies //= 2
    mode = _PRIVATE if copies == gpu.threads else _SHARED if copies else _GLOBAL
    number = min(-(-sizes[0] // (4 * _AHEAD * gpu.threads)), _MOST_BLOCKS)
    tables = gpu.empty((number, *shape), dtype) if copies else gpu.zeros((1, *shape), dtype)
    variant = mode, option, tuple(a.dtype for a in arrays)
    blocks = Blocks(number, gpu.threads, 1, copies * size)
    gpu.launch(build, variant, blocks, arrays, tables, sizes, cells, copies)
    return tables.sum(axis=0)


def build_counts(mode: int, inputs: int, dtypes: Any) -> Callable[..., None]:
    def count(codes: Arrays, tables: Array, sizes: Any, cells: int, copies: int) -> None:
        shared = cuda.shared.array(0, _SHARED_COUNT)
        found = cuda.local.array(_AHEAD, int64)
        n, rows, columns = sizes
        _clear(shared, cells * copies)
        for first in range(_first_row(), n, _step()):
            for j in range(_AHEAD):
                i = min(first + j * cuda.blockDim.x, n - 1)
                row, column = int64(codes[0][i]), int64(codes[1][i]) if inputs > 1 else int64(0)
                valid = (row >= 0) & (row < rows) & (column >= 0) & (column < columns)
                found[j] = (row * columns + column if inputs > 1 else row) if valid else -1
            for j in range(_AHEAD):
                if found[j] >= 0 and first + j * cuda.blockDim.x < n:
                    _add(mode, shared, tables, found[j], copies, int32(1))
        _hand_over(shared, tables, cells, copies)

    return count


def build_moments(mode: int, held: int, dtypes: Any) -> Callable[..., None]:
    """`held` is the number of features if they are few, and else 0."""
    room = _AHEAD * max(held, 1)

    def sum_deviations(arrays: Arrays, tables: Array, sizes: Any, cells: int, copies: int) -> None:
        shared = cuda.shared.array(0, _SHARED_SUM)
        values = cuda.local.array(room, float64)
        groups = cuda.local.array(_AHEAD, int64)
        (x, codes, centres, offsets), (n, count, p) = arrays, sizes
        p = held if held else p
        _clear(shared, cells * copies)
        for first in range(_first_row(), n, _step()):
            for j in range(_AHEAD):
                i = min(first + j * cuda.blockDim.x, n - 1)
                groups[j] = codes[i]
                for k in range(held):
                    values[j * held + k] = x[i * held + k]
            for j in range(_AHEAD):
                i, code, square = first + j * cuda.blockDim.x, groups[j], 0.0
                if i < n and 0 <= code < count:
                    at = code * (2 * p + 1)
                    for k in range(p):
                        value = values[j * held + k] if held else float64(x[i * p + k])
                        value = value - centres[code * p + k] - offsets[code * p + k]
                        _add(mode, shared, tables, at + k, copies, value)
                        _add(mode, shared, tables, at + p + k, copies, value * value)
                        square += value * value
                    _add(mode, shared, tables, at + 2 * p, copies, math.sqrt(square))
        _hand_over(shared, tables, cells, copies)

    return sum_deviations


def build_pool(mode: int, order: int, dtypes: Any) -> Callable[..., None]:
    def pool(arrays: Arrays, tables: Array, sizes: Any, cells: int, copies: int) -> None:
        shared = cuda.shared.array(0, _SHARED_SUM)
        (x, index, weights, origin, codes, centres), (n, count, width, p) = arrays, sizes
        _clear(shared, cells * copies)
        for i in range(own_number(), n, int64(cuda.gridDim.x) * cuda.blockDim.x):
            code, weight, row = int64(codes[i]), weights[i], int64(index[i]) * p
            if 0 <= code < count and weight > 0:
                at, own = code * width, code * p
                _add(mode, shared, tables, at, copies, weight)
                for k in range(p):
                    value = float64(x[row + k]) - origin[k] - centres[own + k]
                    _add(mode, shared, tables, at + 1 + k, copies, weight * value)
                    if order == 1:
                        _add(mode, shared, tables, at + 1 + p + k, copies, weight * value * value)
                    for j in range(p if order == 2 else 0):
                        term = weight * value * (float64(x[row + j]) - origin[j] - centres[own + j])
                        _add(mode, shared, tables, at + 1 + p + k * p + j, copies, term)
        _hand_over(shared, tables, cells, copies)

    return pool


@inlined
def _first_row() -> int:
    return int64(cuda.blockIdx.x) * cuda.blockDim.x * _AHEAD + cuda.threadIdx.x


@inlined
def _step() -> int:
    return int64(cuda.gridDim.x) * cuda.blockDim.x * _AHEAD


@inlined
def _clear(shared: Array, size: int) -> None:
    for at in range(cuda.threadIdx.x, size, cuda.blockDim.x):
        shared[at] = 0
    cuda.syncthreads()


@inlined
def _add(mode: int, shared: Array, tables: Array, cell: int, copies: int, value: Any) -> None:
    at = uint64(int32(cell * copies + (cuda.threadIdx.x & (copies - 1))))
    if mode == _PRIVATE:
        shared[at] += value
    elif mode == _SHARED:
        cuda.atomic.add(shared, at, value)
    else:
        atomic_add(tables, cell, value)


@inlined
def _hand_over(shared: Array, tables: Array, cells: int, copies: int) -> None:
    """Write the sum of the block's copies."""
    cuda.syncthreads()
    for cell in range(cuda.threadIdx.x, cells if copies else 0, cuda.blockDim.x):
        total = 0.0
        for copy in range(copies):  # staggered, to spread over the banks
            total += shared[cell * copies + ((copy + cell) & (copies - 1))]
        tables[int64(cuda.blockIdx.x) * cells + cell] = total
