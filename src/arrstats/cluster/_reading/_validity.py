"""Validity indices of the leaves' partition, without noise."""

from math import inf, nan

import numpy as np

from arrstats._core._types import Array, Arrays
from arrstats._primitives._distances import squares_between
from arrstats._primitives._formulas._metrics import share
from arrstats._primitives._host import on_host, to_host
from arrstats._primitives._loops import take_rows
from arrstats._primitives._routing import squares_to
from arrstats.cluster._clusters import Clusters
from arrstats.cluster._fitting import on_the_host
from arrstats.cluster._heads._by_leaf import cluster_means
from arrstats.cluster._summary import as_rows, traces

_NAMES = "calinski_harabasz", "davies_bouldin", "medoid_silhouette", "simplified_silhouette"


def validity(c: Clusters, row_weight: float) -> dict[str, float]:
    leaves = on_the_host(c.leaves)
    sums = leaves.weights, traces(leaves), to_host(c.labels).astype(np.intp)
    present = np.flatnonzero(to_host(c.sizes))
    if len(present) < 2:
        return dict.fromkeys(_NAMES, nan)
    means = cluster_means(leaves, sums[2], c.sizes.shape[0])
    to_means = squares_to(as_rows(leaves), means)
    medoids, sizes, scatters = _moments(to_means, *sums)
    to_medoids = squares_to(as_rows(leaves), take_rows(leaves.offsets, medoids))
    spreads = np.vecdot(*[means - sizes @ means / sizes.sum()] * 2)
    k, n = len(present), float(sizes.sum()) / row_weight
    ratio = float(share(np, sizes @ spreads, scatters.sum())) * (n - k) / (k - 1) if n > k else nan
    overlap = _worst_overlap(squares_between(means, means), sizes, scatters)
    silhouettes = (_silhouette(squares, *sums, sizes) for squares in (to_medoids, to_means))
    return dict(zip(_NAMES, (ratio, overlap, *silhouettes), strict=True))


@on_host
def _moments(squares: Array, weights: Array, traces: Array, labels: Array) -> Arrays:
    """Each cluster's leaf nearest to its mean, its weight and its scatter."""
    medoids, least = np.zeros(len(squares), np.int64), np.full(len(squares), inf)
    sizes, scatters = np.zeros(len(squares)), np.zeros(len(squares))
    for leaf, own in enumerate(labels):
        if own >= 0:
            sizes[own] += weights[leaf]
            scatters[own] += traces[leaf] + weights[leaf] * squares[own, leaf]
            if squares[own, leaf] < least[own]:
                medoids[own], least[own] = leaf, squares[own, leaf]
    return medoids, sizes, scatters


@on_host
def _worst_overlap(squares: Array, sizes: Array, scatters: Array) -> float:
    present, total = np.flatnonzero(sizes), 0.0
    radii = np.sqrt(scatters / sizes)
    for a in present:
        worst = 0.0
        for b in present:
            if a != b:
                worst = max(
                    worst, (radii[a] + radii[b]) / np.sqrt(squares[a, b]) if squares[a, b] else inf
                )
        total += worst
    return total / len(present)


@on_host
def _silhouette(
    squares: Array, weights: Array, traces: Array, labels: Array, sizes: Array
) -> float:
    total = 0.0
    for leaf, own in enumerate(labels):
        if own >= 0:
            other = inf
            for cluster in range(len(sizes)):
                other = min(
                    other, squares[cluster, leaf] if cluster != own and sizes[cluster] else inf
                )
            spread = traces[leaf] / weights[leaf]
            if squares[own, leaf] != other:
                total += weights[leaf] * (1 - (squares[own, leaf] + spread) / (other + spread))
    return float(total / sizes.sum())
