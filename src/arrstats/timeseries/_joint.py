"""How far a series' embedding is from a Gaussian."""

from collections.abc import Sequence
from math import nan
from typing import Any, NamedTuple

import numpy as np

from arrstats._core._arrays import as_floating
from arrstats._core._checks import as_axis, as_integer, as_probability
from arrstats._core._libraries import is_traced, namespace
from arrstats._core._support import supports
from arrstats._core._types import Array, ArrayLike, Arrays
from arrstats._primitives._formulas._order import sortable
from arrstats._primitives._loops import map_range, staged
from arrstats._primitives._samples import along_rows
from arrstats.timeseries._delays import Delay, Window, as_delay, as_window, resolve
from arrstats.timeseries._mardia import as_most, measures
from arrstats.timeseries._neighbours import USUAL_ATOL, USUAL_MOST, USUAL_RTOL, false_shares
from arrstats.timeseries._series import Series, as_series, coordinates, first_true, over_series
from arrstats.timeseries._significance import SurrogateResult, ranked, with_surrogates

type Dimension = int | str | Sequence[Any]
# The names are hctsa's. Each has the alternative of its test.
_MEASURES = {"mardiaSkew": "greater", "mardiaKurt": "two-sided", "mahalKSstat": "greater"}


class Request(NamedTuple):
    tau: Delay
    m: int | float
    """A float is the share of false neighbours to get below."""
    window: Any
    most: int | None
    narrow: bool


@supports(kernel=None)
def joint_non_gaussianity(
    y: ArrayLike,
    tau: Delay = "ac",
    m: Dimension = 2,
    theiler_win: Window = ("ac", 1),
    max_n: int | str = 10_000,
    *,
    axis: int = 0,
) -> dict[str, Array]:
    """`mardia`'s measures of a series' embedding, as "mardiaSkew", "mardiaKurt" and "mahalKSstat".

    They are NaN with fewer than ``10 * m * (m + 2)`` points, or a nearly singular covariance. The
    default window biases the skewness of short series downward, so judge the values by
    `joint_non_gaussianity_test`.

    Parameters
    ----------
    m : int, "fnn" or ("fnn", float), default: 2
        The dimension. "fnn" takes the first with under 5%, or the given share, of
        `false_nearest_neighbors`, and else that with the fewest. It cannot be traced.
    max_n : int or "full", default: 10000
        The skewness uses only this many of the first points, as in hctsa. It saves little time.
    y, tau, theiler_win, axis
        See `arrstats.timeseries`.

    Examples
    --------
    >>> y = [0.3]
    >>> for _ in range(500):
    ...     y.append(3.9 * y[-1] * (1 - y[-1]))
    >>> print(timeseries.joint_non_gaussianity(y)["mahalKSstat"].round(1))
    0.3
    """
    y = as_floating(y, "y")
    request = _as_request(y, tau, m, theiler_win, max_n)
    values, shaped = over_series(_of_series, y, axis, request, static=isinstance(request.m, int))
    return dict(zip(_MEASURES, map(shaped, values), strict=True))


@supports(kernel=None, grad=False)
def joint_non_gaussianity_test(
    y: ArrayLike,
    tau: Delay = "ac",
    m: Dimension = 2,
    theiler_win: Window = ("ac", 1),
    max_n: int | str = 10_000,
    n_surrogates: int = 199,
    method: str = "phase",
    *,
    rng: Any,
    n_iter: int = 100,
    axis: int = 0,
) -> dict[str, SurrogateResult]:
    """A `surrogate_test` of each measure of `joint_non_gaussianity`. See those two.

    The delay, window and dimension are found once, on the data. The kurtosis is tested on both
    sides, and the others upward. A trend or mismatched ends distort the test.

    Examples
    --------
    >>> y = [0.3]
    >>> for _ in range(500):
    ...     y.append(3.9 * y[-1] * (1 - y[-1]))
    >>> print(timeseries.joint_non_gaussianity_test(y, rng=0)["mardiaSkew"].pvalue)
    0.005
    """
    y = as_floating(y, "y")
    request = _as_request(y, tau, m, theiler_win, max_n)
    static = isinstance(request.m, int)
    settings, shaped = over_series(_settings, y, axis, request, static=static)
    if y.size == 0:
        raise ValueError(f"y must not be empty, got shape {y.shape}.")
    rows = with_surrogates(along_rows(y, as_axis(axis, y.ndim)), n_surrogates, method, rng, n_iter)
    arrays = rows, *settings
    values = staged(arrays, _of_surrogates, request) if static else _of_surrogates(arrays, request)
    tests = map(ranked, values, _MEASURES.values())
    return {
        name: SurrogateResult(shaped(own), shaped(pvalue), shaped(others, True))
        for name, (own, pvalue, others) in zip(_MEASURES, tests, strict=True)
    }


