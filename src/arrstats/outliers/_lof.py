"""The local outlier factor (Breunig et al. 2000), over distinct locations."""

from collections.abc import Callable
from math import inf, nan

from array_api_compat import device

from arrstats._core._arrays import widest_float
from arrstats._core._checks import as_integer
from arrstats._core._libraries import is_traced, namespace
from arrstats._core._support import supports
from arrstats._core._types import Array, ArrayLike, Arrays
from arrstats._primitives._distances import distance_matrix
from arrstats._primitives._formulas._metrics import Metric, share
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
        first = distances[:, : min(k + 1, n)]
        radii = xp.max(xp.where(first < inf, first, 0.0), axis=1)
        return distances, indices, radii, (distances[:, -1] <= radii * _TIE) & (width < n)

    def factors(found: Arrays) -> Array:
        return xp.take(_factors(rows, copies, metric, found), firsts)

    found = neighbours(k + 2)  # the row itself, k others, and one to show a tie
    many = xp.count_nonzero(found[3]) > _FEW_TIED
    return either((many,), lambda: factors(neighbours(3 * k + 16)), lambda: factors(found))


def _factors(rows: Array, copies: Array, metric: Metric, found: Arrays) -> Array:
    xp, n = namespace(rows), rows.shape[0]
    distances, indices, radii, tied = found

    def neighbourhood_means(term: Callable[[Array, Array], Array]) -> Array:
        """Of ``term(neighbours, distances)``, or NaN where there are no neighbours."""

        def over(index: Array, others: Array, distances: Array) -> Array:
            weights = take_rows(copies, others) - xp.astype(others == index[:, None], copies.dtype)
            inside = (distances <= (xp.take(radii, index) * _TIE)[:, None]) & (weights > 0)
            terms = xp.where(inside, weights * term(others, distances), 0.0)
            return xp.sum(terms, axis=1) / xp.sum(xp.where(inside, weights, 0.0), axis=1)

        def listed(index: Array) -> Array:
            others = xp.astype(xp.take(indices, index, axis=0), index.dtype)
            return over(index, others, xp.take(distances, index, axis=0))

        def among_all(index: Array) -> Array:
            tables = xp.take(rows, index, axis=0)[None, ...], rows[None, ...]
            matrix = distance_matrix(tables, metric, copies.dtype, False)[0, ...]
            return over(index, xp.arange(n, device=device(rows))[None, :], matrix)

        return patched((map_range((rows,), listed, n, indices.shape[1]), tied), among_all, n)

    def reachability(others: Array, distances: Array) -> Array:
        return xp.maximum(distances, take_rows(radii, others))

    sparseness = neighbourhood_means(reachability)
    densities = share(xp, xp.ones_like(sparseness), sparseness)
    scores = sparseness * neighbourhood_means(lambda others, _: take_rows(densities, others))
    # Rows that all lie in one place are as dense as their neighbours.
    return xp.where(distances[:, 0] < inf, xp.where(radii > 0, scores, 1.0), nan)
