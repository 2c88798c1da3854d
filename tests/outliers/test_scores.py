"""Each score against an outside implementation or its definition."""

import itertools

import jax
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.spatial.distance import cdist
from sklearn.covariance import EllipticEnvelope
from sklearn.ensemble import IsolationForest
from sklearn.neighbors import LocalOutlierFactor

from arrstats import outliers


def planted(n, p, share=0.05, seed=0):
    """Correlated rows, of which the first are outliers. float32 holds the values."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, p)) @ (np.eye(p) + 0.3 * np.eye(p, k=1))
    x[: int(share * n)] = 2 * x[: int(share * n)] + 9
    return x.astype(np.float32).astype(float)


def lof_by_definition(x, k, metric="euclidean"):
    matrix = cdist(x, x, metric)
    radii = np.sort(cdist(x, np.unique(x, axis=0), metric))[:, : k + 1].max(axis=1)
    near = (matrix <= radii[:, None]) & ~np.eye(len(x), dtype=bool)
    densities = near.sum(axis=1) / (np.maximum(matrix, radii) * near).sum(axis=1)
    return near @ densities / near.sum(axis=1) / densities


def hbos_by_definition(x, bins):
    total = 0
    for column in x.T:
        counts, edges = np.histogram(column, bins)
        total += np.log(counts.max() / counts[np.digitize(column, edges[1:-1])])
    return total


@pytest.mark.parametrize("shape", [(25, 1), (3000, 2), (2000, 5), (1000, 12), (600, 200)], ids=str)
def test_lof_equals_scikit_learn(shape):
    x = planted(*shape) + np.random.default_rng(0).normal(size=shape) / 1e3
    desired = -LocalOutlierFactor(algorithm="kd_tree").fit(x).negative_outlier_factor_
    assert_allclose(outliers.lof(x), desired, rtol=1e-8)  # it adds 1e-10 to each mean distance


def test_lof_with_copies_and_ties(xp):
    x = np.round(planted(200, 2) * 2)
    assert_allclose(xp.score(outliers.lof, x, k=3), lof_by_definition(x, 3), rtol=xp.rtol)


def test_lof_of_a_row_beside_a_heap_of_copies():
    scores = outliers.lof(np.r_[np.full(6, 5.0), 5.125, 5.375, 5.75, 40][:, None], k=3)
    assert_allclose(scores[-1], 48.86013802325859, rtol=1e-9)
    assert (scores[:-1] > 0.98).all() and (scores[:-1] < 1.07).all()


@pytest.mark.parametrize("p", [3, 60])
@pytest.mark.parametrize("place", [np.asarray, jax.numpy.asarray])
def test_lof_where_nearly_all_distances_tie(p, place):
    x = np.random.default_rng(0).integers(2 if p > 3 else 7, size=(300, p)) * 1.0
    x[:150] = np.eye(p)[np.arange(150) % p]
    with jax.enable_x64():
        assert_allclose(outliers.lof(place(x * 0.1), 4), lof_by_definition(x, 4), rtol=1e-9)


def test_lof_of_few_rows_and_other_metrics():
    x = planted(60, 3)
    assert_allclose(outliers.lof(x[:6]), lof_by_definition(x[:6], 5))
    assert_array_equal(outliers.lof(np.ones((4, 2))), 1)
    assert_array_equal(outliers.lof([3.0]), [1])
    assert_allclose(outliers.lof(np.r_[x, [[1e200] * 3]]), np.r_[outliers.lof(x), np.inf])
    for metric, in_scipy in ("manhattan", "cityblock"), ("cosine", "cosine"):
        assert_allclose(outliers.lof(x, 5, metric=metric), lof_by_definition(x, 5, in_scipy))


@pytest.mark.parametrize("scale", [1e-40, 1e40])
def test_lof_beyond_the_range_of_float32(scale):
    x = planted(300, 20)
    assert_allclose(outliers.lof(x * scale + scale * 1e4), outliers.lof(x), rtol=1e-9)


@pytest.mark.parametrize("shape", [(40, 2), (1000, 6)], ids=str)
def test_isolation_forest_converges_to_scikit_learn(shape):
    x = np.c_[planted(*shape), np.ones(shape[0])]
    desired = -IsolationForest(n_estimators=600, random_state=0).fit(x).score_samples(x)
    errors = outliers.isolation_forest(x, n_trees=5000) - desired
    assert abs(errors).max() < 0.025 and abs(errors.mean()) < 0.003


def test_isolation_forest_on_every_route(xp):
    x, options = planted(100, 3), {"n_trees": 7, "max_samples": 50, "seed": 3}
    actual = xp.score(outliers.isolation_forest, x, **options)
    assert_allclose(actual, outliers.isolation_forest(x, **options), rtol=xp.rtol)


def test_isolation_forest_edge_cases():
    assert_allclose(outliers.isolation_forest(np.ones((300, 2))), 0.5)
    assert_array_equal(outliers.isolation_forest([1.0]), [0.5])
    assert_array_equal(outliers.isolation_forest([1.0, np.nextafter(1, 2)]), 0.5)
    x = planted(50, 2)
    assert (outliers.isolation_forest(x) != outliers.isolation_forest(x, seed=1)).all()


def reweighted(x, support):
    """Scores from the rows of the raw estimate."""
    (n, p), rows = x.shape, support
    for share in len(support) / n, 0.975:
        factor = share / stats.chi2.cdf(stats.chi2.ppf(share, p), p + 2)
        precision = np.linalg.inv(np.atleast_2d(np.cov(rows.T, ddof=0)) * factor)
        scores = cdist(x, rows.mean(axis=0)[None], "mahalanobis", VI=precision)[:, 0] ** 2
        rows = x[scores < stats.chi2.ppf(0.975, p)]
    return scores


def test_elliptic_envelope_finds_the_least_determinant(xp):
    x = planted(13, 2, 0.25)
    subsets = (x[list(rows)] for rows in itertools.combinations(range(13), 8))
    best = min(subsets, key=lambda rows: np.linalg.det(np.cov(rows.T)))
    assert_allclose(xp.score(outliers.elliptic_envelope, x), reweighted(x, best), rtol=xp.rtol)


@pytest.mark.parametrize("shape", [(200, 1), (400, 3), (2500, 4)], ids=str)
def test_elliptic_envelope_agrees_with_scikit_learn(shape):
    x = planted(*shape, share=0.3)
    desired = EllipticEnvelope(random_state=0).fit(x).mahalanobis(x)
    # Both search at random, and may keep a few different rows.
    assert np.median(abs(outliers.elliptic_envelope(x) / desired - 1)) < 0.01


def test_elliptic_envelope_with_many_features_and_wild_rows():
    x = planted(1700, 40, 0.35)
    x[0] = 1e200
    scores = outliers.elliptic_envelope(x)
    assert scores[:595].min() > scores[595:].max()
    assert_allclose(np.median(scores[595:]), stats.chi2.median(40), rtol=0.05)


def test_elliptic_envelope_refuses_a_singular_covariance():
    x = planted(100, 3)
    mostly_flat = np.c_[x, np.where(np.arange(100) < 70, 0, x[::-1, 0])]
    for rows in np.c_[x, x.sum(axis=1)], np.c_[x, np.ones(100)], x[:3], mostly_flat:
        with pytest.raises(ValueError, match="robust covariance is singular"):
            outliers.elliptic_envelope(rows)
    assert np.isfinite(outliers.elliptic_envelope(mostly_flat, support_fraction=0.9)).all()
    assert_allclose(outliers.elliptic_envelope(x, support_fraction=1), reweighted(x, x))
    with pytest.raises(ValueError, match="of the group of row 98 is singular"):
        outliers.elliptic_envelope(x, groups=np.arange(100) // 98)


@pytest.mark.parametrize("bins", [8, 1024])
def test_hbos(xp, bins):
    x = np.c_[planted(200, 2), np.ones(200), np.arange(200) % 17]
    assert_allclose(xp.score(outliers.hbos, x, bins=bins), hbos_by_definition(x, bins), xp.rtol)


@pytest.mark.parametrize(
    "rule", ["auto", "doane", "fd", "rice", "scott", "sqrt", "stone", "sturges", 10]
)
def test_hbos_has_numpys_bins(rule):
    x = np.c_[
        planted(333, 2), np.round(planted(333, 1), 1), np.arange(333) % 11 * 0.1 * (rule == 10)
    ]
    groups = np.arange(333) % 2
    assert_allclose(outliers.hbos(x, rule), hbos_by_definition(x, rule), atol=1e-12)
    if rule == "fd":
        actual = outliers.hbos(jax.numpy.asarray(x), rule, groups=groups.tolist())[::2]
        assert_allclose(actual, hbos_by_definition(x[::2], rule), rtol=1e-5)


def test_hbos_edge_cases():
    assert outliers.hbos(np.r_[-50, np.linspace(0, 1, 9)]).argmax() == 0
    assert outliers.hbos(np.r_[1e15, np.linspace(0, 1, 99)], "fd").argmax() == 0
    with pytest.raises(TypeError, match="cannot be traced"):
        jax.jit(lambda x: outliers.hbos(x, "fd"))(np.arange(5.0))


def test_mad_rule(xp):
    x = planted(101, 3)
    x[7, 0], x[9, 1] = np.nan, np.inf
    limit = 2 * stats.median_abs_deviation(x, scale="normal", nan_policy="omit")
    desired = abs(x - np.nanmedian(x, axis=0)) > limit
    assert_array_equal(xp.score(outliers.mad_rule, x.T, k=2, axis=1), desired.T)


def test_mad_rule_scales_and_groups():
    x = np.r_[np.zeros(8), 1, 1, -1, 9]
    assert outliers.mad_rule(x).nonzero()[0].tolist() == [11]
    assert outliers.mad_rule(x, scale=1).sum() == 4
    flags = outliers.mad_rule(np.r_[x, x + 50, 0], groups=[0] * 12 + [1] * 12 + [-1])
    assert flags.nonzero()[0].tolist() == [11, 23, 24]
