"""How a primitive becomes kernel calls.

A kernel is called as ``kernel(arrays, *scalars, out, part)``. The arrays are C-contiguous, `out`
arrives uninitialised, and each call writes one part of it without the GIL. A plan picks the
kernel and its scalars from shapes alone, so NumPy and JAX share it, and threads cannot change
a result.
"""

import functools
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, TypeAlias

import numba
import numpy as np

from arrstats._core._dispatch import Primitive
from arrstats._core._types import Array, Arrays, DType, Shape
from arrstats_numba._compile import compile_kernel
from arrstats_numba._pool import run_parts


class Plan(NamedTuple):
    """``build(*variant)`` returns the kernel. Scalars are ints, floats and tuples of them."""

    build: Callable[..., Callable[..., None]]
    variant: tuple[Hashable, ...]
    scalars: tuple[Any, ...]
    parts: int
    result: tuple[Shape, DType] | None = None
    """The result's shape and dtype, unless they are those of the first array."""


class Launch(NamedTuple):
    compiled: Any
    scalars: tuple[Any, ...]
    parts: int
    shape: Shape
    dtype: DType


Planner: TypeAlias = Callable[..., Plan]
PLANNERS: dict[Primitive, Planner] = {}


def cpu_kernel(primitive: Primitive) -> Callable[[Planner], Planner]:
    """Register ``planner(shapes, dtype, *static)`` for a primitive.

    The primitive's arrays must share one dtype. They and its result must have one number of
    axes, of which the first is a batch: `vmap` extends it.
    """

    def register(planner: Planner) -> Planner:
        PLANNERS[primitive] = planner
        primitive.register("numpy")(functools.partial(_run, planner))
        return planner

    return register


@functools.lru_cache(maxsize=4096)
def prepare(planner: Planner, shapes: tuple[Shape, ...], dtype: DType, *static: Any) -> Launch:
    build, variant, scalars, parts, result = planner(shapes, dtype, *static)
    shape, result_dtype = result or (shapes[0], dtype)
    out = numba.types.Array(numba.from_dtype(result_dtype), len(shape), "C")
    # Writable arrays pass as read-only ones, so one signature serves both.
    arrays = numba.types.UniTuple(out.copy(numba.from_dtype(dtype), readonly=True), len(shapes))
    signature = arrays, *map(numba.typeof, scalars), out, numba.int64
    return Launch(_compiled(build, variant, signature), scalars, parts, shape, result_dtype)


@functools.cache
def _compiled(build: Any, variant: tuple[Hashable, ...], signature: tuple[Any, ...]) -> Any:
    return compile_kernel(build(*variant), signature)


def _run(planner: Planner, arrays: Arrays, *static: Any) -> Array:
    shapes = tuple([x.shape for x in arrays])
    compiled, scalars, parts, shape, dtype = prepare(planner, shapes, arrays[0].dtype, *static)
    arrays = tuple(map(np.ascontiguousarray, arrays))
    out = np.empty(shape, dtype)
    if parts == 1:
        compiled.entry_point(arrays, *scalars, out, 0)
    else:
        run_parts(functools.partial(compiled.entry_point, arrays, *scalars, out), parts)
    return out
