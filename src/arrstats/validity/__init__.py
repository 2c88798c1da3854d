"""How good a clustering is, by its own rows or against known classes.

Internal indices are ``f(x, labels)`` and Euclidean. They need k clusters of n rows with
2 <= k < n. In their formulas, rows have p features; cluster j has n_j rows and the sum of squares
W_j about its centroid; W sums the W_j; and B is the sum of squares between clusters.

External indices are ``f(truth, labels)``. Identical partitions score 1.

Parameters
----------
x : array_like
    ``(n, p)`` finite values, or `n` values of one feature.
labels, truth : array_like
    One label of any kind for each row. Rows whose label is missing are left out.
noise : label, optional
    Leave out the rows with this label. Without it, -1 is a cluster like any other.
n_clusters : int, optional
    Says that labels are 0 to ``n_clusters - 1``, besides noise. `jax.jit` needs it.
"""

from arrstats.validity._external import adjusted_mutual_info, adjusted_rand, fowlkes_mallows, purity
from arrstats.validity._internal import (
    banfield_raftery,
    bouguessa_wang_sun,
    c_index,
    calinski_harabasz,
    cop,
    davies_bouldin,
    dbcv,
    dunn,
    i_index,
    krzanowski_lai,
    mcclain_rao,
    pbm,
    ray_turi,
    rmsstd,
    s_dbw,
    scott_symons,
    sd,
    silhouette,
    silhouette_samples,
    sym_dunn,
    wemmert_gancarski,
    xie_beni,
)
from arrstats.validity._report import report

__all__ = [
    "adjusted_mutual_info",
    "adjusted_rand",
    "banfield_raftery",
    "bouguessa_wang_sun",
    "c_index",
    "calinski_harabasz",
    "cop",
    "davies_bouldin",
    "dbcv",
    "dunn",
    "fowlkes_mallows",
    "i_index",
    "krzanowski_lai",
    "mcclain_rao",
    "pbm",
    "purity",
    "ray_turi",
    "report",
    "rmsstd",
    "s_dbw",
    "scott_symons",
    "sd",
    "silhouette",
    "silhouette_samples",
    "sym_dunn",
    "wemmert_gancarski",
    "xie_beni",
]
