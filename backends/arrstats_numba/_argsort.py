"""A radix argsort for use inside kernels, where NumPy's sorts are out of reach."""

from numpy import int64, uint32, uint64

from arrstats._core._types import Array
from arrstats_numba._bits import bit_length
from arrstats_numba._compile import helper, inlined

COUNTERS = 4 * 256
_SHORT_RUN = 32


@helper
def argsort(bits: Array, items: Array, spare: Array, counters: Array) -> None:
    """Sort floats other than NaN, given as int64 `bits`. Each item's low half gets an index.

    Items are sorted by the top 32 bits of the range of their keys, which nearly always decides.
    Runs that still tie are sorted again by what is left.
    """
    for i in range(len(items)):
        items[i] = i
    if _sort_by_prefix(bits, items, spare, counters):
        return
    start = 0
    for stop in range(1, len(items) + 1):
        if stop == len(items) or (items[stop] ^ items[stop - 1]) >> uint64(32):
            if stop - start > _SHORT_RUN:
                _sort_by_prefix(bits, items[start:stop], spare[start:stop], counters)
            elif stop - start > 1:
                _insertion_sort(bits, items, start, stop)
            start = stop


@inlined
def _key(bits: Array, item: int) -> int:
    """An integer that is ordered as the item's float is."""
    value = bits[uint32(item)]
    return value ^ ((value >> 63) & 0x7FFF_FFFF_FFFF_FFFF)


@helper
def _sort_by_prefix(bits: Array, items: Array, spare: Array, counters: Array) -> bool:
    """Return whether the prefix was the whole key."""
    low = high = _key(bits, items[0])
    for item in items:
        key = _key(bits, item)
        low, high = min(low, key), max(high, key)
    if low == high:
        return True
    dropped = uint64(max(0, bit_length(int64(uint64(high) - uint64(low))) - 32))
    for i in range(COUNTERS):
        counters[i] = 0
    for i in range(len(items)):
        prefix = (uint64(_key(bits, items[i])) - uint64(low)) >> dropped
        items[i] = prefix << uint64(32) | uint64(uint32(items[i]))
        for digit in range(4):
            counters[uint64(256 * digit) + (prefix >> uint64(8 * digit) & uint64(255))] += 1
    for digit in range(4):
        total = 0
        for i in range(256 * digit, 256 * digit + 256):
            counters[i], total = total, total + counters[i]
        for item in items:
            slot = uint64(256 * digit) + (item >> uint64(32 + 8 * digit) & uint64(255))
            place = counters[slot]
            spare[place], counters[slot] = item, place + 1
        items, spare = spare, items
    return dropped == 0


@inlined
def _insertion_sort(bits: Array, items: Array, start: int, stop: int) -> None:
    for i in range(start + 1, stop):
        item, j = items[i], i
        while j > start and _key(bits, items[j - 1]) > _key(bits, item):
            items[j], j = items[j - 1], j - 1
        items[j] = item
