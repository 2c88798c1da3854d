"""Near duplicates, among the rows that share a leaf. On the host."""

import numpy as np

from arrstats._core._libraries import is_sparse, namespace
from arrstats._core._memory import check_fits
from arrstats._core._types import Array, Arrays
from arrstats._primitives._formulas._metrics import SQEUCLIDEAN
from arrstats._primitives._host import on_host, to_host
from arrstats._primitives._loops import take_rows
from arrstats._primitives._pair_reductions import nearest
from arrstats._primitives._routing import Rows, cheapest
from arrstats._primitives._sorting import order_rows
from arrstats._primitives._sparse import SparseTable, nearest_sparse
from arrstats.cluster._fitting import densified
from arrstats.cluster._geometry import as_centres
from arrstats.cluster._heads._by_leaf import nearest_leaves
from arrstats.cluster._input import beside, unit_rows
from arrstats.cluster._reading._picking import members_of
from arrstats.cluster._summary import Summary

_PAIRS_AT_ONCE = 1 << 20


def homes_of(rows: Rows, leaves: Summary) -> Array:
    """Each row's nearest leaf, or -1 without weight. This runs on the rows' device."""
    x = rows.x
    if is_sparse(leaves.offsets):
        table = x if is_sparse(x) else SparseTable(to_host(x))
        found = beside(nearest_sparse(table, leaves.offsets), x)
    else:
        found = nearest_leaves(rows, beside(leaves.offsets, x))[1]
    return namespace(x).where(rows.weights > 0, found, -1)


def tight_groups(rows: Rows, leaves: Summary, radius: float) -> list[Array]:
    """A leaf of one row is tight, yet may be the nearest to far rows. So each row is tested too."""
    tight = np.flatnonzero(to_host(leaves.radii) <= radius)
    if len(tight) == 0:
        return []
    check_fits((len(tight), rows.x.shape[1]), leaves.weights, "Lower radius.")
    means = beside(take_rows(leaves.offsets, beside(tight, leaves.weights)), rows.x)
    squares, homes = map(to_host, cheapest(rows, as_centres(means)))
    homes = np.where((squares <= 4 * radius**2) & (to_host(rows.weights) > 0), homes, len(tight))
    shared = np.bincount(homes, minlength=len(tight))[: len(tight)] > 1
    numbers = np.append(np.where(shared, shared.cumsum() - 1, -1), -1)
    return members_of(numbers[homes], int(shared.sum()))


def similar_pairs(rows: Rows, leaves: Summary, threshold: float, neighbours: int) -> Array:
    """Rows of the cosine and two places, best first."""

    x, members = (
        rows.x if is_sparse(rows.x) else to_host(rows.x),
        members_of(homes_of(rows, leaves), leaves.weights.shape[0]),
    )
    later = _later_neighbours(to_host(densified(leaves).offsets), neighbours) if neighbours else []
    unit = unit_rows(x.astype(float))
    least, found, total = threshold - 8 * np.finfo(float).eps, [(np.zeros(0),) * 3], 0
    for leaf, own in enumerate(members):
        pool = np.concat([own, *(members[other] for other in later[leaf])]) if later else own
        if len(pool) < 2:
            continue
        near, step = unit[pool], _PAIRS_AT_ONCE // len(pool) + 1
        for start in range(0, len(own), step):
            cosines = near[start : min(start + step, len(own))] @ near[start:].T
            cosines = cosines.toarray() if is_sparse(x) else cosines
            found.append(_at_least(cosines, pool[start:], least))
            total += len(found[-1][0])
            check_fits((8, total), cosines, "Raise threshold or max_leaves.")
    cosines, first, second = map(np.concat, zip(*found, strict=True))
    order = order_rows((-cosines[None],))[0] if total else np.zeros(0, np.intp)
    return np.take(np.column_stack([cosines, first, second]), order, axis=0)


@on_host
def _at_least(cosines: Array, places: Array, least: float) -> Arrays:
    """Of the pairs above the diagonal."""
    found, count = np.empty((3, cosines.size)), 0
    for a in range(len(cosines)):
        for b in range(a + 1, cosines.shape[1]):
            if cosines[a, b] >= least:
                found[0, count] = min(cosines[a, b], 1.0)
                found[1, count], found[2, count] = (
                    min(places[a], places[b]),
                    max(places[a], places[b]),
                )
                count += 1
    return found[0, :count].copy(), found[1, :count].copy(), found[2, :count].copy()


def _later_neighbours(means: Array, neighbours: int) -> list[list[int]]:
    """Each pair of neighbouring leaves once, with the first of the two."""
    count = len(means)
    others = nearest((means,), SQEUCLIDEAN, means.dtype, min(neighbours + 1, count))[1]
    later: list[set[int]] = [set() for _ in range(count)]
    for leaf, near in enumerate(others.tolist()):
        for other in set(near) - {leaf}:
            later[min(leaf, other)].add(max(leaf, other))
    return list(map(sorted, later))
