"""Density-based clustering validation (Moulavi et al. 2014)."""

from math import inf, nan

from arrstats._core._arrays import as_wide, widest_float
from arrstats._core._libraries import namespace
from arrstats._core._types import Array
from arrstats._primitives._distances import distances_between
from arrstats._primitives._formulas._guards import greatest
from arrstats._primitives._groups import each_group, reduce_groups, tabulate
from arrstats._primitives._loops import map_range, needed
from arrstats._primitives._spanning_tree import spanning_tree
from arrstats.validity._partition import Partition

_LEAST_BLOCK = 32  # rows


def dbcv(c: Partition) -> Array:
    xp = c.xp
    of_rows = each_group((c.x, c.codes), c.count, _inner_cores_and_sparseness, (2,))
    inner = needed(of_rows[:, 0] >= 0)
    rows, of_rows = xp.take(c.x, inner, axis=0), xp.take(of_rows, inner, axis=0)
    codes = xp.where(of_rows[:, 0] >= 0, xp.take(c.codes, inner), -1)
    cores = xp.where(codes >= 0, of_rows[:, 0], inf)
    rows = xp.where(codes[:, None] >= 0, rows, 0.0)

    def to_other_clusters(index: Array) -> Array:
        distances = distances_between(rows, xp.take(rows, index, axis=0))
        own = codes[:, None] == xp.take(codes, index)
        reach = xp.min(xp.where(own, inf, xp.maximum(distances, cores[:, None])), axis=0)
        return xp.maximum(reach, xp.take(cores, index))

    nearest = map_range((rows,), to_other_clusters, rows.shape[0], rows.shape[0], _LEAST_BLOCK)
    separation = reduce_groups((nearest, codes), c.count, "minimum")
    sparseness = reduce_groups((of_rows[:, 1], codes), c.count, "maximum")
    scores = (separation - sparseness) / xp.maximum(separation, sparseness)
    scored = (c.sizes > 1) & (separation != sparseness)
    return xp.sum(xp.where(scored, c.sizes * scores, 0.0)) / c.x.shape[0]


def _inner_cores_and_sparseness(rows: Array) -> Array:
    """For the rows of one cluster. A core is NaN unless its row is an inner node of the tree."""
    xp, n = namespace(rows), rows.shape[0]
    cores = _core_distances(rows)
    lengths, parents = spanning_tree((rows, cores), widest_float(rows))
    joined = lengths < inf
    children = tabulate((xp.where(joined, parents, -1),), (n,))
    inner = children + xp.astype(joined, children.dtype) > 1
    edges = joined & inner & xp.take(inner, parents)
    # A tree without inner edges is judged by all of them, and one without inner nodes by its root.
    sparseness = xp.max(xp.where(edges | (joined & ~xp.any(edges)), lengths, 0.0))
    inner = inner | (~joined & ~xp.any(inner))
    return xp.stack([xp.where(inner, cores, nan), xp.broadcast_to(sparseness, (n,))], axis=1)


def _core_distances(rows: Array) -> Array:
    xp, (n, p) = namespace(rows), rows.shape
    real = ~xp.isnan(rows[:, 0])
    others = greatest(xp, xp.sum(as_wide(real)) - 1, 1.0)

    def of_rows(index: Array) -> Array:
        distances = distances_between(rows, xp.take(rows, index, axis=0))
        distances = xp.where(distances > 0, distances, inf)  # copies add nothing, as in hdbscan
        nearest = xp.min(distances, axis=0)
        # Relative to the nearest, the powers can neither overflow nor all vanish.
        ratios = greatest(xp, nearest / distances, 1e-30 ** (1 / p))
        core = nearest * (xp.sum(ratios**p, axis=0) / others) ** (-1 / p)
        return xp.where(nearest < inf, core, 0.0)

    return xp.where(real, map_range((rows,), of_rows, n, n, _LEAST_BLOCK), nan)
