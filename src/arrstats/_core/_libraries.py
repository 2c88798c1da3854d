"""Which library an array belongs to, and which package holds that library's kernels."""

from typing import NamedTuple

import array_api_compat

from arrstats._core._types import Array, Namespace

BACKENDS = {"numpy": "arrstats_numba", "jax": "arrstats_jax", "cupy": "arrstats_cuda"}
SPARSE = "sparse"  # tables whose results are NumPy arrays, but which no NumPy kernel can read


class Library(NamedTuple):
    name: str
    xp: Namespace


_libraries: dict[type, Library] = {}


def library_of(x: Array) -> Library:
    library = _libraries.get(type(x))
    if library is None:
        native = hasattr(x, "__array_namespace__")
        xp = x.__array_namespace__() if native else array_api_compat.array_namespace(x)
        name = xp.__name__.removeprefix("array_api_compat.").partition(".")[0]
        library = _libraries[type(x)] = Library(getattr(x, "array_library", name), xp)
    return library


def namespace(x: Array) -> Namespace:
    return library_of(x).xp


def is_sparse(x: Array) -> bool:
    return library_of(x).name == SPARSE


def is_traced(x: Array) -> bool:
    """Whether the values of `x` are unknown, as they are under `jax.jit`."""
    return any(kind.__name__ == "Tracer" for kind in type(x).__mro__)
