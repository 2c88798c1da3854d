"""The clusters of a summary's leaves."""

from typing import NamedTuple

from arrstats._core._libraries import namespace
from arrstats._core._types import Array
from arrstats._primitives._formulas._guards import root
from arrstats._primitives._formulas._metrics import share
from arrstats.cluster._heads._by_leaf import cluster_moments
from arrstats.cluster._summary import Summary


class Clusters(NamedTuple):
    leaves: Summary
    labels: Array
    """Of the leaves."""
    centres: Array
    """Less the summary's origin."""
    sizes: Array
    scatters: Array
    """About the centres."""
    radii: Array
    leaf_radii: Array


def clusters_of(leaves: Summary, labels: Array, centres: Array) -> Clusters:
    xp, (sizes, scatters) = namespace(centres), cluster_moments(leaves, labels, centres)
    radii = root(xp, share(xp, scatters, sizes))
    return Clusters(leaves, labels, centres, sizes, scatters, radii, leaves.radii)
