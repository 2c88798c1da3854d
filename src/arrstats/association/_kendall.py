"""Kendall's rank correlation."""

import functools
from typing import NamedTuple

import numpy as np

from arrstats._core._arrays import widest_float
from arrstats._core._libraries import namespace
from arrstats._core._support import supports
from arrstats._core._types import Array, ArrayLike, Arrays
from arrstats._primitives._inversions import count_pairs
from arrstats._primitives._pvalues import (
    amended,
    check_alternative,
    check_method,
    look_up,
    normal_pvalue,
    symmetric_pvalue,
)
from arrstats._primitives._samples import Counts, fields_of, over_samples
from arrstats.association._correlation import rank_pairs

_EXACT_UP_TO, _MOST_EXACT = 33, 200
_LAST_FACTORIAL = 180  # beyond, the chance of a nearly perfect order underflows


class KendallResult(NamedTuple):
    statistic: Array
    pvalue: Array
    exact: Array
    """False where the p-value is an approximation."""
    z: Array
    """The statistic in standard deviations, corrected for ties."""


@supports(kernel=count_pairs, grad=False)
def kendall(
    x: ArrayLike,
    y: ArrayLike,
    *,
    alternative: str = "two-sided",
    method: str = "auto",
    axis: int = 0,
    nan_policy: str = "propagate",
) -> KendallResult:
    """Kendall's tau-b of paired samples, in O(n log n). NaN if either is constant.

    Parameters
    ----------
    method : {"auto", "exact", "asymptotic"}, default: "auto"
        Without ties, "auto" is exact for up to 33 pairs or a nearly perfect order, and "exact" for
        up to 200. With ties the p-value is always from `z`, and the field `exact` says so.

    Examples
    --------
    >>> result = association.kendall([1, 2, 3, 4, 5], [2, 1, 4, 3, 7])
    >>> print(result.statistic, result.pvalue.round(4), result.exact)
    0.6 0.2333 True
    """
    check_alternative(alternative)
    return over_samples(
        _test, {"x": x, "y": y}, axis, nan_policy, 2, alternative, method, paired=True
    )


def kendall_of(samples: Arrays, least: int) -> Arrays:
    """Tau, z, the count, the discordant pairs, and whether any values tie."""
    xp = namespace(samples[0])
    x, y, (n, x_squares, x_ties), (_, y_squares, y_ties) = rank_pairs(samples, least)
    tau, s, in_x, in_y, discordant = fields_of(count_pairs((x, y), widest_float(x)))
    ties, ordered_pairs = x_ties + y_ties, n * (n - 1)
    # Daniels' (1944) variance over all permutations, whose terms do not cancel.
    triples = (
        (x_squares - 2 * in_x) / ordered_pairs * ((y_squares - 2 * in_y) / xp.maximum(n - 2, 1.0))
    )
    z = s / xp.sqrt(triples + 2 * in_x / ordered_pairs * in_y)
    return tau + 0 * ties, z, n, discordant, ties


def _test(samples: Arrays, least: Counts, alternative: str, method: str) -> KendallResult:
    size = samples[0].shape[1]
    check_method(method, size, _MOST_EXACT, "the number of pairs")
    tau, z, n, discordant, ties = kendall_of(samples, least[0])
    pvalue = normal_pvalue(z, 1.0, alternative)
    if method == "asymptotic":
        return KendallResult(tau, pvalue, n < 0, z)
    limit, total = _EXACT_UP_TO if method == "auto" else _MOST_EXACT, 0.5 * n * (n - 1)
    exact = (ties == 0) & ((n <= limit) | (discordant <= 1) | (total - discordant <= 1))

    def exactly(discordant: Array, n: Array, total: Array) -> Array:
        most, longest = min(size, max(limit, _LAST_FACTORIAL)), min(size, limit)
        first = min(least[0], most)
        table = _lower_tails(first, most, longest * (longest - 1) // 4 + 2 if first <= limit else 2)
        # Few discordant pairs favour a positive correlation.
        way = {"less": "greater", "greater": "less"}.get(alternative, alternative)
        return symmetric_pvalue(lambda k: look_up(table, n - first, k), discordant, total, way)

    return KendallResult(tau, amended(pvalue, exact, exactly, 1, discordant, n, total), exact, z)


@functools.lru_cache(maxsize=16)
def _lower_tails(first: int, last: int, width: int) -> Array:
    """The start of the distribution function of inversions, in a row for each length."""
    tails, rows = np.ones(width), []
    for n in range(2, last + 1):
        tails = np.convolve(tails, np.full(n, 1 / n))[:width]
        if n >= first:
            rows.append(tails)
    return np.stack(rows)
