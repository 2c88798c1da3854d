"""Indices that judge a clustering by its rows alone."""

from math import nan
from typing import Any

import numpy as np

from arrstats._core._arrays import require
from arrstats._core._checks import as_integer, as_positive, as_real, check_choice
from arrstats._core._libraries import namespace
from arrstats._core._support import supports
from arrstats._core._types import Array, ArrayLike
from arrstats._primitives._groups import group_moments
from arrstats._primitives._pair_reductions import distance_histograms, group_distances
from arrstats._primitives._spanning_tree import spanning_tree
from arrstats.distance._metrics import METRICS, prepare_rows
from arrstats.validity import _by_centroids, _by_pairs, _c_index, _dbcv
from arrstats.validity._partition import Clusters, Index, Partition, as_clusters, evaluate


@supports(kernel=group_moments)
def calinski_harabasz(
    x: ArrayLike, labels: ArrayLike, *, noise: object = None, n_clusters: int | None = None
) -> Array:
    """The variance between clusters over that within: (B / (k - 1)) / (W / (n - k)).

    Higher is better.
    """
    return _score(as_clusters(x, labels, noise, n_clusters), _by_centroids.calinski_harabasz)


@supports(kernel=group_moments)
def davies_bouldin(
    x: ArrayLike, labels: ArrayLike, *, noise: object = None, n_clusters: int | None = None
) -> Array:
    """The mean over clusters of the worst (s_i + s_j) / distance of centroids. Lower is better.

    s is the mean distance of a cluster's rows to their centroid.
    """
    return _score(as_clusters(x, labels, noise, n_clusters), _by_centroids.davies_bouldin)


@supports(kernel=group_moments)
def rmsstd(
    x: ArrayLike, labels: ArrayLike, *, noise: object = None, n_clusters: int | None = None
) -> Array:
    """The pooled standard deviation within clusters: sqrt(W / (p (n - k))). Lower is better."""
    return _score(as_clusters(x, labels, noise, n_clusters), _by_centroids.rmsstd)


@supports(kernel=group_moments)
def ray_turi(
    x: ArrayLike, labels: ArrayLike, *, noise: object = None, n_clusters: int | None = None
) -> Array:
    """W / n over the least squared distance between centroids. Lower is better."""
    return _score(as_clusters(x, labels, noise, n_clusters), _by_centroids.ray_turi)


@supports(kernel=group_moments)
def xie_beni(
    x: ArrayLike, labels: ArrayLike, *, noise: object = None, n_clusters: int | None = None
) -> Array:
    """The Xie-Beni index, which for hard labels equals `ray_turi`. Lower is better."""
    return _score(as_clusters(x, labels, noise, n_clusters), _by_centroids.ray_turi)


@supports(kernel=group_moments)
def pbm(
    x: ArrayLike, labels: ArrayLike, *, noise: object = None, n_clusters: int | None = None
) -> Array:
    """The PBM index, which is `i_index` with a power of 2. Higher is better."""
    return _score(as_clusters(x, labels, noise, n_clusters), _by_centroids.i_index)


@supports(kernel=group_moments)
def i_index(
    x: ArrayLike,
    labels: ArrayLike,
    *,
    power: float = 2,
    noise: object = None,
    n_clusters: int | None = None,
) -> Array:
    """(D E1 / (k Ek)) ** power. Higher is better.

    D is the greatest distance between centroids. E1 sums the rows' distances to their mean, and Ek
    those to their own centroids.
    """
    power = as_positive(power, "power")
    return _score(as_clusters(x, labels, noise, n_clusters), _by_centroids.i_index, power)


@supports(kernel=group_moments)
def banfield_raftery(
    x: ArrayLike, labels: ArrayLike, *, noise: object = None, n_clusters: int | None = None
) -> Array:
    """The sum of n_j log(W_j / n_j), or -inf if a cluster has no spread. Lower is better."""
    return _score(as_clusters(x, labels, noise, n_clusters), _by_centroids.banfield_raftery)


