"""Rank tests whose p-values are always approximate."""

from arrstats._core._arrays import widest_float
from arrstats._core._libraries import namespace
from arrstats._core._results import Result
from arrstats._core._support import supports
from arrstats._core._types import Array, ArrayLike, Arrays
from arrstats._primitives._formulas._sorted import PLACEMENT_TEST, RANK_SUM
from arrstats._primitives._pvalues import check_alternative, chi2_pvalue, t_pvalue
from arrstats._primitives._samples import (
    Counts,
    as_field,
    as_groups,
    enough,
    fields_of,
    over_samples,
)
from arrstats._primitives._sorted_statistics import exact_sum, of_sorted, statistic_of
from arrstats._primitives._sorting import rank_rows, wide_balances

_LONG = 20_000  # values


@supports(kernel=of_sorted, grad=False)
def kruskal(*samples: ArrayLike, axis: int = 0, nan_policy: str = "propagate") -> Result:
    """The Kruskal-Wallis test of two or more groups, corrected for ties. NaN if all values tie.

    Parameters
    ----------
    *samples, axis, nan_policy
        See `arrstats.inference`.

    Examples
    --------
    >>> print(inference.kruskal([1, 2, 3], [4, 5, 6], [7, 8, 9]).statistic.round(9))
    7.2
    """
    return over_samples(_kruskal, as_groups(samples), axis, nan_policy, 1)


@supports(kernel=of_sorted, grad=False)
def brunner_munzel(
    x: ArrayLike,
    y: ArrayLike,
    *,
    alternative: str = "two-sided",
    axis: int = 0,
    nan_policy: str = "propagate",
) -> Result:
    """The test that either sample is as likely to give the larger value, whatever their shapes.

    The statistic is positive where `y` tends to be larger, as in SciPy. Samples that do not overlap
    give an infinite one, and a p-value of NaN, since they leave no variance to judge it by.

    Parameters
    ----------
    x, y, alternative, axis, nan_policy
        See `arrstats.inference`.

    Examples
    --------
    >>> print(inference.brunner_munzel([1, 2, 4, 6], [3, 5, 7, 8]).statistic.round(4))
    1.8464
    """
    check_alternative(alternative)
    return over_samples(_brunner_munzel, {"x": x, "y": y}, axis, nan_policy, 2, alternative)


def _brunner_munzel(samples: Arrays, least: Counts, alternative: str) -> Result:
    w, df = statistic_of(samples, least, PLACEMENT_TEST)
    return Result(w, t_pvalue(-w, df, alternative) + 0 * w)


def _kruskal(samples: Arrays, least: Counts) -> Result:
    if len(samples) == 2:  # then H is the square of Mann and Whitney's z, which needs no ranks
        _, excess, variance, *_ = statistic_of(samples, least, RANK_SUM)
        statistic = excess * (excess / variance)
    elif len(samples) == 3 and samples[0].shape[1] > _LONG:
        statistic = _of_three(samples, least)
    else:
        statistic = _of_many(samples, least)
    return Result(statistic, chi2_pvalue(statistic, len(samples) - 1))


def _of_three(samples: Arrays, least: Counts) -> Array:
    """Two merges of a sample with the others are faster than ranking all values."""
    xp, (x, y, z) = namespace(samples[0]), samples
    (_, a, variance, _, nx, rest), (_, b, _, _, ny, _) = (
        statistic_of((own, xp.concat([other, z], axis=1)), (n, sum(least) - n), RANK_SUM)
        for own, other, n in ((x, y, least[0]), (y, x, least[1]))
    )
    nz = enough(rest - ny, rest - ny, least[2])
    between = a * (a / nx) + b * (b / ny) + (a + b) * ((a + b) / nz)
    return between / variance * nx * (rest / (nx + rest))


def _of_many(samples: Arrays, least: Counts) -> Array:
    xp = namespace(samples[0])
    balances, table = rank_rows((xp.concat(samples, axis=1),), sum(least), widest_float(samples[0]))
    balances, (total, squares, _) = wide_balances(balances, sum(least)), fields_of(table)
    between, start = 0.0, 0
    for x in samples:
        count = n = x.shape[1]
        if sum(least) < balances.shape[1]:
            count = xp.astype(as_field(xp.count_nonzero(x == x, axis=1)), balances.dtype)
        own = as_field(exact_sum(balances[:, start : start + n]))
        between, start = between + own * (own / count), start + n
    return (total - 1) * (between / squares)
