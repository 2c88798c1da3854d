"""The median absolute deviation rule."""

import numpy as np

from arrstats._core._arrays import as_floating, as_wide
from arrstats._core._checks import as_axis
from arrstats._core._labels import MISSING
from arrstats._core._libraries import namespace
from arrstats._core._support import supports
from arrstats._core._types import Array, ArrayLike, Arrays
from arrstats._primitives._formulas import Values
from arrstats._primitives._groups import each_group
from arrstats._primitives._linalg import as_columns
from arrstats._primitives._loops import map_range, staged
from arrstats._primitives._mad import as_factors, median_and_limit
from arrstats._primitives._selection import select_pair
from arrstats.outliers._scoring import as_groups


@supports(kernel=select_pair, grad=False)
def mad_rule(
    x: ArrayLike,
    k: float = 3,
    *,
    scale: float | str = "normal",
    axis: int = 0,
    groups: ArrayLike | None = None,
    n_clusters: int | None = None,
) -> Array:
    """A mask of the values with ``abs(x - median) > k * MAD / scale``, shaped as `x`.

    Parameters
    ----------
    x : array_like
        Real values. NaN takes no part, and is not flagged.
    k, scale
        See `arrstats.sliding.mad_outliers`.
    axis : int, default: 0
        The axis of observations. Each series along it has its own median and MAD.
    groups, n_clusters
        See `arrstats.outliers`. Observations in no group are flagged.

    Examples
    --------
    >>> outliers.mad_rule([1, 2, 3, 4, 20])
    array([False, False, False, False,  True])
    """
    factors, x = as_factors(k, scale), as_floating(x)
    xp, axis = namespace(x), as_axis(axis, x.ndim)
    x = xp.moveaxis(x, axis, 0)
    codes, count = as_groups(groups, n_clusters, x)
    flags = x > 0 if 0 in x.shape else staged((x, codes), _flag, count, factors)
    return xp.moveaxis(flags, 0, axis)


def _flag(arrays: Arrays, count: int, factors: Values) -> Array:
    x, codes = arrays
    xp = namespace(x)

    def of_group(rows: Array) -> Array:
        series = as_columns(rows)

        def of_series(index: Array) -> Array:
            _, deviations, limit = median_and_limit(
                as_wide(xp.take(series, index, axis=0)), factors
            )
            return deviations > limit

        with np.errstate(all="ignore"):
            return map_range((rows,), of_series, rows.shape[1], rows.shape[0]).T

    rows = xp.reshape(x, (x.shape[0], -1))
    if codes is None:
        return xp.reshape(of_group(rows), x.shape)
    flags = each_group((rows, codes), count, lambda rows: as_wide(of_group(rows)), rows.shape[1:])
    return xp.reshape((flags > 0) | ((codes == MISSING)[:, None] & (rows == rows)), x.shape)
