"""numba.cuda kernels. Importing this package registers them for CuPy arrays."""

from arrstats_cuda import _special  # noqa: F401
from arrstats_cuda._registry import route

__all__ = ["route"]
