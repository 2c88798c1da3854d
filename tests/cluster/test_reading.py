"""Scores and picks of rows, and reports, against brute force."""

import json
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats
from scipy.spatial.distance import cdist
from sklearn import metrics
from sklearn.exceptions import NotFittedError
from sklearn.metrics.pairwise import cosine_similarity

from arrstats import cluster
from arrstats.cluster import Betula
from tests.cluster.data import blobs

X, TRUTH = blobs(3000, 3, 3, seed=1)


@pytest.fixture(scope="module")
def model():
    return Betula(3, "full", "kmeans", max_leaves=200).fit(X)


def sheared(seed):
    rng, scales, parts = np.random.default_rng(seed), [5, 3, 1, 0.3, 0.2, 0.1], []
    for centre in 40 * np.eye(6)[:3]:
        white = rng.normal(size=(5050, 6))
        white[:50, -1] = rng.choice([-8, 8], 50)
        parts.append(centre + white * scales @ stats.ortho_group.rvs(6, random_state=rng))
    return np.concat(parts), np.tile(np.arange(5050) < 50, 3)


def test_the_default_score_sees_outliers_on_a_thin_axis():
    scores = [
        metrics.roc_auc_score(odd, Betula(3).fit(x).outlier_scores(x))
        for x, odd in map(sheared, range(3))
    ]
    assert min(scores) >= 0.97


@pytest.mark.parametrize("feature", ["full", "fd"])
def test_outlier_scores(feature):
    model = Betula(3, feature, "kmeans", max_leaves=200).fit(
        x := X @ [[1, 0.5, 0], [0, 1, 0.5], [0, 0, 1]] + 50 * TRUTH[:, None] + 1e6
    )
    for label in range(3):
        own = x[model.labels_ == label]
        centre, inverse = own.mean(0, keepdims=True), np.linalg.inv(np.cov(own.T, bias=True))
        radial, whitened = (
            cdist(own, centre)[:, 0],
            cdist(own, centre, "mahalanobis", VI=inverse)[:, 0],
        )
        assert_allclose(
            model.outlier_scores(own, "radius"), radial / own.var(0).sum() ** 0.5, rtol=1e-6
        )
        assert_allclose(
            model.outlier_scores(x)[model.labels_ == label], whitened / 3**0.5, rtol=1e-4
        )


def test_scores_on_each_route(xp, model):
    for function, options in (
        (model.outlier_scores, {}),
        (model.outlier_scores, {"metric": "radius"}),
        (model.assignment_confidence, {}),
    ):
        assert_allclose(
            xp.score(function, X[:300], **options), function(X[:300], **options), rtol=1e-4
        )


@pytest.mark.thorough_on_jax
def test_a_model_is_read_on_each_route(xp):
    x = xp.asarray(X[:60])
    ours, plain = Betula(3, method="kmeans").fit(x), Betula(3, method="kmeans").fit(X[:60])

    def readings(m, x, host):
        arrays = [
            m.find_outliers(x, 5),
            m.export_coreset().weights,
            m.representatives(x, int(m.labels_[0]), "diverse"),
            m.sample_representatives(x)[int(m.labels_[0])],
        ]
        assert all(type(a) is type(x) for a in arrays)
        numbers = [
            *m.validity().values(),
            m.diagnostics()["mean_cluster_radius"],
            m.summary_mmd(x[:20, :]),
            m.export_coreset(k=3).reference_cost,
            m.export_coreset().cost(x[:2, :]),
            m.mapper().n_nodes,
            m.reachability().reachability[1:].sum(),
            len(m.near_duplicate_pairs(x, 0.99, neighbors=2)),
            len(m.find_near_duplicates(x, 1)),
            m.tree_report()["fill"],
            m.cluster_profile(int(m.labels_[0]))["radius"],
            sum(m.snapshot()["radii"]),
        ]
        return np.concat([*map(host, arrays), numbers])

    assert_allclose(readings(ours, x, xp.on_host), readings(plain, X[:60], np.asarray), rtol=1e-3)
    assert ours.summary_w2(plain) < 1e-5


def test_degenerate_clusters_give_finite_scores():
    x = np.r_[np.c_[X[:900, :2], np.full(900, 0.1)], np.full((50, 3), 99.1)]
    model = Betula(4, method="kmeans").fit(x)
    for metric in "radius", "mahalanobis":
        scores = model.outlier_scores(x, metric)
        assert scores.max() < 5 and scores[-1] < 1e-6
        assert model.outlier_scores(x[-1:] + 20, metric) > 5
    assert model.outlier_scores(x[:1] + np.array([0, 0, 0.01])) > 100
    assert (Betula(1).fit(np.full((9, 2), 0.1)).outlier_scores([[0.1, 0.1]]) == 0).all()
    units = Betula(1).fit(X * [1e-9, 1, 1e9]).outlier_scores(X * [1e-9, 1, 1e9])
    assert np.corrcoef(units, Betula(1).fit(X).outlier_scores(X))[0, 1] > 0.8


