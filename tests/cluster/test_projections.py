"""Projections of the leaves, and sparse rows."""

import pickle
import tracemalloc

import jax
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import linalg, optimize, sparse
from scipy.spatial.distance import cdist
from scipy.special import kl_div
from sklearn.decomposition import NMF, PCA
from sklearn.preprocessing import normalize

from arrstats import cluster
from arrstats.cluster import Betula
from arrstats.cluster._heads import HEADS
from arrstats.validity import adjusted_rand
from bench import head_cases as models
from tests.cluster.data import blobs, drawn

KINDS = ["svd", "weighted-nmf", "weighted-nmf-kl"]
each_kind = pytest.mark.parametrize("projection", KINDS)
TEXT, TOPICS = drawn(lambda n, rng: models.topics(n, rng, 600, 4), 900)


def parts():
    rng = np.random.default_rng(0)
    topics = normalize(rng.gamma(0.2, size=(4, 30)))
    return (
        rng.poisson(40 * rng.gamma(0.3, size=(300, 4)) @ topics) * 1.0,
        rng.integers(1, 5, 300),
        topics,
    )


def test_svd_is_pca_of_repeated_rows():
    x, weights, _ = parts()
    model = Betula(2, projection="svd", projection_dim=4).fit(x, sample_weight=weights)
    desired = PCA(4, svd_solver="full").fit(np.repeat(x, weights, axis=0))
    assert_allclose(abs(model.components_), abs(desired.components_), atol=1e-8)
    assert_allclose(model.reconstruction_err_**2, 1 - desired.explained_variance_ratio_.sum())
    means = [np.average(x[model.labels_ == c], 0, weights[model.labels_ == c]) for c in range(2)]
    assert_allclose(model.cluster_centers_, means)
    assert Betula(2, projection="svd").fit(x).components_.shape == (30, 30)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("projection", KINDS[1:])
def test_factorisations_are_as_good_as_scikit_learns(projection):
    (x, weights, topics), by_kl = parts(), projection.endswith("kl")
    repeated = np.repeat(x, weights, axis=0)
    peer = NMF(
        4,
        beta_loss="kullback-leibler" if by_kl else 2,
        solver="mu" if by_kl else "cd",
        random_state=0,
    )

    def loss(fit):
        return kl_div(repeated, fit).sum() if by_kl else np.sum((repeated - fit) ** 2)

    losses = []
    for limit in 1, 3, 100:
        model = Betula(2, projection=projection, projection_dim=4, projection_max_iter=limit).fit(
            x, sample_weight=weights
        )
        codes = model._state.fit().projection.amounts(repeated)
        losses.append(loss(codes @ model.components_))
    assert (
        losses[0]
        > losses[1]
        > losses[2]
        < 1.01 * loss(peer.fit_transform(repeated) @ peer.components_)
    )
    assert_allclose(np.linalg.norm(model.components_, axis=1), 1)
    assert (topics @ model.components_.T).max(
        axis=1
    ).min() > 0.99 and codes.min() >= 0 <= model.components_.min()
    assert (np.diff(np.sum(codes**2, axis=0)) < 0).all()
    assert_allclose(
        model.reconstruction_err_,
        np.linalg.norm(repeated - codes @ model.components_) / np.linalg.norm(repeated),
    )
    if not by_kl:
        assert_allclose(codes[0], optimize.nnls(model.components_.T, x[0])[0], atol=1e-6)


@pytest.mark.parametrize("method", ["gmm", "gmm-full", "vmf", "ward"])
@pytest.mark.parametrize("feature", ["diagonal", "fd"])
def test_heads_on_codes(method, feature):
    x, truth = blobs(3000, 20, 4)
    model = Betula(
        4, feature, method, max_leaves=60, projection="svd", projection_dim=3
    ).partial_fit(x)
    assert adjusted_rand(truth, model.predict(x)) > 0.99
    x = normalize(x) if method == "vmf" else x
    assert_allclose(model.inertia_, sum(750 * x[truth == c].var(axis=0).sum() for c in range(4)))


@pytest.mark.parametrize("projection", KINDS[1:])
def test_surplus_parts_do_not_split_topics(projection):
    x, truth = drawn(models.topics, 1000)
    labels = cluster.fit_predict_sparse(x, 8, projection=projection, projection_dim=16)
    assert adjusted_rand(truth, labels) > 0.97


