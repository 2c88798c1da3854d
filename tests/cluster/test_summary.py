"""Insertion into a summary, under each option."""

import jax
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.spatial.distance import cdist, pdist

from arrstats import cluster
from arrstats.cluster import Betula
from arrstats.cluster._summary import FEATURES
from tests.cluster.data import assert_conserved, blobs


def summary_of(x, weights=None, max_leaves=50, feature="diagonal", **options):
    return cluster.insert(cluster.empty_summary(x, max_leaves, feature), x, weights, **options)


def test_insert_and_merge_on_every_route(xp):
    x = xp.rounded(blobs(900, 3, 4)[0] + 3000).astype(float)
    weights = np.arange(900) % 3 * 1.0
    gappy = np.where(weights[:, None] > 0, x, np.nan)

    def build(x, weights):
        half = summary_of(x[:450, :], weights[:450], 40, leaf_cap=4)
        return cluster.merge(cluster.insert(half, x[450:, :], weights[450:], leaf_cap=4), half)

    arrays = xp.asarray(gappy), xp.asarray(weights)
    summary = jax.tree.map(xp.on_host, (jax.jit(build) if xp.jit else build)(*arrays))
    assert_conserved(summary, x, weights * (1 + (np.arange(900) < 450)), xp.rtol)
    assert summary.weights.shape == (40,) and 30 <= summary.n_leaves <= 40
    assert (summary.weights[: summary.n_leaves] > 0).all() and summary.rebuilds > 0
    assert summary.scatter.sum() < 1.3 * summary.weights.sum()  # a third of that within the blobs


@pytest.mark.parametrize(
    "options", [{}, {"feature": "fd", "threshold": 2.0, "balance": 3, "huber_k": 50}]
)
def test_inside_a_scan(options):
    x, options = blobs(2000, 2, 3)[0].astype(np.float32), dict(options)
    start = cluster.empty_summary(jax.numpy.asarray(x), 30, options.pop("feature", "full"))

    def step(summary, chunk):
        return cluster.insert(cluster.fade(summary, 0.5), chunk, **options), None

    summary = jax.lax.scan(step, start, x.reshape(4, 500, 2))[0]
    assert_conserved(
        summary,
        x.astype(float),
        np.repeat([1 / 8, 1 / 4, 1 / 2, 1], 500),
        1e-3 if options else 1e-5,
    )


def test_weights_stay_exact_in_float32_and_a_trace_shows_bad_rows():
    x = jax.numpy.asarray([[0.0], [1.0], [9.0]])
    insert = jax.jit(cluster.insert)
    summary = insert(cluster.empty_summary(x, 2), x, jax.numpy.asarray([2.0**25, 0, 0]))
    for _ in range(3):
        summary = insert(summary, x, jax.numpy.ones(3))
    summary = cluster.merge(summary, summary)
    assert np.sum([summary.weights, summary.remainders], dtype=float) == 2 * (2**25 + 9)
    assert np.isnan(insert(summary, x * np.nan, jax.numpy.ones(3)).centers).all()


@pytest.mark.parametrize("feature", FEATURES)
@pytest.mark.parametrize("d", [1, 5, 40])
@pytest.mark.parametrize(
    "options", [{}, {"n_shards": 3, "leaf_refit": 1}, {"canonical_order": False}], ids=str
)
def test_moments_are_conserved(feature, d, options):
    x, weights = blobs(6000, d, 6)[0], np.random.default_rng(0).exponential(size=6000)
    x = x[np.argsort(x[:, 0])] + 1e7
    model = Betula(3, feature, "kmeans", max_leaves=150, refine=0, **options).fit(x, None, weights)
    assert_conserved(model.summary_, x, weights)
    assert 100 < model.n_leaves_ <= 150


@pytest.mark.parametrize("rank", [3, 60])
def test_sketches_keep_their_bound(rank):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(3000, rank)) * 0.9 ** np.arange(rank) @ rng.normal(size=(rank, 80))
    halves = [summary_of(rows, None, 1, "fd") for rows in (x[:1000], x[1000:2000])]
    (factor,) = cluster.insert(cluster.merge(*halves), x[2000:]).factors
    exact = np.cov(x.T, ddof=0) * 3000
    errors, spectrum = np.linalg.eigvalsh(exact - factor.T @ factor), np.linalg.eigvalsh(exact)
    assert errors.min() > -1e-9 * spectrum[-1]
    assert errors.max() <= spectrum[:-16].sum() / 16 + 1e-9 * spectrum[-1]


