"""Correlations."""

from collections.abc import Sequence
from math import nan

from arrstats._core._arrays import as_floating, as_floating_pair
from arrstats._core._checks import as_integer, one_or_many
from arrstats._core._dispatch import Primitive
from arrstats._core._libraries import namespace
from arrstats._core._support import supports
from arrstats._core._types import Array, ArrayLike, Arrays
from arrstats._core._window import WindowLike, as_sizes, largest, smallest, within
from arrstats._primitives._formulas._comoments import PEARSON
from arrstats._primitives._formulas._sums import COUNT
from arrstats._primitives._loops import delayed
from arrstats._primitives._slide import reduced, slide, stacked
from arrstats._primitives._window_ranks import LARGEST_WINDOW, window_kendall, window_spearman
from arrstats._primitives._window_reduce import window_reduce


@supports(kernel=window_reduce)
def pearson(
    x: ArrayLike,
    y: ArrayLike,
    window: WindowLike,
    *,
    axis: int = 0,
    min_count: int | None = None,
    rate: float | None = None,
) -> Array:
    """Pearson's correlation in each window. NaN if either input is constant.

    On 0/1 data this is the signed phi coefficient.

    Parameters
    ----------
    x, y : array_like
        Real values of one shape. NaN in either marks a gap.
    window, axis, min_count, rate
        See `arrstats.sliding`.

    Examples
    --------
    >>> sliding.pearson([1, 2, 3, 4], [1, 4, 9, 4], 3).round(3)
    array([ nan,  nan, 0.99, 0.  ])
    """
    return slide(reduced, as_floating_pair(x, y), window, axis, min_count, rate, PEARSON)


@supports(kernel=window_spearman, grad=False)
def spearman(
    x: ArrayLike,
    y: ArrayLike,
    window: WindowLike,
    *,
    axis: int = 0,
    min_count: int | None = None,
    rate: float | None = None,
) -> Array:
    """Pearson's correlation of the mean ranks in each window. NaN if either input is constant.

    Parameters
    ----------
    x, y : array_like
        Real values of one shape. NaN in either marks a gap.
    window, axis, min_count, rate
        See `arrstats.sliding`.

    Examples
    --------
    >>> sliding.spearman([1, 2, 3, 4], [1, 4, 9, 4], 3).round(3)
    array([nan, nan,  1.,  0.])
    """
    return slide(_ranked, as_floating_pair(x, y), window, axis, min_count, rate, window_spearman)


@supports(kernel=window_kendall, grad=False)
def kendall(
    x: ArrayLike,
    y: ArrayLike,
    window: WindowLike,
    *,
    axis: int = 0,
    min_count: int | None = None,
    rate: float | None = None,
) -> Array:
    """Kendall's tau-b in each window. NaN if either input is constant.

    Parameters
    ----------
    x, y : array_like
        Real values of one shape. NaN in either marks a gap.
    window, axis, min_count, rate
        See `arrstats.sliding`.

    Examples
    --------
    >>> sliding.kendall([1, 2, 3, 4], [1, 4, 9, 4], 3).round(3)
    array([nan, nan,  1.,  0.])
    """
    return slide(_ranked, as_floating_pair(x, y), window, axis, min_count, rate, window_kendall)


@supports(kernel=window_reduce)
def autocorrelation(
    x: ArrayLike,
    window: WindowLike,
    *,
    lag: int | Sequence[int] = 1,
    axis: int = 0,
    min_count: int | None = None,
    rate: float | None = None,
) -> Array:
    """Pearson's correlation of the pairs ``(x[i], x[i + lag])`` within each window, as pandas.

    `min_count` counts the window's valid samples, not its pairs.

    Parameters
    ----------
    x : array_like
        Real values. NaN marks a gap.
    lag : int or sequence of int, default: 1
        In samples, even with `rate`. A sequence adds an axis, before the one for several windows.
    window, axis, min_count, rate
        See `arrstats.sliding`.

    Examples
    --------
    >>> sliding.autocorrelation([1, 5, 1, 5, 1], 4)
    array([nan, nan, nan, -1., -1.])
    """
    lags = one_or_many(lag, "lag", lambda steps: as_integer(steps, "lag", 0))
    size = smallest(as_sizes(window, rate))
    if largest(lags) >= size:
        raise ValueError(f"lag must be below the window's {size} samples, got {largest(lags)}.")
    extra = (len(lags),) if isinstance(lags, tuple) else ()
    return slide(_lagged, (as_floating(x),), window, axis, min_count, rate, lags, extra=extra)


def _ranked(series: Arrays, window: int, min_count: int, correlate: Primitive) -> Array:
    return correlate(series, within(LARGEST_WINDOW, window, series[0].shape[1]), min_count)


def _lagged(series: Arrays, window: int, min_count: int, lag: int | tuple[int, ...]) -> Array:
    (x,) = series
    if isinstance(lag, tuple):
        return stacked(lambda steps: _lagged(series, window, min_count, steps), lag, x.shape, x)
    pairs = x, delayed(series, lag, nan)
    if min_count == window and 2 * lag <= window:  # every sample is in a pair, so gaps show
        return reduced(pairs, window - lag, window - lag, PEARSON)
    xp = namespace(x)
    too_few = xp.isnan(reduced(series, window, min_count, COUNT))
    return xp.where(too_few, nan, reduced(pairs, window - lag, 1, PEARSON))