@each_kind
def test_a_projected_model_under_jit(projection):
    x = TEXT.toarray()
    model = Betula(4, method="kmeans", projection=projection, projection_dim=4).fit(x)
    assert_array_equal(jax.jit(model.predict)(x), model.labels_)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_negative_values_have_no_parts(form):
    x = TEXT.toarray()
    model = Betula(4, projection="weighted-nmf", projection_dim=4).fit(form(x))
    x[7, 3] = -1
    for call in model.fit, model.partial_fit, model.predict:
        with pytest.raises(
            ValueError, match=r"projection='weighted-nmf' needs values that are not negative. Row 7"
        ):
            call(form(x))
    with pytest.raises(AttributeError, match="components_ needs a projection"):
        Betula(2).fit(x).components_  # noqa: B018


@pytest.mark.parametrize("method", ["ward", "kmeans"])
def test_sparse_text(method):
    x, truth = drawn(models.topics, 6000)
    assert adjusted_rand(truth, cluster.fit_predict_sparse(x, 8, method)) > 0.95


def test_topics_that_hold_a_third_of_their_rows_terms():
    x, truth = drawn(lambda n, rng: models.topics(n, rng, 20_000, own=12, stray=28), 20_000)
    assert adjusted_rand(truth, cluster.fit_predict_sparse(x, 8, "ward")) > 0.85
    assert adjusted_rand(truth, Betula(8).partial_fit(x).predict(x)) > 0.95


@pytest.mark.parametrize("method", [name for name, head in HEADS.items() if not head.reads_columns])
def test_every_head_on_sparse_rows(method):
    model = Betula(4, method=method, max_leaves=150, projection_dim=8).fit(TEXT)
    assert adjusted_rand(TOPICS, model.labels_) > 0.95
    assert_array_equal(model.predict(TEXT.toarray()), model.labels_)
    assert_allclose(
        model.predict_proba(TEXT[:50]), model.predict_proba(TEXT[:50].toarray()), atol=1e-9
    )
    assert model.cluster_centers_.shape == (model.n_clusters_, 600)


@pytest.mark.parametrize(
    ("method", "make"), [("gmm-toeplitz", models.signals), ("hyperbolic", models.hyperbolic)]
)
def test_heads_that_read_the_columns_of_sparse_rows(method, make):
    x, truth = drawn(lambda n, rng: make(n, rng, 70), 600)
    labels = cluster.fit_predict_sparse(
        sparse.csr_array(x), truth.max() + 1, method, max_leaves=100
    )
    assert adjusted_rand(truth, labels) > 0.95


@each_kind
def test_sparse_rows_give_the_dense_projection(projection):
    ours, dense = (
        Betula(4, projection=projection, projection_dim=3).fit(x)
        for x in (TEXT[:300], TEXT[:300].toarray())
    )
    assert linalg.subspace_angles(ours.components_.T, dense.components_.T).max() < 0.1
    assert_allclose(ours.reconstruction_err_, dense.reconstruction_err_, rtol=1e-3)


@pytest.mark.parametrize("level", [0, 1e9])
def test_sparse_leaves_and_centres_are_exact(level):
    x = np.c_[TEXT.toarray(), np.full(900, level)]
    table, weights = sparse.csr_array(x), np.arange(900) % 3
    model = Betula(4, method="kmeans", max_leaves=40).fit(table, sample_weight=weights)
    assert adjusted_rand(TOPICS, model.labels_) == 1
    sizes, means = model.microcluster_weights_, model.microcluster_centers_.toarray()
    mean = np.average(x, 0, weights)
    assert len(sizes) <= 40 and sizes.sum() == 900
    assert_allclose(sizes @ means / 900, mean)
    scatter = sizes @ (model.microcluster_radii_**2 + ((means - mean) ** 2).sum(axis=1))
    assert_allclose(scatter, weights @ ((x - mean) ** 2).sum(axis=1))
    assert_allclose(model.transform(table), cdist(x, model.cluster_centers_))
    assert_allclose(model.inertia_, -model.score(table, sample_weight=weights))
    assert_array_equal(model.assign_microclusters(table), cdist(x, means).argmin(axis=1))


