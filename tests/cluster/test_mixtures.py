"""The mixtures other than plain Gaussian ones, and EM itself."""

import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import linalg, stats
from scipy.special import logsumexp, softmax
from sklearn.decomposition import PCA, FactorAnalysis
from sklearn.preprocessing import normalize
from statsmodels.regression.linear_model import yule_walker
from statsmodels.tsa.arima.model import ARIMA
from statsmodels.tsa.arima_process import arma_acovf

from arrstats.cluster import Betula
from arrstats.cluster._heads import HEADS
from arrstats.cluster._heads._autoregression import autoregressive
from arrstats.cluster._heads._base import Options
from arrstats.cluster._heads._mixture import Mixture, fit_from
from arrstats.cluster._heads._tilted_beta import rate_for, tilted_beta
from arrstats.validity import adjusted_rand
from bench import head_cases as models
from tests.cluster.data import assert_beats_kmeans, drawn

MIXTURES = [name for name, head in HEADS.items() if issubclass(head.model, Mixture)]
TOEPLITZ = ["gmm-toeplitz", "gmm-toeplitz-full", "gmm-toeplitz-gs"]


def parameters(model):
    return model._model()[1]


@pytest.mark.parametrize("method", MIXTURES)
def test_em_never_lowers_its_objective(method):
    x = drawn(models.MODELS[method], 1500)[0][:, :12]
    x = x + np.random.default_rng(1).normal(0, x.std(), x.shape)
    model = Betula(4, method=method, max_leaves=150, max_iter=1, refine=0).fit(x)
    start, leaves = parameters(model).each(lambda a: a[None]), model._state.leaves()
    scores = [
        fit_from(start, leaves, Options(1, limit, 0, None, None))[1] for limit in range(1, 16)
    ]
    assert scores == sorted(scores) and scores[-1] > scores[0]


@pytest.mark.parametrize("method", ["mppca", "mfa"])
@pytest.mark.parametrize("feature", ["diagonal", "fd"])
def test_factors_follow_crossing_planes(method, feature):
    assert_beats_kmeans(
        *drawn(models.planes, 4000), 0.98, method=method, feature=feature, max_leaves=200
    )


@pytest.mark.parametrize(
    ("method", "peer"),
    [("mppca", PCA(3)), ("mfa", FactorAnalysis(3, tol=1e-6, svd_method="lapack"))],
)
def test_one_component_is_scikit_learns(method, peer):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(20_000, 3)) @ rng.normal(size=(3, 9)) + rng.normal(
        size=(20_000, 9)
    ) * np.linspace(0.5, 1.5, 9)
    assert_allclose(
        Betula(1, method=method, rank=3, refine=80).fit(x).score(x), peer.fit(x).score(x), atol=1e-4
    )


@pytest.mark.parametrize("feature", ["full", "fd"])
def test_factor_densities_of_rows_and_of_leaves(feature):
    x = drawn(lambda n, rng: models.planes(n, rng, 5, 2), 1500)[0]
    before, model = (Betula(2, feature, "mfa", max_leaves=12, leaf_refit=r).fit(x) for r in (0, 1))
    own, (shares, _, noise, loadings, _) = before.assign_microclusters(x), parameters(model)
    covariances = loadings.mT @ loadings + noise[..., None] * np.eye(5)
    logs = np.stack(
        [
            stats.multivariate_normal(*c).logpdf(x)
            for c in zip(model.cluster_centers_, covariances, strict=True)
        ],
        axis=1,
    ) + np.log(shares)
    assert_allclose(model.score(x), logsumexp(logs, axis=1).mean())
    desired = softmax([logs[own == j].mean(axis=0) for j in np.unique(own)], axis=1)
    assert_allclose(model.microcluster_proba_, desired, atol=1e-9)


def test_factors_of_rank_0_are_a_diagonal_mixture():
    x = drawn(models.blobs, 1000)[0]
    ours, plain = (Betula(5, method=method, rank=0).fit(x) for method in ("mfa", "gmm"))
    assert_allclose(parameters(ours).noise, parameters(plain).covariances)
    assert parameters(Betula(2, method="mppca", rank=99).fit(x)).loadings.shape == (2, 9, 10)


@pytest.mark.parametrize("d", [2, 3, 20, 1000])
def test_the_integral_on_the_sphere(d):
    half = (d - 1) / 2
    rates = np.r_[0, 0.01, 3, 0.9 * half, half + 1, 1.2 * half, 10 * d, 1e9]
    for a, b in (half, half), (half, 0.5), (0.5, half):
        integrals, means, _ = tilted_beta(a, b, rates)
        desired = [
            mpmath.log(
                mpmath.beta(a, b) * mpmath.hyp1f1(a, a + b, -r, maxterms=10**6, maxprec=10**5)
            )
            for r in rates
        ]
        assert_allclose(integrals, np.array(desired, float), rtol=1e-11, atol=1e-9)
        assert_allclose(rate_for(a, b, means), rates, rtol=1e-6, atol=1e-5)


