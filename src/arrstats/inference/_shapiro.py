"""The Shapiro-Wilk test."""

from math import pi

from arrstats._core._libraries import namespace
from arrstats._core._results import Result
from arrstats._core._support import supports
from arrstats._core._types import ArrayLike, Arrays
from arrstats._primitives._normal_scores import straightness_of
from arrstats._primitives._samples import Counts, over_samples
from arrstats._primitives._sorted_statistics import of_sorted
from arrstats._primitives._special import normal_tail, polynomial

# Royston's (1995) polynomials: in n up to 11 values, and in log n beyond.
_FEW = 11
_LIMIT = -2.273, 0.459
_MEAN_OF_FEW, _LOG_SD_OF_FEW = (
    (0.5440, -0.39978, 0.025054, -6.714e-4),
    (1.3822, -0.77857, 0.062767, -0.0020322),
)
_MEAN, _LOG_SD = (-1.5861, -0.31082, -0.083751, 0.0038915), (-0.4803, -0.082676, 0.0030302)


@supports(kernel=of_sorted)
def shapiro(x: ArrayLike, *, axis: int = 0, nan_policy: str = "propagate") -> Result:
    """The test that a sample is normal. NaN if it is constant.

    The p-value is Royston's approximation, which he fitted for 3 to 5,000 values. Beyond, it
    is too large.

    Parameters
    ----------
    x, axis, nan_policy
        See `arrstats.inference`.

    Examples
    --------
    >>> print(*(v.round(4) for v in inference.shapiro([1, 2, 3, 4, 5, 40])))
    0.5877 0.0003
    """
    return over_samples(_test, {"x": x}, axis, nan_policy, 3)


def _test(samples: Arrays, least: Counts) -> Result:
    xp = namespace(samples[0])
    w, rest, n = straightness_of(samples[0], least[0])
    y, log_n = xp.log(rest), xp.log(n)
    z = (y - polynomial(_MEAN, log_n)) * xp.exp(-polynomial(_LOG_SD, log_n))
    if least[0] > _FEW:
        return Result(w, normal_tail((z,)))
    y = -xp.log(xp.where(n > _FEW, 1.0, xp.maximum(polynomial(_LIMIT, n) - y, 0.0)))
    few = xp.minimum(n, float(_FEW))
    of_few = (y - polynomial(_MEAN_OF_FEW, few)) * xp.exp(-polynomial(_LOG_SD_OF_FEW, few))
    of_three = xp.maximum(1 - 6 / pi * xp.asin(xp.sqrt(rest)), 0.0)
    return Result(w, xp.where(n == 3, of_three, normal_tail((xp.where(n > _FEW, z, of_few),))))
