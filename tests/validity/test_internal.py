"""The internal indices."""

import json
from pathlib import Path

import jax
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist, pdist
from sklearn import datasets, metrics

from arrstats import distance, validity
from arrstats.validity import _by_pairs, _c_index
from tests.distance import oracles as distances
from tests.validity.oracles import clustered, internal

IRIS = json.loads((Path(__file__).parent / "iris_values.json").read_text())
# The power of the unit in each index that has one. Two more add its logarithm.
DEGREES = {"rmsstd": 1, "pbm": 2, "i_index": 2}
SHIFTED_BY_UNIT = "banfield_raftery", "scott_symons", "sd"


def assert_reports(actual, desired, rtol):
    assert actual.keys() == desired.keys()
    for name in desired:
        assert_allclose(actual[name], desired[name], rtol=rtol, err_msg=name)


@pytest.mark.parametrize("name", IRIS["values"])
def test_outside_values_on_iris(name):
    value = getattr(validity, name)(*datasets.load_iris(return_X_y=True))
    assert isinstance(value, float)
    assert_allclose(value, IRIS["values"][name], rtol=IRIS["rtol"].get(name, 1e-9))


def test_krzanowski_lai(xp):
    x, labels = datasets.load_iris(return_X_y=True)
    partitions = np.minimum(labels, 1), labels, np.where(np.arange(150) < 125, labels, 3)
    value = xp.score(validity.krzanowski_lai, x, *partitions, n_clusters=3)
    assert_allclose(value, IRIS["other_calls"]["krzanowski_lai"]["value"], rtol=xp.rtol)


def test_krzanowski_lai_from_one_cluster_and_its_refusal():
    x, one, two, three = [0, 2, 10, 12, 30, 32], [0] * 6, [0, 0, 0, 0, 1, 1], [0, 0, 1, 1, 2, 2]
    scaled = 6 * np.var(x), 4 * 106, 9 * 6
    assert_allclose(validity.krzanowski_lai(x, one, two, three), abs(np.divide(*np.diff(scaled))))
    with pytest.raises(ValueError, match="k - 1, k and k \\+ 1 clusters"):
        validity.krzanowski_lai(x, two, two, three)


def test_every_route_far_from_the_origin_with_noise_and_an_empty_cluster(xp):
    x, labels = clustered(150, 3, 4)
    labels = np.where(np.arange(150) % 10 == 0, -1, labels + (labels > 1))
    kept, moved = labels >= 0, x + (2.0**30 if xp.dtype is np.float64 else 2.0**12)
    moved[0], moved[10] = np.nan, 1e30
    actual = xp.score(validity.report, moved, labels, noise=-1, n_clusters=5)
    assert_reports(actual, internal(x[kept], labels[kept]), xp.rtol)


@pytest.mark.parametrize(
    "shape", [(9, 1, 2), (700, 2, 3), (1300, 17, 40), (900, 70, 4), (300, 300, 130)], ids=str
)
def test_other_shapes(shape):
    x, labels = clustered(*shape)
    # scikit-learn's Davies-Bouldin expands squares, and so misplaces a lone row's centroid.
    assert_reports(validity.report(x, labels), internal(x, labels), 1e-9 if shape[2] < 99 else 1e-7)


@pytest.mark.parametrize("library", ["numpy", "jax"])
def test_many_clusters_go_in_blocks_of_rows(library, monkeypatch):
    monkeypatch.setattr(_by_pairs, "_TABLE", 1)
    (x, labels), names = clustered(203, 2, 9), ["silhouette", "dunn", "cop", "mcclain_rao"]
    with jax.enable_x64():
        place = np.asarray if library == "numpy" else jax.numpy.asarray
        actual = validity.report(place(x), place(labels), names)
    assert_reports(actual, {name: internal(x, labels)[name] for name in names}, 1e-9)


@pytest.mark.parametrize(("place", "unit"), [(np.asarray, 2.0**300), (jax.numpy.asarray, 2.0**-45)])
def test_units_do_not_matter(place, unit):
    x, labels = clustered(150, 3, 4)
    actual, desired = validity.report(place(x * unit), place(labels)), internal(x, labels)
    for name in desired.keys() - {*SHIFTED_BY_UNIT}:
        assert_allclose(float(actual[name]) / unit ** DEGREES.get(name, 0), desired[name], 1e-5)
    for name, p in ("banfield_raftery", 1), ("scott_symons", 3):
        assert_allclose(actual[name], desired[name] + 2 * p * 150 * np.log(unit), 1e-5)


