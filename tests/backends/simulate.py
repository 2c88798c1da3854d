"""Check one function's CUDA kernels on the simulator, which has to be enabled at start-up."""

import sys
import warnings
from unittest import mock

import numpy as np
from numba.cuda.simulator import kernel

from arrstats.density import kernel_weights
from arrstats_cuda import (
    _atomics,
    _blocks,
    _distance_tiles,
    _groups,
    _pair_reductions,
    _wavelet_tiles,
    _window_order,
)
from tests.backends import reductions, samples
from tests.backends.gpu_stand_ins import Simulator, running_on
from tests.backends.problems import Problem, call
from tests.distance import test_kernels as distances


class CurrentKernel:
    """The simulator gives `cuda` its thread indices in the kernel's own module alone."""

    def __getattr__(self, name):
        return getattr(kernel._get_kernel_context(), name)


def simulated(*args, **options):
    with running_on(Simulator()), warnings.catch_warnings(action="ignore"):
        return call(*args, **options)


def check_distances():
    for kind in distances.KINDS:
        for shape in (11, 19, 3), (9, None, 18):
            distances.check(simulated, shape, *kind)
    batches = np.random.default_rng(0).normal(size=(2, 9, 3))
    np.testing.assert_allclose(simulated(kernel_weights, [batches]), kernel_weights(batches))


def check_reductions():
    for kind in reductions.KINDS:
        reductions.check_pairs(lambda f, *args: simulated(f, args), 21, 3, 3, *kind)
    reductions.check_pairs(lambda f, *args: simulated(f, args), 10, 18, 4, *reductions.KINDS[0])
    reductions.check(
        lambda f, *args: simulated(f, args), reductions.cluster_calls(40, 3, 11, np.float32)
    )
    for room in 0, 300, 50_000:  # each place for the table
        with mock.patch.object(_groups, "SHARED_BYTES", room):
            for p in 2, 5:
                reductions.check_groups(lambda f, *args: simulated(f, args), 300, p, 3, np.float32)


def check_samples():
    for shape in (1, 2100, 1), (2, 9, 3):
        reductions.check(
            lambda f, *args: simulated(f, args), samples.shared_calls(shape, np.float32)
        )


def check(name):
    n = 40 if name in ("spearman", "kendall") else 90  # whose threads meet at every step
    for problem in [
        Problem((1, n, 1), 3, 2),
        Problem((1, n + 10, 1), 37, 9, "ties"),
        Problem((1, n // 2, 3), 12, 12),
        Problem((5, 7, 1), 7, 1, "ramp"),
    ]:
        problem.check(name, np.float32, simulated)
    if name in ("mean", "pearson"):  # windows that need a core
        Problem((1, 400, 1), 230, 1, "noise").check(name, np.float64, simulated)
        Problem((2, 70, 3), 43, 20).check(name, np.float64, simulated)
    if name in ("iqr", "mad_outliers"):
        with mock.patch.multiple(_window_order, _ORDER_IN_RUNS=0, _OUTLIERS_IN_RUNS=0):
            Problem((1, 70, 2), 10, 3).check(name, np.float32, simulated)
            Problem((1, 330, 1), 200, 150, "ties").check(name, np.float64, simulated)
            with mock.patch.dict(_wavelet_tiles._SHARED_LEVELS, {8: 4}):
                Problem((2, 60, 1), 20, 1).check(name, np.float64, simulated)


if __name__ == "__main__":
    for module in _atomics, _blocks, _distance_tiles, _groups, _pair_reductions:
        module.cuda = CurrentKernel()
    others = {
        "distances": check_distances,
        "reductions": check_reductions,
        "samples": check_samples,
    }
    others[sys.argv[1]]() if sys.argv[1] in others else check(sys.argv[1])
    print("agrees")
