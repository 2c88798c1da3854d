"""Tests, effect sizes and divergences on a CPU, against SciPy and its neighbours."""

import itertools
import warnings
from functools import partial

import numpy as np
import ot
import pandas as pd
from scipy import special, stats
from scipy.spatial.distance import jensenshannon
from sklearn import metrics
from statsmodels.regression.linear_model import OLS
from statsmodels.stats.contingency_tables import cochrans_q, mcnemar

from arrstats import association, describe, divergence, inference
from bench.jit import under_jit
from bench.report import Row
from bench.timing import OVERHEAD, SMALL, agree, best_time

SHAPES = {"100": (100,), "1e6": (1_000_000,), "100x10000": (100, 10_000)}
_RANGES = (0, 0.25), (0.125, 0.5), (0.75, 1)
_SOME = 100  # columns, on which a peer without `axis` is timed


def each_column(function):
    def run(*samples):
        if samples[0].ndim == 1:
            return function(*samples)
        results = [function(*(x[:, k] for x in samples)) for k in range(samples[0].shape[1])]
        return np.transpose([first(result) for result in results])[None]

    run.loops = True
    return run


def first(result):
    return (
        result.statistic
        if hasattr(result, "statistic")
        else result[0]
        if isinstance(result, tuple)
        else result
    )


def histograms(x, y, edges):
    return [np.histogram(v, edges)[0] for v in (x, y)]


def at_quantiles(x, y, basis=None, bins=None):
    basis = np.r_[x, y] if basis is None else basis
    inner = np.linspace(0, 1, (bins or int(np.ceil(np.log2(len(basis)))) + 1) + 1)[1:-1]
    return histograms(x, y, np.r_[-np.inf, np.quantile(basis, inner), np.inf])


def filled(counts):
    return np.where(counts, counts, 0.5)


def kl(x, y):
    p, q = at_quantiles(x, y)
    return stats.entropy(p, filled(q))


def psi(x, y):
    p, q = (v / v.sum() for v in map(filled, at_quantiles(x, y, x, 10)))
    return np.sum((p - q) * np.log(p / q))


def jensen_shannon(x, y):
    return jensenshannon(*at_quantiles(x, y)) ** 2


def even_bins(x, y):
    p, q = histograms(x, y, np.histogram_bin_edges(np.r_[x, y], 20))
    return abs(p / len(x) - q / len(y)).sum() / 2


def table(x, y, k):
    return np.bincount(x.astype(int) * k + y, minlength=k * k).reshape(k, k)


def grubbs(x):
    n, g = len(x), abs(stats.zscore(x, ddof=1)).max(axis=0)
    return g, 2 * n * stats.t.sf(np.sqrt(n * (n - 2) * g**2 / ((n - 1) ** 2 - n * g**2)), n - 2)


def hartley(x, y):
    a, b = x.var(axis=0, ddof=1), y.var(axis=0, ddof=1)
    f = np.maximum(a / b, b / a)
    return f, 2 * stats.f.sf(f, len(x) - 1, len(y) - 1)


def chow(x, y):
    design, late = np.c_[np.ones(len(x)), x], np.arange(len(x))[:, None] >= len(x) // 2
    return OLS(y, np.hstack([design, design * late])).fit().compare_f_test(OLS(y, design).fit())


