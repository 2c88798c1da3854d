"""Short windows: each thread slides a sorted window, in shared memory, along its own run.

A window is ``(shared, first, step, size)``: its k-th smallest sample is at ``first + k * step``.
"""

from collections.abc import Callable
from math import inf, nan
from typing import Any

from arrstats._core._types import Array, DType
from arrstats._primitives._formulas import Values
from arrstats._primitives._formulas._order import replace_sorted, sortable
from arrstats._primitives._formulas._outliers import count_outliers, distance
from arrstats_cuda import _xp as xp
from arrstats_cuda._blocks import (
    SHARED_BYTES,
    Blocks,
    Layout,
    block_shape,
    cover,
    emit,
    locate,
    sample,
)
from arrstats_cuda._casts import float64, int32, uint64
from arrstats_cuda._compile import cuda, inlined


def launch(
    gpu: Any, x: Array, window: int, min_count: int, statistic: Any, parameters: Values
) -> Array:
    out = gpu.empty(x.shape, x.dtype)
    run = max(window, 9) | 1  # an odd stride avoids bank conflicts
    threads = gpu.threads
    while True:
        width, slots = block_shape(out.shape, threads, run)
        shared = width * (window + slots * (2 * run + window + 1)) * out.itemsize
        if shared <= SHARED_BYTES:
            break
        threads //= 2
    layout, count = cover(out.shape, width, slots * run)
    scalars = layout, window, min_count, parameters, run
    gpu.launch(build, (statistic, out.dtype), Blocks(count, width, slots, shared), x, out, *scalars)
    return out


def build(statistic: Any, dtype: DType) -> Callable[..., None]:
    element = getattr(cuda, dtype.name)

    def sort_in_runs(
        x: Array,
        out: Array,
        layout: Layout,
        window: int,
        min_count: int,
        parameters: Values,
        run: int,
    ) -> None:
        shared = cuda.shared.array(0, element)  # samples, then results, then sorted windows
        width, column = cuda.blockDim.x, cuda.threadIdx.x
        slots, slot = cuda.blockDim.y, cuda.threadIdx.y
        line, along = locate(layout, cuda.blockIdx.x, width, column)
        span = slots * run
        for j in range(slot, window + span, slots):
            shared[uint64(j * width + column)] = sample(x, line, along * span - window + j)
        cuda.syncthreads()

        first, results = slot * run * width + column, (window + span) * width
        ordered = shared, results + (span + slot) * width + column, slots * width, window
        count = int32(0)
        _store(ordered, 0, inf)
        for j in range(window):
            new = shared[uint64(first + j * width)]
            _store(ordered, j + 1, inf)
            replace_sorted(
                xp, _load, _store, ordered, j + 1, _load(ordered, j), element(sortable(xp, new))
            )
            count = int32(count + (new == new))
        for j in range(run):
            old, new = (
                shared[uint64(first + j * width)],
                shared[uint64(first + (window + j) * width)],
            )
            count = int32(count + (new == new) - (old == old))
            old, new = element(sortable(xp, old)), element(sortable(xp, new))
            replace_sorted(xp, _load, _store, ordered, window, old, new)
            result = nan
            if count >= min_count:
                result = statistic(xp, _kth, ordered, float64(count), parameters)
            shared[uint64(results + first + j * width)] = result
        cuda.syncthreads()

        for j in range(slot, span, slots):
            emit(out, line, along * span + j, shared[uint64(results + j * width + column)])

    return sort_in_runs


@inlined
def outliers(xp: Any, kth: Any, window: Any, count: float, factors: Values) -> float:
    return count_outliers(xp, kth, _total_distance, window, window[3], count, factors)


@inlined
def _load(window: Any, row: int) -> Any:
    return window[0][uint64(window[1] + row * window[2])]


@inlined
def _store(window: Any, row: int, value: float) -> None:
    window[0][uint64(window[1] + row * window[2])] = value


@inlined
def _kth(window: Any, k: float) -> Any:
    return float64(_load(window, min(max(int32(k), int32(0)), int32(window[3] - 1))))


@inlined
def _total_distance(window: Any, count: float, centre: float) -> float:
    total = 0.0
    for row in range(int32(count)):
        total += distance(xp, float64(_load(window, row)), centre)
    return total