@supports(kernel=group_moments)
def scott_symons(
    x: ArrayLike, labels: ArrayLike, *, noise: object = None, n_clusters: int | None = None
) -> Array:
    """The sum of n_j log det(covariance of cluster j), or -inf if one is singular.

    Lower is better.
    """
    return _score(as_clusters(x, labels, noise, n_clusters), _by_centroids.scott_symons)


@supports(kernel=group_moments)
def bouguessa_wang_sun(
    x: ArrayLike, labels: ArrayLike, *, noise: object = None, n_clusters: int | None = None
) -> Array:
    """B over the sum of W_j / n_j. Higher is better."""
    return _score(as_clusters(x, labels, noise, n_clusters), _by_centroids.bouguessa_wang_sun)


@supports(kernel=group_moments)
def wemmert_gancarski(
    x: ArrayLike, labels: ArrayLike, *, noise: object = None, n_clusters: int | None = None
) -> Array:
    """From 0 to 1, how much nearer rows are to their own centroid than to any other.

    It sums max(0, n_j - the sum of those ratios of distances) / n. Higher is better.
    """
    return _score(as_clusters(x, labels, noise, n_clusters), _by_centroids.wemmert_gancarski)


@supports(kernel=group_moments)
def sd(
    x: ArrayLike,
    labels: ArrayLike,
    *,
    alpha: float | None = None,
    noise: object = None,
    n_clusters: int | None = None,
) -> Array:
    """alpha Scat + Dis: the clusters' relative variance, and their closeness. Lower is better.

    `alpha` defaults to this partition's Dis. To choose k, give every partition the Dis of the one
    with the most clusters, which ``alpha=0`` returns.
    """
    alpha = None if alpha is None else as_real(alpha, "alpha", 0)
    return _score(as_clusters(x, labels, noise, n_clusters), _by_centroids.sd, alpha)


@supports(kernel=group_moments)
def s_dbw(
    x: ArrayLike, labels: ArrayLike, *, noise: object = None, n_clusters: int | None = None
) -> Array:
    """Scat plus the density midway between centroids, relative to that at them. Lower is better."""
    return _score(as_clusters(x, labels, noise, n_clusters), _by_centroids.s_dbw)


@supports(kernel=group_distances)
def dunn(
    x: ArrayLike, labels: ArrayLike, *, noise: object = None, n_clusters: int | None = None
) -> Array:
    """The least distance between clusters over the greatest within one. Higher is better."""
    return _score(as_clusters(x, labels, noise, n_clusters), _by_pairs.dunn)


@supports(kernel=group_distances)
def sym_dunn(
    x: ArrayLike, labels: ArrayLike, *, noise: object = None, n_clusters: int | None = None
) -> Array:
    """The least distance between clusters over the worst asymmetry. Higher is better.

    A row's asymmetry is the mean distance from its mirror image in the centroid to the two nearest
    rows of its cluster.
    """
    return _score(as_clusters(x, labels, noise, n_clusters), _by_pairs.sym_dunn)


@supports(kernel=group_distances)
def mcclain_rao(
    x: ArrayLike, labels: ArrayLike, *, noise: object = None, n_clusters: int | None = None
) -> Array:
    """The mean distance within clusters over the mean distance between them. Lower is better."""
    return _score(as_clusters(x, labels, noise, n_clusters), _by_pairs.mcclain_rao)


@supports(kernel=group_distances)
def cop(
    x: ArrayLike, labels: ArrayLike, *, noise: object = None, n_clusters: int | None = None
) -> Array:
    """Each cluster's distances to its centroid, over how near an outside row is to all of it.

    That is the least, over rows outside it, of the distance to its farthest row. The ratios are
    summed and divided by n. Lower is better.
    """
    return _score(as_clusters(x, labels, noise, n_clusters), _by_pairs.cop)


@supports(kernel=distance_histograms, grad=False)
def c_index(
    x: ArrayLike, labels: ArrayLike, *, noise: object = None, n_clusters: int | None = None
) -> Array:
    """(S - Smin) / (Smax - Smin), from 0 to 1. Lower is better.

    S sums the m distances within clusters, and Smin and Smax the m least and greatest of all.
    """
    return _score(as_clusters(x, labels, noise, n_clusters), _c_index.c_index)


