"""Each head against an outside implementation, and on data that defeats betula-cluster's."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.cluster import hierarchy
from scipy.special import softmax
from sklearn import datasets
from sklearn.cluster import HDBSCAN, KMeans
from sklearn.mixture import GaussianMixture

from arrstats import cluster
from arrstats.cluster import Betula
from arrstats.cluster._heads import HEADS
from arrstats.cluster._heads._linkage import merges
from arrstats.cluster._input import all_rows
from arrstats.cluster._summary import as_leaves
from arrstats.validity import adjusted_rand
from bench import head_cases as models
from tests.cluster.data import blobs, drawn, for_head, median_rand

each_head = pytest.mark.parametrize("method", HEADS)
each_mixture = pytest.mark.parametrize("method", ["gmm", "gmm-full"])
central = pytest.mark.parametrize("method", ["kmeans", "gmm"])


def digits(seed):
    return datasets.load_digits(return_X_y=True)


def moons(seed):
    return datasets.make_moons(20_000, noise=0.08, random_state=seed)


def dense_core(seed):
    rng, axes = np.random.default_rng(seed), np.eye(50)
    wide = [12 * axes[j] + rng.normal(size=(2000, 50)) for j in range(5)]
    tight = [step * axes[0] + 0.05 * rng.normal(size=(20_000, 50)) for step in (0, 2)]
    return np.concat(wide + tight), np.repeat(range(7), [2000] * 5 + [20_000] * 2)


@central
@pytest.mark.parametrize("canonical_order", [True, False])
def test_a_dense_core_does_not_collapse(method, canonical_order):
    assert (
        median_rand(dense_core, n_clusters=7, method=method, canonical_order=canonical_order) > 0.98
    )


def test_order_and_shards_do_not_matter():
    x, truth = blobs(50_000, 10, 20, 5)
    labels, order = cluster.fit_predict(x, 20, method="kmeans"), np.argsort(x[:, 0])
    assert adjusted_rand(truth, labels) > 0.733 - 0.02
    assert_array_equal(cluster.fit_predict(x[order], 20, method="kmeans"), labels[order])
    assert adjusted_rand(cluster.fit_predict(x, 20, method="kmeans", n_shards=8), labels) > 0.98
    grouped = np.argsort(truth, stable=True)
    in_turn = cluster.fit_predict(x[grouped], 20, method="kmeans", canonical_order=False)
    assert adjusted_rand(truth[grouped], in_turn) > 0.733 - 0.02


def test_a_small_table_is_not_summarised():
    x, truth = digits(0)
    model = Betula(10, method="ward").fit(x)
    assert_array_equal(model.microcluster_centers_[model.assign_microclusters(x)], x)
    assert adjusted_rand(truth, model.labels_) > 0.794 - 0.02 and model.n_rebuilds_ == 0


@central
def test_many_noisy_features(method):
    def make(seed):
        rng = np.random.default_rng(seed)
        truth = rng.integers(10, size=20_000)
        return 0.17 * rng.normal(size=(10, 256))[truth] + rng.normal(size=(20_000, 256)), truth

    assert median_rand(make, n_clusters=10, method=method) > 0.672 - 0.02


@pytest.mark.parametrize("seed", range(3))
def test_density_follows_shapes_and_ends(seed):
    x, truth = moons(seed)
    model = Betula(method="hdbscan", seed=seed).fit(x)
    assert adjusted_rand(truth, model.labels_) > 0.996 - 0.02
    assert model.predict([[1000, 1000]]) == -1


@each_head
def test_probabilities_follow_the_labels(method):
    x = for_head(method, moons(0)[0][:5000])
    model = Betula(2, method=method, max_leaves=500 if method == "scale-space" else 2000).fit(x)
    shares, kept = model.predict_proba(x), model.labels_ >= 0
    assert_allclose(shares.sum(axis=1), 1)
    assert_array_equal(shares.argmax(axis=1)[kept], model.labels_[kept])


@pytest.mark.parametrize("method", [name for name in HEADS if name != "hyperbolic"])
@pytest.mark.parametrize("unit", [1e-9, 1e40])
def test_units_do_not_matter(method, unit):
    x, truth = drawn(models.signals, 900) if "toeplitz" in method else blobs(5000, 4, 3)
    if method == "dc-center":  # which by its definition gives clusters to the sparsest rows
        x, truth = blobs(5000, 4, 3, 0.5)
    assert adjusted_rand(truth, cluster.fit_predict(x * unit, 3, method=method)) > 0.97


def test_where_betula_holds():
    x, truth = blobs(200_000, 4, 5)
    shifted = (x + 1e6).astype(np.float32)
    desired = adjusted_rand(
        truth, KMeans(5, n_init=3, random_state=0).fit_predict(shifted - shifted[0])
    )
    assert adjusted_rand(truth, cluster.fit_predict(shifted, 5, method="kmeans")) > desired - 0.002
    assert median_rand(digits, n_clusters=10, method="gmm-full") > 0.754 - 0.02
    sizes = [50_000, 5000, 500, 100, 50]
    assert (
        median_rand(lambda seed: datasets.make_blobs(sizes, 10, random_state=seed), n_clusters=5)
        > 0.98
    )


INERTIA_CASES = {
    "digits": lambda: (digits(0)[0], 10),
    "blobs": lambda: (blobs(30_000, 10, 20, 3)[0], 20),
    "sheared": lambda: (blobs(30_000, 2, 6)[0] @ [[0.6, -0.6], [-0.4, 0.8]], 6),
    "moons": lambda: (moons(0)[0], 8),
    "unequal": lambda: (datasets.make_blobs([20_000, 2000, 200, 50], 10, random_state=0)[0], 4),
}


@pytest.mark.parametrize("case", INERTIA_CASES)
def test_inertia_is_that_of_ten_restarts(case):
    x, k = INERTIA_CASES[case]()
    ours = [-Betula(k, method="kmeans", seed=seed).fit(x).score(x) for seed in range(3)]
    assert np.median(ours) < 1.01 * KMeans(k, n_init=10, random_state=0).fit(x).inertia_


@pytest.mark.parametrize(
    "method",
    [
        "spherical-kmeans",
        "vmf",
        "watson",
        "hyperbolic",
        "mppca",
        "mfa",
        "gmm-toeplitz",
        "gmm-toeplitz-full",
        "gmm-toeplitz-gs",
    ],
)
def test_automatic_number_of_clusters_of_a_heads_own_model(method):
    x, truth = drawn(lambda n, rng: models.MODELS[method](n, rng, 24), 1200)
    k = truth.max() + 1
    assert Betula(0, method=method, auto_k_max=k + 2).fit(x).n_clusters_ == k


@pytest.mark.parametrize(
    "method",
    ["kmeans", "xmeans", "kmedoids", "fuzzy-cmeans", "gmm", "gmm-full", "ward", "spectral"],
)
def test_automatic_number_of_clusters(method):
    x = blobs(8000, 6, 5, seed=1)[0]
    assert Betula(0, method=method, max_leaves=300, auto_k_max=8).fit(x).n_clusters_ == 5
    with pytest.warns(UserWarning, match="most that was tried, 3"):
        Betula(0, method=method, max_leaves=300, auto_k_max=3).fit(x)


def test_refine_is_lloyds_on_the_rows():
    x = blobs(5000, 5, 4, 5)[0]
    start, end = (Betula(6, method="kmeans", max_leaves=30, refine=r).fit(x) for r in (0, 3))
    desired = KMeans(6, init=start.cluster_centers_, n_init=1, max_iter=3, tol=0).fit(x)
    assert_allclose(end.cluster_centers_, desired.cluster_centers_)
    assert_array_equal(end.labels_, desired.labels_)


@central
def test_more_steps_never_score_worse(method):
    x = blobs(1500, 3, 6, 4)[0]
    scores = [Betula(6, method=method, max_iter=m, n_init=1).fit(x).score(x) for m in (20, 30, 90)]
    assert scores == sorted(scores)


@each_mixture
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_step_of_em_equals_scikit_learns(method):
    x, full = blobs(500, 3, 3, 4)[0], method == "gmm-full"
    variances = np.arange(1.0, 10).reshape(3, 3) + 5
    kind = HEADS[method].model
    start = kind(np.array([0.2, 0.3, 0.5]), x[:3], kind.from_variances(variances), np.full(3, 1e-6))
    model, rows = start, all_rows(x, np.ones(500), np.zeros(3))
    for _ in range(5):
        model = model.sweep(rows)[0]
    given = {
        "weights_init": start[0],
        "means_init": start[1],
        "precisions_init": kind.from_variances(1 / variances),
    }
    desired = GaussianMixture(
        3, covariance_type="full" if full else "diag", max_iter=5, tol=0, **given
    ).fit(x)
    assert_allclose(model.covariances, desired.covariances_, rtol=1e-9)
    assert_allclose(model.score(rows), desired.score(x))
    assert_allclose(softmax(model.logits(rows), axis=0).T, desired.predict_proba(x), atol=1e-12)


@each_mixture
@pytest.mark.parametrize("feature", ["full", "fd"])
def test_a_leaf_answers_for_the_mean_density_of_its_rows(method, feature):
    x = blobs(3000, 2, 2, 3)[0] @ [[1, 0.8], [0, 0.5]]
    before, model = (Betula(2, feature, method, max_leaves=12, leaf_refit=r).fit(x) for r in (0, 1))
    own, fitted = before.assign_microclusters(x), model._model()[1]
    densities = [
        stats.multivariate_normal(*c)
        for c in zip(model.cluster_centers_, fitted.covariances, strict=True)
    ]
    logs = np.stack([d.logpdf(x) for d in densities], axis=1) + np.log(fitted.proportions)
    desired = softmax([logs[own == j].mean(axis=0) for j in np.unique(own)], axis=1)
    assert_allclose(model.microcluster_proba_, desired, atol=1e-9)


@pytest.mark.parametrize("feature", ["diagonal", "full", "fd"])
def test_full_covariances_follow_slanted_clusters(feature):
    x, truth = datasets.make_blobs(9000, random_state=170)
    x = x @ [[0.6, -0.63], [-0.41, 0.85]]
    assert adjusted_rand(truth, cluster.fit_predict(x, 3, method="kmeans")) < 0.7
    assert (
        adjusted_rand(truth, cluster.fit_predict(x, 3, feature, "gmm-full", max_leaves=200)) > 0.98
    )


def test_ward_equals_scipys_on_repeated_rows():
    means, weights = blobs(150, 3, 4)[0], np.arange(150) % 3 + 1
    desired = hierarchy.linkage(np.repeat(means, weights, axis=0), "ward")
    assert_allclose(np.sqrt(2 * merges(as_leaves(means, 1.0 * weights))[1]), desired[-149:, 2])
    labels = Betula(7, method="ward").fit(means, sample_weight=weights).labels_
    assert (
        adjusted_rand(np.repeat(labels, weights), hierarchy.fcluster(desired, 7, "maxclust")) == 1
    )


@pytest.mark.parametrize(("min_samples", "least"), [(1, 12), (5, 30), (40, 40)])
def test_hdbscan_equals_scikit_learns_on_single_rows(min_samples, least):
    x = np.r_[blobs(700, 2, 5, 0.7)[0], np.random.default_rng(0).uniform(-12, 12, (100, 2))]
    model = Betula(method="hdbscan", min_samples=min_samples, min_cluster_size=least).fit(x)
    desired = HDBSCAN(least, min_samples, copy=True).fit_predict(x)
    # Edges of one length, which core distances make, may be taken in either order.
    assert adjusted_rand(desired, model.labels_) > (0.99 if min_samples > 1 else 1 - 1e-12)
    assert model.cluster_sizes_.min() >= least


@central
def test_refining_on_a_sample_keeps_a_cluster_that_is_not_in_it(method):
    x = blobs(400_000, 8, 4, 5)[0]
    x[:3] += 2000
    labels = cluster.fit_predict(x, 5, method=method)
    assert (labels == labels[0]).nonzero()[0].tolist() == [0, 1, 2]


def test_faded_rows_are_no_evidence_for_more_clusters():
    model, x = Betula(0, decay=0.7, max_leaves=500, auto_k_max=6), blobs(60_000, 2, 2, 0.5)[0]
    for chunk in np.split(x, 600):
        model.partial_fit(chunk)
    assert model.n_clusters_ == 2


@pytest.mark.parametrize("unit", [1e-30, 1e30])
def test_many_features_beyond_the_range_of_float32(unit):
    x, truth = blobs(9000, 30, 4)
    model = Betula(method="hdbscan", max_leaves=400).fit(x * unit)
    assert adjusted_rand(truth, model.labels_) > 0.99 and model.microcluster_radii_.max() < 7 * unit


def test_heaps_of_copies_are_dense():
    x = np.random.default_rng(0).integers(2, size=(5000, 2))
    assert adjusted_rand(x @ [1, 2], cluster.fit_predict(x, method="hdbscan")) == 1


def test_a_mixture_does_not_stay_in_a_local_optimum_of_k_means():
    x, truth = blobs(100_000, 54, 12, 14, seed=2)
    desired = adjusted_rand(truth, cluster.fit_predict(x, 12, method="kmeans", seed=2))
    assert adjusted_rand(truth, cluster.fit_predict(x, 12, seed=2)) > desired - 0.02


@pytest.mark.parametrize("method", ["spectral", "mfa", "mppca"])
@pytest.mark.parametrize("spike", [1e12, 1e15, 1e30])
def test_a_spike_leaves_probabilities_that_follow_the_labels(method, spike):
    x = np.r_[blobs(600, 4, 3)[0], [[spike] * 4]]
    model = Betula(3, method=method, max_leaves=100).fit(x)
    assert_array_equal(model.predict_proba(x).argmax(axis=1), model.labels_)
