"""Compile kernels, with a disk cache that cannot go stale."""

import hashlib
import inspect
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numba
from numba.extending import register_jitable

from arrstats._primitives._formulas import DIGEST, FORMULAS, digest_of

_OWN_DIGEST = digest_of(*Path(__file__).parent.glob("*.py"))
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}
_known_formulas: set[Callable[..., Any]] = set()


def helper[F: Callable[..., Any]](function: F) -> F:
    """Let kernels call this function. It counts no references, so it makes and returns no array."""
    return register_jitable(_nrt=False, **_OPTIONS)(function)


def inlined[F: Callable[..., Any]](function: F) -> F:
    """A `helper` for inner loops."""
    return register_jitable(_nrt=False, forceinline=True, **_OPTIONS)(function)


def compile_kernel(function: Callable[..., None], signature: tuple[Any, ...]) -> Any:
    """Compile one signature of a kernel, or load it from the disk cache."""
    for formula in FORMULAS:
        if formula not in _known_formulas:
            _known_formulas.add(inlined(formula))
    name_for_cache(function, _OWN_DIGEST, signature, numba.config.BOUNDSCHECK)
    kernel = cached(
        lambda cache: numba.njit([signature], nogil=True, cache=cache, **_OPTIONS)(function)
    )
    return kernel.overloads[signature]


def compile_lazily(function: Callable[..., Any]) -> Any:
    """A function of a topic, for any signature, with the plain functions that it calls inlined.

    Those call no others, and may add up their sums in any order.
    """
    called = list(filter(inspect.isfunction, inspect.getclosurevars(function).globals.values()))
    for step in set(called) - _known_formulas:
        options = {"_nrt": False, "forceinline": True, "fastmath": {"reassoc"}, **_OPTIONS}
        _known_formulas.add(register_jitable(**options)(step))
    if called:
        name_for_cache(function, digest_of(*{Path(inspect.getfile(step)) for step in called}))
    return cached(lambda cache: numba.njit(nogil=True, cache=cache, **_OPTIONS)(function))


def cached(build: Callable[[bool], Any]) -> Any:
    """``build(cache=True)``, or without the cache where there is nowhere to write one."""
    try:
        return build(True)
    except (RuntimeError, OSError):
        return build(False)


def name_for_cache(function: Callable[..., Any], *variant: object) -> None:
    """Put all that decides a function's machine code into the name that numba caches it by.

    numba itself only watches the function's own file. One name for each signature also keeps
    processes that compile at the same time from mixing up each other's cache files.
    """
    closure = inspect.getclosurevars(function).nonlocals.values()
    facts = [
        DIGEST,
        *map(str, variant),
        *(f for item in (function, *closure) for f in _facts(item)),
    ]
    digest = hashlib.sha256("\n".join(facts).encode()).hexdigest()[:20]
    function.__qualname__ = f"{function.__name__}_{digest}"


def _facts(item: Any) -> Iterator[str]:
    if inspect.isfunction(item):
        yield f"{item.__module__}.{item.__name__}"
        if not item.__module__.startswith(("arrstats.", "arrstats_")):  # a third party's source
            yield digest_of(Path(inspect.getfile(item)))
    else:
        yield repr(item)
