"""Correlations of a series with itself, at all lags by one transform."""

from scipy.fft import next_fast_len

from arrstats._core._arrays import as_floating, nans
from arrstats._core._checks import as_axis, as_integer
from arrstats._core._libraries import namespace
from arrstats._core._support import supports
from arrstats._core._types import Array, ArrayLike
from arrstats._primitives._formulas._guards import correlation
from arrstats._primitives._formulas._moments import scatter
from arrstats._primitives._sorting import places_in
from arrstats.timeseries._series import Series, over_series


@supports(kernel=None)
def autocorrelation(y: ArrayLike, max_lag: int | None = None, *, axis: int = 0) -> Array:
    """The autocorrelations at lags 0 to `max_lag`, about one mean, as statsmodels' `acf`.

    Parameters
    ----------
    max_lag : int, optional
        By default the length less 1. Lags beyond that give NaN.
    y, axis
        See `arrstats.timeseries`. The lags take the place of time.

    Examples
    --------
    >>> timeseries.autocorrelation([1, 2, 3, 4]).round(9)
    array([ 1.  ,  0.25, -0.3 , -0.45])
    """
    y = as_floating(y, "y")
    n = y.shape[as_axis(axis, y.ndim)]
    lags = n if max_lag is None else as_integer(max_lag, "max_lag", 0) + 1
    values, shaped = over_series(_up_to, y, axis, lags)
    return namespace(y).moveaxis(shaped(values, True), -1, axis)


def autocorrelations(series: Series, lags: int) -> Array:
    products = _lagged_products(series.centred(), lags)
    return products / products[:, :1]


def overlap_correlations(series: Series) -> Array:
    """Pearson's correlation of the two stretches that overlap at each lag."""
    xp, u = namespace(series.rows), series.centred()
    count = u.shape[1] - xp.astype(places_in(u), u.dtype)
    sx, sxx, sy, syy = (
        xp.flip(xp.cumulative_sum(v, axis=1), axis=1)
        for w in (u, xp.flip(u, axis=1))
        for v in (w, w * w)
    )
    pairs = (sx, sy, _lagged_products(u, u.shape[1])), (sx, sx, sxx), (sy, sy, syy)
    return correlation(xp, *(scatter(count, *sums) for sums in pairs))


def _lagged_products(u: Array, lags: int) -> Array:
    xp, size = namespace(u), next_fast_len(u.shape[1] + lags - 1, real=True)
    spectrum = xp.fft.rfft(u, n=size, axis=1)
    return xp.fft.irfft(spectrum * xp.conj(spectrum), n=size, axis=1)[:, :lags]


def _up_to(series: Series, lags: int) -> Array:
    xp, (rows, n) = namespace(series.rows), series.rows.shape
    values = series.or_nan(autocorrelations(series, max(min(lags, n), 1)))
    return (
        xp.concat([values, nans((rows, lags - n), values)], axis=1)
        if lags > n
        else values[:, :lags]
    )