@supports(kernel=spanning_tree, grad=False)
def dbcv(
    x: ArrayLike, labels: ArrayLike, *, noise: object = -1, n_clusters: int | None = None
) -> Array:
    """Density-based validation, from -1 to 1, for clusters of any shape. Higher is better.

    It compares each cluster's sparsest stretch with the densest one that leads to another. Noise
    and rows that are alone in their cluster score 0.
    """
    return _score(as_clusters(x, labels, noise, n_clusters), _dbcv.dbcv)


@supports(kernel=group_moments)
def krzanowski_lai(
    x: ArrayLike,
    fewer: ArrayLike,
    labels: ArrayLike,
    more: ArrayLike,
    *,
    noise: object = None,
    n_clusters: int | None = None,
) -> Array:
    """What the k-th cluster gains, over what the next would. Higher is better.

    `fewer`, `labels` and `more` form k - 1, k and k + 1 clusters. With T(k) = k ** (2 / p) W, it is
    abs((T(k - 1) - T(k)) / (T(k) - T(k + 1))). `n_clusters` is k.
    """
    scatters, counts = [], []
    for step, name, each in (-1, "fewer", fewer), (0, "labels", labels), (1, "more", more):
        count = None if n_clusters is None else as_integer(n_clusters, "n_clusters", 2) + step
        clusters = as_clusters(x, each, noise, count, name, fewest=min(2 + step, 2))
        scatters.append(_by_centroids.scaled_scatter(Partition(clusters)))
        counts.append(namespace(clusters.x).count_nonzero(clusters.sizes) - step)
    xp = namespace(clusters.x)
    rule = "fewer, labels and more must form k - 1, k and k + 1 clusters"
    with np.errstate(all="ignore"):
        ratio = xp.abs((scatters[0] - scatters[1]) / (scatters[1] - scatters[2]))
    consecutive = (counts[0] == counts[1]) & (counts[1] == counts[2])
    return xp.astype(require(xp.asarray(consecutive), ratio, rule), clusters.x.dtype)


@supports(kernel=group_distances)
def silhouette(
    x: ArrayLike,
    labels: ArrayLike,
    *,
    metric: str = "euclidean",
    noise: object = None,
    n_clusters: int | None = None,
) -> Array:
    """The mean of `silhouette_samples`, from -1 to 1. Higher is better.

    Examples
    --------
    >>> validity.silhouette([0, 1, 10], ["a", "a", "b"]).round(4)
    np.float64(0.5963)
    """
    return _with_metric(as_clusters(x, labels, noise, n_clusters), _by_pairs.silhouette, metric)


@supports(kernel=group_distances)
def silhouette_samples(
    x: ArrayLike,
    labels: ArrayLike,
    *,
    metric: str = "euclidean",
    noise: object = None,
    n_clusters: int | None = None,
) -> Array:
    """Each row's (b - a) / max(a, b), under any metric of `arrstats.distance.pairwise`.

    a is its mean distance to the rest of its cluster, and b that to the nearest other cluster. A
    row that is alone in its cluster scores 0, and one that is left out NaN.
    """
    clusters = as_clusters(x, labels, noise, n_clusters)
    return _with_metric(clusters, _by_pairs.silhouette_samples, metric)


def _score(clusters: Clusters, index: Index, *options: Any) -> Array:
    return evaluate(clusters, ((index, *options),), index in _by_pairs.NEED_EXTREMES)[0]


def _with_metric(clusters: Clusters, index: Index, metric: str) -> Array:
    check_choice(metric, "metric", METRICS)
    if metric == "euclidean":
        return _score(clusters, index, METRICS[metric])
    xp = namespace(clusters.x)
    # Noise must not reach a metric's ranges or covariance.
    noise = clusters.codes[:, None] < 0
    rows, formula = prepare_rows(xp.where(noise, nan, clusters.x), metric)
    return xp.astype(_score(clusters._replace(x=rows), index, formula), clusters.x.dtype)
