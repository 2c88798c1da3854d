"""Sequential tests against nscore: in trials and in time, and Barnard's against SciPy."""

import operator
import warnings
from functools import partial

import numpy as np
import statistical_comparison_core as their_core
from nscore import nonparametric_nsm, nsm, savi, wsr
from nscore.tools import plotting
from scipy import stats

from arrstats import sequential
from bench.jit import under_jit
from bench.report import Row
from bench.timing import best_time

LESS, RUNS, CAP = sequential.Hypothesis.P0LessThanP1, 4000, 1000
FIVE = np.arange(5) / 4


def coins(a, b):
    return lambda rng: rng.random((2, CAP, RUNS)) < [[[a]], [[b]]]


def betas(*pairs):
    return lambda rng: [rng.beta(*pair, (CAP, RUNS)) for pair in pairs]


def levels(*chances):
    return lambda rng: [rng.choice(FIVE, (CAP, RUNS), p=p) for p in chances]


def correlated(rng):
    shared, first, second = rng.random((3, CAP, RUNS))
    return 0.8 * shared + 0.15 * first, 0.8 * shared + 0.03 + 0.15 * second


SCENARIOS = {
    "Bernoulli 0.5 v 0.7": coins(0.5, 0.7),
    "Bernoulli 0.85 v 0.95": coins(0.85, 0.95),
    "Beta(2,2) v (3,2)": betas((2, 2), (3, 2)),
    "Beta(20,20) v (22,18)": betas((20, 20), (22, 18)),
    "levels, reversed": levels([0.2, 0.25, 0.25, 0.2, 0.1], [0.1, 0.2, 0.25, 0.25, 0.2]),
    "correlated pairs": correlated,
    "Bernoulli 0.2 v 0.8": coins(0.2, 0.8),
    "Bernoulli 0.5 v 0.6": coins(0.5, 0.6),
    "Beta(.5,.5) v (.75,.5)": betas((0.5, 0.5), (0.75, 0.5)),
    "Bernoulli 0.1 v 0.25": coins(0.1, 0.25),
    "Bernoulli 0.6 v 0.9": coins(0.6, 0.9),
    "Bernoulli 0.5 v 0.55": coins(0.5, 0.55),
    "Beta(2,5) v (3,4)": betas((2, 5), (3, 4)),
    "Beta(8,2) v (9,1)": betas((8, 2), (9, 1)),
    "levels, two peaks": levels([0.4, 0.1, 0.1, 0.1, 0.3], [0.25, 0.1, 0.1, 0.15, 0.4]),
}
# nscore's class, its arguments, the largest score, and the target.
STEPS = {
    "BernoulliNsmTest": (nsm, (np.arange(2.0),), 1, 1),
    "ContinuousNsmTest": (nonparametric_nsm, (np.arange(11) / 10,), None, 100),
    "PartialCreditNsmTest": (nsm, (FIVE,), 4, 100),
    "MirroredContinuousNsmTest": (nonparametric_nsm, (np.arange(11) / 10,), None, 100),
    "SaviTest": (savi, (), 1, 2),
    "OracleSaviTest": (savi, ((0.4, 0.7),), 1, 2),
    "MirroredSaviTest": (savi, (), 1, 2),
    "WsrComparisonTest": (wsr, (), None, 2),
}


def trials_of_nscore(x, y):
    """By `bet="plugin"`, which the tests hold to nscore's values. nscore itself would take days."""
    if x.dtype == bool:
        test = sequential.BernoulliNsmTest(LESS, 0.05, bet="plugin")
        return np.mean(
            [test.run_on_sequence(*run).info["Time"] for run in zip(x.T, y.T, strict=True)]
        )
    edges = np.arange(11) / 10, np.arange(101) / 100
    return min(sequential.sequential_test(x, y, bet="plugin", c=c).time.mean() for c in edges)


