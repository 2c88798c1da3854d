"""Heads cluster the leaves of a summary. Each is a `Head`, in a file of its own."""

from arrstats.cluster._heads import _gaussian_diagonal, _gaussian_full, _hdbscan, _kmeans, _ward

HEADS = {
    "kmeans": _kmeans.HEAD,
    "gmm": _gaussian_diagonal.HEAD,
    "gmm-full": _gaussian_full.HEAD,
    "ward": _ward.HEAD,
    "hdbscan": _hdbscan.HEAD,
}
