"""Tests that groups have one variance."""

import functools
from math import nan

from arrstats._core._libraries import namespace
from arrstats._core._results import Result
from arrstats._core._support import supports
from arrstats._core._types import ArrayLike, Arrays
from arrstats._primitives._formulas._sorted import DISTANCE_MOMENTS
from arrstats._primitives._pvalues import at_most_one, chi2_pvalue
from arrstats._primitives._sample_moments import (
    Moments,
    moments_of,
    sample_moments,
    variance_inequality,
)
from arrstats._primitives._samples import Counts, as_groups, over_samples
from arrstats._primitives._sorted_statistics import of_sorted, statistic_of
from arrstats._primitives._special import f_tail
from arrstats.inference._means import f_test
from arrstats.inference._ranges import variance_range_tail


@supports(kernel=of_sorted)
def levene(*samples: ArrayLike, axis: int = 0, nan_policy: str = "propagate") -> Result:
    """Levene's test about the medians (Brown and Forsythe's), which does not need normal data.

    Parameters
    ----------
    *samples, axis, nan_policy
        See `arrstats.inference`.

    Examples
    --------
    >>> print(inference.levene([1, 2, 3, 4], [0, 10, 20, 30]).pvalue.round(4))
    0.0211
    """
    return over_samples(_levene, as_groups(samples), axis, nan_policy, 2)


@supports(kernel=sample_moments)
def bartlett(*samples: ArrayLike, axis: int = 0, nan_policy: str = "propagate") -> Result:
    """Bartlett's test, for normal data.

    Parameters
    ----------
    *samples, axis, nan_policy
        See `arrstats.inference`.

    Examples
    --------
    >>> print(inference.bartlett([1, 2, 3, 4], [0, 10, 20, 30]).pvalue.round(4))
    0.0039
    """
    return over_samples(_bartlett, as_groups(samples), axis, nan_policy, 2)


@supports(kernel=sample_moments)
def hartley(*samples: ArrayLike, axis: int = 0, nan_policy: str = "propagate") -> Result:
    """Hartley's test, for normal data: the largest variance over the smallest.

    More than two groups must have one size. If omitted gaps leave them unequal, the p-value is NaN.

    Parameters
    ----------
    *samples, axis, nan_policy
        See `arrstats.inference`.

    Examples
    --------
    >>> print(*(v.round(4) for v in inference.hartley([1, 2, 3], [2, 4, 6], [0, 3, 6])))
    9.0 0.3876
    """
    return over_samples(_hartley, as_groups(samples), axis, nan_policy, 2)


def _levene(samples: Arrays, least: Counts) -> Result:
    fields = (
        statistic_of((x,), (n,), DISTANCE_MOMENTS) for x, n in zip(samples, least, strict=True)
    )
    return f_test([Moments(*group) for group in fields])


def _bartlett(samples: Arrays, least: Counts) -> Result:
    statistic = variance_inequality(moments_of(samples, least))
    return Result(statistic, chi2_pvalue(statistic, len(samples) - 1))


def _hartley(samples: Arrays, least: Counts) -> Result:
    xp, k, sizes = namespace(samples[0]), len(samples), [x.shape[1] for x in samples]
    if k > 2 and min(sizes) < max(sizes):
        raise ValueError(f"More than two samples must have one size, got sizes {sizes}.")
    groups = moments_of(samples, least)
    dfs = [g.count - 1 for g in groups]
    deviations = [g.spread / xp.sqrt(df) for g, df in zip(groups, dfs, strict=True)]
    f = (functools.reduce(xp.maximum, deviations) / functools.reduce(xp.minimum, deviations)) ** 2
    if k == 2:
        tail, alike = f_tail(f, *dfs), [*least] == sizes == sizes[::-1]
        return Result(f, at_most_one(tail + (tail if alike else f_tail(f, *dfs[::-1]))))
    df = xp.where(sum(xp.abs(df - dfs[0]) for df in dfs) == 0, dfs[0], nan)
    return Result(f, variance_range_tail(f, k, df))
