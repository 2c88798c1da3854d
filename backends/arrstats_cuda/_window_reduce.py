"""Window reductions. `_formulas._chunks` has the method, which applies at two levels here.

A thread's chunk is its run of a few samples, with heads and tails in registers. A block's chunk
is its span. Only a window that is longer than a span needs a first pass, for the spans' totals.
"""

import functools
from collections.abc import Callable
from math import nan
from typing import Any

from arrstats._core._types import Array, Arrays, DType
from arrstats._primitives._formulas import Values
from arrstats._primitives._formulas._chunks import chunking, merge_cores
from arrstats._primitives._formulas._summary import Reduction, Summary
from arrstats_cuda import _xp as xp
from arrstats_cuda._blocks import (
    THREADS,
    Blocks,
    Layout,
    block_shape,
    cover,
    fetch,
    fetch_three,
    locate,
    put,
    stretch,
)
from arrstats_cuda._casts import float64, int32, int64, uint32, uint64
from arrstats_cuda._compile import cuda, inlined
from arrstats_cuda._states import reader, write


def window_reduce(
    gpu: Any,
    series: Arrays,
    window: int,
    min_count: int,
    reduction: Reduction,
    parameters: Values,
) -> Array:
    out = gpu.empty(series[0].shape, series[0].dtype)
    summary, longest = reduction.summary, _longest_run(reduction.summary)
    width, slots = block_shape(out.shape, gpu.threads, min(longest, window))
    chunk, core, rim = chunking(window, slots * longest)
    run = min(longest, rim)
    span = chunk if core else slots * run
    layout, count = cover(out.shape, width, span)
    pair = series[0], series[-1]
    cores = out
    if core:
        entries = count * width
        totals, cores = (gpu.empty(entries * len(summary.empty), float64) for _ in range(2))
        blocks = Blocks(count, width, max(slots // 4, 1))
        gpu.launch(
            build_totals, (summary, len(series), out.dtype), blocks, pair, totals, layout, chunk
        )
        columns = layout[3] * width
        threads = columns * -(-entries // (columns * core))
        blocks = Blocks(-(-threads // gpu.threads), gpu.threads, 1)
        gpu.launch(build_cores, (summary,), blocks, totals, cores, columns, entries, core)
    variant = reduction, len(series), out.dtype, slots if width == 1 else 0, run < longest, core > 0
    scalars = layout, window, float(min_count), parameters, (rim, span)
    gpu.launch(build, variant, Blocks(count, width, slots), pair, cores, out, *scalars)
    return out


def _longest_run(summary: Summary) -> int:
    """As many tails as fit in registers. An odd stride avoids bank conflicts."""
    return 9 if len(summary.empty) <= 4 else 5


def build(
    reduction: Reduction, inputs: int, dtype: DType, lone_slots: int, short: bool, has_core: bool
) -> Callable[..., None]:
    """`lone_slots` is the size of a block that has one contiguous series, or else 0."""
    summary, finish, element = reduction.summary, reduction.finish, dtype.type
    empty, push, merge = summary.empty, summary.push, summary.merge
    fields, longest, read = len(empty), _longest_run(summary), reader(len(empty))
    body = THREADS * longest  # where a tile's span starts, after the samples of its tails
    second = 2 * body * (inputs - 1)  # where the tile of the second input starts
    tile_size, totals_size = 2 * body * inputs, 2 * THREADS * fields
    tails_size, fetched_size = longest * fields, longest * inputs

    def reduce_windows(
        series: Arrays,
        cores: Array,
        out: Array,
        layout: Layout,
        window: int,
        min_count: float,
        parameters: Values,
        sizes: tuple[int, int],
    ) -> None:
        tile = cuda.shared.array(tile_size, element)
        totals = cuda.shared.array(totals_size, float64)
        tails = cuda.local.array(tails_size, float64)
        fetched = cuda.local.array(fetched_size, element)
        rim, span = sizes
        run, core = (
            (rim, int32(0)) if short else (longest, int32(uint32(rim) // uint32(longest) - 1))
        )
        width, slots, column, slot = (
            cuda.blockDim.x,
            cuda.blockDim.y,
            cuda.threadIdx.x,
            cuda.threadIdx.y,
        )
        if lone_slots:  # constants fold into the addresses
            width, slots, column = int32(1), int32(lone_slots), int32(0)
            layout = layout[0], layout[1], int64(1), layout[3]
        line, along = locate(layout, cuda.blockIdx.x, width, column)
        own, threads = slot * width + column, slots * width

        outputs = stretch(line, along * span, span, slots)
        before = stretch(line, along * span + 1 - window, rim - 1, slots)
        for k in range(inputs):  # through registers, so that all these loads are in flight at once
            for j in range(longest):
                fetched[k * longest + j] = fetch(series[k], outputs, j)
        for k in range(inputs):
            at = k * second + body + own
            for j in range(0, longest, 3):
                if j * slots < rim - 1:
                    three = fetch_three(series[k], before, j)
                    for i in range(3):
                        if int32(slot + (j + i) * slots) < int32(rim - 1):
                            tile[uint64(at + (j + i) * threads - (rim - 1) * width)] = three[i]
            for j in range(longest):
                tile[uint64(at + j * threads)] = fetched[k * longest + j]
        state = empty
        if has_core:
            state = read(cores, cuda.blockIdx.x * width + column, cuda.gridDim.x * width)
        cuda.syncthreads()

        # The `core` runs before this thread's, by doubling: two stretches make a longer one.
        first = body + slot * run * width + column
        if core > 0:
            late = early = empty
            for j in range(longest):
                late = push(xp, late, _pair(tile, first + j * width, second))
            if slot >= slots - core:
                for j in range(longest):
                    early = push(xp, early, _pair(tile, first + j * width - threads * run, second))
            size = int32(1)
            while True:
                write(totals, own, 2 * THREADS, early)
                write(totals, threads + own, 2 * THREADS, late)
                cuda.syncthreads()
                if core & size:
                    back = 1 + (core & (size - 1))
                    state = merge(
                        xp, state, read(totals, threads + own - back * width, 2 * THREADS)
                    )
                if 2 * size > core:
                    break
                late = merge(xp, late, read(totals, threads + own - size * width, 2 * THREADS))
                if slot + 1 - 2 * size >= slots - core:
                    early = merge(xp, early, read(totals, own - size * width, 2 * THREADS))
                size = int32(2 * size)
                cuda.syncthreads()

        oldest = first - (rim - 1) * width
        j = int32(rim - 1 - core * run)
        while j >= int32(run):
            j = int32(j - 1)
            state = push(xp, state, _pair(tile, oldest + j * width, second))
        for j in range(longest - 1, -1, -1):
            if j < int32(run - 1):
                state = push(xp, state, _pair(tile, oldest + j * width, second))
            write(tails, j * fields, 1, state)
        cuda.syncthreads()  # from here on a thread reads its own run alone, and overwrites it

        head = empty
        for j in range(longest):
            if j < int32(run):
                newest = _pair(tile, first + j * width, second)
                head = push(xp, head, newest)
                state = merge(xp, read(tails, j * fields, 1), head)
                result = finish(xp, state, newest, parameters)
                tile[uint64(first + j * width)] = nan if state[0] < min_count else result
        cuda.syncthreads()

        for j in range(longest):
            put(out, outputs, j, tile[uint64(body + own + j * threads)])

    return reduce_windows


def build_totals(summary: Summary, inputs: int, dtype: DType) -> Callable[..., None]:
    empty, push, merge, settle = summary.empty, summary.push, summary.merge, summary.settle
    read, size = reader(len(empty)), THREADS * len(empty)

    def total_chunks(series: Arrays, totals: Array, layout: Layout, chunk: int) -> None:
        partial = cuda.shared.array(size, float64)
        width, column = cuda.blockDim.x, cuda.threadIdx.x
        slots, slot = cuda.blockDim.y, cuda.threadIdx.y
        line, along = locate(layout, cuda.blockIdx.x, width, column)
        state = empty
        part, turn = stretch(line, along * chunk, chunk, slots), 0
        while turn * slots < chunk:
            xs = fetch_three(series[0], part, turn)
            ys = fetch_three(series[1], part, turn) if inputs > 1 else xs
            for j in range(3):
                state = push(xp, state, (float64(xs[j]), float64(ys[j])))
            turn += 3
        own, step = slot * width + column, 1
        while step < slots:
            write(partial, own, THREADS, state)
            cuda.syncthreads()
            if slot + step < slots:
                state = merge(xp, state, read(partial, own + step * width, THREADS))
            cuda.syncthreads()
            step *= 2
        if slot == 0:
            index = cuda.blockIdx.x * width + column
            write(totals, index, cuda.gridDim.x * width, settle(xp, state))

    return total_chunks


def build_cores(summary: Summary) -> Callable[..., None]:
    empty, merge, settle = summary.empty, summary.merge, summary.settle
    read = _column_reader(len(empty))

    def find_cores(totals: Array, cores: Array, columns: int, entries: int, core: int) -> None:
        thread = int64(cuda.blockIdx.x) * cuda.blockDim.x + cuda.threadIdx.x
        column, first = thread % columns, thread // columns * core
        stop = min(first + core, entries // columns)
        if first < stop:
            source = totals, column - core * columns, columns, entries
            target = cores, column, columns, entries
            merge_cores(
                xp, merge, settle, read, _write_column, empty, source, target, first, stop, core
            )

    return find_cores


@inlined
def _pair(tile: Array, index: int, second: int) -> Values:
    return float64(tile[uint64(index)]), float64(tile[uint64(index + second)])


@functools.cache
def _column_reader(fields: int) -> Callable[[Any, int, Values], Values]:
    read = reader(fields)

    @inlined
    def read_column(column: Any, chunk: int, empty: Values) -> Values:
        states, origin, stride, step = column
        index = origin + chunk * stride
        return read(states, index, step) if index >= 0 else empty

    return read_column


@inlined
def _write_column(column: Any, chunk: int, state: Values) -> None:
    states, origin, stride, step = column
    write(states, origin + chunk * stride, step, state)
