"""Known values, exact p-values and far tails."""

from fractions import Fraction
from itertools import product
from math import comb, factorial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats
from statsmodels.api import OLS, add_constant
from statsmodels.stats.contingency_tables import cochrans_q
from statsmodels.stats.multitest import multipletests

import arrstats
from arrstats import association, inference
from arrstats._primitives._sorting import sorted_samples
from arrstats._primitives._special import chi2_tails, f_tails, normal_quantile, normal_tail
from arrstats.inference._kolmogorov import kolmogorov_tail
from arrstats.inference._ranges import range_tail, variance_range_tail
from tests.samples import A, B

SIDES = "two-sided", "less", "greater"


def test_where_simba_is_wrong():

    assert inference.kruskal([1, 1, 3, 4, 5], [6, 7, 8, 9, 10]).statistic == pytest.approx(
        6.8598, abs=1e-4
    )
    assert inference.brunner_munzel(A, B).statistic == pytest.approx(2.6393, abs=1e-4)
    result = inference.wilcoxon(A, B)
    assert (result.z, result.effect_size) == pytest.approx(
        (-2.4944, -2.4944 / np.sqrt(np.sum(A != B))), abs=1e-4
    )
    x, y = np.repeat([0, 1], [10, 30]), np.repeat([0, 1], [5, 15])
    assert inference.chi_square(x, y, kind="goodness_of_fit")[:2] == (0, 1)
    assert inference.grubbs(A).statistic == pytest.approx(1.6720, abs=1e-4)
    assert inference.hartley(A, B[:4]).statistic == pytest.approx(1.0783, abs=1e-4)
    assert inference.cochran_q([[1, 0], [0, 1]]) == (0, 1)
    assert inference.mann_whitney(B, A).statistic == 94


def test_published_tables():
    def with_variance(v):
        return stats.zscore(np.arange(10), ddof=1) * np.sqrt(v)

    assert inference.hartley(*map(with_variance, [1, 2, 5.34])).pvalue == pytest.approx(
        0.04995, abs=1e-5
    )
    t = np.sqrt(8 * 6 * 2.032**2 / (49 - 8 * 2.032**2))
    x = np.r_[stats.zscore(np.arange(7), ddof=1), t * np.sqrt(8 / 7)]
    assert inference.grubbs(x, alternative="greater") == pytest.approx((2.032, 0.04989), abs=1e-5)


def test_large_counts_with_ties(xp):
    a, b = (
        np.repeat([0.0, 1, 2], [30000, 20000, 10000]),
        np.repeat([0.0, 1, 2], [29500, 20200, 10300]),
    )
    actual = xp.score(
        lambda a, b: (*inference.mann_whitney(a, b)[:2], inference.kruskal(a, b)[0]), a, b
    )
    assert_allclose(actual, [1783000000, 0.0019390018175292787, 9.606402560000195], rtol=xp.rtol)


def test_equal_constants_are_never_significant(xp):
    def tests(a, b):
        welch = inference.ttest(a, b, equal_var=False)
        return [
            *inference.ttest(a, b)[:2],
            *welch[:2],
            *inference.anova(a, b),
            *inference.levene(a, b),
        ]

    assert np.isnan(xp.score(tests, np.full(7, 0.7), np.full(30, 0.7))).all()


def test_different_constants():
    assert inference.ttest([1, 1, 1], [2, 2])[:2] == (-np.inf, 0)
    assert inference.ttest([1, 1, 1], [2, 2], equal_var=False)[:2] == (-np.inf, 0)
    assert inference.anova([1, 1], [2, 2], [1]) == inference.bartlett([1, 1], [2, 3]) == (np.inf, 0)
    assert inference.hartley([1, 1], [2, 3], [1, 5]) == (np.inf, 0)
    assert inference.mann_whitney([1, 1], [1, 1, 1])[:2] == (3, 1)
    assert inference.wilcoxon([0, 0, 0])[:2] == (0, 1)
    assert np.isnan(inference.shapiro([2, 2, 2, 2])).all()