@pytest.mark.parametrize(
    "form", [lambda x: x, lambda x: x + 2**30, lambda x: np.float32(x + 2**13)]
)
def test_a_radius_threshold_far_from_the_origin(form):
    i = np.arange(400)
    x = form(np.c_[i % 4 * 10 + (i // 4 % 5 - 2) / 16, (i // 20 % 5 - 2) / 16])
    model = Betula(4, threshold=0.5, absorb="radius").fit(x)
    assert_array_equal(model.microcluster_weights_, 100)
    assert_allclose(model.microcluster_radii_, 0.125, rtol=1e-9)
    assert (model.labels_.reshape(100, 4) == model.labels_[:4]).all() and model.n_clusters_ == 4


def scatter(rows):
    return ((rows - rows.mean(axis=0)) ** 2).sum()


CRITERIA = {
    "euclidean": lambda a, b: cdist([a.mean(0)], b, "sqeuclidean").item(),
    "manhattan": lambda a, b: cdist([a.mean(0)], b, "cityblock").item(),
    "average": lambda a, b: cdist(a, b, "sqeuclidean").mean(),
    "diameter": lambda a, b: pdist(np.r_[a, b], "sqeuclidean").mean(),
    "ward": lambda a, b: scatter(np.r_[a, b]) - scatter(a),
    "radius": lambda a, b: scatter(np.r_[a, b]) / (len(a) + 1),
}
LEAF, ROW = np.random.default_rng(0).normal(size=(9, 3)) * [1, 0.3, 0.1], np.array([[7.0, -6, 5]])


@pytest.mark.parametrize("absorb", CRITERIA)
def test_each_criterion_decides_at_its_value(absorb):
    value = CRITERIA[absorb](LEAF, ROW)
    for factor, leaves in (1 + 1e-9, 1), (1 - 1e-9, 2):
        summary = summary_of(np.r_[LEAF, ROW], threshold=value * factor, absorb=absorb)
        assert summary.n_leaves == leaves


@pytest.mark.parametrize(
    ("absorb", "feature"), [("chi2", "diagonal"), ("subspace", "full"), ("subspace", "fd")]
)
def test_each_gate_decides_at_its_quantile(absorb, feature):
    matrix = (np.cov(LEAF.T, ddof=0) * 9 + 5 * 9.0 * np.eye(3)) / (9 + 5)
    apart = (ROW - LEAF.mean(axis=0))[0] / 2
    value = apart @ np.linalg.solve(matrix if feature == "fd" else np.diag(np.diag(matrix)), apart)
    leaf = summary_of(LEAF, feature=feature, absorb=absorb, chi2_scale=9.0)
    for factor, leaves in (1 + 1e-7, 1), (1 - 1e-7, 2):
        options = {"absorb": absorb, "chi2_scale": 9.0, "chi2_p": stats.chi2.cdf(value * factor, 3)}
        assert cluster.insert(leaf, [LEAF.mean(axis=0) + apart], **options).n_leaves == leaves


def test_a_threshold_on_a_tiny_stream_and_past_the_budget():
    summary = summary_of([[0], [1], [1.5], [5], [2.5], [5.5]], threshold=1.0)
    assert_allclose(sorted(summary.centers[:3, 0]), [2.5 / 3, 2.5, 5.25])
    x = blobs(9000, 2, 3)[0]
    roomy, tight = (
        Betula(3, threshold=0.05, absorb="radius", max_leaves=m).fit(x) for m in (2000, 40)
    )
    assert roomy.n_rebuilds_ == 0 and roomy.threshold_ == 0.05
    assert roomy.microcluster_radii_.max() ** 2 <= 0.05
    assert tight.n_rebuilds_ > 0 and tight.n_leaves_ <= 40
    assert_conserved(tight.summary_, x)


@pytest.mark.parametrize(
    ("distance", "chosen"),
    [("euclidean", 0), ("manhattan", 1), ("ward", 2), ("average", 3), (None, 2)],
)
def test_each_distance_chooses_its_leaf(distance, chosen):
    means = np.array([[-2.0, -2.0], [3.0, 0.0], [-2.6, 2.6], [2.2, -2.2]])
    leaves = cluster.empty_summary(means, 4, "spherical")._replace(
        weights=np.array([50.0, 50, 1, 50]), offsets=means, scatter=np.array([500.0, 500, 0, 0])
    )
    after = cluster.insert(leaves, [[0, 0]], distance=distance)
    assert (after.weights - leaves.weights).argmax() == chosen


def test_a_wide_beam_routes_exactly_and_the_default_nearly():
    x = blobs(30_000, 4, 5)[0]
    leaves = summary_of(x[:20_000], max_leaves=600)
    count = int(leaves.n_leaves)
    desired = np.bincount(cdist(x[20_000:], leaves.centers[:count]).argmin(axis=1), minlength=count)
    for options, most in (
        ({"route_beam": 64}, 0),
        ({}, 0.08),
        ({"leaf_cap": 4, "branching": 4}, 0.3),
    ):
        gained = (
            cluster.insert(leaves, x[20_000:], distance="euclidean", **options).weights
            - leaves.weights
        )
        assert abs(gained[:count] - desired).sum() / 2 <= most * 10_000


def test_huber_clips_rows_to_their_leaf():
    first, later = np.random.default_rng(0).normal(size=(2, 50, 2))
    later[0] = 3, -40
    summary = cluster.insert(summary_of(first, max_leaves=1), later, huber_k=2)
    reach = 2 * first.std(axis=0)
    assert_conserved(
        summary, np.r_[first, later.clip(first.mean(0) - reach, first.mean(0) + reach)]
    )


@pytest.mark.parametrize("balance", [3, "auto"])
def test_balance_splits_a_heavy_leaf(balance):
    rng = np.random.default_rng(0)
    wide, tight = rng.normal(size=(8000, 3)) * 100, 1e4 + rng.normal(size=(32_000, 3)) / 1000
    x = np.r_[tight[:1], wide, tight[1:]]
    free, held = (
        Betula(2, max_leaves=300, balance=b, canonical_order=False).fit(x).microcluster_weights_
        for b in (None, balance)
    )
    assert free.max() == 32_000
    assert held.max() <= (3 * 40_000 / 300 if balance == 3 else 20_000)


def test_leaf_refit_is_a_step_of_lloyds():
    x = blobs(3000, 3, 3)[0]
    before, after = (Betula(3, max_leaves=40, leaf_refit=passes).fit(x) for passes in (0, 1))
    own = cdist(x, before.microcluster_centers_).argmin(axis=1)
    assert_array_equal(before.assign_microclusters(x), own)
    assert_allclose(after.microcluster_centers_, [x[own == j].mean(axis=0) for j in np.unique(own)])


def test_budgets():
    x = blobs(3001, 6, 3)[0]
    assert Betula(3, max_leaves=0.01).fit(x).effective_max_leaves_ == 31
    model = Betula(3, "full", memory_budget_mb=0.05).fit(x)
    assert 0.049 < sum(a.nbytes for a in jax.tree.leaves(model.summary_)) / 2**20 <= 0.05
    assert_array_equal(*(cluster.fit_predict(x, 3, threshold=t) for t in (0, "auto")))


def test_wild_rows_get_leaves_of_their_own():
    x, truth = blobs(20_000, 30, 3)
    x[:3] = [[1e100], [-1e20], [1e6]]
    model = Betula(6, method="kmeans").fit(x)
    assert np.sort(model.microcluster_radii_)[-1] < 8
    assert len({*zip(model.labels_[3:], truth[3:], strict=True)}) == 3


def test_unlike_summaries_are_refused():
    a, b = summary_of([[1, 2]]), summary_of([[1, 2]], feature="full")
    with pytest.raises(ValueError, match="alike, got diagonal leaves of 2 features and full"):
        cluster.merge(a, b)
    with pytest.raises(ValueError, match="summary's 2 features, got 3"):
        cluster.insert(a, [[1, 2, 3]])
    with pytest.raises(ValueError, match="NaN in rows that have weight"):
        cluster.insert(a, [[1, np.nan]], [1])
    with pytest.raises(MemoryError, match="Lower max_leaves"):
        cluster.empty_summary(np.ones(1000), 10**6, "full")
