"""Send each row to its cheapest target: a leaf of a summary, a centre or a component."""

import math
from math import inf
from typing import NamedTuple

from array_api_compat import device

from arrstats._core._arrays import as_wide
from arrstats._core._dispatch import primitive
from arrstats._core._libraries import namespace
from arrstats._core._types import Array, Arrays, DType
from arrstats._primitives._distances import measure, rows_against, squares_between
from arrstats._primitives._formulas._metrics import SQEUCLIDEAN, Metric
from arrstats._primitives._groups import order_by_code
from arrstats._primitives._loops import map_range, take_rows


class Rows(NamedTuple):
    """Weighted rows ``x[index] - origin``, which are never copied as a whole."""

    x: Array
    index: Array
    """int32. With a weight of 0, a row may hold anything."""
    weights: Array
    origin: Array

    def take(self, places: Array) -> "Rows":
        return self._replace(
            index=take_rows(self.index, places), weights=take_rows(self.weights, places)
        )

    def values(self) -> Array:
        return as_wide(take_rows(self.x, self.index)) - self.origin


class Targets(NamedTuple):
    """A row's cost is ``scale * distance + bias``. An infinite bias rules a target out."""

    points: Array
    scales: Array
    biases: Array
    metric: Metric = SQEUCLIDEAN
    feature_weights: Array | None = None
    """Each target's own."""


class Lists(NamedTuple):
    """The rows of cell c may choose among ``members[starts[c]:starts[c + 1]]``, in that order."""

    cells: Array
    """One for each row. Any other number leaves it no choice."""
    members: Array
    starts: Array
    order: Array | None = None
    """Of the rows by cell, if it is known."""


def cheapest(
    rows: Rows, targets: Targets, lists: Lists | None = None, rough: bool = False
) -> Arrays:
    """Each row's least cost and its int32 target. Without a choice they are infinity and 0.

    `rough` allows a target whose cost is within float32's rounding of the least.
    """
    arrays: Arrays = rows.x, rows.index, rows.origin, *targets[:3]
    if targets.feature_weights is not None:
        arrays += (targets.feature_weights,)
    elif lists is not None:
        xp = namespace(rows.x)
        cells, members, starts = (xp.astype(a, xp.int32, copy=False) for a in lists[:3])
        order = order_by_code((cells,), starts.shape[0] - 1) if lists.order is None else lists.order
        arrays += cells, members, starts, order
    return tuple(route_rows(arrays, targets.metric, rows.origin.dtype, rough))


def squares_to(rows: Rows, points: Array, feature_weights: Array | None = None) -> Array:
    """The squared distances ``(points, rows)``. Each point may weigh the features its own way."""
    weights = () if feature_weights is None else (feature_weights,)
    return row_squares((rows.x, rows.index, rows.origin, points, *weights), rows.origin.dtype)


@primitive
def row_squares(arrays: Arrays, dtype: DType) -> Array:
    """`squares_to`, from ``(x, index, origin, points[, feature_weights])``."""
    x, index, origin, points, *weights = arrays

    def of_rows(places: Array) -> Array:
        rows = as_wide(take_rows(x, take_rows(index, places))) - origin
        if weights:
            return measure(SQEUCLIDEAN, rows[:, None, :], points, weights[0])
        return squares_between(rows, points)

    cost, least = (math.prod(points.shape), 16) if weights else (sum(points.shape), 512)
    return map_range(arrays, of_rows, index.shape[0], cost, least).T


@primitive
def route_rows(arrays: Arrays, metric: Metric, dtype: DType, rough: bool) -> Arrays:
    """`cheapest`, of its flattened arguments. The rows' order by cell follows any lists."""
    x, index, origin, points, scales, biases, *rest = arrays
    xp, (m, p) = namespace(x), points.shape
    if len(rest) == 4:
        cells, members, starts, _ = rest
        place = xp.arange(members.shape[0], dtype=starts.dtype, device=device(x))
        homes = xp.astype(xp.searchsorted(starts, place, side="right") - 1, cells.dtype)
        homes = xp.where(place < starts[-1], homes, -2)
        points, scales, biases = (take_rows(a, members) for a in (points, scales, biases))
        m = members.shape[0]

    def of_rows(places: Array) -> Arrays:
        rows = as_wide(take_rows(x, xp.take(index, places))) - origin
        if len(rest) == 1:
            distances = measure(metric, rows[:, None, :], points, rest[0])
        else:
            distances = rows_against(metric, rows, points)[0](
                xp.arange(places.shape[0], device=device(x)), None
            )
        costs = distances * scales + biases
        allowed = costs < inf
        if len(rest) == 4:
            own = xp.take(cells, places)[:, None]
            allowed = allowed & (own == homes) & (own >= 0)
        costs = xp.where(allowed, costs, inf)
        least, best = xp.min(costs, axis=1), xp.argmin(costs, axis=1)
        best = xp.take(members, best) if len(rest) == 4 else best
        return least, xp.astype(xp.where(least < inf, best, 0), xp.int32)

    cost = m * p if len(rest) == 1 else rows_against(metric, points, points)[1] + p
    return tuple(map_range(arrays, of_rows, index.shape[0], cost, 16))
