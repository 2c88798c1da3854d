"""Steps of Prim's algorithm under mutual reachability. The lowest row number wins a tie."""

from arrstats._core._types import Namespace
from arrstats._primitives._formulas import Value, Values, formula
from arrstats._primitives._formulas._guards import greatest


@formula
def precedes(length: Value, row: Value, other_length: Value, other_row: Value) -> Value:
    return (length < other_length) | ((length == other_length) & (row < other_row))


@formula
def offer_parent(xp: Namespace, edge: Values, distance: Value, cores: Values, row: Value) -> Values:
    """The better of an edge ``(length, parent)`` and the one to `row`."""
    length = greatest(xp, greatest(xp, cores[0], cores[1]), distance)
    better = precedes(length, row, edge[0], edge[1])
    return xp.where(better, length, edge[0]), xp.where(better, row, edge[1])
