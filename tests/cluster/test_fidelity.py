"""How well a summary stands for its rows: coresets, and distances between summaries."""

import sys

import numpy as np
import ot
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import sqrtm
from scipy.spatial.distance import cdist, pdist

from arrstats.cluster import Betula, mixture_w2
from tests.cluster.data import blobs

X = blobs(2000, 3, 4, seed=1)[0]
KINDS = {
    "sorted": lambda rng: np.sort(rng.random((600, 2)), axis=0),
    "heavy": lambda rng: rng.standard_cauchy((600, 2)),
    "repeated": lambda rng: rng.integers(0, 6, (600, 2)) + 1e6,
}


@settings(max_examples=25)
@given(st.sampled_from(list(KINDS)), st.integers(0, 99), st.integers(3, 60), st.integers(1, 8))
def test_the_bound_of_a_coreset(kind, seed, leaves, shards):
    x = KINDS[kind](rng := np.random.default_rng(seed))
    coreset = Betula(1, method="kmeans", max_leaves=leaves, n_shards=shards).fit(x).export_coreset()
    for k in 1, 3, 30:
        centres = x[rng.choice(600, k)] + rng.normal(0, 0.1, (k, 2))
        cost = cdist(x, centres, "sqeuclidean").min(1).sum()
        bound = 4 * (coreset.offset * cost) ** 0.5 + 4 * coreset.offset
        assert -1e-7 * cost <= coreset.cost(centres) - cost <= bound + 1e-7 * cost


def test_a_sampled_coreset_is_unbiased():
    model = Betula(4, method="kmeans", max_leaves=300).fit(X)
    whole, samples = (
        model.export_coreset(k=4),
        [model.export_coreset(60, seed=s) for s in range(150)],
    )
    assert_array_equal(whole.centers, model.microcluster_centers_)
    assert_array_equal(model.export_coreset(300).weights, whole.weights)
    assert (whole.n_points, whole.total_sensitivity) == pytest.approx((2000, 26))
    assert_allclose(whole.reference_cost, model.inertia_, rtol=0.01)
    assert max(len(sample.weights) for sample in samples) <= 60
    assert_allclose(
        np.mean([sample.cost(X[:4]) for sample in samples]), whole.cost(X[:4]), rtol=0.03
    )
    ratio = 2 * whole.offset / whole.reference_cost
    assert_allclose(whole.summary_epsilon(2), 4 * ratio**0.5 + 4 * ratio)


def plain_mmd(a, b, h):
    kernels = [
        np.exp(-cdist(p, q, "sqeuclidean") / (2 * h * h)).mean()
        for p, q in ((a, a), (b, b), (a, b))
    ]
    return (kernels[0] + kernels[1] - 2 * kernels[2]) ** 0.5


def test_mmd():
    exact, other = Betula(1).fit(X[:300]), X[300:900]
    assert_allclose(exact.summary_mmd(other), plain_mmd(X[:300], other, np.median(pdist(other))))
    assert exact.summary_mmd(X[:300]) < 1e-7
    model, rng = Betula(1, max_leaves=2).fit(X), np.random.default_rng(0)
    leaves = np.repeat(np.arange(model.n_leaves_), model.microcluster_weights_.astype(int))
    draws = (
        model.microcluster_centers_[leaves]
        + rng.normal(size=X.shape) * model.microcluster_radii_[leaves, None] / 3**0.5
    )
    assert_allclose(model.summary_mmd(other, bandwidth=2), plain_mmd(draws, other, 2), rtol=0.05)


def test_w2_between_summaries():
    a, b = (Betula(1, max_leaves=n).fit(x) for n, x in ((30, X), (20, X * 1.2)))
    mixtures = [
        (
            m.microcluster_centers_,
            m.microcluster_radii_[:, None, None] ** 2 / 3 * np.eye(3),
            m.microcluster_weights_ / 2000,
        )
        for m in (a, b)
    ]
    arguments = [part for pair in zip(*mixtures, strict=True) for part in pair]
    assert_allclose(a.summary_w2(b), ot.gmm.gmm_ot_loss(*arguments) ** 0.5)
    assert a.summary_w2(a) == 0


def test_w2_between_mixtures():
    rng = np.random.default_rng(0)
    (u, a, f), (v, b, g) = (
        (rng.random(k), rng.normal(size=(k, 3)), rng.normal(size=(k, 3, 3))) for k in (4, 5)
    )
    first, second = f @ f.mT, g @ g.mT
    bures = [[np.trace(p + q - 2 * sqrtm(sqrtm(p) @ q @ sqrtm(p))) for q in second] for p in first]
    desired = ot.emd2(u / u.sum(), v / v.sum(), cdist(a, b, "sqeuclidean") + bures) ** 0.5
    assert_allclose(mixture_w2(u, a, first, v, b, second), desired)
    assert_allclose(
        mixture_w2(u, a * 1e-9, first * 1e-18, v, b * 1e-9, second * 1e-18), desired * 1e-9
    )
    assert_allclose(
        mixture_w2(u, a, first, u, a + np.array([0, 3e-7, 4e-7]), first), 5e-7, rtol=1e-6
    )
    assert_allclose(
        mixture_w2(u, a, a**2, v, b, v), mixture_w2(u, a, a[..., None] ** 2 * np.eye(3), v, b, v)
    )
    for bad, message in (
        ((-u, a, first), "weights_a"),
        ((u, a, f), "symmetric"),
        ((v, a, first), "shapes"),
        ((u, a[:, :2], u), "same features"),
    ):
        with pytest.raises(ValueError, match=message):
            mixture_w2(*bad, v, b, second)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "ot", None)
    with pytest.raises(ImportError, match=r"arrstats\[transport\]"):
        mixture_w2([1], [[0]], [1], [1], [[0]], [1])
