"""How long ago a series last had another level."""

from math import nan

import numpy as np
from scipy.special import stdtrit

from arrstats._core._arrays import as_floating, nans
from arrstats._core._checks import as_integer, as_positive, as_probability, as_real, check_choice
from arrstats._core._libraries import namespace
from arrstats._core._support import supports
from arrstats._core._types import Array, ArrayLike, Arrays
from arrstats._core._window import WindowLike, check_window, largest
from arrstats._primitives._lags import first_difference
from arrstats._primitives._samples import as_rows
from arrstats._primitives._slide import slide
from arrstats._primitives._special import constant
from arrstats.drift._moments import sliding_moments

_USUAL_REACH = 50  # windows


@supports(kernel=first_difference, grad=False)
def time_since_change(
    x: ArrayLike,
    window: WindowLike,
    *,
    step: int = 1,
    alpha: float = 0.05,
    max_lag: float | None = None,
    correction: str | None = "bonferroni",
    axis: int = 0,
    min_count: int | None = None,
    rate: float | None = None,
) -> Array:
    """The least lag at which Student's two-sided test tells an earlier window from the current one.

    Time grows with ``len(x) * max_lag / step`` where nothing changes.

    Parameters
    ----------
    x : array_like
        Real values. NaN marks a gap. The test takes them as independent.
    step : int, default: 1
        The lags are a window, and every `step` samples from there.
    alpha : float, default: 0.05
        The level of the tests.
    max_lag : float, optional
        In the units of `window`. The default is 50 windows.
    correction : {"bonferroni", None}, default: "bonferroni"
        Whether `alpha` is divided by the number of lags. Without that, most positions in plain
        noise report a change.
    window, axis, min_count, rate
        See `arrstats.drift`.

    Returns
    -------
    array
        Shaped like `x`, in the units of `window`. NaN where no lag differs.

    Examples
    --------
    >>> drift.time_since_change([0, 0.1, 0, 9, 9.1, 9, 9.1], 2, max_lag=4)
    array([nan, nan, nan, nan,  2.,  3.,  4.])
    """
    check_choice(correction, "correction", ("bonferroni", None))
    longest = largest(check_window(window, rate, 2, "a t test"))
    if max_lag is not None:
        rate = None if rate is None else as_positive(rate, "rate")
        lag = (
            as_integer(max_lag, "max_lag", 1)
            if rate is None
            else round(as_real(max_lag, "max_lag") * rate)
        )
        if lag < longest:
            raise ValueError(f"max_lag must be at least the window, got {max_lag}.")
        max_lag = lag
    options = as_integer(step, "step", 1), as_probability(alpha, "alpha"), max_lag, bool(correction)
    return slide(
        _search, (as_floating(x),), window, axis, min_count, rate, *options, float(rate or 1)
    )


def _search(
    series: Arrays,
    window: int,
    min_count: int,
    step: int,
    alpha: float,
    max_lag: int | None,
    correct: bool,
    rate: float,
) -> Array:
    (x,), reach = series, max_lag or _USUAL_REACH * window
    xp, (outer, n, inner) = namespace(x), x.shape
    if n <= window:
        return nans(x.shape, x)
    level = alpha / ((reach - window) // step + 1) if correct else alpha
    totals = np.arange(2 * window + 1)
    possible = totals >= max(2 * min_count, 3)
    critical = np.full(len(totals), nan)
    critical[possible] = -stdtrit(totals[possible] - 2, level / 2)
    fields = tuple(map(as_rows, xp.broadcast_arrays(*sliding_moments(x, window, min_count))))
    lags = range(window, min(reach + 1, n), min(step, n))
    found = first_difference((*fields, constant(critical, fields[0])), lags) / rate
    return xp.astype(xp.reshape(found, (outer, inner, n)).mT, x.dtype, copy=False)