def _as_request(y: Array, tau: Delay, m: Any, theiler_win: Window, max_n: int | str) -> Request:
    if isinstance(m, str | tuple | list):
        rule, *rest = [m] if isinstance(m, str) else m or [None]
        if rule != "fnn" or len(rest) > 1:
            raise ValueError(f"m must be a number, 'fnn' or ('fnn', threshold), got {m!r}.")
        if is_traced(y):
            raise TypeError("m='fnn' depends on the values, so it cannot be traced. Pass a number.")
        m = as_probability(rest[0], "m's threshold") if rest else 0.05
    else:
        m = as_integer(m, "m", 1)
    window, narrow = as_window(theiler_win, "theiler_win"), y.dtype == namespace(y).float32
    return Request(as_delay(tau, "tau"), m, window, as_most(max_n), narrow)


def _settings(series: Series, request: Request) -> Arrays:
    """Columns of the delay, the window and the dimension."""
    xp, (delay, window) = namespace(series.rows), resolve(series, request.tau, request.window)
    if isinstance(request.m, int):
        return delay, window, xp.full_like(delay, request.m)
    shares = false_shares(series, delay, window, USUAL_MOST, USUAL_RTOL, USUAL_ATOL)
    fewest = xp.min(sortable(xp, shares), axis=1, keepdims=True)
    return delay, window, 1 + first_true((shares < request.m) | (shares == fewest), shares)


def _of_series(series: Series, request: Request) -> Arrays:
    return _measure(series, _settings(series, request), request)


@np.errstate(all="ignore")
def _of_surrogates(arrays: Arrays, request: Request) -> Arrays:
    (rows, *settings), xp = arrays, namespace(arrays[0])
    count, n = rows.shape[1:]
    flat = xp.reshape(rows, (-1, n))

    def of_block(index: Array) -> Arrays:
        own = tuple(xp.take(v, index // count, axis=0) for v in settings)
        return _measure(as_series(xp.take(flat, index, axis=0)), own, request)

    loop = map_range if isinstance(request.m, int) else map_range.reference
    return tuple(xp.reshape(v, (-1, count)) for v in loop(arrays, of_block, flat.shape[0], n))


def _measure(series: Series, settings: Arrays, request: Request) -> Arrays:
    xp, n, (delay, window, dimension) = namespace(series.rows), series.rows.shape[1], settings
    results = (xp.full_like(delay, nan),) * len(_MEASURES)
    fixed = isinstance(request.m, int)
    for m in (
        [int(request.m)]
        if fixed
        else [m for m in range(1, USUAL_MOST + 1) if xp.any(dimension == m)]
    ):
        if n < (fewest := max(30, 10 * m * (m + 2))):
            continue
        count, columns = coordinates(series.rows, delay, m)
        count = xp.where(series.usable & (count >= fewest) & (window == window), count, 0.0)
        points = xp.stack(columns, axis=1)
        values = measures(points, count, window, request.most, request.narrow)
        results = tuple(
            xp.where(dimension == m, *pair) for pair in zip(values, results, strict=True)
        )
    return results
