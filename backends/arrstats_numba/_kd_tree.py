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
from arrstats_numba._selection import select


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
        select(keys, order, start, stop, rows_of(2 * node, n)[1])
