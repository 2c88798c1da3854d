"""Clustering in one call."""

from typing import Any

from arrstats._core._support import supports
from arrstats._core._types import Array, ArrayLike
from arrstats._primitives._routing import route_rows
from arrstats.cluster._betula import Betula

_ORDERED = [
    "threshold",
    "branching",
    "leaf_cap",
    "max_leaves",
    "max_iter",
    "n_init",
    "min_samples",
    "min_cluster_size",
    "seed",
    "distance",
    "absorb",
    "chi2_p",
    "chi2_scale",
    "n_shards",
    "normalize",
]


@supports(kernel=route_rows, jit=False, grad=False)
def fit_predict(
    data: ArrayLike,
    n_clusters: int = 8,
    feature: str = "diagonal",
    method: str = "gmm",
    *ordered: Any,
    sample_weight: ArrayLike | None = None,
    must_link: ArrayLike | None = None,
    cannot_link: ArrayLike | None = None,
    **options: Any,
) -> Array:
    """Cluster the rows of a table, and return a label for each. The options are `Betula`'s.

    Examples
    --------
    >>> labels = cluster.fit_predict([[0], [1], [9], [10]], 2)
    >>> bool(labels[0] == labels[1] != labels[2] == labels[3])
    True
    """
    if len(ordered) > len(_ORDERED):
        raise TypeError(f"fit_predict takes its options after {_ORDERED[-1]} by name.")
    model = Betula(
        n_clusters, feature, method, **dict(zip(_ORDERED, ordered, strict=False)), **options
    )
    return model.fit(
        data, None, sample_weight, must_link=must_link, cannot_link=cannot_link
    ).labels_


@supports(kernel=None, jit=False, grad=False)
def fit_predict_sparse(
    X: Any,
    n_clusters: int = 8,
    method: str = "kmeans",
    threshold: float = 0.0,
    max_leaves: float = 2048,
    max_iter: int = 100,
    n_init: int | None = None,
    seed: int = 0,
    projection: str = "none",
    projection_dim: int = 64,
    projection_max_iter: int = 100,
    auto_k_max: int = 0,
    **options: Any,
) -> Array:
    """`fit_predict`, with the defaults that suit a SciPy sparse matrix or array.

    Examples
    --------
    >>> from scipy.sparse import csr_array
    >>> terms = csr_array(([1, 2, 3, 4], ([0, 1, 2, 3], [5, 5, 900, 900])), shape=(4, 1000))
    >>> labels = cluster.fit_predict_sparse(terms, 2)
    >>> bool(labels[0] == labels[1] != labels[2] == labels[3])
    True
    """
    named = {name: value for name, value in locals().items() if name not in ("X", "options")}
    return fit_predict(X, **{"feature": "spherical", **named, **options})
