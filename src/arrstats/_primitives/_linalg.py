"""Linear algebra that several topics share."""

from array_api_compat import device

from arrstats._core._arrays import require
from arrstats._core._dispatch import primitive
from arrstats._core._libraries import namespace
from arrstats._core._types import Array, Arrays
from arrstats._primitives._formulas._guards import ratio, root


@primitive
def matrix_product(factors: Arrays) -> Array:
    """``a @ b`` at the dtype's full precision. JAX would round to 10 bits on a GPU."""
    return factors[0] @ factors[1]


def whitener(covariance: Array, rule: str) -> Array:
    """The triangular W with ``W @ W.T == inv(covariance)``. `rule` is the error if there is none.

    It is judged and factored as a correlation matrix, so that units do not matter.
    """
    xp, p = namespace(covariance), covariance.shape[0]
    identity = xp.eye(p, dtype=covariance.dtype, device=device(covariance))
    inverse_scale = ratio(xp, 1.0, root(xp, xp.linalg.diagonal(covariance)))
    correlation = covariance * inverse_scale * inverse_scale[:, None]
    usable = xp.all(xp.abs(correlation - correlation.T) <= 1e-5)
    spectrum = xp.linalg.eigvalsh(xp.where(usable, correlation, identity))
    usable = usable & (spectrum[0] > 10 * xp.finfo(covariance.dtype).eps * spectrum[-1])
    factor = xp.linalg.cholesky(xp.where(usable, correlation, identity))
    return require(usable, inverse_scale[:, None] * xp.linalg.inv(factor).T, rule)
