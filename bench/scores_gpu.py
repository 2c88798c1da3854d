"""Indices, scores, tests and clustering on a GPU, against plain CuPy and a copy."""

import functools

import cupy
import numpy as np

import arrstats
from arrstats import association, cluster, drift, inference, outliers, validity
from bench.report import Row
from bench.sliding_gpu import finish
from bench.timing import agree, best_time

_PASSES = 4  # over the input: two for the labels' range and count, two for the moments


def blobs(n, p, seed, dtype="float32", k=8):
    rng = cupy.random.default_rng(seed)
    labels = rng.integers(k, size=n, dtype=np.int32)
    return (rng.standard_normal((n, p)) + 2 * rng.standard_normal((k, p))[labels]).astype(
        dtype
    ), labels


def run(pattern, seed):
    for name in "calinski_harabasz", "davies_bouldin":
        for dtype in "float32", "float64":
            if pattern.search(case := f"cupy {name} 100000000x2 {dtype}"):
                yield against_a_copy(case, getattr(validity, name), *blobs(10**8, 2, seed, dtype))
    cases = [(validity.calinski_harabasz, 10**7, 2), (validity.calinski_harabasz, 10**6, 64)]
    for function in validity.silhouette, validity.dunn, validity.c_index, outliers.lof:
        cases += [(function, 20_000, p) for p in (2, 32, 512)]
    for function, n, p in cases:
        if pattern.search(case := f"cupy {function.__name__} {n}x{p}"):
            inputs = blobs(n, p, seed)[: 1 if function is outliers.lof else 2]
            yield against_the_reference(case, function, inputs)
    if pattern.search(case := "cupy adjusted_rand 100000000"):
        inputs = [blobs(10**8, 1, seed + side)[1] for side in range(2)]
        yield against_the_reference(case, validity.adjusted_rand, inputs)
    for function in inference.ttest, inference.mann_whitney, inference.ks, association.pearson:
        for n, p in (10**7, 1), (100, 100_000):
            if pattern.search(case := f"cupy {function.__name__} {n}x{p}"):
                inputs = [blobs(n, p, seed + side, k=1)[0] for side in range(2)]
                pvalues = functools.wraps(function)(lambda *v, test=function: test(*v).pvalue)
                yield against_the_reference(case, pvalues, inputs)
    if pattern.search(case := "cupy time_since_change 1000000"):
        yield against_the_reference(case, drift.time_since_change, [blobs(10**6, 1, seed)[0], 30])
    for method in "kmeans", "gmm":
        if pattern.search(case := f"cupy cluster {method} 10000000x16"):
            yield clustering(case, method, *blobs(10**7, 16, seed))
    cupy.get_default_memory_pool().free_all_blocks()


def against_a_copy(case, function, x, labels):
    """A copy reads and writes, so it takes as long as two passes."""
    ours = best_time(lambda: finish(function(x, labels)))
    copy = best_time(lambda: finish((x.copy(), labels.copy())))
    return Row(case, "copy bandwidth, centroid indices", ours, "copy", copy, _PASSES * copy)


def against_the_reference(case, function, inputs):
    def reference():
        with arrstats.config(kernels=False):
            return finish(function(*inputs))

    ours, theirs = best_time(lambda: finish(function(*inputs))), best_time(reference)
    same = agree(cupy.asnumpy(function(*inputs)), cupy.asnumpy(reference()))
    return Row(case, f"cupy {function.__name__}", ours, "reference", theirs, theirs / 2, same)


def clustering(case, method, x, labels):
    """There is no peer on a GPU. The target is a quarter of a second."""
    ours = best_time(lambda: finish(cluster.fit_predict(x, 8, method=method)), 1)
    found = validity.adjusted_rand(labels, cluster.fit_predict(x, 8, method=method))
    return Row(case, "cupy clustering", ours, "the target", 0.25, 0.25, bool(found > 0.99))
