"""The covariances within leaves, as densities need them, whichever feature the leaves keep."""

from collections.abc import Callable

from array_api_compat import device

from arrstats._core._libraries import namespace
from arrstats._core._types import Array
from arrstats._primitives._linalg import matrix_product
from arrstats.cluster._summary import Summary, diagonals


def variances_of(leaves: Summary) -> Array:
    return diagonals(leaves) / leaves.weights[:, None]


def has_matrices(leaves: Summary) -> bool:
    return leaves.factors is not None or leaves.scatter.ndim == 3


def as_diagonal(variances: Array) -> Array:
    xp, p = namespace(variances), variances.shape[-1]
    return variances[..., None] * xp.eye(p, dtype=variances.dtype, device=device(variances))


def covariances_of(leaves: Summary) -> Array:
    """Of leaves that have matrices."""
    xp, matrices = namespace(leaves.weights), leaves.scatter
    if leaves.factors is not None:
        matrices = matrix_product((leaves.factors.mT, leaves.factors))
        matrices = matrices + as_diagonal(diagonals(leaves) - xp.linalg.diagonal(matrices))
    return matrices / leaves.weights[:, None, None]


def spreads_under(matrices: Array, leaves: Summary) -> tuple[Array, Callable[[Array], Array]]:
    """The trace of each matrix times each leaf's covariance: ``(..., leaves)``.

    Also a function from weights of that shape to the weighted sums of the covariances.
    """
    xp, count = namespace(matrices), leaves.weights.shape[0]
    if has_matrices(leaves):
        flat = xp.reshape(covariances_of(leaves), (count, -1))
        traced = matrix_product((xp.reshape(matrices, (*matrices.shape[:-2], -1)), flat.T))
        return traced, lambda shares: xp.reshape(matrix_product((shares, flat)), matrices.shape)
    variances = variances_of(leaves)
    traced = matrix_product((xp.linalg.diagonal(matrices), variances.T))
    return traced, lambda shares: as_diagonal(matrix_product((shares, variances)))


def off_diagonal_times(vectors: Array, leaves: Summary) -> Array:
    """``(..., p)`` times each covariance without its diagonal: ``(..., p, leaves)``."""
    xp, (count, p) = namespace(vectors), leaves.offsets.shape
    flat = xp.reshape(vectors, (-1, p))
    if leaves.factors is None:
        products, own = matrix_product((flat, leaves.scatter)), diagonals(leaves)
    else:
        products = matrix_product((matrix_product((flat, leaves.factors.mT)), leaves.factors))
        own = xp.sum(leaves.factors**2, axis=1)
    products = xp.permute_dims(products - flat * own[:, None, :], (1, 2, 0)) / leaves.weights
    return xp.reshape(products, (*vectors.shape, count))
