"""`KMeans` and `kmeans_1d`."""

import itertools
from fractions import Fraction

import numpy as np
import pytest
import sklearn.cluster
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning

from arrstats.cluster import KMeans, kmeans_1d
from tests.cluster.data import blobs


def test_equals_scikit_learn_from_the_same_start(xp):
    x, weights = xp.rounded(blobs(1000, 9, 4, 4)[0]).astype(float), np.arange(1000) % 3 + 0.5
    desired = sklearn.cluster.KMeans(5, init=x[:5], tol=0).fit(x, sample_weight=weights)
    model = KMeans(5, init=x[:5], tol=0).fit(xp.asarray(x), sample_weight=weights)
    assert_array_equal(xp.on_host(model.labels_), desired.labels_)
    assert_allclose(xp.on_host(model.cluster_centers_), desired.cluster_centers_, atol=10 * xp.rtol)
    assert_allclose(model.inertia_, desired.inertia_, rtol=xp.rtol)


@pytest.mark.parametrize("init", ["k-means++", "random"])
def test_restarts(init):
    x = blobs(2000, 2, 12, 0.4)[0]
    inertias = [KMeans(12, init=init, n_init=n).fit(x).inertia_ for n in (1, 4, 40)]
    assert inertias == sorted(inertias, reverse=True)
    assert (
        inertias[-1]
        < 1.01 * sklearn.cluster.KMeans(12, init=init, n_init=10, random_state=0).fit(x).inertia_
    )


def test_empty_clusters():
    model = KMeans(3, init=[[0], [900], [901]]).fit([[0], [1], [10], [11], [20], [21]])
    assert model.inertia_ == 1.5
    with pytest.warns(ConvergenceWarning, match="only 2 distinct"):
        KMeans(3).fit([[0], [0], [1], [1]])


def least_squares(x, k):
    def cost(part):
        return sum(v * v for v in part) - sum(part) ** 2 / len(part)

    x = sorted(map(Fraction, x))
    splits = (
        itertools.pairwise([0, *cuts, len(x)])
        for cuts in itertools.combinations(range(1, len(x)), k - 1)
    )
    return float(min(sum(cost(x[a:b]) for a, b in split) for split in splits))


@pytest.mark.parametrize("seed", range(12))
def test_one_feature_has_the_global_optimum(seed):
    rng = np.random.default_rng(seed)
    x, k = np.round(rng.normal(size=13) * 3, seed % 3), 1 + seed % 5
    if seed % 2:
        x += 1e12 * (rng.integers(3, size=13) - 1)  # tight clusters that lie far out
    result = kmeans_1d(x, k)
    assert_allclose(result.inertia, least_squares(x, k), rtol=1e-12)
    assert_allclose(result.centers, [x[result.labels == j].mean() for j in range(k)], atol=1e-12)
    assert_allclose(result.medians, [np.median(x[result.labels == j]) for j in range(k)])
    assert (np.diff(result.centers) > 0).all()


def test_one_feature_on_other_arrays(xp):
    result = kmeans_1d(xp.asarray([[22], [1], [6], [20], [2]]), 2)
    assert_array_equal(xp.on_host(result.labels), [1, 0, 0, 1, 0])
    assert_array_equal(xp.on_host(result.medians), [2, 21])


def test_one_feature_refusals():
    for x, message in (
        ([1, 1, 2], "distinct values, 2, got 3"),
        ([1, 2, np.nan], "finite"),
        (np.eye(3), "vector"),
    ):
        with pytest.raises(ValueError, match=message):
            kmeans_1d(x, 3)
