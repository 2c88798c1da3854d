"""Data with planted clusters, and the moments of rows."""

import numpy as np
from sklearn import datasets

from arrstats import cluster
from arrstats.cluster._heads import HEADS
from arrstats.validity import adjusted_rand
from bench.head_cases import on_hyperboloid, signals


def blobs(n, d, k, spread=1, seed=0):
    return datasets.make_blobs(n, d, centers=k, cluster_std=spread, random_state=seed)


def drawn(make, n):
    return make(n, np.random.default_rng(0))


def three_clusters(method, n):
    """That a head can find."""
    if "toeplitz" in method:
        return drawn(lambda n, rng: signals(n, rng, 40), n)
    # By its definition, dc-center would rather give clusters to stray rows.
    x, truth = blobs(3000, 3, 3, 0.3 if method == "dc-center" else 1, seed=1)
    return for_head(method, x[:n]), truth[:n]


def for_head(method, x):
    """Rows of any kind, as a head can take them."""
    if method == "hyperbolic":
        return on_hyperboloid(x / 20)
    return np.c_[x, np.full(len(x), 9)] if HEADS[method].absolute else x


def assert_beats_kmeans(x, truth, least, **options):
    k = len(np.unique(truth))
    ours = adjusted_rand(truth, cluster.fit_predict(x, **{"n_clusters": k, **options}))
    assert ours > least > adjusted_rand(truth, cluster.fit_predict(x, k, method="kmeans")) + 0.1


def median_rand(make, **options):
    """Against the planted labels, over three seeds."""
    scores = []
    for seed in range(3):
        x, truth = make(seed)
        scores.append(adjusted_rand(truth, cluster.fit_predict(x, seed=seed, **options)))
    return np.median(scores)


def moments_of_rows(x, weights=None):
    """The total weight, the mean, and the matrix of scatter."""
    weights = np.ones(len(x)) if weights is None else weights
    mean = np.average(x - x[0], axis=0, weights=weights)
    deviations = x - x[0] - mean
    return weights.sum(), x[0] + mean, (deviations.T * weights) @ deviations


def assert_conserved(summary, x, weights=None, rtol=1e-9):
    """The leaves pool to the rows' moments, as far as their feature keeps those."""
    s = cluster.Summary(*(a if a is None else np.asarray(a, float) for a in summary))
    total, mean, between = moments_of_rows(s.offsets, s.weights)
    desired = moments_of_rows(x - s.origin, weights)
    scale = np.sqrt(np.trace(desired[2]) / total)
    np.testing.assert_allclose(total, desired[0], rtol=rtol)
    np.testing.assert_allclose(mean, desired[1], rtol=0, atol=rtol * scale)
    kept = [np.trace, np.diag, np.asarray][s.scatter.ndim - 1]
    actual = kept(between) + s.scatter.sum(axis=0)
    np.testing.assert_allclose(
        actual, kept(desired[2]), rtol=rtol, atol=rtol * total * scale**2 / 100
    )
