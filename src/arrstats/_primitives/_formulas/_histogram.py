"""Equal bins 1 to `bins` from `low` up to `high`, between bin 0 below and one more above."""

from arrstats._core._types import Namespace
from arrstats._primitives._formulas import Value, Values, formula
from arrstats._primitives._formulas._guards import greatest, least


@formula
def bin_of(xp: Namespace, value: Value, low: Value, high: Value, bins: int) -> Value:
    position = (value - low) * (bins / xp.where(high > low, high - low, 1.0))
    inner = 1.0 + xp.floor(greatest(xp, least(xp, position, bins - 1.0), 0.0))
    return xp.where(value < low, 0.0, xp.where(value < high, inner, bins + 1.0))


@formula
def bin_start(xp: Namespace, slot: Value, low: Value, high: Value, bins: int) -> Value:
    """The lower edge of a bin, or for bin 0 the upper."""
    return xp.where(slot > bins, high, low + greatest(xp, slot - 1.0, 0.0) * ((high - low) / bins))


@formula
def add_outside(xp: Namespace, sums: Values, value: Value, ends: Values) -> Values:
    """Update the count and the excess of the two outer bins. NaN is in neither."""
    below, above = value < ends[0], value >= ends[1]
    return (
        xp.where(below, sums[0] + 1.0, sums[0]),
        xp.where(below, sums[1] + (value - ends[0]), sums[1]),
        xp.where(above, sums[2] + 1.0, sums[2]),
        xp.where(above, sums[3] + (value - ends[1]), sums[3]),
    )
