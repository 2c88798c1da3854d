"""Primitives: array-API references that a backend may replace with a kernel."""

import functools
from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np

from arrstats._core._config import settings
from arrstats._core._libraries import BACKENDS, library_of
from arrstats._core._types import Array, Arrays

Implementation = Callable[..., Array]


class Primitive:
    """A hot loop, called as ``primitive(arrays, *static)`` with checked input.

    The reference defines the result. A kernel takes the same arguments and only makes it
    faster; it may return `NotImplemented` to leave a call to the reference.
    """

    def __init__(self, reference: Implementation) -> None:
        self.name = reference.__name__
        self.__doc__ = reference.__doc__
        # NaN and infinity are results here, not accidents.
        self.reference: Implementation = np.errstate(all="ignore")(reference)
        self._implementations: dict[tuple[str, bool], Implementation] = {}

    def __call__(self, arrays: Arrays, *static: Any) -> Any:
        library = library_of(arrays[0]).name
        _load_backend(library)
        implementation = self._implementations.get((library, settings().kernels))
        if implementation is not None:
            result = implementation(arrays, *static)
            if result is not NotImplemented:
                return result
        return self.reference(arrays, *static)

    def register(
        self, library: str, *, always: bool = False
    ) -> Callable[[Implementation], Implementation]:
        """Use the decorated function for arrays of `library`, in place of any earlier one.

        `always` keeps it under ``config(kernels=False)``. That is for a library's own way to
        loop or scatter, which the references themselves rely on.
        """
        _load_backend(library)  # ours go first, so that a third party's kernel wins

        def decorate(implementation: Implementation) -> Implementation:
            self._implementations[library, True] = implementation
            if always:
                self._implementations[library, False] = implementation
            return implementation

        return decorate


def primitive(reference: Implementation) -> Primitive:
    """Define a primitive by its array-API reference."""
    return Primitive(reference)


@functools.cache
def _load_backend(library: str) -> None:
    if library in BACKENDS:
        import_module(BACKENDS[library])
