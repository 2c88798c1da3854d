"""The dimension in which a series unfolds."""

from math import inf
from typing import Any

from arrstats._core._arrays import as_wide
from arrstats._core._checks import as_integer, as_positive
from arrstats._core._libraries import namespace
from arrstats._core._support import supports
from arrstats._core._types import Array, ArrayLike
from arrstats._primitives._delay_neighbours import nearest_in_time
from arrstats.timeseries._delays import Delay, Window, as_delay, as_window, resolve
from arrstats.timeseries._series import Series, over_series

USUAL_MOST, USUAL_RTOL, USUAL_ATOL = 10, 10.0, 2.0


@supports(kernel=nearest_in_time, grad=False)
def false_nearest_neighbors(
    y: ArrayLike,
    tau: Delay = "ac",
    max_m: int = USUAL_MOST,
    theiler_win: Window = ("ac", 1),
    rtol: float = USUAL_RTOL,
    atol: float = USUAL_ATOL,
    *,
    axis: int = 0,
) -> Array:
    """For 1 to `max_m` dimensions, the share of nearest neighbours that the next coordinate parts.

    This is Kennel's criterion, which is not hctsa's. It compares all pairs of points.

    Parameters
    ----------
    rtol : float, default: 10
        A neighbour is false if the next coordinate differs by over this many times its distance.
    atol : float, default: 2
        Or if it then lies more than this many standard deviations of the series away.
    y, tau, theiler_win, axis
        See `arrstats.timeseries`. The dimensions take the place of time.

    Examples
    --------
    >>> y = [0.3]
    >>> for _ in range(500):
    ...     y.append(3.9 * y[-1] * (1 - y[-1]))
    >>> timeseries.false_nearest_neighbors(y, tau=1, max_m=3)
    array([0., 0., 0.])
    """
    options = as_integer(max_m, "max_m", 1), as_positive(rtol, "rtol"), as_positive(atol, "atol")
    shares, shaped = over_series(
        _shares, y, axis, as_delay(tau, "tau"), as_window(theiler_win, "theiler_win"), *options
    )
    return namespace(shares).moveaxis(shaped(shares, True), -1, axis)


def false_shares(
    series: Series, delay: Array, window: Array, most: int, rtol: float, atol: float
) -> Array:
    xp, n = namespace(delay), series.rows.shape[1]
    steps = (
        xp.astype(xp.where(series.usable & (v < n), v, n)[:, 0], xp.int32) for v in (delay, window)
    )
    squares, gaps = nearest_in_time((series.rows, *steps), most)
    variance = xp.mean(series.centred() ** 2, axis=1)[:, None, None]
    found = squares < inf
    false = found & (
        (gaps > rtol * xp.sqrt(squares)) | (squares + gaps * gaps > atol * atol * variance)
    )
    return as_wide(xp.count_nonzero(false, axis=2)) / as_wide(xp.count_nonzero(found, axis=2))


def _shares(series: Series, tau: Delay, window: Any, *options: Any) -> Array:
    return false_shares(series, *resolve(series, tau, window), *options)
