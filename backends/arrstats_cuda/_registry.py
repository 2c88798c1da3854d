"""Use the CUDA kernels for CuPy arrays, or else warn once and leave them to the reference."""

import functools
import warnings
from importlib import import_module
from typing import Any

from arrstats._core._dispatch import Primitive
from arrstats._core._types import Array, Arrays
from arrstats._primitives._distances import distance_matrix, paired_distances
from arrstats._primitives._groups import count_codes, group_moments
from arrstats._primitives._lags import first_difference
from arrstats._primitives._lattice import lattice_tail
from arrstats._primitives._pair_reductions import distance_histograms, group_distances, nearest
from arrstats._primitives._pooling import pool_rows
from arrstats._primitives._routing import route_rows
from arrstats._primitives._sample_moments import sample_correlation, sample_moments
from arrstats._primitives._sorting import search_rows
from arrstats._primitives._window_order import window_order
from arrstats._primitives._window_outliers import window_outliers
from arrstats._primitives._window_ranks import window_kendall, window_spearman
from arrstats._primitives._window_reduce import window_reduce

# The module of each primitive's launcher, which has the primitive's name and is called as
# ``launcher(gpu, arrays, *static)``. These modules need numba.cuda, so they load late.
LAUNCHERS = {
    distance_matrix: "_distances",
    paired_distances: "_distances",
    group_distances: "_pair_reductions",
    distance_histograms: "_pair_reductions",
    nearest: "_pair_reductions",
    count_codes: "_groups",
    group_moments: "_groups",
    pool_rows: "_groups",
    route_rows: "_routing",
    sample_moments: "_samples",
    sample_correlation: "_samples",
    search_rows: "_samples",
    lattice_tail: "_walks",
    first_difference: "_walks",
    window_reduce: "_window_reduce",
    window_order: "_window_order",
    window_outliers: "_window_order",
    window_spearman: "_window_ranks",
    window_kendall: "_window_ranks",
}


@functools.cache
def launcher(primitive: Primitive) -> Any:
    return getattr(import_module(f"arrstats_cuda.{LAUNCHERS[primitive]}"), primitive.name)


def route() -> str:
    if problem := _problem():
        return f"the array-API reference, as numba.cuda cannot be used ({problem})"
    return "numba.cuda kernels on CuPy's current stream"


@functools.cache
def _problem() -> str | None:
    try:
        import_module("arrstats_cuda._gpu").check()
    except Exception as error:  # a broken toolkit or driver raises errors of many types
        return f"{type(error).__name__}: {error}"
    return None


@functools.cache
def _gpu_module() -> Any:
    if problem := _problem():
        warnings.warn(
            f"numba.cuda cannot be used ({problem}), so CuPy arrays take the slower array-API "
            "reference. Install arrstats[cuda12] or arrstats[cuda13], to match the driver.",
            RuntimeWarning,
            stacklevel=2,
        )
        return None
    return import_module("arrstats_cuda._gpu")


def _run(primitive: Primitive, arrays: Arrays, *static: Any) -> Array:
    module = _gpu_module()
    return NotImplemented if module is None else module.run(launcher(primitive), arrays, *static)


for _primitive in LAUNCHERS:
    _primitive.register("cupy")(functools.partial(_run, _primitive))
