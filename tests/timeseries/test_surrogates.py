"""Surrogates, and the tests that use them."""

import jax
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from arrstats import timeseries
from tests.timeseries.oracles import ar, henon

METHODS = "shuffle", "phase", "aaft", "iaaft"


def spectral_error(made, y):
    spectra = abs(np.fft.rfft(made, axis=0)), abs(np.fft.rfft(y))[:, None]
    return np.linalg.norm(spectra[0] - spectra[1], axis=0).max() / np.linalg.norm(spectra[1][1:])


@pytest.mark.parametrize("n", [200, 201])
def test_what_each_method_keeps(xp, n):
    n += n % 2 * (xp.library != "numpy")
    if n == 202:
        return pytest.skip("odd lengths take no other route")
    y = xp.rounded(np.c_[np.tanh(ar(n) / 3) + 2, np.ones(n)])
    made = xp.score(lambda y: [timeseries.surrogates(y, 3, method, rng=0) for method in METHODS], y)
    for method, series, error in zip(METHODS, made, [2, xp.rtol, 0.5, 0.05], strict=True):
        assert series.shape == (n, 2, 3) and np.isnan(series[:, 1]).all()
        assert spectral_error(series[:, 0].astype(float), y[:, 0].astype(float)) < error
        assert np.corrcoef(series[:, 0].T, y[:, 0])[np.triu_indices(4, 1)].max() < 0.7
        if method != "phase":
            assert_array_equal(np.sort(series[:, 0].T), [np.sort(y[:, 0])] * 3)


def test_sources_of_randomness():
    y = ar(50)
    seeded = timeseries.surrogates(y, 2, rng=3)
    assert_array_equal(timeseries.surrogates(y, 2, rng=np.random.default_rng(3)), seeded)
    assert_array_equal(timeseries.surrogates(y[None], 2, rng=3, axis=1)[0], seeded)
    assert (timeseries.surrogates(y, 2, rng=4) != seeded).any()
    make = jax.jit(lambda y, key: timeseries.surrogates(y, 2, "aaft", rng=key))
    first, again, other = (make(y, jax.random.key(seed)) for seed in (0, 0, 1))
    assert (first == again).all() and (first != other).any()
    for bad in None, 0.5, jax.random.key(0):
        with pytest.raises(TypeError, match="rng must be"):
            timeseries.surrogates(y, 2, rng=bad)


def asymmetry(y):
    return timeseries.trev(y, 1).raw


def test_surrogate_test(xp):
    y = np.c_[henon(200), np.ones(200)]
    result = xp.score(
        timeseries.surrogate_test,
        y,
        statistic=asymmetry,
        n_surrogates=9,
        alternative="two-sided",
        rng=0,
    )
    assert_allclose(result.pvalue, [0.2, np.nan], rtol=1e-6)
    desired = asymmetry(timeseries.surrogates(xp.rounded(y), 9, "phase", rng=0))
    assert_allclose(result.surrogates, desired, atol=10 * xp.rtol)


def test_pvalues():
    y = ar(100, 3)
    greater, less = (
        timeseries.surrogate_test(
            y, asymmetry, 19, alternative=side, rng=0, vectorized=side == "less"
        )
        for side in ("greater", "less")
    )
    assert_allclose(greater.pvalue, (1 + (asymmetry(y) <= greater.surrogates.T).sum(axis=0)) / 20)
    assert_allclose(less.pvalue, 1.05 - greater.pvalue)
    only_data = timeseries.surrogate_test(
        y[:, 0], lambda v: 1 if v[0] == y[0, 0] else np.nan, 9, rng=0
    )
    assert only_data[:2] == (1, 1)
    assert np.isnan(timeseries.surrogate_test(y, lambda v: np.nan, 9, rng=0).pvalue).all()
    with pytest.raises(TypeError, match="Pick a field"):
        timeseries.surrogate_test(y, timeseries.trev, rng=0)


def test_size_on_a_linear_process_and_power_on_a_threshold():
    for result in timeseries.joint_non_gaussianity_test(
        ar(300, 300), 1, n_surrogates=39, rng=0
    ).values():
        assert 0.01 < np.mean(result.pvalue <= 0.05) < 0.075
    y = np.random.default_rng(0).normal(size=(500, 20))
    for t in range(1, 500):
        y[t] += np.where(y[t - 1] < 0, 0.8, -0.5) * y[t - 1]
    assert (
        np.mean(
            timeseries.joint_non_gaussianity_test(y, 1, n_surrogates=39, rng=0)["mardiaSkew"].pvalue
            <= 0.05
        )
        > 0.9
    )


@pytest.mark.parametrize("m", [2, "fnn"])
def test_the_datas_settings_serve_all_surrogates(m):
    y = henon(400)
    results = timeseries.joint_non_gaussianity_test(y, m=m, n_surrogates=5, method="iaaft", rng=0)
    tau, window = timeseries.time_delay(y), timeseries.theiler_window(y)
    desired = timeseries.joint_non_gaussianity(
        np.c_[y, timeseries.surrogates(y, 5, rng=0)], tau, 2, window
    )
    for name, result in results.items():
        assert_allclose([result.statistic, *result.surrogates], desired[name])


def test_the_joint_test_on_each_library(xp):
    y = xp.rounded(henon(200))
    results = xp.score(timeseries.joint_non_gaussianity_test, y, n_surrogates=9, rng=0)
    for name, desired in timeseries.joint_non_gaussianity(y).items():
        assert_allclose(results[name].statistic, desired, rtol=100 * xp.rtol)
    skew = results["mardiaSkew"]
    assert_allclose(skew.pvalue, (1 + np.sum(skew.surrogates >= skew.statistic)) / 10, xp.rtol)
