"""`pairwise` and `paired` against their oracles, on every route."""

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from arrstats.distance import paired, pairwise
from tests.distance.oracles import BINARY, METRICS, expected, rows

each_metric = pytest.mark.parametrize("metric", METRICS)
SMOOTH = [m for m in METRICS if m not in (*BINARY, "hamming")]
WEIGHTS = [1, 0.5, 0, 2, 3.25, 1, 1]


def assert_close(xp, actual, desired):
    assert_allclose(actual, desired, rtol=xp.rtol, atol=xp.rtol)


@each_metric
def test_pairwise(xp, metric):
    x, y = rows(metric, (13, 7)), rows(metric, (21, 7), 1)
    assert_close(xp, xp.run(pairwise, [x, y], metric), expected(metric, x, y))


@pytest.mark.parametrize("metric", [m for m in METRICS if m != "mahalanobis"])
def test_paired_with_weights(xp, metric):
    x, y = rows(metric, (13, 7)), rows(metric, (13, 7), 1)
    desired = expected(metric, x, y, WEIGHTS)
    assert_close(xp, xp.run(paired, [x, y], metric, weights=WEIGHTS), desired.diagonal())


@pytest.mark.parametrize("metric", ["euclidean", "chebyshev", "hamming", "yule"])
def test_pairwise_with_weights(xp, metric):
    x, y = rows(metric, (13, 7)), rows(metric, (21, 7), 1)
    desired = expected(metric, x, y, WEIGHTS)
    assert_close(xp, xp.run(pairwise, [x, y], metric, weights=WEIGHTS), desired)


@each_metric
def test_equal_rows_give_zero_and_a_gap_spoils_its_own_row_alone(xp, metric):
    x = rows(metric, (40, 7)) / 3
    x[1], x[2], x[3, 4] = x[0], 0, np.nan
    result = xp.run(pairwise, [x], metric=metric)
    undefined = np.isin(np.arange(40), [2, 3] if metric == "cosine" else [3])
    assert_array_equal(np.isnan(result), undefined | undefined[:, None])
    assert_array_equal(result, result.T)
    assert_array_equal(result.diagonal()[~undefined], 0)
    assert result[0, 1] == 0


@pytest.mark.parametrize(
    "shapes", [((5, 3), (3,)), ((3,), (2, 5, 3)), ((4, 1, 3), (5, 3)), ((3,), (3,))]
)
def test_paired_broadcasts(xp, shapes):
    x, y = rows("", shapes[0]), rows("", shapes[1], 1)
    desired = np.linalg.norm(x - y, axis=-1)
    assert_allclose(xp.run(paired, [x, y]), desired.astype(xp.dtype), xp.rtol, strict=True)


def test_narrow_integers_do_not_wrap():
    u, v = np.uint8([10, 200, 30]), np.uint8([250, 20, 30])
    results = [paired(u, v, m) for m in ("euclidean", "manhattan", "chebyshev", "cosine")]
    assert_allclose(results, [300, 420, 240, 0.8553130199503545], rtol=1e-14)


@pytest.mark.parametrize("features", [2, 300])
def test_close_rows_far_from_the_origin(xp, features):
    origin = [4.5e8, 6e8] if xp.dtype is np.float64 else [3000, 4000]
    x = np.tile(np.resize(origin, features), (2, 1)).astype(float)
    x[1, :2] += 0.375, 0.5
    assert xp.run(pairwise, [x])[0, 1] == 0.625


def test_cosine_of_nearly_parallel_rows():
    assert paired([1, 0], [1, 1e-9], "cosine") == pytest.approx(5e-19, rel=1e-9, abs=0)


@pytest.mark.parametrize(
    "metric", ["euclidean", "cosine", "mahalanobis", "gower", "kumar_hassebrook"]
)
@pytest.mark.parametrize("unit", [2.0**-90, 2.0**90])
def test_units_whose_squares_overflow_float32(xp, metric, unit):
    x, y = rows(metric, (13, 7)), rows(metric, (21, 7), 1)
    result = xp.run(pairwise, [x * unit, y * unit], metric)
    assert_close(xp, result / (unit if metric == "euclidean" else 1), expected(metric, x, y))


@pytest.mark.parametrize("metric", ["mahalanobis", "gower"])
def test_each_feature_may_have_its_own_origin_and_unit(xp, metric):
    x, y = rows(metric, (13, 7)), rows(metric, (21, 7), 1)
    units = 2.0 ** np.array([-40, 0, 30, 5, -7, 0, 50])
    result = xp.run(pairwise, [(x + 2**18) * units, (y + 2**18) * units], metric)
    assert_close(xp, result, expected(metric, x, y))


def test_given_covariance_and_ranges(xp):
    x, y = [[1.0, 0.0], [0.0, 0.0]], [[0.0, 1.0]]
    whitened = xp.run(pairwise, [x, y], "mahalanobis", covariance=[[1, -0.5], [-0.5, 1]])
    assert_close(xp, whitened, [[(4 / 3) ** 0.5], [(4 / 3) ** 0.5]])
    assert_close(xp, xp.run(paired, [x, y], "gower", ranges=[4, 2]), [0.375, 0.25])


def test_a_far_row_leaves_the_others_alone(xp):
    x = [[1e15, -1e15], [1, 0], [0, 1]]
    result = xp.run(pairwise, [x], metric="mahalanobis", covariance=[[1, -0.5], [-0.5, 1]])
    assert_close(xp, result[1, 2], (4 / 3) ** 0.5)


