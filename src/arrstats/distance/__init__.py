"""Distances between rows, between sets, and angles between points."""

from arrstats.distance._angle import angle
from arrstats.distance._rows import paired, pairwise
from arrstats.distance._sets import jaccard_sets

__all__ = ["angle", "jaccard_sets", "paired", "pairwise"]
