"""The estimators as objects: protocols, streams, bad input, and saving."""

import pickle
from pathlib import Path

import jax
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, normalize
from sklearn.utils.estimator_checks import check_estimator

import arrstats
from arrstats import cluster
from arrstats.cluster import Betula, KMeans
from arrstats.cluster._heads import HEADS
from arrstats.validity import adjusted_rand
from tests.cluster.data import assert_conserved, blobs, for_head, three_clusters
from tests.routes import Route

X, TRUTH = blobs(3000, 3, 3, seed=1)
each_head = pytest.mark.parametrize("method", HEADS)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "estimator",
    [
        Betula(),
        Betula(method="kmeans"),
        Betula(method="ward"),
        KMeans(),
        cluster.DenStream(),
        cluster.DbStream(),
        cluster.KPrototypes(),
    ],
    ids=repr,
)
def test_scikit_learns_checks(estimator):
    results = check_estimator(estimator, on_fail=None)
    failed = {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    assert len(results) > 40
    # The checks of sparse input take whatever has predict_proba for a classifier.
    failed = {name: e for name, e in failed.items() if "'multi_class'" not in str(e.__cause__)}
    assert not {name: error for name, error in failed.items() if "weight_equivalence" not in name}


def test_pipelines_and_searches():
    pipeline = make_pipeline(StandardScaler(), Betula())
    search = GridSearchCV(pipeline, {"betula__n_clusters": [1, 2, 3]}, cv=2).fit(X)
    assert adjusted_rand(TRUTH, search.predict(X)) > 0.99


@pytest.mark.parametrize("method", ["kmeans", "gmm"])
def test_every_route(xp, method):
    if xp.library == "jax" and (
        xp.jit or not xp.kernels or method == "kmeans"
    ):  # compiling a fit is slow
        model = Betula(3, method=method, max_leaves=60).partial_fit(X)  # fitted lazily
    else:
        model = Betula(3, method=method, max_leaves=60).fit(xp.asarray(X))
        assert type(model.cluster_centers_) is type(model.labels_) is type(xp.asarray(X))

    def query(x):
        return model.predict(x), model.predict_proba(x), model.transform(x)

    labels, shares, distances = map(
        xp.on_host, (jax.jit(query) if xp.jit else query)(xp.asarray(X))
    )
    assert adjusted_rand(TRUTH, labels) > 0.99
    assert_array_equal(shares.argmax(axis=1), labels)
    centres = (
        model.cluster_centers_
        if isinstance(model.cluster_centers_, np.ndarray)
        else xp.on_host(model.cluster_centers_)
    )
    assert_allclose(distances, cdist(X, centres), rtol=xp.rtol, atol=xp.rtol)


@pytest.mark.parametrize("method", list(HEADS)[1:])
@pytest.mark.parametrize("library", ["strict", pytest.param("cupy", marks=pytest.mark.gpu)])
def test_the_other_heads_on_other_arrays(library, method):
    with (xp := Route(library, np.float32)).active():
        x, truth = three_clusters(method, 300 if "toeplitz" in method else 1000)
        x = xp.asarray(x)
        model = Betula(3, method=method, max_leaves=100).fit(x)
        assert adjusted_rand(truth, xp.on_host(model.labels_)) > 0.95
        assert_array_equal(
            xp.on_host(model.predict_proba(x)).argmax(axis=1)[:9], xp.on_host(model.labels_)[:9]
        )


@pytest.mark.parametrize("projection", ["svd", "weighted-nmf", "weighted-nmf-kl"])
@pytest.mark.parametrize("library", ["strict", pytest.param("cupy", marks=pytest.mark.gpu)])
def test_projections_on_other_arrays(library, projection):
    with (xp := Route(library, np.float32)).active():
        options = {"projection": projection, "projection_dim": 2, "projection_max_iter": 5}
        model = Betula(3, "fd", max_leaves=50, **options).fit(xp.asarray(X[:300] + 20))
        assert adjusted_rand(TRUTH[:300], xp.on_host(model.labels_)) > 0.9


ON_JAX = "kmeans", "gmm-full", "ward", "hdbscan", "mfa", "watson", "gmm-toeplitz-gs"


@pytest.mark.parametrize(
    "method",
    [pytest.param(name, marks=[pytest.mark.thorough] * (name not in ON_JAX)) for name in HEADS],
)
def test_the_heads_on_jax(method):
    x, truth = three_clusters(method, 300)
    model = Betula(3, method=method).fit(jax.numpy.asarray(x))
    assert (
        isinstance(model.labels_, jax.Array)
        and adjusted_rand(truth, np.asarray(model.labels_)) > 0.9
    )


def streamed(size, model=None, x=X, **options):
    model = model or Betula(3, max_leaves=50, **options)
    for start in range(0, len(x), size):
        model.partial_fit(x[start : start + size])
    return model


@pytest.mark.parametrize("options", [{}, {"half_life": 700}, {"threshold": 1.0}], ids=str)
def test_chunks_and_queries_do_not_change_a_stream(options):
    x = np.tile(X, (3, 1)) + np.linspace(0, 1, 9000)[:, None]
    asked = streamed(7, x=x[:1000], **options)
    assert asked.predict(x).shape == (9000,)
    asked, whole = streamed(333, asked, x[1000:]), streamed(9000, x=x, **options).partial_fit()
    assert_allclose(asked.microcluster_centers_, whole.microcluster_centers_, rtol=1e-9)
    assert_conserved(
        asked.summary_, x, 0.5 ** (np.arange(9000)[::-1] / options.get("half_life", np.inf))
    )


def test_decay_fades_once_for_each_chunk():
    model = streamed(300, decay=0.8)
    assert_conserved(model.summary_, X, np.repeat(0.8 ** np.arange(10)[::-1], 300))
    assert adjusted_rand(TRUTH, model.predict(X)) > 0.99


def test_a_stream_can_try_other_heads():
    model = streamed(700).set_params(n_clusters=5, method="ward").partial_fit()
    assert model.n_clusters_ == 5 and not hasattr(model, "microcluster_proba_")
    with pytest.raises(ValueError, match="feature cannot change within a stream"):
        model.set_params(feature="full").partial_fit(X)
    with pytest.raises(ValueError, match="method='vmf' cannot start within a stream"):
        streamed(700).set_params(method="vmf").partial_fit()
    directions = streamed(700, method="vmf").set_params(method="watson").partial_fit()
    with pytest.raises(ValueError, match="cannot follow 'watson'"):
        directions.set_params(method="gmm").partial_fit()


@pytest.mark.parametrize("rows", [1, 100])
def test_nothing_but_noise(rows):
    model = Betula(method="hdbscan", min_cluster_size=1000).fit(X[:rows])
    assert (model.labels_ == -1).all() and model.n_clusters_ == 0 and model.score(X) == -np.inf
    assert model.predict_proba(X).shape == model.transform(X).shape == (3000, 0)
    assert model.cluster_radii_.shape == (0,)


def test_a_stream_keeps_no_view_of_its_chunks():
    model, chunk, weights = Betula(1), X[:10].copy(), np.ones(10)
    model.partial_fit(chunk, sample_weight=weights)
    chunk[:] = weights[:] = 0
    assert_conserved(model.summary_, X[:10])


def test_fitted_attributes_describe_the_leaves():
    model = Betula(3, method="ward", max_leaves=50).fit(X)
    members = [X[model.labels_ == label] for label in range(3)]
    assert_allclose(model.cluster_centers_, [m.mean(axis=0) for m in members], atol=0.02)
    assert_allclose(model.cluster_sizes_, [len(m) for m in members], atol=3)
    assert_allclose(model.cluster_radii_**2, [m.var(axis=0).sum() for m in members], rtol=0.01)
    assert_allclose(model.inertia_, -model.score(X), rtol=0.01)
    assert_array_equal(model.microcluster_labels_[model.assign_microclusters(X)], model.labels_)
    with pytest.raises(AttributeError, match="needs a mixture"):
        model.microcluster_proba_  # noqa: B018
    with pytest.raises(NotFittedError):
        Betula().n_leaves_  # noqa: B018


def test_rows_as_users_hold_them(capsys):
    x = np.round(X * 8)
    desired = cluster.fit_predict(x, 3, progress=True)
    assert "3000/3000" in capsys.readouterr().err
    for form in (
        x.tolist(),
        x.astype(int),
        x.astype(np.float16),
        x.astype(">f8"),
        np.asfortranarray(x),
        pl.DataFrame(x),
    ):
        assert_array_equal(cluster.fit_predict(form, 3), desired)
    with arrstats.config(threads=1):
        model = Betula(3).fit(pd.DataFrame(x, columns=list("abc")))
    assert_array_equal(model.labels_, desired)
    with pytest.raises(ValueError, match="feature names should match"):
        model.predict(pd.DataFrame(x, columns=list("cba")))


def test_normalize():
    model, plain = Betula(3, normalize=True).fit(X * 4), Betula(3).fit(normalize(X))
    assert adjusted_rand(model.predict(X * 9), plain.labels_) > 0.99


@each_head
def test_gaps_may_be_omitted(method):
    x, truth = three_clusters(method, 3000)
    x[::9, 1] = np.nan
    for form in x, np.ma.masked_invalid(x), pd.DataFrame(x).astype("Float64"):
        model = Betula(3, method=method, nan_policy="omit", max_leaves=400).fit(form)
        assert (model.labels_[::9] == -1).all() and np.isnan(model.predict_proba(form)[0]).all()
    kept = np.delete(x, slice(0, None, 9), axis=0)
    assert_conserved(model.summary_, normalize(kept) if model._state.settings.unit else kept)
    assert adjusted_rand(np.where(np.isnan(x[:, 1]), -1, truth), model.labels_) > 0.97


@pytest.mark.parametrize("method", [name for name, head in HEADS.items() if not head.takes_number])
def test_heads_that_find_their_own_number_take_any_rows(method):
    for x in X[:1], X[:2], X[:3], np.ones((5, 2)), np.tile(X[:2], (3000, 1)):
        labels = cluster.fit_predict(x, method=method)
        assert (labels[:2] == labels[-2:]).all() or len(x) == 3
        assert -1 <= labels.min() <= labels.max() < 3


@pytest.mark.parametrize("method", [name for name, head in HEADS.items() if head.takes_number])
def test_too_few_rows(method):
    two = for_head(method, X[:2])
    with pytest.raises(
        ValueError, match="n_clusters=3 needs at least as many rows, got n_samples=2"
    ):
        cluster.fit_predict(two, 3, method=method)
    with pytest.warns(ConvergenceWarning, match="only 2 distinct"):
        labels = cluster.fit_predict(np.tile(two, (3000, 1)), 3, method=method)
    assert adjusted_rand(labels, np.arange(6000) % 2) == 1
    assert not cluster.fit_predict(for_head(method, np.ones((5, 2))), 0, method=method).any()


@pytest.mark.parametrize(
    ("chunk", "weights", "message"),
    [
        ([[1, 2, np.nan]], None, "X contains NaN, first in row 0"),
        ([[1, 2, np.inf]], None, "infinity"),
        ([[1, 2, 1e200]], None, "values beyond"),
        ([[1, 2]], None, "expecting 3 features"),
        ([[1, 2, 3]], [-1], "sample_weight must be finite and 0 or more"),
        ([[1, 2, 3]], [1, 1], "sample_weight must have shape"),
        ([["a", "b", "c"]], None, "string"),
    ],
)
def test_a_bad_chunk_leaves_the_model_as_it_was(chunk, weights, message):
    model = streamed(700, decay=0.9)
    before = pickle.dumps(model)
    for method in model.partial_fit, model.fit:
        with pytest.raises(ValueError, match=message if method == model.partial_fit else None):
            method(chunk, sample_weight=weights)
    assert_array_equal(model.microcluster_weights_, pickle.loads(before).microcluster_weights_)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "dbscan"}, "method must be one of"),
        ({"absorb": "chi2"}, "needs chi2_scale"),
        ({"absorb": "chi2", "chi2_scale": 1, "threshold": 2}, "limit from chi2_p"),
        ({"max_leaves": 5}, "needs at least as many leaves"),
        ({"max_leaves": 0.5}, "partial_fit cannot know"),
        ({"max_leaves": 10**12}, "at most 16,777,216 leaves"),
        ({"memory_budget_mb": 1e-6}, "must hold two leaves"),
        ({"decay": 0}, "decay must be greater than 0"),
        ({"balance": 1}, "balance must be at least 2"),
        ({"refine": "yes"}, "refine must be one of 'auto'"),
        ({"fuzzifier": 1}, "fuzzifier must be greater than 1"),
        ({"n_iterations": 0}, "n_iterations must be positive, or negative"),
        ({"tangent_weight": 1}, "need feature='full' or 'fd'"),
        ({"projection": "pca"}, "projection must be one of"),
        ({"method": "gmm-toeplitz", "projection": "svd"}, "takes no projection"),
        ({"method": "vmf", "projection": "svd", "projection_dim": 1}, "at least 2 features"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ValueError, match=message):
        Betula(**options).partial_fit(X)


