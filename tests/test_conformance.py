"""Every public function does what its `supports` declaration says."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from numpy.testing import assert_allclose

from arrstats import (
    association,
    cluster,
    density,
    describe,
    distance,
    divergence,
    drift,
    inference,
    outliers,
    sequential,
    sliding,
    timeseries,
    validity,
)
from arrstats._core._support import DECLARED
from arrstats_jax._kernels import bridge_is_tested
from arrstats_numba._launch import PLANNERS
from tests import samples
from tests.sliding.cases import CASES, name_of

# The functions that take arrays of points and nothing else, and how many.
OF_POINTS = {
    distance.pairwise: 2,
    distance.paired: 2,
    distance.angle: 3,
    distance.jaccard_sets: 2,
    density.kernel_weights: 2,
    density.y_aware_infonce: 3,
}
SCORES = [getattr(topic, name) for topic in (outliers, validity) for name in topic.__all__]
OF_CLUSTER = (
    cluster.insert,
    cluster.merge,
    cluster.fade,
    cluster.fit_predict,
    cluster.fit_predict_sparse,
    cluster.kmeans_1d,
    cluster.consensus,
    cluster.tune,
    cluster.gap_statistic,
    cluster.estimate_threshold,
    cluster.mixture_w2,
)
EXTERNAL = "adjusted_rand", "adjusted_mutual_info", "fowlkes_mallows", "purity"
# How to call each function of samples with two vectors.
OF_SAMPLES = {
    **{case.function: case for case in reversed(samples.CASES)},
    divergence.hellinger: divergence.hellinger,
    divergence.total_variation: divergence.total_variation,
    inference.tukey_hsd: lambda x, y: inference.tukey_hsd(x, y).pvalue,
    inference.chow: lambda x, y: inference.chow(x, y, 5),
    inference.cochran_q: lambda x, y: inference.cochran_q(x.reshape(4, 3) > 0),
    inference.adjust_pvalues: lambda x, y: inference.adjust_pvalues(1 / (30 + x)),
    association.cov: lambda x, y: association.cov(x.reshape(4, 3)),
    association.collinear: lambda x, y: association.collinear(x.reshape(4, 3), 0.5),
    association.concordance_ratio: lambda x, y: association.concordance_ratio(x.reshape(6, 2) > 0),
    association.eta_squared: lambda x, y: association.eta_squared(x, y > 0, n_clusters=2),
    describe.count_in_ranges: lambda x, y: describe.count_in_ranges(x, [(0, 1)]),
    drift.rolling: lambda x, y: drift.rolling(x, 4, "levene", step=1)[7:],
    drift.time_since_change: lambda x, y: drift.time_since_change(x, 2, alpha=0.9, max_lag=4),
}
OF_SERIES = {
    sequential.sequential_test: lambda x, y: sequential.sequential_test(x, y).p_value,
    sequential.confidence_sequence: sequential.confidence_sequence,
    sequential.barnard_exact: lambda x, y: sequential.barnard_exact(
        (x[:2] < 0.5) * np.array([[1], [-1]]) + 2, sizes=(4, 4)
    ),
    timeseries.autocorrelation: lambda x, y: timeseries.autocorrelation(x, 5),
    timeseries.embed: lambda x, y: timeseries.embed(x),
    timeseries.time_delay: lambda x, y: timeseries.time_delay(x.cumsum(), "mi"),
    timeseries.theiler_window: lambda x, y: timeseries.theiler_window(x),
    timeseries.trev: lambda x, y: timeseries.trev(x),
    timeseries.tc3: lambda x, y: timeseries.tc3(x),
    timeseries.mardia: lambda x, y: timeseries.mardia(x.reshape(-1, 2)),
    timeseries.false_nearest_neighbors: lambda x, y: timeseries.false_nearest_neighbors(x, max_m=2),
    timeseries.joint_non_gaussianity: lambda x, y: timeseries.joint_non_gaussianity(x),
    timeseries.surrogates: lambda x, y: timeseries.surrogates(x, 2, rng=0),
    timeseries.surrogate_test: lambda x, y: timeseries.surrogate_test(x, lambda v: v[0], 3, rng=0)[
        :2
    ],
    timeseries.joint_non_gaussianity_test: lambda x, y: timeseries.joint_non_gaussianity_test(
        x, n_surrogates=3, rng=0
    )["mardiaSkew"][:2],
}


def test_every_declared_function_is_tested_here():
    assert DECLARED.keys() == {
        *(getattr(sliding, c.name) for c in CASES),
        *OF_POINTS,
        *SCORES,
        *OF_CLUSTER,
        *OF_SAMPLES,
        *OF_SERIES,
        sequential.compare_policies,
    }


@pytest.mark.parametrize("function", [f for f in SCORES if f is not validity.report])
def test_scores(function, monkeypatch):
    rng = np.random.default_rng(0)
    tables, labels = rng.normal(size=(2, 24, 2)), rng.permuted([np.arange(24) % 3] * 2, axis=1)

    def call(x, labels):
        if function.__name__ in EXTERNAL:
            return function((x[:, 0] > 0) * 1, labels, n_clusters=3)
        if function is validity.krzanowski_lai:
            return function(x, labels % 2, labels, labels + (x[:, 0] * labels > 1), n_clusters=3)
        return (
            function(x, labels, n_clusters=3) if "validity" in function.__module__ else function(x)
        )

    x, own = tables[1], labels[1]
    with jax.enable_x64():
        assert_allclose(jax.jit(jax.vmap(call))(tables, labels)[1], call(x, own), rtol=1e-7)
        if DECLARED[function].grad:
            step, loss = rng.normal(size=x.shape) / 1e7, lambda x, labels: call(x, labels).sum()
            change = np.sum(jax.jit(jax.grad(loss))(x, own) * step)
            assert_allclose(change, (loss(x + step, own) - loss(x - step, own)) / 2, rtol=1e-5)
    check_kernel_runs(function, lambda: call(x, own), monkeypatch)


def check_kernel_runs(function, call, monkeypatch):
    if kernel := DECLARED[function].kernel:
        calls, run = [], kernel._implementations["numpy", True]
        monkeypatch.setitem(
            kernel._implementations, ("numpy", True), lambda *a: calls.append(a) or run(*a)
        )
        call()
        assert calls


@pytest.mark.parametrize("function", OF_SAMPLES | OF_SERIES)
def test_functions_of_samples(function, monkeypatch):
    call, rng = (OF_SAMPLES | OF_SERIES)[function], np.random.default_rng(0)
    if call in samples.CASES:
        batches = [x.T for x in call.data(12, 3)]
    else:
        batches = rng.random((2, 3, 100)) if function in OF_SERIES else rng.normal(size=(2, 3, 12))
    x, *others = (batch[2] for batch in batches)
    with jax.enable_x64():
        mapped = jax.tree.leaves(jax.jit(jax.vmap(call))(*batches))
        assert_allclose(
            [field[2] for field in mapped], jax.tree.leaves(call(x, *others)), rtol=1e-9
        )
        if DECLARED[function].grad:
            step, loss = (
                rng.normal(size=x.shape) / 1e6,
                lambda *v: sum(map(jnp.sum, jax.tree.leaves(call(*v)))),
            )
            change = np.sum(jax.jit(jax.grad(loss))(x, *others) * step)
            assert_allclose(
                change, (loss(x + step, *others) - loss(x - step, *others)) / 2, rtol=1e-5
            )
    check_kernel_runs(function, lambda: call(x, *others), monkeypatch)


@pytest.mark.parametrize("function", OF_POINTS)
def test_functions_of_points(function):
    rng = np.random.default_rng(0)
    batches = np.round(rng.normal(size=(OF_POINTS[function], 3, 20, 2)), 1)
    x, *others = batches[:, 2]
    with jax.enable_x64():
        assert_allclose(jax.jit(jax.vmap(function))(*batches)[2], function(x, *others))
        lowered = jax.jit(function).trace(x, *others).lower(lowering_platforms=("cpu",)).as_text()
        assert ("@arrstats_" in lowered) == (
            DECLARED[function].kernel in PLANNERS and bridge_is_tested()
        )
        if DECLARED[function].grad:
            x, step = x + rng.normal(size=x.shape) / 100, rng.normal(size=x.shape) / 1e7
            _, change = jax.jvp(lambda x: function(x, *map(jnp.asarray, others)), [x], [step])
            difference = function(x + step, *others) - function(x - step, *others)
            assert_allclose(change, difference / 2, atol=1e-12)


def test_summaries_under_vmap():
    def build(x):
        summary = cluster.insert(cluster.empty_summary(x, 4), x)
        return cluster.merge(summary, cluster.fade(summary, 0.5)).centers

    tables = np.random.default_rng(0).normal(size=(2, 30, 2))
    with jax.enable_x64():
        assert_allclose(jax.jit(jax.vmap(build))(tables)[1], build(tables[1]))


@pytest.mark.parametrize("function", [f for f in OF_CLUSTER if not DECLARED[f].jit])
def test_what_cannot_be_traced_says_so(function):
    others = {cluster.gap_statistic: 0, cluster.estimate_threshold: 0, cluster.mixture_w2: 5}
    with pytest.raises(TypeError, match="cannot be traced"):
        jax.jit(lambda x: function(x, *[2] * others.get(function, 1)))(np.arange(4.0)[:, None])


def test_policies_cannot_be_traced():
    with pytest.raises(TypeError, match="cannot be traced"):
        jax.jit(sequential.compare_policies)(np.ones((3, 2)))


def support(case):
    return DECLARED[getattr(sliding, case.name)]


@pytest.mark.parametrize("case", CASES, ids=name_of)
def test_declared_kernels_exist_and_run(case, monkeypatch):
    used = set()
    for primitive in PLANNERS:

        def spy(*_, primitive=primitive):
            used.add(primitive)
            return NotImplemented

        monkeypatch.setitem(primitive._implementations, ("numpy", True), spy)
    case(*case.data(20), 5)
    assert used == {support(case).kernel}


@pytest.mark.parametrize("case", [c for c in CASES if support(c).jit], ids=name_of)
def test_jit_and_vmap(case):
    series = case.data((3, 30), gaps=0.03)
    with jax.enable_x64():
        result = jax.jit(jax.vmap(lambda *rows: case(*rows, 6)))(*series)
    assert_allclose(result[2], case.expected([x[2] for x in series], 6), atol=1e-12)


@pytest.mark.parametrize("case", [c for c in CASES if support(c).grad], ids=name_of)
def test_gradients_match_differences_and_ignore_gaps(case):
    rng = np.random.default_rng(0)
    x, *others = case.data(30)
    x += rng.uniform(size=30) / 100  # no ties, at which order statistics have a kink
    x[12] = np.nan
    weights, direction = rng.normal(size=(2, 30))

    def loss(xp, x):
        return xp.nansum(weights * case(x, *map(xp.asarray, others), 6, min_count=4))

    with jax.enable_x64():
        gradient = np.asarray(jax.grad(lambda x: loss(jnp, x))(jnp.asarray(x)))
    difference = (loss(np, x + 1e-6 * direction) - loss(np, x - 1e-6 * direction)) / 2e-6
    assert gradient[12] == 0
    assert gradient @ direction == pytest.approx(difference, rel=1e-6)


@pytest.mark.parametrize("name", ["std", "skew", "zscore", "median"])
def test_gradients_in_32_bits_are_finite_beside_constant_windows(name):
    x = jnp.asarray([2, 2, 2, 2, 2, 0, 0, 0, 0, 1, 5, 3, 4], jnp.float32)
    gradient = jax.grad(lambda x: jnp.nansum(getattr(sliding, name)(x, 4)))(x)
    assert jnp.isfinite(gradient).all() and gradient.any()