def test_noise_and_gaps():
    model = Betula(method="hdbscan", nan_policy="omit", max_leaves=300).fit(X)
    x = np.r_[[[np.nan, 0, 0], [1e3, 0, 0]], X[:5]]
    assert_array_equal(model.outlier_scores(x)[:2], [np.nan, np.inf])
    assert model.find_outliers(x)[0] == 1 and len(model.find_outliers(x)) == 6
    assert 0 not in model.active_learning_batch(x) and model.summary_mmd(x) == model.summary_mmd(
        x[1:]
    )
    nothing = Betula(method="hdbscan", min_cluster_size=1e6).fit(X[:50])
    assert (nothing.outlier_scores(X) == np.inf).all() and not nothing.assignment_confidence(
        X
    ).any()
    assert nothing.sample_representatives(X) == {} and nothing.diagnostics()["n_clusters"] == 0
    assert np.isnan(list(nothing.validity().values())).all()


def test_picks(model):
    scores, confidence = model.outlier_scores(X), model.predict_proba(X).max(1)
    assert_array_equal(model.assignment_confidence(X), confidence)
    assert_array_equal(model.find_outliers(X, 7), np.argsort(-scores)[:7])
    assert_array_equal(model.active_learning_batch(X, 7, "outlier"), np.argsort(-scores)[:7])
    assert_array_equal(model.active_learning_batch(X, 9999), np.argsort(confidence, stable=True))
    for label, central in model.sample_representatives(X, 4).items():
        own = np.flatnonzero(model.labels_ == label)
        order = own[np.argsort(cdist(X[own], model.cluster_centers_)[:, label])]
        diverse = [order[0]]
        while len(diverse) < 4:
            diverse.append(own[cdist(X[own], X[diverse]).min(1).argmax()])
        desired = {
            "medoid": order,
            "boundary": order[::-1],
            "outlier": own[np.argsort(-scores[own])],
            "diverse": diverse,
        }
        assert_array_equal(central, order[:4])
        for method, places in desired.items():
            assert_array_equal(model.representatives(X, label, method, 4), places[:4])
        assert len(model.representatives(X[model.labels_ != label], label)) == 0


def test_near_duplicate_groups():
    x = np.r_[X[:500], X[[3, 3, 70]] + 1e-4]
    model = Betula(3, threshold=1e-6).fit(x)
    assert sorted(g.tolist() for g in model.find_near_duplicates(x, 1e-3)) == [
        [3, 500, 501],
        [70, 502],
    ]
    assert model.find_near_duplicates(X[500:], 1e-3) == []


def test_near_duplicate_pairs():
    model, found = Betula(3, max_leaves=60).fit(x := X[:500]), []
    cosines, homes = np.triu(cosine_similarity(x), 1), model.assign_microclusters(x)
    for neighbors in 0, 2, 99:
        pairs = model.near_duplicate_pairs(x, 0.999, neighbors=neighbors)
        i, j = pairs[:, 1:].T.astype(int)
        assert_allclose(pairs[:, 0], cosines[i, j])
        assert (np.diff(pairs[:, 0]) <= 0).all() and len(set(zip(i, j, strict=True))) == len(i)
        found.append(len(i))
    assert ((cosines >= 0.999) & (homes == homes[:, None])).sum() == found[0] < found[1] < found[2]
    assert found[2] == (cosines >= 0.999).sum()
    assert len(model.near_duplicate_pairs(np.r_[x, x], 1)) == 500
    assert (
        len(Betula(1, max_leaves=1).fit(X[:1500]).near_duplicate_pairs(X[:1500], -1))
        == 1500 * 1499 // 2
    )


def test_reports(model):
    radii, sizes = model.microcluster_radii_, np.bincount(model.labels_)
    summary, diagnostics, profile, snapshot = reports = (
        model.summary(),
        model.diagnostics(),
        model.cluster_profile(1),
        model.snapshot(),
    )
    assert json.loads(json.dumps(reports)) == list(reports)
    assert_allclose(
        list(summary.values()),
        [3000, len(radii), radii.mean(), 3, sizes.max(), model.cluster_radii_.mean()],
    )
    assert_allclose(
        [diagnostics[f"microcluster_radius_p{q}"] for q in (50, 90, 99)],
        np.percentile(radii, [50, 90, 99]),
    )
    assert [diagnostics[f"cluster_mass_{name}"] for name in ("min", "median", "max")] == sorted(
        sizes
    )
    assert profile["center"] == snapshot["centers"][1] == model.cluster_centers_[1].tolist()
    apart = np.sort(cdist(model.cluster_centers_, model.cluster_centers_)[1])[1:]
    assert_allclose([other["distance"] for other in profile["nearest_clusters"]], apart)
    later = (
        Betula(3, method="kmeans")
        .fit(X + np.array([0.3, 0.4, 0]), sample_weight=np.full(3000, 2))
        .snapshot()
    )
    for match in Betula.compare_snapshots(snapshot, later)["matches"]:
        assert_allclose([match["centroid_shift"], match["mass_ratio"]], [0.5, 2])
        assert_allclose(match["centroid_shift_radii"], 0.5 / later["radii"][match["after"]])