def test_options():
    x, labels = clustered(80, 2, 3)
    desired, dis = internal(x, labels), validity.sd(x, labels, alpha=0)
    assert_allclose(validity.i_index(x, labels, power=3), desired["pbm"] ** 1.5)
    assert_allclose(validity.sd(x, labels, alpha=2), dis + 2 * (desired["sd"] - dis) / dis)
    assert_allclose(validity.sd(x * 4, labels, alpha=0), dis / 4)


@pytest.mark.parametrize("metric", ["cosine", "manhattan", "mahalanobis", "gower", "jaccard"])
def test_silhouettes_under_other_metrics(metric):
    x, labels = distances.rows(metric, (60, 5)) * 1.0, np.arange(60) % 4
    x[labels == 3] *= 1000  # noise must not reach ranges or a covariance
    matrix = distance.pairwise(x[labels < 3], metric=metric)
    desired = metrics.silhouette_samples(matrix, labels[labels < 3], metric="precomputed")
    actual = validity.silhouette_samples(x, labels, metric=metric, noise=3)
    assert_allclose(actual[labels < 3], desired, atol=1e-12)
    assert np.isnan(actual[labels == 3]).all()
    assert_allclose(validity.silhouette(x, labels, metric=metric, noise=3), desired.mean())


def test_silhouettes_of_many_features(xp):
    x, labels = clustered(90, 60, 3, spread=300)
    desired = metrics.silhouette_samples(cdist(x, x), labels, metric="precomputed")
    actual = xp.score(validity.silhouette_samples, x, labels, n_clusters=3)
    assert_allclose(1 - actual, 1 - desired, rtol=xp.rtol)


def test_edge_cases():
    assert_allclose(validity.silhouette_samples([0, 1, 10], [0, 0, 1]), [0.9, 8 / 9, 0])
    assert validity.dunn([0, 1, 1, 3], [0, 0, 1, 1]) == 0
    hull = [(0, 0), (10, 0), (5, -0.1), (5, -3), (5, 0.1), (4, 1), (6, 1)]
    assert_allclose(validity.dunn(hull, [0, 0, 0, 0, 1, 1, 1]), 0.02)
    points = validity.report(np.repeat([0.1, 0.7, 1e9 + 0.3], 7), np.repeat([0, 1, 2], 7))
    for name in "banfield_raftery", "scott_symons":
        assert points[name] == -np.inf
    assert points["calinski_harabasz"] == points["dunn"] == np.inf
    assert points["davies_bouldin"] == points["c_index"] == points["rmsstd"] == 0
    assert points["silhouette"] == points["wemmert_gancarski"] == 1
    same = validity.report(np.ones(6), [0, 0, 0, 1, 1, 1])
    assert same["silhouette"] == 0 and np.isnan([same["dunn"], same["c_index"]]).all()
    assert validity.davies_bouldin([-1, 1, -2, 2], [0, 0, 1, 1]) == np.inf


@pytest.mark.parametrize("case", ["ties", "spike", "wrong sample"])
def test_c_index_is_exact(case, monkeypatch):
    x, labels = clustered(1500, 2, 3)
    if case == "ties":
        x = np.round(x)
    elif case == "spike":
        x[0] = 1e9
    else:
        monkeypatch.setattr(_c_index, "_from_sample", lambda *_: np.array([[50.0, 51], [0, 0.01]]))
    pairs, together = pdist(x), pdist(labels[:, None]) == 0
    ordered, own = np.sort(pairs), np.sort(pairs[together])
    low, high = (own - ordered[: len(own)]).sum(), (ordered[-len(own) :] - own).sum()
    assert_allclose(validity.c_index(x, labels), low / (low + high), rtol=1e-10)


@pytest.mark.parametrize("shape", [(300, 2, 3), (200, 12, 5), (60, 2, 9)], ids=str)
def test_dbcv_equals_hdbscan(shape):
    from hdbscan.validity import validity_index

    x, labels = clustered(*shape, spread=6)
    labels[-5:] = -1
    x[1], labels[1] = x[0], labels[0]
    assert_allclose(validity.dbcv(x, labels), validity_index(x, labels), rtol=1e-9)


def test_dbcv_on_every_route(xp):
    x, labels = datasets.make_moons(80, noise=0.05, random_state=0)
    labels[:4], labels[4] = -1, 2
    desired = validity.dbcv(xp.rounded(x).astype(float), labels)
    assert_allclose(xp.score(validity.dbcv, x, labels, n_clusters=3), desired, rtol=xp.rtol)


