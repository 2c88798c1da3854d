"""Each statistic of whole samples, with data for it and an oracle of clean vectors."""

import warnings
from collections import Counter
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from scipy import integrate, stats
from sklearn import metrics
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.proportion import proportion_effectsize

from arrstats import association, describe, divergence, inference
from tests.divergence import oracles

A = np.array([1, 2, 3, 1, 3, 2, 1, 10, 8, 4, 10.0])
B = np.array([2, 5, 10, 4, 8, 10, 7, 10, 7, 10, 10.0])


@dataclass(frozen=True)
class Case:
    function: object
    oracle: object
    samples: int = 2
    paired: bool = False
    values: str = "real"
    fewest: int = 1
    sided: bool = False
    options: dict = field(default_factory=dict)
    rtol: float = 1e-9

    def __str__(self):
        words = self.function.__name__, *[self.samples] * (self.samples > 2), *self.options.values()
        return "-".join(map(str, words))

    def __call__(self, *samples, **options):
        """The statistic, and the p-value if there is one."""
        result = self.function(*samples, **self.options, **options)
        return tuple(result[:2]) if isinstance(result, tuple) else (result,)

    def data(self, n, columns, gaps=0.0):
        """Every second column has ties. The first two have no gaps."""
        rng = np.random.default_rng([n, columns])
        equal = self.paired or (self.function is inference.hartley and self.samples > 2)
        samples = []
        for k in range(self.samples):
            shape = n if equal else n + k * (n // 3 + 1), columns
            x = rng.normal(0.3 * k, 1 + 0.3 * k, shape) + (
                0.6 * samples[0] if k and self.paired else 0
            )
            x[:, 1::2] = np.round(2 * x[:, 1::2])
            samples.append(x)
        change = {"binary": lambda x: x > 0.2, "labels": lambda x: np.round(x) % 4, "positive": abs}
        samples = [change.get(self.values, np.array)(x).astype(float) for x in samples]
        for x in samples:
            x[:, 2:][rng.random(x[:, 2:].shape) < gaps] = np.nan
        return samples

    def expected(self, samples, nan_policy="propagate", **options):
        """An array of the fields, each with a value for each column."""
        results = []
        for column in zip(*(np.asarray(x, float).T for x in samples), strict=True):
            shared = np.isnan(column).any(axis=0) if self.paired else False
            kept = [x[~(np.isnan(x) | shared)] for x in column]
            whole = sum(map(len, kept)) == sum(map(len, column))
            usable = min(map(len, kept)) >= self.fewest and (whole or nan_policy == "omit")
            with warnings.catch_warnings(action="ignore"):
                result = self.oracle(*kept, **options) if usable else np.nan
            results.append(
                (result.statistic, result.pvalue) if hasattr(result, "pvalue") else result
            )
        width = max(map(np.size, results))
        return np.transpose([np.broadcast_to(result, width) for result in results])


def undefined_if_constant(oracle):
    return lambda *samples, **options: (
        np.nan if min(map(np.ptp, samples)) == 0 else oracle(*samples, **options)
    )


def grubbs(x, alternative="two-sided"):
    scores, n = stats.zscore(x, ddof=1), len(x)
    g = {"two-sided": abs(scores), "greater": scores, "less": -scores}[alternative].max()
    t = np.sqrt(n * (n - 2) * g**2 / max((n - 1) ** 2 - n * g**2, 0))
    return g, min(1, (1 + (alternative == "two-sided")) * n * stats.t.sf(t, n - 2)) + 0 * g


def hartley(*samples):
    variances, k = [np.var(x, ddof=1) for x in samples], len(samples)
    f, dfs = max(variances) / min(variances), [len(x) - 1 for x in samples]
    if k == 2:
        return f, min(stats.f.sf(f, *dfs) + stats.f.sf(f, *dfs[::-1]), 1)
    if len(set(dfs)) > 1:
        return f, np.nan
    u = np.geomspace(1e-24, 200 + 3 * dfs[0], 20_001)
    g = stats.chi2(dfs[0])
    inside = integrate.simpson(u * g.pdf(u) * (g.cdf(f * u) - g.cdf(u)) ** (k - 1), x=np.log(u))
    return f, 0 if f == np.inf else 1 - k * inside


def chi_square(x, y, kind):
    if kind == "independence":
        return stats.chi2_contingency(stats.contingency.crosstab(x, y).count)
    p, q = oracles.counts(x, y, None, "category")
    if kind == "homogeneity" or len(p) == 1:
        return stats.chi2_contingency([p, q])
    return stats.chisquare(p, q / len(y) * len(x))


def mcnemar_of(x, y, exact=False):
    table = metrics.confusion_matrix(x, y, labels=[0, 1])
    return (0, 1) if table[0, 1] == table[1, 0] and not exact else mcnemar(table, exact=exact)


def cohen_d(x, y):
    return (x.mean() - y.mean()) / np.sqrt(
        (len(x) * x.var() + len(y) * y.var()) / (len(x) + len(y) - 2)
    )


def d_prime(truth, predicted):
    rates = np.clip([predicted[truth == side].mean() for side in (1, 0)], 1e-4, 1 - 1e-4)
    return np.subtract(*stats.norm.ppf(rates))


def youden_j(truth, predicted):
    return (
        metrics.balanced_accuracy_score(truth, predicted, adjusted=True)
        if np.ptp(truth)
        else np.nan
    )


def symmetry(x, y, reduce="mean"):
    return getattr(np, f"nan{reduce}")(200 * abs(x - y) / (x + y))


def of_bins(name, values="real", **options):
    oracle = partial(oracles.binned, name, **options)
    return Case(getattr(divergence, name), oracle, values=values, options=options)


def of_labels(kind):
    options, paired = {"kind": kind}, kind == "independence"
    options |= {"n_clusters": 4} if paired else {}
    return Case(
        inference.chi_square, partial(chi_square, kind=kind), 2, paired, "labels", options=options
    )


binary = partial(Case, values="binary")
CASES = [
    Case(inference.ttest, stats.ttest_ind, sided=True),
    Case(
        inference.ttest,
        partial(stats.ttest_ind, equal_var=False),
        fewest=2,
        sided=True,
        options={"equal_var": False},
    ),
    Case(inference.anova, stats.f_oneway, 3),
    Case(inference.levene, stats.levene, 3, fewest=2),
    Case(inference.bartlett, stats.bartlett, 3, fewest=2),
    Case(inference.hartley, hartley, fewest=2),
    Case(inference.hartley, hartley, 3, fewest=2, rtol=1e-7),
    Case(inference.mann_whitney, stats.mannwhitneyu, sided=True),
    Case(inference.kruskal, stats.kruskal),
    Case(inference.kruskal, stats.kruskal, 3),
    Case(inference.ks, stats.ks_2samp, sided=True),
    Case(inference.brunner_munzel, stats.brunnermunzel, fewest=2, sided=True),
    Case(inference.wilcoxon, stats.wilcoxon, paired=True, sided=True),
    Case(inference.grubbs, grubbs, 1, fewest=3, sided=True, rtol=1e-7),
    # SciPy's normal scores have seven digits.
    Case(inference.shapiro, undefined_if_constant(stats.shapiro), 1, fewest=3, rtol=5e-6),
    *map(of_labels, ["homogeneity", "goodness_of_fit", "independence"]),
    binary(inference.mcnemar, mcnemar_of, paired=True),
    binary(
        inference.mcnemar, partial(mcnemar_of, exact=True), paired=True, options={"exact": True}
    ),
    Case(association.pearson, stats.pearsonr, paired=True, fewest=2, sided=True),
    Case(association.spearman, stats.spearmanr, paired=True, fewest=2, sided=True),
    Case(association.kendall, stats.kendalltau, paired=True, fewest=2, sided=True),
    Case(association.cohen_d, cohen_d),
    Case(association.cohen_kappa, metrics.cohen_kappa_score, paired=True, values="labels"),
    Case(association.symmetry_index, symmetry, paired=True, values="positive"),
    Case(
        association.symmetry_index,
        partial(symmetry, reduce="median"),
        2,
        True,
        "positive",
        options={"reduce": "median"},
    ),
    binary(association.phi, undefined_if_constant(metrics.matthews_corrcoef), paired=True),
    binary(association.cohen_h, lambda x, y: proportion_effectsize(x.mean(), y.mean())),
    binary(association.relative_risk, lambda x, y: x.mean() / y.mean()),
    binary(association.youden_j, youden_j, paired=True),
    binary(association.d_prime, d_prime, paired=True),
    Case(describe.geometric_mean, stats.gmean, 1, values="positive"),
    Case(
        describe.top_share,
        lambda x: sum(sorted(Counter(x).values())[-2:]) / len(x),
        1,
        values="labels",
        options={"n": 2},
    ),
    of_bins("kl"),
    of_bins("psi"),
    of_bins("jensen_shannon", bins=4, binning="quantile"),
    of_bins("hellinger", binning="width"),
    of_bins("total_variation", "labels", binning="category"),
    Case(divergence.wasserstein, stats.wasserstein_distance),
    Case(divergence.circular_wasserstein, oracles.circular),
]
