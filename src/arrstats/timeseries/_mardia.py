"""Mardia's measures of how far a cloud of points is from a Gaussian."""

import itertools
import math
from collections import Counter
from math import inf, nan
from typing import NamedTuple

import numpy as np
from array_api_compat import device

from arrstats._core._arrays import as_floating
from arrstats._core._checks import as_integer, as_real, check_choice
from arrstats._core._libraries import namespace
from arrstats._core._support import supports
from arrstats._core._types import Array, ArrayLike, Arrays
from arrstats._primitives._formulas._guards import ratio
from arrstats._primitives._linalg import matrix_product, try_whitener
from arrstats._primitives._loops import map_range, staged
from arrstats._primitives._pvalues import normal_pvalue
from arrstats._primitives._samples import along_rows, as_result
from arrstats._primitives._sorting import places_in, sorted_samples
from arrstats._primitives._special import chi2_tail, constant
from arrstats.timeseries._delays import in_samples
from arrstats.timeseries._series import as_series, later, only_first, room_for_all


class MardiaResult(NamedTuple):
    skewness: Array
    kurtosis: Array
    """``m * (m + 2)`` for a Gaussian."""
    ks: Array
    """Between the squared Mahalanobis distances and the chi-squared distribution."""
    skewness_pvalue: Array
    """NaN with a Theiler window."""
    kurtosis_pvalue: Array
    """Two-sided. Both p-values need independent rows, which an embedding does not have."""


@supports(kernel=None)
def mardia(
    x: ArrayLike, theiler_win: float | None = None, max_n: int | str = "full"
) -> MardiaResult:
    """The multivariate skewness and kurtosis of a table's rows. NaN if its covariance is singular.

    Parameters
    ----------
    x : array_like
        ``(N, m, ...)``, or `N` values. Further axes are a batch.
    theiler_win : number, optional
        Leave the pairs of rows this close out of the skewness, which can then be negative. A number
        between 0 and 1 is a share of `N`. By default all pairs count, each row with itself too.
    max_n : int or "full", default: "full"
        The skewness uses only this many of the first rows.

    Examples
    --------
    >>> print(*(v.round(4) for v in timeseries.mardia([1, 2, 3, 10])[:2]))
    1.0368 2.2304
    """
    x = as_floating(x)
    if x.ndim == 0 or 0 in x.shape:
        raise ValueError(f"x must have shape (N, m, ...) and not be empty, got shape {x.shape}.")
    window = (
        None
        if theiler_win is None
        else in_samples(as_real(theiler_win, "theiler_win", 0), x.shape[0])
    )
    return MardiaResult(
        *staged((x[:, None] if x.ndim == 1 else x,), _of_table, window, as_most(max_n))
    )


def as_most(max_n: int | str) -> int | None:
    if isinstance(max_n, str):
        check_choice(max_n, "max_n", ["full"])
        return None
    return as_integer(max_n, "max_n", 1)


def measures(points: Array, count: Array, window: Array, most: int | None, narrow: bool) -> Arrays:
    """Columns of the three measures, of the first `count` of ``(rows, m, n)`` points.

    `window` is a column or None. `narrow` says that the data had only the digits of float32.
    """
    xp, (_, m, n) = namespace(points), points.shape
    enough, count = count > m, xp.where(count > m, count, float(n))
    usable, z = _whitened(points, count, enough, 1e5 if narrow else 1e10)
    kurtosis, ks = _of_distances(xp.sum(z * z, axis=1), count, m)
    used = xp.minimum(count, float(most or n))
    pairs = used * used if window is None else xp.maximum(used - window, 0.0) * (used - window - 1)
    skewness = ratio(xp, _sum_of_cubes(z[..., : min(most or n, n)], window), pairs)
    return tuple(xp.where(usable, v, nan) for v in (skewness, kurtosis, ks))


def _whitened(points: Array, count: Array, usable: Array, worst_condition: float) -> Arrays:
    """Which rows remain usable, and their whitened points. All else becomes 0."""
    xp, points = namespace(points), only_first(count, points)
    for _ in range(2):  # the second time takes out the first one's error
        points = only_first(
            count, points - xp.sum(points, axis=2, keepdims=True) / count[..., None]
        )
    covariance = matrix_product((points, points.mT)) / count[..., None]
    regular, whitening = try_whitener(covariance)
    inverse = matrix_product((whitening, whitening.mT))
    condition = xp.linalg.matrix_norm(covariance, ord=1) * xp.linalg.matrix_norm(inverse, ord=1)
    usable = usable & (regular & (condition <= worst_condition))[:, None]
    return usable, matrix_product((xp.where(usable[..., None], whitening.mT, 0.0), points))


