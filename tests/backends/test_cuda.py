"""The CUDA backend, with and without a GPU."""

import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from arrstats import density, distance, sliding
from arrstats._primitives._formulas._kernels import KERNELS
from arrstats._primitives._window_reduce import window_reduce
from arrstats_cuda import _registry
from tests.backends import reductions, samples
from tests.backends.problems import BY_NAME, REPRESENTATIVES
from tests.distance.oracles import METRICS, rows
from tests.processes import python, script

needs_numba_cuda = pytest.mark.skipif("sys.platform != 'linux'")


@needs_numba_cuda
@pytest.mark.parametrize("name", [*REPRESENTATIVES, "distances", "reductions", "samples"])
def test_on_the_simulator(name):
    assert python("-m", "tests.backends.simulate", name, NUMBA_ENABLE_CUDASIM="1") == "agrees"


@needs_numba_cuda
@pytest.mark.parametrize("name", sorted(BY_NAME.keys() - {"dominant_frequencies"}))
def test_compiles_for_sm_90(name):
    from tests.backends.gpu_stand_ins import Compiler, running_on

    calls = [(np.float32, 1, 300)]
    if name in REPRESENTATIVES:
        calls += [(np.float64, 9, 5), (np.float64, 1, 5000)]
    gpu = Compiler()
    with running_on(gpu):
        for dtype, columns, window in calls:
            BY_NAME[name](
                *(np.zeros((6000, columns), dtype) for _ in BY_NAME[name].data(1)), window
            )
    assert len(gpu.ptx) >= len(calls)
    assert all(".target sm_90" in ptx and ".entry" in ptx for ptx in gpu.ptx)


@needs_numba_cuda
@pytest.mark.parametrize("metric", METRICS)
def test_distances_compile_for_sm_90(metric):
    from tests.backends.gpu_stand_ins import Compiler, running_on

    gpu, x = Compiler(), rows(metric, (20, 3)).astype(np.float32)
    with running_on(gpu):
        distance.pairwise(x, metric=metric)
        distance.paired(x, x, metric)
    assert len(gpu.ptx) >= 2 and all(".target sm_90" in ptx for ptx in gpu.ptx)


@needs_numba_cuda
@pytest.mark.parametrize("kernel", KERNELS)
def test_kernel_weights_compile_for_sm_90(kernel):
    from tests.backends.gpu_stand_ins import Compiler, running_on

    gpu = Compiler()
    with running_on(gpu):
        density.kernel_weights(rows("", (20, 3)), kernel=kernel)
    assert [".target sm_90" in ptx for ptx in gpu.ptx] == [True]


@needs_numba_cuda
def test_reductions_compile_for_sm_90():
    from tests.backends.gpu_stand_ins import Compiler, running_on

    gpu = Compiler()
    with running_on(gpu):
        calls = [*reductions.pair_calls(40, 3, 3, *reductions.KINDS[0])]
        for p, count in (2, 3), (9, 40), (2, 20_000):
            calls += reductions.group_calls(40, p, count, np.float32)
        calls += reductions.cluster_calls(40, 3, 5, np.float32)
        calls += samples.shared_calls((2, 70, 1), np.float32)
        for primitive, *arguments in calls:
            primitive(*arguments)
    assert len(gpu.ptx) >= len(calls) and all(".target sm_90" in ptx for ptx in gpu.ptx)


def test_warns_once_and_leaves_the_call_to_the_reference(monkeypatch):
    monkeypatch.setattr(_registry, "_problem", lambda: "no toolkit")
    _registry._gpu_module.cache_clear()
    with warnings.catch_warnings(record=True, action="always") as caught:
        results = [_registry._run(window_reduce, ()) for _ in range(2)]
    _registry._gpu_module.cache_clear()
    assert results == [NotImplemented] * 2
    assert len(caught) == 1
    assert "numba.cuda cannot be used (no toolkit)" in str(caught[0].message)


@pytest.mark.gpu
def test_cupy_works_without_numba_cuda():
    source = """
        import sys, warnings, cupy
        from arrstats import density, distance, sliding
        sys.modules["numba.cuda"] = None
        with warnings.catch_warnings(record=True, action="always") as caught:
            results = [sliding.sum(cupy.arange(4.0), 2)[-1].item() for _ in range(2)]
        print(results, sum("numba.cuda cannot" in str(w.message) for w in caught))
    """
    assert script(source) == "[5.0, 5.0] 1"


@pytest.mark.gpu
@pytest.mark.parametrize("name", sorted(BY_NAME.keys() - {"dominant_frequencies"}))
def test_no_kernel_falls_back(name, monkeypatch):
    import cupy

    for primitive in _registry.LAUNCHERS:
        monkeypatch.setattr(primitive, "reference", lambda *_: pytest.fail("the reference ran"))
    series = [cupy.asarray(x) for x in BY_NAME[name].data(6000)]
    for window in 5, 300, 5000:
        assert not cupy.isnan(BY_NAME[name](*series, window)[window:]).all()


@pytest.mark.gpu
def test_kernels_run_on_the_current_stream():
    import cupy

    x = cupy.zeros(100_000)
    sliding.sum(x, 3)  # compiling would give the stream time to finish
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True):
        busy = cupy.ones((4000, 4000))
        for _ in range(20):
            busy = busy @ busy / 4000
        x += busy[0, 0]
        assert_array_equal(sliding.sum(x, 3).get()[2:], 3)


@pytest.mark.gpu
def test_strided_and_column_major_arrays():
    import cupy

    x = np.random.default_rng(0).normal(size=(500, 12))
    for view in (lambda a: a[::-2, 1::3]), (lambda a: a.copy(order="F")):
        assert_allclose(sliding.std(view(cupy.asarray(x)), 9).get(), sliding.std(view(x), 9))


@pytest.mark.gpu
@pytest.mark.parametrize(("function", "window"), [(sliding.max, 3000), (sliding.median, 301)])
def test_more_samples_than_int32_can_count(function, window):
    import cupy

    x = cupy.zeros(2**31 + 10_000, np.float32)
    tail = np.random.default_rng(0).normal(size=20_000).astype(np.float32)
    x[-len(tail) :] = cupy.asarray(tail)
    assert_array_equal(function(x, window)[-15_000:].get(), function(tail, window)[-15_000:])
    del x
    cupy.get_default_memory_pool().free_all_blocks()
