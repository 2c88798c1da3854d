"""The kernels over pairs, groups and samples agree with their references, whatever the shapes."""

import jax
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import arrstats
from arrstats._primitives._groups import first_copies
from arrstats._primitives._spanning_tree import spanning_tree
from tests.backends import reductions, samples

SIZES = st.sampled_from([1, 2, 9, 33, 130, 700])
FEATURES = st.sampled_from([1, 2, 7, 9, 53])
COUNTS = st.sampled_from([1, 3, 40, 5000])
with_bounds_checked = pytest.mark.thorough  # `test_kernels.py` always runs these that way
each_kind = pytest.mark.parametrize("kind", reductions.KINDS, ids=lambda kind: kind[0])


def directly(primitive, *arguments):
    return primitive(*arguments)


def on_cupy(primitive, arrays, *static):
    import cupy

    return jax.tree.map(cupy.asnumpy, primitive(tuple(map(cupy.asarray, arrays)), *static))


@with_bounds_checked
@each_kind
@settings(max_examples=15)
@given(n=SIZES, p=FEATURES, count=st.sampled_from([1, 3, 40]))
@example(n=1500, p=14, count=4)
@example(n=1100, p=130, count=4)
def test_cpu_kernels_of_pairs(kind, n, p, count):
    if kind[0] == "euclidean" or n * p < 30_000:
        reductions.check_pairs(directly, n, p, count, *kind)


@with_bounds_checked
@pytest.mark.parametrize("dtype", [np.float32])
@settings(max_examples=20)
@given(n=SIZES, p=FEATURES, count=COUNTS)
@example(n=500_000, p=2, count=3)
def test_cpu_kernels_of_groups(dtype, n, p, count):
    reductions.check_groups(directly, n, p, count, dtype)


@with_bounds_checked
@pytest.mark.parametrize("dtype", [np.float32])
@settings(max_examples=15)
@given(n=SIZES, p=FEATURES)
def test_cpu_kernels_of_copies_and_trees(dtype, n, p):
    x = np.round(np.random.default_rng(n).normal(size=(n, p))).astype(dtype)  # zeros of both signs
    x[n // 2 + 1 :: 5] = np.nan
    cores = np.where(np.isnan(x[:, 0]), np.nan, np.arange(n) % 3 * 0.5)

    def results():
        depths = arrstats.outliers.isolation_forest(x, n_trees=12, max_samples=100)
        return first_copies((x,)), *spanning_tree((x, cores), reductions.WIDE), depths

    with arrstats.config(kernels=False):
        desired = results()
    for actual, expected in zip(results(), desired, strict=True):
        assert_allclose(actual, expected, rtol=1e-6)


@with_bounds_checked
@pytest.mark.parametrize("dtype", [np.float32])
@settings(max_examples=15)
@given(n=SIZES, p=FEATURES, count=st.sampled_from([1, 3, 40, 700]))
@example(n=9000, p=53, count=3000)
def test_cpu_kernels_of_clustering(dtype, n, p, count):
    reductions.check(directly, reductions.cluster_calls(n, p, count, dtype))
    reductions.check(directly, reductions.mixture_calls(n, p, dtype))


@with_bounds_checked
@pytest.mark.parametrize("dtype", [np.float32])
@settings(max_examples=15)
@given(shape=st.tuples(st.sampled_from([1, 3]), SIZES, st.sampled_from([1, 2, 35])))
@example(shape=(1, 300_000, 1))
def test_cpu_kernels_of_samples(dtype, shape):
    reductions.check(directly, samples.shared_calls(shape, dtype))
    reductions.check(directly, samples.cpu_calls(shape, dtype))


@with_bounds_checked
@pytest.mark.parametrize("dtype", [np.float32])
@settings(max_examples=15)
@given(rows=st.sampled_from([1, 3]), n=SIZES)
def test_cpu_kernels_of_series(dtype, rows, n):
    reductions.check(directly, samples.series_calls(rows, n))


@pytest.mark.gpu
@each_kind
@settings(max_examples=25)
@given(n=SIZES, p=FEATURES, count=COUNTS)
def test_cuda_kernels(kind, n, p, count):
    reductions.check_pairs(on_cupy, n, p, min(count, 40), *kind)
    reductions.check_groups(on_cupy, 300 * n, p, count, kind[1])
    reductions.check(on_cupy, samples.shared_calls((2, 30 * n, p), kind[1]))
    reductions.check(on_cupy, reductions.cluster_calls(9 * n, p, count, kind[1]))


@pytest.mark.parametrize("p", [3, 53])
def test_threads_do_not_change_results(p):
    calls = [*reductions.pair_calls(3000, p, 4, *reductions.KINDS[0])]
    calls += samples.shared_calls((1, 100_000, p), np.float32)
    for primitive, *arguments in [*calls, *reductions.group_calls(100_000, p, 4, np.float32)]:
        with arrstats.config(threads=1):
            alone = primitive(*arguments)
        assert_array_equal(primitive(*arguments), alone)
