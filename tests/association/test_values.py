"""Known values, and the functions of tables and groups."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from arrstats import association
from tests.samples import A, B

P, Q = [1, 1, 1, 0, 0, 0, 0, 0, 0, 0], [1, 1, 0, 1, 0, 0, 0, 0, 0, 0]


def test_where_simba_is_wrong():
    assert association.kendall([1, 2, 3], [30, 20, 10]).statistic == -1
    tied = association.kendall([4, 2, 3, 4, 5, 7], [1, 2, 3, 4, 5, 7])
    assert tied.statistic == pytest.approx(0.6901, abs=1e-4)
    tied = association.spearman([7, 2, 9, 4, 5, 6, 7, 8, 9], np.arange(9))
    assert tied.statistic == pytest.approx(0.4370, abs=1e-4)
    assert association.phi([0, 1, 1, 1], [1, 0, 0, 1]) == pytest.approx(-0.5774, abs=1e-4)
    x = np.array([2, 4, 7, 3, 7, 35, 8, 9])
    assert association.cohen_d(x, 2 * x) == pytest.approx(-0.5568, abs=1e-4)
    assert association.d_prime(P, Q) == pytest.approx(1.4983, abs=1e-4)
    assert association.relative_risk(P, [0, 0]) == np.inf
    assert association.phi([0, 0, 1, 1], [0, 1, 0, 1]) == 0
    columns = np.random.default_rng(0).normal([0, 100], size=(50, 2))
    assert not association.collinear(columns, 0.9, "kendall").any()


def test_kendalls_z_allows_for_ties():
    result = association.kendall(A, B)
    assert result.z == pytest.approx(
        stats.norm.isf(stats.kendalltau(A, B, alternative="greater").pvalue)
    )


def test_a_mean_of_more_values_than_float32_counts(xp):
    if xp.dtype is np.float64 or xp.library == "strict":
        return pytest.skip("only narrow sums on real libraries are at risk")
    x = np.tile(np.float32([0.25, 0.5, 0.75, 1.5]), 8_000_000)
    assert xp.score(association.cohen_d, x, [0.0]) == pytest.approx(0.75 / np.std(x[:4]), rel=1e-5)


def test_long_samples():
    rng = np.random.default_rng(0)
    x = np.r_[
        rng.normal(size=40_000), 1 + rng.integers(900, size=30_000) * 2.0**-52, np.inf, -0.0, 0
    ]
    y = np.round(rng.normal(size=len(x)) + np.tanh(x), 2)
    assert_allclose(association.kendall(x, y)[0], stats.kendalltau(x, y)[0], rtol=1e-12)
    assert_allclose(association.spearman(x, y)[0], stats.spearmanr(x, y)[0], rtol=1e-12)
    assert association.spearman(y, -y) == association.kendall(y, -y)[:2] == (-1, 0)


def table(gaps):
    rng = np.random.default_rng(0)
    x = np.round(rng.normal(size=(40, 6)).cumsum(axis=1), 1) + 100
    x[:, 3] = 0.7
    return np.where(rng.random(x.shape) < gaps, np.nan, x)


@pytest.mark.parametrize("gaps", [0, 0.1])
def test_cov(xp, gaps):
    x = xp.rounded(table(gaps))
    desired = pd.DataFrame(x.astype(float)).cov()
    actual = xp.run(association.cov, [x], nan_policy="omit" if gaps else "propagate")
    assert_allclose(actual, desired, rtol=xp.rtol, atol=1e-14)
    assert not actual[3].any()


def test_cov_options():
    x = table(0)
    assert_allclose(association.cov(pl.DataFrame(x), ddof=0), np.cov(x.T, ddof=0), atol=1e-14)
    x[0, 1] = np.nan
    assert_array_equal(np.isnan(association.cov(x)), np.isnan(np.cov(x.T)))
    assert association.cov([1, 2, 3]).tolist() == [[1]]


def dropped(x, threshold, method):
    r, kept = pd.DataFrame(x).corr(method).abs().to_numpy(), []
    for column in range(len(r)):
        if not (r[column, kept] > threshold).any():
            kept.append(column)
    return [column not in kept for column in range(len(r))]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("method", ["pearson", "spearman", "kendall"])
@pytest.mark.parametrize("gaps", [0, 0.1])
def test_collinear(method, gaps):
    for threshold in np.linspace(0.305, 1, 15):
        desired = dropped(table(gaps), threshold, method)
        assert association.collinear(table(gaps), threshold, method).tolist() == desired


def test_collinear_on_every_route(xp):
    actual = xp.score(association.collinear, table(0.1), threshold=0.65, method="spearman")
    assert actual.tolist() == dropped(table(0.1), 0.65, "spearman")


def eta_squared(x, groups):
    x, groups = x[x == x], groups[x == x]
    fit = pd.Series(x).groupby(groups).transform("mean")
    return np.var(fit) / np.var(x)


@pytest.mark.parametrize("shared", [True, False])
def test_eta_squared(xp, shared):
    x, groups = xp.rounded(table(0.1)[:, :3]), np.random.default_rng(0).integers(4, size=(40, 3))
    desired = [eta_squared(x[:, k].astype(float), groups[:, k * (not shared)]) for k in range(3)]
    groups = groups[:, 0] if shared else groups
    actual = xp.score(association.eta_squared, x, groups, n_clusters=5, nan_policy="omit")
    assert_allclose(actual, desired, rtol=xp.rtol)


def test_eta_squared_of_labels_with_gaps():
    x, groups = [1, 3, 100, 5, 7], ["a", "a", None, "b", "b"]
    assert association.eta_squared(x, groups, nan_policy="omit") == pytest.approx(0.8)
    assert np.isnan(association.eta_squared(x, groups))
    assert np.isnan(association.eta_squared([0.7] * 4, [0, 0, 1, 1]))
    assert_allclose(
        association.eta_squared([[1, 3, 5, 7]] * 2, pd.Series(list("aabb")), axis=1), [0.8] * 2
    )


def test_concordance_ratio(xp):
    x = np.array([[1, 1, 1], [1, 2, 1], [3, 3, np.nan], [0, 0, 0], [4, 4, 5]])
    assert xp.score(association.concordance_ratio, x, nan_policy="omit") == 0.5
    assert np.isnan(association.concordance_ratio(x))


def test_raters_in_frames():
    frame = pd.DataFrame({"a": ["x", "y", None, "y"], "b": ["x", "x", "y", "y"]}, dtype="string")
    assert association.concordance_ratio(frame, nan_policy="omit") == pytest.approx(2 / 3)
    assert association.cohen_kappa(frame.a, frame.b, nan_policy="omit") == pytest.approx(0.4)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda: association.symmetry_index([1, -2], [1, 1]),
            "x must be finite and not negative, got -2",
        ),
        (lambda: association.symmetry_index(A, B, "max"), "reduce must be one of"),
        (lambda: association.collinear(table(0), 90), "threshold must be from 0 to 1"),
        (lambda: association.collinear(table(0), 0.9, "tau"), "method must be one of"),
        (lambda: association.cov([[1, 2]]), "at least 2 rows, got 1"),
        (lambda: association.concordance_ratio([1, 2]), "2 or more raters"),
        (lambda: association.d_prime(P, Q, 0.6), "clip must be from 0 to 0.5"),
        (lambda: association.eta_squared(A, [0, 1]), "must have one length"),
    ],
)
def test_errors(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_matrix_that_cannot_fit_is_refused():
    with pytest.raises(MemoryError, match="transposed"):
        association.cov(np.zeros((2, 3_000_000)))
