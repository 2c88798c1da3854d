"""The memory that CPU kernels need beyond their input and result."""

import itertools
import tracemalloc

import numpy as np

from arrstats import validity
from bench.report import Row
from bench.scores_cpu import blobs
from bench.sliding_cases import Case

FUNCTIONS = "mean", "pearson", "median", "mad_outliers", "kendall", "dominant_frequencies"


def run(pattern, seed):
    for case in (Case(name, (4_000_000,), "C", 1001, "float64") for name in FUNCTIONS):
        if pattern.search(f"memory {case}"):
            series = case.series(np, seed)
            extra, size = extra_bytes(case.bound(), series), series[0].nbytes
            yield Row(f"memory {case}", "memory", extra, "one series", size, size / 10, unit="B")
    for name, (p, k) in itertools.product(["silhouette", "dunn", "c_index"], [(2, 1000), (64, 10)]):
        if pattern.search(case := f"memory {name} 200000x{p} k={k}"):
            extra = extra_bytes(getattr(validity, name), blobs(200_000, p, k, seed))
            yield Row(case, "memory of indices", extra, "the limit", 300e6, 300e6, unit="B")


def extra_bytes(function, inputs):
    function(*(x[:20_000] for x in inputs))  # compiles
    tracemalloc.start()  # it sees numba's allocations too
    size = function(*inputs).nbytes
    extra = tracemalloc.get_traced_memory()[1] - size
    tracemalloc.stop()
    return extra
