"""The histogram-based outlier score (Goldstein and Dengel 2012)."""

from array_api_compat import device

from arrstats._core._arrays import as_wide, widest_float
from arrstats._core._checks import as_integer, check_choice
from arrstats._core._libraries import is_traced, namespace
from arrstats._core._support import supports
from arrstats._core._types import Array, ArrayLike
from arrstats._primitives._bins import RULES, bin_index, count_bins, refuse_traced_rule
from arrstats._primitives._groups import count_codes, first_copies, tabulate
from arrstats._primitives._linalg import as_columns
from arrstats._primitives._loops import map_range, take_rows
from arrstats.outliers._scoring import as_request, real_rows

_MOST_BINS = 2**53


@supports(kernel=count_codes, grad=False)
def hbos(
    x: ArrayLike,
    bins: int | str = 10,
    *,
    groups: ArrayLike | None = None,
    normalize: bool = False,
    n_clusters: int | None = None,
) -> Array:
    """The sum over features of log(the tallest bin's count / the count of the row's own bin).

    Parameters
    ----------
    bins : int or str, default: 10
        The number of equal bins over each feature's range, or NumPy's rule for it: "auto",
        "doane", "fd", "rice", "scott", "sqrt", "stone" or "sturges". A rule cannot be traced.
    x, groups, normalize, n_clusters
        See `arrstats.outliers`.

    Examples
    --------
    >>> outliers.hbos([1, 2, 3, 4, 20], bins=2).round(2)
    array([0.  , 0.  , 0.  , 0.  , 1.39])
    """
    request = as_request(x, groups, normalize, n_clusters)
    if not isinstance(bins, str):
        if (bins := as_integer(bins, "bins", 1)) > _MOST_BINS:
            raise ValueError(f"bins must be at most 2 ** 53, got {bins}.")
        return request.score(_rarity, bins)
    check_choice(bins, "bins", RULES)
    refuse_traced_rule(bins, request.x, request.codes)
    return request.score(_rarity, bins, traceable=False)


def _rarity(rows: Array, bins: int | str) -> Array:
    xp, (n, p) = namespace(rows), rows.shape
    real = real_rows(rows)[0]
    if isinstance(bins, str):
        counts = [count_bins(as_wide(rows[:, feature]), bins) for feature in range(p)]
    else:
        counts = [float(bins)] * p
    most, of_features = (
        int(max(counts)),
        xp.asarray(counts, dtype=widest_float(rows), device=device(rows)),
    )
    columns = as_columns(rows)
    if is_traced(rows):
        columns = xp.where(real, columns, columns[:, :1])

    def of_columns(index: Array) -> Array:
        x = as_wide(xp.take(columns, index, axis=0))
        ends = xp.min(x, axis=1, keepdims=True), xp.max(x, axis=1, keepdims=True)
        own = bin_index(x, *ends, xp.take(of_features, index)[:, None])
        column = xp.arange(index.shape[0], dtype=xp.int32, device=device(x))[:, None]
        if most <= n:
            cells = xp.astype(own, xp.int32) + column * most
        else:  # most bins are empty, so a bin is named by its first value instead
            pairs = xp.stack(xp.broadcast_arrays(own, xp.astype(column, x.dtype)), axis=-1)
            cells = xp.reshape(first_copies((xp.reshape(pairs, (-1, 2)),)), x.shape)
        counted = xp.reshape(xp.where(real, cells, -1) if is_traced(x) else cells, (-1,))
        heights = as_wide(tabulate((counted,), (x.shape[0] * min(most, n),)))
        heights = xp.reshape(heights, (x.shape[0], -1))
        rarity = xp.log(xp.max(heights, axis=1, keepdims=True) / heights)
        return take_rows(xp.reshape(rarity, (-1,)), cells)

    return xp.sum(map_range((rows,), of_columns, p, n), axis=0)
