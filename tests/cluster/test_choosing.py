"""Searches, votes and the gap statistic."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import metrics
from sklearn.cluster import KMeans

from arrstats import cluster, validity
from arrstats.cluster import Betula
from tests.cluster.data import blobs

X, TRUTH = blobs(1500, 3, 3, seed=1)
SPACE = {"max_leaves": ("int_log", 8, 200), "method": ("cat", ["kmeans", "ward"])}
OBJECTIVES = {
    "calinski_harabasz": lambda m: metrics.calinski_harabasz_score(X, m.labels_),
    "davies_bouldin": lambda m: metrics.davies_bouldin_score(X, m.labels_),
    "dbcv": lambda m: validity.dbcv(X, m.labels_),
    "ari": lambda m: metrics.adjusted_rand_score(TRUTH, m.labels_),
    "simplified_silhouette": lambda m: m.validity()["simplified_silhouette"],
    "medoid_silhouette": lambda m: m.validity()["medoid_silhouette"],
}


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_trials_are_fits(objective):
    y, sign = TRUTH if objective == "ari" else None, -1 if objective == "davies_bouldin" else 1
    result = cluster.tune(
        X, 4, space=SPACE, y=y, objective=objective, n_trials=6, multi_objective=True, seed=2
    )
    for trial in result.trials:
        model = Betula(4, seed=2, **trial.params).fit(X)
        assert_allclose(
            [trial.score, trial.n_leaves], [OBJECTIVES[objective](model), model.n_leaves_]
        )
    assert sign * result.best_score == max(sign * trial.score for trial in result.trials)
    costs = np.array([(-sign * t.score, t.n_leaves, t.time_s) for t in result.trials])
    front = [
        not any((other <= own).all() and (other < own).any() for other in costs) for own in costs
    ]
    assert [trial in result.pareto for trial in result.trials] == front


def test_shared_summaries_change_no_result():
    space = {
        "method": ("cat", ["kmeans", "vmf", "gmm", "gmm-toeplitz"]),
        "n_clusters": ("cat", [1, 2, 4]),
        "feature": ("cat", ["diagonal", "full"]),
    }
    result = cluster.tune(X, 3, space=space, n_trials=12, max_leaves=50)
    for trial in result.trials:
        labels = cluster.fit_predict(X, max_leaves=50, **trial.params)
        assert_allclose(
            trial.score, metrics.calinski_harabasz_score(X, labels) if labels.any() else np.nan
        )
    assert result.pareto == [] and result.best_params["n_clusters"] > 1


@pytest.mark.parametrize("sampler", ["random", "optuna"])
def test_a_seed_fixes_the_draws(sampler):
    def draws(seed, **options):
        return [
            t.params
            for t in cluster.tune(
                X[:30], 2, space=SPACE, n_trials=12, sampler=sampler, seed=seed, **options
            ).trials
        ]

    assert draws(0) == draws(0) != draws(1, multi_objective=True)


def test_draws_are_uniform_in_the_logarithm():
    trials = cluster.tune(
        X[:9], 2, space={"max_leaves": ("int_log", 10, 39)}, n_trials=900, method="ward"
    ).trials
    draws = np.array([trial.params["max_leaves"] for trial in trials])
    assert (draws.min(), draws.max()) == (10, 39) and abs((draws < 20).mean() - 0.5) < 0.05


def test_the_usual_space_and_sparse_rows():
    table = sparse.hstack([sparse.csr_array(X[:200]), sparse.csr_array((200, 90))])
    result = cluster.tune(
        table, 3, y=TRUTH[:200].astype(str), objective="ari", n_trials=3, normalize=False
    )
    assert result.best_score == 1 and set(result.best_params) == {"max_leaves", "feature"}
    assert validity.adjusted_rand(TRUTH[:200], cluster.consensus(table, 3, n_runs=2).labels) == 1


@pytest.mark.parametrize("vary", ["order", "both"])
def test_consensus_is_a_vote(vary):
    options, runs = {"method": "kmeans", "max_leaves": 30, "refine": 0}, []
    result = cluster.consensus(X, 5, vary=vary, seed=3, **options)
    for run in range(5):
        order = np.random.default_rng([3, run]).permutation(len(X))
        labels = (
            Betula(5, seed=3 + run * (vary == "both"), canonical_order=False, **options)
            .fit(X[order])
            .predict(X)
        )
        renamings = (np.array(names)[labels] for names in itertools.permutations(range(5)))
        runs.append(
            max(renamings, key=lambda renamed: (renamed == runs[0]).sum()) if runs else labels
        )
    votes = (np.array(runs)[..., None] == np.arange(5)).mean(0)
    assert_allclose(result.confidence, votes.max(1))
    assert_allclose(votes[np.arange(len(X)), result.labels], votes.max(1))
    assert 0.5 < result.mean_confidence < 1
    assert_array_equal(
        cluster.consensus(X, 5, vary=vary, seed=3, n_jobs=2, **options).labels, result.labels
    )


def test_seeds_vary_only_the_head():
    assert cluster.consensus(X, 7, vary="seed", method="ward", max_leaves=50).mean_confidence == 1
    assert cluster.consensus(X, 9, vary="seed", method="kmeans", n_init=1).mean_confidence < 1
    gappy = cluster.consensus(np.r_[X[:1] * np.nan, X], 3, nan_policy="omit", n_runs=2)
    assert gappy.labels[0] == -1 and np.isnan(gappy.confidence[0]) and gappy.mean_confidence == 1


def test_the_gap_of_raw_rows():
    def logs(x):
        return np.log([KMeans(k, n_init=3, random_state=0).fit(x).inertia_ for k in range(1, 6)])

    rng, curve = np.random.default_rng(1), cluster.gap_statistic(X, k_max=5)
    references = [logs(rng.uniform(X.min(0), X.max(0), X.shape)) for _ in range(4)]
    assert_allclose(curve.gaps, np.mean(references, 0) - logs(X), atol=0.06)
    assert curve.k == 3 and (curve.standard_errors < 0.05).all() and curve.standard_errors.all()
    assert cluster.gap_statistic(rng.normal(size=(900, 3))).k == 1
    assert cluster.gap_statistic(np.ones((9, 2))).k == 1
    assert cluster.gap_statistic(np.tile(X[:3], (50, 1))).k == 3


def test_threshold_estimates_name_broken_assumptions():
    rng, centres = np.random.default_rng(0), np.eye(3)[np.arange(900) % 3]

    def estimate(x, **options):
        return cluster.estimate_threshold(x, n_refs=4, **{"k_max": 5} | options)

    noise = rng.normal(size=(900, 3))
    good = estimate(20 * centres + noise)
    assert (good.n_clusters, good.assumptions) == (3, [])
    assert_allclose(
        [good.threshold, good.separation], [3**0.5, 20 * 2**0.5 / (2 * 3**0.5)], rtol=0.05
    )
    assert (
        "not alike"
        in estimate(90 * centres + noise * (1 + 2 * centres[:, :1]), k_max=3).assumptions[-1]
    )
    assert "not well apart" in estimate(3 * centres + noise / 1.2, k_max=3).assumptions[-1]
    assert "no clusters" in estimate(noise).assumptions[0]


@pytest.mark.thorough_on_jax
def test_choosing_on_each_route(xp):
    x, options = xp.asarray(X[:60]), {"method": "kmeans"}
    result = cluster.consensus(x, 3, n_runs=2, **options)
    assert type(result.labels) is type(x) and result.mean_confidence == 1
    score = cluster.tune(x, 3, space={}, n_trials=1, **options).best_score
    assert_allclose(score, metrics.calinski_harabasz_score(X[:60], TRUTH[:60]), rtol=1e-4)
    assert cluster.gap_statistic(x, k_max=3, n_refs=2).k == 3
    assert cluster.estimate_threshold(x, k_max=3, n_refs=2).n_clusters == 3


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cluster.tune(X, 3, objective="ari"), "no y"),
        (lambda: cluster.tune(X, 3, objective="ari", y=[1]), "a label for each"),
        (lambda: cluster.tune(X, 3, space={"rank": ("range", 1, 2)}), "int_log"),
        (lambda: cluster.tune(X, 3, space=SPACE, method="gmm"), "both searched and fixed"),
        (lambda: cluster.tune(X, 3, space={"leaves": ("cat", [1])}), "leaves"),
        (lambda: cluster.tune(X, 1, n_trials=1), "undefined"),
        (lambda: cluster.consensus(X, 3, method="hdbscan"), "density"),
        (lambda: cluster.consensus(X, 3, canonical_order=True), "canonical_order"),
        (lambda: cluster.gap_statistic(X, n_refs=1), "n_refs"),
        (lambda: cluster.gap_statistic(X, method="gmm"), "shape the leaves"),
    ],
)
def test_errors(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()
