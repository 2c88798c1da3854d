"""A random merge of two samples, as a walk that has taken `i` values of x after `d` steps."""

from arrstats._core._types import Namespace
from arrstats._primitives._formulas import Value, Values, formula
from arrstats._primitives._formulas._sorted import lead


@formula
def walk(here: Value, behind: Value, i: Value, d: Value, sizes: Values) -> Value:
    """The chance of `i` after `d` steps, from those of `i` and ``i - 1`` a step earlier."""
    nx, ny = sizes
    return (here * (ny - d + i + 1.0) + behind * (nx - i + 1.0)) * (1.0 / (nx + ny - d + 1.0))


@formula
def reaches(xp: Namespace, i: Value, d: Value, sizes: Values, bound: Value, both: bool) -> Value:
    ahead = lead(i, d - i, sizes)
    return (xp.abs(ahead) if both else ahead) > bound - 0.5
