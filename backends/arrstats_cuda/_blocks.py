"""How thread blocks cover an ``(outer, n, inner)`` array.

A block has `width` series side by side and `slots` threads along each, and covers `span`
outputs of each. Neighbouring threads thus touch neighbouring memory in either memory order.
"""

from math import nan
from typing import Any, NamedTuple

from arrstats._core._types import Array, Shape
from arrstats_cuda._casts import float32, int32, int64, uint32, uint64
from arrstats_cuda._compile import cuda, inlined

THREADS = 128
SHARED_BYTES = 48 * 1024  # what every device gives a block
_SIDE_BY_SIDE = 8  # float32 series that fill a sector of memory

type Layout = tuple[int, int, int, int]
"""The number of series, their length, their stride, and how many groups of `width` they form."""
type Line = tuple[int, int, int]
"""A series in the flat array: its first index, stride and length."""
type Stretch = tuple[int, int, int, int, int]
"""A thread's share of part of a series: first index, step, valid range, and samples per turn."""


class Blocks(NamedTuple):
    number: int
    width: int
    slots: int
    shared: int = 0
    """Bytes of dynamic shared memory."""


def block_shape(shape: Shape, threads: int, run: int) -> tuple[int, int]:
    """The width and slots of a block whose threads have `run` outputs each."""
    outer, n, inner = shape
    to_fill_block = threads // -(-n // run)
    width = min(outer * inner, max(min(inner, _SIDE_BY_SIDE), to_fill_block), max(threads // 2, 1))
    return width, threads // width


def cover(shape: Shape, width: int, span: int) -> tuple[Layout, int]:
    """The layout that `locate` takes, and the number of blocks."""
    outer, n, inner = shape
    groups = -(-outer * inner // width)
    return (outer * inner, n, inner, groups), groups * -(-n // span)


def one_each(gpu: Any, count: int) -> Blocks:
    """A thread for each of `count` items, which `own_number` tells it."""
    return Blocks(-(-count // gpu.threads), gpu.threads, 1)


@inlined
def own_number() -> int:
    return int64(cuda.blockIdx.x) * cuda.blockDim.x + cuda.threadIdx.x


@inlined
def locate(layout: Layout, block: int, width: int, column: int) -> tuple[Line, int]:
    """A thread's series, which is empty past the last one, and the number of its span."""
    series, n, stride, groups = layout
    along = int64(uint32(block) // uint32(groups))
    number = (block - along * groups) * width + column
    row = int64(uint64(number) // uint64(stride))
    return (row * (n - 1) * stride + number, stride, n if number < series else 0), along


@inlined
def sample(x: Array, line: Line, time: int) -> Any:
    """NaN outside the series."""
    return x[line[0] + time * line[1]] if uint64(int64(time)) < uint64(line[2]) else float32(nan)


@inlined
def stretch(line: Line, start: int, count: int, slots: int) -> Stretch:
    """`count` samples from time `start` on, which `slots` threads take in turns."""
    low, high = min(max(-start, 0), count), min(max(line[2] - start, 0), count)
    slot = cuda.threadIdx.y
    return line[0] + (start + slot) * line[1], line[1] * slots, low - slot, high - slot, slots


@inlined
def holds(part: Stretch, turn: int) -> bool:
    return (int32(part[2]) <= int32(turn * part[4])) & (int32(turn * part[4]) < int32(part[3]))


@inlined
def fetch(x: Array, part: Stretch, turn: int) -> Any:
    return x[part[0] + turn * part[1]] if holds(part, turn) else float32(nan)


@inlined
def fetch_three(x: Array, part: Stretch, turn: int) -> tuple[Any, Any, Any]:
    """Loads that are in flight together."""
    return fetch(x, part, turn), fetch(x, part, turn + 1), fetch(x, part, turn + 2)


@inlined
def put(out: Array, part: Stretch, turn: int, value: float) -> None:
    if holds(part, turn):
        out[part[0] + turn * part[1]] = value


@inlined
def emit(out: Array, line: Line, time: int, value: float) -> None:
    if time < line[2]:
        out[line[0] + time * line[1]] = value


@inlined
def scan(scratch: Array, value: int, width: int, slots: int) -> tuple[int, int]:
    """The sum of `value` up to this thread's slot, and over the first `slots` of its series."""
    slot, column = cuda.threadIdx.y, cuda.threadIdx.x
    own = slot * width + column
    scratch[uint64(own)] = value
    cuda.syncthreads()
    step = 1
    while step < slots:
        if slot >= step:
            value += scratch[uint64(own - step * width)]
        cuda.syncthreads()
        scratch[uint64(own)] = value
        cuda.syncthreads()
        step *= 2
    total = scratch[uint64((slots - 1) * width + column)]
    cuda.syncthreads()
    return value, total
