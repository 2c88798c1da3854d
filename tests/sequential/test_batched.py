"""`sequential_test`, `confidence_sequence` and `compare_policies`."""

import dataclasses

import jax
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from statsmodels.stats.multitest import multipletests

import arrstats
from arrstats import sequential
from arrstats.sequential import Decision, Hypothesis, sequential_test

LESS, MORE = Hypothesis


@pytest.mark.parametrize("bet", ["mixture", "plugin"])
def test_equal_to_the_classes(xp, bet):
    rng = np.random.default_rng(0)
    x, y = xp.rounded(rng.beta([[[3, 6, 3]], [[6, 3, 3]]], 3, size=(2, 90, 3)))
    where = rng.random(x.shape) < 0.8
    options = {"alternative": MORE, "alpha": 0.1, "bet": bet, "inference_mode": "ranking"}
    result = xp.score(
        lambda x, y, where: sequential_test(x, y, where=where, mirrored=True, **options),
        np.where(where, x, 7),
        y,
        where,
    )
    assert result.decision.tolist() == [0, 1, 2]
    for k, kept in enumerate(where.T):
        test = sequential.MirroredContinuousNsmTest(**options)
        paths = [
            (np.log(r.info["e_value"]), r.info["p_value"])
            for r in map(test.step, x[kept, k], y[kept, k])
        ]
        assert_allclose(
            np.c_[result.log_e_value[kept, k], result.p_value[kept, k]],
            paths,
            rtol=xp.rtol,
            atol=xp.rtol,
        )
        assert result.time[k] == test.run_on_sequence(x[kept, k], y[kept, k]).info["Time"]


def test_long_streams_that_turn_round():
    d = np.repeat([-1, 1, -0.2], [3000, 9000, 1_200_000])
    x, y = np.maximum(-d, 0), np.maximum(d, 0)
    with arrstats.config(kernels=False):
        desired = sequential_test(x, y)
    actual = sequential_test(x, y)
    assert actual[:2] == desired[:2] and actual.decision == Decision.AcceptAlternative
    assert_allclose(actual.log_e_value, desired.log_e_value, rtol=1e-9, atol=1e-7)


def test_a_tiny_effect_is_found():
    x, y = np.random.default_rng(0).random((2, 200_000, 10)) < [[[0.5]], [[0.515]]]
    assert (sequential_test(x, y).decision == Decision.AcceptAlternative).all()


def test_axes_and_empty_input():
    x, y = np.random.default_rng(0).random((2, 2, 30, 3))
    for actual, desired in zip(
        sequential_test(x, y, axis=1), sequential_test(x[1].T, y[1].T, axis=-1), strict=True
    ):
        assert_array_equal(actual[1], desired.T)
    assert sequential_test([], [])[:2] == (Decision.FailToDecide, 0)
    assert sequential.confidence_sequence(np.zeros((0, 3))).upper.shape == (0, 3)


def test_a_bad_score_raises_or_under_a_trace_ends_its_experiment():
    x, y = np.zeros((40, 3)), np.ones((40, 3))
    y[2, 0], x[30, 1] = 1.5, np.nan
    with pytest.raises(ValueError, match="x must be from 0 to 1, got nan"):
        sequential_test(x, y)
    result = jax.jit(sequential_test)(x, y)
    assert result.decision.tolist() == [2, 1, 1]
    for path in (
        result.p_value,
        result.log_e_value,
        jax.jit(sequential.confidence_sequence)(x, y).lower,
    ):
        assert np.isnan(path).sum(axis=0).tolist() == [38, 10, 0]


RUNS, PAIRS = 2000, 600
NULLS = {
    "equal rates of 0.8": lambda rng: rng.random((2, PAIRS, RUNS)) < 0.8,
    "unequal shapes": lambda rng: rng.beta([[[0.5]], [[20]]], [[[0.5]], [[20]]], (2, PAIRS, RUNS)),
    "a constant and a coin": lambda rng: (
        np.full((PAIRS, RUNS), 0.1),
        rng.random((PAIRS, RUNS)) < 0.1,
    ),
    "drift": lambda rng: (
        rng.random((2, PAIRS, RUNS)) < 0.5 + 0.45 * np.sin(np.arange(PAIRS) / 40)[:, None]
    ),
}


@pytest.mark.parametrize("null", NULLS)
def test_false_positives(null):
    x, y = NULLS[null](np.random.default_rng(0))
    for options in (
        {},
        {"alternative": MORE},
        {"bet": "plugin"},
        {"mirrored": True, "inference_mode": "ranking"},
    ):
        assert np.mean(sequential_test(x, y, **options).decision != Decision.FailToDecide) < 0.055


@pytest.mark.parametrize("alternative", Hypothesis)
def test_false_positives_of_the_bernoulli_rules(alternative):
    runs = np.random.default_rng(0).random((1000, 2, 100)) < 0.8
    for test in (
        sequential.BernoulliNsmTest(alternative, 0.05, bet="plugin"),
        sequential.SaviTest(alternative, 0.05),
    ):
        assert (
            np.mean(
                [test.run_on_sequence(*run).decision == Decision.AcceptAlternative for run in runs]
            )
            < 0.05
        )


def lower_bound(z, alpha=0.05, cap=0.95):
    t = np.arange(1, len(z) + 1)
    variances = (0.25 + np.cumsum((z - (0.5 + z.cumsum()) / (t + 1)) ** 2)) / (t + 1)
    stakes = np.sqrt(2 * np.log(2 / alpha) / (t * np.log(1 + t) * np.r_[0.25, variances[:-1]]))
    low, high = 0, 1
    for _ in range(30):
        u = (low + high) / 2
        fallen = np.log1p(np.minimum(stakes, cap / u) * (z - u)).cumsum().max() >= np.log(2 / alpha)
        low, high = (u, high) if fallen else (low, u)
    return low if len(z) > 2 else 0


