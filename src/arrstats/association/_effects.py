"""Effect sizes of differences between means."""

from math import inf, nan

import numpy as np
from array_api_compat import device

from arrstats._core._arrays import as_floating, as_wide
from arrstats._core._labels import MISSING, as_codes
from arrstats._core._libraries import namespace
from arrstats._core._support import supports
from arrstats._core._types import Array, ArrayLike, Arrays
from arrstats._primitives._codes import group_codes
from arrstats._primitives._groups import reduce_groups
from arrstats._primitives._pvalues import at_most_one
from arrstats._primitives._sample_moments import (
    moments_of,
    pooled_moments,
    sample_moments,
    standardised_difference,
)
from arrstats._primitives._samples import (
    Counts,
    as_rows,
    check_nan_policy,
    over_arrays,
    over_samples,
)


@supports(kernel=sample_moments)
def cohen_d(x: ArrayLike, y: ArrayLike, *, axis: int = 0, nan_policy: str = "propagate") -> Array:
    """The mean of `x` less that of `y`, over their pooled standard deviation with ``ddof=1``.

    Examples
    --------
    >>> print(association.cohen_d([1, 2, 3], [3, 4, 5]).round(9))
    -2.0
    """
    return over_samples(_cohen_d, {"x": x, "y": y}, axis, nan_policy, 1)


@supports(kernel=sample_moments)
def eta_squared(
    x: ArrayLike,
    groups: ArrayLike,
    *,
    n_clusters: int | None = None,
    axis: int = 0,
    nan_policy: str = "propagate",
) -> Array:
    """The share of the variance that lies between groups. NaN if `x` is constant.

    Parameters
    ----------
    groups : array_like
        A label of any kind for each observation: a vector, or shaped like `x`.
    n_clusters : int, optional
        Says that labels are 0 to ``n_clusters - 1``. Needed if `groups` is traced.

    Examples
    --------
    >>> print(association.eta_squared([1, 3, 5, 7], ["a", "a", "b", "b"]).round(9))
    0.8
    """
    x = as_floating(x)
    if np.ndim(groups) == 1:
        codes, count = group_codes(groups, "groups", n_clusters, x)
    else:
        codes, count = as_codes(groups, "groups", n_clusters, x)
    check_nan_policy(nan_policy, {"groups": codes}, lambda codes: codes == MISSING)
    named, options = {"x": x, "groups": codes}, (max(count, 1), codes.ndim == 1)
    return over_arrays(_eta_squared, named, axis, nan_policy, 2, options, True, False, x.dtype)


def _cohen_d(samples: Arrays, least: Counts) -> Array:
    return standardised_difference(pooled_moments(samples, least))


def _eta_squared(samples: Arrays, least: Counts, count: int, shared: bool) -> Array:
    (x, codes), xp = samples, namespace(samples[0])
    outer, n, inner = x.shape
    codes, gaps = codes[:1, :, :1] if shared else codes, least[0] < n
    x = xp.where(codes == MISSING, nan, xp.where(codes == count, inf, x))
    (whole,) = moments_of((x,), least[:1])
    anchor, offset, spread = (xp.reshape(field, (outer, 1, inner)) for field in whole[1:])
    scores = (as_wide(x) - anchor - offset) / spread
    scores, weights = (
        xp.where(x == x, scores, 0.0) if gaps else scores,
        x == x if gaps else codes >= 0,
    )

    def by_group(values: Array) -> Array:
        if shared:
            columns = xp.reshape(xp.permute_dims(values, (1, 0, 2)), (n, -1))
            return reduce_groups(
                (columns[:, 0] if columns.shape[1] == 1 else columns, codes[0, :, 0]), count, "add"
            )
        rows = as_rows(xp.where((codes >= 0) & (codes < count), codes, 0))
        cells = rows * (outer * inner) + xp.arange(outer * inner, device=device(x))[:, None]
        flat = xp.reshape(as_rows(values), (-1,)), xp.reshape(cells, (-1,))
        return reduce_groups(flat, count * outer * inner, "add")

    sums, sizes = (xp.reshape(by_group(as_wide(v)), (count, -1)) for v in (scores, weights))
    return at_most_one(xp.sum(sums * sums / xp.maximum(sizes, 1.0), axis=0)) + 0 * whole.spread
