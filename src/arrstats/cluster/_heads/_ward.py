"""Ward's agglomeration of the leaves, on the host, by a chain of nearest neighbours."""

from typing import Any

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from arrstats._core._types import Array
from arrstats._primitives._host import on_host, to_host
from arrstats.cluster._heads._base import Head, Options
from arrstats.cluster._heads._by_leaf import LeafLabels, from_labels
from arrstats.cluster._summary import Summary, traces


def merges(means: Array, weights: Array) -> tuple[Array, Array]:
    """A leaf from each side of every merge, and the scatter that it adds, in ascending order."""
    pairs, costs = _chain(np.array(means.T, np.float64, order="C"), np.array(weights, np.float64))
    order = np.argsort(costs, stable=True)
    return pairs[order], costs[order]


def _fit(leaves: Summary, counts: range, options: Options) -> tuple[Any, int]:
    weights, count = to_host(leaves.weights), leaves.weights.shape[0]
    pairs, costs = merges(to_host(leaves.offsets), weights)
    within = to_host(traces(leaves)).sum(dtype=float) + np.cumulative_sum(
        costs, include_initial=True
    )

    def calinski_harabasz(k: int) -> float:
        between = costs[count - k :].sum() / max(k - 1, 1)
        return (
            float(between * (weights.sum() - k) / within[count - k])
            if within[count - k]
            else np.inf
        )

    kept = pairs[: count - max(counts, key=calinski_harabasz)]
    graph = coo_array((np.ones(len(kept)), kept.T), shape=(count, count))
    return from_labels(leaves, connected_components(graph, directed=False)[1]), 1


@on_host
def _chain(columns: Array, weights: Array) -> tuple[Array, Array]:
    """The groups that remain are kept first, so that a search is one pass along each feature."""
    p, count = columns.shape
    names, chain, squares = np.arange(count), np.empty(count + 1, np.int64), np.empty(count)
    pairs, costs, length = np.empty((count - 1, 2), np.int64), np.empty(count - 1), 0
    for left in range(count, 1, -1):
        if length == 0:
            chain[0], length = 0, 1
        while True:
            a = chain[length - 1]
            for j in range(left):
                squares[j] = 0.0
            for k in range(p):
                column, own = columns[k], columns[k, a]
                for j in range(left):
                    squares[j] += (column[j] - own) ** 2
            weight = weights[a]
            for j in range(left):
                squares[j] *= weight * weights[j] / (weight + weights[j])
            squares[a] = np.inf
            b = chain[length - 2] if length > 1 else (a + 1) % left  # the way back wins a tie
            least = squares[b]
            for j in range(left):
                if squares[j] < least:
                    b, least = j, squares[j]
            if length > 1 and b == chain[length - 2]:
                break
            chain[length], length = b, length + 1
        length, last, (a, b) = length - 2, left - 1, (min(a, b), max(a, b))
        pairs[count - left, 0], pairs[count - left, 1], costs[count - left] = (
            names[a],
            names[b],
            least,
        )
        weights[a] += weights[b]
        for k in range(p):
            columns[k, a] += (columns[k, b] - columns[k, a]) * (weights[b] / weights[a])
            columns[k, b] = columns[k, last]
        weights[b], names[b] = weights[last], names[last]
        for place in range(length):
            if chain[place] == last:
                chain[place] = b
    return pairs, costs


HEAD = Head(_fit, LeafLabels, fewest=2)
