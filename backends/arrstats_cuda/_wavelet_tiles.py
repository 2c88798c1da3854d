"""Long windows: a block sorts a tile of a few windows, and builds a wavelet matrix of its ranks.

Any order statistic of any window then takes O(log window), as in the reference. A level of the
matrix has a word for each 16 samples: a bit for each that is 0, under the count of earlier ones.
"""

from collections.abc import Callable
from math import nan
from typing import Any

from arrstats._core._types import Array, DType
from arrstats._primitives._formulas import Values
from arrstats._primitives._formulas._order import sortable
from arrstats._primitives._formulas._outliers import count_outliers, distance
from arrstats_cuda import _xp as xp
from arrstats_cuda._blocks import THREADS, Blocks, Layout, cover, emit, locate, sample, scan
from arrstats_cuda._casts import float64, int32, int64, uint16, uint64
from arrstats_cuda._compile import cuda, inlined

# The longest tile in shared memory, as a power of two, by bytes of a sample.
_SHARED_LEVELS = {4: 12, 8: 11}
_MOST_BLOCKS, _MOST_SAMPLES = 264, 1 << 27  # of tiles in global memory at one time
_SHARED_THREADS, _GLOBAL_THREADS = 2 * THREADS, 4 * THREADS


def launch(
    gpu: Any, x: Array, window: int, min_count: int, statistic: Any, parameters: Values
) -> Array:
    out = gpu.empty(x.shape, x.dtype)
    levels = max((min(3 * window, window + out.shape[1]) - 1).bit_length(), 4)
    in_shared = window <= 0.75 * 2 ** _SHARED_LEVELS[out.itemsize]
    if in_shared:
        levels = min(levels, _SHARED_LEVELS[out.itemsize])
    size = 1 << levels
    layout, tiles = cover(out.shape, 1, size - window + 1)
    if in_shared:
        blocks, workspace = Blocks(tiles, 1, min(2 * gpu.threads, size // 2)), (out, out, out)
    else:
        blocks = Blocks(min(tiles, _MOST_BLOCKS, _MOST_SAMPLES // size), 1, 4 * gpu.threads)
        parts = (size, out.dtype), (2 * size, int32), (_word_count(levels), int64)
        workspace = tuple(gpu.empty(blocks.number * length, dtype) for length, dtype in parts)
    scalars = layout, tiles, window, min_count, parameters, levels
    gpu.launch(build, (statistic, out.dtype, in_shared), blocks, x, out, workspace, *scalars)
    return out


def build(statistic: Any, dtype: DType, in_shared: bool) -> Callable[..., None]:
    element, most_levels = dtype.type, _SHARED_LEVELS[dtype.itemsize]
    most_keys, most_ranks, most_words = 1 << most_levels, 2 << most_levels, _word_count(most_levels)
    most_threads = _SHARED_THREADS if in_shared else _GLOBAL_THREADS

    def select_from_tiles(
        x: Array,
        out: Array,
        workspace: Any,
        layout: Layout,
        tiles: int,
        window: int,
        min_count: int,
        parameters: Values,
        levels: int,
    ) -> None:
        scratch = cuda.shared.array(most_threads, int32)
        threads, thread, size = cuda.blockDim.y, cuda.threadIdx.y, int32(1 << levels)
        if in_shared:
            keys = cuda.shared.array(most_keys, element), 0
            ranks = cuda.shared.array(most_ranks, uint16), 0
            words = cuda.shared.array(most_words, int32), 0
        else:
            keys = workspace[0], cuda.blockIdx.x * size
            ranks = workspace[1], cuda.blockIdx.x * 2 * size
            words = workspace[2], cuda.blockIdx.x * _word_count(levels)
        span, per_level = size - window + 1, (size >> 4) + 1
        for tile in range(cuda.blockIdx.x, tiles, cuda.gridDim.x):
            line, along = locate(layout, tile, 1, 0)
            first = along * span - window + 1
            for i in range(thread, size, threads):
                value = sample(x, line, first + i)
                _set(keys, i, sortable(xp, value))
                _set(ranks, i, i)
                _set(ranks, size + i, value != value)
            cuda.syncthreads()
            _mark_zeros(ranks, size, size, 0, words, levels * per_level, scratch)  # valid samples
            _sort(keys, ranks, size)
            for i in range(thread, size, threads):
                _set(ranks, size + _get(ranks, i), i)
            cuda.syncthreads()

            source = size
            for bit in range(levels - 1, -1, -1):
                _mark_zeros(ranks, source, size, bit, words, bit * per_level, scratch)
                for i in range(thread, size if bit else 0, threads):
                    rank, zeros = _get(ranks, source + i), _zeros_before(words, bit * per_level, i)
                    place = (size >> 1) + i - zeros if rank >> bit & 1 else zeros
                    _set(ranks, size - source + place, rank)
                source = int32(size - source)
                cuda.syncthreads()

            for i in range(thread, min(span, line[2] - along * span), threads):
                count = _zeros_before(words, levels * per_level, i + window)
                count -= _zeros_before(words, levels * per_level, i)
                result = nan
                if count >= min_count:
                    view = keys, words, levels, i, window, x, line, first + i
                    result = statistic(xp, _kth, view, float64(count), parameters)
                emit(out, line, along * span + i, result)
            cuda.syncthreads()

    return select_from_tiles


@inlined
def outliers(xp: Any, kth: Any, window: Any, count: float, factors: Values) -> float:
    return count_outliers(xp, kth, _total_distance, window, window[4], count, factors)


@inlined
def _word_count(levels: int) -> int:
    return (levels + 1) * ((1 << levels >> 4) + 1)


@inlined
def _get(part: Any, index: int) -> Any:
    return part[0][uint64(part[1] + index)]


@inlined
def _set(part: Any, index: int, value: Any) -> None:
    part[0][uint64(part[1] + index)] = value


@inlined
def _sort(keys: Any, places: Any, size: int) -> None:
    """A bitonic sort of the keys, which moves their places along."""
    merged = int32(2)
    while merged <= size:
        step = int32(merged >> 1)
        while step > 0:
            pair = cuda.threadIdx.y
            while pair < int32(size >> 1):
                low = int32(2 * pair - (pair & (step - 1)))
                a, b = _get(keys, low), _get(keys, low + step)
                if (a > b) == (low & merged == 0):
                    first, second = _get(places, low), _get(places, low + step)
                    _set(keys, low, b)
                    _set(keys, low + step, a)
                    _set(places, low, second)
                    _set(places, low + step, first)
                pair = int32(pair + cuda.blockDim.y)
            cuda.syncthreads()
            step = int32(step >> 1)
        merged = int32(2 * merged)


@inlined
def _mark_zeros(
    ranks: Any, source: int, size: int, bit: int, words: Any, level: int, scratch: Array
) -> None:
    """Fill the words of one level from one bit of the ranks."""
    threads, thread, count = cuda.blockDim.y, cuda.threadIdx.y, size >> 4
    earlier = int64(0)
    for first in range(0, count, threads):
        marks = int32(0)
        if first + thread < count:
            for j in range(16):
                i = (j + thread) & 15  # staggered, to spread over the banks
                rank = int32(_get(ranks, source + 16 * (first + thread) + i))
                marks = int32(marks | (~rank >> bit & 1) << i)
        zeros = int64(cuda.popc(marks))
        so_far, total = scan(scratch, zeros, 1, min(threads, count))
        if first + thread < count:
            _set(words, level + first + thread, (earlier + so_far - zeros) << 16 | marks)
        earlier += total
    if thread == 0:
        _set(words, level + count, earlier << 16)
    cuda.syncthreads()


@inlined
def _zeros_before(words: Any, level: int, place: int) -> Any:
    word = _get(words, level + (place >> 4))
    return int32((word >> 16) + cuda.popc(int32(word & ((1 << (place & 15)) - 1))))


@inlined
def _kth(window: Any, position: float) -> Any:
    keys, words, levels, first, size, _, _, _ = window
    k = min(max(int32(position), int32(0)), int32(size - 1))
    start, stop, rank = int32(first), int32(first + size), int32(0)
    half, per_level = 1 << (levels - 1), (1 << levels >> 4) + 1
    level = int32(levels * per_level)
    while level > 0:
        level = int32(level - per_level)
        before, until = _zeros_before(words, level, start), _zeros_before(words, level, stop)
        is_zero = k < int32(until - before)
        k, rank = int32(k if is_zero else k - (until - before)), int32(2 * rank + (not is_zero))
        start = int32(before if is_zero else half + start - before)
        stop = int32(until if is_zero else half + stop - until)
    return float64(_get(keys, rank))


@inlined
def _total_distance(window: Any, count: float, centre: float) -> float:
    _, _, _, _, size, x, line, first = window
    total = 0.0
    for time in range(first, first + size):
        total += distance(xp, sample(x, line, time), centre)
    return total
