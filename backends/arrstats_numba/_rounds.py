"""Visit all blocks of a distance matrix in rounds, within which no two blocks share a column.

A part can then update its columns' results in place, and the order of updates is fixed. Of a
symmetric matrix one triangle is visited, and no two blocks of a round share a row or a column.
"""

from math import sqrt
from typing import NamedTuple

from arrstats_numba._compile import helper
from arrstats_numba._distance_tiles import STRIP

_SHORTEST_PART, _LONGEST_PART = 1e5, 5e7  # nanoseconds
_BLOCKS_TO_BALANCE = 16


class Rounds(NamedTuple):
    n: int
    m: int
    height: int
    width: int
    symmetric: int


def plan_rounds(n: int, m: int, symmetric: bool, cost: float) -> tuple[Rounds, tuple[int, ...]]:
    """The schedule, and the parts of each round, if a distance takes `cost` nanoseconds."""
    if symmetric:
        side = max(n / _BLOCKS_TO_BALANCE, sqrt(_SHORTEST_PART / cost), 8 * STRIP)
        side = _whole_strips(min(side, sqrt(_LONGEST_PART / cost)))
        blocks = -(-n // side)
        return Rounds(n, n, side, side, 1), tuple((blocks - r % 2) // 2 + 1 for r in range(blocks))
    width = _whole_strips(max(min(m / _BLOCKS_TO_BALANCE, 256), _SHORTEST_PART / cost / n))
    height = _whole_strips(_LONGEST_PART / cost / width)
    return Rounds(n, m, height, width, 0), (-(-m // width),) * -(-n // height)


def _whole_strips(rows: float) -> int:
    return (int(rows) // STRIP + 1) * STRIP


@helper
def find_block(rounds: tuple[int, ...], number: int, part: int) -> tuple[int, int, int, int]:
    """The start and end of a block's rows, and of its columns."""
    n, m, height, width, symmetric = rounds
    row, column = number, part
    if symmetric:  # the round's blocks are those whose row and column add up to its number
        blocks = -(-n // height)
        a, b = (number // 2 - part) % blocks, ((number + 1) // 2 + part) % blocks
        row, column = min(a, b), max(a, b)
    return row * height, min((row + 1) * height, n), column * width, min((column + 1) * width, m)
