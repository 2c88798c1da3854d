"""Linear algebra that several topics share."""

from collections.abc import Callable
from math import inf

import numpy as np
from array_api_compat import device

from arrstats._core._arrays import require
from arrstats._core._dispatch import primitive
from arrstats._core._libraries import namespace
from arrstats._core._types import Array, Arrays
from arrstats._primitives._formulas._guards import least, ratio, root


@primitive
def matrix_product(factors: Arrays) -> Array:
    """``a @ b`` at the dtype's full precision. JAX would round to 10 bits on a GPU."""
    return factors[0] @ factors[1]


def as_columns(rows: Array) -> Array:
    """A matrix transposed in memory too, so that work along its rows reads neighbouring values."""
    xp = namespace(rows)
    return xp.reshape(xp.reshape(rows.T, (-1,)), rows.shape[::-1])


def covariance_of(columns: Array, weights: Array) -> Arrays:
    """The mean ``(..., p, 1)`` and plain covariance of ``(p, n)``, by weights ``(..., n)``."""
    xp = namespace(columns)
    shares = (weights / xp.sum(weights, axis=-1, keepdims=True))[..., None, :]
    mean = matrix_product((columns, shares.mT))
    deviations = (columns - mean) * xp.sqrt(shares)
    return mean, matrix_product((deviations, deviations.mT))


def whitener(covariance: Array, rule: str) -> Array:
    """The triangular W with ``W @ W.T == inv(covariance)``. `rule` is the error without one."""
    regular, factor = try_whitener(covariance)
    return require(regular, factor, rule)


def try_whitener(covariance: Array) -> Arrays:
    """Whether each covariance of a batch is regular, and if so its `whitener`.

    It is judged and factored as a correlation matrix, so that units do not matter.
    """
    xp, p = namespace(covariance), covariance.shape[-1]
    identity = xp.eye(p, dtype=covariance.dtype, device=device(covariance))
    inverse_scale = ratio(xp, 1.0, root(xp, xp.linalg.diagonal(covariance)))[..., None]
    correlation = covariance * inverse_scale.mT * inverse_scale
    usable = xp.all(xp.abs(correlation - correlation.mT) <= 1e-5, axis=(-2, -1))
    spectrum = xp.linalg.eigvalsh(xp.where(usable[..., None, None], correlation, identity))
    usable = usable & (spectrum[..., 0] > 10 * xp.finfo(covariance.dtype).eps * spectrum[..., -1])
    factor = xp.linalg.cholesky(xp.where(usable[..., None, None], correlation, identity))
    return usable, inverse_scale * xp.linalg.inv(factor).mT


def without_offset(rows: Array) -> Array:
    """Move each column of ``(..., n, d)`` so that its finite values reach or straddle 0.

    Unlike a mean, this origin is not dragged away by a spike. A constant column becomes exactly 0.
    """
    xp = namespace(rows)
    lowest, highest = finite_bounds(rows)
    return rows - xp.where(lowest > 0, xp.where(lowest < inf, lowest, 0.0), least(xp, highest, 0.0))


def finite_bounds(rows: Array) -> Arrays:
    """The least and the greatest finite value in each column of ``(..., n, d)``."""
    xp = namespace(rows)
    finite = xp.isfinite(rows)
    return (
        xp.min(xp.where(finite, rows, inf), axis=-2, keepdims=True),
        xp.max(xp.where(finite, rows, -inf), axis=-2, keepdims=True),
    )


def upper_triangle(k: int, offset: int, like: Array) -> tuple[Array, Callable[[Array], Array]]:
    """The flat indices of a square's upper triangle, from the diagonal `offset` on.

    Also a function that mirrors values for those, on the last axis, into squares.
    """
    xp, (i, j) = namespace(like), np.triu_indices(k, offset)
    places = np.zeros((k, k), np.int64)
    places[i, j] = places[j, i] = np.arange(len(i))
    flat, back = (xp.asarray(v, device=device(like)) for v in (i * k + j, places.ravel()))
    return flat, lambda v: xp.reshape(xp.take(v, back, axis=v.ndim - 1), (*v.shape[:-1], k, k))
