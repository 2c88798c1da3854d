"""The Mann-Whitney U test."""

import functools

import array_api_extra as xpx
import numpy as np
from array_api_compat import device

from arrstats._core._libraries import namespace
from arrstats._core._results import RankResult
from arrstats._core._support import supports
from arrstats._core._types import Array, ArrayLike, Arrays
from arrstats._primitives._formulas._sorted import RANK_SUM
from arrstats._primitives._pvalues import (
    amended,
    check_alternative,
    check_method,
    look_up,
    normal_pvalue,
    symmetric_pvalue,
)
from arrstats._primitives._samples import Counts, over_samples
from arrstats._primitives._sorted_statistics import kth_in_rows, of_sorted, statistic_of

_EXACT_UP_TO, _MOST_EXACT = 8, 100  # in the smaller sample; beyond, the recursion loses digits


@supports(kernel=of_sorted, grad=False)
def mann_whitney(
    x: ArrayLike,
    y: ArrayLike,
    *,
    alternative: str = "two-sided",
    method: str = "auto",
    axis: int = 0,
    nan_policy: str = "propagate",
) -> RankResult:
    """The rank-sum test of two independent samples. The statistic is U of `x`.

    Parameters
    ----------
    method : {"auto", "exact", "asymptotic"}, default: "auto"
        "auto" is exact if a sample has at most 8 values and none tie, and else normal, with
        corrections for ties and continuity. "exact" allows a smaller sample of up to 100. It makes
        no allowance for ties, and does not call its p-value exact if there are any.
    x, y, alternative, axis, nan_policy
        See `arrstats.inference`.

    Examples
    --------
    >>> u, p, exact = inference.mann_whitney([1, 2, 4], [3, 5, 6, 7], alternative="less")
    >>> print(u, p.round(4), exact)
    1.0 0.0571 True
    """
    check_alternative(alternative)
    return over_samples(_test, {"x": x, "y": y}, axis, nan_policy, 1, alternative, method)


def _test(samples: Arrays, least: Counts, alternative: str, method: str) -> RankResult:
    xp, (smaller, larger) = namespace(samples[0]), sorted(x.shape[1] for x in samples)
    check_method(method, smaller, _MOST_EXACT, "the smaller sample's size")
    u, excess, variance, ties, nx, ny = statistic_of(samples, least, RANK_SUM)
    pvalue = normal_pvalue(excess, xp.sqrt(variance), alternative, 0.5)
    limit = {"auto": _EXACT_UP_TO, "exact": _MOST_EXACT, "asymptotic": 0}[method]
    if min(least) > limit:
        return RankResult(u, pvalue, u < 0)

    def exactly(u: Array, nx: Array, ny: Array) -> Array:
        def lower_tail(k: Array) -> Array:
            if sum(least) == smaller + larger:
                return look_up(_table(smaller, larger), 0 * k, k)
            m, n = xp.minimum(nx, ny)[:, None], xp.maximum(nx, ny)[:, None]
            return kth_in_rows((_lower_tails(m, n, min(smaller, limit), larger),), k[:, None])[:, 0]

        return symmetric_pvalue(lower_tail, u, nx * ny, alternative)

    exact = (xp.minimum(nx, ny) <= limit) & (ties == 0)
    flagged = u >= 0 if method == "exact" else exact
    cost = 1 if sum(least) == smaller + larger else min(smaller, limit) * larger
    return RankResult(u, amended(pvalue, flagged, exactly, cost, u, nx, ny), exact)


@functools.lru_cache(maxsize=8)
def _table(m: int, n: int) -> Array:
    return _lower_tails(np.full((1, 1), float(m)), np.full((1, 1), float(n)), m, n)


def _lower_tails(m: Array, n: Array, most_m: int, most_n: int) -> Array:
    """The distribution function of U up to its middle, for columns of sizes.

    Its generating function is the product over i up to m of ``(1 - q ** (n + i)) / (1 - q ** i)``.
    """
    xp, length = namespace(m), most_m * most_n // 2 + 1
    u = xp.arange(length, dtype=m.dtype, device=device(m))
    chances = xp.astype(u == xp.zeros_like(m), m.dtype)
    for i in range(1, most_m + 1):
        product = chances - xp.where(u >= n + i, kth_in_rows((chances,), u - n - i), 0.0)
        padded = xpx.pad(product, ((0, 0), (0, -length % i)), xp=xp)
        sums = xp.cumulative_sum(xp.reshape(padded, (m.shape[0], -1, i)), axis=1)
        quotient = xp.reshape(sums, padded.shape)[:, :length] * (i / (n + i))
        chances = xp.where(i <= m, quotient, chances)
    return xp.cumulative_sum(chances, axis=1)
