"""Pairs of rows that must, or cannot, share a cluster."""

import itertools

import jax
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from arrstats import cluster
from arrstats.cluster import Betula
from arrstats.validity import adjusted_rand
from bench import head_cases as models
from tests.cluster.data import blobs, drawn


def assert_met(x, k, pairs, same, **options):
    labels = cluster.fit_predict(
        x, k, method="kmeans", must_link=pairs[same], cannot_link=pairs[~same], **options
    )
    assert (np.equal(*np.asarray(labels)[pairs.T]) == same).all()
    return np.asarray(labels)


def true_pairs(truth, count, seed=0):
    pairs = np.random.default_rng(seed).integers(len(truth), size=(count, 2))
    return pairs, np.equal(*truth[pairs.T])


@pytest.mark.parametrize("seed", range(3))
def test_thousands_of_valid_constraints(seed):
    x, truth = blobs(50_000, 4, 5, 3, seed)
    labels = assert_met(x, 5, *true_pairs(truth, 5000, seed))
    assert (
        adjusted_rand(truth, labels)
        > adjusted_rand(truth, cluster.fit_predict(x, 5, method="kmeans")) - 0.005
    )


@pytest.mark.parametrize(("k", "count"), [(2, 300), (3, 500), (3, 3000), (6, 2000), (5, 30_000)])
def test_constraints_that_ignore_the_geometry(k, count):
    truth = np.random.default_rng(k).integers(k, size=300)
    pairs, same = true_pairs(truth, count)
    assert_met(blobs(300, 2, 3)[0], k, pairs, same)
    if k == 2 or count > 10_000:
        assert_met(blobs(300, 2, 3)[0], k, pairs[~same], same[~same])


def test_constraints_choose_between_two_partitions():
    corners = np.array([[0, 0], [0, 9.5], [10, 0], [10, 9.5]])[np.arange(2000) % 4]
    x, truth = corners + np.random.default_rng(0).normal(size=(2000, 2)), corners[:, 1]
    assert adjusted_rand(truth, cluster.fit_predict(x, 2, method="kmeans")) < 0.01
    assert adjusted_rand(truth, assert_met(x, 2, *true_pairs(truth, 300))) > 0.99


def test_feasibility_is_that_of_an_exhaustive_search():
    rng, outcomes = np.random.default_rng(0), set()
    every = np.array(list(itertools.combinations(range(7), 2)))
    for k in [2, 3] * 15:
        pairs, same = rng.permutation(every)[: 4 * k], np.arange(4 * k) < 1
        labellings = np.array(list(itertools.product(range(k), repeat=7)))
        outcomes.add(feasible := (same == np.equal(*labellings.T[pairs.T]).T).all(axis=1).any())
        if feasible:
            assert_met(rng.normal(size=(7, 2)), k, pairs, same)
        else:
            with pytest.raises(
                ValueError, match=rf"with {k} clusters: the pair \(\d, \d\) remains"
            ):
                assert_met(rng.normal(size=(7, 2)), k, pairs, same)
    assert outcomes == {False, True}


def test_centres_are_the_weighted_means_of_their_rows():
    x, weights = np.array([[0.0], [1], [10], [11], [12]]), [1, 1, 2, 1, 1]
    model = Betula(2, method="kmeans").fit(
        x, sample_weight=weights, must_link={(0, 2)}, cannot_link=pd.DataFrame([[2, 3]])
    )
    assert_allclose(model.cluster_centers_[model.labels_, 0], [5.25, 5.25, 5.25, 11.5, 11.5])


def test_with_sparse_rows_projections_and_jax():
    x, truth = drawn(lambda n, rng: models.topics(n, rng, 300, 3), 300)
    pairs = true_pairs(truth, 50)
    for labels in assert_met(x, 3, *pairs), assert_met(x.toarray(), 3, *pairs, projection="svd"):
        assert adjusted_rand(truth, labels) == 1
    x, truth = blobs(300, 3, 3, seed=1)
    assert adjusted_rand(truth, assert_met(jax.numpy.asarray(x), 3, *true_pairs(truth, 50))) == 1


@pytest.mark.parametrize(
    ("links", "message"),
    [
        (
            {"must_link": [(0, 1), (1, 2)], "cannot_link": [(3, 4), (2, 0)]},
            r"cannot_link has \(2, 0\), two rows that must_link joins",
        ),
        ({"cannot_link": [(3, 3)]}, "a row with itself"),
        ({"must_link": [(0, 20)]}, "from 0 to 19, got 20"),
        ({"must_link": [(0, -1)]}, "got -1"),
        ({"cannot_link": [(0, 1.5)]}, "whole row numbers"),
        ({"must_link": [0, 1, 2]}, r"shaped \(m, 2\)"),
        ({"must_link": [(0, 19)]}, "Row 19 is in a constraint, but is left out"),
    ],
)
def test_bad_constraints_leave_the_model_as_it_was(links, message):
    x = np.r_[blobs(19, 2, 2)[0], [[np.nan, 0]]]
    model = Betula(2, method="kmeans", nan_policy="omit").fit(x[:9], must_link=[])
    with pytest.raises(ValueError, match=message):
        model.fit(x, **links)
    assert len(model.labels_) == 9


@pytest.mark.filterwarnings("ignore:The rows form only 1")
def test_copies_of_a_row_can_be_kept_apart():
    assert_met(np.ones((4, 2)), 2, np.array([[0, 1]]), np.array([False]))


def test_other_heads_refuse_constraints():
    with pytest.raises(ValueError, match="need method='kmeans'"):
        Betula(2).fit_predict(blobs(9, 2, 2)[0], must_link=[(0, 1)])
