"""A stable argsort as one sort of words, which is faster than either of NumPy's argsorts."""

from numpy import int64, uint32, uint64

from arrstats._core._types import Array
from arrstats_numba._bits import bit_length
from arrstats_numba._compile import helper, inlined
from arrstats_numba._native import sort

TIES = uint64(1 << 32)


@helper
def argsort(bits: Array, items: Array) -> None:
    """Sort floats other than NaN, given as int64 `bits`.

    Each item's low half gets an index. `TIES` is added if its value equals the one before.
    A word is an index below as much of its key as fits, which nearly always decides. Runs that
    still tie are sorted again by what is left.
    """
    n, width = len(items), uint64(bit_length(len(items)))
    index = (uint64(1) << width) - uint64(1)
    for i in range(n):
        items[i] = i
    decided = _sort_by_prefix(bits, items, 0, n, width)
    start = 0
    while start < n:
        stop, before = start + 1, items[start] >> width
        while stop < n and items[stop] >> width == before:
            stop += 1
        if stop - start > 1 and not decided:
            _sort_by_prefix(bits, items, start, stop, width)
            before = items[start] >> width
        items[start] &= index
        for i in range(start + 1, stop):
            prefix = items[i] >> width
            items[i], before = items[i] & index | TIES * uint64(prefix == before), prefix
        start = stop


@inlined
def _key(bits: Array, index: int) -> int:
    """An integer that is ordered as the float is. Both zeros give 0."""
    value = bits[uint32(index)]
    return value if value >= 0 else -(value & 0x7FFF_FFFF_FFFF_FFFF)


@helper
def _sort_by_prefix(bits: Array, items: Array, start: int, stop: int, width: uint64) -> bool:
    """Return whether the prefix was the whole key."""
    index = (uint64(1) << width) - uint64(1)
    low = high = first = _key(bits, items[start] & index)
    varying = 0
    for i in range(uint64(start), uint64(stop)):
        key = _key(bits, items[i] & index)
        low, high, varying = min(low, key), max(high, key), varying | (key ^ first)
    dropped = uint64(max(0, bit_length(int64(uint64(high) - uint64(low))) + int64(width) - 64))
    for i in range(uint64(start), uint64(stop)):
        own = items[i] & index
        items[i] = (uint64(_key(bits, own)) - uint64(low)) >> dropped << width | own
    if low < high:
        sort(items, start, stop - start)
    # Whole numbers, and floats that were narrower, end in zeros.
    return uint64(varying) & ((uint64(1) << dropped) - uint64(1)) == 0
