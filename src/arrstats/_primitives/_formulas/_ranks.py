"""Pair terms of rank correlations. They are small whole numbers, so their sums are exact."""

from math import nan

from arrstats._core._types import Namespace
from arrstats._primitives._formulas import Value, Values, formula


@formula
def complete(xp: Namespace, x: Value, y: Value) -> Values:
    """Make both values of a pair NaN if either is."""
    return xp.where(xp.isnan(y), nan, x), xp.where(xp.isnan(x), nan, y)


@formula
def order(xp: Namespace, a: Value, b: Value) -> Value:
    """The sign of ``a - b``: 0 for a tie, also between infinities, and 0 for a gap.

    Summed over a window's samples `b`, it is twice the centred mean rank of `a`.
    """
    return xp.astype(a > b, xp.int32) - xp.astype(a < b, xp.int32)


@formula
def concordance(xp: Namespace, a: Values, b: Values) -> Values:
    """What two samples add to Kendall's S, and to the pairs untied in x and in y."""
    x, y = order(xp, a[0], b[0]), order(xp, a[1], b[1])
    return x * y, x * x, y * y
