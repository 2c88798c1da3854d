"""The density heads' spanning tree in the order of OPTICS (Ankerst et al. 1999)."""

import heapq
from dataclasses import dataclass
from math import inf

import numpy as np

from arrstats._core._checks import as_real
from arrstats._core._types import Array, Arrays
from arrstats._primitives._host import on_host
from arrstats.cluster._heads._reachability import Tree


@dataclass(frozen=True, eq=False)
class ReachabilityPlot:
    """Clusters are the valleys of `reachability`. The arrays are NumPy's."""

    order: Array
    """The leaves, as they are reached."""
    reachability: Array
    """In that order. The first is infinite."""
    core_distances: Array
    """By leaf, as are the weights."""
    weights: Array

    def labels_at(self, eps: float) -> Array:
        """Each leaf's cluster under DBSCAN* at this distance, or -1."""
        eps, labels = eps if eps == inf else as_real(eps, "eps", 0), np.empty_like(self.order)
        dense, starts = self.core_distances[self.order] <= eps, self.reachability > eps
        starts[0] = True
        labels[self.order] = np.where(dense, np.cumsum(starts & dense) - 1, -1)
        return labels


def plot_of(tree: Tree) -> ReachabilityPlot:
    ends = tree.pairs.astype(np.int64).ravel()
    by_leaf = np.argsort(ends, stable=True)
    starts = np.searchsorted(ends[by_leaf], np.arange(len(tree.weights) + 1))
    order, edges = _walk(ends, by_leaf, starts)
    return ReachabilityPlot(order, np.append(inf, tree.lengths[edges]), tree.cores, tree.weights)


@on_host
def _walk(ends: Array, by_leaf: Array, starts: Array) -> Arrays:
    """Prim's order, and the edge to each leaf after the first. Shorter edges have lower numbers."""
    order, edges = np.zeros(len(starts) - 1, np.int64), np.empty(len(starts) - 2, np.int64)
    ahead = [end ^ 1 for end in by_leaf[starts[0] : starts[1]]]
    for step in range(len(edges)):
        entry = heapq.heappop(ahead)
        leaf = ends[entry]
        order[step + 1], edges[step] = leaf, entry // 2
        for end in by_leaf[starts[leaf] : starts[leaf + 1]]:
            if end != entry:
                heapq.heappush(ahead, end ^ 1)
    return order, edges
