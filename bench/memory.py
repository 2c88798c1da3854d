"""The memory that CPU kernels need beyond their input and result."""

import tracemalloc

import numpy as np

from bench.report import Row
from bench.sliding_cases import Case

FUNCTIONS = "mean", "pearson", "median", "mad_outliers", "kendall", "dominant_frequencies"


def run(pattern, seed):
    for case in (Case(name, (4_000_000,), "C", 1001, "float64") for name in FUNCTIONS):
        if pattern.search(f"memory {case}"):
            series, function = case.series(np, seed), case.bound()
            function(*series)
            tracemalloc.start()  # it sees numba's allocations too
            size = function(*series).nbytes
            extra = tracemalloc.get_traced_memory()[1] - size
            tracemalloc.stop()
            yield Row(f"memory {case}", "memory", extra, "one series", size, size / 10, unit="B")
