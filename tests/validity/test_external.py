"""The external indices."""

import jax
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import hypergeom
from sklearn import metrics

from arrstats import validity

ORACLES = {
    "adjusted_rand": metrics.adjusted_rand_score,
    "adjusted_mutual_info": metrics.adjusted_mutual_info_score,
    "fowlkes_mallows": metrics.fowlkes_mallows_score,
    "purity": lambda a, b: metrics.cluster.contingency_matrix(a, b).max(axis=0).sum() / len(a),
}


def all_indices(truth, labels, **options):
    return {name: getattr(validity, name)(truth, labels, **options) for name in ORACLES}


def labellings(n, rows, columns):
    rng = np.random.default_rng(n)
    truth = (rows * rng.random(n) ** 2).astype(int)
    return truth, np.where(rng.random(n) < 0.6, truth % columns, rng.integers(columns, size=n))


def check(actual, truth, labels, rtol):
    for name, oracle in ORACLES.items():
        assert_allclose(actual[name], oracle(truth, labels), rtol=rtol, atol=1e-13, err_msg=name)


@pytest.mark.parametrize("shape", [(500, 4, 7), (400, 150, 90)], ids=["dense", "sparse"])
def test_every_route(xp, shape):
    truth, labels = labellings(*shape)
    check(xp.score(all_indices, truth, labels, n_clusters=max(shape[1:])), truth, labels, xp.rtol)


@pytest.mark.parametrize("shape", [(5, 2, 3), (40, 1, 5), (20_000, 3, 2), (5000, 60, 700)], ids=str)
def test_other_shapes_and_labels(shape):
    truth, labels = labellings(*shape)
    check(all_indices(truth * 3 - 5, labels), truth, labels, 1e-9)
    check(all_indices(truth.astype(str), (labels * 0.5).tolist()), truth, labels, 1e-9)


@pytest.mark.parametrize("method", ["arithmetic", "geometric", "min", "max"])
def test_averages(method):
    pair, options = labellings(300, 3, 9), {"average_method": method}
    desired = metrics.adjusted_mutual_info_score(*pair, **options)
    assert_allclose(validity.adjusted_mutual_info(*pair, **options), desired, rtol=1e-9)
    assert validity.adjusted_mutual_info(pair[0], np.arange(300), **options) == 0


@pytest.mark.parametrize("place", [np.asarray, jax.numpy.asarray])
def test_products_of_pair_counts_past_int64(place):
    i = np.arange(600_000)
    a = i % 3
    pair, rtol = (
        (place(a), place(np.where(i % 10 == 0, (a + 1) % 3, a))),
        1e-9 if place is np.asarray else 1e-5,
    )
    assert_allclose(validity.adjusted_rand(*pair), 14599909 / 19999900, rtol=rtol)
    assert_allclose(validity.fowlkes_mallows(*pair), 0.8199990999955, rtol=rtol)


def test_mutual_information_of_a_few_rows_among_very_many():
    n, sizes = 2_000_000, (3, 1_999_997)
    truth, labels = np.zeros((2, n), int)
    truth[:3] = labels[1:4] = 1

    def uncertainty(t):  # of a table with t rows in its small corner
        cells = np.array([[t, 3 - t], [3 - t, n - 6 + t]])
        return sum(c * np.log1p((s - c) / c) for row, s in zip(cells, sizes) for c in row if c)  # noqa: B905

    by_chance = sum(hypergeom.pmf(t, n, 3, 3) * uncertainty(t) for t in range(4))
    for place, rtol in (np.asarray, 1e-9), (jax.numpy.asarray, 1e-5):
        actual = validity.adjusted_mutual_info(place(truth), place(labels))
        assert_allclose(actual, 1 - uncertainty(2) / by_chance, rtol=rtol)


@pytest.mark.parametrize("a", [np.arange(6), np.zeros(6, int), np.arange(100_000), np.array([3])])
def test_identical_partitions_score_one(a):
    assert set(all_indices(a, a[::-1]).values()) == {1}


@pytest.mark.parametrize("shape", [(100, 3, 3), (400, 150, 90)], ids=["dense", "sparse"])
def test_rows_that_lack_a_label_are_left_out(shape):
    truth, labels = labellings(*shape)
    gappy = [None] * 7 + truth[7:].tolist(), np.r_[labels[:-4], [np.nan] * 4]
    check(all_indices(*gappy), truth[7:-4], labels[7:-4], 1e-9)


@pytest.mark.parametrize(
    ("truth", "labels", "message"),
    [
        ([0, 1], [0, 1, 1], "one length, at least 1, got 2 and 3"),
        ([], [], "at least 1, got 0 and 0"),
        ([None, 1], [1, None], "a row in which neither is missing"),
        ([[0, 1]], [0, 1], "truth must be one-dimensional"),
        (np.zeros(2, int), jax.numpy.zeros(2, int), "one array library"),
    ],
)
def test_refusals(truth, labels, message):
    with pytest.raises((ValueError, TypeError), match=message):
        validity.adjusted_rand(truth, labels)


def test_a_trace_gives_nan_for_a_label_out_of_range():
    score = jax.jit(lambda a, b: validity.purity(a, b, n_clusters=2))
    assert np.isnan(score(np.array([0, 1, 1]), np.array([0, 1, 2])))
