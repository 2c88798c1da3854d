"""Indices that compare rows with centroids. `_internal` has their definitions."""

from math import inf, nan

from array_api_compat import device

from arrstats._core._arrays import as_wide
from arrstats._core._libraries import namespace
from arrstats._core._memory import check_fits
from arrstats._core._types import Array, Arrays
from arrstats._primitives._distances import distances_between
from arrstats._primitives._formulas._guards import greatest, root
from arrstats._primitives._formulas._metrics import share
from arrstats._primitives._groups import each_group, group_moments, reduce_groups
from arrstats._primitives._linalg import covariance_of, try_whitener, without_offset
from arrstats._primitives._loops import block_length, fold_range, map_range
from arrstats.validity._partition import Partition

_LEAST_BLOCK = 64  # rows, to repay arranging the centroids


def calinski_harabasz(c: Partition) -> Array:
    return c.between / c.within * ((c.n - c.k) / (c.k - 1))


def davies_bouldin(c: Partition) -> Array:
    return c.xp.sum(c.shared(_among_centroids)[3]) / c.k


def rmsstd(c: Partition) -> Array:
    return root(c.xp, c.within / (c.p * (c.n - c.k))) * c.unit


def ray_turi(c: Partition) -> Array:
    return c.within / c.n / c.xp.min(c.shared(_among_centroids)[0]) ** 2


def i_index(c: Partition, power: float = 2.0) -> Array:
    xp = c.xp
    widest = xp.max(c.shared(_among_centroids)[1]) * c.unit
    return (widest * c.shared(_to_mean) / (c.k * xp.sum(c.clusters.lengths))) ** power


def banfield_raftery(c: Partition) -> Array:
    xp = c.xp
    radii = xp.where(c.present, root(xp, c.scatters / c.divisors) * c.unit, 1.0)
    return 2 * xp.sum(c.sizes * xp.log(radii))


def scott_symons(c: Partition) -> Array:
    xp = c.xp
    of_rows = each_group((c.x, c.codes), c.count, lambda rows: _log_determinant(rows, c.unit), ())
    return xp.sum(xp.where(c.codes >= 0, of_rows, 0.0))


def bouguessa_wang_sun(c: Partition) -> Array:
    return c.between / c.xp.sum(c.scatters / c.divisors)


def wemmert_gancarski(c: Partition) -> Array:
    xp = c.xp

    def ratios(index: Array) -> Array:
        rows, codes, _ = c.rows(index)
        distances, own = distances_between(c.centroids, rows), c.numbers[:, None] == codes
        to_other = xp.min(xp.where(own | ~c.present[:, None], inf, distances), axis=0)
        to_own = xp.sum(xp.where(own, distances, 0.0), axis=0)
        return xp.where(to_own == to_other, 1.0, share(xp, to_own, to_other))

    of_rows = map_range((c.x,), ratios, c.x.shape[0], c.count + c.p, _LEAST_BLOCK)
    sums = reduce_groups((of_rows, c.codes), c.count, "add")
    return xp.sum(greatest(xp, c.sizes - sums, 0.0)) / c.n


def sd(c: Partition, alpha: float | None = None) -> Array:
    xp = c.xp
    nearest, farthest, sums, _ = c.shared(_among_centroids)
    inverse = xp.where(c.present, 1 / xp.where(c.present, sums, 1.0), 0.0)
    separation = xp.max(farthest) / xp.min(nearest) * xp.sum(inverse) / c.unit
    return (separation if alpha is None else alpha) * _scattering(c) + separation


def s_dbw(c: Partition) -> Array:
    xp = c.xp
    check_fits((4, c.count, c.count), c.sizes)
    radius = root(xp, xp.sum(_norms(c.clusters.squares / c.divisors[:, None]))) / c.k

    def count_near(state: Arrays, index: Array, fresh: Array) -> tuple[Arrays, None]:
        rows, codes, own = c.rows(index)
        # A row is near the midpoint of two centroids if its own's mirror image is near the other.
        near = distances_between(2 * rows - own, c.centroids) <= 2 * radius
        counted = xp.astype(near, c.dtype), xp.where(fresh, codes, -1)
        return (state[0] + reduce_groups(counted, c.count, "add"),), None

    nothing = xp.zeros((c.count, c.count), dtype=c.dtype, device=device(c.x))
    block = block_length(c.x, c.count + c.p, max(c.count, 16 * _LEAST_BLOCK))
    (near,), _ = fold_range((nothing,), count_near, c.x.shape[0], block)
    own = xp.linalg.diagonal(near)
    denser = xp.maximum(own, own[:, None])
    pairs = (c.numbers[:, None] != c.numbers) & c.present[:, None] & c.present & (denser > 0)
    ratios = xp.where(pairs, (near + near.T) / greatest(xp, denser, 1.0), 0.0)
    return _scattering(c) + xp.sum(ratios) / (c.k * (c.k - 1))


def scaled_scatter(c: Partition) -> Array:
    """Krzanowski and Lai's T, divided by the unit."""
    return c.k ** (2 / c.p) * c.within * c.unit


def _among_centroids(c: Partition) -> Arrays:
    """By cluster: the least, greatest and summed distance to the others, and the worst overlap."""
    xp, spreads = c.xp, c.clusters.lengths / c.divisors

    def of_clusters(index: Array) -> Arrays:
        distances = distances_between(xp.take(c.centroids, index, axis=0), c.centroids)
        others = (index[:, None] != c.numbers) & c.present & xp.take(c.present, index)[:, None]
        overlaps = (xp.take(spreads, index)[:, None] + spreads) / xp.where(others, distances, 1.0)
        return (
            xp.min(xp.where(others, distances, inf), axis=1),
            xp.max(xp.where(others, distances, 0.0), axis=1),
            xp.sum(xp.where(others, distances, 0.0), axis=1),
            xp.max(xp.where(others, xp.where(xp.isnan(overlaps), inf, overlaps), 0.0), axis=1),
        )

    results: Arrays = map_range((c.x,), of_clusters, c.count, c.count, _LEAST_BLOCK)
    return results


def _to_mean(c: Partition) -> Array:
    """The sum of the rows' distances to their mean."""
    point = (c.xp.broadcast_to(term, c.centroids.shape) for term in (c.origin, c.mean))
    return c.xp.sum(group_moments((c.x, c.codes, *point), c.dtype)[:, -1])


def _scattering(c: Partition) -> Array:
    xp = c.xp
    overall = (
        xp.sum(c.clusters.squares + (c.centroids - c.mean) ** 2 * c.sizes[:, None], axis=0) / c.n
    )
    return xp.sum(_norms(c.clusters.squares / c.divisors[:, None])) / c.k / _norms(overall)


def _norms(variances: Array) -> Array:
    xp = namespace(variances)
    largest = xp.max(variances, axis=-1, keepdims=True)  # fourth powers could overflow
    return largest[..., 0] * root(xp, xp.sum(share(xp, variances, largest) ** 2, axis=-1))


def _log_determinant(rows: Array, unit: Array) -> Array:
    """Of the rows' covariance, once for each row."""
    xp = namespace(rows)
    real = ~xp.isnan(rows[:, 0])
    columns = xp.where(real, without_offset(as_wide(rows)).T, 0.0)
    regular, whitener = try_whitener(covariance_of(columns, xp.astype(real, columns.dtype))[1])
    regular = regular & (xp.count_nonzero(real) > rows.shape[1])
    value = xp.where(regular, -2 * xp.sum(xp.log(xp.linalg.diagonal(whitener) / unit)), -inf)
    return xp.where(real, value, nan)
