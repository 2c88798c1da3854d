"""The least mean distance by which one sample's mass can be moved onto the other's."""

import math
from math import inf, nan

import numpy as np

from arrstats._core._arrays import as_floating_together, as_parameter, as_wide, require
from arrstats._core._checks import as_axis, as_positive
from arrstats._core._libraries import namespace
from arrstats._core._support import supports
from arrstats._core._types import Array, ArrayLike, Arrays
from arrstats._primitives._formulas._sorted import AREA_BETWEEN, area
from arrstats._primitives._samples import Counts, as_rows, over_arrays, over_samples
from arrstats._primitives._sorted_statistics import kth_in_rows, of_sorted, statistic_of
from arrstats._primitives._sorting import order_rows, valid_count


@supports(kernel=of_sorted)
def wasserstein(
    x: ArrayLike,
    y: ArrayLike,
    x_weights: ArrayLike | None = None,
    y_weights: ArrayLike | None = None,
    *,
    axis: int = 0,
    nan_policy: str = "propagate",
) -> Array:
    """The exact area between two samples' distribution functions, in the samples' units.

    Parameters
    ----------
    x_weights, y_weights : array_like, optional
        Finite and not negative, as a vector or shaped like their sample. A histogram goes in as its
        bins' centres with these. Weights that are all 0 give NaN.
    x, y, axis, nan_policy
        See `arrstats.inference`.

    Examples
    --------
    >>> print(divergence.wasserstein([0, 1, 3], [5, 6, 8]).round(9))
    5.0
    """
    if x_weights is None and y_weights is None:
        return over_samples(_unweighted, {"x": x, "y": y}, axis, nan_policy, 1)
    return _over_masses(x, y, x_weights, y_weights, axis, nan_policy, None)


@supports(kernel=order_rows)
def circular_wasserstein(
    x: ArrayLike,
    y: ArrayLike,
    x_weights: ArrayLike | None = None,
    y_weights: ArrayLike | None = None,
    *,
    period: float = 2 * math.pi,
    axis: int = 0,
    nan_policy: str = "propagate",
) -> Array:
    """`wasserstein` on a circle, where mass may move either way round.

    Parameters
    ----------
    period : float, default: 2 pi
        The length of the circle, such as 360 or 24.
    x, y, x_weights, y_weights, axis, nan_policy
        See `wasserstein`.

    Examples
    --------
    >>> print(divergence.circular_wasserstein([350], [10], period=360))
    20.0
    """
    return _over_masses(x, y, x_weights, y_weights, axis, nan_policy, as_positive(period, "period"))


def _unweighted(samples: Arrays, least: Counts) -> Array:
    return statistic_of(samples, least, AREA_BETWEEN)[0]


def _over_masses(
    x: ArrayLike,
    y: ArrayLike,
    x_weights: ArrayLike | None,
    y_weights: ArrayLike | None,
    axis: int,
    nan_policy: str,
    period: float | None,
) -> Array:
    x, y = as_floating_together(x=x, y=y)
    named, axis = {"x": x, "y": y}, as_axis(axis, max(x.ndim, y.ndim))
    for name, v, weights in ("x_weights", x, x_weights), ("y_weights", y, y_weights):
        if weights is not None:
            along = v.ndim > axis and v.ndim > 1 and np.ndim(weights) == 1
            weights = as_parameter(weights, name, (v.shape[axis],) if along else v.shape, v)
            rule = f"{name} must be finite and not negative"
            named[name] = require((weights >= 0) & (weights < inf), weights, rule)
    options = (x_weights is not None, y_weights is not None), period
    return over_arrays(_of_masses, named, axis, nan_policy, 1, options, False, False, x.dtype)


def _of_masses(
    samples: Arrays, least: Counts, weighted: tuple[bool, bool], period: float | None
) -> Array:
    xp, (x, y, *given) = namespace(samples[0]), (as_wide(as_rows(v)) for v in samples)
    usable = (valid_count(x) >= least[0]) & (valid_count(y) >= least[1])
    masses = [given[k] if weighted[k] else xp.ones_like(v) for k, v in ((0, x), (-1, y))]
    values, masses = xp.concat([x, y], axis=1), xp.concat(masses, axis=1)
    masses = xp.where(values == values, masses, 0.0)
    # What has no mass goes first, where the distribution functions are both exactly 0.
    if period is None:
        values = xp.where(masses > 0, values, -inf)
    else:
        values = xp.where(masses > 0, values, 0.0) % period
    order = order_rows((values,))
    values, masses = (xp.take_along_axis(v, order, axis=1) for v in (values, masses))
    of_x = masses * xp.astype(order < x.shape[1], masses.dtype)
    fx, fy = (xp.cumulative_sum(v, axis=1) for v in (of_x, masses - of_x))
    heights = fx / fx[:, -1:] - fy / fy[:, -1:]
    if period is None:
        areas = area(xp, heights[:, :-1], values[:, :-1], values[:, 1:])
    else:
        widths = xp.concat(
            [values[:, 1:] - values[:, :-1], (period - values[:, -1:]) + values[:, :1]], axis=1
        )
        areas = widths * xp.abs(heights - _weighted_median(heights, widths))
    return xp.where(usable[:, 0], xp.sum(areas, axis=1), nan)


def _weighted_median(values: Array, weights: Array) -> Array:
    xp, order = namespace(values), order_rows((values,))
    total = xp.cumulative_sum(xp.take_along_axis(weights, order, axis=1), axis=1)
    middle = xp.count_nonzero(total < 0.5 * total[:, -1:], axis=1, keepdims=True)
    return kth_in_rows((values,), kth_in_rows((order,), middle))