@each_head
@pytest.mark.parametrize("by_pickle", [False, True])
def test_a_saved_model_goes_on_as_if_unbroken(method, by_pickle, tmp_path):
    x, model = for_head(method, X), Betula(3, "fd", method, max_leaves=np.int64(90), decay=0.9)
    desired = model.fit(x[:1000]).partial_fit(x[1000:1050]).predict(x)
    model.save(tmp_path / "model.betula")
    loaded = (
        pickle.loads(pickle.dumps(model)) if by_pickle else Betula.load(tmp_path / "model.betula")
    )
    assert loaded.get_params() == model.get_params()
    assert_array_equal(loaded.predict(x), desired)
    assert_allclose(
        streamed(700, loaded, x).cluster_centers_,
        streamed(700, model, x).cluster_centers_,
        rtol=1e-12,
    )


def test_format_1():
    model = Betula.load(Path(__file__).parent / "format_1.npz")
    assert list(model.feature_names_in_) == ["a", "b"]
    rows = pd.DataFrame([[0, 0], [10, 1], [0, 1]], columns=["a", "b"])
    assert_allclose(
        model.cluster_centers_[model.predict(rows)], [[0, 1], [10, 1], [0, 1]], atol=1e-9
    )
    assert model.partial_fit(rows).microcluster_weights_.sum() == 15