def test_dbcv_prefers_shapes_and_survives_many_features():
    x, labels = datasets.make_moons(300, noise=0.04, random_state=0)
    assert validity.dbcv(x, labels) > 0.3 > 0 > validity.dbcv(x, x[:, 0] > 0.5)
    x, labels = clustered(80, 600, 2, spread=100)
    assert_allclose(validity.dbcv(x * 1e-6, labels), validity.dbcv(x * 1e6, labels))
    assert validity.dbcv(x, labels) > 0.5


def test_labels_as_users_hold_them():
    x, labels = clustered(200, 2, 3)
    words, kept = np.array(["a", "b", "c"])[labels], labels != 1
    for form in (
        words,
        words.tolist(),
        pd.Series(words, dtype="category"),
        pl.Series(words),
        pd.Series(labels - 1),
        labels * 50,
        labels * 10**15 - 7,
        labels.astype(np.uint8),
        labels.astype(">i4"),
        labels / 2,
    ):
        assert_allclose(validity.silhouette(pd.DataFrame(x), form), validity.silhouette(x, labels))
    for form, noise in (
        (labels, 1),
        (labels - 2, -1),
        (np.where(kept, labels, -1), -1),
        (words, "b"),
        (pd.Series(words), "b"),
        (np.where(kept, labels, np.nan), None),
        (np.ma.masked_array(labels, ~kept), None),
        (pd.Series(labels, dtype="Int64").where(kept), None),
    ):
        desired = validity.calinski_harabasz(x[kept], labels[kept])
        assert_allclose(validity.calinski_harabasz(x, form, noise=noise), desired)


@pytest.mark.parametrize(
    ("x", "labels", "options", "message"),
    [
        ([1, 2, 3], [0, 0, 0], {}, "at least 2 clusters.*got 1 for 3 rows"),
        ([1, 2, 3], [0, 1, 2], {}, "fewer than there are rows, got 3 for 3"),
        ([1, 2, 3], np.array([-1, -1, -1]), {"noise": -1}, "got 0 for 0 rows"),
        ([1, 2, 3], [0, 1], {}, "one label for each of the 3 rows, got 2"),
        ([1, 2, 3], [[0], [1], [1]], {}, "labels must be one-dimensional"),
        ([1, np.nan, 3], [0, 1, 1], {}, "x must be finite"),
        ([1, np.inf, 3], [0, 1, 1], {}, "x must be finite"),
        ([], [], {}, "x must have rows and features"),
        ([1, 2, 3], [0, 1, 2], {"n_clusters": 2}, "from 0 to 1, got 2"),
        ([1, 2, 3], [0, 1, 1], {"metric": "cityblock"}, "metric must be one of"),
        ([1, 2, 3], [0, 1, 1], {"noise": [0]}, "noise must be one label"),
        (np.ones((3, 2)), [0, 1, 1], {"metric": "mahalanobis"}, "singular"),
    ],
)
def test_refusals(x, labels, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        validity.silhouette(x, labels, **options)


def test_report_refuses_an_unknown_index():
    with pytest.raises(ValueError, match=r"indices must be one of .* got 'gap'"):
        validity.report([1, 2, 3], [0, 1, 1], ["dunn", "gap"])


def test_a_trace_gives_nan_for_bad_values():
    score = jax.jit(lambda x, labels: validity.calinski_harabasz(x, labels, n_clusters=2))
    x, labels = np.arange(5.0), np.array([0, 0, 1, 1, 1])
    assert_allclose(score(x, labels), 9, rtol=1e-6)
    assert np.isnan(
        [score(x, 0 * labels), score(x, 2 - np.arange(5) % 3), score(x * np.nan, labels)]
    ).all()
    with pytest.raises(TypeError, match="Pass n_clusters"):
        jax.jit(validity.calinski_harabasz)(x, labels)


def test_gradients_are_finite_at_copies_lone_rows_and_noise():
    x, labels = clustered(30, 2, 3)
    x[1], labels[1], labels[2], labels[3], x[3] = x[0], labels[0], 3, -1, np.nan
    names = ["silhouette", "davies_bouldin", "dunn", "cop", "wemmert_gancarski", "pbm", "sd"]

    def loss(x):
        return sum(validity.report(x, labels.tolist(), names, noise=-1).values())

    with jax.enable_x64():
        gradient = jax.jit(jax.grad(loss))(x)
    assert np.isfinite(gradient).all() and gradient.any() and not gradient[3].any()
