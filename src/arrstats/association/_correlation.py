"""Pearson's and Spearman's correlations."""

from collections.abc import Callable

from arrstats._core._arrays import widest_float
from arrstats._core._libraries import namespace
from arrstats._core._results import Result
from arrstats._core._support import supports
from arrstats._core._types import Array, ArrayLike, Arrays
from arrstats._primitives._formulas._ranks import complete
from arrstats._primitives._pvalues import check_alternative, t_pvalue
from arrstats._primitives._sample_moments import sample_correlation
from arrstats._primitives._samples import Counts, fields_of, over_samples
from arrstats._primitives._sorting import rank_rows, wide_balances


@supports(kernel=sample_correlation)
def pearson(
    x: ArrayLike,
    y: ArrayLike,
    *,
    alternative: str = "two-sided",
    axis: int = 0,
    nan_policy: str = "propagate",
) -> Result:
    """The linear correlation of paired samples, and its p-value. NaN if either is constant.

    Examples
    --------
    >>> print(*(v.round(4) for v in association.pearson([1, 2, 3, 4, 5], [2, 1, 4, 3, 7])))
    0.8242 0.0861
    """
    check_alternative(alternative)
    return over_samples(
        _test, {"x": x, "y": y}, axis, nan_policy, 2, pearson_of, alternative, paired=True
    )


@supports(kernel=rank_rows, grad=False)
def spearman(
    x: ArrayLike,
    y: ArrayLike,
    *,
    alternative: str = "two-sided",
    axis: int = 0,
    nan_policy: str = "propagate",
) -> Result:
    """Pearson's correlation of the mean ranks, with the p-value of the t approximation.

    Examples
    --------
    >>> print(association.spearman([1, 2, 3, 4, 5], [2, 1, 4, 3, 70]).statistic)
    0.8
    """
    check_alternative(alternative)
    return over_samples(
        _test, {"x": x, "y": y}, axis, nan_policy, 2, spearman_of, alternative, paired=True
    )


def pearson_of(samples: Arrays, least: int) -> Arrays:
    """r, ``1 - r * r`` and the count."""
    count, r, rest = fields_of(sample_correlation(samples, least, widest_float(samples[0])))
    return r, rest, count


def spearman_of(samples: Arrays, least: int) -> Arrays:
    x, y, of_x, of_y = rank_pairs(samples, least)
    r, rest, _ = pearson_of(tuple([wide_balances(v, least)[..., None] for v in (x, y)]), 1)
    return r + 0 * (of_x[0] + of_y[0]), rest, of_x[0]


def rank_pairs(samples: Arrays, least: int) -> tuple[Array, Array, Arrays, Arrays]:
    """The two results of `rank_rows` for x and y, over the complete pairs."""
    xp, (outer, n, inner) = namespace(samples[0]), samples[0].shape
    both = xp.concat(complete(xp, *samples) if least < n else samples)  # which share the threads
    (balances, table), rows = rank_rows((both,), least, widest_float(both)), outer * inner
    return (
        balances[:rows, :],
        balances[rows:, :],
        fields_of(table[:rows, :]),
        fields_of(table[rows:, :]),
    )


def _test(
    samples: Arrays, least: Counts, measure: Callable[..., Arrays], alternative: str
) -> Result:
    xp, (r, rest, count) = namespace(samples[0]), measure(samples, least[0])
    pvalue = t_pvalue(r * xp.sqrt((count - 2) / rest), count - 2, alternative)
    if least[0] == 2:  # any two points lie on a line
        pvalue = xp.where(count == 2, 1 + 0 * r, pvalue)
    return Result(r, pvalue)