def _of_distances(squares: Array, count: Array, m: int) -> Arrays:
    xp = namespace(squares)
    tails = chi2_tail(sorted_samples(only_first(count, squares, inf)[..., None]), float(m))
    ahead = (xp.astype(places_in(squares), count.dtype) + 0.5) / count - 1 + tails
    ks = xp.max(only_first(count, xp.abs(ahead)), axis=1, keepdims=True) + 0.5 / count
    return xp.sum(squares * squares, axis=1, keepdims=True) / count, ks


def _sum_of_cubes(z: Array, window: Array) -> Array:
    """Of the inner products of the ordered pairs of points that lie beyond the window."""
    xp, (rows, m, n) = namespace(z), z.shape
    if math.comb(m + 2, 3) > n * (1 + m / 100):
        return _by_inner_products(z, window)
    # A cubed inner product is that of the points' triple products, so sums of those will do.
    triples = [*itertools.combinations_with_replacement(range(m), 3)]
    weights = constant(
        [6 / math.prod(map(math.factorial, Counter(t).values())) for t in triples], z
    )
    coordinates = xp.asarray(triples, device=device(z))

    def of_products(index: Array) -> Array:
        axes = xp.unstack(xp.take(coordinates, index, axis=0), axis=1)
        products = (
            xp.take(z, axes[0], axis=1) * xp.take(z, axes[1], axis=1) * xp.take(z, axes[2], axis=1)
        )
        if window is None:
            return (xp.sum(products, axis=2) ** 2).T
        flat, gap = xp.reshape(products, (-1, n)), xp.repeat(window + 1, index.shape[0], axis=0)
        length = room_for_all(n - gap, n)
        terms = only_first(
            n - gap, xp.cumulative_sum(flat[:, :length], axis=1) * later(flat, gap, length)
        )
        return 2 * xp.reshape(xp.sum(terms, axis=1), (rows, -1)).T

    return xp.sum(
        map_range((z,), of_products, len(triples), 4 * rows * n).T * weights, axis=1, keepdims=True
    )


def _by_inner_products(z: Array, window: Array) -> Array:
    xp, (rows, _, n) = namespace(z), z.shape

    def of_points(index: Array) -> Array:
        products = matrix_product((xp.take(z, index, axis=2).mT, z))
        if window is not None:
            apart = xp.astype(xp.abs(index[:, None] - xp.arange(n, device=device(z))), z.dtype)
            products = xp.where(apart > window[..., None], products, 0.0)
        return xp.sum(products * products * products, axis=2).T

    return xp.sum(map_range((z,), of_points, n, rows * n, 16).T, axis=1, keepdims=True)


@np.errstate(all="ignore")
def _of_table(arrays: Arrays, window: float | None, most: int | None) -> Arrays:
    (x,), xp = arrays, namespace(arrays[0])
    n, m, batch = x.shape[0], x.shape[1], x.shape[2:]
    series = as_series(along_rows(xp.moveaxis(x, 1, -1), 0))
    scores = series.centred() / xp.std(series.rows, axis=1, keepdims=True)
    usable = xp.all(xp.reshape(series.usable, (-1, m)), axis=1, keepdims=True)
    count = xp.astype(usable, scores.dtype) * n
    column = None if window is None else 0 * count + window
    b1, b2, ks = measures(
        xp.reshape(scores, (-1, m, n)), count, column, most, x.dtype == xp.float32
    )
    skewed = (
        chi2_tail(min(most or n, n) * b1 / 6, float(math.comb(m + 2, 3)))
        if window is None
        else b1 * nan
    )
    peaked = normal_pvalue(b2 - m * (m + 2), math.sqrt(8 * m * (m + 2) / n), "two-sided")
    return tuple(as_result(xp.reshape(v, batch), x.dtype) for v in (b1, b2, ks, skewed, peaked))
