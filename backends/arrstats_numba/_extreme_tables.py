"""Go over the tables of each total in vectors, and keep none of them."""

from collections.abc import Callable
from math import inf, lgamma

import numpy as np

from arrstats._core._types import Array, Arrays, DType, Shape
from arrstats._primitives._extreme_tables import extreme_tables
from arrstats._primitives._formulas._wald import extremity, wald, with_ties
from arrstats_numba import _xp as xp
from arrstats_numba._boxes import cut_rows, rows_of
from arrstats_numba._compile import helper
from arrstats_numba._lanes import LANES, add_lanes, load, widen
from arrstats_numba._launch import Plan, cpu_kernel


@cpu_kernel(extreme_tables)
def plan(
    shapes: tuple[Shape, ...], dtype: DType, n0: int, n1: int, side: float, pooled: bool
) -> Plan:
    rows = shapes[0][0]
    length, parts = cut_rows(rows, (n0 + LANES) * (n1 + LANES))
    return Plan(
        build, (), (n0, n1, side, int(pooled), length), parts, (((rows, n0 + n1 + 2), dtype),)
    )


def build() -> Callable[..., None]:
    def collapse(
        arrays: Arrays,
        n0: int,
        n1: int,
        side: float,
        pooled: int,
        length: int,
        out: Array,
        part: int,
    ) -> None:
        # The logarithms of the ways to choose in each arm and in both, and the counts themselves.
        ways = np.empty((4, n0 + n1 + LANES))
        for k in range(ways.shape[1]):
            for arm, n in enumerate((n0, n1, n0 + n1)):
                ways[arm, k] = lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1) if k <= n else -inf
            ways[3, k] = k
        design = float(n0), float(n1), pooled > 0, side
        for row in rows_of(len(out), length, part):
            a, b = np.float64(arrays[0][row, 0]), np.float64(arrays[0][row, 1])
            statistic = wald(xp, a, b, design[0], design[1], design[2])
            out[row, 0], bound = statistic, with_ties(xp, extremity(xp, statistic, side))
            for total in range(n0 + n1 + 1):
                out[row, total + 1] = _chance(ways, total, design, bound)

    return collapse


@helper
def _chance(
    ways: Array, total: int, design: tuple[float, float, bool, float], bound: float
) -> float:
    (n0, n1, pooled, side), width, chance = design, ways.shape[1], widen(0.0)
    for first in range(max(total - int(n1), 0), min(total, int(n0)) + 1, LANES):
        i = load(ways, 3 * width + first)
        extreme = extremity(xp, wald(xp, i, total - i, n0, n1, pooled), side) >= bound
        if xp.any(extreme):  # the second arm's failures rise with i, and have the same ways
            logs = load(ways, first) + load(ways, width + int(n1) - total + first) - ways[2, total]
            chance = chance + xp.where(extreme, xp.exp(logs), 0.0)
    return add_lanes(chance)
