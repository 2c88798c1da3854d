"""Quantiles of any number of values, from small summaries that can be merged."""

from arrstats.sketch._dd import DdSketch
from arrstats.sketch._kll import KllSketch

__all__ = ["DdSketch", "KllSketch"]
