"""k-prototypes, against its cost."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.spatial.distance import cdist
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import normalize

from arrstats.cluster import KPrototypes
from arrstats.validity import adjusted_rand


def mixed(n=3000):
    """Eight clusters, of which each block tells apart only two halves."""
    rng = np.random.default_rng(0)
    bits = rng.integers(0, 2, (n, 3))
    codes = np.where(rng.random((n, 4)) < 0.95, bits[:, 1:2], rng.integers(0, 5, (n, 4)))
    angles = np.pi * bits[:, 2] + rng.normal(0, 0.2, n)
    directions = np.c_[np.cos(angles), np.sin(angles)] * rng.uniform(1, 9, (n, 1))
    return np.c_[3 * bits[:, :1] + rng.normal(0, 0.3, (n, 2)), codes, directions], bits @ [1, 2, 4]


X, TRUTH = mixed()
BLOCKS = {"categorical": [2, 3, 4, 5], "directional": [6, 7]}
TREES = np.array(["ash", "birch", "elm", "fir", "oak"])
FRAME = pd.DataFrame({"a": X[:, 0], "tree": TREES[X[:, 2].astype(int)], "b": X[:, 1]})


@pytest.mark.parametrize(
    "options", [{}, {"max_leaves": 40}, {"threshold": 0.5, "gamma": 2, "gamma_dir": 1}]
)
def test_prototypes_are_a_fixed_point_of_the_cost(options):
    model = KPrototypes(8, **BLOCKS, **options).fit(X)
    gamma, gamma_dir = (
        options.get("gamma", X[:, :2].std(0).mean() / 2),
        options.get("gamma_dir", X[:, :2].var(0).mean()),
    )
    costs = (
        cdist(X[:, :2], model.cluster_centroids_, "sqeuclidean")
        + gamma * 4 * cdist(X[:, 2:6], model.cluster_modes_, "hamming")
        + gamma_dir * (2 - 2 * normalize(X[:, 6:]) @ model.cluster_directions_.T)
    )
    assert adjusted_rand(TRUTH, model.labels_) > 0.98 and model.n_clusters_ == 8
    assert_array_equal(model.predict(X), costs.argmin(1))
    assert_allclose([model.inertia_, -model.score(X)], costs.min(1).sum())
    for label in range(8):
        own = X[model.labels_ == label]
        assert_allclose(model.cluster_centroids_[label], own[:, :2].mean(0))
        assert_array_equal(model.cluster_modes_[label], stats.mode(own[:, 2:6]).mode)
        assert_allclose(
            model.cluster_directions_[label], stats.directional_stats(own[:, 6:]).mean_direction
        )


def test_order_lengths_and_repeats_do_not_matter():
    labels = KPrototypes(8, **BLOCKS).fit_predict(X)
    assert adjusted_rand(labels[::-1], KPrototypes(8, **BLOCKS).fit_predict(X[::-1])) == 1
    assert_array_equal(KPrototypes(8, **BLOCKS).fit_predict(np.c_[X[:, :6], 4 * X[:, 6:]]), labels)
    counts = np.arange(len(X)) % 3
    weighted = KPrototypes(8, **BLOCKS).fit(X, sample_weight=counts)
    assert_allclose(weighted.inertia_, KPrototypes(8, **BLOCKS).fit(X.repeat(counts, 0)).inertia_)


@pytest.mark.parametrize(
    "table",
    [
        FRAME,
        FRAME.astype({"tree": "category", "a": "Float64"}),
        pl.DataFrame(FRAME.to_dict("list")),
        FRAME.to_numpy(),
        FRAME.to_numpy().tolist(),
    ],
    ids=type,
)
def test_text_is_categorical(table):
    coded = KPrototypes(4, [1]).fit(X[:, [0, 2, 1]])
    model = KPrototypes(4).fit(table)
    assert_array_equal(model.labels_, coded.labels_)
    assert_array_equal(model.cluster_modes_, TREES[coded.cluster_modes_])


def test_names_gaps_and_new_categories():
    gappy = FRAME.assign(tree=FRAME.tree.mask(FRAME.index == 5), a=FRAME.a.mask(FRAME.index == 7))
    with pytest.raises(ValueError, match="row 5"):
        KPrototypes(4).fit(gappy)
    model = KPrototypes(4, ["tree"], nan_policy="omit").fit(gappy)
    assert np.flatnonzero(model.labels_ < 0).tolist() == [5, 7]
    nearest = cdist(X[:, :2], model.cluster_centroids_).argmin(1)
    assert_array_equal(model.predict(FRAME.assign(tree="yew")), nearest)


def test_blocks_on_their_own():
    assert adjusted_rand(TRUTH // 2 % 2, KPrototypes(2, range(4)).fit_predict(X[:, 2:6])) > 0.98
    opposed = KPrototypes(1, directional=[0, 1]).fit([[1, 2], [-1, -2], [0, 0]])
    assert opposed.cluster_directions_.tolist() == [[0, 0]]
    ids = np.c_[2**60 + np.arange(3000) % 1000, 9 * (np.arange(3000) % 2)]
    model = KPrototypes(2, [0]).fit(ids)
    assert sorted(model.cluster_modes_[:, 0]) == [2**60, 2**60 + 1]
    with pytest.warns(ConvergenceWarning, match="2 distinct"):
        assert KPrototypes(3).fit([["a"], ["b"]] * 5).n_clusters_ == 2


def test_saving(tmp_path):
    model = KPrototypes(4).fit(FRAME)
    model.save(tmp_path / "model")
    for other in KPrototypes.load(tmp_path / "model"), pickle.loads(pickle.dumps(model)):
        assert_array_equal(other.predict(FRAME), model.labels_)
        assert_array_equal(other.cluster_modes_, model.cluster_modes_)
    stored = KPrototypes.load(Path(__file__).with_name("format_1_KPrototypes.npz"))
    assert adjusted_rand(TRUTH, stored.predict(X)) > 0.98


def test_on_each_route(xp):
    labels = KPrototypes(8, **BLOCKS, max_leaves=64).fit_predict(x := xp.asarray(X[:600]))
    assert type(labels) is type(x) and adjusted_rand(TRUTH[:600], xp.on_host(labels)) > 0.98


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"directional": [0]}, "two columns"),
        ({"categorical": [1, 2], "directional": [0, 2]}, "listed once"),
        ({"categorical": [3]}, "none of the 3 columns"),
        ({"categorical": ["bush"]}, "'bush'"),
        ({"categorical": []}, "Column 1 must hold numbers"),
        ({"gamma": -1}, "gamma"),
        ({"n_clusters": 11}, "at least as many rows"),
    ],
)
def test_errors(options, message):
    with pytest.raises(ValueError, match=message):
        KPrototypes(**options).fit(FRAME[:10])
