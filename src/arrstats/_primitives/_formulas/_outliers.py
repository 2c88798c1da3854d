"""The MAD rule, and how kernels count its outliers in a sorted window by bisection."""

from collections.abc import Callable
from math import inf, nan
from typing import Any

from arrstats._core._types import Namespace
from arrstats._primitives._formulas import Value, Values, formula
from arrstats._primitives._formulas._guards import greatest, least
from arrstats._primitives._formulas._order import Kth, bracket


@formula
def split_median(xp: Namespace, kth: Kth, window: Any, count: Value) -> Values:
    """The median as two terms, since their sum could round away part of a small deviation."""
    low, high, _ = bracket(xp, kth, window, count, 0.5)
    return low, 0.5 * high - 0.5 * low


@formula
def from_median(value: Value, median: Values) -> Value:
    return value - median[0] - median[1]


@formula
def distance(xp: Namespace, value: Value, centre: Value) -> Value:
    """The absolute deviation of a sample, or 0 for a gap."""
    return xp.where(xp.isnan(value), 0.0, xp.abs(value - centre))


@formula
def outlier_limit(xp: Namespace, mad: Value, mean_distance: Value, factors: Values) -> Value:
    """The deviation beyond which a sample is flagged. `factors` scale the two spreads."""
    use_mean = (mad == 0) & (factors[1] > 0)
    return xp.where(use_mean, factors[1] * mean_distance, factors[0] * mad)


@formula
def bisect_mad(
    xp: Namespace, kth: Kth, window: Any, count: Value, median: Values, size: int
) -> Value:
    # The closer half of the samples is a run in sorted order: find where it starts.
    half = xp.floor(0.5 * (count - 1.0))
    start = 0.0 * count
    step = first_step(size)
    while step > 0:
        moved = start + step
        dropped = from_median(kth(window, moved - 1.0), median)
        added = from_median(kth(window, moved + half), median)
        start = xp.where((moved + half < count) & (-dropped > added), moved, start)
        step //= 2
    first = xp.abs(from_median(kth(window, start), median))
    last = xp.abs(from_median(kth(window, start + half), median))
    before = xp.abs(from_median(kth(window, start - 1.0), median))
    after = xp.abs(from_median(kth(window, start + half + 1.0), median))
    inside = greatest(xp, first, last)
    before, after = xp.where(start > 0, before, inf), xp.where(start + half + 1 < count, after, inf)
    return xp.where(2.0 * half + 1.0 < count, 0.5 * inside + 0.5 * least(xp, before, after), inside)


@formula
def first_step(size: int) -> int:
    """The power of two from which a bisection can cover half of a window."""
    step = 1
    while 4 * step <= size:
        step *= 2
    return step


@formula
def count_outliers(
    xp: Namespace,
    kth: Kth,
    total_distance: Callable[[Any, Value, Value], Value],
    window: Any,
    size: int,
    count: Value,
    factors: Values,
) -> Value:
    """For kernels alone, as it branches. ``total_distance(window, count, centre)`` is O(size)."""
    median = split_median(xp, kth, window, count)
    mad = bisect_mad(xp, kth, window, count, median, size)
    varies = kth(window, 0.0 * count) < kth(window, count - 1.0)
    mean_distance = 0.0 * count
    if factors[1] > 0 and xp.any((mad == 0) & varies):
        mean_distance = total_distance(window, count, median[0]) / count
    limit = outlier_limit(xp, mad, mean_distance, factors)
    below = above = 0.0 * count
    step = first_step(size)
    while step > 0:
        low = from_median(kth(window, below + (step - 1)), median)
        high = from_median(kth(window, count - above - step), median)
        below = xp.where(-low > limit, below + step, below)
        above = xp.where(high > limit, above + step, above)
        step //= 2
    return xp.where(xp.abs(median[1]) < inf, below + above, nan)
