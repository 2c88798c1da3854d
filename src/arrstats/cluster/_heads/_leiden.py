"""Communities in the graph of leaves (Traag, Waltman and van Eck 2019), on the host.

Both qualities are the weight within communities less ``price * size ** 2 / 2`` for each. A node's
size is its degree for modularity, and its weight for the constant Potts model.
"""

import functools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from arrstats._core._types import Array
from arrstats._primitives._host import on_host, to_host
from arrstats.cluster._heads._base import Head, Options
from arrstats.cluster._heads._by_leaf import LeafLabels, from_labels, joined_by
from arrstats.cluster._heads._graph import membership, neighbour_graph
from arrstats.cluster._heads._selection import most_stable
from arrstats.cluster._summary import Summary

_RESOLUTIONS = 2.0 ** np.arange(2, -11, -1)  # of modularity, to choose among


def _fit(potts: bool, leaves: Summary, counts: range, options: Options) -> tuple[Any, int]:
    graph, weights = neighbour_graph(leaves, options), to_host(leaves.weights).astype(float)
    sizes, rng = (
        weights / weights.mean() if potts else graph.sum(axis=1),
        np.random.default_rng(options.seed),
    )
    unit, labels = graph.sum() / (sizes.sum() ** 2 or 1), np.arange(len(sizes))
    if options.resolution is None:
        step, labels = most_stable(
            _ever_coarser(graph, sizes, unit * _RESOLUTIONS, rng), weights, 2, _worth
        )
        price = unit * _RESOLUTIONS[step]
    else:
        price = options.resolution * (1 if potts else unit)
    steps, limit = 0, options.n_iterations if options.n_iterations > 0 else options.max_iter
    while steps < limit:
        before, labels, steps = labels, communities(graph, sizes, price, labels, rng), steps + 1
        if options.n_iterations < 0 and np.array_equal(before, labels):
            break
    return from_labels(leaves, labels), steps


def _worth(length: int, entropy: float) -> float:
    """A few leaves that no edge ties to the rest stay apart at every resolution, but say little."""
    return entropy * math.pow(length - 1, 1.5)


def _ever_coarser(
    graph: csr_array, sizes: Array, prices: Array, rng: np.random.Generator
) -> Iterator[Array]:
    labels = np.arange(len(sizes))
    for price in prices:
        if graph.nnz > np.count_nonzero(graph.diagonal()):
            found = communities(graph, sizes, price, np.arange(len(sizes)), rng)
            labels, (graph, sizes) = found[labels], _aggregated(graph, sizes, found)
        yield labels


def communities(
    graph: csr_array, sizes: Array, price: float, labels: Array, rng: np.random.Generator
) -> Array:
    """One pass from these labels. Its communities are connected, and numbered in order."""
    edges, nodes = graph.tocoo(), np.arange(len(sizes))
    while True:
        arrays = graph.indptr.astype(np.int64), graph.indices.astype(np.int64), graph.data, sizes
        labels = _moved(*arrays, price, labels.astype(np.int64), rng.permutation(len(sizes)))
        parts = _refined(*arrays, price, labels, rng.permutation(len(sizes)))
        firsts, parts = np.unique(parts, return_inverse=True)
        if len(firsts) == len(sizes):
            break
        nodes, labels = parts[nodes], np.unique(labels[firsts], return_inverse=True)[1]
        graph, sizes = _aggregated(graph, sizes, parts)
    inner = labels[nodes[edges.row]] == labels[nodes[edges.col]]
    return joined_by(np.c_[edges.row[inner], edges.col[inner]], len(nodes))


def _aggregated(graph: csr_array, sizes: Array, parts: Array) -> tuple[csr_array, Array]:
    members = membership(parts)
    return csr_array(members.T) @ graph @ members, np.bincount(parts, sizes)


@on_host
def _moved(
    starts: Array,
    others: Array,
    links: Array,
    sizes: Array,
    price: float,
    labels: Array,
    queue: Array,
) -> Array:
    """Move nodes to their best communities, and visit again those whose neighbours have left."""
    n = len(sizes)
    totals, members, ties = np.zeros(n), np.zeros(n, np.int64), np.zeros(n)
    for node in range(n):
        totals[labels[node]] += sizes[node]
        members[labels[node]] += 1
    empty, queued, first, waiting = list(np.flatnonzero(members == 0)), np.ones(n, np.bool_), 0, n
    while waiting:
        node, first, waiting = queue[first], (first + 1) % n, waiting - 1
        own, edges, queued[node] = labels[node], range(starts[node], starts[node + 1]), False
        for edge in edges:
            ties[labels[others[edge]]] += links[edge] if others[edge] != node else 0.0
        totals[own], members[own] = totals[own] - sizes[node], members[own] - 1
        charge = price * sizes[node]
        # Rounding must not pass for a gain, or two moves could undo each other for ever.
        best, most = (
            own,
            ties[own] - charge * totals[own] + 1e-10 * (ties[own] + charge * abs(totals[own])),
        )
        for edge in edges:
            label = labels[others[edge]]
            if ties[label] - charge * totals[label] > most:
                best, most = label, ties[label] - charge * totals[label]
        if most < 0 and members[own]:
            best = empty.pop()
        if best != own and members[own] == 0:
            totals[own] = 0.0
            empty.append(own)
        labels[node], totals[best], members[best] = (
            best,
            totals[best] + sizes[node],
            members[best] + 1,
        )
        for edge in edges:
            other = others[edge]
            ties[labels[other]] = 0.0
            if best != own and labels[other] != best and not queued[other]:
                queue[(first + waiting) % n], queued[other], waiting = other, True, waiting + 1
        ties[own] = 0.0
    return labels


@on_host
def _refined(
    starts: Array,
    others: Array,
    links: Array,
    sizes: Array,
    price: float,
    labels: Array,
    order: Array,
) -> Array:
    """Grow parts within the communities, from nodes and parts that are well tied to the rest.

    A part is named by one of its nodes.
    """
    n = len(sizes)
    parts, alone, own_sizes = np.arange(n), np.ones(n, np.bool_), sizes.copy()
    totals, outward, ties = np.zeros(n), np.zeros(n), np.zeros(n)
    for node in range(n):
        totals[labels[node]] += sizes[node]
        for edge in range(starts[node], starts[node + 1]):
            if others[edge] != node and labels[others[edge]] == labels[node]:
                outward[node] += links[edge]

    def well_tied(part: int) -> Any:
        return outward[part] >= price * own_sizes[part] * (totals[labels[part]] - own_sizes[part])

    for node in order:
        if not (alone[node] and well_tied(node)):
            continue
        edges, best, most = range(starts[node], starts[node + 1]), node, 0.0
        for edge in edges:
            ties[parts[others[edge]]] += links[edge]
        for edge in edges:
            part = parts[others[edge]]
            gain = ties[part] - price * sizes[node] * own_sizes[part]
            if part != node and labels[part] == labels[node] and gain > most and well_tied(part):
                best, most = part, gain
        if best != node:
            outward[best] += outward[node] - 2 * ties[best]
            own_sizes[best] += sizes[node]
            alone[best] = False
        for edge in edges:
            ties[parts[others[edge]]] = 0.0
        parts[node] = best
    return parts


MODULARITY, POTTS = (
    Head(functools.partial(_fit, potts), LeafLabels, fewest=None) for potts in (False, True)
)
