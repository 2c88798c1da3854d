"""Delays, embeddings and the statistics of one series."""

import json
from pathlib import Path

import jax
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from statsmodels.tsa.stattools import acf

from arrstats import timeseries
from tests.timeseries import oracles
from tests.timeseries.oracles import ar, embedded, henon

STORED = json.loads((Path(__file__).parent / "hctsa_values.json").read_text())["cases"]
RULES = "ac", "ac1e", "mi", "mi-gaussian"


def joint(y, **options):
    return tuple(timeseries.joint_non_gaussianity(y, **options).values())


def batch(n=300):
    """Three series, and then a constant one and one with a gap."""
    y = np.c_[ar(n), np.round(ar(n, slope=0.95)), np.sin(np.arange(n) / 9) + ar(n, seed=1) / 9]
    return np.c_[np.round(y * 256) / 256, np.full(n, 0.7), np.r_[np.nan, y[1:, 0]]]


def with_nans(values):
    return np.concat([values, np.full((2, *np.shape(values)[1:]), np.nan)])


@pytest.mark.parametrize("case", STORED, ids=lambda case: str(case["kwargs"]))
def test_hctsas_values(case):
    for scale, offset in (1, 0), (1e-160, 0), (1e300, 0), (1, 1e5):
        actual = timeseries.joint_non_gaussianity(
            np.array(case["y"]) * scale + offset, **case["kwargs"]
        )
        assert actual == pytest.approx(case["expected"], rel=1e-8, abs=1e-8)


def test_every_route(xp):
    def measures(y):
        return joint(y, tau="mi", theiler_win=("ac1e", 1.5), max_n=200), timeseries.time_delay(
            y, "mi-gaussian"
        )

    actual, delays = xp.score(measures, batch())
    series = batch().T[:3]
    desired = [
        oracles.mardia(
            embedded(y, 2, oracles.delay(y, "mi")), np.ceil(1.5 * oracles.delay(y, "ac1e")), 200
        )
        for y in series
    ]
    assert_allclose(np.transpose(actual), with_nans(desired), rtol=xp.rtol, atol=xp.rtol)
    assert_array_equal(delays, with_nans([oracles.delay(y, "mi-gaussian") for y in series]))


@pytest.mark.parametrize("rule", RULES)
def test_delays(rule):
    y = np.c_[
        batch(400)[:, :3], ar(400, 8, slope=0.97), np.sin(np.arange(400) / 12) ** 3 + ar(400) / 99
    ]
    assert_array_equal(timeseries.time_delay(y, rule), [oracles.delay(v, rule) for v in y.T])
    assert np.isnan(
        [timeseries.time_delay(v, rule) for v in ([], [1], [0.7] * 50, [1, np.inf, 2])]
    ).all()


def test_an_autocorrelation_of_exactly_zero_is_not_negative():
    assert {timeseries.time_delay([1, 0, -1, 0] * n) for n in range(2, 60)} == {2}


def test_windows():
    y = ar(250)
    specs = 5, 2.5, 0, 0.01, ("ac", 1), ["ac1e", 0.5], ("ac", 0)
    desired = 5, 3, 0, 3, oracles.delay(y, "ac"), np.ceil(oracles.delay(y, "ac1e") / 2), 0
    assert tuple(timeseries.theiler_window(y, spec) for spec in specs) == desired
    assert timeseries.theiler_window(y, 0.35, n=10) == timeseries.time_delay(y, 4) == 4
    assert_allclose(joint(y, tau=2, theiler_win=0.05), oracles.mardia(embedded(y, 2, 2), 13))


def test_building_blocks(xp):
    def blocks(y):
        return (
            timeseries.autocorrelation(y, 20),
            timeseries.embed(y, 3, 2),
            timeseries.trev(y),
            timeseries.tc3(y, 3),
            timeseries.false_nearest_neighbors(y, 2, 3, 4),
        )

    y = xp.rounded(batch(120))
    correlations, points, trev, tc3, shares = xp.score(blocks, y)
    series = y.T[:3].astype(float)
    assert_allclose(correlations.T, with_nans([acf(v, nlags=20) for v in series]), atol=xp.rtol)
    assert_array_equal(points[:, 0], embedded(y[:, 0], 3, 2))
    changes = [np.diff(embedded(v, 2, oracles.delay(v, "ac"))) for v in series]
    triples = [embedded(v, 3, 3) for v in series]
    for actual, terms in [
        (trev, [(d**3, d**2) for d in changes]),
        (tc3, [(t.prod(axis=1), t[:, 0] * t[:, 1]) for t in triples]),
    ]:
        num, denom = np.transpose([(a.mean(), abs(b.mean()) ** 1.5) for a, b in terms])
        desired = np.transpose([num / denom, abs(num / denom), num, abs(num), denom])
        assert_allclose(np.transpose(actual), with_nans(desired), rtol=xp.rtol, atol=xp.rtol)
    desired = [[oracles.false_neighbours(v, m, 2, 4) for m in (1, 2, 3)] for v in series]
    assert_allclose(shares.T, with_nans(desired), rtol=xp.rtol)


