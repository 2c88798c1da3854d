"""`kernel_weights` and `KernelMetric`."""

import json
import pickle
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import integrate, linalg, special, stats
from sklearn.base import clone

from arrstats.density import KernelMetric, kernel_weights

NIDL = json.loads((Path(__file__).parent / "nidl_values.json").read_text())["cases"]
KERNELS = {
    "gaussian": lambda r: np.exp(-r * r / 2),
    "epanechnikov": lambda r: np.maximum(0, 1 - r * r),
    "exponential": lambda r: np.exp(-r),
    "linear": lambda r: np.maximum(0, 1 - r),
    "cosine": lambda r: np.cos(np.pi * r / 2) * (r < 1),
}
X, Y = np.round(np.random.default_rng(0).normal(size=(2, 50, 2)) * 64) / 64
FULL = np.array([[1, -0.5], [-0.5, 1]])
each_kernel = pytest.mark.parametrize("kernel", KERNELS)


def expected(x, y, h, kernel="gaussian"):
    differences = x[:, None] - y
    squares = np.einsum("ijk,kl,ijl->ij", differences, np.linalg.inv(h), differences)
    return KERNELS[kernel](np.sqrt(squares))


def scott(x):
    return np.diag(x.var(axis=0, ddof=1)) * len(x) ** (-2 / (x.shape[1] + 4))


def assert_close(xp, actual, desired):
    assert_allclose(actual, desired, rtol=xp.rtol, atol=xp.rtol)


@pytest.mark.parametrize("case", NIDL)
def test_values_of_nidl(case):
    assert_allclose(
        KernelMetric(**case["kwargs"]).fit_pairwise(case["x"]), case["expected"], atol=1e-11
    )


@each_kernel
def test_kernels_between_two_samples(xp, kernel):
    assert_close(xp, xp.run(kernel_weights, [X, Y], kernel), expected(X, Y, scott(X), kernel))


@pytest.mark.parametrize(
    ("bandwidth", "h"), [(np.float32(2), 2 * np.eye(2)), ((1, 4), np.diag([1, 4])), (FULL, FULL)]
)
def test_bandwidths(xp, bandwidth, h):
    assert_close(xp, xp.run(kernel_weights, [X], bandwidth=bandwidth), expected(X, X, h))


def test_a_small_full_matrix_is_not_taken_for_a_diagonal(xp):
    result = xp.run(kernel_weights, [X * 2.0**-17], bandwidth=FULL * 2.0**-34)
    assert_close(xp, result, expected(X, X, FULL))


@pytest.mark.parametrize("bandwidth", ["scott", FULL])
def test_an_offset_changes_nothing_and_duplicates_weigh_exactly_one(xp, bandwidth):
    x = np.r_[X, X[:1]]
    offset = 1.7e9 if xp.dtype is np.float64 else 1.7e4
    result = xp.run(kernel_weights, [x + offset], kernel="exponential", bandwidth=bandwidth)
    assert_close(xp, result, kernel_weights(x, kernel="exponential", bandwidth=bandwidth))
    assert_array_equal(result, result.T)
    assert_array_equal([*result.diagonal(), result[0, -1]], 1)


@pytest.mark.parametrize("h", [np.array([1, 4]), FULL])
def test_a_far_sample_leaves_the_others_alone(xp, h):
    result = xp.run(kernel_weights, [np.r_[[[1e15, -1e15]], X]], bandwidth=h)
    assert_close(xp, result[1:, 1:], expected(X, X, h if h.ndim == 2 else np.diag(h)))


def test_rules_ignore_units_and_constant_columns(xp):
    x = np.c_[X * [2.0**-90, 2.0**90], np.full(50, 0.7)]
    h = np.diag(X.var(axis=0, ddof=1)) * 50 ** (-2 / 7)
    assert_close(xp, xp.run(kernel_weights, [x]), expected(X, X, h))
    assert_array_equal(xp.run(kernel_weights, [x[:1]]), [[1]])


def test_each_batch_has_its_own_rule(xp):
    result = xp.run(kernel_weights, [np.stack([X, 3 * Y]), X[:7]], normalize=True)
    desired = [stats.multivariate_normal(row, scott(3 * Y)).pdf(X[:7]) for row in 3 * Y]
    assert_close(xp, result[1], desired)