def test_worked_examples():
    p, q = [1, 1, 1, 0, 0, 0, 0, 0, 0, 0], [1, 1, 0, 1, 0, 0, 0, 0, 0, 0]
    results = [paired(p, q, m) for m in ("sokal_sneath", "sokal_michener", "jaccard")]
    assert_allclose(results, [2 / 3, 0.2, 0.5])
    assert paired(p, q, "hamming", weights=range(1, 11)) == pytest.approx(7 / 55)
    assert paired([[0], [1]], [[10], [1]], "gower")[0] == 1
    assert paired([1], [-1], "bray_curtis") == np.inf


@each_metric
def test_no_rows(metric):
    assert pairwise(np.zeros((0, 3)), metric=metric).shape == (0, 0)
    assert paired(np.zeros((0, 3)), np.zeros((0, 3)), metric).shape == (0,)


def test_frames_and_single_features():
    frame = pd.DataFrame({"a": [0, 3], "b": [0.0, 4.0]})
    assert_array_equal(pairwise(frame, [[0, 0]]), [[0], [5]])
    assert_array_equal(pairwise(frame["a"]), [[0, 3], [3, 0]])


@pytest.mark.parametrize("metric", SMOOTH)
def test_gradients_are_finite_at_equal_rows_and_match_differences(metric):
    rng = np.random.default_rng(0)
    x, direction = rng.uniform(1, 2, size=(2, 9, 3))
    x[1], direction[1] = x[0], direction[0]
    weights = rng.normal(size=(9, 9))

    def loss(x):
        return (weights * pairwise(x, metric=metric)).sum()

    with jax.enable_x64():
        gradient = np.asarray(jax.jit(jax.grad(loss))(jnp.asarray(x)))
    difference = (loss(x + 1e-7 * direction) - loss(x - 1e-7 * direction)) / 2e-7
    assert (gradient * direction).sum() == pytest.approx(difference, rel=1e-5)
    assert jnp.isfinite(jax.jit(jax.grad(loss))(jnp.asarray(x, jnp.float32))).all()


X = rows("", (6, 2))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: pairwise(X, metric="cityblock"), "metric must be one of 'euclidean'"),
        (lambda: pairwise(X, "cosine"), "y must hold real numbers"),
        (lambda: pairwise(X, X[:, :1]), "same number of features, at least 1, got 2 and 1"),
        (lambda: pairwise(X[None]), r"x must have shape \(rows, features\)"),
        (lambda: pairwise(X, jnp.asarray(X)), "one array library"),
        (lambda: paired(X, X[:4]), r"must broadcast before their last axis, got \(6,\) and \(4,\)"),
        (lambda: paired(1, 2), "axis of features"),
        (lambda: pairwise(X, weights=[1]), r"weights must have shape \(2,\), got \(1,\)"),
        (lambda: pairwise(X, weights=[1, -2]), "weights must be finite and 0 or more, got -2"),
        (lambda: pairwise(X, weights=[0, 0]), "weights must not all be 0"),
        (lambda: pairwise(X, ranges=[1, 1]), "ranges cannot be used with metric='euclidean'"),
        (lambda: pairwise(-X, metric="google"), "needs values of 0 or more"),
        (lambda: pairwise(X[:, [0, 0]] * [1, 0.1], metric="mahalanobis"), "singular"),
        (lambda: pairwise(np.c_[X, [0.7] * 6], metric="mahalanobis"), "singular"),
        (lambda: pairwise(X[:2], metric="mahalanobis"), "singular"),
        (lambda: pairwise(X, metric="mahalanobis", covariance=[[1, 2], [2, 1]]), "definite"),
        (lambda: pairwise(X, metric="mahalanobis", covariance=[[1, 0], [0.5, 1]]), "symmetric"),
        (lambda: pairwise(np.zeros(10**7)), r"shape \(10000000, 10000000\) needs 800,000 GB"),
    ],
)
def test_errors_name_their_cause(call, message):
    with pytest.raises((ValueError, TypeError, MemoryError), match=message):
        call()


def test_bad_values_under_a_trace_give_nan():
    singular = jax.jit(lambda x: pairwise(x, metric="mahalanobis"))(X[:, [0, 0]])
    negative = jax.jit(lambda w: pairwise(jnp.asarray(X), weights=w))(jnp.array([1.0, -1.0]))
    assert np.isnan(singular).all() and np.isnan(negative).all()


@pytest.mark.parametrize("weights", [None, np.arange(70) % 3])
def test_a_product_loses_no_close_pair(xp, weights):
    rng = np.random.default_rng(0)
    steps = 2.0 ** -rng.integers(12, size=(90, 1)) * rng.integers(-3, 4, (90, 70))
    x = rng.integers(-999, 999, (3, 70))[np.arange(90) % 3] + steps
    x[5], x[6, 3], x[7, 0] = x[4], np.nan, 1e30 if xp.dtype is np.float32 else 1e150
    x, scale = xp.rounded(x).astype(float), 1 if weights is None else weights
    desired = np.sqrt(((x[:, None] - x) ** 2 * scale).sum(axis=2))
    result = xp.run(pairwise, [x], weights=weights)
    assert_allclose(result, desired, rtol=1e-12 if xp.dtype is np.float64 else xp.rtol)
    assert_array_equal(result, result.T)


def test_gradients_through_a_product():
    x = np.random.default_rng(0).normal(size=(40, 20))
    x[1], x[2] = x[0], x[0] + 1e-7
    gaps = x[:, None] - x
    lengths = np.linalg.norm(gaps, axis=2, keepdims=True)
    with jax.enable_x64():
        gradient = jax.grad(lambda x: pairwise(x).sum())(x)
    assert_allclose(gradient, 2 * (gaps / np.where(lengths, lengths, 1)).sum(axis=1), atol=1e-9)


def test_a_huge_value_that_rows_share(xp):
    assert_close(xp, xp.run(pairwise, [[[1e30, 1], [1e30, 4]]]), [[0, 3], [3, 0]])
