"""The spanning tree of the leaves under mutual reachability, on which the density heads rest."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree

from arrstats._core._libraries import namespace
from arrstats._core._types import Array, Arrays
from arrstats._primitives._formulas._metrics import SQEUCLIDEAN
from arrstats._primitives._host import on_host, to_host
from arrstats._primitives._loops import take_rows
from arrstats._primitives._pair_reductions import nearest
from arrstats._primitives._spanning_tree import spanning_tree
from arrstats.cluster._heads._base import Options
from arrstats.cluster._summary import Summary

_LEAVES, _GREATEST_SHARE = 10, 0.1  # in the default neighbourhood: average leaves, and of all


class Tree(NamedTuple):
    """On the host, with the edges in ascending order."""

    pairs: Array
    lengths: Array
    cores: Array
    weights: Array


def usual_weight(weights: Array) -> float:
    return float(weights.sum()) * min(_LEAVES / len(weights), _GREATEST_SHARE)


def reachability_tree(leaves: Summary, options: Options) -> Tree:
    weights = to_host(leaves.weights).astype(float)
    cores = core_distances(leaves, options.min_samples or usual_weight(weights))
    if options.graph_degree:
        pairs, lengths = _among_neighbours(leaves.offsets, cores, options.graph_degree)
    else:
        pairs, lengths = _among_all(leaves.offsets, cores)
    order = np.argsort(lengths, stable=True)
    return Tree(
        pairs[order].astype(np.int64),
        lengths[order].astype(float),
        to_host(cores).astype(float),
        weights,
    )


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


def _among_all(points: Array, cores: Array) -> Arrays:
    lengths, parents = map(to_host, spanning_tree((points, cores), cores.dtype))
    return np.c_[np.arange(len(parents)), parents][1:], lengths[1:]  # the root has no edge


def _among_neighbours(points: Array, cores: Array, degree: int) -> Arrays:
    """Parts that the graph leaves apart are joined between their densest leaves."""
    count = points.shape[0]
    squares, others = map(
        to_host, nearest((points,), SQEUCLIDEAN, points.dtype, min(degree + 1, count))
    )
    points, cores = to_host(points), to_host(cores)
    lengths = np.maximum(np.sqrt(squares), np.maximum(cores[:, None], cores[others])).astype(float)
    edges = np.repeat(np.arange(count), others.shape[1]), others.ravel()
    least = np.finfo(float).smallest_normal  # SciPy takes a length of 0 for no edge
    forest = minimum_spanning_tree(
        coo_array((lengths.ravel() + least, edges), shape=(count, count))
    ).tocoo()
    by_density = np.argsort(cores, stable=True)
    parts = connected_components(forest, directed=False)[1]
    densest = by_density[np.unique(parts[by_density], return_index=True)[1]]
    bridges, spans = _among_all(points[densest], cores[densest])
    return np.r_[np.c_[forest.row, forest.col], densest[bridges]], np.r_[forest.data - least, spans]


def dendrogram(tree: Tree) -> tuple[Array, Array]:
    """Each node's two children and its weight. Leaves come first, and then the edges' merges."""
    return _dendrogram(tree.pairs, tree.weights)  # type: ignore[no-any-return]


@on_host
def _dendrogram(pairs: Array, weights: Array) -> tuple[Array, Array]:
    count = len(weights)
    tops, masses = np.arange(2 * count - 1), np.zeros(2 * count - 1)
    children = np.zeros((len(tops), 2), np.int64)
    masses[:count] = weights
    for node in range(count, len(tops)):
        for side in range(2):
            top = pairs[node - count, side]
            while tops[top] != top:
                tops[top] = tops[tops[top]]
                top = tops[top]
            children[node, side], tops[top] = top, node
            masses[node] += masses[top]
    return children, masses
