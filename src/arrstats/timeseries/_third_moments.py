"""Third moments of a series and its later values, which are not centred."""

from typing import NamedTuple

from arrstats._core._libraries import namespace
from arrstats._core._support import supports
from arrstats._core._types import Array, ArrayLike, Arrays
from arrstats._primitives._formulas._guards import ratio, root
from arrstats.timeseries._delays import Delay, as_delay, resolve
from arrstats.timeseries._series import Series, first_of, later, over_series


class Ratio(NamedTuple):
    raw: Array
    """`num` over `denom`, or NaN if that is 0."""
    abs: Array
    num: Array
    absnum: Array
    denom: Array


@supports(kernel=None)
def trev(y: ArrayLike, tau: Delay = "ac", *, axis: int = 0) -> Ratio:
    """Asymmetry in time: the mean cubed change in `tau`, over its mean square to the power 1.5.

    Examples
    --------
    >>> print(timeseries.trev([0, 1, 2, 3] * 9, tau=1).raw.round(3))  # slow up, fast down
    -1.135
    """
    fields, shaped = over_series(_trev, y, axis, as_delay(tau, "tau"))
    return Ratio(*map(shaped, fields))


@supports(kernel=None)
def tc3(y: ArrayLike, tau: Delay = "ac", *, axis: int = 0) -> Ratio:
    """The mean product of three values `tau` apart, over the size of that of two to the power 1.5.

    For centred data at ``tau="ac"`` the denominator is near 0 by construction, so test `num`.

    Examples
    --------
    >>> print(timeseries.tc3([1, 2, 3, 4], tau=1).num)
    15.0
    """
    fields, shaped = over_series(_tc3, y, axis, as_delay(tau, "tau"))
    return Ratio(*map(shaped, fields))


def _trev(series: Series, tau: Delay) -> Arrays:
    delay = resolve(series, tau)[0]
    change = later(series.rows, delay) - series.rows
    square = change * change
    return _ratio(series, square * change, square, delay)


def _tc3(series: Series, tau: Delay) -> Arrays:
    delay = resolve(series, tau)[0]
    pair = series.rows * later(series.rows, delay)
    return _ratio(series, pair * later(series.rows, 2 * delay), pair, 2 * delay)


def _ratio(series: Series, cubes: Array, squares: Array, lost: Array) -> Arrays:
    xp, count = namespace(cubes), cubes.shape[1] - lost
    kept = first_of(count, cubes)
    top, bottom = (
        series.or_nan(ratio(xp, xp.sum(xp.where(kept, v, 0.0), axis=1, keepdims=True), count))
        for v in (cubes, squares)
    )
    bottom, unit = xp.abs(bottom) * root(xp, xp.abs(bottom)), series.unit
    raw, num = ratio(xp, top, bottom), top * unit * unit * unit
    return raw, xp.abs(raw), num, xp.abs(num), bottom * unit * unit * unit
