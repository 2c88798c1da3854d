"""Bets against eight means at a time, multiplied out over short blocks."""

from collections.abc import Callable
from math import exp, log

import numpy as np

from arrstats._core._types import Array, Arrays, DType, Shape
from arrstats._primitives._formulas import Values
from arrstats._primitives._formulas._bets import (
    excess_gain,
)
from arrstats._primitives._rejection import rejection_times
from arrstats_numba import _xp as xp
from arrstats_numba._boxes import Triple, cut, find_box
from arrstats_numba._compile import helper
from arrstats_numba._lanes import LANES, element, lane_bits, load, store, widen
from arrstats_numba._launch import Plan, cpu_kernel

_BLOCK = 64  # scores, whose factors cannot underflow unless nearly all is staked


@cpu_kernel(rejection_times)
def plan_rejections(shapes: tuple[Shape, ...], dtype: DType, cap: float, threshold: float) -> Plan:
    box, parts = cut((*shapes[2], 1), 0.3 * shapes[0][1], LANES, LANES, lanes=1)
    return Plan(build_rejections, (), ((cap, threshold), box), parts, ((shapes[2], np.int32),))


def build_rejections() -> Callable[..., None]:
    def reject(arrays: Arrays, limits: Values, box: Triple, out: Array, part: int) -> None:
        (corner, size), room = find_box((*out.shape, 1), box, part), np.empty((4, LANES))
        for row in range(corner[0], corner[0] + size[0]):
            for first in range(corner[1], corner[1] + size[1], LANES):
                _reject(arrays, limits, row, first, room, out)

    return reject


@helper
def _reject(arrays: Arrays, limits: Values, row: int, first: int, room: Array, out: Array) -> None:
    """`room` has the means, the log wealth each lacks, that as a factor, and a block's factor."""
    (scores, stakes, means), n, count = arrays, arrays[0].shape[1], min(LANES, out.shape[1] - first)
    for lane in range(LANES):
        room[0, lane], room[1, lane] = means[row, first + min(lane, count - 1)], limits[1]
        out[row, first + min(lane, count - 1)] = n
    mean, standing, block = load(room, 0), (1 << count) - 1, _BLOCK if limits[0] < 0.99 else 8
    for start in range(0, n, block):
        for lane in range(LANES):
            room[2, lane] = exp(room[1, lane])
        needed, factor = load(room, 2 * LANES), widen(1.0)
        for t in range(row * n + start, row * n + min(start + block, n)):
            factor = factor * (
                1.0 + excess_gain(xp, element(scores, t), element(stakes, t), mean, limits[0])
            )
            fallen = lane_bits(factor >= needed) & standing
            if fallen:
                for lane in range(count):
                    if fallen >> lane & 1:
                        out[row, first + lane] = t - row * n
                standing ^= fallen
        if not standing:
            return
        store(room, 3 * LANES, factor)
        for lane in range(LANES):
            room[1, lane] -= log(room[3, lane])
