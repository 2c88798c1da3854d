"""Wilcoxon's signed-rank test."""

import functools
from math import nan
from typing import NamedTuple

import numpy as np
from array_api_compat import device

from arrstats._core._arrays import as_wide
from arrstats._core._libraries import namespace
from arrstats._core._support import supports
from arrstats._core._types import Array, ArrayLike, Arrays
from arrstats._primitives._formulas._sorted import SIGNED_RANKS
from arrstats._primitives._loops import scan
from arrstats._primitives._pvalues import (
    amended,
    check_alternative,
    check_method,
    look_up,
    normal_pvalue,
    symmetric_pvalue,
)
from arrstats._primitives._samples import Counts, fields_of, over_samples
from arrstats._primitives._sorted_statistics import NO_BINS, kth_in_rows, of_sorted
from arrstats._primitives._sorting import places_in, rank_balance, sorted_samples, valid_count

_EXACT_UP_TO, _WITH_TIES_UP_TO, _MOST_EXACT = 50, 13, 500


class WilcoxonResult(NamedTuple):
    statistic: Array
    pvalue: Array
    exact: Array
    """False where the p-value is an approximation."""
    z: Array
    """The statistic in standard deviations from its mean, corrected for ties."""
    effect_size: Array
    """`z` over the root of the number of differences that are not 0."""


@supports(kernel=of_sorted, grad=False)
def wilcoxon(
    x: ArrayLike,
    y: ArrayLike | None = None,
    *,
    alternative: str = "two-sided",
    method: str = "auto",
    axis: int = 0,
    nan_policy: str = "propagate",
) -> WilcoxonResult:
    """The test that the differences ``x - y`` are symmetric about 0. Zeros are dropped.

    The statistic is the sum of the ranks of the positive differences. For "two-sided" it is the
    smaller of that and the negative ones' sum, so that `z` is never positive, as in SciPy.

    Parameters
    ----------
    y : array_like, optional
        Paired with `x`. Without it, `x` holds the differences.
    method : {"auto", "exact", "asymptotic"}, default: "auto"
        "auto" is exact for up to 50 pairs, or 13 with ties or zeros, and else normal. "exact"
        allows 500, and takes ties into account.
    x, alternative, axis, nan_policy
        See `arrstats.inference`.

    Examples
    --------
    >>> result = inference.wilcoxon([5, 7, 9, 4, 8], [4, 4, 5, 6, 3])
    >>> print(result.statistic, result.pvalue, result.effect_size.round(3))
    2.0 0.1875 -0.663
    """
    check_alternative(alternative)
    named = {"x": x} if y is None else {"x": x, "y": y}
    return over_samples(_test, named, axis, nan_policy, 1, alternative, method, paired=True)


def _test(samples: Arrays, least: Counts, alternative: str, method: str) -> WilcoxonResult:
    xp, n = namespace(samples[0]), samples[0].shape[1]
    check_method(method, n, _MOST_EXACT, "the number of pairs")
    differences = samples[0] if len(samples) == 1 else as_wide(samples[0]) - samples[1]
    if len(samples) > 1:  # two equal infinities tie
        differences = xp.where(samples[0] == samples[1], 0.0, differences)
    ordered = sorted_samples(differences)
    positive, negative, excess, variance, ties, count, pairs = fields_of(
        of_sorted((ordered,), n, least[:1], SIGNED_RANKS, NO_BINS)
    )
    error, both = xp.sqrt(variance), alternative == "two-sided"
    pvalue, z = (
        normal_pvalue(excess, error, alternative),
        (-xp.abs(excess) if both else excess) / error,
    )
    exact = count < 0
    if method == "auto" and least[0] <= _EXACT_UP_TO:
        exact = tabled = (pairs <= _EXACT_UP_TO) & (ties == 0) & (count == pairs)

        def from_table(positive: Array, count: Array) -> Array:
            total = 0.5 * count * (count + 1)
            return symmetric_pvalue(
                lambda k: look_up(_table(), count, k), positive, total, alternative
            )

        pvalue = amended(pvalue, tabled, from_table, 1, positive, count)
    limit = {"auto": _WITH_TIES_UP_TO, "exact": _MOST_EXACT, "asymptotic": 0}[method]
    if least[0] <= limit:

        def given_ranks(positive: Array, ordered: Array) -> Array:
            return _given_ranks(positive, ordered[:, : min(n, limit)], alternative)

        flagged = (pairs <= limit) & ~exact
        pvalue = amended(pvalue, flagged, given_ranks, min(n, limit) ** 2, positive, ordered)
        exact = exact | flagged
    statistic = xp.minimum(positive, negative) if both else positive
    return WilcoxonResult(statistic, pvalue, exact, z, z / xp.sqrt(count))


def _given_ranks(positive: Array, differences: Array, alternative: str) -> Array:
    """The share of the ways to sign the ranks that are as extreme. Doubled ranks are whole."""
    xp, n = namespace(differences), differences.shape[1]
    sizes = xp.where(differences == 0, nan, xp.abs(differences))
    ranks = xp.where(sizes > 0, rank_balance(sizes) + valid_count(sizes) + 1, 0)
    ranks = xp.astype(ranks, differences.dtype)
    start = xp.arange(n * (n + 1) // 2 + 1, device=device(ranks)) == xp.zeros_like(
        valid_count(sizes)
    )

    def add_rank(state: Arrays, column: int) -> tuple[Arrays, None]:
        return (_with_rank(state[0], ranks[:, column][:, None]),), None

    (chances,), _ = scan((xp.astype(start, ranks.dtype),), add_rank, list(range(n)))
    tails = (xp.cumulative_sum(chances, axis=1),)
    return symmetric_pvalue(
        lambda k: kth_in_rows(tails, k[:, None])[:, 0],
        2 * positive,
        xp.sum(ranks, axis=1),
        alternative,
    )


def _with_rank(chances: Array, rank: Array) -> Array:
    """The distribution of a sum that gains `rank` half of the time."""
    xp = namespace(chances)
    before = xp.astype(places_in(chances), chances.dtype) - rank
    return 0.5 * (chances + xp.where(before >= 0, kth_in_rows((chances,), before), 0.0))


@functools.cache
def _table() -> Array:
    """The distribution function without ties, in a row for each count."""
    rows = [np.eye(1, _EXACT_UP_TO * (_EXACT_UP_TO + 1) // 4 + 1)]
    for rank in range(1, _EXACT_UP_TO + 1):
        rows.append(_with_rank(rows[-1], np.full((1, 1), rank)))
    return np.concat(rows).cumsum(axis=1)
