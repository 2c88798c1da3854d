"""How an isolation tree turns draws from 0 up to 1 into its choices."""

from arrstats._core._types import Namespace
from arrstats._primitives._formulas import Value, formula
from arrstats._primitives._formulas._guards import greatest, least


@formula
def pick(xp: Namespace, draw: Value, choices: Value) -> Value:
    return least(xp, xp.floor(draw * choices), choices - 1.0)


@formula
def split_point(xp: Namespace, low: Value, high: Value, draw: Value) -> Value:
    """A threshold that `high` exceeds and `low` does not, whatever the rounding."""
    point = greatest(xp, (1.0 - draw) * low + draw * high, low)
    return xp.where(point < high, point, low)
