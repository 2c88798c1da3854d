"""Linear algebra in which an array library's default is not accurate enough."""

from arrstats._core._dispatch import primitive
from arrstats._core._types import Array, Arrays


@primitive
def matrix_product(factors: Arrays) -> Array:
    """``a @ b`` at the dtype's full precision. JAX would round to 10 bits on a GPU."""
    return factors[0] @ factors[1]
