"""A Mapper graph, and its topology."""

from dataclasses import dataclass
from math import inf
from typing import Any

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import breadth_first_order

from arrstats._core._checks import check_choice, check_flag
from arrstats._core._extras import from_extra
from arrstats._core._types import Array
from arrstats._primitives._host import on_host
from arrstats.cluster._heads._by_leaf import joined_by, top_of


@dataclass(frozen=True, eq=False)
class MapperGraph:
    """A node is a connected group of leaves in one bin of the lens. The arrays are NumPy's."""

    node_members: list[Array]
    node_mass: Array
    node_bin: Array
    node_lens: Array
    """The weighted mean of its leaves' values."""
    node_centroids: Array
    edges: Array
    """Rows of two nodes and the number of leaves that they share."""
    edge_overlap: Array
    """The Bhattacharyya coefficient of the two nodes, as diagonal Gaussians."""
    branch_points: Array
    """The nodes with three edges or more."""
    bridges: Array
    """The edges that lie on no loop."""
    persistence_overlap: Array
    persistence_lens: Array

    @property
    def n_nodes(self) -> int:
        return len(self.node_mass)

    @property
    def n_edges(self) -> int:
        return len(self.edges)

    def persistence(self, filtration: str = "overlap", finite_only: bool = False) -> Array:
        """The birth and death of each node's component, longest lived first.

        Under "overlap", edges appear at 1 less their overlap. Under "lens", with their later node.
        """
        check_choice(filtration, "filtration", ["overlap", "lens"])
        check_flag(finite_only, "finite_only")
        bars = self.persistence_overlap if filtration == "overlap" else self.persistence_lens
        return bars[bars[:, 1] < inf] if finite_only else bars.copy()

    def to_networkx(self) -> Any:
        """Nodes have mass, bin, lens and centroid, and edges weight, overlap and bridge."""
        graph = from_extra("networkx", "graph", "to_networkx").Graph()
        nodes = (a.tolist() for a in (self.node_mass, self.node_bin, self.node_lens))
        for node, (mass, number, lens) in enumerate(zip(*nodes, strict=True)):
            graph.add_node(
                node, mass=mass, bin=number, lens=lens, centroid=self.node_centroids[node]
            )
        bridges = set(self.bridges.tolist())
        for edge, (a, b, shared) in enumerate(self.edges.tolist()):
            graph.add_edge(
                a, b, weight=shared, overlap=float(self.edge_overlap[edge]), bridge=edge in bridges
            )
        return graph


def branch_points_of(pairs: Array) -> Array:
    return np.flatnonzero(np.bincount(pairs.ravel()) >= 3)


def bridges_of(pairs: Array, count: int) -> Array:
    """One more node, joined to each component, lets a single search span them all."""
    firsts = np.unique(joined_by(pairs, count), return_index=True)[1]
    ends = np.r_[pairs, np.c_[firsts, np.full(len(firsts), count)]]
    graph = coo_array((np.ones(len(ends)), ends.T), shape=(count + 1, count + 1))
    order, parents = breadth_first_order(graph, count, directed=False)
    return np.flatnonzero(_on_no_loop(pairs, parents.astype(np.int64), np.argsort(order)))


def bars_of(pairs: Array, births: Array, times: Array) -> Array:
    """Persistence in dimension 0, for edges that appear at these times."""
    order = np.argsort(times, stable=True)
    deaths = _deaths(pairs[order], births, times[order])
    return np.c_[births, deaths][np.argsort(births - deaths, stable=True)]


@on_host
def _on_no_loop(pairs: Array, parents: Array, ranks: Array) -> Array:
    looped, child = np.zeros(len(parents), np.bool_), np.full(len(pairs), -1)
    for edge in range(len(pairs)):
        a, b = pairs[edge, 0], pairs[edge, 1]
        if parents[a] == b or parents[b] == a:
            child[edge] = a if parents[a] == b else b
            continue
        while a != b:  # it closes a loop with the tree's path between its ends
            a, b = (a, b) if ranks[a] > ranks[b] else (b, a)
            looped[a] = True
            a = parents[a]
    return (child >= 0) & ~looped[child]


@on_host
def _deaths(pairs: Array, births: Array, times: Array) -> Array:
    """Where two components meet, the younger dies."""
    elders, deaths, tops = np.arange(len(births)), np.full(len(births), inf), np.empty(2, np.int64)
    for edge in range(len(pairs)):
        for side in range(2):
            tops[side] = top_of(elders, pairs[edge, side])
        old, young = (
            (tops[0], tops[1]) if births[tops[0]] <= births[tops[1]] else (tops[1], tops[0])
        )
        if old != young:
            elders[young], deaths[young] = old, times[edge]
    return deaths
