"""The number of samples in each window that the MAD rule flags."""

from math import inf, nan

from arrstats._core._arrays import as_wide
from arrstats._core._dispatch import primitive
from arrstats._core._libraries import namespace
from arrstats._core._types import Array, Arrays
from arrstats._primitives._formulas import Values
from arrstats._primitives._mad import median_and_limit
from arrstats._primitives._selection import select_pair
from arrstats._primitives._windows import finished, map_windows


@primitive
def window_outliers(series: Arrays, window: int, min_count: int, factors: Values) -> Array:
    """Count the samples further from their window's median than `outlier_limit`."""
    xp = namespace(series[0])

    def of_windows(x: Array) -> Array:
        median, deviations, limit = median_and_limit(as_wide(x), factors, select_pair.reference)
        count = xp.sum(as_wide(deviations > limit), axis=1)
        return xp.where(xp.abs(median[1][:, 0]) < inf, count, nan)

    return finished(map_windows(of_windows, series, window), series, window, min_count)
