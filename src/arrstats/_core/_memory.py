"""Refuse a result that cannot fit in memory, before any work is done."""

import functools
import math
import os

from arrstats._core._libraries import is_traced, library_of
from arrstats._core._types import Array, Shape

_ALWAYS_FITS = 1 << 24


def check_fits(shape: Shape, like: Array, cure: str = "Pass the rows in blocks.") -> None:
    """A host may promise memory that it lacks. A GPU's allocator refuses by itself."""
    if math.prod(shape) <= _ALWAYS_FITS or is_traced(like):
        return
    on_host = library_of(like).name == "numpy" or getattr(like.device, "platform", "") == "cpu"
    size = math.prod(shape) * like.dtype.itemsize if on_host else 0
    if size > _host_memory():
        raise MemoryError(
            f"A result of shape {shape} needs {size / 1e9:,.0f} GB, and this machine has "
            f"{_host_memory() / 1e9:,.0f} GB. {cure}"
        )


@functools.cache
def _host_memory() -> float:
    if not hasattr(os, "sysconf"):  # Windows makes no such promises
        return math.inf
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
