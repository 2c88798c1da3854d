"""Every function against its oracle, on every route."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from arrstats import sliding
from tests.sliding.cases import CASES, name_of
from tests.sliding.oracles import expected

each_function = pytest.mark.parametrize("case", CASES, ids=name_of)


def assert_close(xp, actual, desired):
    assert_allclose(actual, desired, rtol=xp.rtol, atol=xp.rtol)


def disturbed(case, series):
    """Columns: as given; with a spike, infinities and a long gap; constant in part; offset."""
    columns = [np.stack([x] * 4, axis=1) for x in series]
    x = columns[0]
    x[40:55, 1] = np.nan
    if case.name != "relative_risk":
        x[[10, 20, 21, 30], 1] = 2.0**50, np.inf, -np.inf, np.inf
        x[20:50, 2] = 91.75
        x[:, 3] += 2.0**16
    return columns


@each_function
@pytest.mark.parametrize(("window", "min_count"), [(6, None), (9, 2)])
def test_short_windows(xp, case, window, min_count):
    series = disturbed(case, case.data(80, gaps=0.04))
    if case.name == "chebyshev_diameter":
        result = xp.run(case, [series[0][..., None]], window, min_count=min_count)
    else:
        result = xp.run(case, series, window, min_count=min_count)
    for column in range(4):
        desired = case.expected([x[:, column] for x in series], window, min_count=min_count)
        assert_close(xp, result[:, column], desired)


@each_function
def test_long_windows(xp, case):
    series = case.data(700, gaps=0.03)
    result = xp.run(case, series, 300, min_count=100)
    assert_close(xp, result, case.expected(series, 300, min_count=100))


@each_function
@pytest.mark.parametrize("window", [7, 600])
def test_a_disturbance_leaves_no_trace(xp, case, window):
    rng = np.random.default_rng(1)
    series = [np.stack([x] * 5) for x in case.data(3 * window + 50)]
    at = window + 20
    if case.name == "relative_risk":
        series[0][1:, at] = np.nan
    else:
        series[0] += rng.uniform(size=series[0].shape[1]) / 64  # so that sums round
        series[0][1:, at] = 1e18, np.inf, -np.inf, np.nan
    if case.name == "chebyshev_diameter":
        series = [series[0][..., None]]
    result = xp.run(case, series, window, axis=1)
    outside = np.delete(result, np.s_[at : at + window], axis=1)
    assert not np.isnan(outside[:, -1]).any()
    for row in outside[1:]:
        assert_array_equal(row, outside[0])


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("var", {"ddof": 0}),
        ("std", {"ddof": 2}),
        ("zscore", {"ddof": 1}),
        ("quantile", {"q": 0}),
        ("quantile", {"q": 1}),
        ("autocorrelation", {"lag": 0}),
        ("autocorrelation", {"lag": 7}),
        ("mad_outliers", {"k": 1.3, "scale": 1}),
        ("dominant_frequencies", {"k": 3, "taper": "hann"}),
        ("dominant_frequencies", {"taper": "hamming"}),
        ("dominant_frequencies", {"k": 2, "taper": "blackman"}),
    ],
)
def test_options(xp, name, options):
    series = CASES[0].data(50, gaps=0.05)
    result = xp.run(getattr(sliding, name), series, 12, min_count=5, **options)
    assert_close(xp, result, expected(name, series, 12, min_count=5, **options))


@pytest.mark.parametrize("window", [8, 300, 2100])
def test_mad_outliers_of_a_quantised_signal(xp, window):
    rng = np.random.default_rng(2)
    x = rng.choice([0.0, 1.0, -1.0, 9.0], window + 40, p=[0.7, 0.14, 0.14, 0.02])
    result = xp.run(sliding.mad_outliers, [x], window)
    assert_array_equal(result, expected("mad_outliers", [x], window))


@pytest.mark.parametrize("coordinates", [3, 12])
def test_chebyshev_diameter_of_points(xp, coordinates):
    series = CASES[0].data((40, coordinates), gaps=0.02)
    result = xp.run(sliding.chebyshev_diameter, series, 6, min_count=2)
    assert_close(xp, result, expected("chebyshev_diameter", series, 6, min_count=2))


@pytest.mark.parametrize("coordinates", [3, 96])
def test_chebyshev_diameter_keeps_gaps_in_large_arrays(xp, coordinates):
    x = np.ones((5000, coordinates))
    x[100, 1] = np.nan
    result = xp.run(sliding.chebyshev_diameter, [x], 2)
    assert np.flatnonzero(np.isnan(result)).tolist() == [0, 100, 101]


@pytest.mark.parametrize(
    ("name", "series", "window", "last"),
    [
        ("sum", [[5.5, 4.5, 3.5, 2.5]], 4, 16),
        ("std", [[5.5, 4.5, 3.5, 2.5]], 4, 1.2910),
        ("zscore", [range(5)], 3, 1.2247),
        ("iqr", [[1, 2, 3, 4]], 4, 1.5),
        ("kendall", [[1, 2, 3, 4, 5], [50, 40, 30, 20, 10]], 5, -1),
        ("autocorrelation", [[0, 1, 2, 3, 4, 5, 6, 7, 8, 1]], 10, 0.4971),
        ("relative_risk", [[1, 0, 1], [0, 0, 0]], 3, np.inf),
    ],
)
def test_worked_examples(name, series, window, last):
    assert getattr(sliding, name)(*series, window)[-1] == pytest.approx(last, abs=5e-5)


def test_frequencies_are_in_hertz_with_a_rate(xp):
    t = np.arange(100) / 50
    x = np.sin(2 * np.pi * 3 * t) + 2 * np.sin(2 * np.pi * 5 * t)
    assert_close(xp, xp.run(sliding.dominant_frequencies, [x], 1.0, rate=50, k=2)[-1], [5, 3])
