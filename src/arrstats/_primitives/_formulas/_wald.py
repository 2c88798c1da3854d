"""The statistic by which Barnard's test orders tables."""

from math import inf

from arrstats._core._types import Namespace
from arrstats._primitives._formulas import Value, formula

_TIE = 1e-12  # relative


@formula
def wald(xp: Namespace, i: Value, j: Value, n0: float, n1: float, pooled: bool) -> Value:
    """Of `i` successes in `n0` against `j` in `n1`."""
    if pooled:
        variance = (i + j) * (n0 + n1 - i - j) * (1.0 / ((n0 + n1) * n0 * n1))
    else:
        variance = i * (n0 - i) * (1.0 / (n0 * n0 * n0)) + j * (n1 - j) * (1.0 / (n1 * n1 * n1))
    difference = (i * n1 - j * n0) * (1.0 / (n0 * n1))
    return xp.where(difference == 0, 0.0, difference / xp.sqrt(variance))


@formula
def extremity(xp: Namespace, statistic: Value, side: float) -> Value:
    """`side` is the sign of the alternative, or 0 for both."""
    return statistic * side if side else xp.abs(statistic)


@formula
def with_ties(xp: Namespace, value: Value) -> Value:
    """The least value that ties with this one but for rounding."""
    return xp.where(xp.abs(value) < inf, value - _TIE * xp.abs(value), value)
