"""Squared distances from a matrix product, about an origin among the rows."""

from math import inf

from arrstats._core._types import Namespace
from arrstats._primitives._formulas import Value, Values, formula
from arrstats._primitives._formulas._guards import greatest, least

# The share of two rows' squared lengths below which their squared distance has lost too many
# digits, by bytes of a float. It is then summed from differences.
CLOSE = {8: 2.0**-10, 4: 2.0**-4}


@formula
def origin_among(xp: Namespace, a: Value, b: Value, c: Value) -> Value:
    """The median of three values: no spike can move it, and whole numbers stay whole."""
    median = greatest(xp, least(xp, a, b), least(xp, greatest(xp, a, b), c))
    return xp.where(xp.abs(median) < inf, median, 0.0)


@formula
def expanded_square(xp: Namespace, xx: Value, yy: Value, xy: Value, close: float) -> Values:
    """The squared distance, and whether it can be trusted. After an overflow it cannot."""
    square = (xx + yy) - 2.0 * xy
    return square, square > close * (xx + yy)
