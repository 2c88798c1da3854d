"""How far rows lie from their own cluster's centre, in units of its spread."""

from math import inf, nan

from array_api_compat import device

from arrstats._core._checks import check_choice
from arrstats._core._libraries import is_sparse, namespace
from arrstats._core._memory import check_fits
from arrstats._core._types import Array, Arrays
from arrstats._primitives._formulas._guards import root
from arrstats._primitives._formulas._metrics import share
from arrstats._primitives._groups import of_own_group, order_by_code, reduce_groups, tabulate
from arrstats._primitives._linalg import matrix_product, try_whitener
from arrstats._primitives._loops import invert_permutations, map_range, staged, take_rows
from arrstats._primitives._pooling import PRODUCTS, pooled
from arrstats._primitives._routing import Rows, squares_to
from arrstats.cluster._clusters import Clusters
from arrstats.cluster._fitting import densified
from arrstats.cluster._heads._covariances import as_diagonal, covariances_of, has_matrices
from arrstats.cluster._input import beside
from arrstats.cluster._state import State
from arrstats.cluster._summary import as_rows, diagonals

_MOST_FEATURES = 1024  # for a default that factors a matrix for each cluster
_TOGETHER = 512  # rows of one cluster in a product


def outlier_scores(rows: Rows, labels: Array, state: State, metric: str | None) -> Array:
    clusters = state.clusters()
    check_choice(metric, "metric", [None, "mahalanobis", "radius"])
    (k, p), like = clusters.centres.shape, clusters.sizes
    if metric is None:
        metric = (
            "radius"
            if is_sparse(rows.x) or is_sparse(clusters.leaves.offsets) or p > _MOST_FEATURES
            else "mahalanobis"
        )
    xp = namespace(rows.x)
    if k == 0:
        squares = rows.weights
    elif metric == "radius":
        variances = of_own_group(beside(state.derived(_variances), rows.x), labels)
        squares = squares_to_own(rows, labels, beside(clusters.centres, rows.x)) / variances
    else:
        check_fits((8, k, p, p), like, "Use metric='radius'.")
        shapes = beside(clusters.centres, rows.x), beside(state.derived(_whiteners), rows.x)
        squares = staged((rows.x, rows, labels, *shapes), _whitened_squares) / p
    scores = xp.where(labels >= 0, root(xp, squares), inf)
    return xp.astype(xp.where(rows.weights > 0, scores, nan), rows.x.dtype)


def squares_to_own(rows: Rows, labels: Array, centres: Array) -> Array:
    """For noise it is that to the first centre."""
    xp = namespace(labels)

    def of_rows(places: Array) -> Array:
        own = xp.clip(xp.take(labels, places), 0, None)[:, None]
        return xp.take_along_axis(squares_to(rows.take(places), centres).T, own, axis=1)[:, 0]

    return map_range(rows, of_rows, labels.shape[0], centres.shape[0], 8192)


def _rounding(c: Clusters) -> Array:
    """The variance that rounding alone could give each feature of each cluster."""
    return (16 * namespace(c.centres).finfo(c.centres.dtype).eps * c.centres) ** 2


def _variances(state: State) -> Array:
    """Squared radii. A cluster that is a point, or has no leaf, takes that of all clusters."""
    c = state.clusters()
    xp, own = namespace(c.sizes), c.radii**2
    noise = xp.sum(_rounding(c), axis=1)
    least = xp.maximum(xp.sum(c.scatters) / xp.sum(c.sizes), 1e4 * noise)
    return xp.where(
        own > noise, own, xp.clip(least, xp.finfo(own.dtype).smallest_normal ** 0.5, None)
    )


