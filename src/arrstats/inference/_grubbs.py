"""Grubbs' test for one outlier."""

from math import inf, nan

from arrstats._core._arrays import as_wide
from arrstats._core._libraries import namespace
from arrstats._core._results import Result
from arrstats._core._support import supports
from arrstats._core._types import Array, ArrayLike, Arrays
from arrstats._primitives._pvalues import at_most_one, check_alternative
from arrstats._primitives._sample_moments import Moments, moments_of, sample_moments, student
from arrstats._primitives._samples import Counts, as_field, as_rows, over_samples
from arrstats._primitives._sorting import places_in
from arrstats._primitives._special import f_tail


@supports(kernel=sample_moments)
def grubbs(
    x: ArrayLike, *, alternative: str = "two-sided", axis: int = 0, nan_policy: str = "propagate"
) -> Result:
    """The test that the value farthest from the mean belongs to a normal sample.

    The statistic is its distance in standard deviations. The p-value is Bonferroni's bound.

    Parameters
    ----------
    alternative : {"two-sided", "less", "greater"}, default: "two-sided"
        "greater" tests the maximum, and "less" the minimum.
    x, axis, nan_policy
        See `arrstats.inference`.

    Examples
    --------
    >>> print(*(v.round(4) for v in inference.grubbs([4, 5, 6, 5, 4, 6, 15])))
    2.2167 0.001
    """
    check_alternative(alternative)
    return over_samples(_test, {"x": x}, axis, nan_policy, 3, alternative)


def _test(samples: Arrays, least: Counts, alternative: str) -> Result:
    xp, rows = namespace(samples[0]), as_rows(samples[0])
    sides = ("less", "greater") if alternative == "two-sided" else (alternative,)
    # Comparing the extreme with the rest keeps the digits that a far outlier would cancel.
    t, df = _against_the_rest(rows, least[0], sides[0])
    if len(sides) > 1:
        t = xp.maximum(t, _against_the_rest(rows, least[0], sides[1])[0])
    n = df + 2
    statistic = (n - 1) / xp.sqrt(n * (1 + df / (t * t)))
    return Result(statistic, at_most_one(0.5 * len(sides) * n * f_tail(t * t, 1.0, df)))


def _against_the_rest(rows: Array, least: int, side: str) -> Arrays:
    xp = namespace(rows)
    find, far = (xp.argmax, -inf) if side == "greater" else (xp.argmin, inf)
    # Where gaps propagate, it does not matter which value is picked.
    index = find(xp.where(rows == rows, rows, far) if least < rows.shape[1] else rows, axis=1)[
        :, None
    ]
    value = as_field(as_wide(xp.take_along_axis(rows, index, axis=1)))
    others = xp.where(places_in(rows) == index, nan, rows)[..., None]
    zero = 0 * value
    t, df = student([Moments(zero + 1, value, zero, zero), *moments_of((others,), (least - 1,))])
    return xp.abs(t), df
