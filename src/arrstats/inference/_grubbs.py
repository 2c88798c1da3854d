"""Grubbs' test for one outlier."""

from collections.abc import Callable
from math import inf, nan

from arrstats._core._arrays import as_wide
from arrstats._core._libraries import namespace
from arrstats._core._results import Result
from arrstats._core._support import supports
from arrstats._core._types import Array, ArrayLike, Arrays
from arrstats._primitives._pvalues import amended, at_most_one, check_alternative
from arrstats._primitives._sample_moments import Moments, moments_of, sample_moments, student
from arrstats._primitives._samples import Counts, as_field, as_rows, over_samples
from arrstats._primitives._sorting import places_in
from arrstats._primitives._special import f_tail

_MOST_SHARE = 0.9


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
    (x,), xp = samples, namespace(samples[0])
    ((n, anchor, offset, spread),) = moments_of(samples, least)

    def distance_to(find: Callable[..., Array], far: float) -> Array:
        extreme = find(xp.where(x == x, x, far) if least[0] < x.shape[1] else x, axis=1)
        return (as_field(as_wide(extreme)) - anchor - offset) / spread

    if alternative == "two-sided":
        above, below = distance_to(xp.max, -inf), distance_to(xp.min, inf)
        distance = xp.where(above < -below, below, above)
    else:
        distance = (
            distance_to(xp.max, -inf) if alternative == "greater" else distance_to(xp.min, inf)
        )
    share = distance * distance * n / (n - 1)  # of the squared deviations
    square = (n - 2) * share / (1 - share)
    # What a far outlier leaves of them has to be measured afresh.
    square = amended(
        square, share > _MOST_SHARE, _against_the_rest, x.shape[1], as_rows(x), distance
    )
    pvalue = (n if alternative == "two-sided" else 0.5 * n) * f_tail(square, 1.0, n - 2)
    return Result(abs(distance) * xp.sqrt(n - 1), at_most_one(pvalue))


def _against_the_rest(rows: Array, side: Array) -> Array:
    """The square of Student's t between each row's extreme and its other values."""
    xp, rows = namespace(rows), as_wide(rows)
    index = xp.argmax(xp.where(rows == rows, rows * xp.sign(side)[:, None], -inf), axis=1)[:, None]
    value = xp.take_along_axis(rows, index, axis=1)[:, 0]
    others, zero = xp.where(places_in(rows) == index, nan, rows)[..., None], 0 * value
    return student([Moments(zero + 1, value, zero, zero), *moments_of((others,), (2,))])[0] ** 2
