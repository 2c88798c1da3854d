"""Every two columns of a table."""

from collections.abc import Callable
from math import nan

import numpy as np
from array_api_compat import device

from arrstats._core._arrays import as_floating, as_table, as_wide, is_column_major, widest_float
from arrstats._core._checks import as_integer, as_real, check_choice
from arrstats._core._libraries import namespace
from arrstats._core._memory import check_fits
from arrstats._core._support import supports
from arrstats._core._types import Array, ArrayLike, Arrays
from arrstats._primitives._formulas._ranks import complete
from arrstats._primitives._linalg import as_columns, matrix_product, upper_triangle
from arrstats._primitives._loops import either, map_range, scan, staged
from arrstats._primitives._pvalues import at_most_one
from arrstats._primitives._sample_moments import moments_of, sample_moments
from arrstats._primitives._samples import check_nan_policy, check_rows
from arrstats._primitives._sorting import rank_rows
from arrstats.association._correlation import pearson_of, spearman_of
from arrstats.association._kendall import kendall_of

_CORRELATIONS = {"pearson": pearson_of, "spearman": spearman_of, "kendall": kendall_of}


@supports(kernel=sample_moments)
def cov(x: ArrayLike, *, ddof: int = 1, nan_policy: str = "propagate") -> Array:
    """The ``(p, p)`` covariances of the columns of a table. NumPy's default is of the rows.

    Parameters
    ----------
    ddof : int, default: 1
        The divisor is the number of rows less this.
    nan_policy : {"propagate", "omit", "raise"}, default: "propagate"
        "omit" takes each two columns over the rows that have both, as pandas does.

    Examples
    --------
    >>> association.cov([[1, 2], [2, 4], [3, 9]])
    array([[ 1. ,  3.5],
           [ 3.5, 13. ]])
    """
    ddof = as_integer(ddof, "ddof", 0)
    return staged((_checked(x, ddof + 1, nan_policy),), _cov, ddof, nan_policy == "omit")


@supports(kernel=sample_moments, grad=False)
def collinear(
    x: ArrayLike, threshold: float, method: str = "pearson", *, nan_policy: str = "omit"
) -> Array:
    """A mask of the columns to drop: those too correlated with an earlier one that is kept.

    Parameters
    ----------
    threshold : float
        The largest absolute correlation to allow, from 0 to 1.
    method : {"pearson", "spearman", "kendall"}, default: "pearson"
    nan_policy : {"omit", "propagate", "raise"}, default: "omit"
        As in `cov`. A correlation of NaN, as of a constant column, drops nothing.

    Examples
    --------
    >>> association.collinear([[1, 2, 5], [2, 4, 1], [3, 7, 4]], 0.9)
    array([False,  True, False])
    """
    check_choice(method, "method", _CORRELATIONS)
    options = as_real(threshold, "threshold", 0, 1), method, nan_policy == "omit"
    return staged((_checked(x, 2, nan_policy),), _collinear, *options)


def _checked(x: ArrayLike, fewest: int, nan_policy: str) -> Array:
    x = as_table(as_floating(x))
    check_rows(x, fewest)
    if x.shape[1] == 0:
        raise ValueError(f"x must have at least 1 column, got shape {x.shape}.")
    check_nan_policy(nan_policy, {"x": x})
    check_fits((x.shape[1],) * 2, x, "Its rows are the observations: is it transposed?")
    return x


@np.errstate(all="ignore")
def _cov(arrays: Arrays, ddof: int, omit: bool) -> Array:
    (x,), xp = arrays, namespace(arrays[0])

    def of_whole_columns() -> Array:
        return _products(x, scaled=False) / (x.shape[0] - ddof)

    def of_pairs(samples: Arrays) -> Array:
        a, b = moments_of(complete(xp, *samples), (ddof + 1,) * 2)
        scale = a.spread / (a.count - ddof) * b.spread
        return xp.where(scale == 0, 0.0, pearson_of(samples, 1)[0] * scale)

    return xp.astype(_matrix(x, omit, of_whole_columns, of_pairs), x.dtype, copy=False)


@np.errstate(all="ignore")
def _collinear(arrays: Arrays, threshold: float, method: str, omit: bool) -> Array:
    (x,), xp = arrays, namespace(arrays[0])
    n, p = x.shape

    def of_pairs(samples: Arrays) -> Array:
        return _CORRELATIONS[method](samples, 2 if omit else n)[0]

    def of_whole_columns() -> Array:
        columns = x
        if method == "spearman":
            balances, _ = rank_rows((x[None, ...],), n, widest_float(x))
            columns = xp.where(balances < n, as_wide(balances), nan).T
        return _products(columns, scaled=True)

    r = (
        _each_pair(x, of_pairs)
        if method == "kendall"
        else _matrix(x, omit, of_whole_columns, of_pairs)
    )
    places = xp.arange(p, device=device(x))
    displaces = (at_most_one(xp.abs(r)) > threshold) & (places[:, None] < places)

    def visit(state: Arrays, column: int) -> tuple[Arrays, None]:
        return (state[0] | (displaces[column, :] & ~state[0][column]),), None

    return scan((places < 0,), visit, list(range(p - 1)))[0][0]


def _products(x: Array, scaled: bool) -> Array:
    """Of the columns' deviations, which `scaled` brings to a length of 1."""
    xp, flipped = namespace(x), is_column_major(x)  # then its transpose needs no copy
    (moments,) = moments_of((x.T[..., None] if flipped else x[None, ...],), x.shape[:1])
    mean = moments.anchor + moments.offset
    deviations, rest = (
        as_wide(x) - mean,
        xp.reshape(moments.offset - (mean - moments.anchor), (-1,)),
    )
    if scaled:
        deviations, rest = deviations / moments.spread, rest / moments.spread
    return matrix_product((deviations.T, deviations)) - x.shape[0] * (rest * rest[:, None])


def _matrix(
    x: Array, omit: bool, of_whole_columns: Callable[[], Array], of_pairs: Callable[[Arrays], Array]
) -> Array:
    if not omit:
        return of_whole_columns()
    return either((namespace(x).any(x != x),), lambda: _each_pair(x, of_pairs), of_whole_columns)


def _each_pair(x: Array, function: Callable[[Arrays], Array]) -> Array:
    xp, (n, p), columns = namespace(x), x.shape, as_columns(x)
    pairs, spread_out = upper_triangle(p, 0, x)

    def of_block(index: Array) -> Array:
        flat = xp.take(pairs, index)
        samples = tuple(xp.take(columns, k, axis=0)[..., None] for k in (flat // p, flat % p))
        return xp.reshape(function(samples), (-1,))

    return spread_out(map_range((x,), of_block, pairs.shape[0], n))
