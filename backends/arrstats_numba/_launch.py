"""How a primitive becomes kernel calls.

A kernel is called as ``kernel(arrays, *scalars, *results, part)``. The arrays are C-contiguous,
the results arrive uninitialised, and each call writes one part of them without the GIL. A plan
picks the kernel and its scalars from shapes alone, so NumPy and JAX share it, and threads cannot
change a result.
"""

import functools
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import numba
import numpy as np

from arrstats._core._dispatch import Primitive
from arrstats._core._types import Arrays, DType, Shape
from arrstats_numba._compile import compile_kernel, inlined
from arrstats_numba._pool import run_parts

type Spec = tuple[Shape, DType]
STAGE_BITS = 32


class Plan(NamedTuple):
    """``build(*variant)`` returns the kernel. Scalars are ints, floats and tuples of them."""

    build: Callable[..., Callable[..., None]]
    variant: tuple[Hashable, ...]
    scalars: tuple[Any, ...]
    parts: int | tuple[int, ...]
    """Their number, or their number in each stage. A stage starts when the last has ended."""
    results: tuple[Spec, ...] = ()
    """By default there is one, with the shape and dtype of the first array."""
    workspace: tuple[Spec, ...] = ()
    """Arrays that follow the results, and in which stages hand over to each other."""


class Launch(NamedTuple):
    compiled: Any
    scalars: tuple[Any, ...]
    stages: tuple[int, ...]
    results: tuple[Spec, ...]
    workspace: tuple[Spec, ...]


type Planner = Callable[..., Plan]
PLANNERS: dict[Primitive, Planner] = {}
BATCHED: set[Primitive] = set()


def cpu_kernel(primitive: Primitive, *, batched: bool = True) -> Callable[[Planner], Planner]:
    """Register ``planner(shapes, dtype, *static)`` for a primitive; `dtype` is the first array's.

    `batched` says that the first axis of every array is a batch, which `vmap` can extend.
    """

    def register(planner: Planner) -> Planner:
        PLANNERS[primitive] = planner
        if batched:
            BATCHED.add(primitive)
        primitive.register("numpy")(functools.partial(_run, planner))
        return planner

    return register


@inlined
def stage_of(part: int) -> tuple[int, int]:
    """The stage that a part belongs to, and its number within that."""
    return part >> STAGE_BITS, part & ((1 << STAGE_BITS) - 1)


@functools.lru_cache(maxsize=512)
def prepare(planner: Planner, inputs: tuple[Spec, ...], *static: Any) -> Launch:
    shapes = tuple(shape for shape, _ in inputs)
    build, variant, scalars, parts, results, workspace = planner(shapes, inputs[0][1], *static)
    results = results or inputs[:1]
    # Writable arrays pass as read-only ones, so one signature serves both.
    arrays = numba.types.Tuple([_array_type(*spec, readonly=True) for spec in inputs])
    written = (_array_type(*spec, readonly=False) for spec in results + workspace)
    signature = arrays, *map(numba.typeof, scalars), *written, numba.int64
    stages = (parts,) if isinstance(parts, int) else parts
    return Launch(_compiled(build, variant, signature), scalars, stages, results, workspace)


def _array_type(shape: Shape, dtype: DType, readonly: bool) -> Any:
    return numba.types.Array(numba.from_dtype(np.dtype(dtype)), len(shape), "C", readonly=readonly)


@functools.cache
def _compiled(build: Any, variant: tuple[Hashable, ...], signature: tuple[Any, ...]) -> Any:
    return compile_kernel(build(*variant), signature)


def _run(planner: Planner, arrays: Arrays, *static: Any) -> Any:
    inputs = tuple([(x.shape, x.dtype) for x in arrays])
    compiled, scalars, stages, results, workspace = prepare(planner, inputs, *static)
    written = [np.empty(*spec) for spec in results + workspace]
    arguments = tuple(map(np.ascontiguousarray, arrays)), *scalars, *written
    for stage, parts in enumerate(stages):
        if parts == 1:
            compiled.entry_point(*arguments, stage << STAGE_BITS)
        else:
            kernel = functools.partial(compiled.entry_point, *arguments)
            run_parts(kernel, parts, first=stage << STAGE_BITS)
    return written[0] if len(results) == 1 else tuple(written[: len(results)])
