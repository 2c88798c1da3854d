"""Every binning, known values, weights and errors."""

from math import log

import jax
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from arrstats import divergence
from arrstats._primitives._bins import RULES
from tests.divergence import oracles
from tests.samples import A, B

NAMES = "kl", "jensen_shannon", "hellinger", "total_variation", "psi"
each_name = pytest.mark.parametrize("name", NAMES)


def test_known_values():
    actual = [getattr(divergence, name)(A, B, bins="sturges") for name in NAMES[:4]]
    assert_allclose(
        [*actual, divergence.psi(A, B)], [0.698582, 0.190868, 0.472459, 6 / 11, 1.227822], atol=1e-6
    )
    x = np.arange(10)
    assert divergence.kl(x, x + 100, bins="sturges") == pytest.approx(log(21))
    assert divergence.kl(x, x + 100, fill=0) == divergence.psi(x, x + 100, fill=0) == np.inf
    assert divergence.jensen_shannon(x, x + 100, bins=2, base=2) == 1
    assert divergence.wasserstein(x, x + 100) == pytest.approx(100)
    assert (
        divergence.circular_wasserstein(range(4), range(4), [0, 0, 0, 1], [1, 0, 0, 0], period=4)
        == 1
    )


def test_near_equal_counts():
    p = np.array([3e8, 5e8, 2e8])
    q = p + np.array([2, -2, 0])
    assert np.sqrt(divergence.jensen_shannon(p, q, binning=None)) == pytest.approx(
        1.63299316e-9, rel=1e-6, abs=0
    )
    assert divergence.kl(p, q, binning=None) == pytest.approx(4 * 1.63299316e-9**2, rel=1e-6, abs=0)


def test_psi_keeps_what_lies_outside_the_reference(xp):
    x = np.arange(1000.0)
    actual = xp.score(lambda x, y: [divergence.psi(x, y, bins=bins) for bins in (2, 4)], x, x + 100)
    assert_allclose(actual, [0.1 * log(3 / 2), 0.1 * log(7 / 3)], rtol=xp.rtol)


def test_the_default_bins_see_past_a_far_value_and_a_heap_of_zeros():
    x, y = np.random.default_rng(0).normal([[0], [3]], size=(2, 1000))
    assert divergence.jensen_shannon(np.r_[x, 999], y) > 0.5
    assert divergence.psi(np.r_[np.zeros(990), np.ones(10)], np.r_[np.zeros(500), np.ones(500)]) > 2


@each_name
@pytest.mark.parametrize("binning", ["pooled", "quantile", "width"])
def test_every_binning(name, binning):
    rng = np.random.default_rng(0)
    for x, y in (
        rng.normal(size=(2, 64)),
        rng.poisson(0.7, size=(2, 45)) * 1.0,
        np.full((2, 3), 0.7),
    ):
        for bins in None, 1, 7, 1000:
            actual = getattr(divergence, name)(x, y[1:], bins=bins, binning=binning)
            assert_allclose(actual, oracles.binned(name, x, y[1:], bins, binning), atol=1e-14)
        assert getattr(divergence, name)(x, x[::-1], binning=binning) == 0


@pytest.mark.filterwarnings("ignore:The number of bins")
@pytest.mark.parametrize("rule", RULES)
def test_numpys_rules(rule):
    x, y = np.random.default_rng(0).gamma(2, size=(2, 64, 2))
    x[:9, 1] = np.nan
    desired = [
        oracles.binned("kl", a[a == a], b, rule, "width") for a, b in zip(x.T, y.T, strict=True)
    ]
    assert_allclose(divergence.kl(x, y, bins=rule, nan_policy="omit"), desired)


def test_a_rule_that_asks_for_more_bins_than_memory_holds():
    x = np.r_[np.random.default_rng(0).normal(size=200), 1e13]
    assert divergence.total_variation(x, x[:-1], bins="fd") == pytest.approx(1 / 201)


def test_edges_and_counts(xp):
    def both(x, y, p, q):
        return divergence.kl(x, y, bins=[2, 4, 8]), divergence.kl(p, q, binning=None, fill=0.5)

    p, q = [3.0, 4, 2, 2], [0.0, 1, 5, 5]
    assert_allclose(xp.score(both, A, B, p, q), oracles.of_counts("kl", p, q), rtol=xp.rtol)


def test_infinities_lie_in_the_outer_bins():
    x, y = np.r_[A, np.inf], np.r_[B, -np.inf]
    for binning, high, low in ("width", 10, 1), ("pooled", 1e9, -1e9):
        desired = divergence.hellinger(np.r_[A, high], np.r_[B, low], bins=4, binning=binning)
        assert divergence.hellinger(x, y, bins=4, binning=binning) == pytest.approx(desired)
    assert divergence.wasserstein(x, B) == divergence.wasserstein(x, B, np.ones(12)) == np.inf
    assert divergence.wasserstein(x, np.r_[B, np.inf]) == pytest.approx(38 / 12)


def test_categories_of_text():
    assert divergence.total_variation(list("aabc"), list("bbcd"), binning="category") == 0.5
    assert divergence.kl([1, 0], [0, 1], binning=None) == np.inf
    assert np.isnan(divergence.kl([1, 2], [0, 0], binning=None, fill=1))


def test_weights(xp):
    rng = np.random.default_rng(0)
    x, y, u, v = (
        xp.rounded(a).astype(float)
        for a in (*rng.normal(size=(2, 12, 2)) * 4, rng.integers(3, size=12), rng.random((12, 2)))
    )
    x[3, 1] = np.nan

    def both(*arrays):
        return [
            f(*arrays, nan_policy="omit")
            for f in (divergence.wasserstein, divergence.circular_wasserstein)
        ]

    desired = [
        [f(x[kept, k], y[:, k], u[kept], v[:, k]) for k, kept in enumerate((x == x).T)]
        for f in (stats.wasserstein_distance, oracles.circular)
    ]
    assert_allclose(xp.score(both, x, y, u, v), desired, rtol=xp.rtol)


def test_one_sample_with_weights():
    assert divergence.wasserstein(A, B, y_weights=A) == pytest.approx(
        stats.wasserstein_distance(A, B, None, A)
    )
    assert divergence.wasserstein(A, A, B / 3, B / 3) == divergence.circular_wasserstein(A, A) == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bins": 0}, "bins must be at least 1"),
        ({"bins": "best"}, "bins must be one of"),
        ({"bins": [1, 1]}, "bins must increase"),
        ({"bins": "fd", "binning": "pooled"}, "bins must be a number with binning='pooled'"),
        ({"bins": 3, "binning": "category"}, "bins must be left out"),
        ({"binning": "equal"}, "binning must be one of"),
        ({"fill": -1}, "fill must be at least 0"),
        ({"binning": None}, "y must be finite and not negative, got -2"),
    ],
)
def test_errors(options, message):
    with pytest.raises(ValueError, match=message):
        divergence.kl(A, -B, **options)


def test_other_errors():
    with pytest.raises(ValueError, match="x_weights must be finite and not negative"):
        divergence.wasserstein(A, B, -A)
    with pytest.raises(ValueError, match=r"y_weights must have shape \(11,\)"):
        divergence.wasserstein(A, B, A, B[1:])
    with pytest.raises(TypeError, match="cannot be traced"):
        jax.jit(lambda x: divergence.kl(x, x, bins="fd"))(A)
