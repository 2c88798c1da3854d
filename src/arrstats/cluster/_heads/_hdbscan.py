"""HDBSCAN (Campello et al. 2013) of leaves as data bubbles (Breunig et al. 2001)."""

from math import inf
from typing import Any

import numpy as np

from arrstats._core._types import Array
from arrstats._primitives._host import on_host, to_host
from arrstats.cluster._heads._base import Head, Options
from arrstats.cluster._heads._by_leaf import LeafLabels, from_labels
from arrstats.cluster._heads._reachability import dendrogram, reachability_tree, usual_weight
from arrstats.cluster._summary import Summary

_RADII = 4  # within which a row always belongs to its leaf


def _fit(leaves: Summary, counts: range, options: Options) -> tuple[Any, int]:
    tree = reachability_tree(leaves, options)
    least = options.min_cluster_size or max(options.min_samples or 0, usual_weight(tree.weights))
    labels, births = _select(*dendrogram(tree), np.r_[tree.cores, tree.lengths], float(least))
    return from_labels(leaves, labels, np.maximum(births, _RADII * to_host(leaves.radii))), 1


@on_host
def _select(children: Array, masses: Array, heights: Array, least: float) -> tuple[Array, Array]:
    """Each leaf's cluster by excess of mass, and the distance at which that parts from others."""
    nodes, count = len(masses), (len(masses) + 1) // 2
    above = np.full(nodes, -1)
    for node in range(count, nodes):
        above[children[node, 0]] = above[children[node, 1]] = node
    densities = 1 / np.maximum(heights, 1e-12 * heights.max() + 1e-300)

    # A cluster is named by the node at which it is born, and lasts while one side is too light.
    cluster, stability = np.full(nodes, nodes - 1), np.zeros(nodes)
    for node in range(nodes - 2, -1, -1):
        parent = above[node]
        split = min(masses[children[parent, 0]], masses[children[parent, 1]]) >= least
        own = cluster[parent]
        born = densities[above[own]] if own < nodes - 1 else 0.0
        if masses[parent] >= least and (split or masses[node] < least):
            stability[own] += masses[node] * (densities[parent] - born)
        cluster[node] = node if split else own
        if node < count and masses[node] >= least:
            since = densities[parent] if split else born
            stability[cluster[node]] += masses[node] * (densities[node] - since)

    chosen, below = np.zeros(nodes, np.bool_), np.zeros(nodes)
    for node in range(nodes - 1):
        if cluster[node] == node:
            chosen[node] = stability[node] >= below[node]
            below[cluster[above[node]]] += max(stability[node], below[node])
    labels, births, found = np.full(nodes, -1), np.full(nodes, inf), 0
    for node in range(nodes - 2, -1, -1):
        labels[node], births[node] = labels[above[node]], births[above[node]]
        if chosen[node] and labels[node] < 0:
            labels[node], births[node], found = found, heights[above[node]], found + 1
    return labels[:count], births[:count]


HEAD = Head(_fit, LeafLabels, fewest=None)
