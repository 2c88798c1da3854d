"""The delay and the Theiler window of a series, and its embedding."""

import functools
import math
from collections.abc import Sequence
from math import nan
from typing import Any

from arrstats._core._arrays import as_floating
from arrstats._core._checks import as_axis, as_integer, as_real, check_choice
from arrstats._core._libraries import is_traced, namespace
from arrstats._core._memory import check_fits
from arrstats._core._support import supports
from arrstats._core._types import Array, ArrayLike, Arrays
from arrstats.timeseries._correlation import autocorrelations, overlap_correlations
from arrstats.timeseries._information import first_minimum, information_delay
from arrstats.timeseries._series import Series, first_true, over_series

type Delay = int | str
type Window = float | Sequence[Any]
_RULES = "ac", "ac1e", "mi", "mi-gaussian"


@supports(kernel=None, grad=False)
def time_delay(y: ArrayLike, rule: Delay = "ac", *, axis: int = 0) -> Array:
    """A delay for embedding, in samples. It is a float, so that an undefined one can be NaN.

    Parameters
    ----------
    rule : int or str, default: "ac"
        "ac" is the first lag with a negative autocorrelation, and "ac1e" the last before it falls
        below 1/e. "mi" is the first minimum of the mutual information, but at most "ac1e".
        "mi-gaussian" is that of a Gaussian pair with the same correlation. A number is kept.
    y, axis
        See `arrstats.timeseries`.

    Examples
    --------
    >>> print(timeseries.time_delay([0, 1, 2, 3, 2, 1] * 5))
    2.0
    """
    delays, shaped = over_series(_delay, y, axis, as_delay(rule, "rule"))
    return shaped(delays)


@supports(kernel=None, grad=False)
def theiler_window(
    y: ArrayLike, spec: Window = ("ac", 1), n: int | None = None, *, axis: int = 0
) -> Array:
    """The number of samples within which points count as neighbours in time, as a float.

    Parameters
    ----------
    spec : number or (str, float), default: ("ac", 1)
        "ac" or "ac1e" with a multiple of that `time_delay`, which is rounded up. Or a count, or
        between 0 and 1 a share of `n`, both rounded to the nearest.
    n : int, optional
        By default the length of `y`.
    y, axis
        See `arrstats.timeseries`.

    Examples
    --------
    >>> print(timeseries.theiler_window([0, 1, 2, 3, 2, 1] * 5, ("ac", 1.5)))
    3.0
    """
    n = None if n is None else as_integer(n, "n", 1)
    windows, shaped = over_series(_window, y, axis, as_window(spec, "spec"), n)
    return shaped(windows)


@supports(kernel=None)
def embed(y: ArrayLike, m: int = 2, tau: int = 1, *, axis: int = 0) -> Array:
    """The points ``(y[t], y[t + tau], ...)``, with their `m` coordinates on a new last axis.

    Examples
    --------
    >>> timeseries.embed([1, 2, 3, 4, 5], m=2, tau=3)
    array([[1., 4.],
           [2., 5.]])
    """
    y, m, tau = as_floating(y, "y"), as_integer(m, "m", 1), as_delay(tau, "tau", ())
    xp, axis = namespace(y), as_axis(axis, y.ndim)
    count = y.shape[axis] - (m - 1) * tau
    if count < 1:
        raise ValueError(
            f"y must have more than (m - 1) * tau = {(m - 1) * tau} samples, got {y.shape[axis]}."
        )
    check_fits((*y.shape[:axis], count, *y.shape[axis + 1 :], m), y, "Lower m.")
    before = (slice(None),) * axis
    return xp.stack([y[*before, k * tau : k * tau + count, ...] for k in range(m)], axis=-1)


def as_delay(tau: Any, name: str, rules: Sequence[str] = _RULES) -> Any:
    """A whole float will do, since that is what `time_delay` gives."""
    if isinstance(tau, str) and rules:
        check_choice(tau, name, rules)
        return tau
    number = as_real(tau, name, 1)
    if not number.is_integer():
        raise ValueError(f"{name} must be a whole number, got {tau}.")
    return int(number)


def as_window(spec: Any, name: str) -> Any:
    if not isinstance(spec, tuple | list | str):
        return as_real(spec, name, 0)
    if isinstance(spec, str) or len(spec) != 2:
        raise ValueError(
            f"{name} must be a number, or a rule and a factor such as ('ac', 1), got {spec!r}."
        )
    check_choice(spec[0], f"{name}'s rule", _RULES[:2])
    return spec[0], as_real(spec[1], f"{name}'s factor", 0)


def in_samples(window: float, n: int) -> float:
    return float(math.floor((window * n if 0 < window < 1 else window) * (1 + 1e-15) + 0.5))


def resolve(series: Series, tau: Delay, window: Any = 0.0, n: int | None = None) -> Arrays:
    """Columns of the delay and the window, as floats. A rule gives NaN for a degenerate series."""
    xp, length, zero = (
        namespace(series.rows),
        series.rows.shape[1],
        namespace(series.rows).zeros_like(series.unit),
    )
    correlations = functools.cache(functools.partial(autocorrelations, series))

    def first_below(level: float) -> Array:
        if not is_traced(series.rows):  # most series get there early, which halves the transform
            early = first_true(correlations(length // 8 + 1) < level, zero)
            if xp.all(early == early):
                return early
        return first_true(correlations(length) < level, zero)

    def by_rule(rule: str) -> Array:
        if rule == "ac":  # an exact 0 must not count for the transform's rounding
            delay = first_below(-8 * xp.finfo(zero.dtype).eps)
        elif rule == "ac1e" or rule == "mi":
            delay = xp.maximum(first_below(1 / math.e) - 1, 1.0)
        elif length > 6:
            delay = first_minimum(overlap_correlations(series)[:, 1 : length - 4] ** 2)
        else:
            delay = zero + nan
        delay = series.or_nan(delay)
        return information_delay(series, delay) if rule == "mi" else delay

    delay = by_rule(tau) if isinstance(tau, str) else zero + tau
    if not isinstance(window, tuple):
        return delay, zero + in_samples(window, n or length)
    return delay, xp.ceil(by_rule(window[0]) * window[1] * (1 - 2 * xp.finfo(zero.dtype).eps))


def _delay(series: Series, rule: Delay) -> Array:
    return resolve(series, rule)[0]


def _window(series: Series, spec: Any, n: int | None) -> Array:
    return resolve(series, 1, spec, n)[1]
