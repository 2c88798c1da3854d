"""Under its null hypothesis, each test rejects 5% of the time at that level."""

from functools import partial

import numpy as np
import pytest

from arrstats import association, inference

RUNS = 20_000  # for a standard error of 0.15 points
x, y, z = np.random.default_rng(0).normal(size=(3, 60, RUNS))
labels = [np.digitize(v, [-0.5, 0.5]) for v in (x, y)]
# The p-values, and the least rate: discrete statistics and continuity corrections cost some.
TESTS = {
    "ttest": (lambda: inference.ttest(x[:5], y[:9]), 0.045),
    "welch": (lambda: inference.ttest(3 * x[:12], y, equal_var=False), 0.045),
    "anova": (lambda: inference.anova(x[:5], y[:9], z), 0.045),
    "levene": (lambda: inference.levene(x, y, z[:40]), 0.035),
    "bartlett": (lambda: inference.bartlett(x[:9], y[:20], z), 0.045),
    "hartley of two": (lambda: inference.hartley(x[:6], y), 0.045),
    "hartley of three": (lambda: inference.hartley(x[:6], y[:6], z[:6]), 0.045),
    "mann_whitney, exact": (lambda: inference.mann_whitney(x[:8], y), 0.04),
    "mann_whitney, tied": (lambda: inference.mann_whitney(*labels), 0.04),
    "kruskal": (lambda: inference.kruskal(x, y[:30], z), 0.045),
    "ks": (lambda: inference.ks(x, y[:47]), 0.04),
    "brunner_munzel": (lambda: inference.brunner_munzel(3 * x[:30], y), 0.045),
    "wilcoxon, exact": (lambda: inference.wilcoxon(x[:30], y[:30]), 0.045),
    "wilcoxon": (lambda: inference.wilcoxon(x, y), 0.045),
    "homogeneity": (partial(inference.chi_square, *labels), 0.04),
    "independence": (partial(inference.chi_square, *labels, kind="independence"), 0.04),
    "goodness_of_fit": (
        lambda: inference.chi_square(
            np.digitize(x, [0]) + 2 * (y > 0), [0, 1, 2, 3], kind="goodness_of_fit"
        ),
        0.04,
    ),
    "mcnemar": (lambda: inference.mcnemar(x > 0, y > 0), 0.025),
    "cochran_q": (lambda: inference.cochran_q(np.stack([x, y, z], axis=1) > 0), 0.04),
    "grubbs": (lambda: inference.grubbs(x[:20]), 0.045),
    "shapiro of few": (lambda: inference.shapiro(x[:8]), 0.045),
    "shapiro": (lambda: inference.shapiro(x), 0.045),
    "chow": (lambda: inference.chow(z[:, :2], y, 20), 0.045),
    "pearson": (lambda: association.pearson(x[:6], y[:6]), 0.045),
    "spearman": (lambda: association.spearman(x, y), 0.045),
    "kendall": (lambda: association.kendall(x, y), 0.045),
}


@pytest.mark.parametrize("name", TESTS)
def test_level(name):
    test, least = TESTS[name]
    assert least < np.mean(test().pvalue < 0.05) < 0.055


def test_families_hold_their_level():
    result = inference.tukey_hsd(x[:5], y[:5], z[:5])
    rejected = (result.pvalue < 0.05).any(axis=(1, 2))
    assert 0.045 < rejected.mean() < 0.055
    assert (rejected == (result.low > 0).any(axis=(1, 2))).all()
    p = np.random.default_rng(0).random((10, RUNS))
    for method in "holm", "bonferroni", "bh":
        assert 0.044 < (inference.adjust_pvalues(p, method) < 0.05).any(axis=0).mean() < 0.055
