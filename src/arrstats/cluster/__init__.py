"""Clustering of any number of rows through a summary of bounded size, and k-means."""

from arrstats.cluster._betula import Betula
from arrstats.cluster._bregman import BregmanBetula
from arrstats.cluster._choosing._consensus import ConsensusResult, consensus
from arrstats.cluster._choosing._gap import GapCurve, ThresholdEstimate
from arrstats.cluster._choosing._numbers import estimate_threshold, gap_statistic
from arrstats.cluster._choosing._tuning import Trial, TuneResult, tune
from arrstats.cluster._functions import fit_predict, fit_predict_sparse
from arrstats.cluster._kmeans import KMeans
from arrstats.cluster._kmeans_1d import KMeans1D, kmeans_1d
from arrstats.cluster._mixed._kprototypes import KPrototypes
from arrstats.cluster._pure import empty_summary, fade, insert, merge
from arrstats.cluster._reading._coreset import Coreset
from arrstats.cluster._reading._nerve import MapperGraph
from arrstats.cluster._reading._optics import ReachabilityPlot
from arrstats.cluster._reading._transport import mixture_w2
from arrstats.cluster._streams._dbstream import DbStream
from arrstats.cluster._streams._denstream import DenStream
from arrstats.cluster._streams._window import WindowStream
from arrstats.cluster._summary import Summary

__all__ = [
    "Betula",
    "BregmanBetula",
    "ConsensusResult",
    "Coreset",
    "DbStream",
    "DenStream",
    "GapCurve",
    "KMeans",
    "KMeans1D",
    "KPrototypes",
    "MapperGraph",
    "ReachabilityPlot",
    "Summary",
    "ThresholdEstimate",
    "Trial",
    "TuneResult",
    "WindowStream",
    "consensus",
    "empty_summary",
    "estimate_threshold",
    "fade",
    "fit_predict",
    "fit_predict_sparse",
    "gap_statistic",
    "insert",
    "kmeans_1d",
    "merge",
    "mixture_w2",
    "tune",
]
