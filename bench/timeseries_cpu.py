"""`timeseries` on a CPU, against the direct forms in NumPy, SciPy and statsmodels."""

import tracemalloc
from functools import partial

import numpy as np
from scipy import signal, spatial, stats
from statsmodels.tsa.stattools import acf

from arrstats import timeseries
from bench.jit import under_jit
from bench.report import Row
from bench.timing import OVERHEAD, SMALL, best_time


def first_negative(y):
    return np.argmax(acf(y, nlags=len(y)) < 0)


def by_gram_matrix(y, tau=None):
    tau = tau or first_negative(y)
    x = np.c_[y[:-tau], y[tau:]]
    x = x - x.mean(axis=0)
    z = np.linalg.solve(np.linalg.cholesky(x.T @ x / len(x)), x.T).T
    gram, squares = z @ z.T, (z * z).sum(axis=1)
    near = sum((2 - (k == 0)) * (gram.diagonal(k) ** 3).sum() for k in range(tau + 1))
    skew = (np.einsum("ij,ij,ij", gram, gram, gram) - near) / ((len(z) - tau) * (len(z) - tau - 1))
    return skew, np.mean(squares**2), stats.kstest(squares, stats.chi2(2).cdf, method="asymp")[0]


def by_trees(y, window=2):
    shares = []
    for m in range(1, 11):
        points = np.lib.stride_tricks.sliding_window_view(y, m + 1)
        reach, index = spatial.KDTree(points[:, :m]).query(
            points[:, :m], 2 * window + 2, workers=-1
        )
        places = np.arange(len(points))
        first = np.argmax(abs(index - places[:, None]) > window, axis=1)
        reach, gap = reach[places, first], abs(points[:, m] - points[index[places, first], m])
        shares.append(np.mean((gap > 10 * reach) | (np.hypot(reach, gap) > 2 * y.std())))
    return shares


def iaaft(y, count=20):
    rng, values, amplitudes = np.random.default_rng(0), np.sort(y), abs(np.fft.rfft(y))
    made = rng.permuted([y] * count, axis=1)
    for _ in range(100):
        spectrum = np.fft.rfft(made)
        order = np.fft.irfft(spectrum * (amplitudes / abs(spectrum)), len(y)).argsort()
        np.put_along_axis(made, order, values, axis=1)
    return np.sort(made[0])


def trev(y):
    change = y[3:] - y[:-3]
    return np.mean(change * change * change) / np.mean(change * change) ** 1.5


def tc3(y):
    pair = y[:-6] * y[3:-3]
    return np.mean(pair * y[6:]) / abs(np.mean(pair)) ** 1.5


def with_random_phases(statistic, y, count=19):
    """The data's statistic, after the work of finding its surrogates' too."""
    angles = np.random.default_rng(0).uniform(0, 2 * np.pi, (count, len(y) // 2 + 1))
    angles[:, [0, -1]] = 0
    made = np.fft.irfft(np.fft.rfft(y) * np.exp(1j * angles), len(y))
    values = [statistic(v) for v in (y, *made)]
    return values[0]


def joint_test(y):
    results = timeseries.joint_non_gaussianity_test(y, 3, 2, 3, n_surrogates=19, rng=0)
    return y.__array_namespace__().stack([result.statistic for result in results.values()])


def trev_test(y):
    return timeseries.surrogate_test(
        y, lambda v: timeseries.trev(v, 3).raw, 19, rng=0, vectorized=True
    ).statistic


def mardia(y):
    return y.__array_namespace__().stack(timeseries.mardia(timeseries.embed(y, 2, 3), 3)[:3])


def joint(y, **options):
    return y.__array_namespace__().stack([*timeseries.joint_non_gaussianity(y, **options).values()])


# Ours, the peer's name and function, the lengths, and the target at the last.
CASES = {
    "joint_non_gaussianity": (joint, "gram matrix", by_gram_matrix, (500, 10_000), 20),
    "autocorrelation": (
        partial(timeseries.autocorrelation, max_lag=100),
        "statsmodels",
        partial(acf, nlags=100),
        (500, 1_000_000),
        2,
    ),
    "trev": (lambda y: timeseries.trev(y, 3).raw, "numpy", trev, (500, 1_000_000), 2),
    "tc3": (lambda y: timeseries.tc3(y, 3).raw, "numpy", tc3, (500, 1_000_000), 2),
    "time_delay": (timeseries.time_delay, "statsmodels", first_negative, (500, 1_000_000), 2),
    "theiler_window": (
        timeseries.theiler_window,
        "statsmodels",
        first_negative,
        (500, 1_000_000),
        2,
    ),
    "embed": (
        partial(timeseries.embed, tau=3),
        "numpy",
        lambda y: np.stack([y[:-3], y[3:]], axis=1),
        (500, 1_000_000),
        2,
    ),
    "mardia": (mardia, "gram matrix", partial(by_gram_matrix, tau=3), (500, 10_000), 2),
    "surrogate_test": (trev_test, "numpy", partial(with_random_phases, trev), (500, 100_000), 2),
    "joint_non_gaussianity_test": (
        joint_test,
        "gram matrix",
        partial(with_random_phases, partial(by_gram_matrix, tau=3)),
        (500, 3000),
        2,
    ),
    "false_nearest_neighbors": (
        partial(timeseries.false_nearest_neighbors, tau=1, theiler_win=2),
        "scipy",
        by_trees,
        (500, 10_000),
        2,
    ),
    "iaaft": (
        lambda y: y.__array_namespace__().sort(timeseries.surrogates(y, 20, rng=0)[:, 0]),
        "numpy",
        iaaft,
        (500, 10_000),
        2,
    ),
}


def series(n, seed):
    return signal.lfilter([1], [1, -0.8], np.random.default_rng([seed, n]).normal(size=n))


def run(pattern, seed):
    for name, (function, peer, run_peer, lengths, target) in CASES.items():
        for n in lengths:
            if pattern.search(case := f"timeseries {name} {n}"):
                y = series(n, seed)
                ours, theirs = (best_time(partial(f, y)) for f in (function, run_peer))
                result = np.asarray(function(y))
                allowed = (
                    theirs + OVERHEAD if theirs < SMALL else theirs / (target if n > 500 else 2)
                )
                yield Row(
                    f"numpy {case}",
                    name,
                    ours,
                    peer,
                    theirs,
                    allowed,
                    np.allclose(result, run_peer(y)),
                )
                yield under_jit(case, "timeseries", function, [y], result, ours, n == 500)
    if pattern.search(case := "timeseries memory of joint_non_gaussianity, 1e6 points"):
        y = series(1_000_000, seed)
        joint(y, max_n="full")
        tracemalloc.start()
        joint(y, max_n="full")
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        yield Row(case, case, peak, "the input", y.nbytes, 20 * y.nbytes, unit="B")
