"""Sums and moments."""

from arrstats._core._arrays import as_floating
from arrstats._core._checks import as_real
from arrstats._core._support import supports
from arrstats._core._types import Array, ArrayLike
from arrstats._core._window import WindowLike
from arrstats._primitives._formulas._moments import KURTOSIS, SKEW, STD, VAR, ZSCORE
from arrstats._primitives._formulas._sums import MEAN, SUM
from arrstats._primitives._slide import reduced, slide
from arrstats._primitives._window_reduce import window_reduce


@supports(kernel=window_reduce)
def sum(
    x: ArrayLike,
    window: WindowLike,
    *,
    axis: int = 0,
    min_count: int | None = None,
    rate: float | None = None,
) -> Array:
    """Sum of each window.

    Parameters
    ----------
    x : array_like
        Real values. NaN marks a gap.
    window, axis, min_count, rate
        See `arrstats.sliding`.

    Examples
    --------
    >>> sliding.sum([1, 3, 8, 2], 2)
    array([nan,  4., 11., 10.])
    """
    return slide(reduced, (as_floating(x),), window, axis, min_count, rate, SUM)


@supports(kernel=window_reduce)
def mean(
    x: ArrayLike,
    window: WindowLike,
    *,
    axis: int = 0,
    min_count: int | None = None,
    rate: float | None = None,
) -> Array:
    """Mean of each window.

    The cumulative mean is ``mean(x, len(x), min_count=1)``.

    Parameters
    ----------
    x : array_like
        Real values. NaN marks a gap.
    window, axis, min_count, rate
        See `arrstats.sliding`.

    Examples
    --------
    >>> sliding.mean([1, 3, 8, 2], 2)
    array([nan, 2. , 5.5, 5. ])
    """
    return slide(reduced, (as_floating(x),), window, axis, min_count, rate, MEAN)


@supports(kernel=window_reduce)
def var(
    x: ArrayLike,
    window: WindowLike,
    *,
    ddof: float = 1,
    axis: int = 0,
    min_count: int | None = None,
    rate: float | None = None,
) -> Array:
    """Variance of each window: exactly 0 if it is constant, NaN if it holds an infinity.

    Parameters
    ----------
    x : array_like
        Real values. NaN marks a gap.
    ddof : float, default: 1
        The variance divides by ``count - ddof``. The result is NaN unless that is positive.
    window, axis, min_count, rate
        See `arrstats.sliding`.

    Examples
    --------
    >>> sliding.var([1, 3, 8, 2], 2)
    array([ nan,  2. , 12.5, 18. ])
    """
    parameters = (as_real(ddof, "ddof", 0),)
    return slide(reduced, (as_floating(x),), window, axis, min_count, rate, VAR, parameters)


@supports(kernel=window_reduce)
def std(
    x: ArrayLike,
    window: WindowLike,
    *,
    ddof: float = 1,
    axis: int = 0,
    min_count: int | None = None,
    rate: float | None = None,
) -> Array:
    """Standard deviation of each window: the square root of `var`.

    Parameters
    ----------
    x : array_like
        Real values. NaN marks a gap.
    ddof : float, default: 1
        The variance divides by ``count - ddof``. The result is NaN unless that is positive.
    window, axis, min_count, rate
        See `arrstats.sliding`.

    Examples
    --------
    >>> sliding.std([1, 3, 8, 2], 2, ddof=0)
    array([nan, 1. , 2.5, 3. ])
    """
    parameters = (as_real(ddof, "ddof", 0),)
    return slide(reduced, (as_floating(x),), window, axis, min_count, rate, STD, parameters)


@supports(kernel=window_reduce)
def zscore(
    x: ArrayLike,
    window: WindowLike,
    *,
    ddof: float = 0,
    axis: int = 0,
    min_count: int | None = None,
    rate: float | None = None,
) -> Array:
    """How many standard deviations the newest sample lies above its window's mean.

    NaN if the window is constant or the newest sample is missing.

    Parameters
    ----------
    x : array_like
        Real values. NaN marks a gap.
    ddof : float, default: 0
        The variance divides by ``count - ddof``. The result is NaN unless that is positive.
    window, axis, min_count, rate
        See `arrstats.sliding`.

    Examples
    --------
    >>> sliding.zscore([1, 3, 8, 2], 2)
    array([nan,  1.,  1., -1.])
    """
    parameters = (as_real(ddof, "ddof", 0),)
    return slide(reduced, (as_floating(x),), window, axis, min_count, rate, ZSCORE, parameters)


@supports(kernel=window_reduce)
def skew(
    x: ArrayLike,
    window: WindowLike,
    *,
    axis: int = 0,
    min_count: int | None = None,
    rate: float | None = None,
) -> Array:
    """Skewness ``m3 / m2 ** 1.5`` of each window, without bias correction. NaN if constant.

    Parameters
    ----------
    x : array_like
        Real values. NaN marks a gap.
    window, axis, min_count, rate
        See `arrstats.sliding`.

    Examples
    --------
    >>> sliding.skew([1, 2, 4, 9], 4).round(4)
    array([   nan,    nan,    nan, 0.7684])
    """
    return slide(reduced, (as_floating(x),), window, axis, min_count, rate, SKEW)


@supports(kernel=window_reduce)
def kurtosis(
    x: ArrayLike,
    window: WindowLike,
    *,
    axis: int = 0,
    min_count: int | None = None,
    rate: float | None = None,
) -> Array:
    """Excess kurtosis ``m4 / m2 ** 2 - 3``, without bias correction. NaN if constant.

    Parameters
    ----------
    x : array_like
        Real values. NaN marks a gap.
    window, axis, min_count, rate
        See `arrstats.sliding`.

    Examples
    --------
    >>> sliding.kurtosis([1, 2, 4, 9], 4)
    array([nan, nan, nan, -1.])
    """
    return slide(reduced, (as_floating(x),), window, axis, min_count, rate, KURTOSIS)
