"""Pairs of values that should be 0 or 1."""

from arrstats._primitives._formulas import Value, Values, formula

FIELDS = 5


@formula
def is_other(x: Value) -> Value:
    """Neither 0, 1 nor a gap."""
    return (x == x) & (x != 0) & (x != 1)


@formula
def event_kinds(x: Value, y: Value) -> Values:
    """Whether a pair is 11, 10, 01 or 00, and whether it has another number."""
    x1, x0, y1, y0 = x == 1, x == 0, y == 1, y == 0
    return x1 & y1, x1 & y0, x0 & y1, x0 & y0, is_other(x) | is_other(y)
