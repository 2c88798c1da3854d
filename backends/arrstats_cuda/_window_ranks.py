"""Rank correlations, in O(window) per output. A block walks its span, a thread for each output.

Samples from before the span's first window count as gaps, so every sum starts at zero.
"""

from collections.abc import Callable
from math import nan
from typing import Any

from arrstats._core._types import Array, Arrays, DType
from arrstats._primitives._formulas import Values
from arrstats._primitives._formulas._guards import correlation
from arrstats._primitives._formulas._ranks import complete, concordance, order
from arrstats_cuda import _xp as xp
from arrstats_cuda._blocks import (
    THREADS,
    Blocks,
    Layout,
    Line,
    block_shape,
    cover,
    emit,
    locate,
    sample,
    scan,
)
from arrstats_cuda._casts import float64, int32, int64
from arrstats_cuda._compile import cuda, inlined

_BLOCKS_TO_FILL_A_GPU = 4096


def window_spearman(gpu: Any, series: Arrays, window: int, min_count: int) -> Array:
    return _launch(gpu, series, window, min_count, _spearman_sums)


def window_kendall(gpu: Any, series: Arrays, window: int, min_count: int) -> Array:
    return _launch(gpu, series, window, min_count, _kendall_sums)


def _launch(gpu: Any, series: Arrays, window: int, min_count: int, sums: Any) -> Array:
    out = gpu.empty(series[0].shape, series[0].dtype)
    width, slots = block_shape(out.shape, gpu.threads, 1)
    span = max(min(out.size // (width * _BLOCKS_TO_FILL_A_GPU), out.shape[1]), window // 2, 1)
    span += -(span + window - 1) % slots
    layout, count = cover(out.shape, width, span)
    ring_size = 1 << (window + slots).bit_length() if sums is _spearman_sums else 0
    rings = gpu.empty(count * 2 * ring_size * width, int32)
    scalars = layout, window, min_count, span, ring_size
    gpu.launch(build, (sums, out.dtype), Blocks(count, width, slots), series, rings, out, *scalars)
    return out


def build(sum_pairs: Any, dtype: DType) -> Callable[..., None]:
    def correlate_ranks(
        series: Arrays,
        rings: Array,
        out: Array,
        layout: Layout,
        window: int,
        min_count: int,
        span: int,
        ring_size: int,
    ) -> None:
        scratch = cuda.shared.array(THREADS, int32)
        width, slots = cuda.blockDim.x, cuda.blockDim.y
        whole, along = locate(layout, cuda.blockIdx.x, width, cuda.threadIdx.x)
        start = max(along * span - window + 1, 0)
        length = min((along + 1) * span, layout[1]) - start
        line = whole[0] + start * whole[1], whole[1], min(whole[2], length)
        ring = rings, cuda.blockIdx.x * 2 * ring_size * width + cuda.threadIdx.x, ring_size
        carried, counted = (int64(0), int64(0), int64(0)), int64(0)
        for first in range(0, length, slots):
            time, reach = first + cuda.threadIdx.y, min(window, first + slots)
            new, old = _pair(series, line, time), _pair(series, line, time - window)
            sums, carried = sum_pairs(series, line, time, reach, old, new, ring, scratch, carried)
            change = int64(new[0] == new[0]) - int64(old[0] == old[0])
            count, counted = _running(scratch, change, counted)
            if start + time >= along * span:
                result = correlation(xp, float64(sums[0]), float64(sums[1]), float64(sums[2]))
                emit(out, line, time, result if count >= min_count else nan)

    return correlate_ranks


@inlined
def _pair(series: Arrays, line: Line, time: int) -> Values:
    return complete(xp, sample(series[0], line, time), sample(series[1], line, time))


@inlined
def _running(scratch: Array, change: int, carried: int) -> tuple[int, int]:
    """A running total at this thread's output, and at the block's last."""
    so_far, total = scan(scratch, change, cuda.blockDim.x, cuda.blockDim.y)
    return carried + so_far, carried + total


@inlined
def _spearman_sums(
    series: Arrays,
    line: Line,
    time: int,
    reach: int,
    old: Values,
    new: Values,
    ring: Any,
    scratch: Array,
    carried: Values,
) -> tuple[Values, Values]:
    """Each sample's ranks pass through the ring from one output's thread to the next one's."""
    ranks, origin, size = ring
    width = cuda.blockDim.x
    x = y = int32(0)
    for back in range(1, reach):
        other = _pair(series, line, time - back)
        x, y = int32(x + order(xp, new[0], other[0])), int32(y + order(xp, new[1], other[1]))
    xy = xx = yy = int64(0)
    for back in range(reach):
        at = origin + ((time - back) & (size - 1)) * width
        if back <= time:
            if back > 0:
                other = _pair(series, line, time - back)
                x = int32(ranks[at] + order(xp, other[0], new[0]) - order(xp, other[0], old[0]))
                y = int32(order(xp, other[1], new[1]) - order(xp, other[1], old[1]))
                y = int32(y + ranks[at + size * width])
            ranks[at], ranks[at + size * width] = x, y
            xy, xx, yy = xy + int64(x) * y, xx + int64(x) * x, yy + int64(y) * y
        cuda.syncthreads()
    return (xy, xx, yy), carried


@inlined
def _kendall_sums(
    series: Arrays,
    line: Line,
    time: int,
    reach: int,
    old: Values,
    new: Values,
    ring: Any,
    scratch: Array,
    carried: Values,
) -> tuple[Values, Values]:
    """Add the new sample's pairs and drop the old one's. Integers leave no trace of them."""
    xy = xx = yy = int32(0)
    for back in range(1, reach):
        other = _pair(series, line, time - back)
        gained, lost = concordance(xp, other, new), concordance(xp, other, old)
        xy = int32(xy + gained[0] - lost[0])
        xx, yy = int32(xx + gained[1] - lost[1]), int32(yy + gained[2] - lost[2])
    a = _running(scratch, int64(xy), carried[0])
    b = _running(scratch, int64(xx), carried[1])
    c = _running(scratch, int64(yy), carried[2])
    return (a[0], b[0], c[0]), (a[1], b[1], c[1])
