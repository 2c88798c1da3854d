"""Atomic updates of global memory, which kernels hold as bare pointers."""

from importlib import import_module
from typing import Any

import numba

from arrstats._core._types import Array
from arrstats_cuda._compile import cuda, inlined

_as_array: Any = (
    (lambda array, size: array)
    if numba.config.ENABLE_CUDASIM
    else import_module("numba.cuda.np.numpy_support").carray
)


@inlined
def atomic_add(target: Array, index: int, value: float) -> None:
    cuda.atomic.add(_as_array(target, index + 1), index, value)