def our_chow(x, y):
    return inference.chow(x if x.ndim == 1 else x[:, 0], y, len(x) // 2)


def cohen_d(x, y):
    return (x.mean(0) - y.mean(0)) / np.sqrt((x.var(0, ddof=1) + y.var(0, ddof=1)) / 2)


def hellinger(p, q):
    return np.linalg.norm(np.sqrt(p / p.sum()) - np.sqrt(q / q.sum())) / np.sqrt(2)


def eta_squared(x, groups):
    sums, sizes = np.bincount(groups, x - x.mean()), np.bincount(groups)
    return (sums**2 / sizes).sum() / (len(x) * x.var())


def d_prime(truth, predicted):
    hits = (truth * predicted).sum(0)
    rates = hits / truth.sum(0), (predicted.sum(0) - hits) / (len(truth) - truth.sum(0))
    return special.ndtri(rates[0]) - special.ndtri(rates[1])


def stacked(*samples):
    return samples[0].__array_namespace__().stack(samples, axis=1)


# Ours, the peer's name and function, the number of samples, and what they hold.
TESTS = {
    "ttest": (inference.ttest, "scipy", stats.ttest_ind, 2, "real"),
    "welch": (
        partial(inference.ttest, equal_var=False),
        "scipy",
        partial(stats.ttest_ind, equal_var=False),
        2,
        "real",
    ),
    "anova": (inference.anova, "scipy", stats.f_oneway, 3, "real"),
    "levene": (inference.levene, "scipy", stats.levene, 3, "real"),
    "bartlett": (inference.bartlett, "scipy", stats.bartlett, 3, "real"),
    "hartley": (inference.hartley, "scipy", hartley, 2, "real"),
    "grubbs": (inference.grubbs, "scipy", grubbs, 1, "real"),
    "shapiro": (inference.shapiro, "scipy", partial(stats.shapiro, axis=0), 1, "real"),
    "tukey_hsd": (inference.tukey_hsd, "scipy", each_column(stats.tukey_hsd), 3, "real"),
    "chow": (our_chow, "statsmodels", each_column(chow), 2, "real"),
    "pearson": (association.pearson, "scipy", stats.pearsonr, 2, "real"),
    "chi_square": (
        partial(inference.chi_square, kind="independence", n_clusters=4),
        "scipy",
        each_column(lambda x, y: stats.chi2_contingency(table(x, y, 4))),
        2,
        "labels",
    ),
    "mcnemar": (
        partial(inference.mcnemar, correction=False),
        "statsmodels",
        each_column(lambda x, y: mcnemar(table(x, y, 2), exact=False, correction=False)),
        2,
        "binary",
    ),
    "cochran_q": (
        lambda *s: inference.cochran_q(stacked(*s)),
        "statsmodels",
        each_column(lambda *s: cochrans_q(stacked(*s))),
        3,
        "binary",
    ),
}
RANKS = {
    "mann_whitney": (inference.mann_whitney, "scipy", stats.mannwhitneyu, 2, "real"),
    "kruskal": (inference.kruskal, "scipy", stats.kruskal, 3, "real"),
    "ks": (inference.ks, "scipy", each_column(stats.ks_2samp), 2, "real"),
    "brunner_munzel": (inference.brunner_munzel, "scipy", stats.brunnermunzel, 2, "real"),
    "wilcoxon": (inference.wilcoxon, "scipy", stats.wilcoxon, 2, "real"),
    "spearman": (association.spearman, "scipy", partial(stats.spearmanrho, axis=0), 2, "real"),
    "kendall": (association.kendall, "scipy", each_column(stats.kendalltau), 2, "real"),
    "wasserstein": (
        divergence.wasserstein,
        "scipy",
        each_column(stats.wasserstein_distance),
        2,
        "real",
    ),
}
OTHERS = {
    "weighted wasserstein": (
        divergence.wasserstein,
        "scipy",
        each_column(stats.wasserstein_distance),
        4,
        "shares",
    ),
    "circular_wasserstein": (
        partial(divergence.circular_wasserstein, period=1),
        "pot",
        lambda x, y: ot.wasserstein_circle(x, y).squeeze(),
        2,
        "shares",
    ),
    "kl": (divergence.kl, "scipy", each_column(kl), 2, "shares"),
    "psi": (divergence.psi, "numpy", each_column(psi), 2, "shares"),
    "jensen_shannon": (
        divergence.jensen_shannon,
        "scipy",
        each_column(jensen_shannon),
        2,
        "shares",
    ),
    "total_variation by width": (
        partial(divergence.total_variation, bins=20, binning="width"),
        "numpy",
        each_column(even_bins),
        2,
        "shares",
    ),
    "cohen_d": (association.cohen_d, "numpy", cohen_d, 2, "real"),
    "cohen_kappa": (
        partial(association.cohen_kappa, n_clusters=4),
        "sklearn",
        each_column(metrics.cohen_kappa_score),
        2,
        "labels",
    ),
    "phi": (association.phi, "sklearn", each_column(metrics.matthews_corrcoef), 2, "binary"),
    "youden_j": (
        association.youden_j,
        "sklearn",
        each_column(partial(metrics.balanced_accuracy_score, adjusted=True)),
        2,
        "binary",
    ),
    "geometric_mean": (describe.geometric_mean, "scipy", stats.gmean, 1, "shares"),
    "adjust_pvalues": (
        partial(inference.adjust_pvalues, method="bh"),
        "scipy",
        stats.false_discovery_control,
        1,
        "shares",
    ),
}
OTHERS |= {
    name: (ours, "numpy", formula, count, values)
    for name, ours, formula, count, values in [
        (
            "hellinger",
            divergence.hellinger,
            each_column(lambda x, y: hellinger(*at_quantiles(x, y))),
            2,
            "shares",
        ),
        (
            "hellinger by category",
            partial(divergence.hellinger, binning="category"),
            each_column(lambda x, y: hellinger(np.bincount(x), np.bincount(y))),
            2,
            "labels",
        ),
        (
            "eta_squared",
            partial(association.eta_squared, n_clusters=4),
            each_column(eta_squared),
            2,
            "labels",
        ),
        (
            "symmetry_index",
            association.symmetry_index,
            lambda x, y: (200 * abs(x - y) / (x + y)).mean(0),
            2,
            "shares",
        ),
        (
            "cohen_h",
            association.cohen_h,
            lambda x, y: 2 * (np.asin(np.sqrt(x.mean(0))) - np.asin(np.sqrt(y.mean(0)))),
            2,
            "binary",
        ),
        (
            "relative_risk",
            association.relative_risk,
            lambda x, y: x.mean(0) / y.mean(0),
            2,
            "binary",
        ),
        ("d_prime", association.d_prime, d_prime, 2, "binary"),
        (
            "concordance_ratio",
            lambda *s: association.concordance_ratio(stacked(*s)),
            lambda *s: (stacked(*s) == s[0][:, None]).all(1).mean(0),
            3,
            "labels",
        ),
        (
            "top_share",
            partial(describe.top_share, n=2),
            each_column(lambda x: np.sort(np.bincount(x))[-2:].sum() / len(x)),
            1,
            "labels",
        ),
        (
            "count_in_ranges",
            partial(describe.count_in_ranges, ranges=_RANGES, axis=0),
            lambda x: np.stack([((x >= a) & (x <= b)).sum(0) for a, b in _RANGES], -1),
            1,
            "shares",
        ),
    ]
}
TABLES = {
    "cov": (association.cov, "numpy", partial(np.cov, rowvar=False)),
    **{
        f"collinear {method}": (
            partial(association.collinear, threshold=0.9, method=method),
            "pandas",
            lambda x, method=method: np.triu(pd.DataFrame(x).corr(method).abs() > 0.9, 1).any(
                axis=0
            ),
        )
        for method in ("pearson", "spearman", "kendall")
    },
}


def draw(rng, shape, count, values):
    """Real values are float32 or float64, and a third of the time have ties."""
    if values in ("labels", "binary"):
        return list(rng.integers(4 if values == "labels" else 2, size=(count, *shape)))
    x = rng.random((count, *shape)) if values == "shares" else rng.normal(size=(count, *shape))
    if values == "real" and rng.random() < 1 / 3:
        x = x.round(2)
    return list(x.astype(rng.choice(["float32", "float64"])))


def run(pattern, seed):
    for number, ((name, case), size) in enumerate(
        itertools.product((TESTS | RANKS | OTHERS).items(), SHAPES)
    ):
        if pattern.search(f"{name} {size}"):
            inputs = draw(np.random.default_rng([seed, number]), SHAPES[size], *case[3:])
            if name == "chow" and size == "100x10000":
                inputs[0] = np.repeat(inputs[0][:, :1], 10_000, axis=1)
            kind = "others" if name in OTHERS else "rank tests" if name in RANKS else "other tests"
            target = {"100": 5, "100x10000": 3}.get(size, 3 if name == "kendall" else 8)
            target = 2 if name in OTHERS or (size == "1e6" and name in TESTS) else target
            yield from compare(f"{name} {size}", f"{kind}, {size}", *case[:3], inputs, target)
    for (name, case), shape in itertools.product(TABLES.items(), [(100, 5), (20_000, 40)]):
        if pattern.search(label := f"{name} {shape[0]}x{shape[1]}"):
            inputs = draw(np.random.default_rng(seed), shape, 1, "real")
            yield from compare(label, "tables", *case, inputs, 2)


def compare(case, group, function, peer, run_peer, inputs, target):
    case, result = f"{case} {inputs[0].dtype}", np.asarray(first(function(*inputs)))
    ours, some, scale, shown = best_time(lambda: function(*inputs)), inputs, 1, result
    if inputs[0].ndim > 1 and hasattr(run_peer, "loops"):
        some, scale = [x[:, :_SOME] for x in inputs], inputs[0].shape[1] / _SOME
        peer, shown = f"{peer} ~", result[:_SOME].T
    with warnings.catch_warnings(action="ignore"):
        theirs = scale * best_time(lambda: run_peer(*some))
        wide = [x.astype(float) if x.dtype.kind == "f" else x for x in some]  # peers sum in float32
        same = np.allclose(shown, first(run_peer(*wide)), rtol=1e-5, atol=1e-6)
    allowed = theirs + OVERHEAD if theirs < SMALL else theirs / target
    yield Row(f"numpy {case}", f"numpy {group}", ours, peer, theirs, allowed, same)
    tiny = inputs[0].size < 1000
    yield under_jit(case, "samples", function, inputs, result, ours, tiny, agree, first)