@pytest.mark.parametrize("kernels", [True, False])
def test_squares_that_underflow_do_not_pass_for_constant_samples(kernels):
    x, y = A * 1e-200, B * 1e-200
    with arrstats.config(kernels=kernels):
        results = (
            inference.ttest(x, y)[:2],
            inference.anova(x, y),
            inference.levene(x, y),
            inference.grubbs(x),
        )
        assert np.isnan(results).all() and np.isnan(association.eta_squared(x, B))
        assert np.isnan(arrstats.drift.rolling(np.r_[x, y], 5, "t", step=1)).all()
        assert_allclose(inference.ttest(A * 1e-130, B * 1e-130), inference.ttest(A, B))


def test_a_group_of_gaps_alone_is_too_small():
    assert np.isnan(inference.kruskal([np.nan], [1, 2], [3], nan_policy="omit")).all()


def test_a_signed_rank_tail(xp):
    d = np.arange(1.0, 71)
    d[[0, 2]] *= -1
    for sign, side in [(1, "greater"), (-1, "less")][: 1 + (xp.library == "numpy")]:
        result = xp.score(inference.wilcoxon, sign * d, alternative=side, method="exact")
        assert result.exact and result.pvalue == pytest.approx(7 / 2**70, rel=xp.rtol, abs=0)


def test_an_exact_ks_tail(xp):
    result = xp.score(
        inference.ks, np.arange(700) * 9.0, np.arange(450) * 14.0 + 1260.5, alternative="greater"
    )
    assert result.exact
    assert_allclose(result[:2], [141 / 700, 1.6615591879368696e-10], rtol=xp.rtol)


def test_the_farthest_exact_tails():
    x = np.arange(100.0)
    for actual, desired in [
        (inference.ks(x, x + 200).pvalue, 2 / comb(200, 100)),
        (inference.ks(x, x[:70] + 200).pvalue, 2 / comb(170, 70)),
        (inference.mann_whitney(x, x + 200, method="exact").pvalue, 2 / comb(200, 100)),
        (inference.mann_whitney(x[:8] - 9, np.arange(50_000)).pvalue, 2 / comb(50_008, 8)),
        (association.kendall(x, x).pvalue, 2 / factorial(100)),
        (association.kendall(x, -np.r_[1, 0, x[2:]], alternative="less").pvalue, 1 / factorial(99)),
        (inference.mcnemar(x >= 0, x < 0, exact=True).pvalue, 2.0**-99),
    ]:
        assert_allclose(actual, desired, rtol=1e-11)
    far = inference.grubbs(np.r_[x[:9], 1e12]).pvalue
    assert_allclose(far, 20 * stats.t.sf(1e12 / np.sqrt(7.5 * 10 / 9), 8), rtol=1e-9)


@pytest.mark.parametrize("alternative", SIDES)
@pytest.mark.parametrize("method", ["exact", "asymptotic"])
def test_methods(method, alternative):
    x, y = np.random.default_rng(0).normal(size=(2, 100))
    for ours, theirs, samples in [
        (inference.mann_whitney, stats.mannwhitneyu, (x, y[:90])),
        (inference.mann_whitney, stats.mannwhitneyu, (A, B)),
        (inference.wilcoxon, stats.wilcoxon, (x, y)),
        (association.kendall, stats.kendalltau, (x, y)),
        (inference.ks, stats.ks_2samp, (x, y[:90])),
    ]:
        name = "asymp" if ours is inference.ks and method != "exact" else method
        result = ours(*samples, alternative=alternative, method=method)
        assert_allclose(
            result[:2], theirs(*samples, alternative=alternative, method=name)[:2], rtol=1e-9
        )
        assert result.exact == (method == "exact" and samples[0] is x)


def test_exact_signed_ranks_allow_for_ties():
    d = np.array([1, 1, -1, 2, 2, 0, -3, 3, 3, 4, 5, 5, -2, 6, 7])
    ranks = stats.rankdata(abs(d[d != 0]))
    sums = np.array([*product([0, 1], repeat=14)]) @ ranks
    result = inference.wilcoxon(d, alternative="greater", method="exact")
    assert result.pvalue == np.mean(sums >= result.statistic)