def run(pattern, seed):
    first_five = []
    for number, (name, draw) in enumerate(SCENARIOS.items()):
        if pattern.search(case := f"sequential trials, {name}"):
            x, y = draw(np.random.default_rng([seed, number]))
            ours, theirs = sequential.sequential_test(x, y).time.mean(), trials_of_nscore(x, y)
            first_five += [(ours, theirs)] * (number < 5)
            allowed = theirs * (0.35 if draw is correlated else 1.15)
            yield Row(case, "sequential trials", ours, "nscore", theirs, allowed, unit="trials")
    if len(first_five) == 5:
        ours, theirs = stats.gmean(first_five)
        name = "sequential trials, geometric mean of the first five"
        yield Row(name, name, ours, "nscore", theirs, 0.92 * theirs, unit="trials")
    yield from steps(pattern, np.random.default_rng(seed))
    yield from summaries(pattern, np.random.default_rng(seed))
    for shape in (100,), (1_000_000,), (1000, 1000):
        for bet in "mixture", "plugin":
            if pattern.search(case := f"sequential_test {bet} {shape}"):
                inputs = (
                    np.random.default_rng(seed)
                    .beta([[2], [2.1]], 2, (2, np.prod(shape)))
                    .reshape(2, *shape)
                )
                function = partial(sequential.sequential_test, bet=bet)
                ours, limit = (
                    best_time(partial(function, *inputs)),
                    100e-9 * inputs[0].size + 100e-6,
                )
                yield Row(
                    f"numpy {case}", f"sequential_test, {bet}", ours, "100 ns each", limit, limit
                )
                result = function(*inputs).p_value
                yield under_jit(
                    case,
                    "sequential",
                    function,
                    inputs,
                    result,
                    ours,
                    shape == (100,),
                    read=lambda r: r.p_value,
                )
    for n in 20, 100, 500:
        if pattern.search(case := f"barnard {n} an arm"):
            a, b = np.random.default_rng(seed).binomial(n, [0.4, 0.5])
            table = [[a, b], [n - a, n - b]]
            calls = [partial(module.barnard_exact, table, "less") for module in (sequential, stats)]
            ours, theirs = map(best_time, calls)
            same = 1 - 1e-9 < calls[0]().pvalue / calls[1]().pvalue < 1.2
            yield Row(
                case, "barnard", ours, "scipy", theirs, theirs / (20 if n == 500 else 2), same
            )


def summaries(pattern, rng):
    x, y = rng.beta([[2], [4]], 3, (2, 200))
    names = [f"policy {k}" for k in range(8)]
    apart = [(a, b) for k, a in enumerate(names) for b in names[k + 3 :]]
    streams = list(rng.random((3, 40)) < [[0.95], [0.1], [0.1]])

    def last_bounds():
        test = wsr.WsrComparisonTest(their_core.Hypothesis.P0LessThanP1, 0.05)
        info = [test.step(*pair) for pair in zip(x, y, strict=True)][-1].info
        return info["Current_LB"], info["Current_UB"]

    cases = {
        "confidence_sequence, 200 pairs": (
            lambda: [bound[-1] for bound in sequential.confidence_sequence(x, y)],
            last_bounds,
            partial(np.allclose, atol=0.01),
        ),
        "compact_letter_display, 8 names": (
            partial(sequential.compact_letter_display, apart, names),
            partial(plotting.compact_letter_display, apart, names),
            operator.eq,
        ),
        "compare_policies, 3 of 40 trials": (
            lambda: sequential.compare_policies(streams).letters,
            lambda: [
                *plotting.compare_success_and_get_cld(
                    names[:3], streams, 0.95, 40, False, verbose=False
                ).values()
            ],
            operator.eq,
        ),
    }
    for name, (*calls, agree) in cases.items():
        if pattern.search(case := f"sequential {name}"):
            with warnings.catch_warnings(action="ignore"):
                (ours, theirs), same = map(best_time, calls), agree(*(call() for call in calls))
            yield Row(case, name, ours, "nscore", theirs, theirs / 2, same)


def steps(pattern, rng, count=30):
    for name, (module, arguments, top, target) in STEPS.items():
        for options in [{}, {"bet": "plugin"}] if "Nsm" in name else [{}]:
            if pattern.search(case := f"sequential step {name} {options.get('bet', '')}"):
                pairs = (
                    rng.binomial(top, [0.4, 0.7], (count, 2))
                    if top
                    else rng.beta([2, 4], 3, (count, 2))
                ).tolist()

                def step_through(test, pairs=pairs):
                    test.reset()
                    return [test.step(*pair) for pair in pairs][-1]

                tests = (
                    getattr(sequential, name)(LESS, 0.05, *arguments, **options),
                    getattr(module, name)(their_core.Hypothesis.P0LessThanP1, 0.05, *arguments),
                )
                with warnings.catch_warnings(action="ignore"):
                    ours, theirs = (
                        best_time(partial(step_through, test)) / count for test in tests
                    )
                    mine, other = (step_through(test).info for test in tests)
                if name.startswith("Mirrored"):
                    mine, other = (info["result_for_alternative"].info for info in (mine, other))
                same = ("Nsm" in name and not options) or np.allclose(
                    [mine[key] for key in other], [*other.values()], 0.02, 1e-5
                )
                yield Row(case, "sequential step", ours, "nscore", theirs, theirs / target, same)
