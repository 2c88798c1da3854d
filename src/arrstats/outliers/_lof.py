"""The local outlier factor (Breunig et al. 2000), over distinct locations."""

from math import inf, nan

from array_api_compat import device

from arrstats._core._arrays import widest_float
from arrstats._core._checks import as_integer
from arrstats._core._libraries import is_traced, namespace
from arrstats._core._support import supports
from arrstats._core._types import Array, ArrayLike, Arrays
from arrstats._primitives._distances import distance_matrix
from arrstats._primitives._formulas._metrics import Metric
from arrstats._primitives._groups import first_copies, tabulate
from arrstats._primitives._loops import either, map_range, needed, patched, take_rows
from arrstats._primitives._pair_reductions import nearest
from arrstats.distance._metrics import prepare_rows
from arrstats.outliers._scoring import as_request

_TIE = 1 + 2.0**-36  # so that rounding cannot break a tie when the unit changes
_FEW_TIED = 32  # rows, which can each be compared with all others


@supports(kernel=nearest, grad=False)
def lof(
    x: ArrayLike,
    k: int = 20,
    *,
    metric: str = "euclidean",
    groups: ArrayLike | None = None,
    normalize: bool = False,
    n_clusters: int | None = None,
) -> Array:
    """How much denser a row's neighbours lie than the row itself. About 1 for ordinary rows.

    A neighbourhood reaches to the k-th nearest distinct location, or the farthest if there are
    fewer, and holds every row within that distance. So neither copies nor ties upset the scores.

    Parameters
    ----------
    k : int, default: 20
        The number of neighbours.
    metric : str, default: "euclidean"
        Any metric of `arrstats.distance.pairwise`. Its ranges or covariance are those of all rows.
    x, groups, normalize, n_clusters
        See `arrstats.outliers`.

    Examples
    --------
    >>> outliers.lof([1, 2, 3, 4, 20], k=2).round(1)
    array([ 1.,  1.,  1.,  1., 11.])
    """
    k, request = as_integer(k, "k", 1), as_request(x, groups, normalize, n_clusters)
    rows, formula = prepare_rows(request.x, metric)
    scores = request._replace(x=rows).score(_lof, k, formula)
    return namespace(rows).astype(scores, request.x.dtype, copy=False)


def _lof(rows: Array, k: int, metric: Metric) -> Array:
    xp, dtype = namespace(rows), widest_float(rows)
    firsts = first_copies((rows,))
    copies = tabulate((firsts,), firsts.shape)
    kept = needed(copies > 0)
    if is_traced(rows):
        rows = xp.where(copies[:, None] > 0, rows, nan)
    elif kept.shape != firsts.shape:
        rows, copies = xp.take(rows, kept, axis=0), xp.take(copies, kept)
        firsts = xp.searchsorted(kept, xp.astype(firsts, kept.dtype))
    n, copies = rows.shape[0], xp.astype(copies, dtype)

    def neighbours(width: int) -> Arrays:
        """Their distances and indices, the k-distances, and where ties may reach beyond them."""
        distances, indices = nearest((rows,), metric, dtype, min(width, n))
        others = xp.count_nonzero(distances[:, 0] < inf, keepdims=True) - 1
        radii = xp.take(distances, xp.clip(others, 0, k), axis=1)[:, 0]
        tied = (distances[:, -1] <= radii * _TIE) & (radii < inf) & (width < n)
        return distances, indices, radii, tied

    def factors(found: Arrays) -> Array:
        return xp.take(_factors(rows, copies, metric, found), firsts)

    found = neighbours(k + 2)  # the row itself, k others, and one to show a tie
    many = xp.count_nonzero(found[3]) > _FEW_TIED
    return either((many,), lambda: factors(neighbours(3 * k + 16)), lambda: factors(found))


def _factors(rows: Array, copies: Array, metric: Metric, found: Arrays) -> Array:
    xp, n = namespace(rows), rows.shape[0]
    distances, indices, given_radii, tied = found
    radii = xp.where(given_radii < inf, given_radii, 0.0)
    limits = (radii * _TIE)[:, None]

    def weigh(index: Array, others: Array, distances: Array) -> Arrays:
        """Each location's share of the rows' neighbourhoods, and their mean reachability."""
        limit = xp.take(limits, index, axis=0)
        itself = xp.astype(others == xp.astype(index, others.dtype)[:, None], copies.dtype)
        weights = (take_rows(copies, others) - itself) * xp.astype(distances <= limit, copies.dtype)
        shares = weights / xp.vecdot(weights, xp.ones_like(weights[0, :]))[:, None]
        reach = xp.maximum(xp.minimum(distances, limit), take_rows(radii, others))
        return shares, xp.vecdot(shares, reach)

    def listed(index: Array) -> Arrays:
        return weigh(index, xp.take(indices, index, axis=0), xp.take(distances, index, axis=0))

    def among_all(index: Array) -> Arrays:
        tables = xp.take(rows, index, axis=0)[None, ...], rows[None, ...]
        matrix = distance_matrix(tables, metric, copies.dtype, False)[0, ...]
        everyone = xp.arange(n, device=device(rows))[None, :]
        return weigh(index, everyone, xp.where(matrix < inf, matrix, inf))

    shares, sparseness = map_range((rows,), listed, n, indices.shape[1])
    sparseness = patched((sparseness, tied), lambda index: among_all(index)[1], n)
    densities = xp.where(sparseness > 0, 1 / sparseness, 0.0)

    def density_around(index: Array) -> Array:
        return xp.vecdot(take_rows(shares, index), take_rows(densities, take_rows(indices, index)))

    around = map_range((rows,), density_around, n, indices.shape[1])
    around = patched((around, tied), lambda index: xp.vecdot(among_all(index)[0], densities), n)
    # Rows that all lie in one place are as dense as their neighbours.
    scores = xp.where(given_radii < inf, xp.where(radii > 0, sparseness * around, 1.0), inf)
    return xp.where(distances[:, 0] < inf, scores, nan)
