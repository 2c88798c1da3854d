"""SciPy's special functions: as they are for a few values, and else as kernels."""

import functools
from collections.abc import Callable
from importlib import import_module
from typing import Any

from arrstats._core._dispatch import Primitive
from arrstats._core._types import Array, Arrays, DType, Shape
from arrstats._primitives._special import (
    chi2_tails,
    elementwise,
    f_tails,
    normal_quantile,
    normal_tail,
)
from arrstats_numba._boxes import cut_rows, rows_of
from arrstats_numba._launch import Plan, cpu_kernel
from arrstats_numba._native import special_function

_NAMES = {chi2_tails: "chdtrc", f_tails: "fdtrc"}  # these take the statistic last
_FEW = 1000


@functools.cache
def _scipy() -> Any:
    return import_module("scipy.special")  # takes a quarter of a second


normal_tail.register("numpy", always=True)(lambda arrays: _scipy().ndtr(-arrays[0]))
normal_quantile.register("numpy", always=True)(lambda arrays: _scipy().ndtri(arrays[0]))


@elementwise.register("numpy")
def _directly(arrays: Arrays, function: Primitive) -> Array:
    if arrays[0].size > _FEW:
        return NotImplemented
    return getattr(_scipy(), _NAMES[function])(*arrays[1:], arrays[0])


def plan(name: str, shapes: tuple[Shape, ...], dtype: DType) -> Plan:
    length, parts = cut_rows(shapes[0][0], 150)
    return Plan(build, (name, len(shapes)), (length,), parts)


for _primitive, _name in _NAMES.items():
    cpu_kernel(_primitive)(functools.partial(plan, _name))


def build(name: str, arguments: int) -> Callable[..., None]:
    function = special_function(name, arguments)

    def of_two(vectors: Arrays, length: int, out: Array, part: int) -> None:
        for i in rows_of(len(out), length, part):
            out[i] = function(vectors[1][i], vectors[0][i], 0)

    def of_three(vectors: Arrays, length: int, out: Array, part: int) -> None:
        for i in rows_of(len(out), length, part):
            out[i] = function(vectors[1][i], vectors[2][i], vectors[0][i], 0)

    return of_two if arguments == 2 else of_three
