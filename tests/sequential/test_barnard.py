"""Barnard's test."""

import jax
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from arrstats import sequential
from arrstats.sequential import Decision, Hypothesis, barnard_exact
from tests.sequential.test_stepwise import STORED


def table(a, n0, b, n1):
    return [[a, b], [n0 - a, n1 - b]]


def test_nscores_values():
    for case in STORED["barnard"]:
        test = sequential.BarnardExactTest(
            Hypothesis[case["kwargs"]["alternative"]], case["kwargs"]["alpha"]
        )
        decision, info = test.run_on_sequence(case["sequence_0"], case["sequence_1"])
        assert decision.name == case["expected"]["decision"]
        assert info == pytest.approx({key: case["expected"][key] for key in info}, rel=1e-7)


def test_where_scipy_is_too_low():
    tables = table(25, 113, 34, 113), table(500, 1000, 537, 1000), table(15, 41, 27, 41)
    assert_allclose(
        barnard_exact(tables, "less").pvalue, [0.105452, 0.051523, 0.0053191], rtol=1e-5
    )


@pytest.mark.parametrize("pooled", [True, False])
@pytest.mark.parametrize("alternative", ["two-sided", "less", "greater"])
def test_never_below_scipy(alternative, pooled):
    rng = np.random.default_rng(0)
    sizes = rng.integers(1, 40, size=(25, 2))
    tables = [table(rng.integers(n0 + 1), n0, rng.integers(n1 + 1), n1) for n0, n1 in sizes]
    tables += table(0, 9, 0, 5), table(9, 9, 0, 5), table(3, 6, 2, 4)
    desired = [stats.barnard_exact(t, alternative, pooled) for t in tables]
    statistic, pvalue = barnard_exact(tables, alternative, pooled)
    assert_allclose(statistic, [result.statistic for result in desired], rtol=1e-12)
    excess = pvalue - [result.pvalue for result in desired]
    assert excess.min() > -1e-12 and np.median(excess) < 1e-9


def test_every_route(xp):
    tables = np.array([table(15, 41, 27, 41), table(1, 41, 40, 41), table(20, 41, 20, 41)], float)
    actual = xp.score(barnard_exact, tables, alternative="less", sizes=(41, 41))
    assert_allclose(actual, barnard_exact(tables, "less"), rtol=2 * xp.rtol)
    assert actual.pvalue[0] == pytest.approx(0.0053191, rel=1e-4)


def test_both_directions():
    x, y = [1] * 30 + [0] * 10, [1] * 10 + [0] * 20
    one = sequential.BarnardExactTest(Hypothesis.P0MoreThanP1, 0.05).run_on_sequence(x, y)
    test = sequential.MirroredBarnardExactTest(
        Hypothesis.P0LessThanP1, 0.05, inference_mode="ranking"
    )
    decision, info = test.run_on_sequence(x, y)
    assert (decision, info["p_value"], info["result_for_null"]) == (
        Decision.AcceptNull,
        2 * one.info["p_value"],
        one,
    )
    decision, info = test.run_on_sequence([], y)
    assert (decision, info["p_value"]) == (Decision.FailToDecide, 1) and np.isnan(info["statistic"])


def test_errors():
    for bad, message in (
        ([1, 2], "shape"),
        ([[1, -2], [3, 4]], "counts, got -2"),
        ([[9000] * 2] * 2, "too large"),
    ):
        with pytest.raises(ValueError, match=message):
            barnard_exact(bad)
    with pytest.raises(ValueError, match="must add up to sizes"):
        barnard_exact(table(1, 3, 2, 4), sizes=(3, 5))
    with pytest.raises(TypeError, match="pass sizes"):
        jax.jit(barnard_exact)(np.ones((2, 2)))
    with pytest.raises(ValueError, match="sequence_1 must be 0 or 1"):
        sequential.BarnardExactTest(Hypothesis.P0LessThanP1, 0.05).run_on_sequence([1], [0.5])
