"""JAX's normal distribution.

Its incomplete beta and gamma functions are not used. They lose digits at large degrees of
freedom, and the beta function has no derivative in those.
"""

from jax.scipy.special import ndtr, ndtri

from arrstats._primitives._special import normal_quantile, normal_tail

normal_tail.register("jax", always=True)(lambda arrays: ndtr(-arrays[0]))
normal_quantile.register("jax", always=True)(lambda arrays: ndtri(arrays[0]))
