"""Axes, several windows, edge cases and errors."""

import jax
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from arrstats import sliding
from tests.sliding.cases import CASES, name_of

each_function = pytest.mark.parametrize("case", CASES, ids=name_of)
X = np.random.default_rng(0).normal(size=40)


@pytest.mark.parametrize("case", [c for c in CASES if c.name != "chebyshev_diameter"], ids=name_of)
@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("axis", [0, 1, -1])
def test_any_axis_in_any_memory_order(case, order, axis):
    series = [np.asarray(x, order=order) for x in case.data((9, 10, 11), gaps=0.05)]
    copies = [x.copy() for x in series]
    result = case(*series, 5, axis=axis, min_count=4)
    index = [2, 3, 4]
    index[axis] = slice(None)
    line = [x[tuple(index)] for x in series]
    assert_allclose(result[tuple(index)], case.expected(line, 5, min_count=4), atol=1e-12)
    assert_array_equal(series, copies)


@each_function
def test_several_windows_in_seconds(case):
    series = case.data((30, 2))
    result = case(*series, [0.5, 0.9], rate=10)
    in_hertz = 10 if case.name == "dominant_frequencies" else 1
    assert_allclose(result, np.stack([case(*series, 5), case(*series, 9)], axis=-1) * in_hertz)


def test_quantiles_and_lags_come_before_windows(xp):
    x = xp.rounded(X)
    quantiles = xp.run(sliding.quantile, [x], [4, 6], [0.1, 0.5, 0.9])
    lags = xp.run(sliding.autocorrelation, [x], np.array([5, 6]), lag=[1, 2, 3])
    assert quantiles.shape == lags.shape == (40, 3, 2)
    assert_allclose(quantiles[:, 2, 0], sliding.quantile(x, 4, 0.9), atol=xp.rtol)
    assert_allclose(lags[:, 1, 1], sliding.autocorrelation(x, 6, lag=2), atol=10 * xp.rtol)


@each_function
def test_an_empty_series_gives_an_empty_result(xp, case):
    result = xp.run(case, case.data(0), 3)
    assert result.shape == ((0, 1) if case.name == "dominant_frequencies" else (0,))


@each_function
def test_a_window_longer_than_the_series(case):
    series = case.data(10)
    assert np.isnan(case(*series, 10**12)).all()
    assert_allclose(
        case(*series, 25, min_count=3), case.expected(series, 25, min_count=3), atol=1e-12
    )


def test_a_lag_longer_than_the_series():
    assert np.isnan(sliding.autocorrelation(X[:5], 20, lag=9, min_count=1)).all()


@pytest.mark.parametrize("name", ["sum", "mean", "min", "max", "median"])
def test_a_window_of_one(xp, name):
    assert_array_equal(xp.run(getattr(sliding, name), [X], 1), xp.rounded(X))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: sliding.mean(X, -2), ValueError, "window must be at least 1, got -2"),
        (lambda: sliding.mean(X, 2.5), TypeError, "integer, got 2.5. Pass rate"),
        (lambda: sliding.mean(X, True), TypeError, "window must be an integer, got True"),
        (lambda: sliding.mean(X, "2s", rate=5), TypeError, "window must be a number, got '2s'"),
        (lambda: sliding.mean(X, []), ValueError, "window must hold at least one value"),
        (lambda: sliding.mean(X, np.nan, rate=5), ValueError, "window must be finite"),
        (lambda: sliding.mean(X, 1, rate=0), ValueError, "rate must be greater than 0, got 0"),
        (lambda: sliding.mean(X, 3, axis=1), ValueError, "axis must be below 1"),
        (lambda: sliding.mean(X, 3, min_count=0), ValueError, "min_count must be at least 1"),
        (lambda: sliding.mean(X, [9, 3], min_count=4), ValueError, "window's 3 samples, got 4"),
        (lambda: sliding.var(X, 3, ddof=-1), ValueError, "ddof must be at least 0, got -1"),
        (lambda: sliding.quantile(X, 3, 50), ValueError, "q must be from 0 to 1, got 50"),
        (lambda: sliding.pearson(X, X[1:], 3), ValueError, r"same shape, got \(40,\) and \(39,\)"),
        (lambda: sliding.autocorrelation(X, 3, lag=3), ValueError, "lag must be below"),
        (lambda: sliding.mad_outliers(X, 3, scale="raw"), ValueError, "scale must be one of"),
        (lambda: sliding.dominant_frequencies(X, 6, k=4), ValueError, "k must be at most 3"),
        (lambda: sliding.dominant_frequencies(X, 6, taper="x"), ValueError, "taper must be one"),
        (lambda: sliding.relative_risk([1, 2], [0, 1], 2), ValueError, "0, 1 and gaps, got 2"),
        (lambda: sliding.eta_squared(X, [0, 1], 3), ValueError, "groups must have shape"),
        (lambda: sliding.eta_squared([1, 2], [0, 2], 2, n_clusters=2), ValueError, "0 to 1, got 2"),
        (lambda: sliding.kendall(*np.ones((2, 70_000)), 70_000), ValueError, "at most 65,536"),
        (lambda: jax.jit(sliding.mean)(X, 3), TypeError, "window must be static"),
        (lambda: jax.jit(lambda g: sliding.eta_squared(g, g, 3))(X), TypeError, "Pass n_clusters"),
    ],
)
def test_errors_name_their_cause(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_bad_values_under_a_trace_give_nan():
    x, bad = np.float32([1, 0, 1, 1, 0, 1]), np.float32([1, 1, 7, 1, 0, 1])
    risk = jax.jit(lambda x, y: sliding.relative_risk(x, y, 2))(x, bad)
    eta = jax.jit(lambda x, g: sliding.eta_squared(x, g, 2, n_clusters=2))(x, bad)
    assert np.isnan(risk).tolist() == np.isnan(eta).tolist() == [1, 0, 1, 1, 0, 0]
