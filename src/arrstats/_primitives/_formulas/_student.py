"""Student's test of two samples, each given by its count and the root of its squared deviations."""

from arrstats._core._types import Namespace
from arrstats._primitives._formulas import Value, Values, formula


@formula
def pooled_error(nx: Value, x_spread: Value, ny: Value, y_spread: Value) -> Values:
    """The squared standard error of the difference of the means, as a fraction."""
    total = nx + ny
    return (x_spread * x_spread + y_spread * y_spread) * total, nx * ny * (total - 2.0)


@formula
def differs(xp: Namespace, x: Values, y: Values, critical: Value) -> Value:
    """Whether t is beyond a critical value, for samples ``(count, anchor, offset, spread)``."""
    difference = (x[1] - y[1]) + (x[2] - y[2])
    top, bottom = pooled_error(x[0], x[3], y[0], y[3])
    return difference * difference * bottom > critical * critical * top
