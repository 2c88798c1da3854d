"""A balanced k-d tree, held as an order of the rows and a box for each node.

Nodes are numbered as in a heap, from 1. They start at multiples of `LANES` rows.
"""

from math import inf

from arrstats._core._types import Array
from arrstats._primitives._formulas._guards import greatest, least
from arrstats._primitives._formulas._order import sortable
from arrstats_numba import _xp as xp
from arrstats_numba._bits import bit_length
from arrstats_numba._compile import helper, inlined
from arrstats_numba._lanes import LANES, element


def depth_for(n: int) -> int:
    return (-(-n // LANES)).bit_length() - 1


@inlined
def rows_of(node: int, n: int) -> tuple[int, int]:
    """Where a node's rows start and end in the order."""
    level, packets = bit_length(node) - 1, -(-n // LANES)
    place = node - (1 << level)
    return (place * packets >> level) * LANES, min(((place + 1) * packets >> level) * LANES, n)


@helper
def grow(x: Array, order: Array, keys: Array, boxes: Array, node: int, is_leaf: bool) -> None:
    """Find a node's box, which ignores NaN, and split its rows along the longest side."""
    n, p = x.shape
    start, stop = rows_of(node, n)
    for i in range(n if node == 1 else 0):
        order[i] = i
    longest, length = 0, -inf
    for k in range(p):
        low, high = inf, -inf
        for i in range(start, stop):
            value = element(x, order[i] * p + k)
            low, high = least(xp, value, low), greatest(xp, value, high)
        boxes[node, 0, k], boxes[node, 1, k] = low, high
        if high - low > length:
            longest, length = k, high - low
    if not is_leaf:
        for i in range(start, stop):
            keys[i] = sortable(xp, element(x, order[i] * p + longest))
        _select(keys, order, start, stop, rows_of(2 * node, n)[1])


@helper
def _select(keys: Array, order: Array, start: int, stop: int, split: int) -> None:
    """Move the least keys before `split`. Pivots are scattered, so no order of rows is slow."""
    draw = start
    while start < split < stop:
        draw = (draw * 1103515245 + 12345) & 0x7FFF_FFFF
        pivot = keys[start + (draw * (stop - start) >> 31)]
        middle = _partition(keys, order, start, stop, pivot, False)
        if middle == start:  # the pivot is the least key, and may have many copies
            start = _partition(keys, order, start, stop, pivot, True)
        elif split <= middle:
            stop = middle
        else:
            start = middle


@inlined
def _partition(keys: Array, order: Array, start: int, stop: int, pivot: float, ties: bool) -> int:
    """Without a branch, which would be mispredicted half of the time."""
    for i in range(start, stop):
        key, row = keys[i], order[i]
        keys[i], order[i] = keys[start], order[start]
        keys[start], order[start] = key, row
        start += key <= pivot if ties else key < pivot
    return start