def test_ks_beyond_ten_thousand(xp):
    rng = np.random.default_rng(0)
    x, y = (
        xp.rounded(rng.normal(size=(10_001, 3))),
        xp.rounded(rng.normal([0, 0.2, 1], size=(100, 3))),
    )
    result = xp.score(inference.ks, x, y)
    assert not result.exact.any()
    desired = stats.ks_2samp(x.astype(float), y.astype(float))
    assert_allclose(result[:2], desired[:2], rtol=10 * xp.rtol)


@pytest.mark.parametrize("n", [1, 2, 7, 140, 141, 600, 5000, 90_000])
def test_kolmogorovs_distribution(n):
    d = np.minimum(np.sqrt(np.r_[0, 0.01, 0.1, 0.3, 1, 2.1, 2.3, 3.9, 4.1, 30, 300] / n), 1)
    with np.errstate(all="ignore"):
        assert_allclose(kolmogorov_tail(d, np.full_like(d, n)), stats.kstwo.sf(d, n), rtol=1e-9)


def test_ks_chooses_for_each_column():
    x, y = np.random.default_rng(0).normal(size=(2, 10_010, 2))
    x[200:, 0] = y[300:, 0] = np.nan
    result = inference.ks(x, y, nan_policy="omit")
    assert result.exact.tolist() == [True, False]
    assert_allclose(result[:2], stats.ks_2samp(x, y, nan_policy="omit")[:2], rtol=1e-9)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_the_references_of_the_special_functions(dtype):
    tiny, rtol = (1e-280, 1e-10) if dtype is np.float64 else (1e-33, 5e-5)
    values = [0, 1e-12, 0.3, 0.99, 1, 1.01, 2, 20, 1e3, 1e8, 1e30, np.inf, np.nan]
    f, above, below = np.array([*product(values, [1, 2, 7, 1e3], [1, 1.5, 30, 1e6])], dtype).T
    wide = [v.astype(float) for v in (f * above, f, above, below)]
    assert_allclose(
        f_tails.reference((f, above, below)), special.fdtrc(*wide[2:], wide[1]), rtol, tiny
    )
    assert_allclose(
        chi2_tails.reference((f * above, above)), special.chdtrc(wide[2], wide[0]), rtol, tiny
    )
    z = np.linspace(-5, 11, 33, dtype=dtype)
    assert_allclose(normal_tail.reference((z,)), special.ndtr(-z.astype(float)), rtol)
    assert_allclose(normal_quantile.reference((special.ndtr(-abs(z)),)), -abs(z), rtol, rtol)


@pytest.mark.parametrize("df", [2.0, 9.0, 1e3, 1e6])
def test_ranges_keep_their_tails(df):
    q = np.array([0, 0.5, 3, 10, 30])
    assert_allclose(range_tail(q, 2, np.full(5, df)), 2 * stats.t.sf(q / np.sqrt(2), df), rtol=1e-9)
    f = 1 + q / np.sqrt(df)
    with np.errstate(all="ignore"):
        assert_allclose(
            variance_range_tail(f, 2, np.full(5, df)), 2 * stats.f.sf(f, df, df), rtol=1e-9
        )


def test_hartley_far_out():
    """With two degrees of freedom the variances are exponential, and the tail is rational."""
    f, k = Fraction(10**12), 5
    desired = 1 - k * sum(comb(k - 1, j) * (-1) ** j / (k - j + j * f) for j in range(k))
    samples = [np.array([-1, 0, 1]) * scale for scale in (1, 2, 3, 4, 1e6)]
    assert_allclose(inference.hartley(*samples).pvalue, float(desired), rtol=1e-9)


