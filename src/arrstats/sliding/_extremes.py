"""Minima, maxima and diameters."""

import functools
from math import nan

from arrstats._core._arrays import as_floating
from arrstats._core._checks import as_axis
from arrstats._core._libraries import namespace
from arrstats._core._support import supports
from arrstats._core._types import Array, ArrayLike
from arrstats._core._window import WindowLike
from arrstats._primitives._formulas._extremes import EXTENT, MAX, MIN
from arrstats._primitives._slide import reduced, slide
from arrstats._primitives._window_reduce import window_reduce

_FEW_COORDINATES = 8  # NumPy is slow to reduce so short an axis


@supports(kernel=window_reduce)
def min(
    x: ArrayLike,
    window: WindowLike,
    *,
    axis: int = 0,
    min_count: int | None = None,
    rate: float | None = None,
) -> Array:
    """Smallest sample of each window.

    Parameters
    ----------
    x : array_like
        Real values. NaN marks a gap.
    window, axis, min_count, rate
        See `arrstats.sliding`.

    Examples
    --------
    >>> sliding.min([1, 3, 8, 2], 2)
    array([nan,  1.,  3.,  2.])
    """
    return slide(reduced, (as_floating(x),), window, axis, min_count, rate, MIN)


@supports(kernel=window_reduce)
def max(
    x: ArrayLike,
    window: WindowLike,
    *,
    axis: int = 0,
    min_count: int | None = None,
    rate: float | None = None,
) -> Array:
    """Largest sample of each window.

    Parameters
    ----------
    x : array_like
        Real values. NaN marks a gap.
    window, axis, min_count, rate
        See `arrstats.sliding`.

    Examples
    --------
    >>> sliding.max([1, 3, 8, 2], 2)
    array([nan,  3.,  8.,  8.])
    """
    return slide(reduced, (as_floating(x),), window, axis, min_count, rate, MAX)


@supports(kernel=window_reduce)
def chebyshev_diameter(
    x: ArrayLike,
    window: WindowLike,
    *,
    axis: int = 0,
    min_count: int | None = None,
    rate: float | None = None,
) -> Array:
    """Largest Chebyshev distance between two points of each window.

    Parameters
    ----------
    x : array_like
        Points, usually ``(n, p)``. The last axis other than `axis` holds the coordinates, and
        the result lacks it. A point with any NaN is a gap. 1-D data are points on a line.
    window, axis, min_count, rate
        See `arrstats.sliding`.

    Examples
    --------
    >>> sliding.chebyshev_diameter([[0, 0], [1, 5], [4, 3]], 2)
    array([nan,  5.,  3.])
    """
    x = as_floating(x)
    xp, time = namespace(x), as_axis(axis, x.ndim)
    if x.ndim == 1:
        return slide(reduced, (x,), window, axis, min_count, rate, EXTENT)
    coordinates = x.ndim - 2 if time == x.ndim - 1 else x.ndim - 1
    if x.shape[coordinates] == 0:
        raise ValueError(f"x must have at least one coordinate, got shape {x.shape}.")
    if min_count is not None:  # without it, a gap in one coordinate makes the window NaN anyway
        x = xp.where(xp.expand_dims(_any_nan(x, coordinates), axis=coordinates), nan, x)
    extents = slide(reduced, (x,), window, axis, min_count, rate, EXTENT)
    if x.shape[coordinates] <= _FEW_COORDINATES:
        return functools.reduce(xp.maximum, xp.unstack(extents, axis=coordinates))
    # XLA's max skips NaN in large arrays on a CPU.
    return xp.where(_any_nan(extents, coordinates), nan, xp.max(extents, axis=coordinates))


def _any_nan(x: Array, axis: int) -> Array:
    xp = namespace(x)
    if x.shape[axis] <= _FEW_COORDINATES:
        return functools.reduce(xp.logical_or, xp.unstack(xp.isnan(x), axis=axis))
    return xp.any(xp.isnan(x), axis=axis)