def test_small_weights_keep_their_precision():
    r = np.r_[np.linspace(0, 700, 5001), 744, 800, 1e200]
    assert_allclose(kernel_weights(0, r, "exponential", 1)[0], np.exp(-r), rtol=1e-15, atol=1e-323)


@each_kernel
@pytest.mark.parametrize("d", [1, 3, 40])
def test_normalised_kernels_integrate_to_one(kernel, d):
    peak = kernel_weights(np.zeros((1, d)), kernel=kernel, bandwidth=4, normalize=True).item()
    sphere, end = 2 * np.pi ** (d / 2) / special.gamma(d / 2), 200 if KERNELS[kernel](2) else 1
    radial, _ = integrate.quad(lambda r: KERNELS[kernel](r) * r ** (d - 1), 0, end, points=[1])
    assert peak * 2**d * sphere * radial == pytest.approx(1)


@each_kernel
@pytest.mark.parametrize("h", [1.5, np.eye(3)])
def test_gradients_are_finite_at_duplicates_and_constant_columns(kernel, h):
    x = jnp.asarray(np.c_[X[[0, 0, 1, 2, 3]], np.ones(5)])

    def total(x, h):
        return kernel_weights(x, None, kernel, h).sum() + kernel_weights(x, None, kernel).sum()

    for gradient in jax.jit(jax.grad(total, (0, 1)))(x, jnp.asarray(h)):
        assert jnp.isfinite(gradient).all() and gradient.any()


def test_the_estimator_reuses_its_fit(xp):
    metric = KernelMetric().fit(X)
    assert_close(xp, xp.run(metric.pairwise, [Y, X]), expected(Y, X, scott(X)))


def test_fitted_attributes():
    metric, kde = KernelMetric(bandwidth=FULL).fit(X), stats.gaussian_kde(X.T)
    assert (metric.n_, metric.d_) == X.shape
    assert metric.scotts_factor() == pytest.approx(kde.scotts_factor())
    assert metric.silverman_factor() == pytest.approx(kde.silverman_factor())
    assert_allclose(metric.sqr_bandwidth_, linalg.sqrtm(FULL))
    assert_allclose(metric.inv_sqr_bandwidth_, np.linalg.inv(linalg.sqrtm(FULL)))
    assert_allclose(KernelMetric().fit(X).sqr_bandwidth_, np.sqrt(scott(X)))


def test_parameters_stay_as_given():
    metric = KernelMetric(bandwidth=2).fit(X).set_bandwidth(np.ones((4, 3)))
    assert clone(metric).get_params() == {"kernel": "gaussian", "bandwidth": 2, "normalize": False}
    metric = pickle.loads(pickle.dumps(metric.set_params(bandwidth="silverman").fit(X[:, 0])))
    assert_array_equal(metric.pairwise(X[:, 0]), kernel_weights(X[:, 0], bandwidth="silverman"))


def test_a_failed_fit_keeps_the_last_one():
    metric = KernelMetric(bandwidth=[1, 2]).fit(X)
    with pytest.raises(ValueError, match=r"3 numbers or a 3 x 3 matrix, got shape \(2,\)"):
        metric.fit(np.ones((4, 3)))
    assert_array_equal(metric.pairwise(X), kernel_weights(X, bandwidth=[1, 2]))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: kernel_weights(X, bandwidth=0), "greater than 0, got 0"),
        (lambda: kernel_weights(X, bandwidth="scot"), "bandwidth must be one of 'scott'"),
        (lambda: kernel_weights(X, bandwidth=[[1, 2], [2, 1]]), "positive definite"),
        (lambda: kernel_weights(X, kernel="box"), "kernel must be one of"),
        (lambda: kernel_weights(X, [[1, np.nan]]), "y must be finite, got nan"),
        (lambda: kernel_weights([]), "x must not be empty"),
        (lambda: kernel_weights(X, Y[:, :1]), "2 features, got 2 and 1"),
        (lambda: kernel_weights(np.ones(5), normalize=True), "constant"),
        (lambda: KernelMetric().pairwise(X), "not fitted"),
    ],
)
def test_errors_name_their_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_bad_values_under_a_trace_give_nan():
    assert np.isnan(jax.jit(lambda h: kernel_weights(jnp.asarray(X), bandwidth=h))(-1.0)).all()
    assert np.isnan(jax.jit(kernel_weights)(np.r_[X, [[np.inf, 0]]])).all()
