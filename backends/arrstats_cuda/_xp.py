"""The namespace that formulas get inside CUDA kernels."""

from math import ceil, exp, floor, isnan, sqrt
from math import fabs as abs
from typing import Any

from numpy import int32

from arrstats_cuda._compile import inlined

__all__ = [
    "abs",
    "any",
    "astype",
    "ceil",
    "exp",
    "floor",
    "int32",
    "isnan",
    "ones_like",
    "sqrt",
    "where",
]


@inlined
def where(condition: bool, a: Any, b: Any) -> Any:
    return a if condition else b


@inlined
def any(condition: bool) -> bool:
    return condition


@inlined
def ones_like(x: float) -> float:
    return 1.0


@inlined
def astype(x: Any, dtype: Any) -> Any:
    return dtype(x)