def _whiteners(state: State) -> Array:
    """Of each cluster's covariance, with its correlations shrunk as far as its rows are few."""
    c, row_weight = state.clusters(), state.options().row_weight
    xp, leaves, (k, p) = namespace(c.sizes), densified(c.leaves), c.centres.shape
    between = pooled(as_rows(leaves), c.labels, c.centres, PRODUCTS)[2]
    if has_matrices(leaves):
        scatters = covariances_of(leaves) * leaves.weights[:, None, None]
        within = reduce_groups((scatters, c.labels), k, "add")
    else:
        terms = xp.concat([xp.ones_like(leaves.weights)[:, None], diagonals(leaves)], axis=1)
        sums = reduce_groups((terms, c.labels), k, "add")
        within = _likely_within(sums[:, 1:], between, c.sizes / row_weight, sums[:, 0])
    covariances = (within + between) / xp.where(c.sizes > 0, c.sizes, 1.0)[:, None, None]
    eps, variances = xp.finfo(c.sizes.dtype).eps, xp.linalg.diagonal(covariances)
    varies, usual = variances > _rounding(c), _variances(state)[:, None] / p
    floors = xp.where(
        xp.any(varies, axis=1, keepdims=True), eps * usual + 1e4 * _rounding(c), usual
    )
    shrinkage = xp.clip((p / (c.sizes / row_weight + p)) ** 2, 32 * p * eps, 1)[:, None, None]
    kept = xp.where(varies[:, None, :] & varies[..., None], (1 - shrinkage) * covariances, 0.0)
    diagonal = xp.where(varies, variances, floors) - xp.linalg.diagonal(kept)
    return try_whitener(kept + as_diagonal(diagonal))[1]


def _likely_within(diagonals: Array, between: Array, rows: Array, leaves: Array) -> Array:
    """The scatter within leaves, of which only the diagonals are known.

    Those would thicken a thin, slanted cluster. But in any direction, even random groups of rows
    have means that keep their share of the scatter, so the leaves' means bound the rest.
    """
    xp, p = namespace(between), between.shape[-1]
    # By Marchenko and Pastur's law, the least of p directions has this share of what is expected.
    least = xp.clip(1 - xp.sqrt(p / xp.clip(leaves - 1, 1, None)), 0, None) ** 2
    kept = (least * (leaves - 1) / xp.clip(rows, 1, None))[:, None]
    units = xp.maximum(diagonals, xp.finfo(between.dtype).eps ** 0.5 * xp.linalg.diagonal(between))
    scales = 1 / xp.sqrt(xp.where(units > 0, units, inf))
    values, vectors = xp.linalg.eigh(between * scales[:, None, :] * scales[..., None])
    shares = xp.where(kept > 0, xp.clip(share(xp, xp.abs(values), kept), None, 1), 1.0)
    factors = xp.sqrt(diagonals)[..., None] * vectors
    return matrix_product((factors * shares[:, None, :], factors.mT))


def _whitened_squares(arrays: Arrays) -> Array:
    """Each cluster's rows fill whole batches, so that one batched product of fixed shape serves."""
    _, rows, labels, centres, whiteners = arrays
    xp, n, (k, p) = namespace(labels), labels.shape[0], centres.shape
    size, codes = (
        min(max(n // (4 * k), 1), _TOGETHER),
        xp.astype(xp.clip(labels, 0, None), xp.int32),
    )
    order, counts = order_by_code((codes,), k), tabulate((codes,), (k,))
    starts = xp.cumulative_sum(counts, include_initial=True)
    first_batches = xp.cumulative_sum((counts + size - 1) // size, include_initial=True)
    padding = size * first_batches - starts

    def of_batches(batches: Array) -> Array:
        own = xp.clip(xp.searchsorted(first_batches, batches, side="right") - 1, 0, k - 1)
        places = (size * batches - xp.take(padding, own))[:, None] + xp.arange(
            size, device=device(own)
        )
        values = rows.take(take_rows(order, xp.clip(places, 0, n - 1))).values()
        apart = values - take_rows(centres, own)[:, None, :]
        white = matrix_product((apart, take_rows(whiteners, own)))
        return matrix_product((white * white, xp.ones_like(centres[0, :])[:, None]))

    squares = map_range(rows, of_batches, n // size + k, p * (size + p))
    ranks = invert_permutations((order[None, :],))[0, :]
    return xp.take(
        xp.reshape(squares, (-1,)), xp.astype(ranks, padding.dtype) + xp.take(padding, codes)
    )
