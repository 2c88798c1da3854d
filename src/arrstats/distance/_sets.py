"""Distances between sets of values."""

import numpy as np
from array_api_compat import device

from arrstats._core._arrays import check_same_library, is_foreign_array, widest_float
from arrstats._core._labels import as_host_labels
from arrstats._core._libraries import namespace
from arrstats._core._support import supports
from arrstats._core._types import Array, ArrayLike


@supports(kernel=None, grad=False)
def jaccard_sets(x: ArrayLike, y: ArrayLike) -> Array:
    """The share of the distinct values of `x` and `y` that only one of them has.

    Parameters
    ----------
    x, y : array_like
        Values of any kind, in any shapes. Missing values are left out. Two empty sets give 0.

    Examples
    --------
    >>> distance.jaccard_sets(["a", "b", "b", "c"], ["b", "c", "d"])
    array(0.5)
    """
    x, y = _present(x, "x"), _present(y, "y")
    check_same_library(x, y, "y")
    xp = namespace(x)
    if xp is np and (x.dtype.kind != y.dtype.kind or x.dtype == object):
        # A common dtype could round large integers or spell out numbers.
        x, y = set(x.tolist()), set(y.tolist())
        return np.asarray(len(x ^ y) / max(len(x | y), 1))
    dtype = x.dtype if x.dtype == y.dtype == xp.float32 else widest_float(x)
    union = _count_distinct(xp.concat([x, y]))
    in_one = xp.astype(2 * union - _count_distinct(x) - _count_distinct(y), widest_float(x))
    share = in_one / xp.astype(xp.where(union > 0, union, 1), widest_float(x))
    return xp.asarray(share, dtype=dtype, device=device(x))


def _present(values: ArrayLike, name: str) -> Array:
    """A flat array, in which only NaN may still be missing."""
    if is_foreign_array(values, name):
        xp = namespace(values)
        return xp.reshape(xp.astype(values, xp.int8) if values.dtype == xp.bool else values, (-1,))
    array, missing = as_host_labels(
        list(values) if isinstance(values, set | frozenset) else values, name
    )
    return array[~missing]


def _count_distinct(x: Array) -> Array:
    xp = namespace(x)
    x = xp.sort(x, stable=False)
    repeats = xp.count_nonzero(x[1:] == x[:-1]) if x.shape[0] else 0
    return xp.count_nonzero(x == x) - repeats