def test_format_1_of_sparse_rows_with_a_projection():
    model = Betula.load(Path(__file__).parent / "format_1_sparse.npz")
    rows = sparse.csr_array(([1, 2, 3, 4], ([0, 1, 2, 3], [5, 5, 90, 90])), shape=(4, 100))
    assert_allclose(
        model.cluster_centers_[model.predict(rows)][:, [5, 90]], [[1.5, 0]] * 2 + [[0, 3.5]] * 2
    )
    assert model.partial_fit(rows).microcluster_weights_.sum() == 12


def test_broken_and_foreign_files(tmp_path):
    path = tmp_path / "model.npz"
    KMeans(3).fit(X).save(path)
    assert_array_equal(KMeans.load(path).predict(X), KMeans.load(path).labels_)
    with pytest.raises(ValueError, match="holds a KMeans, not a Betula"):
        Betula.load(path)
    Betula(3).fit(X).save(path)
    whole, arrays = path.read_bytes(), dict(np.load(path))
    for content in whole[: len(whole) // 2], whole[:-1], b"", b"\x1f\x8b text", pickle.dumps(X):
        path.write_bytes(content)
        with pytest.raises(ValueError, match="not a whole file saved by arrstats"):
            Betula.load(path)
    newer = np.asarray(arrays["header"].item().replace('"format": 1', '"format": 9'))
    for change, message in (
        ({"header": newer}, "has format 9"),
        ({"scatter": arrays["scatter"][1:]}, "scatter have the wrong shape"),
        ({"model_covariances": np.ones((2, 3))}, "covariances have the wrong shape"),
    ):
        np.savez(path, **arrays | change)
        with pytest.raises(ValueError, match=message):
            Betula.load(path)


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    def fill_the_disk(file, **arrays):
        file.write(b"PK")
        raise OSError("No space left on device")

    model = Betula(3).fit(X)
    model.save(tmp_path / "model")
    monkeypatch.setattr(np, "savez", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        model.save(tmp_path / "model")
    assert [path.name for path in tmp_path.iterdir()] == ["model"]
    assert_array_equal(Betula.load(tmp_path / "model").labels_, model.labels_)


@each_head
def test_queries_under_jit_in_32_bits(method):
    x = three_clusters(method, 200)[0]
    model = Betula(3, method=method).fit(x)
    labels, shares, score = jax.jit(
        lambda x: (model.predict(x), model.predict_proba(x), model.score(x))
    )(x)
    assert_array_equal(labels, model.labels_)
    assert_allclose(shares, model.predict_proba(x), atol=5e-3)
    assert_allclose(score, model.score(x), rtol=2e-3)
