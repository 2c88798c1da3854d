"""Give each node of a graph a cheap cluster that none of its neighbours has."""

import heapq
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from arrstats._core._types import Array
from arrstats._primitives._host import on_host

_BRIEFLY, _DOGGEDLY, _LEAST = 10, 200, 20_000  # steps for each node; steps in any case
_NOISE = 0.1  # the share of random moves, among those that resolve nothing


def coloured(graph: csr_array, costs: Array, known: Array | None, seed: int) -> Array:
    """From ``(nodes, k)`` costs. `known` is a valid colouring. Without one, clashes may remain."""
    edges, n = (graph.indptr.astype(np.int64), graph.indices.astype(np.int64)), len(costs)
    rng, found = np.random.default_rng(seed), []

    def repaired(labels: Array, steps: int) -> Array:
        return _repair(*edges, costs, labels, steps, rng)

    labels = repaired(costs.argmin(axis=1), _BRIEFLY * n)
    if known is None and clashes(graph, labels).any():
        labels = repaired(_most_constrained_first(*edges, costs), _DOGGEDLY * n + _LEAST)
    if clashes(graph, labels).any():
        if known is None:
            return labels
    else:
        found.append(labels)
    found += [] if known is None else [known.copy()]
    return min(
        (_improve(*edges, costs, labels) for labels in found),
        key=lambda v: costs[np.arange(n), v].sum(),
    )


def clashes(graph: csr_array, labels: Array) -> Array:
    return np.repeat(labels, np.diff(graph.indptr)) == labels[graph.indices]


@on_host
def _repair(
    starts: Array, others: Array, costs: Array, labels: Array, steps: int, rng: Any
) -> Array:
    """Move one end of a clash: to the fewest new clashes, and then at the least cost."""
    n, k = costs.shape
    pending, listed, waiting, counts = np.arange(n), np.ones(n, np.bool_), n, np.zeros(k, np.int64)
    while waiting and steps and k > 1:
        place = int(rng.random() * waiting)
        node, rival = pending[place], -1
        for other in others[starts[node] : starts[node + 1]]:
            rival = other if labels[other] == labels[node] else rival
        if rival < 0:
            pending[place], listed[node], waiting = pending[waiting - 1], False, waiting - 1
            continue
        best, steps = (n, np.inf, node, 0), steps - 1
        for end in node, rival:
            counts[:] = 0
            for other in others[starts[end] : starts[end + 1]]:
                counts[labels[other]] += 1
            for label in range(k):
                if label != labels[end]:
                    dearer = costs[end, label] - costs[end, labels[end]]
                    move = counts[label] - counts[labels[end]], dearer, end, label
                    best = move if move < best else best
        gain, _, node, label = best
        if gain >= 0 and rng.random() < _NOISE:
            node = rival if rng.random() < 0.5 else pending[place]
            label = (labels[node] + 1 + int(rng.random() * (k - 1))) % k
        labels[node] = label
        for other in others[starts[node] : starts[node + 1]]:
            if labels[other] == label and not listed[other]:
                pending[waiting], listed[other], waiting = other, True, waiting + 1
    return labels


@on_host
def _most_constrained_first(starts: Array, others: Array, costs: Array) -> Array:
    """Brélaz's order, which cannot fail with two clusters, nor where whole classes are apart."""
    n, k = costs.shape
    labels, taken, barred = np.full(n, -1), np.zeros((n, k), np.int64), np.zeros(n, np.int64)
    heap = [(0, starts[node] - starts[node + 1], node) for node in range(n)]
    heapq.heapify(heap)
    while heap:
        node = heapq.heappop(heap)[2]
        if labels[node] >= 0:
            continue
        least = taken[node] == taken[node].min()
        labels[node] = label = np.where(least, costs[node], np.inf).argmin()
        for other in others[starts[node] : starts[node + 1]]:
            taken[other, label] += 1
            if taken[other, label] == 1:
                barred[other] += 1
                heapq.heappush(heap, (-barred[other], starts[other] - starts[other + 1], other))
    return labels


@on_host
def _improve(starts: Array, others: Array, costs: Array, labels: Array) -> Array:
    """Move nodes to cheaper clusters that are free, until none can."""
    free, moved = np.empty(costs.shape[1], np.bool_), True
    while moved:
        moved = False
        for node in range(len(costs)):
            free[:] = True
            for other in others[starts[node] : starts[node + 1]]:
                free[labels[other]] = False
            for label in range(len(free)):
                if free[label] and costs[node, label] < costs[node, labels[node]]:
                    labels[node], moved = label, True
    return labels
