"""The 2 x 2 tables that are as extreme as an observed one."""

from math import inf

import numpy as np

from arrstats._core._dispatch import primitive
from arrstats._core._libraries import namespace
from arrstats._core._types import Array, Arrays
from arrstats._primitives._formulas._wald import extremity, wald, with_ties
from arrstats._primitives._loops import map_range
from arrstats._primitives._pvalues import look_up
from arrstats._primitives._special import constant


@primitive
def extreme_tables(arrays: Arrays, n0: int, n1: int, side: float, pooled: bool) -> Array:
    """For each row's two numbers of successes, the `wald` statistic and ``n0 + n1 + 1`` chances.

    Each is that of a table as extreme, given a total of successes. What depends on the sizes alone
    is tabulated on the host, in float64.
    """
    (successes,), xp = arrays, namespace(arrays[0])
    # All tables, with a row for each total, and a column for the successes of the smaller arm.
    s, fewer = np.arange(n0 + n1 + 1)[:, None], np.arange(min(n0, n1) + 1)
    i, j = (fewer, s - fewer) if n0 <= n1 else (s - fewer, fewer)
    statistics = wald(np, i, j, float(n0), float(n1), pooled)
    logs = [
        np.r_[-inf, log_choose(n), -inf].take(k + 1, mode="clip") for n, k in ((n0, i), (n1, j))
    ]
    chances = constant(np.exp(logs[0] + logs[1] - log_choose(n0 + n1)[:, None]), successes)
    keys = extremity(np, statistics, side)
    bounds = with_ties(np, keys)
    if successes.dtype != xp.float64:  # which could not tell the ties, but can the ranks
        ordered = np.sort(keys, axis=None)
        keys, bounds = (ordered.searchsorted(v) for v in (keys, bounds))
    cell = xp.sum(successes, axis=1), successes[:, int(n0 > n1)]
    keys, observed = constant(keys, successes), look_up(bounds, *cell)

    def of_block(index: Array) -> Array:
        return xp.sum(
            xp.where(keys >= xp.take(observed, index)[:, None, None], chances, 0.0), axis=2
        )

    extreme = map_range(arrays, of_block, successes.shape[0], statistics.size)
    return xp.concat([look_up(statistics, *cell)[:, None], extreme], axis=1)


def log_choose(n: int) -> Array:
    """For each k from 0 to n."""
    from scipy.special import gammaln  # which would slow every first call down

    factorials = gammaln(np.arange(n + 1) + 1)
    return factorials[-1] - factorials - factorials[::-1]
