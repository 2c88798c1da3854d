"""Count inversions in a tree whose nodes each fill one vector."""

from collections.abc import Callable

import numpy as np
from numpy import int64, uint32, uint64

from arrstats._core._types import Array, Arrays, DType, Shape
from arrstats._primitives._formulas._guards import correlation
from arrstats._primitives._inversions import count_pairs
from arrstats_numba import _xp as xp
from arrstats_numba._boxes import cut_rows, rows_of
from arrstats_numba._compile import helper
from arrstats_numba._lanes import LANES, element, empty_rows, load, prefetch, store
from arrstats_numba._launch import Plan, cpu_kernel
from arrstats_numba._native import sort

_BITS = LANES.bit_length() - 1
_AHEAD = 16  # pairs


@cpu_kernel(count_pairs)
def plan(shapes: tuple[Shape, ...], dtype: DType, result: DType) -> Plan:
    rows, n = shapes[0]
    length, parts = cut_rows(rows, 20 * n)
    return Plan(
        build,
        (np.float32 if n <= 1 << 24 else np.float64,),
        (length,),
        parts,
        (((rows, 5), result),),
    )


def build(counter: DType) -> Callable[..., None]:
    """`counter` is the narrowest float that holds the counts, for the sake of the cache."""

    def count(balances: Arrays, length: int, out: Array, part: int) -> None:
        (x, y), n = balances, balances[0].shape[1]
        keys, tree = np.empty(n, uint64), empty_rows(n // (LANES - 1) + 24, counter)
        ramp = np.empty(2 * LANES, counter)
        for k in range(2 * LANES):
            ramp[k] = k < LANES
        for row in rows_of(len(out), length, part):
            valid = 0
            for i in range(n):  # half of a balance still tells the ranks apart
                keys[i] = uint64(x[row, i] + n) >> uint64(1) << uint64(32) | uint64(
                    y[row, i] + n >> 1
                )
                valid += x[row, i] < n
            sort(keys, 0, n)
            for k in range(len(tree)):
                tree[k] = 0
            fields = _count(keys, valid, tree, ramp)
            out[row, 0] = correlation(xp, float(fields[0]), float(fields[1]), float(fields[2]))
            for k in range(4):
                out[row, k + 1] = fields[k]

    return count


@helper
def _count(keys: Array, valid: int, tree: Array, ramp: Array) -> tuple[int, int, int, int]:
    """An entry counts the values so far under its later siblings. A leaf adds its own."""
    in_x = in_y = in_either = discordant = x_start = run_start = 0
    for i in range(valid):
        upcoming = int64(uint32(keys[min(i + _AHEAD, valid - 1)]))
        prefetch(tree, upcoming)
        prefetch(tree, len(keys) + (upcoming >> _BITS))
        change = keys[i] ^ keys[max(i - 1, 0)]
        x_start, run_start = i if change >> uint64(32) else x_start, i if change else run_start
        slot, last, offset = int64(uint32(keys[i])), len(keys) - 1, 0
        lane = slot & (LANES - 1)
        larger = element(tree, slot + (lane < LANES - 1)) * (lane < LANES - 1)
        equal, own = element(tree, slot) - larger, 1
        while True:
            node = offset + slot - lane
            store(tree, node, load(tree, node) + load(ramp, LANES - lane - own))
            if last < LANES:
                break
            offset += (last | (LANES - 1)) + 1
            slot, last, own = slot >> _BITS, last >> _BITS, 0
            lane = slot & (LANES - 1)
            larger += element(tree, offset + slot)
        in_x, in_y, in_either = in_x + x_start, in_y + i - int(equal), in_either + run_start
        discordant += int(larger)
    return in_x + in_y - in_either - 2 * discordant, in_x, in_y, discordant
