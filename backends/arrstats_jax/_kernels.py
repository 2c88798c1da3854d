"""Use the CPU kernels for JAX arrays where that is possible, and the reference elsewhere."""

import functools
import platform
import sys
from typing import Any

import jax
import jaxlib.version

from arrstats._core._dispatch import Primitive
from arrstats._core._types import Array, Arrays
from arrstats_numba._launch import BATCHED, PLANNERS, prepare
from arrstats_numba._pool import thread_limit

# The bridge reads XLA's structs by offset, so an unknown layout could crash rather than raise.
TESTED_VERSIONS = ((0, 10), (0, 11), (0, 12))


def bridge_is_tested() -> bool:
    version = tuple(map(int, jaxlib.version.__version__.split(".")[:2]))
    return version in TESTED_VERSIONS and (sys.platform, platform.machine()) == ("linux", "x86_64")


def route() -> str:
    if not bridge_is_tested():
        return "the array-API reference, as the kernel bridge is untested on this version or system"
    return (
        "numba kernels on a CPU; the array-API reference for derivatives, meshes and other "
        f"platforms (the default platform is {jax.default_backend()})"
    )


def _accelerated(primitive: Primitive, arrays: Arrays, *static: Any) -> Array:
    if not bridge_is_tested() or any(_is_on_mesh(array) for array in arrays):
        return NotImplemented
    threads = thread_limit()

    def reference(*arrays: Array) -> Array:
        return primitive.reference(arrays, *static)

    @jax.custom_batching.custom_vmap
    def kernel(*arrays: Array) -> Array:
        from arrstats_jax._bridge import call_kernel  # compiles on import

        launch = prepare(PLANNERS[primitive], tuple((x.shape, x.dtype) for x in arrays), *static)
        return call_kernel(launch, arrays, threads)

    @kernel.def_vmap
    def over_batch(size: int, batched: list[bool], *arrays: Array) -> tuple[Any, Any]:
        pairs = zip(arrays, batched, strict=True)
        full = [x if mapped else jax.lax.broadcast(x, (size,)) for x, mapped in pairs]
        if size == 0:
            result = jax.vmap(reference)(*full)
        elif primitive in BATCHED:
            result = kernel(*(jax.lax.collapse(x, 0, 2) for x in full))
            result = result.reshape(size, -1, *result.shape[1:])
        else:
            result = jax.lax.map(lambda arrays: kernel(*arrays), full)
        return result, jax.tree.map(lambda _: True, result)

    @jax.custom_jvp
    def function(*arrays: Array) -> Array:
        return jax.lax.platform_dependent(*arrays, cpu=kernel, default=reference)

    function.defjvp(functools.partial(jax.jvp, reference))
    return function(*arrays)


def _is_on_mesh(array: Array) -> bool:
    return not jax.typeof(array).sharding.mesh.empty


for _primitive in PLANNERS:
    _primitive.register("jax")(functools.partial(_accelerated, _primitive))