def test_confidence_sequence(xp):
    x, y = xp.rounded(np.random.default_rng(0).beta([[[2, 1]], [[5, 1]]], 3, size=(2, 40, 2)))
    actual = xp.score(sequential.confidence_sequence, x, y, alpha=0.1, c_wsr=0.6)
    z = (y[:, 0].astype(float) - x[:, 0] + 1) / 2
    desired = [
        [sign * (2 * lower_bound(v[:t], 0.1, 0.6) - 1) for t in range(1, 41)]
        for sign, v in ((1, z), (-1, 1 - z))
    ]
    assert_allclose(np.array(actual)[..., 0], desired, atol=10 * xp.rtol)


def test_long_confidence_sequences_round_outward():
    z = np.random.default_rng(0).beta(2, 5, size=20_000)
    lower, upper = sequential.confidence_sequence(z)
    assert (np.diff(lower) >= 0).all() and (np.diff(upper) <= 0).all()
    for t in 1024, 1025, 1500, 2048, 7000, 20_000:
        assert -1e-9 < lower_bound(z[:t]) - lower[t - 1] < (upper[t - 1] - lower[t - 1]) / 500
    assert upper[-1] == pytest.approx(1 - lower_bound(1 - z), abs=1e-4)


def test_confidence_sequences_cover():
    lower, upper = sequential.confidence_sequence(
        np.random.default_rng(0).random((100, 1000)) < 0.2
    )
    assert np.mean(((lower > 0.2) | (upper < 0.2)).any(axis=0)) < 0.05


def scores():
    return np.random.default_rng(0).random((300, 4)) < [0.5, 0.8, 0.3, 0.55]


@pytest.mark.parametrize("correction", ["holm", "bonferroni"])
def test_compare_policies(correction):
    table, others = scores(), ~np.eye(4, dtype=bool)
    streams = [table[:, 0], table[:250, 1], table[:, 2], table[:200, 3]]
    result = sequential.compare_policies(streams, correction=correction, max_trials=280)
    test = sequential.BernoulliNsmTest(MORE, 1e-300)
    raw = [
        test.run_on_sequence(a[: min(len(b), 280)], b[: min(len(a), 280)]).info["p_value"]
        for a in streams
        for b in streams
    ]
    assert_allclose(
        result.pvalues[others], multipletests(np.array(raw)[others.ravel()], method=correction)[1]
    )
    assert result.letters[1] == "a" and "a" not in "".join(result.letters[::2])
    assert_array_equal(result.better, result.pvalues <= 0.05)
    assert_allclose(result.means, [x[:280].mean() for x in streams])
    assert_array_equal(table, scores())


def test_policies_on_each_library(xp):
    table, route = scores().astype(float), dataclasses.replace(xp, jit=False)
    actual = route.score(lambda x: sequential.compare_policies(x)[:3], table)
    for own, desired in zip(actual, sequential.compare_policies(table)[:3], strict=True):
        assert_allclose(own, desired, rtol=10 * xp.rtol)


def test_policies_in_a_frame_against_a_baseline():
    frame = pd.DataFrame(scores(), columns=["old", "new", "worse", "same"])
    result = sequential.compare_policies(frame, baseline="old")
    assert result.names == list(frame) and np.argwhere(result.better).tolist() == [[1, 0]]
    assert np.isfinite(result.pvalues).sum() == 3
    assert_array_equal(sequential.compare_policies(frame, baseline=0).pvalues, result.pvalues)
    assert (
        sequential.compare_policies(jax.numpy.asarray(scores())).letters
        == sequential.compare_policies(frame).letters
    )
    assert sequential.compare_policies([[], [1, 1]]).letters == ["a", "a"]


def test_tied_policies_hold_the_family_wise_error():
    runs = np.random.default_rng(0).random((600, 500, 3)) < 0.5
    assert np.mean([sequential.compare_policies(run).better.any() for run in runs]) < 0.05


def test_letters_are_shared_exactly_where_nothing_differs():
    for apart in np.triu(np.random.default_rng(0).random((30, 7, 7)) < 0.4, 1):
        letters = sequential.compact_letter_display(np.argwhere(apart).tolist(), range(7))
        assert_array_equal(
            [[not set(a) & set(b) for b in letters] for a in letters], apart | apart.T
        )
        assert letters[0].startswith("a")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: sequential_test([0], [1], inference_mode="ranking"), "needs mirrored=True"),
        (lambda: sequential_test([0], [1], where=[True, True]), "where must broadcast"),
        (lambda: sequential_test([0], [1], alternative="less"), "alternative must be Hypothesis"),
        (lambda: sequential.confidence_sequence([0, 2]), "x must be from 0 to 1, got 2"),
        (
            lambda: sequential.compare_policies({"a": [0], "b": [np.nan]}),
            "policy 'b' must be from 0 to 1",
        ),
        (lambda: sequential.compare_policies(scores(), names="ab"), "each of the 4 policies"),
        (lambda: sequential.compare_policies(scores(), baseline="x"), "baseline must be one of"),
        (lambda: sequential.compare_policies([[0, 1]]), "at least 2 policies"),
        (lambda: sequential.compact_letter_display([("a", "x")], "ab"), "two of the names"),
    ],
)
def test_errors(call, message):
    with pytest.raises(ValueError, match=message):
        call()
