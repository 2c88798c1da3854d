"""Clustering of any number of rows through a summary of bounded size, and k-means."""

from arrstats.cluster._betula import Betula
from arrstats.cluster._bregman import BregmanBetula
from arrstats.cluster._functions import fit_predict, fit_predict_sparse
from arrstats.cluster._kmeans import KMeans
from arrstats.cluster._kmeans_1d import KMeans1D, kmeans_1d
from arrstats.cluster._pure import empty_summary, fade, insert, merge
from arrstats.cluster._summary import Summary

__all__ = [
    "Betula",
    "BregmanBetula",
    "KMeans",
    "KMeans1D",
    "Summary",
    "empty_summary",
    "fade",
    "fit_predict",
    "fit_predict_sparse",
    "insert",
    "kmeans_1d",
    "merge",
]
