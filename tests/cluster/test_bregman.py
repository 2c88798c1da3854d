"""`BregmanBetula`, against the divergences' definitions."""

import itertools
import pickle

import jax
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.special import kl_div, rel_entr, softmax
from sklearn.utils.estimator_checks import check_estimator

from arrstats import cluster
from arrstats.cluster import BregmanBetula
from arrstats.validity import adjusted_rand
from bench import head_cases as models
from tests.cluster.data import blobs, drawn
from tests.routes import Route

DEFINITIONS = {
    "kl": kl_div,
    "itakura-saito": lambda x, c: x / c - np.log(x / c) - 1,
    "logistic": lambda x, c: rel_entr(x, c) + rel_entr(1 - x, 1 - c),
    "euclidean": lambda x, c: (x - c) ** 2,
}
each_divergence = pytest.mark.parametrize("divergence", DEFINITIONS)
each_method = pytest.mark.parametrize("method", ["kmeans", "ward", "mixture"])
X, TRUTH = drawn(models.shares, 1500)


@each_divergence
def test_centres_are_lloyds_fixed_point(divergence):
    model = BregmanBetula(6, divergence, beta=3, max_leaves=100).fit(X)
    costs = DEFINITIONS[divergence](X[:, None], model.cluster_centers_).sum(axis=2)
    assert_array_equal(model.labels_, costs.argmin(axis=1))
    assert_allclose(model.cluster_centers_, [X[model.labels_ == c].mean(axis=0) for c in range(6)])
    assert_allclose(model.score(X), -costs.min(axis=1).sum())
    assert_allclose(model.predict_proba(X), softmax(-3 * costs, axis=1))
    assert model.n_leaves_ <= 100


@each_divergence
def test_ward_merges_greedily(divergence):
    x, groups = X[:25, :2], [[i] for i in range(25)]

    def information(rows):
        return DEFINITIONS[divergence](x[rows], x[rows].mean(axis=0)).sum()

    while len(groups) > 4:
        a, b = min(
            itertools.combinations(groups, 2),
            key=lambda g: information(g[0] + g[1]) - sum(map(information, g)),
        )
        groups = [g for g in groups if g not in (a, b)] + [a + b]
    labels = BregmanBetula(4, divergence, "ward").fit_predict(x)
    assert sorted(np.flatnonzero(labels == c).tolist() for c in range(4)) == sorted(
        map(sorted, groups)
    )


def test_a_mixture_of_counts_has_poissons_posterior():
    rng = np.random.default_rng(0)
    x = rng.poisson(np.array([[0.2, 3, 9], [2, 6, 9]])[(rng.random(20_000) < 0.2) * 1])
    model = BregmanBetula(2, method="mixture").fit(x)
    shares = model.predict_proba(x)
    assert_allclose(np.sort(shares.mean(axis=0)), [0.2, 0.8], atol=0.03)
    logs = stats.poisson.logpmf(x[:, None], model.cluster_centers_).sum(axis=2)
    odds = np.log(shares[:, 0] / shares[:, 1]) - (logs[:, 0] - logs[:, 1])
    assert_allclose(odds, np.log(shares[:, 0].sum() / shares[:, 1].sum()), atol=0.03)


@each_method
@pytest.mark.parametrize("unit", [1e-12, 1e12])
def test_spectra_of_any_scale(method, unit):
    truth = np.arange(6000) % 3
    x = unit * np.random.default_rng(0).gamma(9, 30.0 ** truth[:, None], (6000, 4))
    assert adjusted_rand(truth, cluster.fit_predict(x, 3, method="kmeans")) < 0.7
    assert (
        adjusted_rand(
            truth, BregmanBetula(3, "itakura-saito", method, max_leaves=100).fit_predict(x)
        )
        == 1
    )


@pytest.mark.parametrize("method", ["kmeans", "ward"])
def test_the_euclidean_divergence_is_betulas(method):
    x = blobs(900, 3, 4, 2, seed=1)[0] + 1e9
    assert (
        adjusted_rand(
            BregmanBetula(4, "euclidean", method).fit_predict(x),
            cluster.fit_predict(x, 4, method=method),
        )
        == 1
    )


@each_method
@pytest.mark.parametrize("library", ["strict", pytest.param("cupy", marks=pytest.mark.gpu)])
def test_other_arrays(library, method):
    with (xp := Route(library, np.float32)).active():
        labels = (
            BregmanBetula(6, "logistic", method, 20, max_leaves=60).fit(xp.asarray(X[:400])).labels_
        )
        assert adjusted_rand(TRUTH[:400], xp.on_host(labels)) > 0.9


@each_method
def test_saving_and_jit(method, tmp_path):
    model = BregmanBetula(6, method=method, max_leaves=100).fit(X)
    model.save(tmp_path / "model")
    for loaded in BregmanBetula.load(tmp_path / "model"), pickle.loads(pickle.dumps(model)):
        assert_array_equal(loaded.predict(X), model.labels_)
    assert_array_equal(jax.jit(loaded.predict)(X), model.labels_)


@pytest.mark.parametrize(
    ("divergence", "value", "rule"),
    [
        ("kl", -1, "not negative"),
        ("itakura-saito", 0, "positive values"),
        ("logistic", 1.5, "from 0 to 1"),
    ],
)
def test_values_outside_the_domain(divergence, value, rule):
    with pytest.raises(ValueError, match=f"divergence='{divergence}' needs .*{rule}. Row 1 is"):
        BregmanBetula(2, divergence).fit([[0.5, 0.5], [0.5, value]])


@each_method
@pytest.mark.parametrize("divergence", ["kl", "logistic"])
def test_the_ends_of_the_domain(divergence, method):
    x = np.tile([[0, 0, 1], [0, 1, 1], [1, 0, 0]], (50, 1))
    assert (
        adjusted_rand(
            np.arange(150) % 3, BregmanBetula(3, divergence, method, beta=9).fit_predict(x)
        )
        == 1
    )


@pytest.mark.filterwarnings("ignore")
def test_scikit_learns_checks():
    results = check_estimator(BregmanBetula(3, "euclidean"), on_fail=None)
    failed = {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    assert not {name: error for name, error in failed.items() if "weight_equivalence" not in name}