def test_sparse_rows_as_users_hold_them():
    counts = sparse.csr_array((TEXT * 10).ceil())
    desired, order = (
        cluster.fit_predict_sparse(counts, 6, max_leaves=99),
        np.random.default_rng(0).permutation(900),
    )
    doubled = sparse.csr_array(
        (np.repeat(counts.data / 2, 2), np.repeat(counts.indices, 2), 2 * counts.indptr)
    )
    for form in (
        counts.tocoo(),
        counts.tocsc(),
        sparse.lil_matrix(counts),
        counts.astype(int),
        counts.astype("f4"),
        doubled,
    ):
        assert_array_equal(cluster.fit_predict_sparse(form, 6, max_leaves=99), desired)
    assert doubled.nnz == 2 * counts.nnz
    assert_array_equal(cluster.fit_predict_sparse(counts[order], 6, max_leaves=99), desired[order])
    narrow = counts[:, :60]
    assert_array_equal(cluster.fit_predict(narrow, 3), cluster.fit_predict(narrow.toarray(), 3))


def test_gaps_and_empty_rows_in_sparse_input():
    x = TEXT.copy()
    x.data[x.indptr[3]], x.data[x.indptr[5] : x.indptr[6]] = np.nan, 0
    with pytest.raises(ValueError, match="NaN, first in row 3"):
        cluster.fit_predict_sparse(x, 4)
    labels = cluster.fit_predict_sparse(x, 4, "spherical-kmeans", nan_policy="omit")
    assert np.flatnonzero(labels < 0).tolist() == [3, 5]
    assert not cluster.fit_predict_sparse(sparse.csr_array((5, 100)), 1).any()
    with pytest.raises(ValueError, match="rules out huber_k, feature='full'"):
        Betula(feature="full").fit(TEXT)


@pytest.mark.parametrize("method", ["kmeans", "gmm", "mppca", "ward"])
def test_a_dense_model_takes_sparse_rows(method):
    x = TEXT.toarray()
    model = Betula(4, method=method, max_leaves=30).fit(x)
    assert_array_equal(model.predict(TEXT), model.labels_)
    assert_allclose(model.score(TEXT), model.score(x))
    assert_allclose(model.partial_fit(TEXT).microcluster_weights_.sum(), 1800)


@pytest.mark.parametrize("method", ["kmeans", "gmm"])
def test_a_sparse_stream_meets_new_topics_and_survives_saving(method, tmp_path):
    x, truth = drawn(lambda n, rng: models.topics(n, rng, 600, 4), 18_000)
    x, truth = x[np.argsort(truth)], np.sort(truth)
    x = sparse.vstack([x[truth < 3], x[truth < 1], x[truth == 3]], "csr")
    truth = np.r_[truth[truth < 3], truth[truth < 1], truth[truth == 3]]
    whole, model = (Betula(4, method=method, max_leaves=100, projection_dim=8) for _ in range(2))
    model.partial_fit(x[:17_000]).partial_fit().save(tmp_path / "model")
    model = Betula.load(tmp_path / "model").partial_fit(x[17_000:17_010].toarray())
    model = pickle.loads(pickle.dumps(model)).partial_fit(x[17_010:])
    assert_allclose(model.cluster_centers_, whole.partial_fit(x).cluster_centers_, atol=1e-12)
    assert adjusted_rand(truth, model.predict(x)) > 0.99


@pytest.mark.parametrize(
    "options",
    [
        {"decay": 0.5},
        {"half_life": 400},
        {"threshold": 0.3},
        {"n_shards": 3, "leaf_refit": 1},
        {"balance": 3},
    ],
    ids=str,
)
def test_options_of_the_summary_on_sparse_rows(options):
    model = Betula(4, max_leaves=60, **options).fit(TEXT[:600]).partial_fit(TEXT[600:])
    weights = 0.5 ** (np.arange(900)[::-1] / options.get("half_life", np.inf))
    weights[:600] *= options.get("decay", 1)
    assert_allclose(model.microcluster_weights_ @ model.microcluster_centers_, weights @ TEXT)
    assert adjusted_rand(TOPICS, model.predict(TEXT)) > 0.99 and model.n_leaves_ <= 60


def test_memory_follows_the_non_zeros():
    x = sparse.csr_array((TEXT.data, TEXT.indices * 500, TEXT.indptr), shape=(900, 300_000))
    cluster.fit_predict_sparse(TEXT, 4)
    tracemalloc.start()
    labels = cluster.fit_predict_sparse(x, 4, projection_dim=4)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert adjusted_rand(TOPICS, labels) == 1 and peak < 900 * 300_000 * 8 / 10