def test_tukey_on_every_route(xp):
    rng = np.random.default_rng(0)
    samples = [xp.rounded(rng.normal(k / 2, size=(6 + k, 2))) for k in range(3)]
    nan_policy = "omit" if xp.jit or xp.library == "strict" else "propagate"
    samples[1][:2, 1] = np.nan if nan_policy == "omit" else 0
    result = xp.score(inference.tukey_hsd, *samples, confidence_level=0.9, nan_policy=nan_policy)
    desired = stats.tukey_hsd(*(x[:, 1][x[:, 1] == x[:, 1]].astype(float) for x in samples))
    fields = desired.statistic, desired.pvalue, *desired.confidence_interval(0.9)
    assert_allclose(np.array(result)[:, 1], fields, rtol=xp.rtol, atol=xp.rtol)


def test_tukey_has_no_floor():
    from sklearn.datasets import load_iris

    x, species = load_iris(return_X_y=True)
    result = inference.tukey_hsd(*(x[species == k, 1] for k in range(3)))
    assert result.pvalue.shape == (3, 3) and 0 < result.pvalue[0, 1] < 1e-12
    assert np.isnan(inference.tukey_hsd([1, 2], [3, np.nan, 4])).all()
    assert_allclose(
        range_tail(np.array([4.0, 7]), 200, np.full(2, 300.0)),
        stats.studentized_range.sf([4, 7], 200, 300),
        rtol=1e-8,
    )


def test_shapiro_of_three():
    assert_allclose(inference.shapiro([1, 2, 7]), stats.shapiro([1, 2, 7]), rtol=1e-9)


def test_cochran(xp):
    x = (np.random.default_rng(0).random((30, 4, 2)) < [[0.3], [0.5], [0.5], [0.7]]) * 1.0
    x[3, 1, 1] = np.nan
    desired = [cochrans_q(x[..., 0]), cochrans_q(np.delete(x[..., 1], 3, axis=0))]
    desired = [[r.statistic for r in desired], [r.pvalue for r in desired]]
    assert_allclose(xp.score(inference.cochran_q, x, nan_policy="omit"), desired, rtol=xp.rtol)
    assert np.isnan(inference.cochran_q(x).pvalue).tolist() == [False, True]


def chow(x, y, split):
    kept = ~np.isnan(np.c_[x, y]).any(axis=1)
    design, late = add_constant(x), np.arange(len(y))[:, None] >= split
    full = OLS(y[kept], np.hstack([design, design * late])[kept]).fit()
    return full.compare_f_test(OLS(y[kept], design[kept]).fit())[:2]


def test_chow(xp):
    rng = np.random.default_rng(0)
    x = xp.rounded(rng.normal(1000, size=(40, 2))).astype(float)
    y = xp.rounded(
        x @ rng.normal(size=(2, 3)) + rng.normal(size=(40, 3)) + (np.arange(40) > 15)[:, None]
    ).astype(float)
    x[4, 0] = y[20, 1] = np.nan
    desired = np.transpose([chow(x - 1000, v, 16) for v in y.T])
    assert_allclose(
        xp.score(inference.chow, x, y, split=16, nan_policy="omit"), desired, rtol=5 * xp.rtol
    )


def test_chow_with_awkward_regressors():
    rng = np.random.default_rng(0)
    x, y = np.arange(30.0), rng.normal(size=30)
    desired = chow(x, y, 12)
    for regressors in x, x + 1.7e9, x * 1e-20, np.c_[x, 3 * x, np.full(30, 0.7)]:
        assert_allclose(inference.chow(regressors, y, 12), desired, rtol=1e-9)
    assert np.isnan(inference.chow(x, 0.1 * x + 3, 12)).all()
    assert inference.chow(x, abs(x - 12), 12) == (np.inf, 0)
    assert np.isnan(inference.chow(np.r_[np.nan, x[1:]], y, 12)).all()
    assert np.isnan(inference.chow(x, np.c_[y, np.r_[np.nan, y[1:]]], 12).pvalue).tolist() == [
        False,
        True,
    ]


