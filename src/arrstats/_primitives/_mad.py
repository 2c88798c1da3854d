"""The median absolute deviation, and the rule that flags outliers by it."""

import math
from collections.abc import Callable

from arrstats._core._checks import as_positive, as_real, check_choice
from arrstats._core._libraries import namespace
from arrstats._core._types import Array, Arrays
from arrstats._primitives._formulas import Values
from arrstats._primitives._formulas._order import quantile
from arrstats._primitives._formulas._outliers import (
    distance,
    from_median,
    outlier_limit,
    split_median,
)
from arrstats._primitives._selection import select_pair

# The median and the mean of the absolute value of a standard normal variable.
_NORMAL_MAD = 0.6744897501960817
_NORMAL_MEAN_DISTANCE = math.sqrt(2 / math.pi)


def as_factors(k: float, scale: float | str) -> Values:
    """Check the rule's options, and turn them into the factors of `outlier_limit`."""
    k = as_real(k, "k", 0)
    if isinstance(scale, str):
        check_choice(scale, "scale", ["normal"])
        return k / _NORMAL_MAD, k / _NORMAL_MEAN_DISTANCE
    return k / as_positive(scale, "scale"), 0.0


def median_and_limit(
    x: Array, factors: Values, select: Callable[[Arrays], Array] = select_pair
) -> tuple[Values, Array, Array]:
    """For each row of a matrix its `split_median`, the distances from that, and `outlier_limit`."""
    xp = namespace(x)
    count = xp.astype(xp.count_nonzero(x == x, axis=1, keepdims=True), x.dtype)
    middle = xp.floor(0.5 * (count - 1))

    def kth(pair: Array, k: Array) -> Array:
        return xp.where(k > middle, pair[:, 1:], pair[:, :1])

    median = split_median(xp, kth, select((x, middle)), count)
    deviations = xp.abs(from_median(x, median))
    mad = quantile(xp, kth, select((deviations, middle)), count, (0.5,))
    mean_distance = xp.sum(distance(xp, x, median[0]), axis=1, keepdims=True) / count
    return median, deviations, outlier_limit(xp, mad, mean_distance, factors)
