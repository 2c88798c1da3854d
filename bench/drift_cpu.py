"""`drift` on a CPU, against SciPy over a view of the windows."""

import itertools
import warnings
from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import stats

from arrstats import drift
from bench import samples_cpu
from bench.jit import under_jit
from bench.report import Row
from bench.samples_cpu import each_column, first
from bench.timing import agree, best_time

PEERS = {
    "t": stats.ttest_ind,
    "anova": stats.f_oneway,
    "levene": stats.levene,
    "bartlett": stats.bartlett,
    "mann_whitney": stats.mannwhitneyu,
    "ks": each_column(partial(stats.ks_2samp, method="asymp")),
    "cohen_d": samples_cpu.cohen_d,
    "kl": each_column(samples_cpu.kl),
    "jensen_shannon": each_column(samples_cpu.jensen_shannon),
    "psi": each_column(samples_cpu.psi),
    "wasserstein": each_column(stats.wasserstein_distance),
    "shapiro": lambda x, y: stats.shapiro(y, axis=0),
}
_PAIRS = 1500  # on which the peer is timed; more would only leave its cache


def over_view(peer, x, window, step):
    windows = sliding_window_view(x, window)
    values = np.ravel(first(peer(windows[:-window:step].T, windows[window::step].T)))
    return np.r_[np.full(2 * window - 1, np.nan), values.repeat(step)][: len(x)]


def search_back(x, window, max_lag):
    windows, found = sliding_window_view(x, window), np.full(len(x), np.nan)
    mean, sd, count = windows.mean(axis=1), windows.std(axis=1, ddof=1), window
    critical = stats.t.isf(0.025 / (max_lag - window + 1), 2 * count - 2)
    for lag in range(max_lag, window - 1, -1):
        t = (mean[lag:] - mean[:-lag]) / np.sqrt((sd[lag:] ** 2 + sd[:-lag] ** 2) / count)
        found[window - 1 + lag :][abs(t) > critical] = lag
    return found


def run(pattern, seed):
    for number, (name, window, dense) in enumerate(
        itertools.product(PEERS, [30, 300, 3000], [True, False])
    ):
        n, step = (200_000, 1) if dense else (2_000_000, window)
        if pattern.search(case := f"drift {name} w={window} step={step}"):
            rng = np.random.default_rng([seed, number])
            x = rng.normal(size=n).astype(rng.choice(["float32", "float64"]))
            function = partial(drift.rolling, window=window, statistic=name, step=step)
            pairs = min(_PAIRS // (10 if hasattr(PEERS[name], "loops") else 1), n // step - 2)
            peer = partial(
                over_view, PEERS[name], x[: 2 * window + (pairs - 1) * step], window, step
            )
            scale = ((n - 2 * window) // step + 1) / pairs
            group = f"drift, step={'1' if dense else 'window'}, w={window}"
            yield from compare(case, group, function, x, peer, scale, 50 if dense else 5)
    if pattern.search(case := "drift time_since_change w=30"):
        x = np.random.default_rng(seed).normal(size=100_000) + np.arange(100_000) // 7000 % 2
        function = partial(drift.time_since_change, window=30)
        yield from compare(
            case, "time_since_change", function, x, partial(search_back, x, 30, 1500), 1, 2
        )


def compare(case, group, function, x, peer, scale, target):
    case, result, ours = f"{case} {x.dtype}", function(x), best_time(lambda: function(x))
    with warnings.catch_warnings(action="ignore"):
        theirs = scale * best_time(peer)
        wide = (v.astype(float) if isinstance(v, np.ndarray) else v for v in peer.args)
        values = peer.func(*wide)  # in float32, SciPy's own sums are too rough to compare with
    same = agree(result[: len(values)], values)
    yield Row(f"numpy {case}", f"numpy {group}", ours, "scipy ~", theirs, theirs / target, same)
    yield under_jit(case, "drift", function, [x], result, ours, False)
