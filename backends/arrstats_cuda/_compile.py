"""The one import of numba.cuda, and how kernels are compiled."""

import functools
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba import cuda

from arrstats._primitives._formulas import FORMULAS, digest_of
from arrstats_numba._compile import cached, name_for_cache

__all__ = ["compile_kernel", "cuda", "inlined", "register_formulas", "type_of"]


_MOST_REGISTERS = 128  # with more, a block of 512 threads could not start
_OWN_DIGEST = digest_of(*Path(__file__).parent.glob("*.py"))
_known_formulas: set[Callable[..., Any]] = set()

if not numba.config.ENABLE_CUDASIM and not hasattr(np, "row_stack"):
    # numba-cuda 0.30 reads this name once, and NumPy 2.5 dropped it.
    vars(np)["row_stack"] = lambda arrays: np.vstack(arrays)
    try:
        import_module("numba.cuda.np.arrayobj")
    finally:
        del vars(np)["row_stack"]


def inlined[F: Callable[..., Any]](function: F) -> F:
    """Let kernels call this function."""
    if numba.config.ENABLE_CUDASIM:
        return function
    return import_module("numba.cuda.extending").register_jitable(forceinline=True)(function)


def register_formulas() -> None:
    for formula in FORMULAS:
        if formula not in _known_formulas:
            _known_formulas.add(inlined(formula))


def type_of(argument: Any) -> Any:
    """Arrays are passed as bare pointers, which makes both launches and indexing cheaper."""
    if isinstance(argument, int | float):
        return cuda.int64 if isinstance(argument, int) else cuda.float64
    if isinstance(argument, tuple):
        return cuda.types.Tuple(tuple(map(type_of, argument)))
    return cuda.types.CPointer(getattr(cuda, argument.dtype.name))


def compile_kernel(function: Callable[..., None], signature: tuple[Any, ...]) -> tuple[bytes, str]:
    """The machine code and name of a kernel for the current device, through the disk cache."""
    register_formulas()
    name_for_cache(function, _OWN_DIGEST, signature)
    jit = functools.partial(cuda.jit, signature, max_registers=_MOST_REGISTERS)
    (kernel,) = cached(lambda cache: jit(cache=cache)(function)).overloads.values()
    return bytes(kernel.library.get_cubin().code), kernel.entry_name