def test_false_neighbours_tell_a_map_from_noise():
    assert_allclose(
        timeseries.false_nearest_neighbors(henon(2000), 1, 4, 1), [0.73, 0, 0, 0], atol=0.02
    )
    assert timeseries.false_nearest_neighbors(ar(2000, slope=0), 1, 7, 1).min() > 0.15
    y = np.c_[henon(2000), ar(2000, slope=0), np.zeros(2000)]
    fewest = timeseries.false_nearest_neighbors(y[:, 1], 1, theiler_win=1).argmin() + 1
    desired = [
        joint(v, tau=1, m=m, theiler_win=1) for v, m in zip(y.T, (2, fewest, 1), strict=True)
    ]
    assert_allclose(np.transpose(joint(y, tau=1, m="fnn", theiler_win=1)), desired)
    assert joint(y[:, 0], tau=1, m=("fnn", 0.9)) == joint(y[:, 0], tau=1, m=1)


@pytest.mark.parametrize("m", [1, 3, 12])
@pytest.mark.parametrize("window", [None, 0, 7])
def test_mardia(m, window):
    x = np.random.default_rng(0).gamma(3, size=(150, m, 2))
    actual = timeseries.mardia(x * np.logspace(-9, 9, m)[:, None], window, 120)
    b1, b2, ks = oracles.mardia(x[..., 1], window, 120)
    skewed = stats.chi2.sf(120 * b1 / 6, m * (m + 1) * (m + 2) / 6) if window is None else np.nan
    peaked = 2 * stats.norm.sf(abs(b2 - m * (m + 2)) / np.sqrt(8 * m * (m + 2) / 150))
    assert_allclose(np.array(actual)[:, 1], [b1, b2, ks, skewed, peaked], rtol=1e-9)


def test_mardia_on_every_route(xp):
    x = xp.rounded(np.random.default_rng(0).gamma(3, size=(30, 6)))
    assert_allclose(
        xp.score(timeseries.mardia, x, theiler_win=1)[:3],
        oracles.mardia(x.astype(float), 1),
        rtol=5 * xp.rtol,
    )


def test_what_is_undefined():
    y = ar(200)
    for actual in (
        joint(y[:80], tau=1),
        joint(y, tau=10**30),
        joint([]),
        joint(np.sin(np.arange(900) / 7), m=3),
    ):
        assert np.isnan(actual).all()
    assert np.isfinite(joint(y[:81], tau=1)).all()
    assert np.isnan(joint(y, tau=1, theiler_win=198)).tolist() == [True, False, False]
    assert np.isnan(timeseries.mardia(np.c_[y, 2 * y])).all()
    assert np.isnan(timeseries.trev(y, 200)).all() and np.isnan(timeseries.tc3([1, 0] * 9, 1).raw)
    assert np.isnan(timeseries.autocorrelation([1, 2], 3)).tolist() == [False, False, True, True]
    assert timeseries.autocorrelation([]).shape == joint(np.zeros((9, 0)))[0].shape == (0,)


def test_axes():
    y = ar(150, 2, 3)
    for function in (
        timeseries.autocorrelation,
        timeseries.false_nearest_neighbors,
        timeseries.embed,
    ):
        assert_allclose(
            function(y.swapaxes(0, 1), axis=-2)[1, :, 2], function(y[:, 1, 2]), atol=1e-14
        )
    assert_allclose(np.array(joint(y.T, axis=2))[:, 2, 1], joint(y[:, 1, 2].tolist()))


def test_gradients_are_finite_beside_degenerate_series():
    gradient = jax.jit(jax.grad(lambda y: jax.numpy.nansum(sum(joint(y)))))(batch(150))
    assert (
        np.isfinite(gradient).all()
        and gradient[:, :3].any(axis=0).all()
        and not gradient[:, 3:].any()
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tau": 0}, "tau must be at least 1"),
        ({"tau": 1.5}, "tau must be a whole number"),
        ({"tau": "first"}, "tau must be one of"),
        ({"m": 0}, "m must be at least 1"),
        ({"m": "auto"}, "m must be a number, 'fnn'"),
        ({"theiler_win": "ac"}, "a rule and a factor"),
        ({"theiler_win": ("mi", 1)}, "rule must be one of"),
        ({"theiler_win": -1}, "theiler_win must be at least 0"),
        ({"max_n": "all"}, "max_n must be one of"),
    ],
)
def test_errors(options, message):
    with pytest.raises(ValueError, match=message):
        joint(ar(100), **options)


def test_other_errors():
    with pytest.raises(ValueError, match="more than"):
        timeseries.embed([1, 2, 3], 2, 3)
    with pytest.raises(TypeError, match="cannot be traced"):
        jax.jit(lambda y: joint(y, m="fnn"))(ar(100))
