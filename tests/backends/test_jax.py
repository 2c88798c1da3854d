"""The bridge from XLA to the CPU kernels, and when it steps aside."""

import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.sharding import NamedSharding, PartitionSpec
from numpy.testing import assert_allclose, assert_array_equal

import arrstats
from arrstats import sliding
from arrstats_jax import _kernels
from arrstats_numba._launch import Plan, prepare

pytestmark = pytest.mark.skipif(not _kernels.bridge_is_tested(), reason="the bridge is off here")

X = np.random.default_rng(0).normal(size=(200, 4)).astype(np.float32)
LAYOUT = {
    "FRAME_EXTENSION": "offsetof(XLA_FFI_CallFrame, extension_start)",
    "FRAME_API": "offsetof(XLA_FFI_CallFrame, api)",
    "FRAME_CONTEXT": "offsetof(XLA_FFI_CallFrame, ctx)",
    "FRAME_OPERANDS": "offsetof(XLA_FFI_CallFrame, args.args)",
    "FRAME_RESULTS": "offsetof(XLA_FFI_CallFrame, rets.rets)",
    "BUFFER_DATA": "offsetof(XLA_FFI_Buffer, data)",
    "BUFFER_DIMS": "offsetof(XLA_FFI_Buffer, dims)",
    "EXTENSION_TYPE": "offsetof(XLA_FFI_Metadata_Extension, extension_base.type)",
    "EXTENSION_METADATA": "offsetof(XLA_FFI_Metadata_Extension, metadata)",
    "METADATA_VERSION": "offsetof(XLA_FFI_Metadata, api_version.major_version)",
    "API_CREATE_ERROR": "offsetof(XLA_FFI_Api, XLA_FFI_Error_Create)",
    "API_SCHEDULE": "offsetof(XLA_FFI_Api, XLA_FFI_ThreadPool_Schedule)",
    "ERROR_ARGS_SIZE": "sizeof(XLA_FFI_Error_Create_Args)",
    "SCHEDULE_ARGS_SIZE": "sizeof(XLA_FFI_ThreadPool_Schedule_Args)",
    "METADATA_EXTENSION": "XLA_FFI_Extension_Metadata",
    "INTERNAL_ERROR": "XLA_FFI_Error_Code_INTERNAL",
}


@pytest.fixture(autouse=True)
def _on_the_cpu():
    with jax.default_device(jax.devices("cpu")[0]):
        yield


def std(x):
    return sliding.std(x, 7)


def calls_a_kernel(function, x, platform="cpu"):
    lowered = jax.jit(lambda x: function(x)).trace(x).lower(lowering_platforms=(platform,))
    return "custom_call @arrstats_" in lowered.as_text()


@pytest.mark.skipif(not shutil.which("c++"), reason="needs a compiler to read the header")
def test_offsets_match_the_header_of_jaxlib(tmp_path):
    from arrstats_jax import _bridge

    claims = [f"{fact} == {getattr(_bridge, name)}" for name, fact in LAYOUT.items()]
    claims += [
        f"XLA_FFI_API_MAJOR == 0 && XLA_FFI_API_MINOR >= {_bridge.FFI_MINOR}",
        "offsetof(XLA_FFI_Error_Create_Args, message) == 16",
        "offsetof(XLA_FFI_ThreadPool_Schedule_Args, ctx) == 16",
        "offsetof(XLA_FFI_ThreadPool_Schedule_Args, task) == 24",
    ]
    lines = ["#include <cstddef>", '#include "xla/ffi/api/c_api.h"']
    source = tmp_path / "layout.cc"
    source.write_text("\n".join(lines + [f"static_assert({claim});" for claim in claims]))
    command = ["c++", "-std=c++17", "-fsyntax-only", "-I", jax.ffi.include_dir(), source]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def stage(build, x):
    from arrstats_jax._bridge import call_kernel

    launch = prepare(lambda shapes, dtype: Plan(build, (), (), 1), ((x.shape, x.dtype),))
    return jax.jit(lambda x: call_kernel(launch, (x,), 1))(x)


def build_address_reporter():
    def report_addresses(series, out, part):
        out[0], out[1] = series[0].ctypes.data, out.ctypes.data

    return report_addresses


def build_failure():
    def fail(series, out, part):
        raise MemoryError

    return fail


def test_kernels_work_in_the_buffers_of_jax():
    with jax.enable_x64():
        x = jnp.zeros(2, np.int64)
        out = stage(build_address_reporter, x)
    assert out.tolist() == [x.unsafe_buffer_pointer(), out.unsafe_buffer_pointer()]


def test_a_failing_kernel_raises():
    with pytest.raises(jax.errors.JaxRuntimeError, match="an arrstats kernel failed"):
        stage(build_failure, jnp.zeros(2)).block_until_ready()


def test_the_kernel_runs_under_jit_and_vmap_on_a_cpu():
    assert calls_a_kernel(std, X)
    assert calls_a_kernel(jax.vmap(std, in_axes=1), X)


def test_the_reference_runs_elsewhere():
    assert not calls_a_kernel(std, X, "cuda")
    assert not calls_a_kernel(std, X, "tpu")
    assert not calls_a_kernel(jax.grad(lambda x: std(x)[-1, 0]), X)
    with arrstats.config(kernels=False):
        assert not calls_a_kernel(std, X)


def test_untested_versions_take_the_reference(monkeypatch):
    monkeypatch.setattr("jaxlib.version.__version__", "0.99.0")
    assert not calls_a_kernel(lambda x: sliding.std(x, 8), X)


def test_arrays_on_a_mesh_stay_sharded():
    mesh = jax.sharding.Mesh(jax.devices("cpu"), ["columns"])
    by_column = PartitionSpec(None, "columns")
    x = jax.device_put(X, NamedSharding(mesh, by_column))
    for function in std, jax.shard_map(std, mesh=mesh, in_specs=by_column, out_specs=by_column):
        result = jax.jit(function)(x)
        assert result.sharding.is_equivalent_to(x.sharding, 2)
        assert_allclose(result, std(X), rtol=1e-5)


@pytest.mark.parametrize("name", ["median", "mad_outliers", "skew"])
def test_references_run_under_shard_map(name):
    mesh = jax.sharding.Mesh(jax.devices("cpu"), ["columns"])
    by_column = PartitionSpec(None, "columns")

    def function(x):
        return getattr(sliding, name)(x, 7)

    result = jax.shard_map(function, mesh=mesh, in_specs=by_column, out_specs=by_column)(X)
    assert_allclose(result, function(X), atol=1e-5)


def test_nested_partial_and_empty_vmap():
    def correlate(x, y):
        return sliding.pearson(x, y, 7)

    table = jax.vmap(jax.vmap(correlate, (None, 1)), (1, None))(X, X)
    assert_allclose(table[1, 3], correlate(X[:, 1], X[:, 3]), atol=1e-6)
    assert jax.vmap(std)(jnp.zeros((0, 20))).shape == (0, 20)


def test_many_calling_threads_and_parts():
    x = np.random.default_rng(0).normal(size=400_000).astype(np.float32)
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(jax.jit(std), [jnp.asarray(x)] * 32))
    for result in results:
        assert_array_equal(result, std(x))
