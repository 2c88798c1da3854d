"""`drift` against the two-sample functions, which have oracles of their own, and against SciPy."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from arrstats import association, divergence, drift, inference
from tests.samples import A, B

OF_TWO = {
    "t": inference.ttest,
    **{
        name: getattr(inference, name)
        for name in ("anova", "levene", "bartlett", "mann_whitney", "ks")
    },
    **{name: getattr(divergence, name) for name in ("kl", "jensen_shannon", "psi", "wasserstein")},
    "cohen_d": association.cohen_d,
    "shapiro": lambda x, y, **options: inference.shapiro(y, **options),
}
each_statistic = pytest.mark.parametrize("statistic", OF_TWO)


def series(n, gaps=0.0):
    """Noise, ties, and a large level."""
    rng = np.random.default_rng(n)
    x = rng.normal(size=(n, 3)) + np.arange(n)[:, None] // 25 % 2
    x[:, 1], x[:, 2] = np.round(x[:, 1]), np.round(64 * x[:, 2]) / 64 + 2.0**16
    return np.where(rng.random(x.shape) < gaps, np.nan, x)


def expected(x, window, statistic, step, min_count=None):
    windows = sliding_window_view(np.asarray(x, float), window, axis=0)
    pair = windows[:-window:step], windows[window::step]
    values = OF_TWO[statistic](*pair, axis=-1, nan_policy="omit")
    counts = np.isfinite(pair[statistic == "shapiro" :]).sum(axis=-1).min(axis=0)
    values = np.where(
        counts < (min_count or window), np.nan, values[0] if isinstance(values, tuple) else values
    )
    return np.concat([np.full((2 * window - 1, x.shape[1]), np.nan), values.repeat(step, axis=0)])[
        : len(x)
    ]


@each_statistic
@pytest.mark.parametrize(("n", "window"), [(40, 3), (150, 16), (2500, 290)])
def test_equal_to_the_two_sample_functions(statistic, n, window):
    for step in 1, 2, window - 1, window, 2 * window, 10**12:
        for gaps, min_count in (0.1 / window, None), (0.2, 1), (0.2, window * 4 // 5):
            x = series(n, gaps)
            actual = drift.rolling(x, window, statistic, step=step, min_count=min_count)
            desired = expected(x, window, statistic, min(step, n), min_count)
            assert_allclose(actual, desired, rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize(
    ("statistic", "step"),
    [("t", 1), ("bartlett", 8), ("levene", 3), ("ks", 1), ("psi", 8), ("shapiro", 2)],
)
def test_every_route(xp, statistic, step):
    x = xp.rounded(series(60, 0.1))
    actual = xp.run(drift.rolling, [x], 8, statistic, step=step, min_count=6)
    assert_allclose(actual, expected(x, 8, statistic, step, 6), rtol=xp.rtol, atol=xp.rtol)


@each_statistic
def test_no_trace_of_the_future_or_of_the_distant_past(statistic):
    x = series(200)[:, 0]
    changed = np.r_[x[:20], 7e11, np.inf, -np.inf, x[23:150], -x[150:]]
    for step in 1, None:
        actual, desired = (drift.rolling(v, 10, statistic, step=step) for v in (changed, x))
        assert_allclose(actual[50:150], desired[50:150], rtol=1e-12, atol=1e-15)
        assert_allclose(
            drift.rolling(x[:77], 10, statistic, step=step), desired[:77], rtol=1e-12, atol=1e-15
        )


def test_where_simba_is_wrong():
    values = {"wasserstein": 3.4545, "bartlett": 0.4501, "t": -2.5266, "cohen_d": -1.0773}
    for statistic, value in values.items():
        actual = drift.rolling(np.r_[A, B], 11, statistic)
        assert np.isnan(actual[:-1]).all() and actual[-1] == pytest.approx(value, abs=1e-4)
    assert drift.rolling(np.r_[B, A], 11, "mann_whitney")[-1] == 94
    assert drift.rolling(np.r_[0:10, 100:110], 10, "kl")[-1] > 1
    assert np.isnan(drift.rolling(np.full(30, 0.7), 7, "t", step=1)).all()


def test_axes_seconds_and_several_windows():
    x = series(90)
    for function, name in (drift.rolling, ["ks"]), (drift.time_since_change, []):
        desired = np.stack([function(x, window, *name) for window in (5, 12)], axis=-1)
        scale = 1 if name else 10
        assert_allclose(function(x, [0.5, 1.2], *name, rate=10) * scale, desired)
        assert_array_equal(function(x.T.copy(), 5, *name, axis=1).T, desired[..., 0])
        assert_array_equal(function(np.asfortranarray(x), 5, *name), desired[..., 0])
        assert np.isnan(function(x, 90, *name)).all() and np.isnan(function(x, 200, *name)).all()


def since(x, window, step, level, max_lag, min_count):
    found = np.full(len(x), np.nan)
    windows = [v[v == v] for v in (x[max(t - window + 1, 0) : t + 1] for t in range(len(x)))]
    count, mean, sd = np.array(
        [
            (len(v), v.mean() - x[x == x][0], v.std(ddof=1))
            if len(v) >= min_count
            else [np.nan] * 3
            for v in windows
        ]
    ).T
    for lag in reversed(range(window, min(max_lag + 1, len(x)), step)):
        p = stats.ttest_ind_from_stats(
            mean[lag:], sd[lag:], count[lag:], mean[:-lag], sd[:-lag], count[:-lag]
        ).pvalue
        found[lag:][p < level] = lag
    return found


def test_time_since_change(xp):
    x = xp.rounded(series(123, 0.1))
    actual = xp.run(drift.time_since_change, [x], 8, step=3, alpha=0.2, max_lag=40, min_count=5)
    assert_array_equal(actual.T, [since(v, 8, 3, 0.2 / 11, 40, 5) for v in x.T.astype(float)])


def test_time_since_change_by_default():
    x = series(3001)[:, 0]
    assert_array_equal(drift.time_since_change(x, 10), since(x, 10, 1, 0.05 / 491, 500, 10))
    assert_array_equal(
        drift.time_since_change(x, 10, correction=None), since(x, 10, 1, 0.05, 500, 10)
    )
    noise = np.random.default_rng(0).normal(size=30_000)
    assert np.mean(drift.time_since_change(noise, 20) > 0) < 0.05


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: drift.rolling(A, 3, "ttest"), "statistic must be one of"),
        (
            lambda: drift.rolling(A, 2, "shapiro"),
            "at least 3 samples for statistic='shapiro', got 2",
        ),
        (lambda: drift.rolling(A, 3, "t", step=0), "step must be at least 1"),
        (lambda: drift.time_since_change(A, 1), "at least 2 samples"),
        (lambda: drift.time_since_change(A, 3, max_lag=2), "max_lag must be at least the window"),
        (lambda: drift.time_since_change(A, 3, alpha=5), "alpha must lie strictly between"),
        (lambda: drift.time_since_change(A, 3, correction="holm"), "correction must be one of"),
    ],
)
def test_errors(call, message):
    with pytest.raises(ValueError, match=message):
        call()