def test_reports_follow_a_stream_and_cannot_be_spoilt():
    model = Betula(3, method="kmeans").partial_fit(X[:100])
    model.cluster_sizes_[:] = model.microcluster_labels_[:] = 0
    assert sum(model.snapshot()["sizes"]) == 100
    assert sum(pickle.loads(pickle.dumps(model)).partial_fit(X).snapshot()["sizes"]) == 3100


def test_tree_report(model):
    report, weights = model.tree_report(X, n_refs=3), model.microcluster_weights_
    assert report["diagnosis"] == [] and report["fill"] == len(weights) / 200
    assert_allclose(
        list(report["leaf_mass_quantiles"].values()), np.percentile(weights, [50, 90, 99, 100])
    )
    assert_allclose(
        report["suggested_threshold"], cluster.estimate_threshold(X, n_refs=3).threshold
    )
    collapsed = (
        Betula(2, threshold=1e4).fit(x := np.r_[X, X[:9] + 1e3]).tree_report(x[:3000], n_refs=3)
    )
    assert (
        "One leaf holds 100%" in collapsed["diagnosis"][0] and "wider" in collapsed["diagnosis"][1]
    )


def test_validity(model):
    assert_allclose(
        model.validity()["calinski_harabasz"], metrics.calinski_harabasz_score(X, model.labels_)
    )
    radii, centres = model.cluster_radii_, model.cluster_centers_
    overlaps = (radii + radii[:, None]) / (cdist(centres, centres) + np.diag([np.inf] * 3))
    assert_allclose(model.validity()["davies_bouldin"], overlaps.max(1).mean())
    leaves, own = model.microcluster_centers_, model.microcluster_labels_[:, None] == np.arange(3)
    for name, points in (
        ("simplified", centres),
        ("medoid", leaves[cdist(centres, leaves).argmin(1)]),
    ):
        squares = cdist(leaves, points, "sqeuclidean") + model.microcluster_radii_[:, None] ** 2
        scores = 1 - squares[own] / np.where(own, np.inf, squares).min(1)
        assert_allclose(
            model.validity()[f"{name}_silhouette"],
            np.average(scores, weights=model.microcluster_weights_),
        )


@pytest.mark.parametrize(
    "options",
    [{"method": "kmeans"}, {"method": "ward"}, {"projection": "svd", "projection_dim": 4}],
    ids=str,
)
def test_sparse_rows_are_read_as_dense_ones(options):
    x = np.zeros((200, 100))
    x[:, :3] = X[:200]
    models = [Betula(3, **options).fit(table) for table in (x, sparse.csr_array(x))]

    def readings(m, table):
        label = int(m.labels_[0])
        arrays = (
            m.outlier_scores(table, "radius"),
            m.outlier_scores(table, "mahalanobis"),
            m.representatives(table, label, "diverse"),
            m.near_duplicate_pairs(table, 0.99, neighbors=2)[:, 0],
            list(m.validity().values()),
            [m.summary_mmd(table[:50]), m.mapper().n_nodes, m.export_coreset(k=3).reference_cost],
            [m.reachability().reachability[1:].sum(), len(m.find_near_duplicates(table, 1))],
        )
        return np.concat(arrays)

    assert_allclose(readings(models[1], sparse.csr_array(x)), readings(models[0], x), rtol=1e-6)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: m.outlier_scores(X, "cosine"), "metric must be"),
        (lambda m: m.outlier_scores(X[:, :2]), "features"),
        (lambda m: m.representatives(X, 3), "cluster_id must be below 3"),
        (lambda m: m.cluster_profile(-1), "cluster_id"),
        (lambda m: m.near_duplicate_pairs(X, 2), "threshold"),
        (lambda m: m.summary_mmd(X[[0, 0]]), "Pass a bandwidth"),
        (lambda m: m.summary_w2(Betula(1).fit([[0]])), "same features"),
        (lambda m: m.export_coreset().summary_epsilon(1), "Pass k or size"),
        (lambda m: m.mapper(gain=1), "gain"),
        (lambda m: m.mapper(coordinate=3), "coordinate"),
        (lambda m: m.mapper(resolution=10**9), "resolution"),
        (
            lambda m: m.compare_snapshots(m.snapshot(), m.snapshot() | {"centers": []}),
            "one or more",
        ),
    ],
)
def test_errors(model, call, message):
    with pytest.raises(ValueError, match=message):
        call(model)


def test_reading_needs_a_fit():
    with pytest.raises(NotFittedError):
        Betula().summary()
