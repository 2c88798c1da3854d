"""Distances between rows."""

from math import prod
from typing import Any

from array_api_compat import device

from arrstats._core._arrays import as_floating_together, as_table, check_broadcast
from arrstats._core._dispatch import Primitive
from arrstats._core._libraries import namespace
from arrstats._core._memory import check_fits
from arrstats._core._support import supports
from arrstats._core._types import Array, ArrayLike, Arrays
from arrstats._primitives._distances import distance_matrix, paired_distances
from arrstats._primitives._loops import staged
from arrstats.distance._metrics import prepare


@supports(kernel=distance_matrix)
def pairwise(
    x: ArrayLike,
    y: ArrayLike | None = None,
    metric: str = "euclidean",
    *,
    weights: ArrayLike | None = None,
    covariance: ArrayLike | None = None,
    ranges: ArrayLike | None = None,
) -> Array:
    """The distance from each row of `x` to each row of `y`, as an ``(n, m)`` matrix.

    Parameters
    ----------
    x : array_like
        ``(n, p)`` real values, or `n` values of one feature. A row with a NaN has NaN distances.
    y : array_like, optional
        ``(m, p)``. The default is `x`, for which the matrix is exactly symmetric.
    metric : str, default: "euclidean"
        One of "euclidean", "sqeuclidean", "manhattan", "chebyshev", "cosine", "mahalanobis",
        "bray_curtis", "gower", "wave_hedges", "kumar_hassebrook", "google" and "hamming"; or,
        with nonzero as true, "jaccard", "sokal_michener", "rogers_tanimoto", "sokal_sneath"
        and "yule".
    weights : array_like, optional
        A weight of 0 or more for each feature's term, as in SciPy. Not for "mahalanobis".
    covariance : array_like, optional
        For "mahalanobis": the ``(p, p)`` covariance, not its inverse. The default is that of the
        complete rows of `x` and `y` together.
    ranges : array_like, optional
        For "gower": the range of each feature. The default is that over `x` and `y` together.

    Examples
    --------
    >>> distance.pairwise([[0, 0], [3, 4]])
    array([[0., 5.],
           [5., 0.]])
    >>> distance.pairwise([[0, 0], [3, 4]], [[1, 1]], "manhattan")
    array([[2.],
           [5.]])
    """
    given = as_floating_together(x=x) if y is None else as_floating_together(x=x, y=y)
    tables = tuple(map(as_table, given, "xy"))
    shape, dtype = (tables[0].shape[0], tables[-1].shape[0]), tables[0].dtype
    check_fits(shape, tables[0])
    arrays, formula = prepare(tables, metric, weights, covariance, ranges)
    if 0 in shape:
        return namespace(tables[0]).zeros(shape, dtype=dtype, device=device(tables[0]))
    return staged(arrays, _as_one_batch, distance_matrix, shape, formula, dtype, y is None)


@supports(kernel=paired_distances)
def paired(
    x: ArrayLike,
    y: ArrayLike,
    metric: str = "euclidean",
    *,
    weights: ArrayLike | None = None,
    covariance: ArrayLike | None = None,
    ranges: ArrayLike | None = None,
) -> Array:
    """The distance between corresponding rows. The last axis holds features; others broadcast.

    Parameters
    ----------
    x, y : array_like
        Real values. One may be a single row, for distances to a fixed point.
    metric, weights, covariance, ranges
        See `pairwise`.

    Examples
    --------
    >>> distance.paired([[3, 4], [6, 8]], [0, 0])
    array([ 5., 10.])
    """
    given = as_floating_together(x=x, y=y)
    xp = namespace(given[0])
    if given[0].ndim == 0 or given[1].ndim == 0:
        raise ValueError("x and y must have an axis of features, got a scalar.")
    leading = [a.shape[:-1] for a in given]
    shape = check_broadcast(" before their last axis", x=leading[0], y=leading[1])
    check_fits(shape, given[0])
    tables = tuple(xp.reshape(a, (prod(a.shape[:-1]), a.shape[-1])) for a in given)
    (x, y, *rest), formula = prepare(tables, metric, weights, covariance, ranges)
    if 0 in shape:
        return xp.zeros(shape, dtype=given[0].dtype, device=device(x))

    def repeated(rows: Array, own: tuple[int, ...]) -> Array:
        if rows.shape[0] in (1, prod(shape)):
            return rows
        full = xp.broadcast_to(xp.reshape(rows, (*own, -1)), (*shape, rows.shape[1]))
        return xp.reshape(full, (-1, rows.shape[1]))

    x, y = repeated(x, leading[0]), repeated(y, leading[1])
    arrays = (x, y, *rest) if x.shape[0] >= y.shape[0] else (y, x, *rest)
    return staged(arrays, _as_one_batch, paired_distances, shape, formula, given[0].dtype)


def _as_one_batch(
    arrays: Arrays, measure: Primitive, shape: tuple[int, ...], *static: Any
) -> Array:
    result = measure(tuple([a[None, ...] for a in arrays]), *static)
    return namespace(result).reshape(result, shape)
