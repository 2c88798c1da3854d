"""Third moments of a series and its later values, which are not centred."""

from typing import NamedTuple

from arrstats._core._libraries import namespace
from arrstats._core._support import supports
from arrstats._core._types import Array, ArrayLike, Arrays
from arrstats._primitives._formulas._guards import ratio, root
from arrstats.timeseries._delays import Delay, as_delay, resolve
from arrstats.timeseries._series import Series, coordinates, only_first, over_series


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
    count, (first, second) = _delayed_copies(series, tau, 2)
    change = second - first
    square = change * change
    return _ratio(series, square * change, square, count)


def _tc3(series: Series, tau: Delay) -> Arrays:
    count, (first, second, third) = _delayed_copies(series, tau, 3)
    pair = first * second
    return _ratio(series, pair * third, pair, count)


def _delayed_copies(series: Series, tau: Delay, m: int) -> tuple[Array, list[Array]]:
    return coordinates(series.rows, resolve(series, tau)[0], m)


def _ratio(series: Series, cubes: Array, squares: Array, count: Array) -> Arrays:
    xp = namespace(cubes)
    top, bottom = (
        series.or_nan(ratio(xp, xp.sum(only_first(count, v), axis=1, keepdims=True), count))
        for v in (cubes, squares)
    )
    bottom, unit = xp.abs(bottom) * root(xp, xp.abs(bottom)), series.unit
    raw, num = ratio(xp, top, bottom), top * unit * unit * unit
    return raw, xp.abs(raw), num, xp.abs(num), bottom * unit * unit * unit
