"""Import and first calls, each in a fresh process."""

import os
import subprocess
import sys
import tempfile

from bench.report import Row

FIRST_CALLS = "mean(x, 30)", "kurtosis(x, 3000)", "median(x, 30)", "mad_outliers(x, 3000)"
LIMITS = {"import": 0.3, "cold": 5, "cached": 1.5}
PROGRAM = """
from time import perf_counter
start = perf_counter()
import numpy as np, arrstats
arrstats.sliding
x = np.arange(10_000.0)
imported = perf_counter()
arrstats.sliding.{}
print(imported - start, perf_counter() - imported)
"""


def run(pattern, seed):
    for call in FIRST_CALLS:
        if pattern.search(f"start-up {call}"):
            with tempfile.TemporaryDirectory() as cache:
                (_, cold), (imported, cached) = (seconds(call, cache) for _ in range(2))
            for (name, limit), ours in zip(LIMITS.items(), (imported, cold, cached), strict=True):
                yield Row(
                    f"start-up {call} {name}", f"start-up {name}", ours, "limit", limit, limit
                )


def seconds(call, cache):
    command = [sys.executable, "-c", PROGRAM.format(call)]
    output = subprocess.check_output(command, env=os.environ | {"NUMBA_CACHE_DIR": cache})
    return tuple(map(float, output.split()))
