"""Quantiles and what follows from them."""

from collections.abc import Sequence

from arrstats._core._arrays import as_floating
from arrstats._core._checks import as_real, one_or_many
from arrstats._core._support import supports
from arrstats._core._types import Array, ArrayLike, Arrays
from arrstats._core._window import WindowLike, within
from arrstats._primitives._formulas import Values, _order
from arrstats._primitives._mad import as_factors
from arrstats._primitives._slide import slide, stacked
from arrstats._primitives._window_order import LARGEST_WINDOW, window_order
from arrstats._primitives._window_outliers import window_outliers


@supports(kernel=window_order)
def median(
    x: ArrayLike,
    window: WindowLike,
    *,
    axis: int = 0,
    min_count: int | None = None,
    rate: float | None = None,
) -> Array:
    """Median of each window.

    Parameters
    ----------
    x : array_like
        Real values. NaN marks a gap.
    window, axis, min_count, rate
        See `arrstats.sliding`.

    Examples
    --------
    >>> sliding.median([1, 3, 8, 2], 3)
    array([nan, nan,  3.,  3.])
    """
    return slide(
        _ordered, (as_floating(x),), window, axis, min_count, rate, _order.quantile, (0.5,)
    )


@supports(kernel=window_order)
def quantile(
    x: ArrayLike,
    window: WindowLike,
    q: float | Sequence[float],
    *,
    axis: int = 0,
    min_count: int | None = None,
    rate: float | None = None,
) -> Array:
    """Quantile of each window, interpolated linearly as NumPy does by default.

    Parameters
    ----------
    x : array_like
        Real values. NaN marks a gap.
    q : float or sequence of float
        From 0 to 1. A sequence adds an axis, before the one for several windows.
    window, axis, min_count, rate
        See `arrstats.sliding`.

    Examples
    --------
    >>> sliding.quantile([1, 3, 8, 2], 3, 0.25)
    array([nan, nan, 2. , 2.5])
    """
    series = (as_floating(x),)
    levels = one_or_many(q, "q", lambda level: as_real(level, "q", 0, 1))
    if isinstance(levels, tuple):
        return slide(
            _quantiles, series, window, axis, min_count, rate, levels, extra=(len(levels),)
        )
    return slide(_ordered, series, window, axis, min_count, rate, _order.quantile, (levels,))


@supports(kernel=window_order)
def iqr(
    x: ArrayLike,
    window: WindowLike,
    *,
    axis: int = 0,
    min_count: int | None = None,
    rate: float | None = None,
) -> Array:
    """Interquartile range of each window, with quartiles as in `quantile`.

    Parameters
    ----------
    x : array_like
        Real values. NaN marks a gap.
    window, axis, min_count, rate
        See `arrstats.sliding`.

    Examples
    --------
    >>> sliding.iqr([1, 2, 3, 4], 4)
    array([nan, nan, nan, 1.5])
    """
    return slide(_ordered, (as_floating(x),), window, axis, min_count, rate, _order.iqr, ())


@supports(kernel=window_outliers, grad=False)
def mad_outliers(
    x: ArrayLike,
    window: WindowLike,
    *,
    k: float = 3,
    scale: float | str = "normal",
    axis: int = 0,
    min_count: int | None = None,
    rate: float | None = None,
) -> Array:
    """Number of samples in each window with ``abs(x - median) > k * MAD / scale``.

    The MAD is the median absolute deviation from the window's median. The count is a float, so
    that it can be NaN, as it is where the median is infinite.

    Parameters
    ----------
    x : array_like
        Real values. NaN marks a gap.
    k : float, default: 3
        The threshold, in scaled MADs.
    scale : float or "normal", default: "normal"
        1 uses the raw MAD. "normal" is 0.67449, which makes `k` a number of standard deviations.
        Where the MAD is 0, "normal" takes 1.2533 times the mean absolute deviation from the
        median, or else every small move of a quantised signal would be flagged.
    window, axis, min_count, rate
        See `arrstats.sliding`.

    Examples
    --------
    >>> sliding.mad_outliers([1, 2, 3, 50, 4, 5], 5)
    array([nan, nan, nan, nan,  1.,  1.])
    """
    factors = as_factors(k, scale)
    return slide(_outliers, (as_floating(x),), window, axis, min_count, rate, factors)


def _ordered(
    series: Arrays,
    window: int,
    min_count: int,
    statistic: _order.OrderStatistic,
    parameters: Values,
) -> Array:
    window = within(LARGEST_WINDOW, window, series[0].shape[1])
    return window_order(series, window, min_count, statistic, parameters)


def _quantiles(series: Arrays, window: int, min_count: int, levels: tuple[float, ...]) -> Array:
    def at(level: float) -> Array:
        return _ordered(series, window, min_count, _order.quantile, (level,))

    return stacked(at, levels, series[0].shape, series[0])


def _outliers(series: Arrays, window: int, min_count: int, factors: Values) -> Array:
    window = within(LARGEST_WINDOW, window, series[0].shape[1])
    return window_outliers(series, window, min_count, factors)
