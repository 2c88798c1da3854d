"""The expectation step of Gaussian mixtures with diagonal covariances."""

from array_api_compat import device

from arrstats._core._dispatch import primitive
from arrstats._core._libraries import namespace
from arrstats._core._types import Array, Arrays, DType
from arrstats._primitives._loops import block_length, fold_range
from arrstats._primitives._routing import Rows


@primitive
def mixture_moments(arrays: Arrays, dtype: DType) -> Array:
    """From ``(*rows, means, precisions, biases[, variances])``: ``(mixtures, k, 2 * p + 2)`` sums.

    Each of several mixtures has k components, with a log-density of ``-0.5 * (bias + sum(precisions
    * squares))``. Squares are of the deviations from the mean, plus a row's own `variances`. Under
    weights times responsibilities, the sums are of deviations, squares, 1 and log-likelihoods.
    """
    rows, (means, precisions, biases, *variances) = Rows(*arrays[:4]), arrays[4:]
    xp, (mixtures, k, p) = namespace(means), means.shape

    def add_rows(state: Arrays, places: Array, fresh: Array) -> tuple[Arrays, None]:
        some = rows.take(places)
        weights = xp.where(fresh, some.weights, 0.0)
        deviations = xp.where(weights > 0, some.values().T, 0.0) - means[..., None]
        squares = deviations**2
        if variances:
            squares = squares + xp.take(variances[0], some.index, axis=0).T
        logs = -0.5 * (biases[..., None] + xp.sum(precisions[..., None] * squares, axis=2))
        shares, likelihoods = posterior(logs, axis=1)
        shares = (shares * weights)[:, :, None, :]
        terms = deviations, squares, xp.ones_like(shares), likelihoods[:, :, None, :]
        return (state[0] + xp.concat([xp.sum(shares * t, axis=-1) for t in terms], axis=-1),), None

    nothing = xp.zeros((mixtures, k, 2 * p + 2), dtype=dtype, device=device(means))
    block = block_length(means, mixtures * k * p, 16)
    return fold_range((nothing,), add_rows, rows.index.shape[0], block)[0][0]


def posterior(logs: Array, axis: int) -> Arrays:
    """The shares of ``exp(logs)`` along an axis, and the logarithm of their sum."""
    xp = namespace(logs)
    largest = xp.max(logs, axis=axis, keepdims=True)
    shares = xp.exp(logs - largest)
    total = xp.sum(shares, axis=axis, keepdims=True)
    return shares / total, largest + xp.log(total)
