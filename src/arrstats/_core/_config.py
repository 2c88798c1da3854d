"""Settings that hold within a `with` block."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from arrstats._core._checks import as_integer, check_flag


class Settings(NamedTuple):
    kernels: bool = True
    threads: int | None = None


_DEFAULTS = Settings()
_settings = ContextVar("arrstats_settings", default=_DEFAULTS)
settings = _settings.get


@contextmanager
def config(*, kernels: bool | None = None, threads: int | None = None) -> Iterator[None]:
    """Change settings within a `with` block, for the calling thread alone.

    Under `jax.jit`, the settings in force when the function is traced are compiled into it.

    Parameters
    ----------
    kernels : bool, optional
        False runs the array-API reference in place of every compiled kernel.
    threads : int, optional
        Most CPU threads that one call may use. The default is `NUMBA_NUM_THREADS` if that
        is set, else one per available core. Results do not depend on it.

    Examples
    --------
    >>> with arrstats.config(kernels=False, threads=1):
    ...     sliding.sum([1, 2, 3], 2)
    array([nan,  3.,  5.])
    """
    changed = settings()
    if kernels is not None:
        check_flag(kernels, "kernels")
        changed = changed._replace(kernels=kernels)
    if threads is not None:
        changed = changed._replace(threads=as_integer(threads, "threads", 1))
    token = _settings.set(changed)
    try:
        yield
    finally:
        _settings.reset(token)
