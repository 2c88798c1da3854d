"""Arithmetic whose undefined cases leave gradients finite."""

from math import nan

from arrstats._core._types import Namespace
from arrstats._primitives._formulas import Value, formula


@formula
def ratio(xp: Namespace, numerator: Value, denominator: Value) -> Value:
    """The quotient, or NaN unless the denominator is positive."""
    positive = denominator > 0
    return xp.where(positive, numerator / xp.where(positive, denominator, 1.0), nan)


@formula
def root(xp: Namespace, value: Value) -> Value:
    """The square root of a value that is not negative, with a gradient of 0 at 0."""
    positive = value > 0
    return xp.where(positive, xp.sqrt(xp.where(positive, value, 1.0)), value * 0.0)


@formula
def unless_too_small(xp: Namespace, spread: Value, level: Value) -> Value:
    """NaN for data whose squares underflow float64, which would pass for constant."""
    return xp.where((level > 0) & (level + spread < 1e-135), nan, spread)


@formula
def least(xp: Namespace, value: Value, bound: Value) -> Value:
    """The smaller of the two, or `bound` if `value` is NaN."""
    return xp.where(value < bound, value, bound)


@formula
def greatest(xp: Namespace, value: Value, bound: Value) -> Value:
    """The larger of the two, or `bound` if `value` is NaN."""
    return xp.where(value > bound, value, bound)


@formula
def correlation(xp: Namespace, xy: Value, xx: Value, yy: Value) -> Value:
    """Normalise a sum of products by two sums of squares. Three equal sums give exactly 1."""
    r = ratio(xp, xy, xp.where(xx == yy, 0.5 * xx + 0.5 * yy, root(xp, xx) * root(xp, yy)))
    return greatest(xp, -1.0, least(xp, 1.0, r))
