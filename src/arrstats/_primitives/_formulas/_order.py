"""Statistics of a sorted window: ``statistic(xp, kth, window, count, parameters)``.

``kth(window, k)`` is the window's k-th smallest sample, counting from 0. Each route has its own
kind of window. All of them sort gaps last, as infinity, and clamp `k` to the window.
"""

from collections.abc import Callable
from math import inf
from typing import Any

from arrstats._core._types import Namespace
from arrstats._primitives._formulas import Value, Values, formula
from arrstats._primitives._formulas._guards import greatest, least

type Kth = Callable[[Any, Value], Value]
type OrderStatistic = Callable[[Namespace, Kth, Any, Value, Values], Value]


@formula
def sortable(xp: Namespace, value: Value) -> Value:
    return xp.where(value < inf, value, inf)


@formula
def replace_sorted(
    xp: Namespace,
    load: Callable[[Any, int], Value],
    store: Callable[[Any, int, Value], None],
    ordered: Any,
    size: int,
    old: Value,
    new: Value,
) -> None:
    """Swap `old` for `new` among the first `size` rows. The row after those holds infinity."""
    here, displaced = load(ordered, 0), new
    for row in range(size):
        following = load(ordered, row + 1)
        kept = xp.where(here < old, here, following)
        store(ordered, row, least(xp, kept, displaced))
        here, displaced = following, greatest(xp, kept, new)


@formula
def bisect_by(
    read: Callable[[Any, int], Value], ordered: Any, start: int, count: int, cut: Value, ties: bool
) -> Any:
    """How many of the values from a flat index on lie below a cut, or tie. NaN never does."""
    found = start
    while count > 0:
        half = (count + 1) >> 1
        value = read(ordered, found + half - 1)
        found += half * ((value < cut) | (ties & (value == cut)))
        count -= half
    return found - start


@formula
def bracket(xp: Namespace, kth: Kth, window: Any, count: Value, q: Value) -> Values:
    """The two samples around a quantile, and the weight of the upper one."""
    position = q * (count - 1.0)
    below = xp.floor(position)
    return kth(window, below), kth(window, xp.ceil(position)), position - below


@formula
def interpolate(xp: Namespace, low: Value, high: Value, weight: Value) -> Value:
    # Weighting both ends cannot overflow, and an infinite end gives infinity, not NaN.
    return xp.where(low == high, low, (1.0 - weight) * low + weight * high)


@formula
def quantile(xp: Namespace, kth: Kth, window: Any, count: Value, parameters: Values) -> Value:
    low, high, weight = bracket(xp, kth, window, count, parameters[0])
    return interpolate(xp, low, high, weight)


@formula
def iqr(xp: Namespace, kth: Kth, window: Any, count: Value, parameters: Values) -> Value:
    a, b, first = bracket(xp, kth, window, count, 0.25)
    c, d, third = bracket(xp, kth, window, count, 0.75)
    origin = xp.where(xp.abs(b) < inf, b, 0.0)  # takes an offset out before anything is rounded
    upper = interpolate(xp, c - origin, d - origin, third)
    return upper - interpolate(xp, a - origin, b - origin, first)
