"""HDBSCAN (Campello et al. 2013) of leaves as data bubbles (Breunig et al. 2001)."""

from math import inf
from typing import Any

import numpy as np

from arrstats._core._libraries import namespace
from arrstats._core._types import Array
from arrstats._primitives._formulas._metrics import SQEUCLIDEAN
from arrstats._primitives._host import on_host, to_host
from arrstats._primitives._loops import take_rows
from arrstats._primitives._pair_reductions import nearest
from arrstats._primitives._spanning_tree import spanning_tree
from arrstats.cluster._heads._base import Head, Options
from arrstats.cluster._heads._by_leaf import LeafLabels, from_labels
from arrstats.cluster._summary import Summary

_LEAVES, _GREATEST_SHARE = 10, 0.1  # in the default neighbourhood: average leaves, and of all
_RADII = 4  # within which a row always belongs to its leaf


def core_distances(leaves: Summary, min_samples: float) -> Array:
    """The radius around each mean that holds this weight, if a leaf's rows fill a ball evenly."""
    xp, (count, p), width = namespace(leaves.weights), leaves.offsets.shape, 16
    while True:
        width = min(2 * width, count)
        squares, others = nearest((leaves.offsets,), SQEUCLIDEAN, leaves.offsets.dtype, width)
        weights = take_rows(leaves.weights, others)
        missing = min_samples - xp.cumulative_sum(weights, axis=1)
        if width == count or xp.all(missing[:, -1] <= 0):
            break
    last = xp.clip(xp.count_nonzero(missing > 0, axis=1, keepdims=True), 0, width - 1)
    squares, others, weights, missing = (
        xp.take_along_axis(values, last, axis=1)[:, 0]
        for values in (squares, others, weights, missing)
    )
    inside = (
        xp.take(leaves.radii, others) ** 2
        * ((p + 2) / p)
        * xp.clip(1 + missing / weights, 0, 1) ** (2 / p)
    )
    return xp.sqrt(squares + inside)


def _fit(leaves: Summary, counts: range, options: Options) -> tuple[Any, int]:
    weights = to_host(leaves.weights).astype(float)
    usual = float(weights.sum()) * min(_LEAVES / len(weights), _GREATEST_SHARE)
    min_samples = options.min_samples or usual
    cores = core_distances(leaves, min_samples)
    lengths, parents = map(to_host, spanning_tree((leaves.offsets, cores), cores.dtype))
    order = np.argsort(lengths, stable=True)[:-1]  # the root has no edge
    edges = order, parents[order].astype(np.int64), lengths[order].astype(float)
    least = options.min_cluster_size or max(min_samples, usual)
    labels, births = _select(*edges, weights, to_host(cores).astype(float), float(least))
    return from_labels(leaves, labels, np.maximum(births, _RADII * to_host(leaves.radii))), 1


@on_host
def _select(
    firsts: Array, seconds: Array, lengths: Array, weights: Array, cores: Array, least: float
) -> tuple[Array, Array]:
    """Each leaf's cluster by excess of mass, and the distance at which that parts from others.

    Nodes below the number of leaves are leaves. The others are merges, by ascending length.
    """
    count = len(weights)
    nodes = 2 * count - 1
    above, tops, masses = np.full(nodes, -1), np.arange(nodes), np.zeros(nodes)
    children, heights = np.zeros((nodes, 2), np.int64), np.zeros(nodes)
    masses[:count], heights[:count], heights[count:] = weights, cores, lengths
    for node in range(count, nodes):
        for side in range(2):
            top = seconds[node - count] if side else firsts[node - count]
            while tops[top] != top:
                tops[top] = tops[tops[top]]
                top = tops[top]
            children[node, side], above[top], tops[top] = top, node, node
            masses[node] += masses[top]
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
