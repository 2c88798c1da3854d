"""JAX support: the CPU kernels under `jax.jit`, and loops and scatters in JAX's own terms."""

from arrstats_jax import _groups, _loops, _random, _special  # noqa: F401
from arrstats_jax._kernels import route

__all__ = ["route"]
