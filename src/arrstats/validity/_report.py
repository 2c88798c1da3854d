"""Many indices from shared passes over the rows."""

from collections.abc import Iterable

from arrstats._core._checks import check_choice
from arrstats._core._support import supports
from arrstats._core._types import Array, ArrayLike
from arrstats._primitives._pair_reductions import group_distances
from arrstats.validity import _by_centroids, _by_pairs, _c_index, _dbcv
from arrstats.validity._partition import Index, as_clusters, evaluate

INDICES: dict[str, Index] = {
    "banfield_raftery": _by_centroids.banfield_raftery,
    "bouguessa_wang_sun": _by_centroids.bouguessa_wang_sun,
    "c_index": _c_index.c_index,
    "calinski_harabasz": _by_centroids.calinski_harabasz,
    "cop": _by_pairs.cop,
    "davies_bouldin": _by_centroids.davies_bouldin,
    "dbcv": _dbcv.dbcv,
    "dunn": _by_pairs.dunn,
    "i_index": _by_centroids.i_index,
    "mcclain_rao": _by_pairs.mcclain_rao,
    "pbm": _by_centroids.i_index,
    "ray_turi": _by_centroids.ray_turi,
    "rmsstd": _by_centroids.rmsstd,
    "s_dbw": _by_centroids.s_dbw,
    "scott_symons": _by_centroids.scott_symons,
    "sd": _by_centroids.sd,
    "silhouette": _by_pairs.silhouette,
    "sym_dunn": _by_pairs.sym_dunn,
    "wemmert_gancarski": _by_centroids.wemmert_gancarski,
    "xie_beni": _by_centroids.ray_turi,
}


@supports(kernel=group_distances, grad=False)
def report(
    x: ArrayLike,
    labels: ArrayLike,
    indices: Iterable[str] | None = None,
    *,
    noise: object = None,
    n_clusters: int | None = None,
) -> dict[str, Array]:
    """Internal indices by name, with their default options.

    The centroid-based ones share their passes over the rows, and `silhouette`, `dunn`, `sym_dunn`,
    `mcclain_rao` and `cop` one pass over the pairs.

    Parameters
    ----------
    indices : iterable of str, optional
        The default is all but `krzanowski_lai`, which needs three partitions, and `dbcv`, which
        is slower than the rest together. Here `dbcv` follows `noise` as the others do.
    x, labels, noise, n_clusters
        See `arrstats.validity`.

    Examples
    --------
    >>> validity.report([0, 1, 5, 7], [0, 0, 1, 1], ["dunn", "c_index"])
    {'dunn': np.float64(2.0), 'c_index': np.float64(0.0)}
    """
    if indices is None:
        indices = (name for name in INDICES if name != "dbcv")
    names = [indices] if isinstance(indices, str) else list(indices)
    for name in names:
        check_choice(name, "indices", INDICES)
    chosen = tuple((INDICES[name],) for name in names)
    extremes = any(index in _by_pairs.NEED_EXTREMES for (index,) in chosen)
    values = evaluate(as_clusters(x, labels, noise, n_clusters), chosen, extremes)
    return dict(zip(names, values, strict=True))
