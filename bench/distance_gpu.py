"""Distance matrices on a GPU, against plain CuPy."""

import itertools

import cupy

import arrstats
from arrstats.distance import pairwise
from bench.report import Row
from bench.sliding_gpu import finish
from bench.timing import agree, best_time


def run(pattern, seed):
    grid = itertools.product(["euclidean", "manhattan"], [2, 32, 512], ["float32", "float64"])
    for metric, p, dtype in grid:
        if pattern.search(name := f"cupy pairwise {metric} 4000x{p} {dtype}"):
            x, y = cupy.random.default_rng(seed).standard_normal((2, 4000, p), dtype=dtype)
            yield compare(name, metric, x, y)


def compare(name, metric, x, y):
    def reference():
        with arrstats.config(kernels=False):
            return pairwise(x, y, metric)

    def by_product():
        squares = (x * x).sum(axis=1)[:, None] + (y * y).sum(axis=1) - 2 * x @ y.T
        return cupy.sqrt(cupy.maximum(squares, 0))

    peer = by_product if metric == "euclidean" else reference
    ours, theirs = (
        best_time(lambda: finish(pairwise(x, y, metric))),
        best_time(lambda: finish(peer())),
    )
    same = agree(cupy.asnumpy(pairwise(x, y, metric)), cupy.asnumpy(peer()))
    return Row(name, f"cupy pairwise {metric}", ours, peer.__name__, theirs, theirs / 2, same)
