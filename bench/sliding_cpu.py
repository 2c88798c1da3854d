"""Sliding statistics on a CPU: NumPy arrays against peers, and `jax.jit` against NumPy arrays."""

import warnings

import numpy as np

from bench.jit import under_jit
from bench.report import Row
from bench.sliding_cases import WINDOWS, cases
from bench.sliding_peers import peers
from bench.timing import OVERHEAD, SMALL, agree, best_time, fastest

LAYOUTS = [((n,), "C") for n in (1000, 100_000, 10_000_000)] + [((30_000, 96), o) for o in "CF"]
TARGETS = (
    dict.fromkeys(["sum", "mean", "min", "max"], 1.3)
    | dict.fromkeys(["var", "std", "zscore", "pearson"], 2.5)
    | dict.fromkeys(["skew", "kurtosis"], 8)
)


def target(case):
    if case.function in ("median", "quantile", "iqr") and case.window < 100:
        return 4
    if case.function in ("spearman", "kendall", "mad_outliers") and case.window == 301:
        return 50
    return TARGETS.get(case.function, 2)


def run(pattern, seed):
    for case in cases(LAYOUTS, WINDOWS, 4e9, seed):
        if pattern.search(str(case)):
            series, function = case.series(np, seed), case.bound()
            result, seconds = function(*series), best_time(lambda: function(*series))  # noqa: B023
            yield against_peers(case, series, result, seconds)
            tiny = case.shape == (1000,)
            if case.order == "F":  # JAX has one memory order
                function, series = case.bound(axis=1), [x.T for x in series]
                result = result.swapaxes(0, 1) if result.ndim > 1 else result
            yield under_jit(case, case.function, function, series, result, seconds, tiny)


def against_peers(case, series, result, ours):
    peer, theirs, rows = fastest(peers(case), series, case.window, limit=1.5)
    checked = min(rows, 30_000)
    with warnings.catch_warnings(action="ignore"):
        values = peer.read(peer.run(*peer.hold([x[:checked].astype(float) for x in series])))
    small = theirs < SMALL
    return Row(
        f"numpy {case}",
        "numpy, peer under 100 us" if small else f"numpy {case.function}",
        ours,
        peer.name + "~" * (rows < case.shape[0]),
        theirs,
        theirs + OVERHEAD if small else theirs / target(case),
        agree(result[checked - len(values) : checked], values),
    )
