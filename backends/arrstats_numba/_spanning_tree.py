"""Prim's algorithm. The rows outside the tree are kept together, eight to a vector."""

from collections.abc import Callable
from math import inf, nan, sqrt

import numpy as np

from arrstats._core._types import Array, Arrays, DType, Shape
from arrstats._primitives._formulas._metrics import add_square
from arrstats._primitives._formulas._spanning import offer_parent, precedes
from arrstats._primitives._spanning_tree import spanning_tree
from arrstats_numba import _xp as xp
from arrstats_numba._compile import helper, inlined
from arrstats_numba._lanes import LANES, load, store, widen
from arrstats_numba._launch import Plan, cpu_kernel, stage_of

# These follow a row's features. Distances are squared.
_CORE, _ROW, _REACH, _PARENT, _FIELDS = range(5)
_VALUES_IN_STAGE = 1 << 28


@cpu_kernel(spanning_tree, batched=False)
def plan(shapes: tuple[Shape, ...], dtype: DType, result: DType) -> Plan:
    n, p = shapes[0]
    steps = -(-_VALUES_IN_STAGE // (n * (p + _FIELDS)))
    results = ((n,), result), ((n,), np.int32)
    workspace = ((-(-n // LANES), p + _FIELDS, LANES), np.float64), ((2,), np.int64)
    return Plan(build, (), (steps,), (1,) * -(-n // steps), results, workspace)


def build() -> Callable[..., None]:
    def join_rows(
        arrays: Arrays,
        steps: int,
        lengths: Array,
        parents: Array,
        outside: Array,
        progress: Array,
        part: int,
    ) -> None:
        x, cores = arrays
        n, p = x.shape
        if stage_of(part)[0] == 0:
            outside[:] = nan
            count = 0
            for i in range(n):
                lengths[i], parents[i] = inf, i
                if cores[i] >= 0:
                    block, lane, count = outside[count // LANES], count % LANES, count + 1
                    for k in range(p):
                        block[k, lane] = x[i, k]
                    block[p + _CORE, lane], block[p + _ROW, lane] = float(cores[i]) ** 2, i
                    block[p + _REACH, lane], block[p + _PARENT, lane] = inf, i
            progress[0], progress[1] = count, 0
        newest, spare = np.empty(p + _FIELDS), np.empty(3 * LANES)
        for _ in range(min(steps, progress[0])):
            last, chosen = progress[0] - 1, progress[1]
            for k in range(p + _FIELDS):
                newest[k] = outside[chosen // LANES, k, chosen % LANES]
                outside[chosen // LANES, k, chosen % LANES] = outside[
                    last // LANES, k, last % LANES
                ]
                outside[last // LANES, k, last % LANES] = nan
            row = int(newest[p + _ROW])
            lengths[row], parents[row] = sqrt(newest[p + _REACH]), newest[p + _PARENT]
            progress[0], progress[1] = last, _relax(outside, last, newest, spare)

    return join_rows


@helper
def _relax(outside: Array, count: int, newest: Array, spare: Array) -> int:
    """Offer the newest row as a parent to those outside. Return the place of the next to join."""
    p, size = len(newest) - _FIELDS, len(newest) * LANES
    least, its_row, its_block = widen((inf, inf, 0.0))
    for block in range(-(-count // LANES)):
        at = block * size + p * LANES
        rows = load(outside, at + _ROW * LANES)
        reach, parent = offer_parent(
            xp,
            (load(outside, at + _REACH * LANES), load(outside, at + _PARENT * LANES)),
            _squares(outside, block * size, newest, p),
            (load(outside, at + _CORE * LANES), newest[p + _CORE]),
            newest[p + _ROW],
        )
        store(outside, at + _REACH * LANES, reach)
        store(outside, at + _PARENT * LANES, parent)
        better = precedes(reach, rows, least, its_row)
        least, its_row = xp.where(better, reach, least), xp.where(better, rows, its_row)
        its_block = xp.where(better, float(block), its_block)
    store(spare, 0, least)
    store(spare, LANES, its_row)
    store(spare, 2 * LANES, its_block)
    best = 0
    for lane in range(1, LANES):
        if precedes(spare[lane], spare[LANES + lane], spare[best], spare[LANES + best]):
            best = lane
    return int(spare[2 * LANES + best]) * LANES + best


@inlined
def _squares(outside: Array, at: int, newest: Array, p: int) -> Array:
    even = odd = (widen(0.0),)  # two sums, so that neither waits for its last term
    for k in range(p):
        even, odd = odd, add_square(xp, even, load(outside, at + k * LANES), newest[k], 1.0)
    return even[0] + odd[0]
