"""Indices over all pairs of rows, which share one pass. `_internal` has their definitions."""

from math import inf, nan
from typing import NamedTuple

from array_api_compat import device

from arrstats._core._types import Array, Arrays
from arrstats._primitives._formulas._guards import greatest, root
from arrstats._primitives._formulas._metrics import EUCLIDEAN, Metric, share
from arrstats._primitives._groups import of_own_group, reduce_groups
from arrstats._primitives._loops import fold_range
from arrstats._primitives._pair_reductions import group_distances, nearest
from arrstats.validity._partition import Partition

_TABLE = 6_000_000  # distances from rows to clusters at one time


class Pairs(NamedTuple):
    silhouettes: Array
    """In the order of `Partition.sorted`."""
    within: Array
    between: Array
    """These two sum each pair twice."""
    separation: Array
    diameter: Array
    reach: Array
    """By cluster, the least distance from a row outside it to its farthest row."""


def silhouette(c: Partition, metric: Metric = EUCLIDEAN) -> Array:
    return c.xp.sum(_pairs(c, metric).silhouettes) / c.n


def silhouette_samples(c: Partition, metric: Metric) -> Array:
    placed = reduce_groups((_pairs(c, metric).silhouettes, c.sorted[0]), c.x.shape[0], "maximum")
    return c.xp.where(c.codes < 0, nan, placed)


def dunn(c: Partition) -> Array:
    return _pairs(c).separation / _pairs(c).diameter


def mcclain_rao(c: Partition) -> Array:
    within, between = (c.xp.sum(c.sizes * others) for others in (c.sizes - 1, c.n - c.sizes))
    return _pairs(c).within / within / (_pairs(c).between / between)


def cop(c: Partition) -> Array:
    return c.xp.sum(share(c.xp, c.clusters.lengths, _pairs(c).reach)) / c.n


def sym_dunn(c: Partition) -> Array:
    xp = c.xp
    rows, codes, own = c.rows(c.sorted[0])
    # One more feature sets the clusters so far apart that a row's nearest are of its own.
    apart = 4 * root(xp, xp.max(c.scatters))
    apart = (xp.astype(codes, c.dtype) * apart)[:, None]
    tables = tuple(xp.concat([a, apart], axis=1) for a in (own - rows, rows - own))
    asymmetry = xp.mean(nearest(tables, EUCLIDEAN, c.dtype, 2)[0], axis=1)
    counted = of_own_group(c.sizes, codes, 0.0) > 1
    return _pairs(c).separation / xp.max(xp.where(counted, asymmetry, 0.0))


NEED_EXTREMES = frozenset({dunn, cop, sym_dunn})


def _pairs(c: Partition, metric: Metric = EUCLIDEAN) -> Pairs:
    pairs: Pairs = c.shared(_over_pairs, metric)
    return pairs


def _over_pairs(c: Partition, metric: Metric) -> Pairs:
    xp, (order, codes) = c.xp, c.sorted
    n, block = order.shape[0], max(_TABLE // (c.count * (3 if c.wants_extremes else 1)), 64)

    def add_rows(state: Arrays, index: Array, fresh: Array) -> tuple[Arrays, Array]:
        within, between, separation, diameter, reach = state
        queries = () if n <= block else (xp.take(order, index),)
        table = group_distances(
            (c.x, order, codes, *queries), metric, c.dtype, c.count, c.wants_extremes
        )
        code = xp.where(fresh, xp.take(codes, index), -1)
        own = c.numbers[:, None] == code
        other = ~own & c.present[:, None] & (code >= 0)
        sums, peers = table[0, ...], of_own_group(c.sizes, code, 0.0) - 1
        to_own = xp.sum(xp.where(own, sums, 0.0), axis=0)
        within, between = within + xp.sum(to_own), between + xp.sum(xp.where(other, sums, 0.0))
        if c.wants_extremes:
            separation = xp.minimum(separation, xp.min(xp.where(other, table[1, ...], inf)))
            diameter = xp.maximum(diameter, xp.max(xp.where(own, table[2, ...], 0.0)))
            reach = xp.minimum(reach, xp.min(xp.where(other, table[2, ...], inf), axis=1))
        a = to_own / greatest(xp, peers, 1.0)
        b = xp.min(xp.where(other, sums / c.divisors[:, None], inf), axis=0)
        scored = (peers > 0) & (a != b)
        a, b = xp.where(scored, a, 1.0), xp.where(scored, b, 1.0)
        return (within, between, separation, diameter, reach), (b - a) / xp.maximum(a, b)

    zero = xp.zeros((), dtype=c.dtype, device=device(c.x))
    start = zero, zero, zero + inf, zero, xp.full_like(c.sizes, inf)
    totals, silhouettes = fold_range(start, add_rows, n, block)
    return Pairs(silhouettes, *totals)
