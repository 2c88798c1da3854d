"""Kernels agree with their references, whatever the shape, window and data."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import arrstats
from tests.backends.problems import BY_NAME, REPRESENTATIVES, Problem, call, problems
from tests.processes import ROOT, python
from tests.routes import Route

NAMES = *REPRESENTATIVES, "kurtosis", "max", "zscore"
PEAK = "dominant_frequencies"  # has no CUDA kernel
CHECKED = {"NUMBA_BOUNDSCHECK": "1", "NUMBA_OPT": "1"}  # optimising less compiles sooner
each_dtype = pytest.mark.parametrize("dtype", [np.float64, np.float32])


@pytest.mark.thorough  # in part, it always runs with checks of bounds
@each_dtype
@pytest.mark.parametrize("name", [*NAMES, PEAK])
@settings(max_examples=30)
@given(data=st.data())
def test_cpu_kernels(name, dtype, data):
    data.draw(problems(name, 60_000)).check(name, dtype, call)


@pytest.mark.gpu
@each_dtype
@pytest.mark.parametrize("name", NAMES)
@settings(max_examples=80)
@given(data=st.data())
def test_cuda_kernels(name, dtype, data):
    data.draw(problems(name, 200_000)).check(name, dtype, Route("cupy", dtype).run)


def test_cpu_kernels_stay_in_bounds():
    selection = f"test_cpu_kernels and float64 and ({PEAK} or {' or '.join(REPRESENTATIVES)})"
    output = python("-m", "pytest", "-q", "--thorough", __file__, "-k", selection, **CHECKED)
    assert f"{len(REPRESENTATIVES) + 1} passed" in output


def test_kernels_of_pairs_and_groups_stay_in_bounds():
    files = ROOT / "tests/distance/test_kernels.py", ROOT / "tests/backends/test_reductions.py"
    selection = "test_cpu and (euclidean or yule or float32)"
    output = python("-m", "pytest", "-q", "--thorough", *files, "-k", selection, **CHECKED)
    assert "8 passed" in output


@pytest.mark.parametrize("name", REPRESENTATIVES)
@pytest.mark.parametrize("window", [11, 1100])
def test_threads_do_not_change_results(name, window):
    series = Problem((1, 200_000, 1), window, 1).series(name, np.float64)
    series[0] /= 3  # so that sums round
    with arrstats.config(threads=1):
        alone = BY_NAME[name](*series, window, axis=1, min_count=1)
    assert_array_equal(BY_NAME[name](*series, window, axis=1, min_count=1), alone)
