"""Small inputs of the kinds that break other libraries. Right values are exact."""

import numpy as np
import pytest
from numpy import inf, nan
from numpy.testing import assert_allclose, assert_array_equal

from arrstats import sliding
from tests.sliding.oracles import expected


def test_variance_forgets_a_spike(xp):
    x = [3, 7e11, 0.25, 0.5, 1, 0.75, 1.5, 1.25]
    assert_allclose(xp.run(sliding.var, [x], 4)[-1], 5 / 48, rtol=xp.rtol)


def test_sum_returns_to_zero(xp):
    x = np.r_[812.3, 0.07, 55.9, 3e-6, np.zeros(6)]
    assert_array_equal(xp.run(sliding.sum, [x], 3)[-4:], 0)


@pytest.mark.parametrize("function", [sliding.var, sliding.std])
@pytest.mark.parametrize("window", [5, 3001])
def test_constant_windows_have_no_spread(xp, function, window):
    x = np.r_[640.1, 12.7, 333.3, 5e-5, np.full(window + 2, 91.7)]
    assert_array_equal(xp.run(function, [x], window)[-3:], 0)


def test_variance_ignores_an_offset(xp):
    offset = 1.7e9 if xp.dtype is np.float64 else 1.7e5
    x = offset + np.array([0, 3, 1, 4, 1, 5, 9, 2, 6, 5]) / 8
    assert_allclose(xp.run(sliding.var, [x], 5)[-1], 63 / 640, rtol=xp.rtol)


def test_sum_recovers_from_infinities(xp):
    x = [2, inf, 1, 4, -inf, 8, 16, 32]
    assert_array_equal(xp.run(sliding.sum, [x], 2)[1:], [inf, inf, 5, -inf, -inf, 24, 48])


def test_shape_recovers_from_a_long_gap(xp):
    x = np.r_[4, 1, np.full(5, nan), 1, 2, 4, 9]
    assert_allclose(xp.run(sliding.skew, [x], 4)[-1], 0.7684172579878226, rtol=xp.rtol)
    assert_allclose(xp.run(sliding.kurtosis, [x], 4)[-1], -1, rtol=xp.rtol)


def test_a_window_of_no_samples_is_refused():
    with pytest.raises(ValueError, match="window must be at least 1, got 0"):
        sliding.mean(np.arange(6.0), int(0.04 * 12))
    with pytest.raises(ValueError, match=r"at least 1 sample, got 0.04 s at rate=12"):
        sliding.mean(np.arange(6.0), 0.04, rate=12)


def test_durations_are_rounded():
    assert sliding.sum(np.ones(40), 0.58, rate=50)[-1] == 29


def test_quantile_next_to_infinity(xp):
    assert xp.run(sliding.quantile, [[1, 2, 6, inf, inf]], 5, 0.5)[-1] == 6


@pytest.mark.parametrize("padding", [0, 400])
def test_median_with_a_negative_nan(xp, padding):
    x = np.r_[np.zeros(padding), 8, -nan, 1, 3, 5, np.full(padding, 9)]
    assert np.isnan(xp.run(sliding.median, [x], len(x))[-1])
    assert xp.run(sliding.median, [x], len(x), min_count=1)[-1] == 4


@pytest.mark.parametrize("name", ["std", "zscore", "skew", "kurtosis"])
@pytest.mark.parametrize("unit", [1e-25, 1e25])
def test_units_whose_powers_overflow_float32(xp, name, unit):
    x = xp.rounded(np.random.default_rng(0).exponential(unit, 30))
    result = xp.run(getattr(sliding, name), [x], 8)
    scale = unit if name == "std" else 1
    assert_allclose(result, expected(name, [x], 8), rtol=xp.rtol, atol=xp.rtol * scale)


def test_a_long_mean_keeps_its_precision(xp):
    x = xp.rounded(1000 + np.random.default_rng(0).normal(size=200_000))
    result = xp.run(sliding.mean, [x], len(x), min_count=1)
    exact = np.cumsum(x, dtype=np.longdouble) / np.arange(1, len(x) + 1)
    assert_allclose(result, exact.astype(float), rtol=20 * np.finfo(xp.dtype).eps)


@pytest.mark.parametrize("window", [9, 1500])
def test_order_of_nearly_equal_samples_among_far_ones(xp, window):
    rng = np.random.default_rng(0)
    x = 1 + rng.integers(0, 5000, 2500) * np.finfo(xp.dtype).eps
    x[::50] = rng.choice([-1e30, 1e30, 0.0, -0.0], 50)
    assert_array_equal(
        xp.run(sliding.median, [x], window | 1), expected("median", [xp.rounded(x)], window | 1)
    )
