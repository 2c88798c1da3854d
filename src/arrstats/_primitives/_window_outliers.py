"""The number of samples in each window that the MAD rule flags."""

from math import inf, nan

from arrstats._core._arrays import as_wide
from arrstats._core._dispatch import primitive
from arrstats._core._libraries import namespace
from arrstats._core._types import Array, Arrays
from arrstats._primitives._formulas import Values
from arrstats._primitives._formulas._order import quantile, sortable
from arrstats._primitives._formulas._outliers import (
    distance,
    from_median,
    outlier_limit,
    split_median,
)
from arrstats._primitives._windows import finished, map_windows


@primitive
def window_outliers(series: Arrays, window: int, min_count: int, factors: Values) -> Array:
    """Count the samples further from their window's median than `outlier_limit`."""
    xp = namespace(series[0])

    def kth(ordered: Array, k: Array) -> Array:
        index = xp.astype(xp.clip(k, 0.0, window - 1.0), xp.int32)
        return xp.take_along_axis(ordered, index, axis=1)

    def total(terms: Array) -> Array:
        return xp.sum(as_wide(terms), axis=1, keepdims=True)

    def of_windows(x: Array) -> Array:
        x = as_wide(x)
        count = total(~xp.isnan(x))
        median = split_median(xp, kth, xp.sort(sortable(xp, x), axis=1), count)
        deviations = xp.abs(from_median(x, median))
        mad = quantile(xp, kth, xp.sort(sortable(xp, deviations), axis=1), count, (0.5,))
        limit = outlier_limit(xp, mad, total(distance(xp, x, median[0])) / count, factors)
        return xp.where(xp.abs(median[1]) < inf, total(deviations > limit), nan)[:, 0]

    return finished(map_windows(of_windows, series, window), series, window, min_count)
