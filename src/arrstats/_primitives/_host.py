"""Work that is serial and small, as one numba function on the host."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from arrstats._core._libraries import library_of
from arrstats._core._types import Array


def on_host(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function of NumPy arrays when it is first called."""

    @functools.cache
    def compiled() -> Any:
        from arrstats_numba._compile import compile_lazily

        return compile_lazily(function)

    return lambda *arguments: compiled()(*arguments)


def to_host(x: Array) -> Array:
    if library_of(x).name == "numpy":
        return x
    if hasattr(x, "get"):  # CuPy
        return x.get()
    return np.array(x if library_of(x).name == "jax" else np.from_dlpack(x, device="cpu"))
