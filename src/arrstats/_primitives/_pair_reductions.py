"""Reductions of a distance matrix that is never stored. Results have `dtype`, the widest float.

`order` lists rows of `x` by ascending code, and `codes` is in that order. Rows whose code is
negative or past the last group may hold anything, and so may their own results.
"""

from collections.abc import Callable
from math import inf

from array_api_compat import device

from arrstats._core._dispatch import primitive
from arrstats._core._libraries import namespace
from arrstats._core._types import Array, Arrays, DType
from arrstats._primitives._distances import rows_against
from arrstats._primitives._formulas._histogram import bin_of, bin_start
from arrstats._primitives._formulas._metrics import Metric
from arrstats._primitives._groups import NEUTRAL, reduce_groups
from arrstats._primitives._loops import block_length, fold_range, map_range
from arrstats._primitives._selection import smallest


@primitive
def group_distances(
    arrays: Arrays, metric: Metric, dtype: DType, count: int, extremes: bool
) -> Array:
    """From ``(x, order, codes[, queries])``: each queried row's summed distance to each group.

    The result is ``(1, count, queries)``, or with `extremes` the least and the greatest distance
    follow the sums. The queries are indices of rows, and by default `order`.
    """
    x, order, codes = arrays[:3]
    xp, queries = namespace(x), arrays[3] if len(arrays) > 3 else order
    distances_from, cost = _among_grouped(metric, arrays, count)

    def of_queries(index: Array) -> Array:
        rows = xp.take(queries, index)
        distances = xp.take(distances_from(rows, rows), order, axis=1).T
        operations = list(NEUTRAL)[: 3 if extremes else 1]
        return xp.stack([reduce_groups((distances, codes), count, o).T for o in operations], axis=1)

    return xp.permute_dims(map_range(arrays, of_queries, queries.shape[0], cost), (1, 2, 0))


@primitive
def distance_histograms(
    arrays: Arrays, metric: Metric, dtype: DType, count: int, bins: int
) -> Array:
    """From ``(x, order, codes, ranges)``: two histograms of the distances of all pairs of rows.

    The result is ``(2, 2, bins + 2, 2)``: for each of the two ranges ``(low, high)``, for pairs
    within a group and between groups, and for each bin, the number of distances and their summed
    excess over `bin_start`.
    """
    x, order, codes, ranges = arrays
    xp, n, slots = namespace(x), order.shape[0], bins + 2
    distances_from, cost = _among_grouped(metric, arrays, count)
    grouped, place = (codes >= 0) & (codes < count), xp.arange(n, device=device(x))

    def add_rows(state: Arrays, index: Array, fresh: Array) -> tuple[Arrays, None]:
        rows = xp.take(order, index)
        distances = xp.reshape(xp.take(distances_from(rows, rows), order, axis=1), (-1,))
        counted = (fresh & xp.take(grouped, index))[:, None] & grouped & (index[:, None] < place)
        between = xp.astype(xp.take(codes, index)[:, None] != codes, xp.int32)
        first = xp.reshape(xp.where(counted, between * slots, -slots), (-1,))
        sums = []
        for low, high in map(xp.unstack, xp.unstack(ranges)):
            slot = bin_of(xp, distances, low, high, bins)
            excess = distances - bin_start(xp, slot, low, high, bins)
            terms = xp.stack([xp.ones_like(excess), excess], axis=1)
            sums.append(reduce_groups((terms, first + xp.astype(slot, xp.int32)), 2 * slots, "add"))
        return (state[0] + xp.reshape(xp.stack(sums), state[0].shape),), None

    empty = xp.zeros((2, 2, slots, 2), dtype=dtype, device=device(x))
    return fold_range((empty,), add_rows, n, block_length(x, cost))[0][0]


@primitive
def nearest(arrays: Arrays, metric: Metric, dtype: DType, k: int) -> Arrays:
    """For each row of ``(x[, y])``, the distances and int32 indices of the `k` nearest rows of y.

    Nearest come first, and ties in any order. Without y, rows are their own neighbours too. Rows
    with a NaN have no neighbours and are none; a missing one is infinitely far, at any index.
    """
    x, y = arrays[0], arrays[-1]
    xp = namespace(x)
    distances_from, cost = rows_against(metric, x, y)

    def of_rows(index: Array) -> Arrays:
        distances = distances_from(index, index if len(arrays) == 1 else None)
        least: Arrays = smallest((xp.where(distances < inf, distances, inf),), k)
        return least

    found: Arrays = map_range(arrays, of_rows, x.shape[0], cost)
    return found


def _among_grouped(metric: Metric, arrays: Arrays, count: int) -> tuple[Callable[..., Array], int]:
    """`rows_against`, with zeros for the rows in no group, whose NaN would reach a gradient."""
    x, order, codes = arrays[:3]
    xp = namespace(x)
    grouped = xp.astype((codes >= 0) & (codes < count), x.dtype)
    x = xp.where(reduce_groups((grouped, order), x.shape[0], "maximum")[:, None] > 0, x, 0.0)
    return rows_against(metric, x, x)
