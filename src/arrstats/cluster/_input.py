"""Rows and weights as the estimators take them."""

import warnings
from math import inf
from typing import Any

import numpy as np
from array_api_compat import device
from scipy.sparse import issparse
from sklearn.exceptions import ConvergenceWarning

from arrstats._core._arrays import (
    as_floating,
    as_parameter,
    is_foreign_array,
    require,
    widest_float,
)
from arrstats._core._libraries import is_sparse, is_traced, library_of, namespace
from arrstats._core._types import Array, ArrayLike
from arrstats._primitives._distances import paired_distances
from arrstats._primitives._formulas._metrics import EUCLIDEAN
from arrstats._primitives._host import to_host
from arrstats._primitives._routing import Rows
from arrstats._primitives._sparse import SparseTable, any_in_row, scaled_rows, squared_lengths

_NARROW = 64  # columns
_MOST_ROWS = 2**31 - 1
_NATIVE = np.dtype(np.float64), np.dtype(np.float32)
_PLAIN_LIMIT = np.float32(1e38)
_NOTHING = np.zeros(0)


def as_table_of_rows(x: ArrayLike) -> Array:
    """`as_matrix`, or for SciPy's sparse formats a table. A narrow one is no larger when dense."""
    if not issparse(x):
        return as_matrix(x)
    from sklearn.utils import check_array

    x = check_array(x, accept_sparse="csr", dtype=[np.float64, np.float32], ensure_all_finite=False)
    table = SparseTable(x)
    table.check_format()  # kernels trust the indices
    if not table.has_canonical_format:
        table = table.copy()
        table.sum_duplicates()
    return as_matrix(table.toarray()) if table.shape[1] <= _NARROW else table


def as_matrix(x: ArrayLike) -> Array:
    """The errors for shapes and types are those that scikit-learn's tools look for."""
    if _is_plain(x) and x.dtype in _NATIVE and x.flags.carray:
        return x
    if not is_foreign_array(x, "X") and not _is_plain(x):
        from sklearn.utils import check_array

        if not isinstance(x, np.ma.MaskedArray):
            narrow = getattr(x, "dtype", None) == np.float16
            x = check_array(
                x,
                dtype=[np.float32] if narrow else [np.float64, np.float32],
                ensure_all_finite=False,
            )
    x = as_floating(x, "X")
    if x.ndim != 2 or 0 in x.shape or x.shape[0] > _MOST_ROWS:
        raise ValueError(
            f"X must be a table of 1 to {_MOST_ROWS:,} rows and some features, got shape {x.shape}."
        )
    return np.ascontiguousarray(x) if type(x) is np.ndarray else x


def _is_plain(x: ArrayLike) -> bool:
    return (
        type(x) is np.ndarray
        and x.ndim == 2
        and x.dtype.kind == "f"
        and x.size > 0
        and len(x) <= _MOST_ROWS
    )


def check_enough_rows(k: int, rows: int) -> None:
    if rows == 0:
        raise ValueError(
            "There are no rows to fit: every sample weight is zero, or every row is left out."
        )
    if rows < k:
        raise ValueError(f"n_clusters={k} needs at least as many rows, got n_samples={rows}.")


def possible_clusters(k: int, leaves: int) -> int:
    if k > leaves:
        warnings.warn(
            f"The rows form only {leaves} distinct leaves, too few for {k} clusters.",
            ConvergenceWarning,
            stacklevel=3,
        )
    return min(k, leaves)


def check_not_traced(x: Array, method: str) -> None:
    if is_traced(x):
        raise TypeError(
            f"{method} changes the estimator, so it cannot be traced. Use cluster.insert."
        )


def usable_rows(x: Array, nan_policy: str) -> Array | None:
    """A mask of the rows without NaN, or None if that is all. Under a trace, of the finite rows."""
    xp, values = namespace(x), x.data if is_sparse(x) else x
    if (
        xp is np and np.vdot(values, values) < _PLAIN_LIMIT
    ):  # one pass, and no set-up for a small chunk
        return None
    if is_traced(x):
        return xp.all(xp.isfinite(x), axis=1)
    limit = float(xp.finfo(widest_float(x)).max) ** 0.45  # leaves room for sums of squares
    if xp.any(xp.abs(values) >= min(limit, float(xp.finfo(x.dtype).max))):
        raise ValueError(f"X must not contain infinity, or values beyond {limit:.0e}.")
    usable = ~any_in_row(x, xp.isnan)
    if xp.all(usable):
        return None
    if nan_policy == "raise":
        raise ValueError(
            f"X contains NaN, first in row {int(xp.nonzero(~usable)[0][0])}. Fill the gaps, or "
            "where there is a nan_policy, pass 'omit' to leave such rows out."
        )
    return usable


def as_weights(weights: ArrayLike | None, x: Array, usable: Array | None) -> Array:
    xp = namespace(x)
    if weights is None:
        weights = xp.ones(x.shape[0], dtype=widest_float(x), device=device(x))
    else:
        weights = as_parameter(weights, "sample_weight", (x.shape[0],), x)
        weights = require(
            (weights >= 0) & (weights < inf), weights, "sample_weight must be finite and 0 or more"
        )
    return weights if usable is None else xp.where(usable, weights, 0.0)


def unit_rows(x: Array) -> Array:
    """Rows of zeros stay such."""
    if is_sparse(x):
        lengths = np.sqrt(squared_lengths(x))
        return scaled_rows(x, 1 / np.where(lengths == 0, 1.0, lengths))
    xp, rows = namespace(x), x[None, ...]
    lengths = paired_distances((rows, xp.zeros_like(rows[:, :1, :])), EUCLIDEAN, x.dtype)[0, ...]
    return x / xp.where(lengths == 0, 1.0, lengths)


def some_places(n: int, most: int, seed: int) -> Array:
    """In order, on the host. Every so many would miss clusters whose rows take turns."""
    return np.sort(np.random.default_rng(seed).choice(n, min(most, n), replace=False))


def all_rows(x: Array, weights: Array, origin: Array) -> Rows:
    return Rows(
        x,
        namespace(x).arange(x.shape[0], dtype=namespace(x).int32, device=device(x)),
        weights,
        origin,
    )


def beside(arrays: Any, x: Array) -> Any:
    """A named tuple of fitted arrays, in the library, precision and device of `x`."""
    xp, wide = namespace(x), widest_float(x)

    def moved(array: Array) -> Array:
        if array is None or (type(array) is np.ndarray and xp is np and array.dtype != np.float32):
            return array
        if library_of(array).name != library_of(x).name:
            array = to_host(array)
        floating = namespace(array).isdtype(array.dtype, "real floating")
        return xp.asarray(array, dtype=wide if floating else xp.int32, device=device(x))

    return type(arrays)(*map(moved, arrays)) if isinstance(arrays, tuple) else moved(arrays)


def from_anywhere(value: Any, name: str) -> Any:
    """For work on the host: an array of another library as NumPy's, and all else as it is."""
    if type(value) is np.ndarray or not is_foreign_array(value, name):
        return value
    if is_traced(value):
        raise TypeError(f"{name} cannot be traced here, as this runs on the host.")
    return to_host(value)


def nothing_like(x: Any) -> Array:
    """An array to put results `beside`, which holds on to no memory."""
    if type(x) is np.ndarray or issparse(x) or not is_foreign_array(x, "X"):
        return _NOTHING
    return namespace(x).zeros(0, dtype=x.dtype, device=device(x))