@pytest.mark.parametrize("method", ["holm", "bonferroni", "bh"])
def test_adjust_pvalues(xp, method):
    p = xp.rounded(np.random.default_rng(0).random((30, 2)).round(2) ** 3)
    p[[3, 9], 1] = np.nan
    desired = np.full(p.shape, np.nan)
    for column, kept in enumerate(~np.isnan(p.T)):
        desired[kept, column] = multipletests(
            p[kept, column], method=method.replace("bh", "fdr_bh")
        )[1]
    assert_allclose(xp.run(inference.adjust_pvalues, [p], method), desired, rtol=xp.rtol)


def test_adjust_pvalues_along_axes():
    p = np.random.default_rng(0).random((4, 5)) / 20
    assert_array_equal(inference.adjust_pvalues(p.T, axis=1), inference.adjust_pvalues(p).T)
    assert_array_equal(
        inference.adjust_pvalues(p, axis=None).ravel(), inference.adjust_pvalues(p.ravel())
    )
    assert inference.adjust_pvalues([]).shape == (0,)


def test_labels_of_any_kind():
    x, y = list("aabbbcca"), ["b", "c", "c", None, "d", "a"]
    desired = stats.chi2_contingency([[3, 3, 2, 0], [1, 1, 2, 1]])
    assert_allclose(inference.chi_square(x, y, nan_policy="omit"), desired[:3])
    assert inference.chi_square([1, 1, 2], ["1", "1", "2"]).df == 3
    assert inference.chi_square([2**62, 2**62], [2**62 + 1] * 2).df == 1
    assert inference.chi_square(x, list("ab"), kind="goodness_of_fit")[:2] == (np.inf, 0)
    truth, first, second = list("abcabcab"), list("abcabcaa"), list("bbaacaab")
    right = [np.equal(v, truth) for v in (first, second)]
    assert inference.mcnemar(first, second, truth=truth) == inference.mcnemar(*right)
    assert inference.mcnemar(*right, correction=False).statistic == pytest.approx(9 / 5)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: inference.anova(np.ones((5, 3))), "at least 2 samples, got 1"),
        (lambda: inference.ttest([1], [2]), "at least 2 observations, got 1 in each"),
        (lambda: inference.hartley(A, B, A[1:]), r"one size, got sizes \[11, 11, 10\]"),
        (lambda: inference.ks(A, B, method="fast"), "method must be one of"),
        (lambda: inference.wilcoxon(np.ones(501), method="exact"), "at most 500, got 501"),
        (lambda: inference.chi_square(A, B, kind="fit"), "kind must be one of"),
        (lambda: inference.cochran_q([[0, 2], [1, 1]]), "only 0, 1 and gaps, got 2"),
        (lambda: inference.cochran_q([0, 1]), "2 or more treatments"),
        (lambda: inference.chow(A, B, 1), "split must be from 2 to 9"),
        (lambda: inference.chow(A, B[1:], 4), "each of the 11 rows"),
        (lambda: inference.tukey_hsd(A, B, confidence_level=95), "between 0 and 1, got 95"),
        (lambda: inference.adjust_pvalues([0.1, 5]), "from 0 to 1, got 5"),
        (lambda: inference.adjust_pvalues([0.1], "sidak"), "method must be one of"),
    ],
)
def test_errors(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_one_long_sample_is_sorted_in_halves(dtype):
    x = np.random.default_rng(0).normal(size=50_001).astype(dtype)
    for values in x, np.sort(x), x.round(), 0 * x, np.where(x > -1, np.nan, x):
        assert_array_equal(sorted_samples(values[None, :, None])[0], np.sort(values))


def test_kruskal_of_three_long_samples():
    rng = np.random.default_rng(0)
    samples = [rng.normal(size=(n, 2)).round(2) for n in (25_000, 300, 9000)]
    samples[2][::3, 1] = np.nan
    for policy in "propagate", "omit":
        desired = stats.kruskal(*samples, nan_policy=policy)
        assert_allclose(inference.kruskal(*samples, nan_policy=policy), desired, rtol=1e-9)
    assert np.isnan(inference.kruskal(*samples[:2], [np.nan], nan_policy="omit")).all()
