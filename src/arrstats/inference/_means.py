"""Tests of means."""

from arrstats._core._checks import check_flag
from arrstats._core._libraries import namespace
from arrstats._core._results import Result, ResultWithDf
from arrstats._core._support import supports
from arrstats._core._types import ArrayLike, Arrays
from arrstats._primitives._formulas._sorted import welch_df
from arrstats._primitives._pvalues import check_alternative, t_pvalue
from arrstats._primitives._sample_moments import (
    Moments,
    in_common_unit,
    pooled_moments,
    sample_moments,
    student,
    variance_ratio,
)
from arrstats._primitives._samples import Counts, as_groups, over_samples
from arrstats._primitives._special import f_tail


@supports(kernel=sample_moments)
def ttest(
    x: ArrayLike,
    y: ArrayLike,
    *,
    equal_var: bool = True,
    alternative: str = "two-sided",
    axis: int = 0,
    nan_policy: str = "propagate",
) -> ResultWithDf:
    """Student's t test of two independent samples. NaN if both are one and the same constant.

    Parameters
    ----------
    equal_var : bool, default: True
        False gives Welch's test, which does not pool the variances.
    x, y, alternative, axis, nan_policy
        See `arrstats.inference`.

    Examples
    --------
    >>> t, p, df = inference.ttest([1, 2, 3, 4], [3, 5, 7, 9])
    >>> print(t.round(4), p.round(4), df)
    -2.4249 0.0515 6.0
    """
    check_flag(equal_var, "equal_var")
    check_alternative(alternative)
    fewest, options = 1 if equal_var else 2, (bool(equal_var), alternative)
    return over_samples(_ttest, {"x": x, "y": y}, axis, nan_policy, fewest, *options)


@supports(kernel=sample_moments)
def anova(*samples: ArrayLike, axis: int = 0, nan_policy: str = "propagate") -> Result:
    """One-way analysis of variance: the F test that two or more groups have one mean.

    Parameters
    ----------
    *samples, axis, nan_policy
        See `arrstats.inference`.

    Examples
    --------
    >>> print(inference.anova([1, 2, 3], [2, 3, 4], [6, 7, 8]).statistic.round(9))
    21.0
    """
    return over_samples(_anova, as_groups(samples), axis, nan_policy, 1)


def f_test(groups: list[Moments]) -> Result:
    statistic, df = variance_ratio(groups)
    return Result(statistic, f_tail(statistic, len(groups) - 1.0, df))


def _anova(samples: Arrays, least: Counts) -> Result:
    return f_test(pooled_moments(samples, least))


def _ttest(samples: Arrays, least: Counts, equal_var: bool, alternative: str) -> ResultWithDf:
    t, df = (student if equal_var else _welch)(pooled_moments(samples, least))
    return ResultWithDf(t, t_pvalue(t, df, alternative), df)


def _welch(groups: list[Moments]) -> Arrays:
    (x, y), _ = in_common_unit(groups)
    vx, vy = (g.spread * g.spread / (g.count * (g.count - 1)) for g in (x, y))
    xp = namespace(vx)
    return x.above(y) / xp.sqrt(vx + vy), welch_df(xp, vx, x.count, vy, y.count)
