"""The tests that take one pair at a time."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import arrstats
from arrstats import sequential
from arrstats.sequential import Decision, Hypothesis

LESS, MORE = Hypothesis
HERE = Path(__file__).parent
STORED = json.loads((HERE / "nscore_values.json").read_text())
LEVELS = [0, 0.25, 0.4, 1]
ARGUMENTS = {
    "BernoulliNsmTest": {"bet": "plugin"},
    "ContinuousNsmTest": {},
    "PartialCreditNsmTest": {"c": LEVELS, "bet": "plugin"},
    "SaviTest": {},
    "OracleSaviTest": {"true_parameters": (0.3, 0.6)},
    "PartialCreditSaviTest": {"c": LEVELS},
}
NAMES = [*ARGUMENTS, *(f"Mirrored{name}" for name in ARGUMENTS), "WsrComparisonTest"]
each_test = pytest.mark.parametrize("name", NAMES)


def make(name, alternative=LESS, alpha=0.05, **options):
    return getattr(sequential, name)(
        alternative, alpha, **ARGUMENTS.get(name.removeprefix("Mirrored"), {}) | options
    )


def streams(name, n=200):
    """The second is the better."""
    rng = np.random.default_rng(0)
    if "Continuous" in name or "Wsr" in name:
        return rng.beta([[2], [4]], 3, size=(2, n))
    return rng.binomial(3 if "Partial" in name else 1, [[0.3], [0.6]], size=(2, n))


def wealth(test, x, y):
    return [test.step(*pair).info["e_value"] for pair in zip(x, y, strict=True)]


def numbers(result):
    return [result.decision, *(v for v in result.info.values() if not isinstance(v, tuple))]


@pytest.mark.parametrize("kernels", [True, False])
@pytest.mark.parametrize("case", STORED["nsm"], ids=lambda case: case["test"])
def test_nscores_values(case, kernels):
    options = case["kwargs"] | {"alternative": Hypothesis[case["kwargs"]["alternative"]]}
    test = getattr(sequential, case["test"])(
        **options, **({"bet": "plugin"} if "Nsm" in case["test"] else {})
    )
    x, y, desired = case["sequence_0"], case["sequence_1"], case["expected"]
    with arrstats.config(kernels=kernels):
        decision, info = test.run_on_sequence(x, y)
        assert (decision.name, info["Time"]) == (desired["decision"], desired["time"])
        if "wealth" in desired:
            assert (
                info["P-Value"]
                == info["p_value"]
                == test.p_value
                == pytest.approx(desired["p_value"], rel=1e-9)
            )
            test.reset()
            assert_allclose(wealth(test, x, y), desired["wealth"], rtol=1e-9)
        elif "lower" in desired:
            assert_allclose(
                [info["Current_LB"], info["Current_UB"]],
                [desired["lower"], desired["upper"]],
                atol=1e-5,
            )
        else:
            for side in "alternative", "null":
                assert info[f"result_for_{side}"].info["p_value"] == pytest.approx(
                    desired[f"p_value_{side}"], rel=1e-9
                )


def test_the_mixture_and_its_stakes():
    test, (x, y) = make("ContinuousNsmTest"), np.array([[0, 0, 1, 0.3, 0.5], [1, 0.5, 0, 0.3, 1]])
    assert_allclose(
        wealth(test, x, y), [1.51929317, 1.90942123, 0.79992090, 0.79992090, 0.96883126], rtol=1e-8
    )
    before, stake = test.e_value, test.lambda_parameter
    assert test.step(0.7, 0.2).info["e_value"] == pytest.approx(before * (1 - 0.5 * stake))
    assert make("BernoulliNsmTest", MORE).lambda_parameter == pytest.approx(0.6)


@each_test
def test_steps_runs_references_and_pickles_agree(name):
    (x, y), test = streams(name), make(name)
    result = test.run_on_sequence(x, y)
    time = result.info["Time"]
    assert result.decision is Decision.AcceptAlternative and 3 <= time < len(x)
    stepped = make(name)
    decisions = [stepped.step(*pair).decision for pair in zip(x[: time - 1], y, strict=False)]
    assert set(decisions) == {Decision.FailToDecide}
    resumed = pickle.loads(pickle.dumps(stepped))
    assert_allclose(
        numbers(resumed.step(x[time - 1], y[time - 1])), numbers(result), rtol=1e-9, atol=1e-8
    )
    with arrstats.config(kernels=False):
        assert_allclose(
            numbers(make(name).run_on_sequence(x, y)), numbers(result), rtol=1e-9, atol=1e-8
        )
    assert_allclose(numbers(resumed.step(0, 1)), numbers(test.step(0, 1)), rtol=1e-9, atol=1e-8)


def test_tests_saved_in_format_1_resume():
    for name, saved in zip(
        NAMES, pickle.loads((HERE / "format_1.pickle").read_bytes()), strict=True
    ):
        fresh = make(name)
        for pair in streams(name)[:, :5].T:
            fresh.step(*pair)
        assert_allclose(numbers(saved.step(0, 1)), numbers(fresh.step(0, 1)), rtol=1e-9, atol=1e-8)


@each_test
def test_the_other_direction_swaps_the_streams(name):
    (x, y), swapped = streams(name), {"true_parameters": (0.6, 0.3)} if "Oracle" in name else {}
    forward, backward = (
        make(name).run_on_sequence(x, y),
        make(name, MORE, **swapped).run_on_sequence(y, x),
    )
    assert numbers(forward)[:2] == numbers(backward)[:2]
    both = "Mirrored" in name or "Wsr" in name
    assert make(name, MORE).run_on_sequence(x, y).decision is (
        Decision.AcceptNull if both else Decision.FailToDecide
    )


@each_test
def test_a_decision_stays(name):
    test = make(name)
    test.run_on_sequence(*streams(name))
    assert {test.step(True, False).decision for _ in range(400)} == {Decision.AcceptAlternative}


@each_test
def test_bad_scores_change_nothing(name):
    test, (x, y) = make(name), streams(name)
    test.run_on_sequence(x[:5], y[:5])
    before = pickle.dumps(test)
    for bad in np.nan, None, pd.NA, -1, 4, np.inf, *[0.5] * (x.dtype != float):
        with pytest.raises(ValueError, match="datum_1 must be"):
            test.step(1, bad)
        with pytest.raises(ValueError, match="sequence_0 must be"):
            test.run_on_sequence([0, bad], [1, 1])
    with pytest.raises(ValueError, match="one length, got 2 and 1"):
        test.run_on_sequence([0, 0], [1])
    with pytest.raises(TypeError, match="one number"):
        test.step("1", 0)
    assert pickle.dumps(test) == before
    empty = test.run_on_sequence([], [])
    assert (empty.decision, empty.info["Time"], test.p_value) == (Decision.FailToDecide, 0, 1)


@each_test
def test_narrow_types_and_columns(name):
    x, y = streams("SaviTest")
    top = 3 if "Partial" in name else 1
    desired = numbers(make(name).run_on_sequence(x * top, y * top))
    for change in (
        (lambda v: np.uint8(v * top)),
        np.bool,
        (lambda v: pd.Series(v * top * 1.0)),
        lambda v: np.bool(v).tolist(),
    ):
        assert numbers(make(name).run_on_sequence(change(x), change(y))) == desired
    assert numbers(make(name).step(np.uint8(top), np.False_)) == numbers(make(name).step(top, 0))


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("SaviTest", {"alpha": 2}, "alpha must lie strictly between 0 and 1"),
        ("MirroredSaviTest", {"alpha": 1.5, "inference_mode": "ranking"}, "alpha must lie"),
        ("ContinuousNsmTest", {"alternative": "less"}, "alternative must be Hypothesis"),
        ("ContinuousNsmTest", {"c": [0, 0.5, 0.5]}, "strictly increase"),
        ("ContinuousNsmTest", {"c": [0, 2]}, "c must be from 0 to 1"),
        ("ContinuousNsmTest", {"bet": "kelly"}, "bet must be one of"),
        ("ContinuousNsmTest", {"c": np.linspace(0, 1, 5000), "bet": "plugin"}, "too many values"),
        ("BernoulliNsmTest", {"c": LEVELS}, r"c must be \[0, 1\]"),
        ("PartialCreditNsmTest", {"c": None}, "c must list the levels"),
        ("OracleSaviTest", {"true_parameters": [0.5]}, "two success rates"),
        ("MirroredSaviTest", {"inference_mode": "both"}, "inference_mode must be one of"),
        ("WsrComparisonTest", {"c_wsr": 1}, "c_wsr must lie"),
    ],
)
def test_bad_arguments(name, options, message):
    with pytest.raises(ValueError, match=message):
        make(name, **options)


def test_ranking_halves_alpha():
    x, y = streams("Continuous")
    ranking = make("MirroredContinuousNsmTest", inference_mode="ranking").run_on_sequence(x, y)
    half = make("ContinuousNsmTest", alpha=0.025).run_on_sequence(x, y)
    assert (ranking.info["Time"], ranking.info["p_value"]) == (
        half.info["Time"],
        2 * half.info["p_value"],
    )
    assert ranking.info["result_for_alternative"] == half


def test_a_gap_within_one_bin_is_found():
    result = make("ContinuousNsmTest", c=np.arange(11) / 10).run_on_sequence(
        [0.91] * 1000, [0.99] * 1000
    )
    assert result.decision is Decision.AcceptAlternative and result.info["Time"] < 60


def test_the_oracle_is_a_likelihood_ratio():
    x, y = streams("SaviTest")
    logs = stats.bernoulli.logpmf([x, y], [[0.3], [0.6]]) - stats.bernoulli.logpmf([x, y], 0.45)
    assert_allclose(np.log(wealth(make("OracleSaviTest"), x, y)), logs.sum(axis=0).cumsum())
    assert wealth(make("OracleSaviTest", true_parameters=(0, 1)), [0, 1, 0], [1, 1, 1]) == [4, 0, 0]
    assert wealth(make("OracleSaviTest", true_parameters=(0, 0)), [0, 1], [1, 1]) == [1, 1]


def test_partial_credit_savi_of_two_levels_is_the_likelihood_ratio():
    x, y = np.c_[streams("SaviTest"), np.tile([[0], [1]], 3000)][:, ::-1]
    test, logs = make("PartialCreditSaviTest", c=[0, 1]), []
    for pair in zip(x, y, strict=True):
        test.step(*pair)
        logs.append(test._log_wealth)
    rates = (np.cumulative_sum([x, y], axis=1, include_initial=True)[:, :-1] + 1) / (
        np.arange(len(x)) + 2
    )
    desired = stats.bernoulli.logpmf([x, y], rates) - stats.bernoulli.logpmf(
        [x, y], rates.mean(axis=0)
    )
    assert_allclose(logs, desired.sum(axis=0).cumsum(), rtol=1e-9)


def test_partial_credit_savi_is_fair_under_the_null():
    test, rng = make("PartialCreditSaviTest"), np.random.default_rng(0)
    test.run_on_sequence(*streams("Partial", 9))
    saved = pickle.dumps(test)
    factors = np.array(
        [[pickle.loads(saved).step(i, j).info["e_value"] for j in range(4)] for i in range(4)]
    )
    p, q = rng.dirichlet([0.3] * 4, size=(2, 5000))
    means = np.einsum("ni,ij,nj->n", p, factors / test.e_value, q)
    assert means[p @ LEVELS >= q @ LEVELS].max() <= 1 < means.max()


def test_verbose(capsys):
    make("MirroredSaviTest", verbose=True).step(1, 1)
    assert capsys.readouterr().out == "FailToDecide, Time 1, P-Value 1, p_value 1, e_value 0.8889\n"
