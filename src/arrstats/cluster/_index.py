"""A shallow index of the leaves, which routes a row past a few of them instead of all."""

from math import inf, nan

from arrstats._core._libraries import is_traced, namespace
from arrstats._core._types import Arrays
from arrstats._primitives._formulas._metrics import SQEUCLIDEAN
from arrstats._primitives._groups import group_starts, order_by_code
from arrstats._primitives._pair_reductions import nearest
from arrstats._primitives._routing import Lists, Rows, Targets, cheapest
from arrstats.cluster._rules import Rules


def routed(rows: Rows, targets: Targets, rules: Rules, fan_out: int | None = None) -> Arrays:
    """Each row's cost and target, which is usually its cheapest.

    Every `fan_out`-th target is the pivot of a cell, and a target is listed in the cells of its
    nearest pivots. A row finds its cell in the same way, among the pivots.
    """
    xp, count = namespace(rows.x), targets.points.shape[0]
    fan_out, homes = fan_out or rules.leaf_cap, 2 * rules.route_beam
    if count <= homes * fan_out or rows.index.shape[0] <= 2 * count // fan_out:
        return cheapest(rows, targets, rough=True)
    used = targets.biases < inf
    points = xp.where(used[:, None], targets.points, nan) if is_traced(used) else targets.points
    pivots = points[::fan_out, :]
    ones = xp.ones_like(pivots[:, 0])
    _, cells = routed(
        rows,
        Targets(pivots, ones, xp.where(used[::fan_out], 0 * ones, inf)),
        rules,
        rules.branching,
    )
    distances, listed = nearest((points, pivots), SQEUCLIDEAN, points.dtype, homes)
    listed = xp.reshape(xp.where(distances < inf, listed, pivots.shape[0]), (-1,))
    order = order_by_code((listed,), pivots.shape[0])
    starts = group_starts(xp.take(listed, order), pivots.shape[0])
    return cheapest(rows, targets, Lists(cells, order // homes, starts), rough=True)