def test_von_mises_fisher_is_scipys():
    rng = np.random.default_rng(0)
    parts = [
        stats.vonmises_fisher(m, k).rvs(900, rng) for m, k in (([1, 0, 0], 6), ([0.8, 0.6, 0], 900))
    ]
    one, (centre, kappa) = (
        Betula(1, method="vmf").fit(parts[0]),
        stats.vonmises_fisher.fit(parts[0]),
    )
    assert_allclose(one.cluster_centers_[0], centre)
    assert_allclose(parameters(one).concentrations, kappa)
    x = np.concat(parts)
    assert_beats_kmeans(x, np.arange(1800) // 900, 0.88, method="vmf")
    model = Betula(2, method="vmf").fit(x)
    shares, centres, kappas, *_ = parameters(model)
    logs = np.stack(
        [stats.vonmises_fisher(*c).logpdf(x) for c in zip(centres, kappas, strict=True)], axis=1
    ) + np.log(shares)
    assert_allclose(model.score(x), logsumexp(logs, axis=1).mean())
    assert_allclose(model.predict_proba(x), softmax(logs, axis=1), atol=1e-9)


def test_watson_finds_axes_whatever_their_signs():
    x, truth = drawn(models.axes, 5000)
    assert_beats_kmeans(x, truth, 0.95, method="watson", max_leaves=300)
    model = Betula(5, method="watson", max_leaves=300).fit(x)
    assert adjusted_rand(model.labels_, model.predict(-x)) == 1


@pytest.mark.parametrize("scales", [(1, 1, 6), (1, 1, 0.15)], ids=["poles", "girdle"])
def test_a_watson_density_is_the_likeliest(scales):
    x = normalize(np.random.default_rng(0).normal(size=(1900, 3)) * scales)
    model = Betula(1, method="watson").fit(x)
    (axis,), (kappa,) = model.cluster_centers_, parameters(model).concentrations

    def likelihood(kappa):
        return kappa * np.mean((x @ axis) ** 2) - float(
            mpmath.log(4 * np.pi * mpmath.hyp1f1(0.5, 1.5, kappa))
        )

    assert abs(axis[2]) > 0.999 and (kappa > 0) == (scales[2] > 1)
    assert_allclose(model.score(x), likelihood(kappa))
    assert likelihood(kappa) > max(likelihood(0.98 * kappa), likelihood(1.02 * kappa))


@pytest.mark.parametrize("method", TOEPLITZ)
def test_signals_differ_by_their_correlations_alone(method):
    x, truth = drawn(lambda n, rng: models.signals(n, rng, 40), 3000)
    assert_beats_kmeans(x + 1000, truth, 0.97, method=method, max_leaves=200)


def test_a_stream_of_signals_needs_only_full_leaves():
    x, truth = drawn(lambda n, rng: models.signals(n, rng, 24), 3000)
    model = Betula(3, "full", "gmm-toeplitz", max_leaves=1000).partial_fit(x)
    assert adjusted_rand(truth, model.predict(x)) > 0.85


def test_a_dense_toeplitz_component():
    x = drawn(lambda n, rng: models.signals(n, rng, 12), 500)[0] + 3
    model, deviations = Betula(1, method="gmm-toeplitz-full", refine=1).fit(x), x - x.mean()
    lags = np.mean([np.correlate(row, row, "full")[11:] for row in deviations], axis=0) / 12
    desired = stats.multivariate_normal(np.full(12, x.mean()), linalg.toeplitz(lags))
    assert_allclose(model.score(x), desired.logpdf(x).mean(), rtol=1e-6)


@pytest.mark.filterwarnings("ignore:yule_walker currently")
@pytest.mark.parametrize("exact", [False, True])
def test_an_autoregression_is_statsmodels(exact):
    x, truth = drawn(lambda n, rng: models.signals(n, rng, 150), 20)
    x = x[truth == 2][0]
    if exact:
        *taps, variance = ARIMA(x, order=(2, 0, 0), trend="n").fit(method="innovations_mle").params
    else:
        taps, deviation = yule_walker(x, 2, "mle", demean=False)
        variance = deviation**2
    desired = linalg.toeplitz(arma_acovf(np.r_[1, -np.array(taps)], [1], 150, variance))
    assert_allclose(
        autoregressive(np.outer(x, x), np.ones(()), 10, exact),
        desired,
        atol=1e-4 if exact else 1e-9,
    )
