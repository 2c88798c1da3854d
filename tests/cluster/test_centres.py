"""The heads with centres, other than plain k-means."""

import itertools

import kmedoids
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits
from sklearn.preprocessing import normalize

from arrstats import cluster
from arrstats.cluster import Betula
from arrstats.validity import adjusted_rand
from bench import head_cases as models
from tests.cluster.data import assert_beats_kmeans, blobs, drawn


@pytest.mark.parametrize(("d", "k"), [(2, 1), (2, 4), (10, 7), (30, 17)])
def test_xmeans_finds_the_number_that_kmeans_must_be_told(d, k):
    x, truth = blobs(6000, d, k, 0.4, seed=3)
    model = Betula(25, method="xmeans", max_leaves=500).fit(x)
    assert model.n_clusters_ == k and adjusted_rand(truth, model.labels_) > 0.99
    assert Betula(3, method="xmeans", max_leaves=500).fit(x).n_clusters_ == min(k, 3)


def test_medoids_are_the_best_of_all_rows():
    for seed in range(5):
        x, weights = blobs(12, 3, 4, 4, seed)[0], np.arange(1, 13)
        squares = cdist(x, x, "sqeuclidean")
        best = min(
            itertools.combinations(range(12), 3),
            key=lambda m: squares[list(m)].min(axis=0) @ weights,
        )
        model = Betula(3, method="kmedoids").fit(x, sample_weight=weights)
        assert_allclose(np.sort(model.cluster_centers_, axis=0), np.sort(x[list(best)], axis=0))


def test_medoids_are_as_good_as_fasterpams():
    x = load_digits().data
    model = Betula(10, method="kmedoids").fit(x)
    assert cdist(model.cluster_centers_, x).min(axis=1).max() < 1e-9  # unlike k-means' centres
    assert (
        -model.score(x)
        < 1.005 * kmedoids.fasterpam(cdist(x, x, "sqeuclidean"), 10, random_state=0, n_cpu=1).loss
    )


@pytest.mark.parametrize("m", [1.3, 2, 3])
def test_fuzzy_centres_are_bezdeks_fixed_point(m):
    x = blobs(900, 3, 3, 2.5)[0]
    model = Betula(3, method="fuzzy-cmeans", fuzzifier=m, refine=60).fit(x)
    squares = cdist(x, model.cluster_centers_, "sqeuclidean")
    memberships = normalize(squares ** (-1 / (m - 1)), "l1")
    assert_allclose(model.predict_proba(x), memberships)
    assert_allclose(model.cluster_centers_, normalize(memberships.T**m, "l1") @ x, atol=1e-5)
    assert_allclose(model.score(x), -(memberships**m * squares).sum())


def test_fuzzy_centres_resist_far_rows_and_become_kmeans():
    x, truth = blobs(1500, 2, 3, 0.5, seed=1)
    crisp = cluster.fit_predict(x, 3, method="fuzzy-cmeans", fuzzifier=1.01)
    assert adjusted_rand(truth, crisp) == 1
    line = np.r_[np.full(500, -1.0), np.full(500, 1.0), np.full(4, 9.0)][:, None]
    errors = [
        abs(Betula(2, method=m).fit(line).cluster_centers_.max() - 1)
        for m in ("fuzzy-cmeans", "kmeans")
    ]
    assert errors[0] < errors[1] / 2


def test_spherical_kmeans_ignores_lengths():
    x, truth = drawn(models.directions, 3000)
    x = x * np.random.default_rng(0).lognormal(0, 2, (3000, 1))
    assert_beats_kmeans(x, truth, 0.7, method="spherical-kmeans")
    model = Betula(8, method="spherical-kmeans", refine=60).fit(x)
    assert_array_equal(model.labels_, cdist(x, model.cluster_centers_, "cosine").argmin(axis=1))
    assert_allclose(model.cluster_centers_, normalize(np.eye(8)[model.labels_].T @ normalize(x)))


def lorentz_costs(x, centres):
    return -2 + 2 * np.outer(x[:, 0], centres[:, 0]) - 2 * x[:, 1:] @ centres[:, 1:].T


def test_hyperbolic_centres_minimise_the_lorentzian_cost():
    x, truth = drawn(models.hyperbolic, 1500)
    model = Betula(6, method="hyperbolic").fit(x)
    costs = lorentz_costs(x, model.cluster_centers_)
    assert_array_equal(model.labels_, costs.argmin(axis=1))
    assert_allclose(model.score(x), -costs.min(axis=1).sum())
    own = x[truth == 1]
    best = optimize.minimize(
        lambda c: lorentz_costs(own, models.on_hyperboloid(c[None])).mean(), own[0, 1:]
    )
    assert_allclose(model.cluster_centers_[model.predict(own)[0], 1:], best.x, atol=1e-3)


@pytest.mark.parametrize("speed", [0, 300])
def test_a_boost_does_not_change_hyperbolic_clusters(speed):
    x, truth = drawn(models.hyperbolic, 20_000)
    x = models.boosted(x, models.on_hyperboloid(np.array([[speed, 0.0, 0, 0]])))
    assert_beats_kmeans(x, truth, 0.99, method="hyperbolic", max_leaves=300)


@pytest.mark.parametrize(
    ("method", "row", "message"),
    [
        ("hyperbolic", [1, 1, 1], "rows on the hyperboloid.* Row 4 is"),
        ("hyperbolic", [-1, 0, 0], "rows on the hyperboloid"),
        ("spherical-kmeans", [0, 0, 0], "a direction in each row.* Row 4 is"),
        ("watson", [0, 0, 0], "method='watson' needs a direction"),
    ],
)
def test_rows_outside_the_domain(method, row, message):
    x = models.on_hyperboloid(blobs(50, 2, 2)[0])
    model = Betula(2, method=method).fit(x)
    x[4] = row
    for call in model.fit, model.partial_fit, model.predict:
        with pytest.raises(ValueError, match=message):
            call(x)
    assert model.microcluster_weights_.sum() == 50


def test_rows_without_direction_may_be_omitted():
    labels = cluster.fit_predict(
        [[1, 0], [0, 0], [0, 3], [2, 0]], 2, method="vmf", nan_policy="omit"
    )
    assert labels[1] == -1 and labels[0] == labels[3] != labels[2]
